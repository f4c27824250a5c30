"""``read_table``: which reader a file goes to."""

import os
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from skcausal_ling._provenance import note_sentences
from skcausal_ling.tables._columns import ColumnReader
from skcausal_ling.tables._layout import column_names, find_table, tidy
from skcausal_ling.tables._typed import read_labelled, read_r
from skcausal_ling.tables._workbooks import has_formulas, read_workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET, _R, _LABELLED = (".parquet", ".pq"), (".rda", ".rdata", ".rds"), (".sav", ".zsav", ".dta")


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
    """Read a table of observations from a text file, a workbook or a statistics package.

    Titles above the header, empty rows and stray spaces are left out, and each column becomes
    numbers, booleans, times or words. ``None``, ``null`` and ``nan`` are words.

    Parameters
    ----------
    path : str or path
        A workbook (``.xlsx``, ``.xls``, ``.ods``), or a Parquet, R (``.rda``, ``.RData``,
        ``.rds``), SPSS (``.sav``) or Stata (``.dta``) file. Any other is text, separated by tabs,
        semicolons, commas, bars or spaces.
    sheet : str, optional
        The sheet of a workbook, or the data frame of an R workspace, if it holds several.
    header : int, optional
        The line of a text file, or the row of a sheet, that holds the column names, counted from 1.
        What stands above it is left out. By default, it is found from the cells.
    encoding : str, optional
        The encoding of a text file or an old data file. By default, it is detected.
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
        Factors and labelled columns are categoricals, in their own order of levels. Row names
        become the index, unless they are numbers.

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
    missing, words = ([x] if isinstance(x, str) else list(x) for x in (missing, words))
    reader = ColumnReader(missing, words, decimal, None, merge_spellings, notes)
    try:
        if suffix in (".numbers", ".gz", ".zip"):
            raise ValueError(f"{suffix} files are not read. Save the table as .xlsx or .csv.")
        if suffix in _PARQUET + _R + _LABELLED:
            if header is not None:
                raise ValueError("it stores its own column names. Leave header unset.")
            cells = _read_typed(path, sheet, encoding, notes)
            labels = cells.index
        else:
            if suffix in _WORKBOOKS:
                rows = read_workbook(path, sheet, lambda sizes: _choose(sizes, sheet, notes))
            else:
                from skcausal_ling.tables._delimited import split_text

                rows = split_text(path, encoding, separator, notes)
            reader.separator, cells = rows.separator, find_table(rows, header, notes)
            labels = cells.pop("").values.to_pylist() if "" in cells else []
        if unknown := sorted(set(words) - set(cells)):
            raise ValueError(f"words names {unknown}, but the columns are {list(cells)}.")
        convert = reader.from_text if isinstance(cells, dict) else reader.from_typed
        columns = {name: convert(name, cells).array for name in cells}
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error
    table = pd.DataFrame(columns, copy=False)
    empty = table.columns[table.count() == 0].tolist() if suffix in _WORKBOOKS else []
    if empty and has_formulas(path):
        notes.append(
            f"found no values in {empty}. Formulas get theirs when a spreadsheet is saved."
        )
    for note in notes:
        warnings.warn(f"{path.name}: {note}", TableWarning, stacklevel=2)
    if not pd.api.types.is_numeric_dtype(labels) and not all(str(x).isdigit() for x in labels):
        table.index = list(labels)
    return note_sentences(table)


def _read_typed(
    path: Path, sheet: str | None, encoding: str | None, notes: list[str]
) -> pd.DataFrame:
    """Read a format that stores its own column types."""
    if path.suffix.lower() in _PARQUET:
        table = pd.read_parquet(path)
        table = table.reset_index(allow_duplicates=True) if any(table.index.names) else table
    elif path.suffix.lower() in _R:
        frames = read_r(path, encoding)
        table = frames[_choose({name: len(frame) for name, frame in frames.items()}, sheet, notes)]
    else:
        table = read_labelled(path, encoding)
    if table.empty:
        raise ValueError("the table has no rows.")
    names = tidy(pa.array([str(name) for name in table.columns])).to_pylist()
    return table.set_axis(column_names(names), axis=1)


def _choose(n_rows: Mapping[str, int], name: str | None, notes: list[str]) -> str:
    """Return the name given, or that of the table beside which the others are mere notes."""
    if not n_rows:
        raise ValueError("the file holds no table.")
    longest, *others = sorted(n_rows, key=lambda name: -n_rows[name])
    if name is None and all(5 * n_rows[other] <= n_rows[longest] for other in others):
        if others:
            notes.append(f"read {longest!r}, not the much shorter {others}. Set sheet to choose.")
        return longest
    if name is None or name not in n_rows:
        problem = "it holds several tables" if name is None else f"it has no table {name!r}"
        raise ValueError(f"{problem}. Set sheet to one of {list(n_rows)}.")
    return name
