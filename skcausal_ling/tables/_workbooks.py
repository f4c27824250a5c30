"""From the sheets of a workbook to rows of cells."""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa

from skcausal_ling.tables._layout import ROWS, STORED, Corners, Grid, Sheet

_ODF = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(path: Path, name: str | None, choose: Callable[[dict[str, int]], str]) -> Sheet:
    """Return the sheet that ``choose`` picks by height. A hidden one counts only if it is named."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    is_ods = path.suffix.lower() == ".ods"
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                about.name: book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
                for about in book.sheets_metadata
                if about.visible == SheetVisibleEnum.Visible or about.name == name
            }
    except CalamineError as error:
        advice = " Delete the stray cells far from the table." * ("Cell limit" in str(error))
        raise ValueError(f"this is not a readable workbook ({error}).{advice}") from error
    sheet = sheets[choose({name: sheet.height for name, sheet in sheets.items() if sheet.height})]
    rows = []
    for row in sheet.to_python(skip_empty_area=False, preserve_errors=True):
        is_padded = len(row) > 200 and set(row[200:]) <= {"", " "}  # to reach a stray space
        rows.append([_cell_text(cell) for cell in (row[:200] if is_padded else row)])
    merged = list(_merged_in_ods(path, sheet.name)) if is_ods else sheet.merged_cell_ranges
    return Sheet(Grid.of_rows(pa.array(rows, ROWS)), range(1, len(rows) + 1), merged or ())


def has_formulas(path: Path) -> bool:
    """Tell whether an Excel file has formulas. Programs may write them without their values."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return False
    with ZipFile(path) as archive:
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return any(re.search(rb"<(\w+:)?f\b", archive.read(name)) for name in sheets)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell}{STORED}"
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    return str(getattr(cell, "value", cell))  # An error, such as #DIV/0!, has a value.


def _merged_in_ods(path: Path, name: str) -> Iterator[Corners]:
    """Yield a sheet's merged ranges, which calamine does not read in this format."""

    def number(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODF}number-{what}", 1))

    with ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"-spanned" not in content:
        return
    tables, top = ElementTree.fromstring(content).iter(f"{_ODF}table"), 0
    for row in next(t for t in tables if t.get(f"{_ODF}name") == name).iter(f"{_ODF}table-row"):
        left = 0
        for cell in row:
            bottom, right = (
                top + number(cell, "rows-spanned"),
                left + number(cell, "columns-spanned"),
            )
            if (bottom, right) != (top + 1, left + 1):
                yield (top, left), (bottom - 1, right - 1)
            left += number(cell, "columns-repeated")
        top += number(row, "rows-repeated")
