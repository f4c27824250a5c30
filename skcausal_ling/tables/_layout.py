"""From rows of cells to a table: the header, and what stands above, below and beside the data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

Rows = dict[int, Sequence[str]]  # the cells of each record, by the number of its first line

HEADER_HINT = "If the column names are on another line, set header to its number."

_NUMERAL = r"-?[\d.,]+"
_TOTAL = re.compile(r"(grand )?(totals?|totaal|totale|sum|summe|som|gesamt):?", re.IGNORECASE)
_UNIT = r"|-|\(.*\)|\[.*\]"
_NO_VALUE = rf"{_UNIT}|\?|[nN]/?[aA]|#.*"
_REMARK = r"#+ .*|.*:"
_INVISIBLE = "\0\u200b\ufeff"


class Merged(NamedTuple):
    """A range of merged cells, by line numbers and column positions, both ends included."""

    top: int
    bottom: int
    left: int
    right: int


class StoredFloat(str):
    """The digits of a number that a workbook stores as such, whatever mark its text cells use."""


def tidy(text: str) -> str:
    """Drop stray spaces, and compose accents so that equal words are equal strings."""
    return unicodedata.normalize("NFC", text.strip().strip(_INVISIBLE).strip())


def column_names(cells: list[str], hint: str = "") -> list[str]:
    """Return tidy, distinct column names."""
    names = [tidy(cell) or f"column {number}" for number, cell in enumerate(cells, start=1)]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(
            f"several columns are named {repeated[0]!r}. Give each its own name.{hint}"
        )
    return names


def find_table(
    rows: Rows, merged: list[Merged], header_line: int | None, notes: list[str], ragged: bool
) -> pd.DataFrame:
    """Return the tidy cells under the header, indexed by line number.

    R's row names, if any, are in the column ``""``. With ``ragged``, rows may end early.
    """
    columns = zip_longest(*rows.values(), fillvalue="")
    grid = pd.DataFrame(dict(enumerate(map(_tidy_cells, columns))), index=list(rows), dtype=object)
    grid = grid[(grid != "").any(axis=1)]
    if grid.empty:
        raise ValueError("the file is empty.")
    # Cells merged downwards count towards a full row. Titles and remarks, merged across, do not.
    spread = _fill(grid, [cells._replace(right=cells.left) for cells in merged])
    filled = (spread != "").sum(axis=1)
    usual = filled.iloc[:200].quantile(0.75, interpolation="higher")
    start = _header_line(spread, filled, usual, notes) if header_line is None else header_line
    if start not in grid.index:
        raise ValueError(f"header is {start!r}, but no row starts on that line. Count from 1.")
    header, body = spread.loc[start], grid.loc[start + 1 :]
    if len(body) and body.iloc[0].str.fullmatch(_UNIT).all():
        notes.append(f"left out the row of units on line {body.index[0]}.")
        body = body.iloc[1:]
    others = body[(body != header).any(axis=1)]
    # Where the names are levels of their columns, a row that equals the header is data.
    if not _recurs(header, body)[header != ""].any() or _misfits(header, others.iloc[:1000]):
        body = others
    body = _without_footer(body, (filled == 1) & (usual > 2), notes)
    body = _fill_body(body, [cells for cells in merged if cells.top > start], notes)
    if body.empty:
        raise ValueError(f"there are no rows below the header (line {start}). {HEADER_HINT}")

    lengths = pd.Series([len(rows[line]) for line in body.index], index=body.index)
    width = len(rows[start])
    if (lengths == width + 1).all() and (body[width] != "").any() and body[0].is_unique:
        header, width = header.shift(fill_value=""), width + 1
    _check_lengths(body, lengths, width, ragged, notes)
    used = (header != "") | (body != "").any()
    header, body = header[used], body.loc[:, used]
    if header_line is None:
        _check_names(header, body, notes)
    names = column_names(header.tolist(), f" {HEADER_HINT}")
    if header.iloc[0] == "" and body.iloc[:, 0].is_unique:
        names[0] = ""
    return body.set_axis(names, axis=1)


def _tidy_cells(cells: tuple[str, ...]) -> np.ndarray:
    changes = {cell: tidy(cell) for cell in set(cells) if tidy(cell) != cell}
    return np.array(list(map(changes.get, cells, cells)) if changes else cells, dtype=object)


def _fill(grid: pd.DataFrame, merged: list[Merged]) -> pd.DataFrame:
    """Give each cell of a merged range the value of its first."""
    if not merged:
        return grid
    cells = grid.to_numpy(copy=True)
    for top, bottom, left, right in merged:
        if top in grid.index and left in grid.columns:
            first, end = grid.index.slice_locs(top, bottom)
            # fill, unlike assignment, keeps the class of a StoredFloat.
            cells[first:end, left : right + 1].fill(cells[first, left])
    return pd.DataFrame(cells, index=grid.index, dtype=object)


def _fill_body(body: pd.DataFrame, merged: list[Merged], notes: list[str]) -> pd.DataFrame:
    """Fill the merged ranges among the rows, but for headings, which have a row to themselves."""
    alone = set(body.index[(body != "").sum(axis=1) == 1]) if merged else set()
    full = _fill(body, [c for c in merged if c.left == c.right or c.top not in alone])
    if full is not body and (changed := (full != body).any(axis=1)).any():
        notes.append(
            f"gave merged cells their value in {changed.sum()} row(s), first on line "
            f"{changed.idxmax()}."
        )
    return full


def _header_line(grid: pd.DataFrame, filled: pd.Series, usual: int, notes: list[str]) -> int:
    """Return the first line that is as full as the rows are, but for the cell above row names."""
    start = filled.index[filled >= usual][0]
    if _data_share(grid.loc[start], grid.loc[start + 1 :]) > 0:
        start = filled.index[filled >= usual - 1][0]
    start = _past_remarks(grid.loc[start:].iloc[:1000], filled >= max(usual - 1, min(usual, 2)))
    if len(above := grid.loc[: start - 1]):
        notes.append(f"took line {start} as the header, and left out {_quote(above)} above it.")
    return start


def _past_remarks(rows: pd.DataFrame, is_full: pd.Series) -> int:
    """Return the first line, or the line of names below it if it is a remark as wide as they."""
    first = rows.index[0]
    is_remark = rows.iloc[:20].apply(lambda row: row.str.fullmatch(_REMARK).any(), axis=1)
    lines = is_remark.index[1:][~is_remark.iloc[1:] & is_full[is_remark.index[1:]]]
    if lines.empty:
        return first
    line = lines[0]
    row, below = rows.loc[line], rows.loc[line + 1 :]
    n_misfits = _misfits(row, below)
    if not n_misfits or _data_share(row, below) > 0:
        return first
    if is_remark[first]:
        return line
    if n_misfits > 1 and (len(below) >= 10 or rows.loc[first].str.fullmatch(_NUMERAL).any()):
        raise ValueError(
            f"lines {first} and {line} both look like column names. "
            f"Set header to {first} or {line}."
        )
    return first


def _misfits(row: pd.Series, below: pd.DataFrame) -> int:
    """Count a row's words that stand above numbers, or above a closed set of other levels."""

    def is_misfit(cell: str, column: pd.Series) -> bool:
        counts = column[~column.str.fullmatch(_NO_VALUE)].value_counts()
        if counts.empty or cell in counts.index or re.fullmatch(f"{_NO_VALUE}|{_NUMERAL}", cell):
            return False
        is_closed = len(counts) > 1 and (counts == 1).sum() <= 1
        return is_closed or bool(counts.index.str.fullmatch(_NUMERAL).all())

    return sum(is_misfit(cell, below[position]) for position, cell in row.items())


def _check_names(header: pd.Series, body: pd.DataFrame, notes: list[str]) -> None:
    """Refuse a header that is a row of data. Names may be levels too, as *given* often is."""
    if _data_share(header, body) <= 0.5:
        return
    if header.str.fullmatch(_NUMERAL).any() or not _misfits(
        header, body[(body != header).any(axis=1)]
    ):
        raise ValueError(
            f"line {header.name} holds data, not column names. Give every column a name, "
            "or set header to the line that has the names."
        )
    notes.append(
        f"took line {header.name} as the header, though most of its names are also levels."
    )


def _recurs(row: pd.Series, below: pd.DataFrame) -> pd.Series:
    """Tell for each cell whether its column holds it again, other than in a copy of the row."""
    sample = below.iloc[:1000]
    return (sample[(sample != row).any(axis=1)] == row).any()


def _data_share(row: pd.Series, below: pd.DataFrame) -> float:
    """Return the share of a row's cells that are numbers or recur in their column, as data do."""
    return (_recurs(row, below) | row.str.fullmatch(_NUMERAL))[row != ""].mean()


def _without_footer(body: pd.DataFrame, is_short: pd.Series, notes: list[str]) -> pd.DataFrame:
    """Drop the remarks and the totals at the foot of a table."""
    end = len(body)
    while end > 1 and (is_short[body.index[end - 1]] or _ends_in_totals(body.iloc[:end])):
        end -= 1
    if end < len(body):
        notes.append(f"left out {_quote(body.iloc[end:])} below the table.")
    return body.iloc[:end]


def _ends_in_totals(body: pd.DataFrame) -> bool:
    """Tell a row of totals from an observation of the word *total*."""
    label, *cells = last = body.iloc[-1][lambda row: row != ""]
    if not _TOTAL.fullmatch(label) or not cells:
        return False
    numbers = body[last.index[1:]].apply(
        lambda column: pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    )
    return bool(np.allclose(numbers.iloc[:-1].sum(), numbers.iloc[-1], rtol=1e-3))


def _check_lengths(
    body: pd.DataFrame, lengths: pd.Series, width: int, ragged: bool, notes: list[str]
) -> None:
    """Refuse rows whose cells may stand under the wrong names."""
    short = lengths < width
    wrong = (body.iloc[:, width:] != "").any(axis=1) | (short & (not ragged))
    if wrong.any():
        line = wrong.idxmax()
        raise ValueError(
            f"line {line} has {lengths[line]} cells, but the header has {width}. "
            f"Put quotation marks around any cell that holds the separator. {HEADER_HINT}"
        )
    if short.any():
        notes.append(
            f"{short.sum()} row(s) have fewer cells than the header, first on line "
            f"{short.idxmax()}. Their last columns were read as missing."
        )


def _quote(rows: pd.DataFrame) -> str:
    start = " ".join(filter(None, rows.iloc[0]))[:40]
    return f"{len(rows)} line(s) beginning {start!r}"
