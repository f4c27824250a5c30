"""The record beside a table: a hash of each cell as it was extracted.

A cell that differs from its hash was edited, and a row that only the record has was deleted. The
hashes are of a spelling that survives saving the table with Excel, R or pandas.
"""

import json
import re
import unicodedata
import warnings
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

ID = "row_id"
UNKNOWN = 0  # in place of a hash: nothing was ever extracted for this cell
_FORMAT = 1
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
_GUARD = re.compile(r"^'(?='*[=+\-@].)")
_SAME = {"NA": "", "<NA>": "", "True": "1", "TRUE": "1", "False": "0", "FALSE": "0"}


class Record(NamedTuple):
    """The ``hashes`` of the cells by ``row_id``, and the ``checksum`` of the unedited file."""

    hashes: pd.DataFrame
    checksum: str = ""

    def to_bytes(self) -> bytes:
        columns = {n: x.to_numpy(">u4").tobytes().hex() for n, x in self.hashes.items()}
        record = {
            "about": "Hashes of the table's cells as extracted, by which a rerun finds your edits.",
            "format": _FORMAT,
            "checksum": self.checksum,
            ID: self.hashes.index.tolist(),
            "columns": columns,
        }
        return json.dumps(record).encode()


def record_path(table: Path) -> Path:
    return table.with_name(f"{table.name}.record.json")


def read_record(table: Path) -> Record | None:
    """Return the record of a table, or None if it has none that can be read."""
    if not (path := record_path(table)).is_file():
        return None
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != _FORMAT:
            raise ValueError(f"it has format {record['format']}")
        columns = {n: np.frombuffer(bytes.fromhex(x), ">u4") for n, x in record["columns"].items()}
        hashes = pd.DataFrame(columns, pd.Index(record[ID], dtype=object), dtype=np.int64)
        return Record(hashes, record["checksum"])
    except (ValueError, KeyError, TypeError) as error:
        warnings.warn(f"{path} cannot be read ({error}), and is ignored.", stacklevel=2)
        return None


def checksum(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def spelling(value: Any) -> str:
    """One spelling for True, TRUE and 1; for 7, 007 and 7,0; and for NA and an empty cell."""
    text = "" if pd.isna(value) is True else unicodedata.normalize("NFC", str(value)).strip()
    text = _GUARD.sub("", text).removesuffix(" 00:00:00")
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        return f"{number:.0f}" if number.is_integer() else f"{number:.9g}"
    return _SAME.get(text, text)


def hash_of(value: Any) -> int:
    digest = blake2b(spelling(value).encode(errors="replace"), digest_size=4).digest()
    return int.from_bytes(digest) or 1


BLANK = hash_of("")


def hash_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Return the hash of each cell, with the table's index and columns."""

    def hashes(column: pd.Series) -> np.ndarray:
        try:
            codes, values = pd.factorize(column)
        except TypeError:  # lists, in a column that the user added
            codes, values = pd.factorize(column.map(str, na_action="ignore"))
        return np.array([*map(hash_of, values), BLANK], np.int64)[codes]

    return pd.DataFrame({name: hashes(column) for name, column in table.items()}, table.index)
