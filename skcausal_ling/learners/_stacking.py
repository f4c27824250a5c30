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
from skcausal_ling.learners._base import one_thread
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._fitting import Fitted, fit_classifier, require_probabilities
from skcausal_ling.learners._folds import Split


@dataclass(frozen=True)
class CrossFit:
    """The learners that worked in every fold.

    ``models[fold][learner]`` never saw that fold's test rows, and ``heldout`` (learners, rows,
    classes) has its probabilities for them.
    """

    names: list[str]
    models: list[list[Fitted]]
    heldout: np.ndarray


def cross_fit(
    learners: Sequence[tuple[str, Any]],
    table: Table,
    y: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    groups: np.ndarray | None,
    splits: Sequence[Split],
    seed: int,
    n_jobs: int | None = None,
    keep_models: bool = True,
) -> CrossFit:
    """Fit each named learner to each split's training rows, and predict its test rows.

    A learner that raises or gives NaN in any fold is dropped with a warning. Without
    ``keep_models``, each model is freed once it has predicted, and ``models`` is empty.
    """
    for _, learner in learners:
        require_probabilities(learner)

    def tasks() -> Iterator[Any]:
        for train, test in splits:
            inner = None if groups is None else groups[train]
            training = (table.take(train), y[train], n_classes, weights[train], inner, seed)
            testing = table.take(test)
            for _, learner in learners:
                yield delayed(_fit_and_predict)(learner, training, testing, keep_models)

    models: list[list[Any]] = [[] for _ in splits]
    heldout = np.zeros((len(learners), len(table), n_classes))
    errors: dict[int, Exception] = {}
    # The limit is set here as well as in each task, since threads share it and end in any order.
    with one_thread():
        results = Parallel(n_jobs, prefer="threads", return_as="generator")(tasks())
        for task, (model, outcome) in enumerate(
            progress(results, "Fitting learners", len(splits) * len(learners))
        ):
            fold, learner = divmod(task, len(learners))
            models[fold].append(model)
            if isinstance(outcome, Exception):
                errors.setdefault(learner, outcome)
            else:
                heldout[learner, splits[fold][1]] = outcome
    kept = _survivors([name for name, _ in learners], errors)
    return CrossFit(
        [learners[i][0] for i in kept],
        [[fold[i] for i in kept] for fold in models if keep_models],
        heldout[kept],
    )


def _fit_and_predict(
    learner: Any, training: tuple, testing: Table, keep_model: bool
) -> tuple[Fitted | None, np.ndarray | Exception]:
    try:
        model = fit_classifier(learner, *training)
        patterns, inverse = testing.distinct()
        with one_thread():
            return model if keep_model else None, model.predict(patterns)[inverse]
    except MemoryError:
        raise
    except Exception as error:
        return None, error


def _survivors(names: list[str], errors: dict[int, Exception]) -> list[int]:
    reports = [f"{names[i]!r} ({type(error).__name__}: {error})" for i, error in errors.items()]
    if len(errors) == len(names):
        raise ValueError(f"Every learner failed: {'; '.join(reports)}") from errors[0]
    for report in reports:
        warnings.warn(f"Dropped the learner {report}.", FitFailedWarning, stacklevel=3)
    return [i for i in range(len(names)) if i not in errors]
