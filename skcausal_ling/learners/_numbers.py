"""The standard scale of a number, the same however the number was centred, scaled or signed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

_LONG_TAIL = 0.5  # the skewness above which a number is read on a log scale


@dataclass(frozen=True)
class NumberScale:
    """Maps a number to a score with mean 0 and variance 1, which rises with it.

    A number with a long tail goes through ``log(distance + shift)``, where ``distance`` is
    measured from ``edge``, its extreme value on the other side. Nothing depends on where zero is,
    so a z-scored or negated frequency gets the same scores as the raw one, but for their sign. For
    lengths of 1, 2, 3, ... this is mostly the plain log.

    ``sign`` is 1 if the longer tail is on the right, else -1; ``sign * score`` does not change
    when the number is negated. ``shift`` is None where no log is taken.
    """

    sign: float = 1.0
    edge: float = 0.0
    shift: float | None = None
    centre: float = 0.0
    spread: float = np.inf  # a constant gets the score 0

    @classmethod
    def learn(
        cls, values: np.ndarray, weights: np.ndarray | None = None, log: bool | None = None
    ) -> NumberScale:
        """Learn from the values that are not NaN. ``log`` forces or forbids the log."""
        weights = np.ones(len(values)) if weights is None else weights
        seen = ~np.isnan(values) & (weights > 0)
        if not seen.all():
            values, weights = values[seen], weights[seen]
        if len(values) == 0 or values.min() == values.max():
            return cls()
        skew = skewness(values, weights)
        sign, edge = (1.0, values.min()) if skew > -1e-9 else (-1.0, values.max())
        distances = sign * (values - edge)
        if log is None:
            inner = (distances > 0) & (distances < distances.max())
            log = abs(skew) > _LONG_TAIL and inner.any()
        scale = cls(sign, edge, _shift(distances, weights) if log else None, 0.0, 1.0)
        scores = scale(values)
        centre = np.average(scores, weights=weights)
        spread = np.average((scores - centre) ** 2, weights=weights) ** 0.5
        return replace(scale, centre=centre, spread=spread)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The scores. A missing value gets 0, and under the log one beyond the edge the edge's."""
        x = values - self.edge
        if self.shift is not None:
            x = self.sign * np.log1p(np.maximum(self.sign * x, 0) / self.shift)
        scores = (x - self.centre) / self.spread
        return np.where(np.isnan(scores), 0.0, scores)


def skewness(values: np.ndarray, weights: np.ndarray) -> float:
    """The third standardised moment; 0 for a constant."""
    shares = weights / weights.sum()
    deviations = values - shares @ values
    squares = shares * deviations * deviations
    return float(squares @ deviations / (squares.sum() ** 1.5 or 1.0))


def tail_side(values: np.ndarray, weights: np.ndarray) -> float:
    """`NumberScale.sign` alone: multiplied by it, a number and its negative are the same."""
    seen = ~np.isnan(values) & (weights > 0)
    return -1.0 if seen.any() and skewness(values[seen], weights[seen]) <= -1e-9 else 1.0


def _shift(distances: np.ndarray, weights: np.ndarray) -> float:
    """The shift that leaves the log without skew, but at least the step to the second value."""
    largest = distances.max()
    step = distances[distances > 1e-12 * largest].min()  # smaller steps are rounding errors
    # Narrow bins stand in for the values, so that the search does not pass over a million rows.
    bins = np.rint(np.log1p(distances / step) * 32).astype(np.intp)
    mass = np.bincount(bins, weights)
    points = np.bincount(bins, weights * distances)[mass > 0] / mass[mass > 0]

    def skew(log_shift: float) -> float:
        return skewness(np.log1p(points / np.exp(log_shift)), mass[mass > 0])

    low, high = np.log(step), np.log(10 * largest)
    if skew(low) >= 0:
        return float(step)
    return float(np.exp(high if skew(high) <= 0 else brentq(skew, low, high, xtol=1e-9)))
