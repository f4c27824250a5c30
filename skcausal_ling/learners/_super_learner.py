"""The super learner: the convex combination of learners with the least cross-validated risk."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.learners._base import TableClassifier, TableModel, TableRegressor, check_frame
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._fitting import Fitted
from skcausal_ling.learners._folds import Split, make_splits, split_off_groups
from skcausal_ling.learners._libraries import LIBRARIES, library
from skcausal_ling.learners._simplex import LOSSES, risk, simplex_weights
from skcausal_ling.learners._stacking import cross_fit, fit_each

_NAMES = {"classification": LIBRARIES, "regression": ("default",)}


class _SuperLearner(TableModel):
    """All but the parameters, for the classifier and the regressor."""

    __metadata_request__fit: ClassVar = {"groups": True}
    _task: str
    learners: Any
    cv: Any
    loss: str
    group_column: Any
    n_jobs: int | None
    random_state: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Cross-validate, weigh and fit the learners.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_columns)
        y : array of shape (n_rows,)
            Two or more labels for the classifier, and numbers for the regressor.
        sample_weight : array of shape (n_rows,), optional
            Weighs the rows in the learners and in the risk. A weight of 2 counts as two rows.
        groups : array of shape (n_rows,) or (n_rows, 2), optional
            Rows with one id stay in one fold. A missing id is a group of one. With two columns,
            such as participants and items, a row is predicted from rows that share neither.
        """
        frame = check_frame(self, X, reset=True)
        frame, codes = split_off_groups(frame, groups, self.group_column)
        if codes is not None and codes.shape[1] == 1:
            codes = codes[:, 0]
        return self._fit_frame(frame, y, sample_weight, codes)

    def fit_table(
        self,
        table: Table,
        y: np.ndarray,
        n_classes: int | None,
        weights: np.ndarray,
        groups: np.ndarray | None,
    ) -> None:
        if self.loss not in LOSSES:
            raise ValueError(f"loss must be one of {LOSSES}, got {self.loss!r}.")
        learners = self._checked_learners()
        rng = check_random_state(self.random_state)
        seed = rng.randint(2**31 - 1)
        splits = make_splits(self.cv, table, y, groups, rng)
        if not all(weights[train].any() for train, _ in splits):
            raise ValueError("All rows with a positive sample_weight fall in one fold or group.")
        data = (table, y, n_classes, weights, groups)
        folds = cross_fit(
            list(learners.items()), *data, splits, seed, self.n_jobs, keep_models=False
        )
        names, heldout = folds.names, folds.heldout
        targets = y[:, None] if n_classes is None else np.eye(n_classes)[y]

        # Only learners with weight are fitted to all rows. If one fails, the rest are reweighed.
        models: dict[str, Fitted] = {}
        while True:
            mixture = pd.Series(simplex_weights(heldout, targets, weights, self.loss), names)
            wanted = {n: learners[n] for n in names if mixture[n] > 0 and n not in models}
            models |= fit_each(wanted, (*data, seed), len(names), self.n_jobs)
            failed = np.array([name in wanted and name not in models for name in names])
            if not failed.any():
                break
            names, heldout = mixture.index[~failed].tolist(), heldout[~failed]

        self._parts = [(mixture[name], model) for name, model in models.items()]
        self.weights_ = mixture.reindex(list(learners), fill_value=0.0)
        risks = pd.Series(risk(heldout, targets, weights, self.loss), names)
        self.cv_risks_ = risks.reindex(list(learners))
        ensemble = self._heldout_ensemble(heldout, targets, weights, splits)
        self.cv_predictions_ = ensemble if n_classes else ensemble[:, 0]
        self.cv_risk_ = float(risk(ensemble, targets, weights, self.loss))

    def predict_table(self, table: Table) -> np.ndarray:
        return self._mix(lambda model: model.predict(table))

    def predict_varied(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        return self._mix(lambda model: model.predict_varied(table, j, values))

    def summary(self) -> pd.DataFrame:
        """A row for each learner, with its ``weight`` and its cross-validated ``risk``."""
        check_is_fitted(self)
        table = pd.DataFrame({"weight": self.weights_, "risk": self.cv_risks_})
        return table.rename_axis("learner").reset_index()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters; if ``deep``, also each learner and its parameters, by its name."""
        params = super().get_params(deep)
        if deep:
            for name, learner in _named(self.learners, self._task):
                params[name] = learner
                params |= {f"{name}__{k}": v for k, v in learner.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, replace a learner by its name, or set ``name__parameter``."""
        self.learners = params.pop("learners", self.learners)
        named = _named(self.learners, self._task)
        if {key.partition("__")[0] for key in params} & {name for name, _ in named}:
            self.learners = [(name, params.pop(name, learner)) for name, learner in named]
        return super().set_params(**params)

    def _mix(self, predict: Callable[[Fitted], np.ndarray]) -> np.ndarray:
        total = sum(weight * predict(model) for weight, model in self._parts)
        return np.minimum(total, 1 if is_classifier(self) else np.inf)

    def _checked_learners(self) -> dict[str, Any]:
        named = _named(self.learners, self._task)
        if not named:
            raise ValueError(
                f"learners must be one of {_NAMES[self._task]} or a list of (name, estimator) "
                f"pairs, got {self.learners!r}."
            )
        names = [name for name, _ in named]
        for name in names:
            if names.count(name) > 1 or "__" in name or name in self.get_params(deep=False):
                raise ValueError(
                    f"Rename the learner {name!r}: a name must differ from the others and from "
                    "the parameters, and hold no '__'."
                )
        return dict(named)

    def _heldout_ensemble(
        self, heldout: np.ndarray, targets: np.ndarray, weights: np.ndarray, splits: list[Split]
    ) -> np.ndarray:
        predictions = np.empty(targets.shape)
        for train, test in splits:
            mixture = simplex_weights(heldout[:, train], targets[train], weights[train], self.loss)
            predictions[test] = np.tensordot(mixture, heldout[:, test], axes=1)
        return predictions

    def _covariates(self, frame: pd.DataFrame) -> pd.DataFrame:
        return split_off_groups(frame, None, self.group_column)[0]


class SuperLearnerClassifier(_SuperLearner, TableClassifier):
    """The weighted mean of several classifiers that has the least cross-validated risk.

    ``X`` may hold strings, categories, booleans, numbers and missing values, and levels that
    ``fit`` never saw. The learners are cross-validated on the same folds, weighed by their held-out
    predictions, and fitted again to all rows if they have any weight.

    Parameters
    ----------
    learners : {"default", "paper"} or list of (name, classifier), default="default"
        ``"default"`` has two penalised logistic models and boosted trees. ``"paper"`` has glm,
        tree, forest, polymars and NDL. Any classifier with ``predict_proba`` will do: it gets a
        one-hot matrix, or the table itself if it has an encoder of its own. A learner that fails
        is dropped with a warning. Parameters are reached by name, as in ``forest__n_estimators``.
    cv : int, splitter or list of splits, default=5
        A number gives stratified folds that keep each group together. The paper uses 10.
    loss : {"squared_error", "log_loss"}, default="squared_error"
        The loss whose mean the weights minimise exactly.
    group_column : column label or list of two, optional
        The column of ``X`` that holds the groups, such as speakers. It is no covariate. Use it in
        a grid search, which hands ``groups`` on only if metadata routing is enabled.
    n_jobs : int, optional
        How many fits run at once, in threads unless joblib is told otherwise. The result does not
        depend on it.
    random_state : int, RandomState or None, default=None
        Seeds the folds, and every learner that has no seed of its own.

    Attributes
    ----------
    weights_ : Series
        Each learner's weight, by name. None is negative, and they sum to one.
    cv_risks_ : Series
        Each learner's mean loss on held-out rows; NaN if it was dropped.
    cv_predictions_ : ndarray of shape (n_rows, n_classes)
        The ensemble's held-out probabilities. A fold's weights come from the other folds.
    cv_risk_ : float
        The mean loss of ``cv_predictions_``.
    classes_ : ndarray
        The labels, sorted.

    See Also
    --------
    SuperLearnerRegressor : The same for a numeric outcome.
    MixedEffectsClassifier : One logistic model, with coefficients to report.

    References
    ----------
    van der Laan, Polley and Hubbard (2007). Super learner. *Statistical Applications in Genetics
    and Molecular Biology* 6(1).

    Examples
    --------
    >>> from skcausal_ling.datasets import make_alternation
    >>> data = make_alternation(random_state=0)
    >>> model = SuperLearnerClassifier(random_state=0)
    >>> model.fit(data.data, data.target, groups=data.groups).weights_.index.tolist()
    ['glm', 'pairs', 'boosting']
    >>> model.predict_proba(data.data[:3]).shape
    (3, 2)
    """

    _task = "classification"

    def __init__(
        self,
        learners: Any = "default",
        *,
        cv: Any = 5,
        loss: str = "squared_error",
        group_column: Hashable | list | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.learners = learners
        self.cv = cv
        self.loss = loss
        self.group_column = group_column
        self.n_jobs = n_jobs
        self.random_state = random_state


class SuperLearnerRegressor(_SuperLearner, TableRegressor):
    """The weighted mean of several regressors that has the least cross-validated squared error.

    It takes the same tables as `SuperLearnerClassifier`, and an outcome such as ratings or
    reading times.

    Parameters
    ----------
    learners : "default" or list of (name, regressor), default="default"
        ``"default"`` has two penalised linear models and boosted trees. Any regressor will do. A
        learner that fails is dropped with a warning. Parameters are reached by name, as in
        ``boosting__n_estimators``.
    cv : int, splitter or list of splits, default=5
        A number gives folds that keep each group together. With crossed groups it is raised to
        the next square: 5 gives three parts of the participants by three of the items.
    group_column : column label or list of two, optional
        The column of ``X`` that holds the groups, such as speakers. It is no covariate. Use it in
        a grid search, which hands ``groups`` on only if metadata routing is enabled.
    n_jobs : int, optional
        How many fits run at once, in threads unless joblib is told otherwise. The result does not
        depend on it.
    random_state : int, RandomState or None, default=None
        Seeds the folds, and every learner that has no seed of its own.

    Attributes
    ----------
    weights_ : Series
        Each learner's weight, by name. None is negative, and they sum to one.
    cv_risks_ : Series
        Each learner's mean squared error on held-out rows; NaN if it was dropped.
    cv_predictions_ : ndarray of shape (n_rows,)
        The ensemble's held-out predictions. A fold's weights come from the other folds.
    cv_risk_ : float
        The mean squared error of ``cv_predictions_``.

    See Also
    --------
    SuperLearnerClassifier : The same for labels.

    References
    ----------
    van der Laan, Polley and Hubbard (2007). Super learner. *Statistical Applications in Genetics
    and Molecular Biology* 6(1).

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = SuperLearnerRegressor(random_state=0).fit(X, y)
    >>> print(round(1 - model.cv_risk_ / y.var(), 1))  # held-out R squared
    0.5
    """

    _task, loss = "regression", "squared_error"

    def __init__(
        self,
        learners: Any = "default",
        *,
        cv: Any = 5,
        group_column: Hashable | list | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.learners = learners
        self.cv = cv
        self.group_column = group_column
        self.n_jobs = n_jobs
        self.random_state = random_state


def _named(learners: Any, task: str) -> list[tuple[str, Any]]:
    """The learners as (name, estimator) pairs; none if the parameter is malformed."""
    if isinstance(learners, str):
        return library(learners, task) if learners in _NAMES[task] else []
    if isinstance(learners, dict):
        learners = list(learners.items())
    if not isinstance(learners, list | tuple):
        return []
    if learners and all(map(_is_estimator, learners)):
        return make_pipeline(*learners).steps
    return list(learners) if all(map(_is_pair, learners)) else []


def _is_estimator(item: Any) -> bool:
    return hasattr(item, "get_params") and not isinstance(item, type)


def _is_pair(item: Any) -> bool:
    match item:
        case [str(), estimator]:
            return _is_estimator(estimator)
    return False
