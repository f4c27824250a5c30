"""How well automatic coding agrees with a checked table."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from skcausal_ling.roles import as_list, bookkeeping_columns, require_columns
from skcausal_ling.study._revisions_record import BLANK, ID, UNKNOWN, hash_cells, read_record
from skcausal_ling.tables import read_table

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]
_COLUMNS = ["column", "n_rows", "n_different", "accuracy", "ci_low", "ci_high", "kappa"]


def agreement(
    checked: Table, automatic: Table | None = None, *, columns: Sequence[str] | None = None
) -> pd.DataFrame:
    """Compare a checked table with the automatic coding, column by column.

    Rows are matched by ``row_id``. A cell that is empty in both tables is not counted, and one
    that is empty in only one is a difference.

    Parameters
    ----------
    checked : DataFrame or path
        The table with your corrections, such as a sample that `extract` wrote.
    automatic : DataFrame or path, optional
        The table to compare it with, which may also be a second coder's. By default, the coding
        that `extract` recorded beside the file ``checked``.
    columns : list of str, optional
        The columns that you checked. By default, all but ids, running text and fractional numbers.

    Returns
    -------
    DataFrame
        ``column``, ``n_rows``, ``n_different``, ``accuracy`` with its 95% Wilson interval
        (``ci_low``, ``ci_high``), and Cohen's ``kappa``, which is missing if there is only one
        label. If ``checked`` has a record, a first row for ``row_id`` gives the share of its rows
        that you did not delete: the precision of the search.

    See Also
    --------
    extract : Its ``sample`` draws the rows to check.

    References
    ----------
    Cohen, J. (1960). A coefficient of agreement for nominal scales. *Educational and
    Psychological Measurement* 20, 37-46.

    Examples
    --------
    >>> automatic = pd.DataFrame({"row_id": list("abcd"), "animate": [True, True, False, False]})
    >>> checked = automatic.assign(animate=[True, True, True, False])
    >>> agreement(checked, automatic)[["column", "accuracy", "kappa"]]
        column  accuracy  kappa
    0  animate      0.75    0.5
    """
    table = _by_id(checked, "checked")
    record = None if isinstance(checked, pd.DataFrame) else read_record(Path(checked).expanduser())
    if automatic is not None:
        theirs = hash_cells(_by_id(automatic, "automatic"))
    elif record:
        theirs = record.hashes
    else:
        raise ValueError(
            "No record of the automatic coding lies beside the checked table. Name the automatic "
            "table too: extract it again under another name."
        )
    ids = table.index.intersection(theirs.index)
    if ids.empty:
        raise ValueError(f"The checked and the automatic table have no {ID} in common.")
    if columns is None:
        measures = [name for name, x in table.select_dtypes(float).items() if (x % 1 > 0).any()]
        left_out = {*bookkeeping_columns(table), *measures}
        columns = [name for name in table if name in theirs and name not in left_out]
    for frame in (table, theirs):
        require_columns(columns := as_list(columns), frame, "columns")

    rows = []
    if record:
        rows.append(_row(ID, record.hashes.index.isin(table.index), np.nan))
    for name, mine in hash_cells(table.loc[ids, columns]).items():
        other = theirs.loc[ids, name]
        counted = (other != UNKNOWN) & ((mine != BLANK) | (other != BLANK))
        mine, other = mine[counted], other[counted]
        labels = set(theirs[name]) - {BLANK, UNKNOWN}
        if len(labels) == 2 and (is_odd := ~mine.isin([*labels, BLANK])).any():
            warnings.warn(
                f"The checked column {name!r} has the label {table.at[is_odd.idxmax(), name]!r}, "
                "which the automatic coding never uses. It counts as a difference.",
                stacklevel=2,
            )
        if len(mine):
            kappa = cohen_kappa_score(mine, other) if len({*mine, *other}) > 1 else np.nan
            rows.append(_row(str(name), (mine == other).to_numpy(), kappa))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _by_id(source: Table, role: str) -> pd.DataFrame:
    table = (
        source if isinstance(source, pd.DataFrame) else read_table(source, merge_spellings=False)
    )
    if ID not in table:
        raise ValueError(f"The {role} table has no column {ID}, by which rows are matched.")
    table = table.dropna(subset=ID).drop_duplicates(ID)
    return table.set_axis(pd.Index(table[ID].astype(str), dtype=object))


def _row(name: str, agrees: np.ndarray, kappa: float) -> tuple:
    n, k = len(agrees), int(agrees.sum())
    return name, n, n - k, k / n, *binomtest(k, n).proportion_ci(method="wilson"), kappa
