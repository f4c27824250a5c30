"""Cutting texts into pieces between sentences, and parsing a batch of pieces as one chunk."""

import codecs
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

import numpy as np

from skcausal_ling.corpus._alpino import read_alpino
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING, spans
from skcausal_ling.corpus._errors import CorpusFormatError, Malformed
from skcausal_ling.corpus._files import File, Text, open_texts
from skcausal_ling.corpus._layout import (
    SAMPLE_SIZE,
    Layout,
    Options,
    detect,
    name_columns,
    normalise_newlines,
)
from skcausal_ling.corpus._metadata import FILE_MARK
from skcausal_ling.corpus._passages import Passage
from skcausal_ling.corpus._prose import unwrap
from skcausal_ling.corpus._tabular import read_tabular
from skcausal_ling.corpus._tei import as_conllu, read_passages
from skcausal_ling.corpus._text import read_text

MAX_SENTENCE_BYTES = 64 * 2**20

_BINARY = "this is not text: it has NUL bytes. For UTF-16, pass encoding='utf-16'"
_READERS = {"xml": read_alpino, "line ends": read_text, "paragraphs": read_text}


@dataclass(frozen=True)
class Piece:
    """Whole sentences of one text. Without ``data``, they are read from the file when needed."""

    file: File
    name: str
    layout: Layout
    offset: int
    size: int
    data: bytes | None = None

    def text(self) -> bytes:
        """Return the lines, with a mark in front if they are the text's first."""
        data = self.data
        if data is None:
            with open(self.file.path, "rb") as stream:
                stream.seek(self.offset)
                data = stream.read(self.size)
        if (nul := data.find(b"\0")) >= 0:
            raise Malformed(data.count(b"\n", 0, nul) + self.n_marks, _BINARY)
        data = normalise_newlines(data.removeprefix(codecs.BOM_UTF8))
        if self.n_marks:
            data = data.replace(self.layout.header, b"", 1) if self.layout.header else data
            name = " ".join(self.name.splitlines())
            data = f"{FILE_MARK}{name}\n".encode(errors="replace") + data
        return data if data.endswith(b"\n") else data + b"\n"

    @property
    def n_marks(self) -> int:
        """How many lines :meth:`text` puts in front."""
        return int(self.offset == 0)


def batches(files: Iterable[File], options: Options) -> Iterator[list[Piece]]:
    """Yield runs of pieces that share a layout and together fill about one chunk."""
    batch: list[Piece] = []
    size = 0
    for file in files:
        for text in open_texts(file, options.encoding):
            for piece in cut(file, text, options):
                if batch and (
                    size + piece.size > options.chunk_size or piece.layout != batch[0].layout
                ):
                    yield batch
                    batch, size = [], 0
                batch.append(piece)
                size += piece.size
    if batch:
        yield batch


def layout_of(text: Text, options: Options) -> tuple[Layout | None, Text]:
    """Return the layout of a text, or None if it is empty, and the text from its start again."""
    start = text.read(SAMPLE_SIZE)
    sample = start.removeprefix(codecs.BOM_UTF8)
    try:
        if b"\0" in sample:
            raise Malformed(0, _BINARY)
        layout = detect(text.name, sample, options) if sample else None
        if layout and len(start) >= min(SAMPLE_SIZE, options.chunk_size):
            layout = name_columns(layout, sample)
    except Malformed as fault:
        raise CorpusFormatError(f"{text.name}: {fault.cause}.") from None
    unread = [start]
    return layout, text._replace(read=lambda size: unread.pop() if unread else text.read(size))


def tei_passages(text: Text, options: Options) -> Iterator[Passage]:
    """Read TEI. If the user named an encoding, the text is in UTF-8 by now."""
    blocks = iter(partial(text.read, SAMPLE_SIZE), b"")
    return read_passages(text.name, blocks, None if options.encoding == "utf-8" else "utf-8")


def cut(file: File, text: Text, options: Options) -> Iterator[Piece]:
    """Yield the pieces of one text."""
    layout, text = layout_of(text, options)
    if layout is None:
        return
    if layout.format == "tei":
        text = Text(text.name, partial(_take, as_conllu(tei_passages(text, options))), None)
    if text.seekable and file.size > options.chunk_size:
        stretches = _ranges(text.seekable, file.size, layout, options.chunk_size)
    else:
        stretches = _blocks(text.read, layout, options.chunk_size)
    offset = 0
    for size, data in stretches:
        if size > MAX_SENTENCE_BYTES + options.chunk_size:
            raise CorpusFormatError(
                f"{text.name}: no sentence ends within {MAX_SENTENCE_BYTES >> 20} MB of byte "
                f"{offset}. Read as {layout.format}, its sentences end at {layout.boundary}."
            )
        yield Piece(file, text.name, layout, offset, size, data)
        offset += size


def _take(parts: Iterator[bytes], size: int) -> bytes:
    """Join the next parts, until they have at least this size."""
    taken = bytearray()
    while len(taken) < size and (part := next(parts, None)):
        taken += part
    return bytes(taken)


Stretches = Iterator[tuple[int, bytes | None]]


def _ranges(stream: IO[bytes], size: int, layout: Layout, target: int) -> Stretches:
    """Cut a plain file by looking only around each cut."""
    start, end, limit = 0, target, MAX_SENTENCE_BYTES + target
    while end < size and end - start <= limit:
        window = max(start, end - 2 * SAMPLE_SIZE)
        stream.seek(window)
        if found := layout.last_cut(stream.read(end - window)):
            yield window + found - start, None
            start = window + found
            end = start + target
        else:
            end += min(target, SAMPLE_SIZE)
    yield size - start, None


def _blocks(read: Callable[[int], bytes], layout: Layout, target: int) -> Stretches:
    """Cut a stream that can only be read from start to end."""
    data, wanted = b"", target
    while len(data) <= MAX_SENTENCE_BYTES + max(target, SAMPLE_SIZE):
        while len(data) <= wanted and (more := read(max(wanted - len(data), SAMPLE_SIZE))):
            data += more
        if len(data) <= wanted:
            break
        if found := layout.last_cut(data[:wanted]):
            yield found, data[:found]
            data, wanted = data[found:], target
        else:
            wanted += min(wanted, 2**24)
    yield len(data), data


def join(batch: list[Piece], options: Options) -> bytes:
    """Return the lines of a batch as one text."""
    texts = []
    for piece in batch:
        try:
            texts.append(piece.text())
        except Malformed as fault:
            raise _located(piece, fault.position, fault.cause, options) from None
    return b"".join(texts)


def parse(batch: list[Piece], data: bytes, options: Options) -> Chunk:
    """Parse the joined lines of a batch; a fault is reported with its file and line."""
    try:
        layout = name_columns(batch[0].layout, data)
        if layout.format != "alpino":
            _check_utf8(data)
        return _READERS.get(layout.boundary, read_tabular)(data, layout)
    except Malformed as fault:
        lengths = (piece.text().count(b"\n") for piece in batch[:-1])
        firsts = list(itertools.accumulate(lengths, initial=0))
        index = int(np.searchsorted(firsts, fault.position, "right")) - 1
        raise _located(batch[index], fault.position - firsts[index], fault.cause, options) from None


def prose_of(piece: Piece, options: Options) -> str:
    """Return a piece of running text with a paragraph a line."""
    data = join([piece], options)
    try:
        _check_utf8(data)
    except Malformed as fault:
        raise _located(piece, fault.position, fault.cause, options) from None
    text = data.decode().split("\n", piece.n_marks)[-1]
    return unwrap(text) if piece.layout.format == "wrapped" else text


def _check_utf8(data: bytes) -> None:
    try:
        spans(data, np.array([0, len(data)])).cast(STRING)
    except ValueError:
        try:
            data.decode()
        except UnicodeDecodeError as error:
            cause = (
                f"byte 0x{data[error.start]:02x} is not UTF-8. Pass the file's encoding, "
                "such as encoding='cp1252' or encoding='latin-1'"
            )
            raise Malformed(data.count(b"\n", 0, error.start), cause) from None


def _located(piece: Piece, line: int, cause: str, options: Options) -> CorpusFormatError:
    """Make the error for a line of ``piece.text()``. Only now are earlier lines counted."""
    number, left = max(line - piece.n_marks, 0) + 1, piece.offset
    for text in open_texts(piece.file, options.encoding) if left and piece.file.path else ():
        while text.name == piece.name and left > 0 and (data := text.read(min(left, 2**24))):
            number += data.count(b"\n", 0, left)
            left -= len(data)
    return CorpusFormatError(f"{piece.name}, line {number}: {cause}.")
