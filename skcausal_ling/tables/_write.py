"""Tables as files. Users' text stays text, and the files of a run are replaced all or none."""

import io
import math
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import count
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling._progress import progress

Format = Callable[[pd.DataFrame], bytes]

# A spreadsheet runs a cell that starts like this. `read_table` takes the added apostrophe off.
_FORMULA = re.compile(r"\s*'*[=+\-@].", re.DOTALL)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write drafts beside the files, then swap them in. A failure puts the old files back."""
    token = token_hex(8)
    drafts = {
        path: path.resolve().with_name(f".{token}-{n}.part") for n, path in enumerate(contents)
    }
    path = Path()
    try:
        with ExitStack() as undo:
            for path, draft in drafts.items():
                if path.exists():
                    path.open("ab").close()  # fails if it is read-only, a folder or open in Excel
                draft.touch(path.stat().st_mode if path.exists() else 0o666)
                draft.write_bytes(contents[path])
            for path, draft in drafts.items():
                place = path.resolve()
                if place.exists():
                    undo.callback(place.replace(draft.with_suffix(".old")).replace, place)
                else:
                    undo.callback(place.unlink, missing_ok=True)
                draft.replace(place)
            undo.pop_all()
        for draft in drafts.values():
            draft.with_suffix(".old").unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


def backup_path(path: Path) -> Path:
    """Return a free name for a copy of a file."""
    names = (path.with_stem(f"{path.stem}.backup{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def as_text(value: Any) -> str:
    """Spell a cell for a text file. Whole numbers that a gap made floats stay whole."""
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    return "" if pd.isna(value) is True else str(value).removesuffix(".0")


def set_cell(cell: Any, value: Any) -> Any:
    """Put a value in a cell of openpyxl, and return the cell. Text never becomes a formula."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    is_time = isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)
    if pd.isna(value) is True:
        cell.value = None
    elif is_time or (isinstance(value, int | float | Decimal) and math.isfinite(value)):
        cell.value = value
    else:
        cell.value, cell.data_type = _NOT_IN_XML.sub(" ", str(value)), "s"
    return cell


def _delimited(table: pd.DataFrame, separator: str) -> bytes:
    table = table.rename(columns=as_text)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind in "OU":
            texts = [as_text(value) for value in table.iloc[:, place].tolist()]
            table.isetitem(place, pd.Series(texts, table.index, dtype=object))
    text = table.to_csv(sep=separator, index=False, lineterminator="\n", float_format=as_text)
    # Excel needs the byte order mark to read anything but ASCII.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    for row in progress([table.columns, *table.to_numpy(object)], "Writing the workbook"):
        sheet.append([set_cell(WriteOnlyCell(sheet), value) for value in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _parquet(table: pd.DataFrame) -> bytes:
    mixed = [name for name, x in table.items() if pd.api.types.infer_dtype(x).startswith("mixed")]
    table = table.astype(dict.fromkeys(mixed, "string"))
    table.attrs = {}  # pandas would store them, and an export holds only what it shows.
    return table.to_parquet(index=False)


FORMATS: dict[str, Format] = {
    ".csv": lambda table: _delimited(table, ","),
    ".tsv": lambda table: _delimited(table, "\t"),
    ".xlsx": _workbook,
    ".parquet": _parquet,
}


def table_format(path: Path, formats: Mapping[str, Format] = FORMATS) -> Format:
    """Return the function that makes the contents of a file of this name from a table."""
    if path.suffix.lower() not in formats:
        raise ValueError(f"{path}: the name of a table must end in one of {', '.join(formats)}.")
    return formats[path.suffix.lower()]
