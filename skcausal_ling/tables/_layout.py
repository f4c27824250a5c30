"""From rows of cells to a table: the header, and what stands above, below and beside the data.

Each distinct cell is tidied once. The rules then work on a grid of codes, in which 0 is empty.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.roles import names_counter

TEXT = pa.large_string()
ROWS = pa.list_(TEXT)
Corners = tuple[tuple[int, int], tuple[int, int]]  # of a range: row and column, counted from 0
HEADER_HINT = "If the column names are on another line, set header to its number."
# Follows the digits of a number that a workbook stores as such: its point is a decimal point.
STORED = "\u2063"

_NUMERAL = re.compile(rf"-?[\d.,]+{STORED}?")
_UNIT = re.compile(r"|-|\(.*\)|\[.*\]")
_NO_WORD = re.compile(rf"{_UNIT.pattern}|\?|[nN]/?[aA]|#.*")
_REMARK = re.compile(r"#+ .*|.*:")
_TOTAL = re.compile(r"(grand )?(totals?|totaal|totale|sum|summe|som|gesamt):?", re.IGNORECASE)


class Grid(NamedTuple):
    """Rows of cells as ``codes`` into ``values``, with the number of cells in each row.

    The code 0 is an empty cell. Equal cells of one column have the same code.
    """

    codes: np.ndarray
    values: pa.Array
    lengths: np.ndarray

    @classmethod
    def of_rows(cls, rows: pa.Array) -> "Grid":
        cells = pa.concat_arrays([pa.array([""], TEXT), rows.flatten()]).dictionary_encode()
        lengths = pc.list_value_length(rows).to_numpy()
        codes = np.zeros((len(lengths), lengths.max(initial=1)), np.int32)
        codes[np.arange(codes.shape[1]) < lengths[:, None]] = cells.indices.to_numpy()[1:]
        return cls(np.asfortranarray(codes), cells.dictionary, lengths)  # The rules run downwards.

    @classmethod
    def of_columns(cls, columns: Sequence[pa.DictionaryArray]) -> "Grid":
        values = pa.concat_arrays([pa.array([""], TEXT), *(x.dictionary for x in columns)])
        recoded = np.arange(len(values), dtype=np.int32) * (pc.binary_length(values).to_numpy() > 0)
        codes, start = np.empty((len(columns), len(columns[0])), np.int32), 1
        for place, column in enumerate(columns):
            recoded[start:].take(column.indices.to_numpy(), out=codes[place], mode="clip")
            start += len(column.dictionary)
        return cls(codes.T, values, np.full(codes.shape[1], len(columns)))

    def rows(self) -> list[list[str]]:
        cells = self.values.to_numpy(False)[self.codes].tolist()
        return [row[:length] for row, length in zip(cells, self.lengths, strict=True)]


class Sheet(NamedTuple):
    """The rows of a text file or a worksheet, with the line on which each starts."""

    grid: Grid
    lines: Sequence[int] | np.ndarray
    merged: Sequence[Corners] = ()
    separator: str | None = None
    quotes_first_cell: bool = False


class Cells(NamedTuple):
    """A column as ``codes`` into its distinct ``values``, their ``counts``, and each row's line."""

    codes: np.ndarray
    values: pa.Array
    counts: np.ndarray
    lines: np.ndarray


def tidy(cells: pa.Array) -> pa.Array:
    """Drop stray spaces, and compose accents so that equal words are equal strings."""
    cells = pc.utf8_trim(cells, " \t\r\n\0\u00a0\u2009\u200b\u202f\u3000\ufeff")
    accented = pc.invert(pc.string_is_ascii(cells))
    composed = [unicodedata.normalize("NFC", cell) for cell in cells.filter(accented).to_pylist()]
    return pc.replace_with_mask(cells, accented, pa.array(composed, cells.type))


def column_names(cells: Sequence[str], hint: str = "") -> list[str]:
    """Return distinct column names."""
    names = [cell.rstrip(STORED) or f"column {n}" for n, cell in enumerate(cells, start=1)]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"several columns are named {repeated[0]!r}. Give each its own.{hint}")
    return names


def find_table(sheet: Sheet, header_line: int | None, notes: list[str]) -> dict[str, Cells]:
    """Return the columns under the header. R's row names, if any, are the column ``""``."""
    grid, values, lengths = _tidied(sheet)
    lines = np.asarray(sheet.lines)
    rows = np.flatnonzero(grid.any(axis=1))
    if not len(rows):
        raise ValueError("the file is empty.")

    def text(rows: np.ndarray) -> np.ndarray:
        return values.take(grid[rows].ravel()).to_numpy(False).reshape(-1, grid.shape[1])

    def quote(rows: np.ndarray) -> str:
        return f"{len(rows)} line(s) beginning {' '.join(filter(None, text(rows[:1])[0]))[:40]!r}"

    if header_line is None:
        at = _find_header(text(rows[:200]), lines[rows[:200]], sheet.merged)
        if at:
            notes.append(
                f"took line {lines[rows[at]]} as the header, and left out {quote(rows[:at])} above."
            )
    elif (at := int(np.argmax(lines[rows] == header_line))) == 0 and lines[rows[0]] != header_line:
        raise ValueError(f"header is {header_line!r}, but no row starts there. Count from 1.")
    top, rows = rows[at], rows[at + 1 :]
    header = text(top[None])[0]
    if len(rows) and all(map(_UNIT.fullmatch, text(rows[:1])[0])):
        notes.append(f"left out the row of units on line {lines[rows[0]]}.")
        rows = rows[1:]
    others = rows[(grid != grid[top]).any(axis=1)[rows]]
    below = text(others[:200])
    # Where the names are levels of their columns, a row that equals the header is data.
    if len(others) < len(rows) and (not _data_share(header, below) or _misfits(header, below)):
        rows = others
    end = len(rows)
    has_room_for_remarks = len(below) and np.quantile((below != "").sum(axis=1), 0.75) > 2
    while end > 1 and (last := list(filter(None, text(rows[end - 1 : end])[0]))):
        is_total = len(last) > 1 and _TOTAL.fullmatch(last[0]) and _sums_up(text(rows[:end]))
        if not is_total and not (len(last) == 1 and has_room_for_remarks):
            break
        end -= 1
    if end < len(rows):
        notes.append(f"left out {quote(rows[end:])} below the table.")
    if not len(rows := rows[:end]):
        raise ValueError(f"there are no rows below the header (line {lines[top]}). {HEADER_HINT}")
    if header_line is None and _data_share(header, below) > 0.5:
        if any(map(_NUMERAL.fullmatch, header)) or not _misfits(header, below):
            raise ValueError(
                f"line {lines[top]} holds data, not column names. Give every column a name, "
                "or set header to the line that has the names."
            )
        notes.append(f"took line {lines[top]} as the header, though its names are also levels.")

    grid = _filled(grid, [corners for corners in sheet.merged if corners[0][0] > top], notes)
    body, lines = grid.T.take(rows, axis=1).T, lines[rows]
    if sheet.separator:
        header = _aligned(
            header, lengths[top], Grid(body, values, lengths[rows]), lines, sheet, notes
        )
    used = np.flatnonzero((header != "") | body.any(axis=0))
    names = column_names(header[used].tolist(), f" {HEADER_HINT}")
    if header[used[0]] == "" and pd.Index(body[:, used[0]]).is_unique:
        names[0] = ""
    columns = (pd.factorize(body[:, place], size_hint=1000) for place in used)
    return {
        name: Cells(codes, values.take(distinct), np.bincount(codes), lines)
        for name, (codes, distinct) in zip(names, columns, strict=True)
    }


def _tidied(sheet: Sheet) -> Grid:
    codes, untidy, lengths = sheet.grid
    values = tidy(untidy)
    if sheet.separator and pc.any(pc.starts_with(values, "'")).as_py():
        # An apostrophe keeps a spreadsheet from running a cell such as -ing, and is no part of it.
        values = pc.replace_substring_regex(values, r"^'('*[=+\-@].)", r"\1")
    if values.equals(untidy):
        return sheet.grid
    merged = values.dictionary_encode()
    return Grid(merged.indices.to_numpy().take(codes.T).T, merged.dictionary, lengths)


def _find_header(rows: np.ndarray, lines: np.ndarray, merged: Sequence) -> int:
    """Return the first row that is as full as the others, unless it is a remark above the names."""
    filled = (rows != "").sum(axis=1)
    for (top, _), (bottom, _) in merged:  # A cell that is merged downwards fills those rows too.
        filled[(lines > top + 1) & (lines <= bottom + 1)] += 1
    usual = np.quantile(filled, 0.75, method="higher")
    first = int(np.argmax(filled >= usual))
    if _data_share(rows[first], rows[first + 1 :]):  # R writes no name above row names.
        first = int(np.argmax(filled >= usual - 1))
    is_remark = [any(map(_REMARK.fullmatch, row)) for row in rows[: first + 20]]
    is_full = filled >= max(usual - 1, min(usual, 2))
    rival = next((i for i in range(first + 1, len(is_remark)) if is_full[i] > is_remark[i]), first)
    below = rows[rival + 1 :]
    if rival == first or _data_share(rows[rival], below) or not _misfits(rows[rival], below):
        return first
    if is_remark[first]:
        return rival
    has_evidence = len(below) >= 10 or any(map(_NUMERAL.fullmatch, rows[first]))
    if has_evidence and _misfits(rows[rival], below) > 1:
        a, b = lines[first], lines[rival]
        raise ValueError(
            f"lines {a} and {b} both look like column names. Set header to {a} or {b}."
        )
    return first


def _data_share(row: np.ndarray, below: np.ndarray) -> float:
    """Return the share of a row's cells that are numbers or recur in their column, as data do."""
    recurs = (below[(below != row).any(axis=1)] == row).any(axis=0)
    return (recurs | [bool(_NUMERAL.fullmatch(cell)) for cell in row])[row != ""].mean()


def _misfits(row: np.ndarray, below: np.ndarray) -> int:
    """Count a row's words that stand above numbers, or above a closed set of other levels."""
    misfits = 0
    for cell, column in zip(row, below.T, strict=True):
        counts = {value: n for value, n in Counter(column).items() if not _NO_WORD.fullmatch(value)}
        if counts and not (cell in counts or _NO_WORD.fullmatch(cell) or _NUMERAL.fullmatch(cell)):
            is_closed = len(counts) > 1 and list(counts.values()).count(1) <= 1
            misfits += is_closed or all(map(_NUMERAL.fullmatch, counts))
    return misfits


def _sums_up(rows: np.ndarray) -> bool:
    """Tell whether the last row holds totals, and is no observation of the word *total*."""
    cells = pd.DataFrame(rows[:, np.flatnonzero(rows[-1] != "")[1:]])
    numbers = cells.replace([",", STORED], [".", ""], regex=True).apply(
        pd.to_numeric, errors="coerce"
    )
    return bool(np.allclose(numbers.iloc[:-1].sum(), numbers.iloc[-1], rtol=1e-3))


def _filled(grid: np.ndarray, merged: Sequence, notes: list[str]) -> np.ndarray:
    """Give each cell of a merged range its value, but for headings, which have a row alone."""
    full = grid.copy() if merged else grid
    for (top, left), (bottom, right) in merged:
        if grid[top : top + 1, left : left + 1].any() and (left == right or sum(grid[top] > 0) > 1):
            full[top : bottom + 1, left : right + 1] = grid[top, left]
    if merged and (changed := (full != grid).any(axis=1) & grid.any(axis=1)).any():
        n, first = changed.sum(), changed.argmax() + 1
        notes.append(f"gave merged cells their value in {n} row(s), first on line {first}.")
    return full


def _aligned(
    header: np.ndarray,
    width: int,
    rows: Grid,
    lines: np.ndarray,
    sheet: Sheet,
    notes: list[str],
) -> np.ndarray:
    """Return the name above each column, and refuse rows whose cells may stand under others."""
    body, values, lengths = rows
    if (lengths == width + 1).all() and body[:, width].any():
        # The extra cell is R's row name in front, or else a remark at the end. R's row names are
        # quoted or numbers, and it writes no blanks. A first name such as "Nr" is the numbers' own.
        is_full = width > 1 and body[:, width].all() and not names_counter(header[0])
        is_quoted = sheet.quotes_first_cell and (sheet.separator in ("\t", " ") or is_full)
        is_numbered = is_full and pc.all(pc.utf8_is_digit(values.take(body[:, 0]))).as_py()
        if (is_quoted or is_numbered) and pd.Index(body[:, 0]).is_unique:
            if not is_quoted:
                notes.append(
                    "took the first cells as R's row names, since the header is one short."
                )
            return np.roll(header, 1)
    short = lengths < width
    if (wrong := body[:, width:].any(axis=1) | (short & (sheet.separator == " "))).any():
        raise ValueError(
            f"line {lines[wrong][0]} has {lengths[wrong][0]} cells, but the header has {width}. "
            f"Name every column, and quote any cell that holds {sheet.separator!r}. {HEADER_HINT}"
        )
    if short.any():
        notes.append(
            f"{short.sum()} row(s) have fewer cells than the header, first on line "
            f"{lines[short][0]}. Their last columns were read as missing."
        )
    return header
