"""Streaming the files of word2vec, GloVe and fastText for the words that are asked for."""

import bz2
import gzip
import lzma
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from skcausal_ling._progress import progress
from skcausal_ling.semantics._transformer import file_version

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, struct.error, zipfile.BadZipFile, zlib.error)
_FASTTEXT = struct.pack("<i", 793712314)
_LONGEST_LINE = 2**20
_LONGEST_WORD = 2**12


def outer_file(path: Path) -> Path | None:
    """The file itself, or the archive of a path such as ``glove.zip/glove.50d.txt``."""
    archives = (folder for folder in path.parents if folder.suffix.lower() == ".zip")
    return next((file for file in (path, *archives) if file.is_file()), None)


class VectorFile:
    """One version of a file. It remembers each word that was looked for, found or not."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding, self.file = path, encoding, outer_file(path) or path
        self.version = file_version(self.file)
        self._vectors: dict[str, NDArray | None] = {}
        with self._open() as stream:
            first, second = (stream.readline(_LONGEST_LINE) for _ in range(2))
        fields = first.removeprefix(b"\xef\xbb\xbf").split()
        self._has_header = len(fields) == 2 and all(map(bytes.isdigit, fields))
        if first.startswith(_FASTTEXT):
            self.format = "fasttext"
            with self._open() as stream:
                self.dimension = struct.unpack("<3i", stream.read(12))[2]
            return
        self.dimension = int(fields[1]) if self._has_header else len(fields) - 1
        row = second.split() if self._has_header else fields
        is_text = len(row) > self.dimension > 0 and _numbers(row[-self.dimension :]) is not None
        self.format = "text" if is_text else "binary"
        if not is_text and not (self._has_header and self.dimension and _numbers(row[1:]) is None):
            raise ValueError(
                f"{path} is no file of word2vec, GloVe or fastText. Each line must hold a word and "
                f"its numbers, but it starts with {(first + second)[:60]!r}."
            )

    def look_up(self, words: Collection[str]) -> dict[str, NDArray]:
        if new := {word for word in words if word not in self._vectors}:
            if file_version(self.file) != self.version:
                raise OSError(f"{self.path} has changed since the fit. Fit again.")
            with self._open() as stream:
                read = _read_fasttext if self.format == "fasttext" else self._read_rows
                self._vectors |= dict.fromkeys(new) | read(stream, new)
        return {word: row for word in words if (row := self._vectors[word]) is not None}

    def vocabulary(self, limit: int) -> list[str]:
        with self._open() as stream:
            if self.format == "fasttext":
                return _FastText(stream).words[:limit]
            return [word for word, _ in islice(self._entries(stream), limit)]

    def _read_rows(self, stream: IO[bytes], words: set[str]) -> dict[str, NDArray]:
        found: dict[str, NDArray] = {}
        # Some words of GloVe hold spaces, so a line is split in full only if its start may match.
        starts = {word.partition(" ")[0] for word in words}
        for word, data in progress(self._entries(stream), f"Reading {self.path.name}"):
            if word not in starts:
                continue
            row: Any = data
            if self.format == "text":
                head, *fields = data.rsplit(None, self.dimension)
                word, row = head.decode(self.encoding, "replace"), _numbers(fields)
                if len(fields) < self.dimension or _numbers(head.split()[1:] or [b"x"]) is not None:
                    row = None
            if row is None or not np.isfinite(row).all():
                raise ValueError(
                    f"{self.path}: {word!r:.40} is not followed by {self.dimension} finite numbers."
                )
            if word in words:
                found.setdefault(word, row)
                if len(found) == len(words):
                    break
        return found

    def _entries(self, stream: IO[bytes]) -> Iterator[tuple[str, Any]]:
        """Yield each word with its line of text or its vector."""
        first = stream.readline().removeprefix(b"\xef\xbb\xbf")
        lines = chain([] if self._has_header else [first], stream)
        entries: Iterator[tuple[bytes, Any]] = (
            (line.split(None, 1)[0], line) for line in lines if not line.isspace()
        )
        if self.format == "binary":
            entries = _binary_entries(stream, self.dimension)
        n_entries = n_undecoded = 0
        for n_entries, (word, data) in enumerate(entries, 1):  # noqa: B007
            try:
                yield word.decode(self.encoding), data
            except UnicodeDecodeError:
                n_undecoded += 1
        if self._has_header and n_entries < int(first.split()[0]):
            raise EOFError(f"it has {n_entries:,} of its {int(first.split()[0]):,} words")
        if n_undecoded:
            warnings.warn(
                f"{n_undecoded:,} words of {self.path} are not {self.encoding}, and were skipped. "
                "If the file has another encoding, name it with encoding=.",
                stacklevel=2,
            )

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        try:
            if self.file.suffix.lower() != ".zip":
                with _OPENERS.get(self.file.suffix.lower(), open)(self.file, "rb") as stream:
                    yield stream
                return
            with zipfile.ZipFile(self.file) as archive:
                names = [n for n in archive.namelist() if n[-1] != "/" and "__MACOSX" not in n]
                name = self.path.relative_to(self.file).as_posix()
                if name not in names and (name != "." or len(names) != 1):
                    raise ValueError(
                        f"{self.file} holds {names[:10]}. Name one as {self.file / 'NAME'}."
                    )
                with archive.open(name if name in names else names[0]) as stream:
                    yield stream
        except _DAMAGE as error:
            raise ValueError(f"{self.path} is damaged or cut short: {error}.") from error


def _numbers(fields: list[bytes]) -> NDArray | None:
    try:
        return np.array(list(map(float, fields)), np.float32) if fields else None
    except ValueError:
        return None


def _binary_entries(stream: IO[bytes], dimension: int) -> Iterator[tuple[bytes, NDArray]]:
    """word2vec's binary format: a word, a space, the floats, and perhaps a newline."""
    buffer, start, size = b"", 0, 4 * dimension
    while True:
        if len(buffer) - start < size + _LONGEST_WORD:
            buffer, start = buffer[start:] + stream.read(_LONGEST_LINE + size), 0
        space = buffer.find(b" ", start)
        if space < 0 or space + size >= len(buffer):
            return
        row = np.frombuffer(buffer[space + 1 : space + 1 + size], "<f4")
        yield buffer[start:space].lstrip(b"\n"), row
        start = space + 1 + size


class _FastText:
    """The header of fastText's own format. It leaves the stream at the first vector."""

    def __init__(self, stream: IO[bytes]) -> None:
        _, _, self.dimension, *settings = struct.unpack("<14id", stream.read(64))
        self.n_buckets, self.shortest, self.longest = settings[7:10]
        n_entries, n_words, _, _, n_pruned = struct.unpack("<3i2q", stream.read(28))
        entries = []
        for _ in range(n_entries):
            word = bytearray()
            while (byte := stream.read(1)) not in (b"\0", b""):
                word += byte
            struct.unpack("<qb", stream.read(9))
            entries.append(word.decode(errors="replace"))
        self.words = entries[:n_words]
        stream.read(8 * max(n_pruned, 0))
        if struct.unpack("<?2q", stream.read(17))[0]:
            raise ValueError("A quantised fastText model cannot be read. Use its .bin or .vec.")

    def pieces(self, word: str) -> Iterator[int]:
        """The rows of a word's character n-grams, by fastText's FNV hash of signed bytes."""
        padded = f"<{word}>"
        for n in range(max(self.shortest, 1), self.longest + 1) if self.n_buckets else ():
            for start in range(n == 1, len(padded) - n + (n > 1)):
                code = 2166136261
                for byte in padded[start : start + n].encode(errors="replace"):
                    code = (code ^ (byte - 256 * (byte > 127))) * 16777619 % 2**32
                yield len(self.words) + code % self.n_buckets


def _read_fasttext(stream: IO[bytes], words: set[str]) -> dict[str, NDArray]:
    """A word is the mean of its own row, if it has one, and the rows of its n-grams."""
    model = _FastText(stream)
    own = {word: [row] for row, word in enumerate(model.words) if word in words}
    needs = {word: [*own.get(word, []), *model.pieces(word)] for word in words}
    start, size, rows = stream.tell(), 4 * model.dimension, {}
    for row in progress(sorted(set(chain(*needs.values()))), "Reading fastText's vectors"):
        stream.seek(start + row * size)
        if len(data := stream.read(size)) < size:
            raise EOFError("its vectors end early")
        rows[row] = np.frombuffer(data, "<f4")
    return {word: np.mean([rows[i] for i in own], axis=0) for word, own in needs.items() if own}
