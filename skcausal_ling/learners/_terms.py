"""The terms of a logistic model on a mixed table, as a sparse design matrix."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import PolynomialFeatures

from skcausal_ling.learners._encoding import Column, Table, cut_points

MANY_LEVELS = 8  # above this, a factor's levels are shrunk together and do not interact
MAX_INTERACTING = 40  # main terms; more would make too many pairs
INTERCEPT, MAIN, BENDS, PAIRS = range(4)  # blocks of terms; each many-level factor adds one


def is_long_tailed(values: np.ndarray, weights: np.ndarray) -> bool:
    """Whether values are counts or sizes with a right tail, best read on a log scale."""
    deviations = values - np.average(values, weights=weights)
    variance, third = (np.average(deviations**power, weights=weights) for power in (2, 3))
    return bool(values.min() >= 0 and third > 0.5 * variance**1.5)


def log_shift(values: np.ndarray, weights: np.ndarray) -> float:
    """What to add before taking logs, if there are zeros: 1 for small counts, in any unit."""
    if values.min() > 0:
        return 0.0
    positive = values > 0
    median = cut_points(values[positive], weights[positive], 2)
    return float(max(values[positive].min(), *median / 10, 0))


@dataclass(frozen=True)
class _Scale:
    """Puts a number on a standard scale, through its log if ``shift`` is set."""

    low: float = 0.0
    shift: float | None = None
    centre: float = 0.0
    spread: float = 1.0
    knots: tuple[float, ...] = ()

    @classmethod
    def learn(cls, values: np.ndarray, weights: np.ndarray, flexible: bool) -> _Scale:
        seen = ~np.isnan(values)
        values, weights = values[seen], weights[seen]
        if len(values) == 0 or values.min() == values.max():
            return cls(spread=np.inf)
        low = values.min()
        shift = log_shift(values, weights) if flexible and is_long_tailed(values, weights) else None
        z = cls(low, shift)(values)
        centre = np.average(z, weights=weights)
        spread = np.sqrt(np.average((z - centre) ** 2, weights=weights))
        order = np.argsort(z)
        shares = np.cumsum(weights[order]) / weights.sum()
        knots = np.unique(z[order][np.searchsorted(shares, np.array([0.2, 0.5, 0.8, 0.93]) - 1e-9)])
        knots = knots[(knots > z.min()) & (knots < z.max()) & flexible]
        return cls(low, shift, centre, spread, tuple((knots - centre) / spread))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self.shift is not None:
            values = np.log(np.maximum(values, self.low) + self.shift)
        return np.nan_to_num((values - self.centre) / self.spread)


class Terms:
    """Main terms, and optionally hinges on the numbers and products of pairs of main terms.

    ``blocks`` gives each term's block: terms in a block share one penalty.
    """

    def __init__(self, table: Table, weights: np.ndarray, flexible: bool, pairs: bool) -> None:
        self.scales = {
            j: _Scale.learn(table.values[:, j], weights, flexible)
            for j, column in enumerate(table.columns)
            if column.is_numeric
        }
        self.wide = [j for j, column in enumerate(table.columns) if column.known > MANY_LEVELS]
        n_main = self._main(table.take(slice(1))).shape[1]
        n_bends = sum(len(scale.knots) for scale in self.scales.values())
        self.pairs = pairs and 1 < n_main <= MAX_INTERACTING
        sizes = [1, n_main, n_bends, self.pairs * n_main * (n_main - 1) // 2]
        sizes += [table.columns[j].known for j in self.wide]
        self.blocks = np.repeat(np.arange(len(sizes)), sizes)

    def __call__(self, table: Table) -> sparse.csr_array:
        main = self._main(table)
        bends = [
            np.maximum(scale(table.values[:, [j]]) - np.array(scale.knots), 0)
            for j, scale in self.scales.items()
        ]
        parts = [sparse.csr_array(np.column_stack([np.ones(len(table)), main, *bends]))]
        if self.pairs:
            products = PolynomialFeatures((2, 2), interaction_only=True, include_bias=False)
            products.set_output(transform="default")
            parts.append(products.fit_transform(sparse.csr_array(main)))
        parts += [_indicators(table.columns[j], table.values[:, j]) for j in self.wide]
        return sparse.csr_array(sparse.hstack(parts, format="csr")) if parts[1:] else parts[0]

    def _main(self, table: Table) -> np.ndarray:
        parts = [np.empty((len(table), 0))]
        for j, (column, values) in enumerate(zip(table.columns, table.values.T, strict=True)):
            if column.is_numeric:
                parts.append(self.scales[j](values))
                if column.has_missing:
                    parts.append(np.isnan(values))
            elif j not in self.wide:
                parts.append(values[:, None] == np.arange(1, column.known))
        return np.column_stack(parts)


def _indicators(column: Column, codes: np.ndarray) -> sparse.csr_array:
    rows = np.flatnonzero(codes < column.known)
    places = (rows, codes[rows].astype(np.intp))
    return sparse.csr_array((np.ones(len(rows)), places), shape=(len(codes), column.known))
