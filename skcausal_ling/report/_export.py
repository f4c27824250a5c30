"""Tables as files, LaTeX among them."""

import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from skcausal_ling import tables
from skcausal_ling.report._latex import to_latex
from skcausal_ling.tables import write_files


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
    return tables.table_format(path, tables.FORMATS | {".tex": lambda t: to_latex(t).encode()})
