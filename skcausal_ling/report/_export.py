"""Tables as files. Users' text stays text, and a file is either whole or absent."""

import io
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from secrets import token_hex

import pandas as pd

from skcausal_ling.report._latex import to_latex

# A spreadsheet runs a cell that starts like this. `read_table` takes the added apostrophe off.
_FORMULA = re.compile(r"\s*'*[=+\-@].", re.DOTALL)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table, without its index, in the format that the file's name ends in.

    A cell such as ``=1+1`` stays text in a spreadsheet: in CSV and TSV it gets a leading
    apostrophe, which `read_table` removes.

    Parameters
    ----------
    table : DataFrame
        Any table: an estimator's ``summary``, an `effects_table`, a table of occurrences.
    path : str or path
        Ends in ``.csv``, ``.tsv``, ``.xlsx``, ``.parquet`` or ``.tex``. A file that is already
        there is replaced in one step.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "words.csv")
    ...     write_table(pd.DataFrame({"word": ["=1+1", "give"], "n": [-1, 2]}), path)
    ...     print(path.read_text())
    word,n
    '=1+1,-1
    give,2
    """
    write_files({Path(path): table_format(Path(path))(table)})


def table_format(path: Path) -> Callable[[pd.DataFrame], bytes]:
    formats: dict[str, Callable[[pd.DataFrame], bytes]] = {
        ".csv": lambda table: _delimited(table, ","),
        ".tsv": lambda table: _delimited(table, "\t"),
        ".xlsx": _workbook,
        ".parquet": _parquet,
        ".tex": lambda table: to_latex(table).encode(),
    }
    if path.suffix.lower() not in formats:
        raise ValueError(f"{path}: the name of a table must end in one of {', '.join(formats)}.")
    return formats[path.suffix.lower()]


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all files beside their places first, so that a failure leaves the old ones alone."""
    places = [path.resolve() for path in contents]
    drafts = [path.with_name(f".{token_hex(8)}.part") for path in places]
    try:
        for path, draft, content in zip(places, drafts, contents.values(), strict=True):
            try:
                draft.touch(path.stat().st_mode if path.exists() else 0o666)
                draft.write_bytes(content)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
        for path, draft in zip(places, drafts, strict=True):
            draft.replace(path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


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
    guarded = _map_text(table, lambda text: "'" + text if _FORMULA.match(text) else text)
    text = guarded.to_csv(sep=separator, index=False, lineterminator="\n", float_format=_numeral)
    # Excel needs the byte order mark to read anything but ASCII.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _numeral(value: float) -> str:
    """A gap makes a column's whole numbers floats, which they should not look like."""
    return str(value).removesuffix(".0")


def _workbook(table: pd.DataFrame) -> bytes:
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        _map_text(table, lambda text: _NOT_IN_XML.sub(" ", text)).to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                if isinstance(cell.value, str):
                    cell.data_type = "s"
    return buffer.getvalue()


def _parquet(table: pd.DataFrame) -> bytes:
    mixed = [name for name, x in table.items() if pd.api.types.infer_dtype(x).startswith("mixed")]
    return table.astype(dict.fromkeys(mixed, "string")).to_parquet(index=False)
