"""A table that a user has worked in, opened so that it can be saved with all else left as it is."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any, Protocol
from zipfile import ZipFile

import pandas as pd

from skcausal_ling.study._revisions_record import ID
from skcausal_ling.tables import FORMATS, TableWarning, as_text, set_cell, split_text

# What in a worksheet's XML is tied to the places of cells, or may not survive openpyxl.
_TIED = re.compile(
    rb"<(\w+:)?(f|hyperlink|mergeCell|tablePart|conditionalFormatting|drawing|extLst)\b"
    rb'|hidden="(1|true)"|pivotTable|legacyDrawing'
)


@dataclass
class Edits:
    """What to do to a table. Rows count from 0 below the header, and may lie past its end."""

    cells: dict[tuple[int, int], Any] = field(default_factory=dict)  # by row and column
    new_columns: list[str] = field(default_factory=list)
    dropped_rows: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.cells or self.new_columns or self.dropped_rows)


class OpenTable(Protocol):
    """``cells`` are those below the header. If ``fragile``, saving may lose something.

    ``marked_rows`` have a comment or a colour, which is work too.
    """

    cells: pd.DataFrame
    marked_rows: Collection[int]
    fragile: bool

    def save(self, edits: Edits) -> bytes: ...


def open_table(path: Path) -> OpenTable:
    kinds: dict[str, Any] = {".xlsx": _Workbook, ".parquet": _Parquet}
    try:
        return kinds.get(path.suffix.lower(), _Text)(path)
    except OSError:
        raise
    except Exception as error:  # Each format's library has errors of its own.
        raise ValueError(
            f"{path} is already there, and cannot be updated: {str(error).rstrip('.')}. "
            "It was left as it is. Use another name, or delete it."
        ) from error


def _below_header(rows: Sequence[Sequence[Any]]) -> tuple[int, pd.DataFrame]:
    """Return the number of rows down to the header, and the cells below it."""
    for number, row in enumerate(rows[:50], start=1):
        if ID in (names := ["" if cell is None else str(cell).strip() for cell in row]):
            cells = pd.DataFrame(list(zip_longest(*rows[number - 1 :])), dtype=object).T
            filled = (cells.notna() & (cells != "")).to_numpy().nonzero()
            height, width = (places.max() + 1 for places in filled)
            names = (names + [""] * width)[:width]
            return number, cells.iloc[1:height, :width].set_axis(names, axis=1)
    raise ValueError(f"it has no column {ID}")


class _Text:
    marked_rows = ()

    def __init__(self, path: Path) -> None:
        notes: list[str] = []
        sheet = split_text(path, None, None, notes)
        for note in notes:
            warnings.warn(f"{path.name}: {note}", TableWarning, stacklevel=2)
        rows = sheet.grid.rows()
        top, self.cells = _below_header(rows)
        self._above, self._separator, self.fragile = rows[:top], str(sheet.separator), bool(notes)

    def save(self, edits: Edits) -> bytes:
        width = self.cells.shape[1]
        rows = dict(enumerate(self.cells.fillna("").to_numpy().tolist()))
        has_commas = any(re.fullmatch(r"-?\d+,\d+", cell) for row in rows.values() for cell in row)
        mark = "," if has_commas and self._separator != "," else "."
        for row in rows.values():
            row += [""] * len(edits.new_columns)
        for (number, place), value in edits.cells.items():
            row = rows.setdefault(number, [""] * (width + len(edits.new_columns)))
            row[place] = as_text(value).replace(".", mark if isinstance(value, float) else ".")
        for number in edits.dropped_rows:
            del rows[number]
        header = (self._above[-1] + [""] * width)[:width] + list(map(as_text, edits.new_columns))
        writer = csv.writer(text := io.StringIO(), delimiter=self._separator, lineterminator="\n")
        writer.writerows([*self._above[:-1], header, *(rows[number] for number in sorted(rows))])
        return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


class _Parquet:
    fragile, marked_rows = False, ()

    def __init__(self, path: Path) -> None:
        table = pd.read_parquet(path)
        self.cells = table.reset_index(drop=not any(table.index.names))
        if ID not in self.cells:
            raise ValueError(f"it has no column {ID}")

    def save(self, edits: Edits) -> bytes:
        n_rows = max([len(self.cells), *(row + 1 for row, _ in edits.cells)])
        names = [*self.cells, *edits.new_columns]
        cells = self.cells.astype(object).reindex(range(n_rows), columns=names).to_numpy(object)
        cells = cells.copy()
        for place, value in edits.cells.items():
            cells[place] = value
        table = pd.DataFrame(cells, columns=names, dtype=object).drop(edits.dropped_rows)
        for name, column in list(table.items()):
            if isinstance(dtype := self.cells.dtypes.get(name), pd.CategoricalDtype):
                levels = list(dict.fromkeys([*dtype.categories, *column.dropna()]))
                table[name] = column.astype(pd.CategoricalDtype(levels, dtype.ordered))
            else:
                table[name] = column.convert_dtypes() if column.hasnans else column.infer_objects()
        return FORMATS[".parquet"](table)


class _Workbook:
    """The table is the longest sheet that has row ids. It is changed in place, cell by cell."""

    def __init__(self, path: Path) -> None:
        from openpyxl import load_workbook

        with ZipFile(path) as archive:
            parts = [n for n in archive.namelist() if n.startswith(("xl/works", "xl/charts"))]
            self.fragile = any("chart" in n or _TIED.search(archive.read(n)) for n in parts)
        self._book = load_workbook(path, rich_text=True)
        found = []
        for sheet in self._book.worksheets:
            top_rows = sheet.iter_rows(max_row=min(50, sheet.max_row), values_only=True)
            if any(str(cell).strip() == ID for row in top_rows for cell in row):
                found.append((sheet, *_below_header(list(sheet.values))))
        if not found:
            raise ValueError(f"it has no column {ID}")
        self._sheet, self._top, self.cells = max(
            found, key=lambda each: (each[0].sheet_state == "visible", len(each[2]))
        )
        rows = self._sheet.iter_rows(
            self._top + 1, self._top + len(self.cells), 1, self.cells.shape[1]
        )
        self.marked_rows = [
            number
            for number, row in enumerate(rows)
            if any(cell.comment or (cell.has_style and cell.fill.fill_type) for cell in row)
        ]

    def save(self, edits: Edits) -> bytes:
        sheet, first = self._sheet, self._top + 1
        for place, name in enumerate(edits.new_columns, start=self.cells.shape[1] + 1):
            set_cell(sheet.cell(self._top, place), name)
        for (row, place), value in edits.cells.items():
            set_cell(sheet.cell(first + row, place + 1), value)
        dropped = [first + row for row in edits.dropped_rows]
        if self.fragile:  # Moving rows would leave formulas and links pointing at other cells.
            for row in dropped:
                for cell in sheet[row]:
                    if cell.value is not None:
                        cell.value = None
        elif dropped:
            end, right = sheet.max_row + 1, sheet.cell(1, sheet.max_column).column_letter
            for shift, (above, below) in enumerate(pairwise([*dropped, end]), start=1):
                if below > above + 1:
                    sheet.move_range(f"A{above + 1}:{right}{below - 1}", rows=-shift)
            sheet.delete_rows(end - len(dropped), len(dropped))
        if sheet.auto_filter.ref:  # so that sorting by the filter keeps each row whole
            corner = sheet.cell(sheet.max_row, sheet.max_column).coordinate
            sheet.auto_filter.ref = f"{sheet.auto_filter.ref.partition(':')[0]}:{corner}"
        self._extend_excel_table(edits.new_columns)
        self._book.save(buffer := io.BytesIO())
        return buffer.getvalue()

    def _extend_excel_table(self, new_columns: list[str]) -> None:
        """Take the new cells into a range formatted as a table, which Excel sorts as a whole."""
        from openpyxl.worksheet.cell_range import CellRange
        from openpyxl.worksheet.table import TableColumn

        for table in self._sheet.tables.values():
            cells = CellRange(table.ref)
            is_ours = (cells.min_row, cells.max_col) == (self._top, self.cells.shape[1])
            if is_ours and not table.totalsRowCount:
                cells.expand(right=len(new_columns), down=self._sheet.max_row - cells.max_row)
                last = max(column.id for column in table.tableColumns)
                for number, name in enumerate(new_columns, start=last + 1):
                    table.tableColumns.append(TableColumn(number, name=name))
                table.ref = cells.coord
                if table.autoFilter:
                    table.autoFilter.ref = cells.coord
