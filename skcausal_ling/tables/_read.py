"""``read_table``, and the file formats behind it."""

import os
import re
import warnings
from collections.abc import Collection, Mapping, Sized
from pathlib import Path
from typing import Any

import pandas as pd

from skcausal_ling._provenance import note_sentences
from skcausal_ling.tables._columns import ColumnReader
from skcausal_ling.tables._delimited import read_cells
from skcausal_ling.tables._layout import Merged, Rows, StoredFloat, column_names, find_table

_UNREAD_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta", ".gz", ".zip"}


class TableWarning(UserWarning):
    """Reports something that `read_table` changed, left out or had to assume."""


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Collection[str] = ("NA",),
    words: Collection[str] = (),
    merge_spellings: bool = True,
) -> pd.DataFrame:
    """Read a table of observations from a text, Excel, Parquet or R file.

    Titles above the header, empty rows and stray spaces are left out, and each column becomes
    numbers, booleans or words. ``None``, ``null`` and ``nan`` are words.

    Parameters
    ----------
    path : str or path
        An ``.xlsx``, ``.parquet``, ``.rda``, ``.RData`` or ``.rds`` file. Any other is text,
        separated by tabs, semicolons, commas, bars or spaces.
    sheet : str, optional
        The sheet of a workbook, or the data frame of an R workspace, if it holds several.
    header : int, optional
        The line of a text file, or the row of a sheet, that holds the column names, counted from 1.
        What stands above it is left out. By default, it is found from the cells.
    encoding : str, optional
        The encoding of a text file or an old R file. UTF-8, UTF-16 and Windows-1252 text need none.
    separator : str, optional
        The character between the cells of a text file. By default, the one that fits its lines.
    decimal : {".", ","}, optional
        The decimal mark of numbers saved as text. Needed only where they can be read both ways, as
        ``1,234`` can.
    missing : collection of str, default=("NA",)
        What stands for a missing value in text and Excel files, besides an empty cell.
    words : collection of str, default=()
        Columns to read as words even if they hold numbers. Ids are words in any case:
        numbers under a name such as ``Speaker`` or ``text_id``, or with leading zeros.
    merge_spellings : bool, default=True
        Merge levels that differ only in letter case, or in ``_`` for a space, into their most
        frequent spelling.

    Returns
    -------
    DataFrame
        R's factors keep their order of levels. Row names become the index, unless they are numbers.

    Raises
    ------
    ValueError
        If the file is unreadable or ambiguous. The message names the cause and the way out.

    Warns
    -----
    TableWarning
        For each change that goes beyond spaces and empty rows.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "clauses.csv")
    ...     _ = path.write_text("speaker;complementiser;rate\\n12;null;1,5\\n7;that ;NA\\n")
    ...     read_table(path).to_dict("list")
    {'speaker': ['12', '7'], 'complementiser': ['null', 'that'], 'rate': [1.5, nan]}
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.', ',' or None, got {decimal!r}.")
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {str(path)!r}.")
    suffix = path.suffix.lower()
    notes: list[str] = []
    try:
        if suffix in _UNREAD_FORMATS:
            raise ValueError(f"{suffix} files are not read. Save the table as .xlsx or .csv.")
        typed = suffix in (".parquet", ".pq", ".rda", ".rdata", ".rds")
        if typed:
            if header is not None:
                raise ValueError("it stores its own column names. Leave header unset.")
            table = _read_typed(path, sheet, encoding, notes)
        else:
            merged: list[Merged] = []
            if suffix in (".xlsx", ".xlsm"):
                rows, merged = _read_workbook(path, sheet, notes)
            else:
                rows, separator = read_cells(path, encoding, separator, notes)
            table = find_table(rows, merged, header, notes, ragged=separator != " ")
        reader = ColumnReader(
            _as_set(missing), _as_set(words), decimal, separator, merge_spellings, notes
        )
        table = reader.read(table, typed)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error
    for note in notes:
        warnings.warn(f"{path.name}: {note}", TableWarning, stacklevel=2)
    return note_sentences(table)


def _as_set(values: Collection[str]) -> set[str]:
    return {values} if isinstance(values, str) else set(values)


def _read_typed(
    path: Path, sheet: str | None, encoding: str | None, notes: list[str]
) -> pd.DataFrame:
    """Read a format that stores its own column types."""
    if path.suffix.lower() in (".parquet", ".pq"):
        table = pd.read_parquet(path)
        if any(table.index.names):
            table = table.reset_index(allow_duplicates=True)
    else:
        frames = _read_r_frames(path, encoding)
        table = frames[_choose(frames, sheet, notes)]
    if table.empty:
        raise ValueError("the table has no rows.")
    return table.set_axis(column_names([str(name) for name in table.columns]), axis=1)


def _read_r_frames(path: Path, encoding: str | None) -> dict[str, pd.DataFrame]:
    import rdata

    try:
        with warnings.catch_warnings():
            # A tibble or data.table is read as the plain data frame that it also is.
            warnings.filterwarnings(
                "ignore", "Missing constructor|Wrong extension|Unknown file type"
            )
            # R's classes are ignored without harm, but text left as bytes would be wrong levels.
            warnings.filterwarnings("error", "Exception while decoding")
            content = rdata.read_rds(path, default_encoding=encoding or "utf-8")
    except UserWarning as error:
        raise ValueError(f"its text is not {encoding or 'UTF-8'}. Name its encoding.") from error
    except Exception as error:
        raise ValueError(f"this is not a readable R data file ({error!r}).") from error
    objects = content if isinstance(content, dict) else {path.stem: content}
    return {str(name): item for name, item in objects.items() if isinstance(item, pd.DataFrame)}


def _read_workbook(path: Path, name: str | None, notes: list[str]) -> tuple[Rows, list[Merged]]:
    """Return the cells of one sheet, as text by row number, and its merged ranges."""
    from openpyxl import load_workbook

    with path.open("rb") as file:
        try:
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = {sheet.title: _sheet_rows(sheet) for sheet in book.worksheets}
            merged = {sheet.title: _merged_ranges(sheet) for sheet in book.worksheets}
        except Exception as error:
            raise ValueError(f"this is not a readable Excel workbook ({error!r}).") from error
    name = _choose({title: rows for title, rows in sheets.items() if rows}, name, notes)
    return sheets[name], merged[name]


def _merged_ranges(sheet: Any) -> list[Merged]:
    from openpyxl.worksheet.cell_range import CellRange

    # openpyxl lists these only if it loads every cell as an object, coloured empty ones too.
    with sheet._get_source() as source:
        found = re.findall(rb"""mergeCell\s+ref=["']([A-Z0-9:]+)["']""", source.read())
    ranges = (CellRange(reference.decode()) for reference in found)
    return [Merged(r.min_row, r.max_row, r.min_col - 1, r.max_col - 1) for r in ranges]


def _sheet_rows(sheet: Any) -> Rows:
    # The stated size may be wrong, or reach to the last cell with a colour.
    sheet.reset_dimensions()
    rows = {
        number: list(map(_cell_text, row))
        for number, row in enumerate(sheet.iter_rows(values_only=True), start=1)
        if any(value is not None for value in row)
    }
    width = max(map(len, rows.values()), default=0)
    return {number: cells + [""] * (width - len(cells)) for number, cells in rows.items()}


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return StoredFloat(value)
    return "" if value is None else str(value)


def _choose(tables: Mapping[str, Sized], name: str | None, notes: list[str]) -> str:
    """Return the name given, or that of the table beside which the others are mere notes."""
    if not tables:
        raise ValueError("the file holds no table.")
    longest, *others = sorted(tables, key=lambda name: -len(tables[name]))
    if name is None and all(5 * len(tables[other]) <= len(tables[longest]) for other in others):
        if others:
            notes.append(
                f"read {longest!r} and not the much shorter {others}. Set sheet to choose."
            )
        return longest
    if name is None or name not in tables:
        problem = "it holds several tables" if name is None else f"it has no table {name!r}"
        raise ValueError(f"{problem}. Set sheet to one of {list(tables)}.")
    return name
