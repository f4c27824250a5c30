"""The marginal structural model: a polynomial fitted to the adjusted means, through their link."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial

from skcausal_ling.effects._inference import Estimates
from skcausal_ling.effects._outcomes import Identity
from skcausal_ling.learners import Design, NumberScale, cut_points, fit_glm


@dataclass(frozen=True)
class WorkingModel:
    """``link(mean) = polynomial(x)``, where x is the value w, or ``log(sign * w + shift)``.

    It is solved for x scaled to [-1, 1] (``domain``), which keeps years and frequencies well
    conditioned; ``to_powers`` gives the coefficients of x itself. Below ``least``, the least that
    the data give it, the log goes on as a straight line.
    """

    degree: int
    shift: float | None = None
    sign: float = 1.0
    least: float = 1.0
    domain: tuple[float, float] = (-1.0, 1.0)

    @classmethod
    def choose(
        cls, values: np.ndarray, h: np.ndarray, degree: int | None, log: bool | None, n_filled: int
    ) -> WorkingModel:
        """``values`` are those with a positive weight ``h``.

        The default curve is a cubic, or a quartic if there are eight well-filled runs of values.
        It is on the number's `NumberScale`, so no centring, scaling or sign changes it.
        """
        model = cls(min(3 + (n_filled >= 8) if degree is None else degree, len(values) - 1))
        if log:
            shift = _log_shift(values, h)
            model = replace(model, shift=shift, least=values.min() + shift)
        elif log is None and degree is None:
            scale = NumberScale.learn(values, h)
            if scale.shift is not None:
                shift = scale.shift - scale.sign * scale.edge
                shift *= abs(shift) > 1e-9 * scale.shift
                model = replace(model, shift=shift, sign=scale.sign, least=scale.shift)
        x = model._x(values)
        return replace(model, domain=(x.min(), x.max()))

    @property
    def terms(self) -> list[str]:
        x = "w"
        if self.shift is not None:
            x = f"log({'-' * (self.sign < 0)}w{f'{self.shift:+.7g}' if self.shift else ''})"
        return ["1", x, *(f"{x}^{power}" for power in range(2, self.degree + 1))]

    def design(self, values: np.ndarray) -> np.ndarray:
        x, (low, high) = self._x(values), self.domain
        return np.vander((2 * x - low - high) / (high - low), self.degree + 1, increasing=True)

    def _x(self, values: np.ndarray) -> np.ndarray:
        if self.shift is None:
            return values
        inner = self.sign * values + self.shift
        return np.log(np.maximum(inner, self.least)) + np.minimum(inner / self.least - 1, 0)

    def to_powers(self) -> np.ndarray:
        matrix = np.zeros((self.degree + 1, self.degree + 1))
        for power in range(self.degree + 1):
            coef = Polynomial.basis(power, self.domain).convert().coef
            matrix[: len(coef), power] = coef
        return matrix


def _log_shift(values: np.ndarray, h: np.ndarray) -> float:
    """What to add before taking logs, if there are zeros: 1 for small counts, in any unit."""
    if values.min() < 0:
        raise ValueError(f"log=True cannot take the value {values.min():g}.")
    if values.min() > 0:
        return 0.0
    median = cut_points(values[values > 0], h[values > 0], 2)
    return float(f"{max(values[values > 0].min(), *median / 10, 0):.3g}")


def value_weights(h: Any, values: pd.Series, level: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The weight h of each grid point, summing to one; ``shares`` are their frequencies.

    ``values`` are the variable's distinct values in order, and ``level`` their grid points.
    """
    if isinstance(h, str) and h == "frequency":
        return shares
    distinct = values.tolist()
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
    weights = np.bincount(level, given, len(shares))
    if not np.isfinite(given).all() or given.min() < 0 or np.count_nonzero(weights) < 2:
        raise ValueError(
            f"h must be finite, not negative, and positive for two or more values of "
            f"{values.name!r}, which runs from {distinct[0]} to {distinct[-1]}."
        )
    return weights / weights.sum()


def project(
    means: Estimates,
    link: Identity,
    design: np.ndarray,
    h: np.ndarray,
    h_influence: np.ndarray | None = None,
) -> Estimates:
    """Solve equation 19, and carry the variance over by the delta method (equation 23).

    When h is itself estimated, ``h_influence`` has each group's part in it (groups x points).
    """
    coef, initial = (
        fit_glm(Design(design), goal, h, family=link.family, penalty=0, tol=1e-20).coef
        for goal in (means.values, means.initial)
    )
    fitted = link.inverse(design @ coef)
    bread = np.linalg.pinv((design.T * (h * link.slope(fitted))) @ design) @ design.T
    result = replace(means.map(bread * h), values=coef, initial=initial)
    if h_influence is None:
        return result
    extra = h_influence @ (bread * (means.values - fitted)).T
    covariances = result.covariances + extra.T @ extra
    return replace(result, influence=result.influence + extra, covariances=covariances)
