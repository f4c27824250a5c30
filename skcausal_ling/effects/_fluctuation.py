"""The weighted logistic regression with an offset that targeting and projection both solve."""

from __future__ import annotations

import numpy as np
from scipy import linalg
from scipy.special import expit


def fit_logistic(
    y: np.ndarray,
    weights: np.ndarray,
    cells: np.ndarray,
    basis: np.ndarray,
    offset: np.ndarray | float = 0.0,
    direction: np.ndarray | float = 1.0,
    penalty: np.ndarray | float = 0.0,
) -> np.ndarray:
    """Fit ``logit P(y = 1) = offset + direction * (basis @ coef)[cells]`` by Newton's method.

    ``y`` may hold probabilities. The loss is the weighted log loss plus
    ``penalty * coef**2 / 2``. Rows enter through sums over their cell, so the cost does not grow
    with the product of rows and coefficients.
    """
    n_cells, n_coef = basis.shape
    penalty = np.broadcast_to(penalty, n_coef)
    uncoupled = np.count_nonzero(basis, axis=1).max() == 1

    def evaluate(coef: np.ndarray) -> tuple[np.ndarray, float]:
        eta = offset + direction * (basis @ coef)[cells]
        return eta, weights @ (np.logaddexp(0, eta) - y * eta) + penalty @ coef**2 / 2

    coef = np.zeros(n_coef)
    eta, loss = evaluate(coef)
    for _ in range(200):
        p = expit(eta)
        gradient = basis.T @ np.bincount(cells, weights * direction * (y - p), n_cells)
        gradient -= penalty * coef
        information = np.bincount(cells, weights * direction**2 * p * (1 - p), n_cells)
        if uncoupled:
            step = gradient / np.maximum((basis**2).T @ information + penalty, 1e-300)
        else:
            step = _solve((basis.T * information) @ basis + np.diag(penalty), gradient)
        if gradient @ step < 1e-20 * weights.sum():
            break
        for _ in range(80):
            eta, new_loss = evaluate(coef + step)
            if new_loss <= loss * (1 + 1e-14):
                break
            step /= 2
        coef, loss = coef + step, new_loss
    return coef


def _solve(hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Unbounded clever covariates differ by many orders of magnitude, so rescale first."""
    scale = 1 / np.sqrt(np.maximum(np.diag(hessian), 1e-300))
    return scale * linalg.lstsq(hessian * np.outer(scale, scale), gradient * scale)[0]
