"""The fit that the three effect estimators share."""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._progress import progress
from skcausal_ling._threads import one_thread
from skcausal_ling.effects._analysis import Question, analyse, reference_place
from skcausal_ling.effects._nuisance import (
    Blend,
    FoldBlends,
    Nuisance,
    counterfactuals,
    cross_fit_blend,
    default_propensity,
    propensities,
)
from skcausal_ling.effects._results import Result
from skcausal_ling.effects._study import Study, Variable
from skcausal_ling.effects._tables import EffectTables, check_choice
from skcausal_ling.learners import (
    Split,
    SuperLearnerClassifier,
    Table,
    as_labels,
    as_numbers,
    check_frame,
    fit_classifier,
    is_quantity,
    library,
    make_splits,
    require_columns,
    split_off_groups,
    without_rows,
)

MAX_SUBGROUPS = 50

SHARED_PARAMETERS = """\
outcome_model : classifier, default=None
        Predicts the outcome from all columns. The default is a super learner of the quick library:
        two penalised logistic models and boosted trees.
    propensity_model : classifier, default=None
        Predicts a variable from the other columns. The default blends logistic models and boosted
        trees; under ``method="paper"`` it is a main-terms logistic model.
    cv : int or splitter, default=5
        Folds for cross-fitting. An integer gives stratified folds that keep groups together.
    pos_label : label, default=None
        The outcome whose probability is explained: by default the second in sorted order. It must
        be given if there are more than two, and is then compared with all the others.
    group_column : label or list of two labels, default=None
        Takes the groups from X; that column is then no covariate. Two columns (speaker and verb)
        give two-way clustered variances; the first sets the folds and the weighting.
    weighting : {"row", "group"}, default="row"
        Average over rows, or give each group the same weight as the paper does.
    method : {"robust", "paper"}, default="robust"
        ``"paper"`` is Chambaz and Desagulier's estimator as printed. Its intervals are too narrow
        where overlap is poor; use it only to replicate.
    by : label, default=None
        A column within whose levels the effects are also estimated; see ``subgroups``.
    n_jobs : int, default=None
        Number of parallel jobs. Results do not depend on it.
    random_state : int, RandomState or None, default=0
        Seeds the folds and any model that has no seed of its own.

    Attributes
    ----------
    classes_ : ndarray
        The labels of the outcome.
    pos_label_ : label
        The one that is explained.
    weights_ : Series
        The weight of each learner in the outcome model.
    outcome_predictions_ : DataFrame
        For each row with an outcome, ``observed`` (whether it is ``pos_label_``) and its
        ``probability``: held out, except under ``method="paper"``.
    flagged_columns_ : DataFrame
        Each ``column`` that is an id or free text or that gives the outcome away, the ``reason``,
        and whether it was ``set_aside``.
    n_groups_ : int
        The number of groups; without groups, of rows."""


def with_shared_parameters(cls: Any) -> Any:
    if cls.__doc__:
        # From Python 3.13 the compiler strips the indentation of docstrings.
        indented = "\n    {shared}" in cls.__doc__
        text = SHARED_PARAMETERS if indented else SHARED_PARAMETERS.replace("\n    ", "\n")
        cls.__doc__ = cls.__doc__.replace("{shared}", text)
    return cls


@dataclass(frozen=True)
class Task:
    """One variable's share of a fit, complete enough to run on another machine."""

    study: Study
    variable: Variable
    question: Question
    outcome: FoldBlends
    propensity_model: Any
    splits: list[Split]
    method: str
    by: Hashable | None
    seed: int

    def nuisance(self) -> Nuisance:
        study, variable = self.study, self.variable
        learners = default_propensity(self.method, variable.pool.max() + 1)
        if self.propensity_model is not None:
            learners = [("model", self.propensity_model)]
        return Nuisance(
            self.outcome.probabilities[:, study.positive],
            counterfactuals(study, variable, self.outcome),
            propensities(study, variable, learners, self.splits, self.seed),
        )

    def run(self, nuisance: Nuisance | None = None) -> Result:
        nuisance = nuisance or self.nuisance()
        robust = self.method == "robust"
        return analyse(self.study, self.variable, self.question, nuisance, robust, self.by)


class BaseEffect(EffectTables, ClassifierMixin, BaseEstimator):
    """Subclasses say which questions to ask; this class fits the models and has them answered."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    outcome_model: Any
    propensity_model: Any
    cv: Any
    pos_label: Any
    group_column: Any
    weighting: str
    method: str
    by: Hashable | None
    n_jobs: int | None
    random_state: Any

    def _questions(self, columns: list[Hashable]) -> tuple[list[Question], bool]:
        """What to estimate, and whether the user named those variables."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the models and target the effects.

        Parameters
        ----------
        X : DataFrame or array
            Strings, categories, booleans and numbers, with or without missing values.
        y : array-like
            The construction chosen. Rows where it is missing are left out, and counted.
        groups : array-like, default=None
            Ids of dependent rows, such as speakers; two columns for two-way clustering.
        """
        with one_thread():
            tasks, results = self._plan(X, y, groups)
            # A generator of results keeps only a few variables' predictions in memory at a time.
            parallel = Parallel(self.n_jobs, prefer="threads", return_as="generator")
            done = parallel(delayed(task.run)() for task in tasks)
            results |= {result.name: result for result in progress(done, "Effects", len(tasks))}
            self._store(list(results.values()))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The outcome model's probability of each of ``classes_``."""
        check_is_fitted(self)
        frame = check_frame(self, X, reset=False).iloc[:, self._positions]
        patterns, inverse = Table.encode(frame, self._columns).distinct()
        return self._predictor.predict(patterns)[inverse]

    def predict(self, X: Any) -> np.ndarray:
        """The outcome model's most probable label."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The outcome model's accuracy on the rows that have an outcome."""
        labels = as_labels(y)
        check_consistent_length(X, labels, sample_weight)
        known = ~pd.isna(labels)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(np.average(self.predict(X)[known] == labels[known], weights=weights))

    def _plan(self, X: Any, y: Any, groups: Any) -> tuple[list[Task], dict[Hashable, Result]]:
        """Check everything, fit the outcome models, and return the work that is left, with a
        result for every variable: final for those that have no task."""
        study, questions = self._study(X, y, groups)
        results, variables = {}, {}
        for question in questions:
            name = question.name
            results[name] = Result(name, _obstacle(study, name, X))
            if not results[name].note:
                variables[name] = self._variable(study, question)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        cv = without_rows(self.cv, study.has_outcome)
        splits = make_splits(cv, study.table, study.labels, study.groups, seed)
        everything = tuple(range(len(study.names)))
        needed = dict.fromkeys([everything, *(v.model_columns for v in variables.values())])
        fits = {columns: self._fit_outcome(study, columns, splits, seed) for columns in needed}
        self._record(study, *fits[everything])
        if self.method == "paper":
            splits = [(np.arange(len(study.labels)),) * 2]
        shared = self.propensity_model, splits, self.method, self.by, seed
        tasks = [
            Task(study, v, question, fits[v.model_columns][0], *shared)
            for question in questions
            if (v := variables.get(question.name))
        ]
        return tasks, results

    def _study(self, X: Any, y: Any, groups: Any) -> tuple[Study, list[Question]]:
        check_choice("weighting", self.weighting, ("row", "group"))
        check_choice("method", self.method, ("robust", "paper"))
        given = check_frame(self, X, reset=True)
        frame, codes = split_off_groups(given, groups, self.group_column)
        if codes is None and self.weighting == "group":
            raise ValueError(
                "weighting='group' needs groups, and fit got none. Pass groups to fit or, inside "
                "a search without metadata routing, set group_column."
            )
        questions, named = self._questions(list(frame.columns))
        by = [] if self.by is None else [self.by]
        if by and self.by in given and self.by not in frame:
            raise ValueError(f"by={self.by!r} is the group column. Pass the groups to fit instead.")
        require_columns(by, frame.columns, "by")
        if by and frame[self.by].nunique() > MAX_SUBGROUPS:
            raise ValueError(f"by={self.by!r} has over {MAX_SUBGROUPS} values. Cut it into ranges.")
        for question in questions:
            _check_question(question, frame)
        kinds = {question.name: question.kind for question in questions}
        keep = [*by, *(question.name for question in questions if named)]
        study = Study.build(frame, y, codes, self.pos_label, self.weighting, kinds, keep)
        for name, flag in study.flags.items():
            action = (
                "It was set aside."
                if flag.set_aside
                else "If so, drop it: it distorts every effect."
            )
            warnings.warn(f"Column {name!r} {flag.reason}. {action}", stacklevel=4)
        self._positions = given.columns.get_indexer(study.names)
        return study, questions

    def _variable(self, study: Study, question: Question) -> Variable:
        adjust = study.names if question.adjust is None else [*question.adjust, self.by]
        variable = Variable.build(study, question.name, adjust, pooled=self.method == "robust")
        if not variable.is_curve:
            reference_place(variable, question.reference)
        elif question.reference is not None:
            raise ValueError(
                f"{question.name!r} is numeric and gets a curve, which has no reference. "
                "List it in `categorical` to compare its values as levels."
            )
        return variable

    def _fit_outcome(
        self, study: Study, columns: tuple[int, ...], splits: list[Split], seed: int
    ) -> tuple[FoldBlends, Blend]:
        """The outcome models of the folds, and the one fitted to all rows."""
        learners = dict(library())
        if self.outcome_model is not None:
            learners = {type(self.outcome_model).__name__: self.outcome_model}
        table = study.table.select(columns)
        data = table, study.labels, len(study.classes), study.weights(), study.groups
        if self.method == "robust" or len(learners) > 1:
            fit = cross_fit_blend(list(learners.items()), *data, splits, seed, self.n_jobs)
            names, mix = fit.names, np.mean([blend.weights for _, blend in fit.folds], axis=0)
        else:
            names, mix = list(learners), np.ones(1)
        whole = Blend([fit_classifier(learners[name], *data, seed) for name in names], mix)
        if self.method == "paper":
            fit = FoldBlends(names, [(np.arange(len(table)), whole)], whole.predict(table))
        return fit, whole

    def _record(self, study: Study, fit: FoldBlends, whole: Blend) -> None:
        self._predictor, self._columns = whole, study.table.columns
        self.classes_, self.pos_label_ = study.classes, study.classes.tolist()[study.positive]
        self.weights_ = pd.Series(whole.weights, index=fit.names)
        if isinstance(model := whole.models[0].estimator, SuperLearnerClassifier):
            self.weights_ = model.weights_
        self.n_groups_ = int(study.clusters[:, 0].max() + 1)
        self.outcome_predictions_ = pd.DataFrame(
            {"observed": study.y > 0, "probability": fit.probabilities[:, study.positive]}
        )
        self.flagged_columns_ = pd.DataFrame(
            [(name, flag.reason, flag.set_aside) for name, flag in study.flags.items()],
            columns=["column", "reason", "set_aside"],
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_results")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _check_question(question: Question, frame: pd.DataFrame) -> None:
    check_choice("estimand", question.estimand, ("average", "overlap"))
    check_choice("log", question.log, (None, True, False))
    degree = question.degree
    if degree is not None and not (isinstance(degree, Integral) and 1 <= degree <= 10):
        raise ValueError(f"degree={degree!r} must be None or a whole number from 1 to 10.")
    if question.adjust is not None:
        if not pd.api.types.is_list_like(question.adjust):
            raise ValueError(f"adjust={question.adjust!r} must be a list of columns.")
        require_columns(question.adjust, frame.columns, "adjust")
    column = frame[question.name]
    measured = column.dtype.kind == "f" and column.nunique() > 20
    if question.kind == "factor" and measured and (as_numbers(column) % 1 > 0).any():
        raise ValueError(f"{question.name!r} holds real numbers. Use MSMTMLE for its curve.")
    if question.kind == "curve" and not is_quantity(column):
        raise ValueError(f"{question.name!r} is not numeric. Use TMLEEffect for its levels.")


def _obstacle(study: Study, name: Hashable, X: Any) -> str:
    """Why a variable gets no analysis at all, if so."""
    if name not in study.names:
        return f"set aside: the column {study.flags[name].reason}"
    # SemanticClassesCV.fit_transform leaves this mark on the frame that it returns.
    if name in getattr(X, "attrs", {}).get("chosen_by_outcome", ()):
        return (
            "not tested: its classes were chosen by this outcome on these rows. Choose them on "
            "half of the words and estimate on the others, or fix them with SemanticClasses"
        )
    return "" if study.frame[name].nunique() > 1 else "not identified: it never varies"
