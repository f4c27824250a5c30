"""Columns that are no explanation: row ids, free text, and copies or leaks of the outcome."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from skcausal_ling.learners import as_numbers, is_quantity

_MIN_ROWS = 20
_LEAK_SHARE = 0.2
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|idx|index|no|nr|line|row|hit)\.?$|[a-z](Id|ID|Idx|No|Nr)$")


@dataclass(frozen=True)
class Flag:
    """Why a column is suspect, and whether it is left out of the models for that."""

    reason: str
    set_aside: bool


def screen(column: pd.Series, y: np.ndarray) -> Flag | None:
    if len(column) < _MIN_ROWS:
        return None
    present = column.notna().to_numpy()
    codes, values = pd.factorize(column, use_na_sentinel=False)
    n_present, n_values = present.sum(), column.nunique()
    if is_quantity(column):
        numbers = as_numbers(column)[present]
        if types.is_numeric_dtype(column) and _numbers_rows(column.name, numbers):
            return Flag("is a row id", True)
        if present.all() and _splits(numbers, y):
            return Flag("gives the outcome away: one outcome has all its lower values", True)
    elif n_present >= _MIN_ROWS and n_values > n_present / 2:
        return Flag(f"is an id or free text ({n_values} values in {n_present} rows)", True)
    if _splits(present, y):
        return Flag("gives the outcome away: it is missing for one outcome, and only then", True)
    return _leak(codes, values, y)


def _numbers_rows(name: Hashable, numbers: np.ndarray) -> bool:
    """Whole numbers that repeat far less than any measurement would, or under an id's name."""
    distinct = np.unique(numbers)
    if len(distinct) < _MIN_ROWS or (distinct % 1).any():
        return False
    repeats = len(numbers) - len(distinct)
    if _ID_NAME.search(str(name)):
        return repeats <= 0.05 * len(numbers)
    # A measurement ties with its neighbour about once in two gaps' width.
    expected = np.sum(0.5 / np.diff(distinct))
    return bool(expected >= 9 and repeats <= expected / 20)


def _splits(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether a threshold tells the outcomes apart, with more rows than could do so by chance."""
    if min(y.sum(), (~y).sum()) < _MIN_ROWS / 2:
        return False
    return bool(values[y].min() > values[~y].max() or values[y].max() < values[~y].min())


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
