"""The coefficients of priming columns, which hold the outcome's own past.

Across speakers, the last choice predicts the next because both follow the speaker's habit. Within
speakers it predicts the opposite, because a row's outcome is the next row's prime and so is part
of the speaker's mean (Nickell 1981). That second bias is known. So these coefficients are estimated
within groups with the bias taken off, and every other term is fitted with them held in place.
Unlike a model of each group's first choice (Wooldridge 2005), this needs neither the order of the
rows nor normally distributed habits.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable

import numpy as np

from skcausal_ling.effects._basis import Basis
from skcausal_ling.effects._cells import Cells
from skcausal_ling.effects._outcomes import Identity
from skcausal_ling.learners import GLMFit, indicators

_MIN_ROWS = 20  # with a prime, beyond each group's first; fewer leave nothing to compare


class Priming:
    """Solves every priming column's `Prime.score`.

    ``places`` are the basis's terms that this determines; there are none without groups.
    """

    def __init__(
        self, basis: Basis, cells: Cells, y: np.ndarray, names: Collection[Hashable]
    ) -> None:
        own = {name: basis.main_terms(name) for name in names if name in basis.names}
        main = np.flatnonzero(basis.kinds == "main")
        others = np.setdiff1d(main, np.concatenate([main[:0], *own.values()]))
        self._primes, places = [], [main[:0]]
        for name, terms in own.items():
            if not cells.groups or not len(terms):
                continue
            column, values = cells.column(name)
            seen = ~basis.features[basis.names.index(name)].is_missing(values)
            features, exogenous = (basis.dense[1 + k].astype(float) for k in (terms, others))
            rows = cells.groups[0], cells.counts * seen, y
            if prime := Prime.of(*rows, values, column.is_numeric, features, exogenous):
                self._primes.append(prime)
                places.append(terms)
        self.places = np.concatenate(places)
        self._terms = basis.dense[1 + self.places].astype(float)

    def solve(
        self, fit: Callable[[np.ndarray | float, GLMFit | None], GLMFit], link: Identity
    ) -> tuple[GLMFit, np.ndarray]:
        """Alternate Newton steps on the scores with a ``fit`` of the other terms at an offset."""
        coef, result = np.zeros(len(self.places)), fit(0.0, None)
        for _ in range(20 if len(coef) else 0):
            mean = link.inverse(result.eta)
            jacobian = (
                np.vstack([p.weights * link.slope(mean) for p in self._primes]) @ self._terms.T
            )
            # The 1 is a weak prior for levels that hardly vary within groups.
            self._inverse = np.linalg.inv(jacobian + np.eye(len(coef)))
            score = np.concatenate([prime.score(mean) for prime in self._primes]) - coef
            step = self._inverse @ score
            if step @ score < 1e-3 * result.scale:
                break
            coef += step
            result = fit(coef @ self._terms, result)
        return result, coef

    def weights(self, imbalance: np.ndarray) -> np.ndarray:
        """(cells, means): how each cell's residual moves the means through these coefficients."""
        weights = np.vstack([prime.weights * prime.gain for prime in self._primes])
        return weights.T @ (self._inverse.T @ imbalance)


class _Within:
    """Deviations from the group's mean, among the rows that have ``counts``."""

    def __init__(self, way: np.ndarray, counts: np.ndarray) -> None:
        self.way, self.counts, self.sizes = way, counts, np.bincount(way, counts)
        self._summing = indicators(way, len(self.sizes), counts).T.tocsr()

    def sums(self, x: np.ndarray) -> np.ndarray:
        return (self._summing @ x.T).T

    def centred(self, x: np.ndarray) -> np.ndarray:
        means = self.sums(x) / np.maximum(self.sizes, 1e-300)
        return (x - means[..., self.way]) * (self.counts > 0)


class Prime:
    """One priming column: its ``features``, and itself as the previous row's y (``last``).

    ``instruments`` are the features' deviations within groups, less what the other columns predict.
    """

    def __init__(
        self,
        within: _Within,
        features: np.ndarray,
        others: np.ndarray,
        last: np.ndarray,
        y: np.ndarray,
    ) -> None:
        self._within, self._y, counts = within, y, within.counts
        features, others = within.centred(features), within.centred(others)
        gram = (others * counts) @ others.T + 1e-6 * np.eye(len(others))
        predicted = np.linalg.solve(gram, (others * counts) @ features.T).T @ others
        self.instruments = features - predicted
        self.weights = self.instruments * counts
        deviations = within.centred(last)
        self._slope_on_last = counts * deviations / max(counts @ deviations**2, 1e-300)
        self._loadings = features @ self._slope_on_last
        self._sizes = np.maximum(within.sizes[within.way], 2)
        self._chained = _chained(within, last, y)
        # The bias grows with the effect, so taking it off magnifies the estimate's error.
        self.gain = 1 / (1 - self._chained * (deviations / self._sizes) @ self._slope_on_last)

    @classmethod
    def of(
        cls,
        way: np.ndarray,
        counts: np.ndarray,
        y: np.ndarray,
        values: np.ndarray,
        is_numeric: bool,
        features: np.ndarray,
        others: np.ndarray,
    ) -> Prime | None:
        """None if too few rows can be compared. Rows without a prime have no ``counts``."""
        within = _Within(way, counts)
        if counts.sum() - np.count_nonzero(within.sizes) < _MIN_ROWS:
            return None
        last = np.nan_to_num(values) if is_numeric else _as_outcome(within, values, y)
        return cls(within, features, others, last, y)

    def score(self, mean: np.ndarray) -> np.ndarray:
        """The weighted residuals, less their expectation.

        A row's residual enters its group's mean prime once directly, and again through each later
        row that its priming reaches: ``reach`` times in all, on average.
        """
        residuals, later = self._y - mean, self._sizes - 1
        r = np.clip(self._slope_on_last @ mean, 0, 0.9)
        reach = (1 - r * (1 - r**later) / ((1 - r) * later)) / (1 - r)
        squares = self._within.counts * self._within.centred(residuals) ** 2
        bias = -self._chained * squares @ (reach / self._sizes)
        return self.weights @ residuals - self._loadings * bias


def _as_outcome(within: _Within, values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A factor as the previous row's ``y``. Each level stands for the outcome that makes the
    groups' totals of the two agree best, so the levels may have any names."""
    levels = values == np.unique(values[within.counts > 0])[:, None]
    meanings = np.linalg.lstsq(within.sums(1.0 * levels).T, within.sums(y), rcond=None)[0]
    outcomes = np.unique(y)
    return outcomes[np.abs(meanings[:, None] - outcomes).argmin(axis=1)] @ levels


def _chained(within: _Within, last: np.ndarray, y: np.ndarray) -> float:
    """The share of the primes that are outcomes of the table's own rows; only they cause the bias.

    Where all are, a group's totals of primes and of outcomes differ by its first and last rows
    alone. Where none is, they differ by all its rows.
    """
    squares = within.sums(within.centred(last) ** 2 + within.centred(y) ** 2)
    several = within.sizes >= 2
    ends = (squares[several] / (within.sizes[several] - 1)).sum()
    apart = (within.sums(last - y)[several] ** 2).sum()
    return float(np.clip(1 - (apart - ends) / max(squares.sum(), 1e-300), 0, 1))
