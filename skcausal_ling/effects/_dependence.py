"""How far rows are from independent, measured on the outcome model's residuals.

Everything here is unchanged, or scales as it should, when each row is repeated within its group.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from skcausal_ling.learners._encoding import distinct_rows


@dataclass(frozen=True)
class Dependence:
    """A model of the noise: a sum of residuals within a group, row i's having the binomial
    standard deviation ``s[i]``, has variance ``own * sum(s**2) + shared * sum(s)**2``.

    ``dispersion`` is the variance of a row, with its exact repeats, over the binomial one.
    ``repeats`` is the number of rows that are worth one independent row for those repeats alone.
    """

    own: float = 1.0
    shared: float = 0.0
    dispersion: float = 1.0
    repeats: float = 1.0


def measure_dependence(
    y: np.ndarray, q: np.ndarray, weights: np.ndarray, groups: np.ndarray, patterns: np.ndarray
) -> Dependence:
    """Match the model's moments to squared residual sums over groups, and over the equal rows
    (``patterns``) of each group, which is what tells ``own`` from ``shared``."""
    residual, sd = y - q, np.sqrt(q * (1 - q))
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
    own, shared = components
    binomial = np.sum((weights * sd) ** 2)
    return Dependence(
        own,
        shared,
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
