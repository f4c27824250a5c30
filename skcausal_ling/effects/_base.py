"""The fit that the three effect estimators share."""

from __future__ import annotations

import warnings
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import r2_score
from sklearn.utils import RegressorTags, Tags, check_consistent_length, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._provenance import coding_of
from skcausal_ling._threads import one_thread
from skcausal_ling.effects._analysis import UNREMARKABLE, Analysis
from skcausal_ling.effects._inquiry import Options
from skcausal_ling.effects._questions import EffectQuestions
from skcausal_ling.effects._study import Study
from skcausal_ling.effects._tables import check_choice
from skcausal_ling.learners import Table, check_frame
from skcausal_ling.roles import Roles, as_labels, assign_roles


class BaseEffect(EffectQuestions, ClassifierMixin, BaseEstimator):
    """Subclasses say which variables to report; this class fits the models and targets them."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    outcome_model: Any
    propensity_model: Any
    cv: Any
    pos_label: Any
    outcome_type: str | None
    group_column: Any
    priming: Any
    weighting: str
    method: str
    by: Any
    n_jobs: int | None
    random_state: Any

    def _question(self, frame: pd.DataFrame) -> tuple[dict[str, Any], Options]:
        """The arguments of `assign_roles` that name columns, and what is asked of them."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit the models and target the effects.

        Parameters
        ----------
        X : DataFrame or array
            Strings, categories, booleans, numbers and dates, with or without missing values.
        y : array-like
            Two or more labels, ordered labels, or numbers. Rows where it is missing are left out,
            and counted.
        groups : array-like, default=None
            Ids of speakers or texts; two columns if they are crossed, as with participants and
            items. They are adjusted for, and the intervals allow for their being a sample.
        sample_weight : array-like, default=None
            How many rows each row stands for.
        """
        check_choice("weighting", self.weighting, ("row", "group"))
        check_choice("method", self.method, ("robust", "paper"))
        named, options = self._question(check_frame(self, X, reset=True))
        _check_options(options)
        shared = ("group_column", "priming", "by", "pos_label", "outcome_type")
        named |= {name: getattr(self, name) for name in shared}
        roles = assign_roles(X, y, groups=groups, sample_weight=sample_weight, **named)
        if self.weighting == "group" and not roles.groups:
            raise ValueError(
                "weighting='group' needs groups, and fit got none. Pass groups to fit or, inside "
                "a search without metadata routing, set group_column."
            )
        _warn(roles)
        settings = ("outcome_model", "propensity_model", "cv", "weighting", "method", "n_jobs")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        with one_thread():
            study = Study(roles, seed=seed, **{name: getattr(self, name) for name in settings})
            analysis = Analysis(study, options, with_set_aside=named["variables"] is None)
            study.release()
            self._record(study)
        self._analysis, self.coding_ = analysis, coding_of(X)
        return self

    def _is_numeric(self) -> bool:
        return getattr(self, "outcome_type_", self.outcome_type) == "numeric"

    @available_if(lambda self: not self._is_numeric())
    def predict_proba(self, X: Any) -> np.ndarray:
        """The outcome model's probability of each of ``classes_``."""
        return self._predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """The outcome model's most probable label, or its prediction of a numeric outcome."""
        predicted = self._predict(X)
        return predicted[:, 0] if self._is_numeric() else self.classes_[predicted.argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The outcome model's accuracy, or R² for a number, on the rows that have an outcome."""
        labels = as_labels(y)
        check_consistent_length(X, labels, sample_weight)
        known = ~pd.isna(labels)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        predicted, labels = self.predict(X)[known], labels[known]
        if self._is_numeric():
            return float(r2_score(labels, predicted, sample_weight=weights))
        return float(np.average(predicted == labels, weights=weights))

    def _predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = self.study_roles_.prepare(check_frame(self, X, reset=False))
        patterns, inverse = Table.encode(frame, self._analysis.study.table.columns).distinct()
        return self._predictor.predict(patterns)[inverse]

    def _record(self, study: Study) -> None:
        roles, folds = study.roles, study.model(study.columns)
        self._predictor = whole = study.whole_model()
        self.study_roles_, self.roles_ = roles, roles.frame()
        self.outcome_name_, self.outcome_type_ = roles.outcome, roles.outcome_type
        self.classes_, self.group_names_ = roles.classes, roles.group_names
        self.pos_label_ = None if roles.positive is None else roles.classes.tolist()[roles.positive]
        inner = getattr(whole.models[0].estimator, "weights_", None)
        is_nested = len(whole.models) == 1 and isinstance(inner, pd.Series)
        self.weights_ = inner if is_nested else pd.Series(whole.weights, index=folds.names)
        self.n_rows_, self.n_groups_ = round(roles.weights.sum()), study.cells.n_groups()
        heldout = folds.heldout[np.unique(study.source, return_index=True)[1]]
        self.outcome_predictions_ = study.outcome.predictions(heldout)
        self.scores_ = pd.Series(study.outcome.scores(heldout), dtype=float)
        self.flagged_columns_ = pd.DataFrame(
            [(name, flag.reason, flag.set_aside, flag.code) for name, flag in roles.flags.items()],
            columns=["column", "reason", "set_aside", "code"],
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_analysis")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        if self._is_numeric():
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        return tags


def _check_options(options: Options) -> None:
    check_choice("estimand", options.estimand, ("average", "overlap"))
    check_choice("log", options.log, (None, True, False))
    degree = options.degree
    if degree is not None and not (isinstance(degree, Integral) and 1 <= degree <= 10):
        raise ValueError(f"degree={degree!r} must be None or a whole number from 1 to 10.")


def _warn(roles: Roles) -> None:
    """Warn of the columns that were set aside or are suspect, and of cells that look mistyped."""
    actions = {"strong_predictor": " If so, drop it; sensitivity() shows what that changes."}
    for name, flag in roles.flags.items():
        if flag.code not in (*UNREMARKABLE, "constant", "chosen_by_outcome"):
            action = " It was set aside." if flag.set_aside else actions.get(flag.code, "")
            warnings.warn(f"Column {name!r} {flag.reason}.{action}", stacklevel=3)
    for name, remarks in roles.remarks.items():
        for remark in (remark for remark in remarks if remark.code == "strays"):
            warnings.warn(f"Column {name!r} {remark.reason}. Are those slips?", stacklevel=3)
