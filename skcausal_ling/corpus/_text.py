"""The reader for running text: plain, tokenised, or tagged as ``word_TAG``."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._assembly import assemble
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING, Column, ranges, spans
from skcausal_ling.corpus._errors import Malformed
from skcausal_ling.corpus._layout import SENTENCE_ENDS, Layout
from skcausal_ling.corpus._metadata import FILE_MARK, Notes

# Python's \w lacks combining marks, so a word is defined by what it is not made of.
_MARKS = r"!-/:-@\[-^`{-~¡«·»¿\u2010-\u2027\u2030-\u205e\u0964\u0965\u060c\u061f\u3001\u3002"
_TOKEN = re.compile(rf"[^{_MARKS}]+(?:(?:[-'’]|(?<=\d)[.,:](?=\d))[^{_MARKS}]+)*|\.{{2,}}|.")


def read_text(data: bytes, layout: Layout) -> Chunk:
    """Read UTF-8 lines of words between spaces; no sentence runs past the end of a line."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    lines = spans(data, np.append(0, ends)).view(STRING)
    is_note = pc.starts_with(lines, FILE_MARK)
    split = pc.utf8_split_whitespace(lines)
    words, line = Column.encode(split.values), pc.list_parent_indices(split).to_numpy()
    note_mask = is_note.to_numpy(zero_copy_only=False)
    keep = ~(words.isin([""]) | note_mask[line])
    words, line = words.take(keep), line[keep]
    if layout.format == "text":
        words, origin = _split_punctuation(words)
        line = line[origin]
    columns = _split_tags(words, line, layout.separator) if layout.separator else {"form": words}

    opens = np.diff(line, prepend=-1) > 0
    if layout.format == "text":
        is_mark = pc.match_substring_regex(words.values, r"^\pP+$")
        columns["upos"] = words.relabel(pc.if_else(is_mark, "PUNCT", "").cast(STRING))
        final = words.isin(SENTENCE_ENDS)
        opens[1:] |= final[:-1] & ~final[1:]
    starts = np.flatnonzero(opens)
    note_sentences = np.searchsorted(line[starts], np.flatnonzero(note_mask))
    notes = Notes.read(note_sentences, pc.ascii_rtrim(lines.filter(is_note), "\n"))
    return assemble(columns, np.append(starts, len(words)), notes)


def _split_punctuation(words: Column) -> tuple[Column, np.ndarray]:
    """Return the tokens, and for each the index of the word that it came from."""
    pieces = [[w] if w.isalpha() else _TOKEN.findall(w) for w in words.values.to_pylist()]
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
