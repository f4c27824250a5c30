"""Fit every learner in every fold: the one loop under the super learner and the effects."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import FitFailedWarning

from skcausal_ling._progress import progress
from skcausal_ling._threads import one_thread
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._fitting import Fitted, check_learner, fit_learner
from skcausal_ling.learners._folds import Split


@dataclass(frozen=True)
class CrossFit:
    """The learners that worked in every fold.

    ``models[fold][learner]`` never saw that fold's test rows, and ``heldout`` (learners, rows,
    classes) has its probabilities for them. A numeric outcome has one column.
    """

    names: list[str]
    models: list[list[Fitted]]
    heldout: np.ndarray


def cross_fit(
    learners: Sequence[tuple[str, Any]],
    table: Table,
    y: np.ndarray,
    n_classes: int | None,
    weights: np.ndarray,
    groups: np.ndarray | None,
    splits: Sequence[Split],
    seed: int,
    n_jobs: int | None = None,
    keep_models: bool = True,
) -> CrossFit:
    """Fit each named learner to each split's training rows, and predict its test rows.

    ``n_classes`` is None for a numeric outcome. A learner that raises or gives NaN in any fold is
    dropped with a warning. Without ``keep_models``, each model is freed once it has predicted, and
    ``models`` is empty.
    """
    for _, learner in learners:
        check_learner(learner, n_classes)

    def tasks() -> Iterator[Any]:
        for train, test in splits:
            inner = None if groups is None else groups[train]
            training = (table.take(train), y[train], n_classes, weights[train], inner, seed)
            testing = table.take(test)
            for _, learner in learners:
                yield delayed(_fit_and_predict)(learner, training, testing, keep_models)

    names = [name for name, _ in learners]
    models: list[dict[str, Fitted]] = [{} for _ in splits]
    heldout = np.zeros((len(learners), len(table), n_classes or 1))
    errors: dict[str, Exception] = {}
    for task, (model, outcome) in enumerate(_run(tasks(), len(splits) * len(names), n_jobs)):
        fold, learner = divmod(task, len(names))
        if isinstance(outcome, Exception):
            errors.setdefault(names[learner], outcome)
        else:
            models[fold][names[learner]] = model
            heldout[learner, splits[fold][1]] = outcome
    _report(errors, len(names))
    kept = [name for name in names if name not in errors]
    return CrossFit(
        kept,
        [[fold[name] for name in kept] for fold in models if keep_models],
        heldout[[name in kept for name in names]],
    )


def fit_each(
    learners: dict[str, Any], training: tuple, n_in_library: int, n_jobs: int | None
) -> dict[str, Fitted]:
    """Fit some learners of a library to all rows, and drop those that fail as `cross_fit` does.

    ``training`` has the arguments of `fit_learner` that follow the estimator.
    """
    probe = training[0].take(slice(20))
    tasks = (delayed(_fit_and_predict)(m, training, probe, True) for m in learners.values())
    results = dict(zip(learners, _run(tasks, len(learners), n_jobs), strict=True))
    errors = {name: error for name, (_, error) in results.items() if isinstance(error, Exception)}
    _report(errors, n_in_library)
    return {name: model for name, (model, _) in results.items() if name not in errors}


def _run(tasks: Iterator[Any], n_tasks: int, n_jobs: int | None) -> Iterator[Any]:
    results = Parallel(n_jobs, prefer="threads", return_as="generator")(tasks)
    yield from progress(results, "Fitting learners", n_tasks)


def _fit_and_predict(
    learner: Any, training: tuple, testing: Table, keep_model: bool
) -> tuple[Fitted | None, np.ndarray | Exception]:
    try:
        model = fit_learner(learner, *training)
        patterns, inverse = testing.distinct()
        with one_thread():
            return model if keep_model else None, model.predict(patterns)[inverse]
    except MemoryError:
        raise
    except Exception as error:
        return None, error


def _report(errors: dict[str, Exception], n_learners: int) -> None:
    reports = [f"{name!r} ({type(error).__name__}: {error})" for name, error in errors.items()]
    if len(errors) == n_learners:
        cause = next(iter(errors.values()))
        raise ValueError(f"Every learner failed: {'; '.join(reports)}") from cause
    for report in reports:
        warnings.warn(f"Dropped the learner {report}.", FitFailedWarning, stacklevel=3)
