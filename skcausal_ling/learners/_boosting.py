"""Gradient-boosted trees, sized to the table."""

from __future__ import annotations

from typing import Any

import numpy as np

from skcausal_ling.learners._base import Means, ScoringModel, TableClassifier, TableRegressor
from skcausal_ling.learners._encoding import Table, cut_points
from skcausal_ling.learners._leaves import Leaves
from skcausal_ling.learners._numbers import tail_side

_BINS, _ROUNDS, _RATE = 63, 120, 0.08


class _Boosting(ScoringModel):
    def __init__(self, n_estimators: int | None = None, learning_rate: float | None = None) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        self._units, n_classes = None, counts.shape[1]
        self._learn_bins(table, counts.sum(axis=1), counts)
        rows, labels = np.nonzero(counts)
        task = {"objective": "multiclass", "num_class": n_classes}
        task = task if n_classes > 2 else {"objective": "binary"}
        self._train(table.take(rows), labels, counts[rows, labels], task, 1.0)

    def fit_means(self, table: Table, means: Means) -> None:
        self._units = means.centre, means.spread
        self._learn_bins(table, means.weights, (means.weights * means.y)[:, None])
        # A row's curvature is 1 under squared error, and at most 1/4 under log loss.
        self._train(table, means.y, means.weights, {"objective": "regression"}, 4.0)

    def _train(
        self, table: Table, y: np.ndarray, weights: np.ndarray, task: dict[str, Any], unit: float
    ) -> None:
        import lightgbm  # loaded here: it would slow the import of every other estimator

        rounds = _ROUNDS if self.n_estimators is None else self.n_estimators
        rate = _RATE if self.learning_rate is None else self.learning_rate
        if self.n_estimators is None and self.learning_rate is None:
            # Many rows make each tree surer, so fewer and longer steps fit as well.
            rounds = int(np.clip(_ROUNDS * np.sqrt(3000 / len(y)), 40, _ROUNDS))
            rate = _RATE * (_ROUNDS / rounds)
        if rounds < 1 or rate <= 0:
            raise ValueError(f"n_estimators and learning_rate must be positive in {self!r}.")
        row = min(len(y) / weights.sum(), 1)  # one original row, as LightGBM counts
        params = task | {
            "learning_rate": rate,
            "num_leaves": int(np.clip(np.sqrt(weights.sum()) / 7, 4, 48)),
            # One row here may stand for many, so sizes are limited by weight and not by count.
            "min_data_in_leaf": 0,
            "min_data_in_bin": 1,
            "min_data_per_group": int(np.ceil(10 * row)),
            "cat_smooth": 10 * row,
            "min_sum_hessian_in_leaf": unit,
            "lambda_l2": 3 * unit,
            "max_bin": _BINS + 2,
            "max_cat_to_onehot": 8,
            "feature_pre_filter": False,
            "enable_bundle": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "verbose": -1,
        }
        factors = [j for j, column in enumerate(table.columns) if column.known > 2]
        data = lightgbm.Dataset(
            self._matrix(table), y, weight=weights, categorical_feature=factors, params=params
        )
        self.booster_ = lightgbm.train(params, data, rounds, keep_training_booster=True)
        self.booster_.free_dataset()
        self._leaves: Leaves | None = None

    def _learn_bins(self, table: Table, weights: np.ndarray, sums: np.ndarray) -> None:
        """LightGBM's own bins start at zero, so its trees would depend on a number's origin."""
        self._cuts: dict[int, tuple[float, np.ndarray]] = {}
        self._stand_ins: dict[int, int] = {}
        for j, (column, values) in enumerate(zip(table.columns, table.values.T, strict=True)):
            if column.is_numeric:
                side = tail_side(values, weights)
                self._cuts[j] = side, _between(side * values, weights)
            else:
                self._stand_ins[j] = _most_ordinary(values.astype(np.intp), weights, sums)
        self._encodings = table.columns

    def _bins(self, j: int, values: np.ndarray) -> np.ndarray:
        """A level's code, or a number's bin from 1 up, with 0 for a missing number."""
        column = self._encodings[j]
        if j in self._stand_ins:
            return np.where(values < column.known, values, self._stand_ins[j]).astype(np.intp)
        side, cuts = self._cuts[j]
        missing = 0 if column.has_missing else np.searchsorted(cuts, side * column.fill) + 1
        return np.where(np.isnan(values), missing, np.searchsorted(cuts, side * values) + 1)

    def _matrix(self, table: Table) -> np.ndarray:
        matrix = np.empty(table.values.shape, np.float32, order="F")
        for j, values in enumerate(table.values.T):
            matrix[:, j] = bins = self._bins(j, values)
            if j in self._cuts:
                matrix[bins == 0, j] = np.nan
        return matrix

    def _scores(self, table: Table) -> np.ndarray:
        scores = self.booster_.predict(self._matrix(table), raw_score=True, num_threads=1)
        return np.reshape(scores, (len(table), -1))

    def _change(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        if self._leaves is None:
            self._leaves = Leaves(self.booster_)
        return self._leaves.change(
            lambda k: self._bins(k, table.values[:, k]), j, self._bins(j, values)
        )


class BoostingClassifier(_Boosting, TableClassifier):
    """LightGBM on the distinct rows of a mixed table, with trees that grow with the data.

    Parameters
    ----------
    n_estimators : int, optional
        Rounds of boosting; by default 120.
    learning_rate : float, optional
        Shrinkage of each round; by default 0.08. If neither is given, a table of over 3,000
        distinct rows gets fewer rounds, down to 40, at a rate that is higher in proportion.

    Attributes
    ----------
    booster_ : lightgbm.Booster
        The trees. They see each number as one of up to 63 quantile groups.

    See Also
    --------
    BoostingRegressor : The same for a numeric outcome.

    References
    ----------
    Ke et al. (2017). LightGBM: a highly efficient gradient boosting decision tree. *NIPS* 30.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"recipient": ["pronoun", "noun"] * 50})
    >>> BoostingClassifier().fit(X, ["DO", "PD"] * 50).predict(X[:2]).tolist()
    ['DO', 'PD']
    """


class BoostingRegressor(_Boosting, TableRegressor):
    """LightGBM for a numeric outcome, on the distinct rows of a mixed table.

    Parameters
    ----------
    n_estimators : int, optional
        Rounds of boosting; by default 120.
    learning_rate : float, optional
        Shrinkage of each round; by default 0.08. If neither is given, a table of over 3,000
        distinct rows gets fewer rounds, down to 40, at a rate that is higher in proportion.

    Attributes
    ----------
    booster_ : lightgbm.Booster
        The trees. They see each number as one of up to 63 quantile groups.

    See Also
    --------
    BoostingClassifier : The same for labels.

    References
    ----------
    Ke et al. (2017). LightGBM: a highly efficient gradient boosting decision tree. *NIPS* 30.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"order": ["canonical", "scrambled"] * 50})
    >>> BoostingRegressor().fit(X, [6, 3] * 50).predict(X[:2]).round(1).tolist()
    [6.0, 3.0]
    """


def _between(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Cuts halfway between neighbouring values: between all, or at quantiles if they are many."""
    distinct = np.unique(values[~np.isnan(values)])
    below = distinct[:-1] if len(distinct) <= _BINS else cut_points(values, weights, _BINS)
    # A hair off the middle, where a new value may lie and rounding would choose its side.
    return below + 0.500001 * (distinct[np.searchsorted(distinct, below) + 1] - below)


def _most_ordinary(codes: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> int:
    """The level that stands in for unseen ones, which the trees would send to an arbitrary side:
    the one whose mean outcome is most surely close to the overall mean."""
    totals = np.column_stack([np.bincount(codes, column) for column in sums.T])
    sizes = np.maximum(np.bincount(codes, weights), 1e-12)
    gaps = totals / sizes[:, None] - sums.sum(axis=0) / weights.sum()
    return int(np.argmin((gaps**2).sum(axis=1) + 0.5 / sizes))
