"""What the learners on mixed tables share: checking input, encoding, merging equal rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Self
from uuid import uuid4

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skcausal_ling._threads import one_thread
from skcausal_ling.learners._blocks import row_blocks
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._families import softmax
from skcausal_ling.roles import as_frame, as_labels, check_weights

_BATCH_ROWS = 50_000


def check_frame(estimator: BaseEstimator, X: Any, reset: bool) -> pd.DataFrame:
    """``X`` as a frame, its width and column names recorded or checked against ``fit``'s."""
    frame = as_frame(X)
    validate_data(estimator, frame, reset=reset, skip_check_array=True)
    return frame


def _check_outcome(y: Any, n_rows: int) -> np.ndarray:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y = as_labels(y)
    check_consistent_length(np.empty(n_rows), y)
    if pd.isna(y).any():
        raise ValueError(f"y contains NaN: {pd.isna(y).sum()} labels are missing. Drop those rows.")
    return y


def check_numbers(y: Any, n_rows: int) -> np.ndarray:
    """A numeric outcome, as floats."""
    y = _check_outcome(y, n_rows)
    if y.dtype.kind in "OU" and np.isnan(pd.to_numeric(y, errors="coerce")).any():
        raise ValueError("A regressor needs numbers in y. For labels, use a classifier.")
    return check_array(y, dtype=float, ensure_2d=False, input_name="y")


def check_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's place among them."""
    y = _check_outcome(y, n_rows)
    if y.dtype == object:
        y = pd.Series(y).infer_objects().to_numpy()
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def class_counts(
    table: Table, y: np.ndarray, weights: np.ndarray, n_classes: int
) -> tuple[Table, np.ndarray]:
    """The distinct rows that have weight, and the weight of each class in each of them."""
    patterns, inverse = table.distinct()
    counts = np.bincount(inverse * n_classes + y, weights, len(patterns) * n_classes)
    counts = counts.reshape(-1, n_classes)
    used = np.flatnonzero(counts.any(axis=1))
    return patterns.take(used), counts[used]


class Means(NamedTuple):
    """A numeric outcome in distinct rows, standardised as ``(y - centre) / spread``."""

    y: np.ndarray
    weights: np.ndarray
    within: float  # the sum of squares around the rows' means
    centre: float
    spread: float


def row_means(table: Table, y: np.ndarray, weights: np.ndarray) -> tuple[Table, Means]:
    """The distinct rows that have weight, and the outcome in them."""
    centre = np.average(y, weights=weights)
    spread = np.average((y - centre) ** 2, weights=weights) ** 0.5 or 1.0
    y = (y - centre) / spread
    patterns, inverse = table.distinct()
    totals = np.bincount(inverse, weights)
    means = np.bincount(inverse, weights * y) / np.where(totals > 0, totals, 1)
    used, within = np.flatnonzero(totals), weights @ (y - means[inverse]) ** 2
    return patterns.take(used), Means(means[used], totals[used], within, centre, spread)


def predict_in_batches(
    predict: Callable[[Table], np.ndarray], table: Table, j: int, values: np.ndarray
) -> np.ndarray:
    """``predict(table.varied(j, values))``, without holding all those rows at once."""
    batches = row_blocks(len(table), len(values), _BATCH_ROWS)
    return np.concatenate([predict(table.take(rows).varied(j, values)) for rows in batches])


class TableModel(BaseEstimator):
    """A model that learns from the distinct rows of an encoded table.

    Ensembles call ``fit_table``, ``predict_table`` and ``predict_varied`` directly, so that a
    table is checked and encoded once however many models see it.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a table of strings, categories, booleans and numbers, missing values and all."""
        return self._fit_frame(check_frame(self, X, True), y, sample_weight, None)

    def fit_table(
        self,
        table: Table,
        y: np.ndarray,
        n_classes: int | None,
        weights: np.ndarray,
        groups: np.ndarray | None,
    ) -> None:
        """Learn from encoded rows. ``y`` has class codes, or numbers if ``n_classes`` is None."""
        if n_classes is None:
            self.fit_means(*row_means(table, y, weights))
        else:
            self.fit_counts(*class_counts(table, y, weights, n_classes))

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        """Learn from distinct encoded rows; ``counts[i, k]`` is the weight of class k in row i."""
        raise NotImplementedError

    def fit_means(self, table: Table, means: Means) -> None:
        """Learn a numeric outcome from distinct encoded rows."""
        raise NotImplementedError

    def predict_table(self, table: Table) -> np.ndarray:
        """Predictions for encoded rows: a column for each class, or one for a number."""
        raise NotImplementedError

    def predict_varied(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        """Predict ``table.varied(j, values)``, which some models can do without building it.

        They start from their scores for ``table`` itself, which it keeps: so pass the same object
        for every column.
        """
        return predict_in_batches(self.predict_table, table, j, values)

    def _fit_frame(
        self, frame: pd.DataFrame, y: Any, sample_weight: Any, groups: np.ndarray | None
    ) -> Self:
        y, n_classes = self._learn_outcome(y, len(frame))
        weights = check_weights(sample_weight, len(frame))
        table = Table.learn(frame, weights, self._label_columns())
        self.columns_ = table.columns
        with one_thread():
            self.fit_table(table, y, n_classes, weights, groups)
        return self

    def _label_columns(self) -> list[Hashable]:
        """The columns that hold labels even if these are numbers."""
        return []

    def _learn_outcome(self, y: Any, n_rows: int) -> tuple[np.ndarray, int | None]:
        raise NotImplementedError

    def _predict_frame(self, X: Any) -> np.ndarray:
        patterns, inverse = self._encode(X).distinct()
        return self.predict_table(patterns)[inverse]

    def _encode(self, X: Any) -> Table:
        check_is_fitted(self, "columns_")
        return Table.encode(self._covariates(check_frame(self, X, reset=False)), self.columns_)

    def _covariates(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


class TableClassifier(ClassifierMixin, TableModel):
    """A `TableModel` of two or more labels."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of ``classes_``."""
        return self._predict_frame(X)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _learn_outcome(self, y: Any, n_rows: int) -> tuple[np.ndarray, int | None]:
        classes, labels = check_labels(y, n_rows)
        if len(classes) < 2:
            raise ValueError(f"y has one class only, {classes.tolist()}; it needs two or more.")
        self.classes_ = classes
        return labels, len(classes)


class TableRegressor(RegressorMixin, TableModel):
    """A `TableModel` of a number."""

    def predict(self, X: Any) -> np.ndarray:
        """The expected outcome."""
        return self._predict_frame(X)[:, 0]

    def _learn_outcome(self, y: Any, n_rows: int) -> tuple[np.ndarray, int | None]:
        return check_numbers(y, n_rows), None


class ScoringModel(TableModel):
    """A model whose predictions are a function of scores that add up: terms, or trees."""

    _units: tuple[float, float] | None  # a numeric outcome's centre and spread

    def predict_table(self, table: Table) -> np.ndarray:
        return self._from_scores(self._table_scores(table))

    def predict_varied(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        scores = self._table_scores(table)[:, None] + self._change(table, j, values)
        return self._from_scores(scores.reshape(-1, scores.shape[2]))

    def fit_table(self, *training: Any) -> None:
        self._fit_id = uuid4()  # what a table keeps this fit's scores under
        super().fit_table(*training)

    def _scores(self, table: Table) -> np.ndarray:
        """A column for each class, or one for a number or for the second of two classes."""
        raise NotImplementedError

    def _change(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        """What setting column ``j`` to each value adds to the scores: (rows, values, scores)."""
        raise NotImplementedError

    def _table_scores(self, table: Table) -> np.ndarray:
        if self._fit_id not in table.scores:
            blocks = row_blocks(len(table), 1, _BATCH_ROWS)
            scores = [self._scores(table.take(rows)) for rows in blocks]
            table.scores[self._fit_id] = np.concatenate(scores)
        return table.scores[self._fit_id]

    def _from_scores(self, scores: np.ndarray) -> np.ndarray:
        if self._units is not None:
            return self._units[0] + self._units[1] * scores
        if scores.shape[1] > 1:
            return softmax(scores)[0]
        p = expit(scores[:, 0])
        return np.array([1 - p, p]).T
