"""How far rows are from independent, measured on the outcome model's residuals.

Everything here is unchanged, or scales as it should, when each row is repeated within its group.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from skcausal_ling.effects._fluctuation import fit_logistic
from skcausal_ling.learners import distinct_rows


@dataclass(frozen=True)
class Dependence:
    """A model of the noise: a sum of residuals within a group, row i's having the binomial
    standard deviation ``s[i]``, has variance ``own * sum(s**2) + shared * sum(s)**2``.

    ``dispersion`` is the variance of a row, with its exact repeats, over the binomial one.
    ``repeats`` is the number of rows that are worth one independent row for those repeats alone.
    ``crossed`` is ``shared`` for a second way of grouping.
    """

    own: float = 1.0
    shared: float = 0.0
    crossed: float = 0.0
    dispersion: float = 1.0
    repeats: float = 1.0
    trust: float = 1.0
    base: float = 0.0

    def variance(self, q: np.ndarray) -> np.ndarray:
        """The binomial variance of rows with these predictions. An overconfident model's log odds
        are first drawn towards ``base``, to the share ``trust`` that its held-out rows bear out."""
        if self.trust < 1:
            q = expit(self.base + self.trust * (logit(q) - self.base))
        return q * (1 - q)


def measure_dependence(
    y: np.ndarray, q: np.ndarray, weights: np.ndarray, groups: np.ndarray, patterns: np.ndarray
) -> Dependence:
    """Match the model's moments to squared residual sums over groups, and over the equal rows
    (``patterns``) of each group, which is what tells ``own`` from ``shared``."""
    base = logit(np.clip(np.average(y, weights=weights), 1e-9, 1 - 1e-9))
    one_cell = np.zeros(len(y), dtype=np.intp)
    trust = fit_logistic(y, weights, one_cell, np.ones((1, 1)), base, logit(q) - base)[0]
    calibration = Dependence(trust=np.clip(trust, 0, 1), base=base)
    residual, sd = y - q, np.sqrt(calibration.variance(q))
    cells = distinct_rows([groups, patterns], len(y))[1]
    size, total, variance, spread = (
        np.concatenate([np.bincount(cells, x), np.bincount(groups, x)])
        for x in (np.ones(len(y)), residual, sd**2, sd)
    )
    moments = np.column_stack([variance, spread**2])
    powers = np.column_stack([size, size**2])
    components = np.array([0.0, 1.0])
    for _ in range(5):
        instruments = powers / (powers @ components)[:, None] ** 2
        components = _non_negative(instruments.T @ moments, instruments.T @ total**2)
    binomial = np.sum((weights * sd) ** 2)
    # Where the outcome is all but determined the residuals vanish, and the doubt must not.
    own, shared = components * max(1, 0.5 * binomial / np.sum((weights * residual) ** 2))
    return replace(
        calibration,
        own=own,
        shared=shared,
        dispersion=own + shared * np.sum(np.bincount(cells, weights * sd) ** 2) / binomial,
        repeats=np.sum(np.bincount(cells, weights * residual) ** 2)
        / np.sum((weights * residual) ** 2),
    )


def _non_negative(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Solve two equations; use one component alone if they coincide or the other is negative."""
    alone = np.diag(np.maximum(target / np.diag(matrix), 1e-12))
    if np.linalg.det(matrix) < 1e-6 * np.prod(np.diag(matrix)):
        return alone[0]
    both = np.linalg.solve(matrix, target)
    return both if both.min() > 0 else alone[both.argmax()]
