"""The marginal structural model: a logistic polynomial fitted to the adjusted probabilities."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial
from scipy.special import expit

from skcausal_ling.effects._fluctuation import fit_logistic
from skcausal_ling.effects._inference import Estimates
from skcausal_ling.learners import is_long_tailed, log_shift


@dataclass(frozen=True)
class WorkingModel:
    """``logit P = polynomial(x)``, where x is the value w, or ``log(w + shift)``.

    It is solved for x scaled to [-1, 1] (``domain``), which keeps years and frequencies well
    conditioned; ``to_powers`` gives the coefficients of x itself.
    """

    degree: int
    shift: float | None
    domain: tuple[float, float]

    @classmethod
    def choose(
        cls, values: np.ndarray, h: np.ndarray, degree: int | None, log: bool | None, n_pools: int
    ) -> WorkingModel:
        """``values`` are those with a positive weight ``h``. The default curve is a cubic, or a
        quartic if the values fall into eight or more well-filled pools."""
        if log is None:
            log = degree is None and is_long_tailed(values, h)
        if log and values.min() < 0:
            raise ValueError(f"log=True cannot take the value {values.min():g}.")
        degree = min(3 + (n_pools >= 8) if degree is None else degree, len(values) - 1)
        # Rounded, so that the terms' names state it exactly.
        shift = float(f"{log_shift(values, h):.3g}") if log else None
        x = values if shift is None else np.log(values + shift)
        return cls(degree, shift, (x.min(), x.max()))

    @property
    def terms(self) -> list[str]:
        x = "w" if self.shift is None else f"log(w+{self.shift:g})" if self.shift else "log(w)"
        return ["1", x, *(f"{x}^{power}" for power in range(2, self.degree + 1))]

    def design(self, values: np.ndarray) -> np.ndarray:
        if self.shift is not None and values.min() + self.shift <= 0:
            raise ValueError(
                f"The curve is in {self.terms[1]}: it has no value at {values.min():g}."
            )
        x = values if self.shift is None else np.log(values + self.shift)
        low, high = self.domain
        return np.vander((2 * x - low - high) / (high - low), self.degree + 1, increasing=True)

    def to_powers(self) -> np.ndarray:
        matrix = np.zeros((self.degree + 1, self.degree + 1))
        for power in range(self.degree + 1):
            coef = Polynomial.basis(power, self.domain).convert().coef
            matrix[: len(coef), power] = coef
        return matrix


def value_weights(h: Any, values: pd.Series, level: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The weight h of each grid point, summing to one; ``shares`` are their frequencies."""
    if isinstance(h, str) and h == "frequency":
        return shares
    distinct, first = np.unique(values.to_numpy(), return_index=True)
    weigh: Callable[[Any], float]
    if isinstance(h, Mapping | pd.Series):
        weigh = lambda value: h.get(value, 0.0)  # noqa: E731
    elif isinstance(h, str) and h == "uniform":
        weigh = lambda value: 1.0  # noqa: E731
    elif callable(h):
        weigh = h
    else:
        raise ValueError(f"h={h!r} must be 'frequency', 'uniform', a function or a mapping.")
    given = np.array([weigh(value) for value in distinct], dtype=float)
    weights = np.bincount(level[first], given, len(shares))
    if not np.isfinite(given).all() or given.min() < 0 or np.count_nonzero(weights) < 2:
        raise ValueError(
            f"h must be finite, not negative, and positive for two or more values of "
            f"{values.name!r}, which runs from {distinct[0]} to {distinct[-1]}."
        )
    return weights / weights.sum()


def project(
    means: Estimates, design: np.ndarray, h: np.ndarray, h_influence: Any = None
) -> Estimates:
    """Solve equation 19, and carry the variance over by the delta method (equation 23).

    When h is itself estimated, ``h_influence`` has each group's part in it (groups x points).
    """
    points = np.arange(len(h))
    coef, initial = (fit_logistic(p, h, points, design) for p in (means.values, means.initial))
    fitted = expit(design @ coef)
    bread = np.linalg.pinv((design.T * (h * fitted * (1 - fitted))) @ design) @ design.T
    result = replace(means.map(bread * h), values=coef, initial=initial)
    if h_influence is None:
        return result
    extra = h_influence @ (bread * (means.values - fitted)).T
    bounds = tuple(bound + extra.T @ extra for bound in result.bounds)
    return replace(result, influence=result.influence + extra, bounds=bounds)
