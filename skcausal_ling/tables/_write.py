"""Tables as files. Users' text stays text, and the files of a run are replaced all or none."""

import io
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from secrets import token_hex
from typing import Any

import pandas as pd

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


def as_text(value: Any) -> str:
    """Spell a cell for a text file. Whole numbers that a gap made floats stay whole."""
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    return "" if pd.isna(value) is True else str(value).removesuffix(".0")


def set_cell(cell: Any, value: Any) -> None:
    """Put a value in a cell of an openpyxl sheet. Text never becomes a formula."""
    if isinstance(value, str):
        cell.value, cell.data_type = _NOT_IN_XML.sub(" ", value), "s"
    else:
        cell.value = None if pd.isna(value) else value


def _map_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    def apply(value: object) -> object:
        return change(value) if isinstance(value, str) else value

    table = table.rename(columns=apply)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind in "OU":
            values = [apply(value) for value in table.iloc[:, place].tolist()]
            table.isetitem(place, pd.Series(values, table.index, dtype=object))
    return table


def _delimited(table: pd.DataFrame, separator: str) -> bytes:
    text = _map_text(table, as_text).to_csv(
        sep=separator, index=False, lineterminator="\n", float_format=as_text
    )
    # Excel needs the byte order mark to read anything but ASCII.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _workbook(table: pd.DataFrame) -> bytes:
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        _map_text(table, lambda text: _NOT_IN_XML.sub(" ", text)).to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                if isinstance(cell.value, str):
                    set_cell(cell, cell.value)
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
