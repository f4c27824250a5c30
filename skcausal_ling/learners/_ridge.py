"""Penalised logistic regression that sets its own penalties."""

from __future__ import annotations

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import expit

from skcausal_ling.learners._base import TableClassifier
from skcausal_ling.learners._blocks import row_blocks
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._terms import INTERCEPT, MAIN, Terms

_MAX_NEWTON_TERMS = 1200
_DENSE_CELLS = 2_000_000
_START_PENALTY = 5.0  # of bends, pairs and many-level factors


class RidgeLogisticClassifier(TableClassifier):
    """Logistic regression on a mixed table, with bends in the numbers and optional interactions.

    With two classes, the bends, the interactions and each factor of more than eight levels get
    penalties of their own, set by marginal likelihood as in a mixed model. So terms that the data
    do not call for shrink away, with no cross-validation.

    Parameters
    ----------
    interactions : bool, default=False
        Add the products of all pairs of main terms (if there are at most 40 of these).
    flexible : bool, default=True
        Take the log of long-tailed numbers, let each number bend at four quantiles, and set
        penalties from the data. False gives plain main terms that all have the penalty ``alpha``.
    alpha : float, default=0.5
        The penalty ``alpha * coef**2 / 2`` on each main term; numbers are standardised.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"length": [1, 2, 6, 9] * 10, "theme": ["new", "given"] * 20})
    >>> RidgeLogisticClassifier().fit(X, X["length"] > 3).predict(X[:4]).tolist()
    [False, False, True, True]
    """

    def __init__(self, interactions: bool = False, flexible: bool = True, alpha: float = 0.5):
        self.interactions = interactions
        self.flexible = flexible
        self.alpha = alpha

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        if not self.alpha > 0:
            raise ValueError(f"alpha={self.alpha!r} must be positive; use 1e-6 for no penalty.")
        self.terms_ = Terms(table, counts.sum(axis=1), self.flexible, self.interactions)
        blocks = self.terms_.blocks
        adaptive = (blocks > MAIN) & self.flexible
        penalties = np.where(adaptive, max(_START_PENALTY, self.alpha), self.alpha)
        penalties[blocks == INTERCEPT] = 1e-6
        X = self.terms_(table)
        if X.shape[0] * X.shape[1] <= _DENSE_CELLS and X.nnz > 0.04 * X.shape[0] * X.shape[1]:
            X = X.toarray()
        if counts.shape[1] == 2 and len(blocks) <= _MAX_NEWTON_TERMS:
            coef = _newton(X, counts, penalties, np.where(adaptive, blocks, 0))
            self.coef_ = np.column_stack([np.zeros_like(coef), coef])
        else:
            self.coef_ = _quasi_newton(X, counts, penalties)

    def predict_table(self, table: Table) -> np.ndarray:
        return _softmax(self.coef_.T @ self.terms_(table).T)[0].T

    def predict_varied(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        if j not in self.terms_.wide:
            return super().predict_varied(table, j, values)
        # A many-level factor has no interactions, so a level adds the same to every row.
        rows, levels = (
            self.coef_.T @ self.terms_(part).T
            for part in (table.varied(j, values[:1]), table.take(slice(1)).varied(j, values))
        )
        logits = rows[:, :, None] + (levels - levels[:, :1])[:, None, :]
        return _softmax(logits.reshape(len(logits), -1))[0].T


def _softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities and the log of their normaliser, for classes that run down the rows: numpy
    reduces slowly along a short last axis. May overwrite ``logits``."""
    logits = np.ascontiguousarray(logits)
    top = logits.max(axis=0)
    logits -= top
    np.exp(logits, out=logits)
    total = logits.sum(axis=0)
    logits /= total
    return logits, top + np.log(total)


def _gram(X: np.ndarray | sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """``X.T @ diag(weights) @ X``, by dense slabs unless ``X`` is very sparse."""
    scaled = X * np.sqrt(weights)[:, None]
    if not sparse.issparse(scaled):
        return scaled.T @ scaled
    scaled = sparse.csr_array(scaled)
    n_rows, n_terms = X.shape
    if scaled.nnz < 0.06 * n_rows * n_terms:
        return (scaled.T @ scaled).toarray()
    slabs = (scaled[rows].toarray() for rows in row_blocks(n_rows, n_terms))
    return sum((slab.T @ slab for slab in slabs), np.zeros((n_terms, n_terms)))


def _newton(
    X: np.ndarray | sparse.csr_array, counts: np.ndarray, penalties: np.ndarray, blocks: np.ndarray
) -> np.ndarray:
    """Binary fit. MacKay's update moves the penalty of each non-zero block between steps."""
    totals, positives = counts.sum(axis=1), counts[:, 1]

    def loss(coef: np.ndarray) -> float:
        eta = X @ coef
        return totals @ np.logaddexp(0, eta) - positives @ eta + penalties @ coef**2 / 2

    coef = np.zeros(X.shape[1])
    coef[0] = np.log((positives.sum() + 0.5) / (counts[:, 0].sum() + 0.5))
    for iteration in range(60):
        p = expit(X @ coef)
        gradient = X.T @ (positives - totals * p) - penalties * coef
        hessian = _gram(X, totals * p * (1 - p)) + np.diag(penalties)
        root = linalg.cholesky(hessian, lower=True, check_finite=False)
        step = linalg.cho_solve((root, True), gradient, check_finite=False)
        gain, before = gradient @ step, loss(coef)
        while loss(coef + step) > before + 1e-9:
            step /= 2
        coef += step
        if blocks.any() and 1 <= iteration <= 5:
            variances = (linalg.lapack.dtrtri(root, lower=1)[0] ** 2).sum(axis=0)
            # Half a parameter at the starting penalty keeps a small block from running away.
            fitted = np.bincount(blocks, 1 - penalties * variances) + 0.5
            size = np.bincount(blocks, coef**2) + 0.5 / _START_PENALTY
            penalties = np.where(blocks > 0, (fitted / size)[blocks], penalties)
        elif gain < (1e-2 if blocks.any() else 1e-8):
            break
    return coef


def _quasi_newton(
    X: np.ndarray | sparse.csr_array, counts: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Multinomial fit by L-BFGS, each coefficient scaled by its curvature at the start."""
    totals = counts.sum(axis=1)
    shares = (counts.sum(axis=0) + 0.01) / (totals.sum() + 0.01 * counts.shape[1])
    # Centring the terms, without touching the sparse matrix, uncouples them from the intercept.
    means = X.T @ totals / totals.sum()
    means[0] = 0
    spread = np.maximum((X * X).T @ totals - totals.sum() * means**2, 0)
    scale = 1 / np.sqrt(np.outer(spread, shares * (1 - shares)) + penalties[:, None])

    def coefficients(x: np.ndarray) -> np.ndarray:
        coef = x.reshape(scale.shape) * scale
        coef[0] += np.log(shares) - means @ coef
        return coef

    observed = X.T @ counts
    slabs = [(X[rows], totals[rows]) for rows in row_blocks(len(counts), counts.shape[1])]

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        coef = coefficients(x)
        pull = penalties[:, None] * coef
        value, gradient = np.vdot(pull / 2 - observed, coef), pull - observed
        for terms, weights in slabs:
            p, log_total = _softmax(coef.T @ terms.T)
            p *= weights
            value += weights @ log_total
            gradient += (p @ terms).T
        gradient -= np.outer(means, gradient[0])
        return value, (gradient * scale).ravel()

    options = {"maxiter": 300, "gtol": 0.02, "ftol": 1e-10}
    best = optimize.minimize(
        loss, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options
    )
    return coefficients(best.x)
