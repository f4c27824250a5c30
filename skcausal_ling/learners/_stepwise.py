"""A multinomial logistic fit, with the statistics that say which term to add or remove."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from skcausal_ling.learners._blocks import row_blocks
from skcausal_ling.learners._design import Design
from skcausal_ling.learners._families import softmax
from skcausal_ling.learners._glm import fit_glm


@dataclass(frozen=True)
class TermsFit:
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
        own = np.zeros((n, m, m)) + self.alpha * _class_penalty(m)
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


def fit_terms(basis: np.ndarray, counts: np.ndarray, alpha: float, start: np.ndarray) -> TermsFit:
    """Minimise the penalised deviance, from the coefficients ``start``."""
    ridge, totals, m = np.full(len(start), float(alpha)), counts.sum(axis=1), start.shape[1]
    ridge[0] = 1e-6
    shares = counts / totals[:, None]
    solve = partial(fit_glm, Design(basis), weights=totals, penalty=ridge, tol=1e-3)
    if m == 1:
        fit = solve(shares[:, 1], start=start[:, 0])
        coef, probabilities = fit.coef[:, None], expit(fit.eta)[:, None]
    else:
        start = np.pad(start, ((0, 0), (1, 0))) - start.sum(axis=1, keepdims=True) / (m + 1)
        fit = solve(shares, family="multinomial", start=start)
        coef, probabilities = fit.coef[:, 1:] - fit.coef[:, :1], softmax(fit.eta)[0][:, 1:]
    hessian = np.kron(np.diag(ridge), _class_penalty(m))
    for rows in row_blocks(len(basis), m * coef.size):
        variances = _moments(counts[rows], probabilities[rows])[1]
        hessian += _information(basis[rows], basis[rows], variances).reshape(hessian.shape)
    deviance = 2 * fit.loss + np.sum(ridge @ fit.coef**2)
    return TermsFit(basis, counts, alpha, coef, probabilities, deviance, np.linalg.inv(hessian))


def _class_penalty(m: int) -> np.ndarray:
    """The penalty on a term's ``m`` log odds against the first class. For three or more classes
    it is on their deviations from the mean over all classes, so that none of them is special."""
    return np.eye(m) - (m > 1) / (m + 1)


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
