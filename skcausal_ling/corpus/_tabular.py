"""The reader for formats with a word a line: CoNLL-U, CoNLL-X, Frog and vertical files.

numpy finds every tab and line end, and Arrow encodes the fields between them where they lie.
"""

import codecs

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._assembly import assemble
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING, Column, spans
from skcausal_ling.corpus._errors import Malformed
from skcausal_ling.corpus._layout import BLOCK_TAGS, MAJOR_TAGS, Layout
from skcausal_ling.corpus._metadata import Notes
from skcausal_ling.corpus._prose import SENTENCE_ENDS

_TAB = 9
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


class _Lines:
    """Where the lines and fields of a text lie."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        bytes_ = np.frombuffer(data, np.uint8)
        # What precedes each offset: 0 for a tab, 1 for a newline or the start, else more.
        before = np.ones(len(data) + 1, np.uint8)
        np.subtract(bytes_, np.uint8(_TAB), out=before[1:])
        self.field_bounds = np.flatnonzero(before <= 1)
        first_field = np.flatnonzero(before.take(self.field_bounds).view(bool))
        self.bounds = self.field_bounds.take(first_field)
        self.first_field, self.n_fields = first_field[:-1], np.diff(first_field)
        self.first_byte, self.length = bytes_.take(self.bounds[:-1]), np.diff(self.bounds)

    def text(self, lines: np.ndarray) -> pa.Array:
        return _trimmed(spans(self.data, self.bounds).take(lines))

    def columns(self, lines: np.ndarray, positions: list[int]) -> list[Column]:
        """Encode fields of these lines.

        Neighbouring fields, such as a form, its lemma and its tags, recur together. So they are
        hashed as one string, and only the distinct strings are taken apart.
        """
        first = self.first_field.take(lines)
        edges = [self.field_bounds[p:].take(first) for p in (positions[0], positions[-1] + 1)]
        kinds = _encode_stretches(self.data, *edges)
        codes = kinds.codes.astype(np.intp)
        fields = pc.split_pattern(kinds.values, "\t")
        starts = fields.offsets.to_numpy()[:-1] - positions[0]
        columns = (Column.encode(fields.values.take(starts + position)) for position in positions)
        return [column.relabel(_trimmed(column.values)).take(codes) for column in columns]

    def small_numbers(self, lines: np.ndarray, position: int) -> np.ndarray:
        """Read a field that is followed by a tab as a number of one or two digits, or as 0."""
        start = self.field_bounds[position:].take(self.first_field.take(lines))
        bytes_ = np.frombuffer(self.data, np.uint8)
        first, second, third = (bytes_[i:].take(start, mode="clip") for i in range(3))
        tens, units = first - np.uint8(ord("0")), second - np.uint8(ord("0"))
        has_two = (units < 10) & (third == _TAB)
        numbers = tens * (second == _TAB) + (tens * np.uint8(10) + units) * has_two
        return (numbers * (tens < 10)).astype(np.int32)

    def width(self, lines: np.ndarray, position: int) -> np.ndarray:
        """Count the bytes of a field."""
        field = self.first_field.take(lines) + position
        return self.field_bounds[field + 1] - self.field_bounds[field] - 1

    def blank(self) -> np.ndarray:
        blank = self.length == 1
        unsure = np.flatnonzero(~blank & ((self.first_byte == _TAB) | (self.first_byte == 32)))
        blank[unsure] = _numpy(pc.equal(self.text(unsure), ""))
        return blank


def _encode_stretches(data: bytes, starts: np.ndarray, ends: np.ndarray) -> Column:
    """Encode stretches of bytes where they lie: the gaps between them are marked as null."""
    bounds = np.full(2 * len(starts) + 1, len(data))
    bounds[:-1:2], bounds[1::2] = starts, ends
    every_other = np.full(len(starts) // 4 + 1, 0b01010101, np.uint8)
    encoded = spans(data, bounds, every_other).dictionary_encode()
    codes = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(encoded))
    return Column(codes[::2], encoded.dictionary)


def _trimmed(fields: pa.Array) -> pa.Array:
    return pc.ascii_trim_whitespace(fields.view(STRING))


def _numpy(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def read_tabular(data: bytes, layout: Layout) -> Chunk:
    """Read UTF-8 lines, the last of which ends with a newline."""
    names = layout.columns
    if not {"form", "lemma", "lempos"} & set(names):
        raise Malformed(0, f"the columns {list(names)} include no 'form' (or 'word')")
    lines = _Lines(data + b"\n\n" if len(data) < 3 else data)
    if (lines.first_byte == codecs.BOM_UTF8[0]).any():  # Files were joined end to end.
        lines = _Lines(data.replace(b"\n" + codecs.BOM_UTF8, b"\n"))
    blank = lines.blank()
    is_note, breaks = _notes(lines, layout)
    words = np.flatnonzero(~(blank | is_note))
    ragged = words[lines.n_fields[words] != len(names)]
    if len(ragged):
        return read_tabular(_without_stray_tabs(lines, ragged, layout), layout)

    ids = None
    if "id" in names:
        words, ids = _without_ranges(lines, words, names.index("id"))
    columns: dict[str, Column] = {}
    for run in _runs(names):
        columns |= zip((names[i] for i in run), lines.columns(words, run), strict=True)
    if "lempos" in columns and "lemma" not in columns:
        lemmas = pc.replace_substring_regex(columns["lempos"].values, r"(.)-[a-z]$", r"\1")
        columns["lemma"] = columns["lempos"].relabel(lemmas)
    if layout.format == "vertical":
        columns |= {name: _unescaped(columns[name]) for name in {"form", "lemma"} & set(columns)}
    form = columns["form"] = columns["form" if "form" in columns else "lemma"]

    opens = np.diff(np.cumsum(breaks | blank)[words], prepend=-1) > 0
    if layout.boundary == "punctuation":
        if ids is None:
            opens[1:] |= form.isin(SENTENCE_ENDS)[:-1]
        else:
            opens |= ids == 1
    starts = np.append(np.flatnonzero(opens), len(words))
    note_lines = np.flatnonzero(is_note)
    notes = Notes.read(np.searchsorted(words[starts[:-1]], note_lines), lines.text(note_lines))
    try:
        blanks = np.flatnonzero(form.isin([""]))
        position = names.index(next(n for n in ("form", "lemma", "lempos") if n in names))
        for token in blanks[lines.width(words[blanks], position) == 0][:1]:  # Else it is a space.
            raise Malformed(token, "the word is empty")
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


def _runs(names: tuple[str, ...]) -> list[list[int]]:
    """Group the positions to be read: those that describe the word, and those from its head on."""
    head = names.index("head") if "head" in names else len(names)
    wanted = [i for i, name in enumerate(names) if name not in ("id", "_")]
    return [
        run for run in ([i for i in wanted if i < head], [i for i in wanted if i >= head]) if run
    ]


def _notes(lines: _Lines, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Tell which lines are metadata, and which of those end a sentence."""
    breaks = lines.first_byte == 0
    is_comment = lines.first_byte == ord("#")
    if layout.columns[0] != "id":  # Then a word may start with # too.
        unsure = np.flatnonzero(is_comment)
        is_comment[unsure] = _numpy(pc.match_substring_regex(lines.text(unsure), r"^# [^\t]*$"))
    is_note = breaks | is_comment
    if layout.format == "vertical":
        is_indented = (lines.first_byte == _TAB) | (lines.first_byte == ord(" "))
        unsure = np.flatnonzero(
            (lines.first_byte == ord("<")) & (lines.n_fields == 1) | is_indented
        )
        text = Column.encode(lines.text(unsure))
        is_tag = text.matches(r"^<[^\t]+>$")
        is_note[unsure] = is_tag
        blocks = MAJOR_TAGS if layout.boundary == "s tags" else BLOCK_TAGS
        breaks[unsure] = is_tag & text.matches(rf"^</?({blocks})[\s>]")
    return is_note, breaks


def _without_stray_tabs(lines: _Lines, ragged: np.ndarray, layout: Layout) -> bytes:
    """Mend lines that doubled or trailing tabs make too wide. Any other width is a fault."""
    width, parts, end = len(layout.columns), [], 0
    for line in ragged:
        start = int(lines.bounds[line])
        text = lines.data[start : start + lines.length[line] - 1]
        fields = [field for field in text.split(b"\t") if field.strip()]
        if len(fields) != width:
            found, shown = lines.n_fields[line], text.decode()[:80]
            hint = "If the file has other columns, name them with columns="
            if found == 1 and " " in shown:
                hint = "Spaces do not separate fields"
            cause = f"expected {width} tab-separated fields, found {found} in {shown!r}. {hint}"
            raise Malformed(line, cause)
        parts += [lines.data[end:start], b"\t".join(fields)]
        end = start + len(text)
    return b"".join([*parts, lines.data[end:]])


def _without_ranges(
    lines: _Lines, words: np.ndarray, position: int
) -> tuple[np.ndarray, np.ndarray]:
    """Drop multiword ranges (2-3) and empty nodes (5.1); return the other lines and their ids."""
    numbers = lines.small_numbers(words, position)
    others = np.flatnonzero(numbers == 0)
    (ids,) = lines.columns(words[others], [position])
    is_word = ~ids.matches(r"^\d+[-.]\d+$")
    try:
        numbers[others[is_word]] = _numbers(ids.take(is_word), "id")
    except Malformed as fault:
        raise Malformed(words[others[is_word][fault.position]], fault.cause) from None
    return np.delete(words, others[~is_word]), np.delete(numbers, others[~is_word])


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
    expected = np.arange(1, len(ids) + 1) - np.repeat(starts[:-1], np.diff(starts))
    for token in np.flatnonzero(ids != expected)[:1]:
        cause = f"the id is {ids[token]}, but this is word {expected[token]} of its sentence"
        hint = ". A blank line seems to be missing" if ids[token] == 1 else ""
        raise Malformed(token, cause + hint)
