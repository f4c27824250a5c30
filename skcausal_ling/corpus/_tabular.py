"""The reader for formats with a word a line: CoNLL-U, CoNLL-X, Frog and vertical files.

Neighbouring fields, such as a form, its lemma and its tags, recur together. So they are hashed as
one string, and only the distinct strings are taken apart.
"""

import codecs
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._assembly import assemble
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import Column
from skcausal_ling.corpus._errors import Malformed
from skcausal_ling.corpus._layout import BLOCK_TAGS, MAJOR_TAGS, Layout
from skcausal_ling.corpus._lines import TAB, Fields, Lines
from skcausal_ling.corpus._metadata import Notes
from skcausal_ling.corpus._prose import SENTENCE_ENDS

_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


class _Ragged(Exception):
    """Some ``lines`` have too many or too few fields."""

    def __init__(self, lines: np.ndarray) -> None:
        self.lines = lines


def _numpy(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def read_tabular(data: bytes, layout: Layout) -> Chunk:
    """Read UTF-8 lines, the last of which ends with a newline."""
    names = layout.columns
    if _form_column(names) is None:
        raise Malformed(0, f"the columns {list(names)} include no 'form' (or 'word')")
    lines = Lines(data + b"\n\n" if len(data) < 3 else data)
    if (lines.first_byte == codecs.BOM_UTF8[0]).any():  # Files were joined end to end.
        lines = Lines(data.replace(b"\n" + codecs.BOM_UTF8, b"\n"))
    blank = _blank(lines)
    is_note, breaks = _notes(lines, layout)
    try:
        words, ids, columns = _read_fields(lines, np.flatnonzero(~(blank | is_note)), names)
    except _Ragged as ragged:
        return read_tabular(_without_stray_tabs(lines, ragged.lines, layout), layout)
    if "lempos" in columns and "lemma" not in columns:
        lemmas = pc.replace_substring_regex(columns["lempos"].values, r"(.)-[a-z]$", r"\1")
        columns["lemma"] = columns["lempos"].relabel(lemmas)
    if layout.format == "vertical":
        columns |= {name: _unescaped(columns[name]) for name in {"form", "lemma"} & set(columns)}
    form = columns["form"] = columns["form" if "form" in columns else "lemma"]

    opens = np.zeros(len(words) + 1, bool)
    opens[0] = opens[-1] = True
    opens[words.searchsorted(np.flatnonzero(breaks | blank))] = True
    if layout.boundary == "punctuation":
        if ids is None:
            opens[1:] |= form.isin(SENTENCE_ENDS)
        else:
            opens[:-1] |= ids == 1
    starts = np.flatnonzero(opens)
    note_lines = np.flatnonzero(is_note)
    notes = Notes.read(np.searchsorted(words[starts[:-1]], note_lines), lines.text(note_lines))
    try:
        if ids is not None:
            _check_ids(ids, starts)
        heads = _numbers(columns.pop("head"), "head") if "head" in columns else None
        return assemble(columns, starts, notes, heads)
    except Malformed as fault:
        raise Malformed(words[fault.position], fault.cause) from None


def _unescaped(column: Column) -> Column:
    if not pc.any(pc.match_substring(column.values, "&")).as_py():
        return column
    values = column.values
    for entity, character in _ENTITIES.items():
        values = pc.replace_substring(values, entity, character)
    return column.relabel(values)


def _read_fields(
    lines: Lines, words: np.ndarray, names: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray | None, dict[str, Column]]:
    """Return the lines that are words, their ids, and their other fields.

    A line is cut around its id and before its head, which vary too much to be hashed with the word.
    """
    cuts = {0, len(names)}
    if "id" in names:
        cuts |= {names.index("id"), names.index("id") + 1}
    if "head" in names:
        cuts.add(names.index("head"))
    ids, starts, ends = None, lines.bounds.take(words), lines.bounds[1:].take(words)
    columns: dict[str, Column] = {}
    empty: np.ndarray = words[:0]
    for first, last in pairwise(sorted(cuts)):
        if names[first] == "id" and last < len(names):
            ids = lines.small_numbers(starts).astype(np.int32)
            unsure, stops = np.flatnonzero(ids == 0), starts + (ids > 9) + 2
            stops[unsure] = lines.after_tabs(starts[unsure], 1, ends[unsure])
            _require(stops < ends, words)
            is_word = _read_other_ids(lines, words, ids, unsure, starts, stops)
            if is_word is not None:
                words, ids, stops, ends = (array[is_word] for array in (words, ids, stops, ends))
                columns = {name: column.take(is_word) for name, column in columns.items()}
        else:
            stops = ends if last == len(names) else lines.after_tabs(starts, last - first, ends)
            _require(stops < ends + (last == len(names)), words)
            kinds = lines.encode(starts, stops)
            fields = Fields(kinds.values)
            if (fields.counts != last - first).any():
                _require((fields.counts == last - first).take(kinds.codes), words)
            for position, name in enumerate(names[first:last]):
                if name != "_":
                    columns[name] = fields.column(position).take(kinds.codes)
                if name == _form_column(names) and fields.is_empty(position).any():
                    empty = words[fields.is_empty(position).take(kinds.codes)]
        starts = stops
    columns.pop("id", None)
    for line in empty[:1]:
        raise Malformed(line, "the word is empty")
    return words, ids, columns


def _form_column(names: tuple[str, ...]) -> str | None:
    return next((name for name in ("form", "lemma", "lempos") if name in names), None)


def _require(has_right_width: np.ndarray, words: np.ndarray) -> None:
    if not has_right_width.all():
        raise _Ragged(words[~has_right_width])


def _blank(lines: Lines) -> np.ndarray:
    blank = lines.length == 1
    unsure = np.flatnonzero((lines.first_byte == TAB) | (lines.first_byte == ord(" ")))
    blank[unsure] = _numpy(pc.equal(lines.text(unsure), ""))
    return blank


def _notes(lines: Lines, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Tell which lines are metadata, and which of those end a sentence."""
    breaks = lines.first_byte == 0
    is_comment = lines.first_byte == ord("#")
    if layout.columns[0] != "id":  # Then a word may start with # too.
        unsure = np.flatnonzero(is_comment)
        is_comment[unsure] = _numpy(pc.match_substring_regex(lines.text(unsure), r"^# [^\t]*$"))
    is_note = breaks | is_comment
    if layout.format == "vertical":
        is_indented = (lines.first_byte == TAB) | (lines.first_byte == ord(" "))
        unsure = np.flatnonzero((lines.first_byte == ord("<")) | is_indented)
        text = Column.encode(lines.text(unsure))
        is_tag = text.matches(r"^<[^\t]+>$")
        is_note[unsure] = is_tag
        blocks = MAJOR_TAGS if layout.boundary == "s tags" else BLOCK_TAGS
        breaks[unsure] = is_tag & text.matches(rf"^</?({blocks})[\s>]")
    return is_note, breaks


def _without_stray_tabs(lines: Lines, ragged: np.ndarray, layout: Layout) -> bytes:
    """Mend lines that doubled or trailing tabs make too wide. Any other width is a fault."""
    width, parts, end = len(layout.columns), [], 0
    for line in ragged:
        start = int(lines.bounds[line])
        text = lines.data[start : start + lines.length[line] - 1]
        fields = [field for field in text.split(b"\t") if field.strip()]
        if len(fields) != width:
            found, shown = text.count(b"\t") + 1, text.decode()[:80]
            hint = "If the file has other columns, name them with columns="
            if found == 1 and " " in shown:
                hint = "Spaces do not separate fields"
            cause = f"expected {width} tab-separated fields, found {found} in {shown!r}. {hint}"
            raise Malformed(line, cause)
        parts += [lines.data[end:start], b"\t".join(fields)]
        end = start + len(text)
    return b"".join([*parts, lines.data[end:]])


def _read_other_ids(
    lines: Lines, words: np.ndarray, ids: np.ndarray, which: np.ndarray, *bounds: np.ndarray
) -> np.ndarray | None:
    """Fill in the long ids. If there are ranges (2-3) or empty nodes (5.1), mask the others."""
    kinds = lines.encode(*(offsets[which] for offsets in bounds))
    fields = Fields(kinds.values).column(0).take(kinds.codes)
    is_number = ~fields.matches(r"^\d+[-.]\d+$")
    try:
        ids[which[is_number]] = _numbers(fields.take(is_number), "id")
    except Malformed as fault:
        raise Malformed(words[which[is_number][fault.position]], fault.cause) from None
    if is_number.all():
        return None
    is_word = np.ones(len(words), bool)
    is_word[which] = is_number
    return is_word


def _numbers(column: Column, name: str) -> np.ndarray:
    """Read a column of whole numbers, in which ``_`` is 0."""
    values = pc.if_else(pc.equal(column.values, "_"), "0", column.values)
    is_number = pc.match_substring_regex(values, r"^\d{1,9}$")
    numbers = _numpy(pc.if_else(is_number, values, "-1").cast(pa.int32())).take(column.codes)
    for token in np.flatnonzero(numbers < 0)[:1]:
        found = column.values[column.codes[token]].as_py()
        raise Malformed(token, f"the {name} must be a whole number, but is {found[:40]!r}")
    return numbers


def _check_ids(ids: np.ndarray, starts: np.ndarray) -> None:
    expected = np.append(np.int32(1), ids[:-1] + 1)[: len(ids)]
    expected[starts[:-1]] = 1
    for token in np.flatnonzero(ids != expected)[:1]:
        cause = f"the id is {ids[token]}, but this is word {expected[token]} of its sentence"
        hint = ". A blank line seems to be missing" if ids[token] == 1 else ""
        raise Malformed(token, cause + hint)
