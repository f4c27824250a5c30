"""A random forest grown on the distinct rows of a table."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import check_random_state, check_scalar

from skcausal_ling.learners._base import TableClassifier
from skcausal_ling.learners._blocks import row_blocks
from skcausal_ling.learners._encoding import Table

_ROWS_AT_ONCE = 3000  # about as many go to scikit-learn in one call; see _copies
_APART = 100.0  # the gap between the outcomes of two trees grown in one call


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

    Attributes
    ----------
    batches_ : list of (int, DecisionTreeRegressor)
        The trees: each entry holds that many of them side by side.

    See Also
    --------
    BoostingClassifier : Trees that usually predict better, and sooner.

    References
    ----------
    Breiman (2001). Random forests. *Machine Learning* 45(1).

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
        self.values_ = [np.unique(column) for column in self._numbers(table)]
        X = self._ranks(table)
        rng = check_random_state(self.random_state)
        shares = counts.ravel() / counts.sum()
        size = max(round(counts.sum()), np.count_nonzero(counts))
        # The squared error of class shares is the Gini impurity. Two shares say no more than one.
        outputs = slice(counts.shape[1] == 2, None)
        at_once = int(np.clip(_ROWS_AT_ONCE // len(X), 1, 16))
        self.batches_ = []
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for done in range(0, self.n_estimators, at_once):
                n_trees = min(at_once, self.n_estimators - done)
                sample = rng.multinomial(size, shares, n_trees).reshape(-1, counts.shape[1])
                totals = sample.sum(axis=1, dtype=float)
                targets = sample[:, outputs] / np.maximum(totals, 1)[:, None]
                targets += _APART * np.arange(n_trees).repeat(len(X))[:, None]
                trees = DecisionTreeRegressor(
                    max_features=min(tried, X.shape[1]),
                    min_weight_fraction_leaf=min((self.min_leaf - 1e-6) / size, 0.5) / n_trees,
                    random_state=rng,
                )
                trees.fit(self._copies(X, n_trees), targets, totals, check_input=False)
                self.batches_.append((n_trees, trees))

    def predict_table(self, table: Table) -> np.ndarray:
        X, parts = self._ranks(table), []
        for rows in row_blocks(len(X), 16 * X.shape[1], 4_000_000):
            copies = {n: self._copies(X[rows], n) for n in {n for n, _ in self.batches_}}
            total: Any = 0
            for n, trees in self.batches_:
                shares = trees.predict(copies[n], check_input=False).reshape(n, len(X[rows]), -1)
                total += (shares - _APART * np.arange(n)[:, None, None]).sum(axis=0)
            parts.append(total / sum(n for n, _ in self.batches_))
        p = np.concatenate(parts).clip(0, 1)
        return np.column_stack([1 - p, p]) if p.shape[1] == 1 else p

    def _copies(self, X: np.ndarray, n_trees: int) -> np.ndarray:
        """The rows once for each tree of a batch, each copy above the last in every column.

        On a small table, scikit-learn takes longer to check a tree's input than to grow it. So
        several samples go in at once, far apart in every column and in the outcome. The first
        splits then part the samples, and below them each grows the tree that it would alone.
        """
        step = 2 * max(map(len, self.values_)) + 1  # halfway between two copies is inside neither
        shifts = np.arange(n_trees, dtype=np.float32)[:, None, None] * step
        return np.ascontiguousarray((X + shifts).reshape(-1, X.shape[1]))

    def _ranks(self, table: Table) -> np.ndarray:
        """Each value's rank among the training values, which single precision can hold."""
        columns = zip(self._numbers(table), self.values_, strict=True)
        ranks = [np.interp(x, known, np.arange(len(known))) for x, known in columns]
        return np.column_stack(ranks).astype(np.float32)

    def _numbers(self, table: Table) -> list[np.ndarray]:
        return [
            np.nan_to_num(values, nan=column.fill)
            if column.is_numeric
            else self.scores_[j].take(values.astype(np.intp), mode="clip")
            for j, (column, values) in enumerate(zip(table.columns, table.values.T, strict=True))
        ]


def _level_scores(codes: np.ndarray, n_levels: int, counts: np.ndarray) -> np.ndarray:
    """Place the levels on the main axis of their class shares; the last entry is for new levels."""
    by_level = np.column_stack([np.bincount(codes, column, n_levels + 1) for column in counts.T])
    totals = by_level.sum(axis=1, keepdims=True)
    # Shrinkage keeps the rare levels, whose shares are mostly noise, near the middle.
    deviations = (by_level - totals * counts.sum(axis=0) / counts.sum()) / (totals + 5)
    axis = np.linalg.eigh(deviations.T @ (totals * deviations))[1][:, -1]
    return deviations @ axis
