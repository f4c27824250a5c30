"""The arguments of ``fit`` as frames and arrays, checked."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d


def as_frame(X: Any) -> pd.DataFrame:
    """``X`` as a frame with a fresh index. An array's columns are named by position."""
    if isinstance(X, pd.Series):
        X = X.to_frame()
    elif hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        if sparse.issparse(X):
            X = X.toarray()
        elif isinstance(X, list | tuple):
            X = np.array(X, dtype=object)  # else one string would turn the numbers into text
        X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False, input_name="X"))
    if X.columns.has_duplicates:
        twice = list(X.columns[X.columns.duplicated()])
        raise ValueError(f"X has more than one column named {twice}. Rename them.")
    if 0 in X.shape:
        raise ValueError(f"X has {X.shape[0]} rows and {X.shape[1]} columns; it needs one of each.")
    return X.reset_index(drop=True).infer_objects()


def as_labels(y: Any) -> np.ndarray:
    """One column of labels. Beside a gap they are objects: numpy would make it the word "nan"."""
    if isinstance(y, list | tuple | pd.Series) and np.any(pd.isna(np.array(y, dtype=object))):
        y = np.array(y, dtype=object)
    return column_or_1d(y, warn=True)


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """How many times each row counts."""
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold a count for every row: {error}.") from error
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        raise ValueError(
            "sample_weight counts rows, so it must be finite and not negative, but it holds "
            f"{weights[wrong][0]:g}."
        )
    if not weights.any():
        raise ValueError("sample_weight has all zero weights, so no row is left.")
    return weights


def as_list(names: Any) -> list[Hashable]:
    """None, one column's name or several, as a list without repeats."""
    if names is None:
        return []
    return list(dict.fromkeys(names)) if pd.api.types.is_list_like(names) else [names]


def require_columns(names: Iterable[Hashable], columns: Iterable[Hashable], parameter: str) -> None:
    """Raise, with the column probably meant, unless every name is a column."""
    columns = list(columns)
    for name in names:
        if name not in columns:
            close = get_close_matches(str(name), [str(column) for column in columns], n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {columns}."
            raise ValueError(f"{parameter}={name!r} is not a column of X. {hint}")
