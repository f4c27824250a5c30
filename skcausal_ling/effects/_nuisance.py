"""The two models that targeting starts from: of the outcome, and of each variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skcausal_ling.effects._study import Study, Variable
from skcausal_ling.learners import (
    BoostingClassifier,
    Fitted,
    RidgeLogisticClassifier,
    Split,
    Table,
    cross_fit,
    row_blocks,
    simplex_weights,
)

Learners = Sequence[tuple[str, Any]]
_BATCH_CELLS = 4_000_000
_MAX_BOOSTED_LEVELS = 6  # boosting grows a tree for every level in every round


@dataclass(frozen=True)
class Blend:
    """A weighted mean of fitted classifiers."""

    models: Sequence[Fitted]
    weights: np.ndarray

    def predict(self, table: Table) -> np.ndarray:
        parts = zip(self.weights, self.models, strict=True)
        return np.sum([weight * model.predict(table) for weight, model in parts if weight], axis=0)

    def predict_varied(self, table: Table, j: int, values: np.ndarray, label: int) -> np.ndarray:
        """One class's probability for each row (down) with column ``j`` at each value (across)."""
        total = np.zeros(len(table) * len(values))
        for weight, model in zip(self.weights, self.models, strict=True):
            if weight:
                total += weight * model.predict_varied(table, j, values)[:, label]
        return total.reshape(len(table), -1)


@dataclass(frozen=True)
class FoldBlends:
    """For each fold, its rows and the model that predicts them."""

    names: list[str]  # of the learners
    folds: list[tuple[np.ndarray, Blend]]
    probabilities: np.ndarray  # of each class, for every row, from its own fold's model


@dataclass(frozen=True)
class Nuisance:
    """Predictions for one variable: all that targeting needs from the models."""

    q_observed: np.ndarray  # (rows,)
    q: np.ndarray  # (rows, levels)
    g: np.ndarray  # (rows, pools of levels)


def cross_fit_blend(
    learners: Learners,
    table: Table,
    y: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    groups: np.ndarray | None,
    splits: list[Split],
    seed: int,
    n_jobs: int | None = None,
) -> FoldBlends:
    """Fit the learners on each fold's training rows, and blend them as a super learner.

    The folds serve twice: a fold's blend is the one with the least log loss on the other folds'
    held-out predictions, so that no row's own loss helps to choose the weights that predict it.
    """
    fits = cross_fit(learners, table, y, n_classes, weights, groups, splits, seed, n_jobs)
    heldout = fits.heldout
    # Log loss needs only the probability of the observed class, however many classes there are.
    likelihood = heldout[:, np.arange(len(y)), y]
    both = np.stack([likelihood, 1 - likelihood], axis=2)
    hit = np.broadcast_to([1.0, 0.0], (len(y), 2))
    folds, probabilities = [], np.empty((len(y), n_classes))
    for (train, test), fitted in zip(splits, fits.models, strict=True):
        mix = np.ones(1)
        if len(fitted) > 1:
            rows = train[weights[train] > 0]
            mix = simplex_weights(both[:, rows], hit[rows], weights[rows], "log_loss")
        folds.append((test, Blend(fitted, mix)))
        probabilities[test] = np.tensordot(mix, heldout[:, test], 1)
    return FoldBlends(fits.names, folds, probabilities)


def counterfactuals(study: Study, variable: Variable, outcome: FoldBlends) -> np.ndarray:
    """``P(y = 1)`` of every row with the variable set to each level, predicted in batches on the
    distinct patterns of the other columns."""
    table = study.table.select(variable.model_columns)
    j, n_levels = variable.model_columns.index(variable.position), len(variable.levels)
    q = np.empty((len(table), n_levels))
    for rows, model in outcome.folds:
        contexts = table.take(rows)
        contexts.values[:, j] = 0
        patterns, inverse = contexts.distinct()
        batches = [
            model.predict_varied(patterns.take(batch), j, variable.encoded, study.positive)
            for batch in row_blocks(len(patterns), n_levels, _BATCH_CELLS)
        ]
        q[rows] = np.concatenate(batches)[inverse]
    return q


def default_propensity(method: str, n_levels: int) -> Learners:
    if method == "paper":
        return [("glm", RidgeLogisticClassifier(flexible=False, alpha=1e-6))]
    learners: list[tuple[str, Any]] = [
        ("glm", RidgeLogisticClassifier()),
        ("shrunk glm", RidgeLogisticClassifier(alpha=30)),
    ]
    if n_levels <= _MAX_BOOSTED_LEVELS:
        learners.append(("boosting", BoostingClassifier(n_estimators=40, learning_rate=0.25)))
    return learners


def propensities(
    study: Study, variable: Variable, learners: Learners, splits: list[Split], seed: int
) -> np.ndarray:
    """The probability of each pool of levels given the columns adjusted for."""
    weights = study.weights(variable.observed)
    pools, n_pools = variable.pool[variable.level], variable.pool.max() + 1
    if not variable.adjust or n_pools == 1 or not all(weights[rows].any() for rows, _ in splits):
        return np.tile(np.bincount(pools, weights, n_pools) / weights.sum(), (len(pools), 1))
    table = study.table.select(variable.adjust)
    fit = cross_fit_blend(learners, table, pools, n_pools, weights, study.groups, splits, seed)
    return fit.probabilities
