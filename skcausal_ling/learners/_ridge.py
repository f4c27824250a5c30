"""Penalised regression that sets its own penalties."""

from __future__ import annotations

import numpy as np

from skcausal_ling.learners._base import Means, ScoringModel, TableClassifier, TableRegressor
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._glm import GLMFit, fit_glm
from skcausal_ling.learners._terms import INTERCEPT, MAIN, PAIRS, Terms

_START_PENALTY = 5.0  # of bends, pairs and many-level factors, in log odds
_MANY_MAIN = 30  # no more main terms interact: the time grows with their number's fourth power


class _Ridge(ScoringModel):
    def __init__(self, interactions: bool = False, flexible: bool = True, alpha: float = 0.5):
        self.interactions = interactions
        self.flexible = flexible
        self.alpha = alpha

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        self._units, totals = None, counts.sum(axis=1)
        shares, base = counts / totals[:, None], np.log(counts.sum(axis=0) + 0.5)
        if counts.shape[1] == 2:
            self._fit_terms(table, shares[:, 1], totals, "binomial", base[1] - base[0])
        else:
            self._fit_terms(table, shares, totals, "multinomial", base - base.mean())

    def fit_means(self, table: Table, means: Means) -> None:
        self._units = means.centre, means.spread
        self._fit_terms(table, means.y, means.weights, "gaussian", 0.0, means.within)

    def _fit_terms(
        self,
        table: Table,
        y: np.ndarray,
        weights: np.ndarray,
        family: str,
        intercept: np.ndarray | float,
        within: float = 0.0,
    ) -> None:
        if not self.alpha > 0:
            raise ValueError(f"alpha={self.alpha!r} must be positive; use 1e-6 for no penalty.")
        terms = self.terms_ = Terms(table, weights, self.flexible)
        # One standard deviation of a numeric outcome is worth about two in log odds.
        first = max(_START_PENALTY * (4 if family == "gaussian" else 1), self.alpha)

        def fit(start: np.ndarray) -> GLMFit:
            adaptive = (terms.blocks > MAIN) & self.flexible
            penalty = np.where(adaptive, first, self.alpha)
            # Many main terms cannot all be large, and left nearly free they would fit the noise.
            adaptive |= (terms.blocks == MAIN) & self.flexible & (len(terms.owners) > _MANY_MAIN)
            penalty[terms.blocks == INTERCEPT] = 1e-6
            # Single precision halves the time, and is ample where all terms are shrunk.
            single = self.flexible and family != "gaussian" and self.alpha >= 0.1
            return fit_glm(
                terms.design(table, np.float32 if single else float),
                y,
                weights,
                family=family,
                penalty=penalty,
                blocks=np.where(adaptive, terms.blocks, 0),
                start=start,
                tol=0.3 if self.flexible else 1e-8,
                updates=5,
                within=within,
            )

        coef = np.zeros((len(terms.blocks), *y.shape[1:]))
        coef[0] = intercept
        if self.interactions:
            main = np.arange(len(terms.owners))
            if len(main) > _MANY_MAIN:
                alone = fit(coef)
                coef, columns = alone.coef, alone.design.dense.T[1 + main]
                spreads = [np.cov(column, aweights=weights, bias=True) for column in columns]
                strength = (coef[1 + main] ** 2).reshape(len(main), -1).sum(axis=1) * spreads
                main = np.argsort(-strength, kind="stable")[:_MANY_MAIN]
            terms.interact(main)
            coef = np.insert(coef, [np.sum(terms.blocks < PAIRS)] * len(terms.pairs), 0, axis=0)
        self.coef_ = fit(coef).coef.reshape(len(coef), -1)

    def _scores(self, table: Table) -> np.ndarray:
        return self.terms_.predict(table, self.coef_)

    def _change(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        return self.terms_.change(table, self.coef_, j, values)


class RidgeLogisticClassifier(_Ridge, TableClassifier):
    """Logistic regression on a mixed table, with bends in the numbers and optional interactions.

    The bends, the interactions and each factor of more than eight levels get penalties of their
    own, set by marginal likelihood as in a mixed model. So terms that the data do not call for
    shrink away, with no cross-validation.

    Parameters
    ----------
    interactions : bool, default=False
        Add the products of all pairs of main terms, or of the 30 strongest if there are more.
    flexible : bool, default=True
        Take the log of long-tailed numbers, let each number bend at four quantiles, and set
        penalties from the data. False gives plain main terms that all have the penalty ``alpha``.
    alpha : float, default=0.5
        The penalty ``alpha * coef**2 / 2`` on each main term; numbers are standardised. With
        over 30 main terms, a flexible model starts from it and sets this penalty too.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms, n_scores)
        The coefficients of ``terms_``: a column for each class, or one for two classes.
    terms_ : Terms
        The model's terms.

    See Also
    --------
    MixedEffectsClassifier : Unshrunken coefficients, with standard errors.

    References
    ----------
    MacKay (1992). Bayesian interpolation. *Neural Computation* 4(3).

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"length": [1, 2, 6, 9] * 10, "theme": ["new", "given"] * 20})
    >>> RidgeLogisticClassifier().fit(X, X["length"] > 3).predict(X[:4]).tolist()
    [False, False, True, True]
    """


class RidgeRegressor(_Ridge, TableRegressor):
    """Linear regression on a mixed table, with bends in the numbers and optional interactions.

    It has the terms and the self-set penalties of `RidgeLogisticClassifier`. The outcome is
    standardised, so the fit does not depend on its unit.

    Parameters
    ----------
    interactions : bool, default=False
        Add the products of all pairs of main terms, or of the 30 strongest if there are more.
    flexible : bool, default=True
        Take the log of long-tailed numbers, let each number bend at four quantiles, and set
        penalties from the data. False gives plain main terms that all have the penalty ``alpha``.
    alpha : float, default=0.5
        The penalty ``alpha * coef**2 / 2`` on each main term; numbers are standardised. With
        over 30 main terms, a flexible model starts from it and sets this penalty too.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms, n_scores)
        The coefficients of ``terms_``: one column, for the standardised outcome.
    terms_ : Terms
        The model's terms.

    See Also
    --------
    RidgeLogisticClassifier : The same for labels.

    References
    ----------
    MacKay (1992). Bayesian interpolation. *Neural Computation* 4(3).

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"order": ["canonical", "scrambled"] * 20})
    >>> RidgeRegressor().fit(X, [6, 3, 7, 2] * 10).predict(X[:2]).round(1).tolist()
    [6.5, 2.5]
    """
