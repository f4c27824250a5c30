"""A variable whose effect is wanted, and the values that it is set to."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.effects._study import Study
from skcausal_ling.learners import NumberScale

MAX_LEVELS = 2000
MAX_ENTRIES = 100_000_000  # rows x levels of one variable
_EXACT_VALUES, _GRID_POINTS = 40, 24
_PAPER_VALUES = 120
_MAX_POOLS, _POOL_ROWS = 8, 100


@dataclass(frozen=True)
class Variable:
    """A variable's levels: its labels or, for a curve, a grid of values."""

    name: Hashable
    is_curve: bool
    labels: list[Any]  # as the user knows them
    encoded: np.ndarray  # as the table holds them
    level: np.ndarray  # of each cell; -1 where the value is missing
    pool: np.ndarray  # of each level: rare neighbouring values share one propensity
    n_filled: int  # how many runs of well-filled values a curve has
    typical: np.ndarray  # a number's low, middle and high value

    @classmethod
    def build(cls, study: Study, name: Hashable) -> Variable:
        cells, series = study.cells, study.roles.data[name]
        column, values = cells.column(name)
        if column.is_numeric:
            return cls._of_number(study, name, values)
        labels = series.cat.categories.tolist()
        if len(labels) > MAX_LEVELS or len(labels) * len(cells) > MAX_ENTRIES:
            raise ValueError(
                f"{name!r} has {len(labels):,} levels in {len(study.y):,} rows; the limits are "
                f"{MAX_LEVELS:,} levels and {MAX_ENTRIES:,} for levels times rows. Merge its rare "
                "levels, or leave it out of `variables`: it is then still adjusted for."
            )
        level = series.cat.codes.to_numpy(np.intp)[study.source[cells.rows]]
        encoded = np.zeros(len(labels))
        encoded[level[level >= 0]] = values[level >= 0]
        return cls(name, False, labels, encoded, level, np.arange(len(labels)), 0, np.empty(0))

    @classmethod
    def _of_number(cls, study: Study, name: Hashable, values: np.ndarray) -> Variable:
        seen = ~np.isnan(values)
        distinct, place = np.unique(values[seen], return_inverse=True)
        counts = np.bincount(place, study.cells.counts[seen])
        # Runs are cut from the short tail onwards, so that a number's sign changes nothing.
        way = int(NumberScale.learn(distinct, counts, log=False).sign) if study.robust else 1

        def runs(sizes: np.ndarray, least: float) -> np.ndarray:
            found = merge_neighbours(sizes[::way], least)[::way]
            return found if way > 0 else found.max() - found

        run, grid = np.arange(len(distinct)), distinct
        if len(distinct) > (_EXACT_VALUES if study.robust else _PAPER_VALUES):
            n = _GRID_POINTS if study.robust else _PAPER_VALUES
            # Half of the grid follows the rows and half the values, so a long tail keeps points.
            span = np.gradient(distinct).clip(max=np.ptp(distinct) / n)
            run = runs(counts / counts.sum() + span / span.sum(), 2 / n)
            grid = np.bincount(run, distinct * counts) / np.bincount(run, counts)
            grid = np.where(np.bincount(run) == 1, distinct[np.unique(run, True)[1]], grid)
        level, sizes = np.full(len(values), -1), np.bincount(run, counts)
        level[seen] = run[place]
        pool, n_filled = np.arange(len(grid)), len(grid)
        if study.robust and len(grid):
            least = max(min(_POOL_ROWS, sizes.sum() / 10), sizes.sum() / 200)
            n_filled = runs(sizes, least).max() + 1
            while (pool := runs(sizes, least)).max() >= _MAX_POOLS:
                least *= 1.2
        labels = study.roles.to_values(name, grid).tolist()
        return cls(name, True, labels, grid, level, pool, n_filled, _typical(distinct, counts))

    @property
    def observed(self) -> np.ndarray:
        return self.level >= 0

    def place(self, label: Any) -> int:
        if label not in self.labels:
            raise ValueError(f"{label!r} is not a level of {self.name!r}: {self.labels[:20]}.")
        return self.labels.index(label)


def _typical(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The values at the 10th, 50th and 90th percentile; if those are one, the least and most."""
    if not len(distinct):
        return distinct
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    gaps = np.abs(middles[:, None] - [0.1, 0.5, 0.9]) - (counts / counts.sum() / 2)[:, None]
    found = np.unique(distinct[gaps.argmin(axis=0)])
    return found if len(found) > 1 else np.unique(distinct[[0, -1]])


def merge_neighbours(sizes: np.ndarray, minimum: float) -> np.ndarray:
    """Number runs of neighbours that reach ``minimum``; a short last run joins the one before."""
    totals = np.cumsum(sizes)
    ends = [int(np.searchsorted(totals, minimum))]
    while ends[-1] < len(sizes):
        ends.append(int(np.searchsorted(totals, totals[ends[-1]] + minimum)))
    return np.searchsorted(ends[:-2], np.arange(len(sizes)))


def objects(values: Any) -> pd.Series:
    """Labels as objects, so that the level 1 does not turn into 1.0 beside a gap."""
    return pd.Series(list(values), dtype=object)
