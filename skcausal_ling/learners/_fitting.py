"""Fit any classifier or regressor to an encoded table, with weights and groups."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from pandas.api.types import is_list_like
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from skcausal_ling._threads import one_thread
from skcausal_ling.learners._base import (
    TableModel,
    class_counts,
    predict_in_batches,
)
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._folds import make_splits

# These hand their parts every row, in order.
_SAME_ROWS = (Pipeline, FeatureUnion, ColumnTransformer, VotingClassifier)


@dataclass(frozen=True)
class Fitted:
    """A fitted learner. It predicts a column for every class, seen or not, or one for a number."""

    estimator: Any  # None if training saw a single class
    classes: np.ndarray  # the columns that the estimator predicts
    n_classes: int | None

    def predict(self, table: Table) -> np.ndarray:
        model = self.estimator
        if model is None:
            return self._all_columns(np.ones((len(table), 1)))
        if _reads_tables(model):
            return self._all_columns(model.predict_table(table))
        predict = model.predict_proba if self.n_classes else model.predict
        return self._all_columns(np.reshape(predict(_input(model, table)), (len(table), -1)))

    def predict_varied(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        if _reads_tables(self.estimator):
            return self._all_columns(self.estimator.predict_varied(table, j, values))
        return predict_in_batches(self.predict, table, j, values)

    def _all_columns(self, seen: np.ndarray) -> np.ndarray:
        if not np.isfinite(seen).all():
            raise ValueError(f"{type(self.estimator).__name__} gave NaN for a prediction.")
        if seen.shape[1] == len(self.classes) == (self.n_classes or 1):
            return seen.astype(float, copy=False)
        predictions = np.zeros((len(seen), self.n_classes or 1))
        predictions[:, self.classes] = seen
        return predictions


def check_learner(estimator: Any, n_classes: int | None) -> None:
    """Raise unless the estimator gives probabilities or, with no classes, numbers."""
    if n_classes is None:
        if is_classifier(estimator) or not hasattr(estimator, "predict"):
            raise TypeError(f"{estimator!r} is no regressor, but the outcome is a number.")
        return
    # A stack with the default final step gains the method when it is fitted.
    is_stack = isinstance(estimator, StackingClassifier) and estimator.final_estimator is None
    if not (is_stack or hasattr(estimator, "predict_proba")):
        raise TypeError(
            f"{estimator!r} has no predict_proba. Use a classifier that gives probabilities, "
            "or wrap this one in CalibratedClassifierCV."
        )


def fit_learner(
    estimator: BaseEstimator,
    table: Table,
    y: np.ndarray,
    n_classes: int | None,
    weights: np.ndarray,
    groups: np.ndarray | None,
    seed: int,
) -> Fitted:
    """Fit a clone to class codes ``y``, or to numbers if ``n_classes`` is None.

    Any ``random_state`` left at None becomes ``seed``.
    """
    check_learner(estimator, n_classes)
    if not weights.all():
        kept = weights > 0
        table, y, weights = table.take(kept), y[kept], weights[kept]
        groups = None if groups is None else groups[kept]
    if n_classes is None:
        classes, y = np.arange(1), y.astype(float, copy=False)
    else:
        classes = np.flatnonzero(np.bincount(y))
        y = np.searchsorted(classes, y)
        if len(classes) == 1:
            return Fitted(None, classes, n_classes)
    model = clone(estimator)
    unseeded = [k for k, v in model.get_params().items() if _is_seed(k) and v is None]
    model.set_params(**dict.fromkeys(unseeded, seed))
    names = [column.name for column in table.columns]
    if groups is not None and getattr(model, "group_column", None) not in [None, *names]:
        model.set_params(group_column=None)  # the caller has already turned it into groups
    with one_thread(), config_context(enable_metadata_routing=False):
        if _reads_tables(model):
            model.fit_table(table, y, n_classes and len(classes), weights, groups)
        else:
            _fit_rows(model, table, y, weights, groups, seed)
    return Fitted(model, classes, n_classes)


def _fit_rows(
    model: Any,
    table: Table,
    y: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray | None,
    seed: int,
) -> None:
    if _sums_over_rows(model):
        patterns, counts = class_counts(table, y, weights, y.max() + 1)
        rows, y = np.nonzero(counts)
        table, weights = patterns.take(rows), counts[rows, y]
    final, prefix = _final_step(model)
    params: dict[str, np.ndarray] = {}
    if (weights != 1).any() and _takes_weights(final):
        params[prefix + _weight_name(final)] = weights
    elif (weights != weights[0]).any():
        warnings.warn(
            f"{type(final).__name__} takes no sample_weight, so it was fitted to rows "
            "redrawn in proportion to their weights.",
            stacklevel=2,
        )
        rows = _redraw(y, weights, seed)
        table, y, groups = table.take(rows), y[rows], None if groups is None else groups[rows]
    if groups is not None and groups.ndim > 1 and not isinstance(final, TableModel):
        groups = groups[:, 0]  # scikit-learn knows one kind of group
    if groups is not None and has_fit_parameter(final, "groups"):
        params[prefix + "groups"] = groups
    elif groups is not None:
        _group_inner_folds(model, table, y, groups, seed)
    model.fit(_input(model, table), y, **params)


def _group_inner_folds(
    model: Any, table: Table, y: np.ndarray, groups: np.ndarray, seed: int
) -> None:
    """Give grouped folds to every part that cross-validates on all the rows; name the others."""
    parts = {"": model} | {f"{name}__": part for name, part in _parts(model).items()}
    for path, part in parts.items():
        if "cv" not in part.get_params(deep=False):
            continue
        above = [other for prefix, other in parts.items() if path != prefix == path[: len(prefix)]]
        # TargetEncoder's cv may have to be a number.
        if all(isinstance(a, _SAME_ROWS) for a in above) and not isinstance(part, TargetEncoder):
            folds = part.cv if isinstance(part.cv, Integral) else getattr(part.cv, "n_splits", 5)
            part.set_params(cv=make_splits(folds, table, y, groups, seed))
        else:
            warnings.warn(
                f"The folds of {type(part).__name__} cannot be made to keep groups together, so "
                "it may overfit. The outer folds, which judge it, do keep them together.",
                stacklevel=2,
            )


def _parts(model: Any) -> dict[str, Any]:
    """The estimators nested in a model, at any depth."""
    return {name: p for name, p in model.get_params().items() if isinstance(p, BaseEstimator)}


def _sums_over_rows(model: Any) -> bool:
    """Whether equal rows can be merged into one weighted row with no change to the fit."""
    plain = type(model) is LogisticRegression and model.class_weight is None
    return plain and model.solver in ("lbfgs", "newton-cg", "newton-cholesky")


def _reads_tables(model: Any) -> bool:
    """Whether a model can take encoded rows as they are, with no column to set aside."""
    return isinstance(model, TableModel) and getattr(model, "group_column", None) is None


def _is_seed(parameter: str) -> bool:
    return parameter.rpartition("__")[2] == "random_state"


def _final_step(model: Any) -> tuple[Any, str]:
    """The estimator at the end of any pipelines, and the prefix of its fit parameters."""
    prefix = ""
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return model, prefix


def _searched(model: Any) -> Any:
    """The estimator inside a grid or randomised search, or None."""
    return model.estimator if hasattr(model, "refit") and hasattr(model, "estimator") else None


def _takes_weights(final: Any) -> bool:
    inner = _searched(final)
    if inner is not None:
        return _takes_weights(_final_step(inner)[0])
    return has_fit_parameter(final, "sample_weight")


def _weight_name(final: Any) -> str:
    inner = _searched(final)
    return ("" if inner is None else _final_step(inner)[1]) + "sample_weight"


def _redraw(y: np.ndarray, weights: np.ndarray, seed: int) -> np.ndarray:
    """Systematic resampling, which also keeps a row of every class."""
    rng = np.random.default_rng(seed)
    # Evenly spaced marks would keep time with any rhythm in the rows, hence the shuffle.
    order = np.lexsort((rng.random(len(y)), y))
    marks = (np.arange(len(y)) + rng.random()) / len(y)
    rows = order.take(np.searchsorted(weights[order].cumsum() / weights.sum(), marks), mode="clip")
    lost = y[:0] if y.dtype.kind == "f" else np.setdiff1d(y, y[rows])
    return np.concatenate([rows, [np.argmax(y == k) for k in lost]]).astype(int)


def _input(model: Any, table: Table) -> Any:
    return table.frame() if _encodes_for_itself(model) else table.one_hot()


def _encodes_for_itself(model: Any) -> bool:
    """Whether any part of a model picks columns or takes strings, and so wants the frame."""
    return any(
        hasattr(part, "transformers")
        or hasattr(part, "categories")
        or is_list_like(getattr(part, "categorical_features", None))
        or (isinstance(part, BaseEstimator) and get_tags(part).input_tags.string)
        for part in (model, *_parts(model).values())
    )
