"""The coefficients of priming columns, which hold the outcome's own past.

Across speakers, the last choice predicts the next because both follow the speaker's habit. Within
speakers it predicts the opposite, because a row's outcome is the next row's prime and so is part
of the speaker's mean (Nickell 1981). That second bias is known: about ``-(1 + r) / T``, for groups
of ``T`` rows and an autocorrelation ``r``. So these coefficients are estimated within groups with
that bias taken off, and every other term is fitted with them held in place. Unlike a model of each
group's first choice (Wooldridge 2005), this needs neither the order of the rows nor normal habits.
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
    """The estimating equation ``instruments @ (counts * (y - mean)) + bias = 0``.

    ``places`` are the basis's terms that it determines; there are none without groups.
    """

    def __init__(
        self, basis: Basis, cells: Cells, y: np.ndarray, names: Collection[Hashable]
    ) -> None:
        self._counts, self._y = cells.counts, y
        own = {name: basis.main_terms(name) for name in names if name in basis.names}
        main = np.flatnonzero(basis.kinds == "main")
        others = np.setdiff1d(main, np.concatenate([main[:0], *own.values()]))
        places, instruments, bias, gain = [main[:0]], [np.empty((0, len(y)))], [], []
        for name, terms in own.items() if cells.groups else ():
            if not len(terms):
                continue
            column, values = cells.column(name)
            seen = ~basis.features[basis.names.index(name)].is_missing(values)
            within = _Within(cells.groups[0], cells.counts * seen)
            if within.counts.sum() - np.count_nonzero(within.sizes) < _MIN_ROWS:
                continue
            z = within.residuals(basis.dense[1 + terms], basis.dense[1 + others])
            last = np.nan_to_num(values) if column.is_numeric else _as_outcome(within, values, y)
            shift, share = _nickell(within, last, y)
            places.append(terms)
            instruments.append(z)
            bias += list(z @ (within.counts * shift))
            gain += [1 / (1 - share)] * len(terms)
        self.places, self._instruments = np.concatenate(places), np.vstack(instruments)
        self._bias, self._gain = np.array(bias), np.array(gain)
        self._terms = basis.dense[1 + self.places].astype(float)

    def solve(
        self, fit: Callable[[np.ndarray | float, GLMFit | None], GLMFit], link: Identity
    ) -> tuple[GLMFit, np.ndarray]:
        """Alternate Newton steps on the equation with a ``fit`` of the other terms at an offset."""
        coef, result = np.zeros(len(self.places)), fit(0.0, None)
        self._inverse = np.empty((0, 0))
        for _ in range(20 if len(coef) else 0):
            mean = link.inverse(result.eta)
            jacobian = (self._instruments * (self._counts * link.slope(mean))) @ self._terms.T
            # The 1 is a weak prior for levels that hardly vary within groups.
            self._inverse = np.linalg.inv(jacobian + np.eye(len(coef)))
            score = self._instruments @ (self._counts * (self._y - mean)) + self._bias - coef
            step = self._inverse @ score
            if step @ score < 1e-3 * result.scale:
                break
            coef += step
            result = fit(coef @ self._terms, result)
        return result, coef

    def weights(self, imbalance: np.ndarray) -> np.ndarray:
        """(cells, means): how each cell's residual moves the means through these coefficients."""
        per_row = self._instruments.T @ (self._gain[:, None] * (self._inverse.T @ imbalance))
        return self._counts[:, None] * per_row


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

    def residuals(self, x: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The deviations of ``x`` that the deviations of the ``others`` do not predict."""
        x, others = self.centred(x.astype(float)), self.centred(others.astype(float))
        weighted = others * self.counts
        gram = weighted @ others.T + 1e-6 * np.eye(len(others))
        return x - np.linalg.solve(gram, weighted @ x.T).T @ others


def _as_outcome(within: _Within, values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A factor as the previous row's ``y``. Each level stands for the outcome that makes the
    groups' totals of the two agree best, so the levels may have any names."""
    levels = values == np.unique(values[within.counts > 0])[:, None]
    meanings = np.linalg.lstsq(within.sums(1.0 * levels).T, within.sums(y), rcond=None)[0]
    outcomes = np.unique(y)
    return outcomes[np.abs(meanings[:, None] - outcomes).argmin(axis=1)] @ levels


def _nickell(within: _Within, last: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """What the bias takes from each row's outcome, and the mean of ``1 / T`` behind it.

    The bias arises only as far as the primes are the table's own outcomes. Where they all are, a
    group's totals of the two differ by its first and last rows alone; where none is, by all its
    rows. That gives their share, with no need for the order of the rows.
    """
    p, e, counts = within.centred(last), within.centred(y), within.counts
    squares = within.sums(p**2 + e**2)
    several = within.sizes >= 2
    ends = (squares[several] / (within.sizes[several] - 1)).sum()
    apart = (within.sums(last - y)[several] ** 2).sum()
    chained = np.clip(1 - (apart - ends) / max(squares.sum(), 1e-300), 0, 1)
    inverse = chained / np.maximum(within.sizes[within.way], 2)
    total = max(counts @ p**2, 1e-300)
    share = counts @ (p**2 * inverse) / total
    autocorrelation = (counts @ (p * y) / total + share) / (1 - share)
    return p * inverse * (1 + autocorrelation), share
