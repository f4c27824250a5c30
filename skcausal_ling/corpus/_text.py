"""The reader for running text: plain, numbered, tokenised, or tagged as ``word_TAG``."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._assembly import assemble
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING, Column, ranges, spans
from skcausal_ling.corpus._errors import Malformed
from skcausal_ling.corpus._layout import PROSE, Layout
from skcausal_ling.corpus._metadata import FILE_MARK, Notes
from skcausal_ling.corpus._prose import break_sentences, tokens_of, unwrap

_ID_MARK = FILE_MARK * 2


def read_text(data: bytes, layout: Layout) -> Chunk:
    """Read UTF-8 text, after putting each sentence on a line of its own."""
    if layout.format in PROSE:
        data = _sentence_a_line(data.decode(), layout.format == "wrapped").encode()
    elif layout.format == "leipzig":
        data = re.sub(rb"(?m)^(\d+)\t(?=[^\S\n]*\S)|^\d+\t.*", _id_note, data)
    is_raw = layout.format in (*PROSE, "leipzig")
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    lines = spans(data, np.append(0, ends)).view(STRING)
    is_note = pc.starts_with(lines, FILE_MARK)
    split = pc.utf8_split_whitespace(lines)
    words, line = Column.encode(split.values), pc.list_parent_indices(split).to_numpy()
    note_mask = is_note.to_numpy(zero_copy_only=False)
    keep = ~(words.isin([""]) | note_mask[line])
    words, line = words.take(keep), line[keep]
    if is_raw:
        words, origin = _split_punctuation(words)
        line = line[origin]
    columns = _split_tags(words, line, layout.separator) if layout.separator else {"form": words}

    opens = np.diff(line, prepend=-1) > 0
    if is_raw:
        is_mark = pc.match_substring_regex(words.values, r"^\pP+$")
        columns["upos"] = words.relabel(pc.if_else(is_mark, "PUNCT", "").cast(STRING))
    starts = np.flatnonzero(opens)
    note_sentences = np.searchsorted(line[starts], np.flatnonzero(note_mask))
    note_lines = pc.replace_substring(lines.filter(is_note), _ID_MARK, "# sent_id = ")
    notes = Notes.read(note_sentences, pc.ascii_rtrim(note_lines, "\n"))
    return assemble(columns, np.append(starts, len(words)), notes)


def _sentence_a_line(text: str, is_wrapped: bool) -> str:
    parts = re.split(f"({FILE_MARK}.*\n)", text)
    parts[::2] = (break_sentences(unwrap(part) if is_wrapped else part) for part in parts[::2])
    return "".join(parts)


def _id_note(number: re.Match[bytes]) -> bytes:
    """Turn the number in front of a sentence into a note. One without a sentence goes."""
    return b"%b%b\n" % (_ID_MARK.encode(), number[1]) if number[1] else b""


def _split_punctuation(words: Column) -> tuple[Column, np.ndarray]:
    """Return the tokens, and for each the index of the word that it came from."""
    pieces = list(map(tokens_of, words.values.to_pylist()))
    lists = pa.array(pieces, pa.large_list(STRING))
    offsets = lists.offsets.to_numpy()
    lengths = np.diff(offsets)[words.codes]
    tokens = Column.encode(lists.values).take(ranges(offsets[words.codes], lengths))
    return tokens, np.repeat(np.arange(len(words)), lengths)


def _split_tags(words: Column, line: np.ndarray, separator: str) -> dict[str, Column]:
    pattern = rf"^(?P<form>.+){separator}(?P<xpos>[^{separator}]+|{separator})$"
    for token in np.flatnonzero(~words.matches(pattern))[:1]:
        word = words.values[words.codes[token]].as_py()
        cause = f"{word[:40]!r} has no tag after a {separator!r}. For untagged text, format='text'"
        raise Malformed(line[token], cause)
    parts = pc.extract_regex(words.values, pattern)
    columns = {name: words.relabel(parts.field(name)) for name in ("form", "xpos")}
    if len(words) > 2 and columns["form"].matches(f".{separator}.").mean() > 0.8:
        word = words.values[words.codes[0]].as_py()
        cause = (
            f"words such as {word[:40]!r} have three parts. Put a word a line, with tabs between"
        )
        raise Malformed(line[0], cause)
    return columns
