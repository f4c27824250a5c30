"""What the classifiers on mixed tables share: checking input, encoding, merging equal rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skcausal_ling._threads import one_thread
from skcausal_ling.learners._blocks import row_blocks
from skcausal_ling.learners._encoding import Table, as_frame

_BATCH_ROWS = 50_000


def check_frame(estimator: BaseEstimator, X: Any, reset: bool) -> pd.DataFrame:
    """``X`` as a frame, its width and column names recorded or checked against ``fit``'s."""
    frame = as_frame(X)
    validate_data(estimator, frame, reset=reset, skip_check_array=True)
    return frame


def as_labels(y: Any) -> np.ndarray:
    """One column of labels. Beside a gap they are objects: numpy would make it the word "nan"."""
    if isinstance(y, list | tuple | pd.Series) and np.any(pd.isna(np.array(y, dtype=object))):
        y = np.array(y, dtype=object)
    return column_or_1d(y, warn=True)


def check_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's place among them."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y = as_labels(y)
    check_consistent_length(np.empty(n_rows), y)
    if pd.isna(y).any():
        raise ValueError(f"y contains NaN: {pd.isna(y).sum()} labels are missing. Drop those rows.")
    if y.dtype == object:
        y = pd.Series(y).infer_objects().to_numpy()
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must be finite, not negative, and not all zero weights.")
    return weights


def class_counts(
    table: Table, y: np.ndarray, weights: np.ndarray, n_classes: int
) -> tuple[Table, np.ndarray]:
    """The distinct rows that have weight, and the weight of each class in each of them."""
    patterns, inverse = table.distinct()
    counts = np.bincount(inverse * n_classes + y, weights, len(patterns) * n_classes)
    counts = counts.reshape(-1, n_classes)
    used = np.flatnonzero(counts.any(axis=1))
    return patterns.take(used), counts[used]


def predict_in_batches(
    predict: Callable[[Table], np.ndarray], table: Table, j: int, values: np.ndarray
) -> np.ndarray:
    """``predict(table.varied(j, values))``, without holding all those rows at once."""
    batches = row_blocks(len(table), len(values), _BATCH_ROWS)
    return np.concatenate([predict(table.take(rows).varied(j, values)) for rows in batches])


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that learns from the distinct rows of an encoded table.

    Subclasses write ``predict_table``, and ``fit_counts`` or, if they need the single rows,
    ``fit_table``. Ensembles call these directly, so that a table is checked and encoded once
    however many models see it.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a table of strings, categories, booleans and numbers, missing values and all."""
        table, labels, weights = self._learn_table(check_frame(self, X, True), y, sample_weight)
        with one_thread():
            self.fit_table(table, labels, len(self.classes_), weights, None)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of ``classes_``."""
        patterns, inverse = self._encode(X).distinct()
        return self.predict_table(patterns)[inverse]

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def fit_table(
        self,
        table: Table,
        y: np.ndarray,
        n_classes: int,
        weights: np.ndarray,
        groups: np.ndarray | None,
    ) -> None:
        """Learn from encoded rows, with class codes ``y`` and group codes."""
        self.fit_counts(*class_counts(table, y, weights, n_classes))

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        """Learn from distinct encoded rows; ``counts[i, k]`` is the weight of class k in row i."""
        raise NotImplementedError

    def predict_table(self, table: Table) -> np.ndarray:
        """Probabilities for encoded rows, one column for each column of ``counts``."""
        raise NotImplementedError

    def predict_varied(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        """Predict ``table.varied(j, values)``, which some models can do without building it."""
        return predict_in_batches(self.predict_table, table, j, values)

    def _learn_table(
        self, frame: pd.DataFrame, y: Any, sample_weight: Any
    ) -> tuple[Table, np.ndarray, np.ndarray]:
        """Set ``classes_`` and ``columns_``; return the encoded rows, class codes and weights."""
        classes, labels = check_labels(y, len(frame))
        if len(classes) < 2:
            raise ValueError(f"y has one class only, {classes.tolist()}; it needs two or more.")
        weights = check_weights(sample_weight, len(frame))
        table = Table.learn(frame, weights)
        self.classes_, self.columns_ = classes, table.columns
        return table, labels, weights

    def _encode(self, X: Any) -> Table:
        check_is_fitted(self, "columns_")
        return Table.encode(self._covariates(check_frame(self, X, reset=False)), self.columns_)

    def _covariates(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
