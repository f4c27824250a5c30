"""Gradient-boosted trees, sized to the table."""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from skcausal_ling.learners._base import TableClassifier
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._leaves import scores_by_value

# Below these, LightGBM predicts a varied table sooner than its trees can be taken apart.
_MANY_VALUES, _MANY_ROWS = 16, 50_000


class BoostingClassifier(TableClassifier):
    """LightGBM on the distinct rows of a mixed table, with trees that grow with the data.

    Parameters
    ----------
    n_estimators : int, default=120
        Rounds of boosting.
    learning_rate : float, default=0.08
        Shrinkage of each round.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"recipient": ["pronoun", "noun"] * 50})
    >>> BoostingClassifier().fit(X, ["DO", "PD"] * 50).predict(X[:2]).tolist()
    ['DO', 'PD']
    """

    def __init__(self, n_estimators: int = 120, learning_rate: float = 0.08) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        import lightgbm  # loaded here: it would slow the import of every other estimator

        if self.n_estimators < 1 or self.learning_rate <= 0:
            raise ValueError(f"n_estimators and learning_rate must be positive in {self!r}.")
        rows, labels = np.nonzero(counts)
        n_classes = counts.shape[1]
        row = min(len(rows) / counts.sum(), 1)  # one original row, as LightGBM counts
        params = {
            "objective": "binary" if n_classes == 2 else "multiclass",
            "num_class": 1 if n_classes == 2 else n_classes,
            "learning_rate": self.learning_rate,
            "num_leaves": int(np.clip(np.sqrt(counts.sum()) / 7, 4, 48)),
            # One row here may stand for many, so sizes are limited by weight and not by count.
            "min_data_in_leaf": 0,
            "min_data_in_bin": 1,
            "min_data_per_group": int(np.ceil(10 * row)),
            "cat_smooth": 10 * row,
            "min_sum_hessian_in_leaf": 1.0,
            "lambda_l2": 3.0,
            "max_bin": 63,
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
            table.values[rows],
            labels,
            weight=counts[rows, labels],
            categorical_feature=factors,
            params=params,
        )
        self.booster_ = lightgbm.train(params, data, self.n_estimators, keep_training_booster=True)
        self.booster_.free_dataset()
        self.stand_ins_ = {
            j: _most_ordinary(table.values[:, j].astype(np.intp), counts)
            for j, column in enumerate(table.columns)
            if not column.is_numeric
        }

    def predict_table(self, table: Table) -> np.ndarray:
        p = np.asarray(self.booster_.predict(self._matrix(table), num_threads=1))
        return np.column_stack([1 - p, p]) if p.ndim == 1 else p

    def predict_varied(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        few = len(values) < _MANY_VALUES or len(values) * len(table) < _MANY_ROWS
        if few or self.booster_.num_model_per_iteration() > 1:
            return super().predict_varied(table, j, values)
        levels = self._matrix(table.take(slice(1)).varied(j, values))[:, j]
        p = expit(scores_by_value(self.booster_, self._matrix(table), j, levels).ravel())
        return np.column_stack([1 - p, p])

    def _matrix(self, table: Table) -> np.ndarray:
        values = table.values.copy()
        for j, level in self.stand_ins_.items():
            values[values[:, j] >= table.columns[j].known, j] = level
        return values


def _most_ordinary(codes: np.ndarray, counts: np.ndarray) -> int:
    """The level that stands in for unseen ones, which the trees would send to an arbitrary side:
    the one whose class shares are most surely close to the overall ones."""
    totals = np.column_stack([np.bincount(codes, column) for column in counts.T])
    sizes = np.maximum(totals.sum(axis=1), 1e-12)
    gaps = totals / sizes[:, None] - counts.sum(axis=0) / counts.sum()
    return int(np.argmin((gaps**2).sum(axis=1) + 0.5 / sizes))
