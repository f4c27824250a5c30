"""A random forest grown on the distinct rows of a table."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import check_random_state, check_scalar

from skcausal_ling.learners._base import TableClassifier
from skcausal_ling.learners._encoding import Table


class ForestClassifier(TableClassifier):
    """Breiman's random forest on a mixed table, quick where rows repeat.

    Each tree sees a bootstrap sample of the observations, held as counts of distinct rows. A
    factor stays one variable, as in R: its levels are ranked by outcome, so that a split can send
    any run of them one way.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees.
    max_features : int, optional
        The columns tried at each split. By default, the square root of their number.
    min_leaf : int, default=3
        The fewest sampled observations in a leaf. Leaves of one give poor probabilities.
    random_state : int, RandomState or None, default=None
        Seeds the samples and the choice of columns.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"verb": ["give", "sell", "tell", "send"] * 10})
    >>> ForestClassifier(20, random_state=0).fit(X, ["DO", "PD"] * 20).predict(X[:2]).tolist()
    ['DO', 'PD']
    """

    def __init__(
        self,
        n_estimators: int = 500,
        max_features: int | None = None,
        min_leaf: int = 3,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_leaf = min_leaf
        self.random_state = random_state

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        tried = int(len(table.columns) ** 0.5) if self.max_features is None else self.max_features
        check_scalar(tried, "max_features", Integral, min_val=1)
        check_scalar(self.min_leaf, "min_leaf", Integral, min_val=1)
        self.scores_ = {
            j: _level_scores(table.values[:, j].astype(np.intp), column.known, counts)
            for j, column in enumerate(table.columns)
            if not column.is_numeric
        }
        X = self._matrix(table)
        rng = check_random_state(self.random_state)
        shares = counts.ravel() / counts.sum()
        size = max(round(counts.sum()), np.count_nonzero(counts))
        # The squared error of class shares is the Gini impurity. Two shares say no more than one.
        outputs = slice(counts.shape[1] == 2, None)
        shape = {
            "max_features": min(tried, X.shape[1]),
            "min_weight_fraction_leaf": min((self.min_leaf - 1e-6) / size, 0.5),
        }
        self.trees_ = []
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for _ in range(self.n_estimators):
                sample = rng.multinomial(size, shares).reshape(counts.shape)
                totals = sample.sum(axis=1, dtype=float)
                targets = sample[:, outputs] / np.maximum(totals, 1)[:, None]
                tree = DecisionTreeRegressor(**shape, random_state=rng)
                self.trees_.append(tree.fit(X, targets, totals, check_input=False))

    def predict_table(self, table: Table) -> np.ndarray:
        X = np.ascontiguousarray(self._matrix(table))
        total = sum(tree.predict(X, check_input=False) for tree in self.trees_)
        p = np.divide(total, len(self.trees_))
        return np.column_stack([1 - p, p]) if p.ndim == 1 else p

    def _matrix(self, table: Table) -> np.ndarray:
        X = np.empty(table.values.shape, dtype=np.float32, order="F")
        for j, (column, values) in enumerate(zip(table.columns, table.values.T, strict=True)):
            if column.is_numeric:
                # Centred, so that single precision keeps dates and other large numbers apart.
                X[:, j] = np.nan_to_num(values - column.fill)
            else:
                X[:, j] = self.scores_[j].take(values.astype(np.intp), mode="clip")
        return X


def _level_scores(codes: np.ndarray, n_levels: int, counts: np.ndarray) -> np.ndarray:
    """Place the levels on the main axis of their class shares; the last entry is for new levels."""
    by_level = np.column_stack([np.bincount(codes, column, n_levels + 1) for column in counts.T])
    totals = by_level.sum(axis=1, keepdims=True)
    # Shrinkage keeps the rare levels, whose shares are mostly noise, near the middle.
    deviations = (by_level - totals * counts.sum(axis=0) / counts.sum()) / (totals + 5)
    axis = np.linalg.eigh(deviations.T @ (totals * deviations))[1][:, -1]
    return deviations @ axis
