"""A multinomial logistic fit, with the statistics that say which term to add or remove."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skcausal_ling.learners._blocks import row_blocks


@dataclass(frozen=True)
class LogisticFit:
    """A ridge-penalised fit. The first class is the reference, and the first term the intercept.

    ``coef`` is (terms, classes - 1); ``covariance`` covers it row by row.
    """

    basis: np.ndarray
    counts: np.ndarray
    alpha: float
    coef: np.ndarray
    probabilities: np.ndarray
    deviance: float
    covariance: np.ndarray

    def score_statistics(self, columns: Callable[[slice], np.ndarray], n: int) -> np.ndarray:
        """Rao's statistic for adding each of ``n`` terms, whose values ``columns(rows)`` gives."""
        m = self.coef.shape[1]
        gradient = np.zeros((n, m))
        own = np.zeros((n, m, m)) + self.alpha * np.eye(m)
        shared = np.zeros((n, m, self.coef.size))
        for rows in row_blocks(len(self.basis), n + m * self.coef.size):
            new = columns(rows)
            residuals, variances = _moments(self.counts[rows], self.probabilities[rows])
            gradient += new.T @ residuals
            own += ((new * new).T @ variances.reshape(len(new), -1)).reshape(own.shape)
            shared += _information(new, self.basis[rows], variances)
        explained = (shared.reshape(n * m, -1) @ self.covariance).reshape(shared.shape)
        return _quadratic_forms(own - explained @ shared.swapaxes(1, 2), gradient)

    def wald_statistics(self) -> np.ndarray:
        """Wald's statistic for removing each term."""
        blocks = np.einsum("iaib->iab", self.covariance.reshape(2 * self.coef.shape))
        return _quadratic_forms(blocks, self.coef)


def fit_logistic(
    basis: np.ndarray, counts: np.ndarray, alpha: float, start: np.ndarray
) -> LogisticFit:
    """Minimise the penalised deviance by Newton's method, from the coefficients ``start``."""
    ridge = np.full(start.shape, alpha, dtype=float)
    ridge[0] = 1e-6

    def evaluate(coef: np.ndarray) -> tuple[np.ndarray, float]:
        # Classes run down the rows here, since numpy reduces slowly along a short last axis.
        logits = np.vstack([np.zeros(len(basis)), coef.T @ basis.T])
        logits -= logits.max(axis=0)
        logits -= np.log(np.exp(logits).sum(axis=0))
        return np.exp(logits[1:]).T, (ridge * coef**2).sum() - 2 * (counts.T * logits).sum()

    coef = start
    probabilities, deviance = evaluate(coef)
    for _ in range(50):
        gradient, hessian = -ridge * coef, np.diag(ridge.ravel())
        for rows in row_blocks(len(basis), coef.shape[1] * coef.size):
            residuals, variances = _moments(counts[rows], probabilities[rows])
            gradient += basis[rows].T @ residuals
            hessian += _information(basis[rows], basis[rows], variances).reshape(hessian.shape)
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(coef.shape)
        if np.vdot(step, gradient) < 1e-4:
            break
        while (trial := evaluate(coef + step))[1] > deviance:
            step /= 2
        coef, (probabilities, deviance) = coef + step, trial
    covariance = np.linalg.inv(hessian)
    return LogisticFit(basis, counts, alpha, coef, probabilities, deviance, covariance)


def _moments(counts: np.ndarray, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's residual counts, and their covariance matrix."""
    expected = (counts @ np.ones(counts.shape[1]))[:, None] * p
    return counts[:, 1:] - expected, expected[:, :, None] * (np.eye(p.shape[1]) - p[:, None, :])


def _information(left: np.ndarray, right: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The information between two sets of terms, as (left, classes, right x classes)."""
    weighted = variances.T[:, None] * right.T[:, None]
    products = left.T @ weighted.reshape(-1, len(left)).T
    return products.reshape(left.shape[1], variances.shape[1], -1)


def _quadratic_forms(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """``v @ inverse(M) @ v`` for each pair."""
    return (vectors * np.linalg.solve(matrices, vectors[:, :, None])[:, :, 0]).sum(axis=1)
