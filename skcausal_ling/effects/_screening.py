"""Columns that are no explanation: row ids, free text, and copies or leaks of the outcome."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from skcausal_ling.learners._encoding import is_quantity

_MIN_ROWS = 20
_LEAK_SHARE = 0.2


@dataclass(frozen=True)
class Flag:
    """Why a column is suspect, and whether it is left out of the models for that."""

    reason: str
    set_aside: bool


def screen(column: pd.Series, y: np.ndarray) -> Flag | None:
    present = column.notna().to_numpy()
    column, y = column[present], y[present]
    if len(column) < _MIN_ROWS:
        return None
    codes, values = pd.factorize(column)
    if is_quantity(column):
        if _counts_rows(column, len(values)):
            return Flag("is a row id", True)
    elif len(values) > len(column) / 2:
        return Flag(f"is an id or free text ({len(values)} values in {len(column)} rows)", True)
    return _leak(codes, values, y)


def _counts_rows(column: pd.Series, n_values: int) -> bool:
    """Distinct whole numbers that are in order or leave few gaps."""
    if n_values < len(column) or not types.is_numeric_dtype(column) or (column % 1 != 0).any():
        return False
    return column.is_monotonic_increasing or column.max() - column.min() < 2 * len(column)


def _leak(codes: np.ndarray, values: pd.Index, y: np.ndarray) -> Flag | None:
    """Find values that occur with one outcome only, far more often than chance allows."""
    sizes, positives = np.bincount(codes), np.bincount(codes, y)
    pure = (positives == 0) | (positives == sizes)
    rate = y.mean()
    with np.errstate(divide="ignore"):
        surprise = -sizes * np.log(np.where(positives > 0, rate, 1 - rate))
    telling = pure & (surprise > 10 + np.log(len(values)))
    if pure.all() and sizes[telling].sum() > len(y) / 2 and 0 < rate < 1:
        return Flag("gives the outcome away: each of its values has one outcome only", True)
    if sizes[telling].sum() < _LEAK_SHARE * len(y):
        return None
    largest = np.argsort(-sizes * telling, kind="stable")[: min(telling.sum(), 3)]
    examples = ", ".join(f"{value!r} ({sizes[i]} rows)" for i, value in _items(values, largest))
    return Flag(f"may give the outcome away: one outcome only occurs with {examples}", False)


def _items(values: pd.Index, places: np.ndarray) -> zip:
    return zip(places, values.take(places).tolist(), strict=True)
