"""The cross-fitted super learner, and its predictions for rows with some columns changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skcausal_ling._recent import Recent
from skcausal_ling.effects._cells import Cells
from skcausal_ling.effects._setting import Setting
from skcausal_ling.learners import Fitted, Split, Table, cross_fit, fit_learner, simplex_weights

_KEPT_CELLS = 200_000


class Training(NamedTuple):
    """The arguments of `fit_learner` and `cross_fit` that describe the data."""

    table: Table
    y: np.ndarray
    n_classes: int | None
    weights: np.ndarray
    groups: np.ndarray | None


@dataclass(frozen=True)
class Blend:
    """A weighted mean of fitted learners."""

    models: Sequence[Fitted]
    weights: np.ndarray

    def predict(self, table: Table) -> np.ndarray:
        return np.sum([weight * model.predict(table) for weight, model in self._parts()], axis=0)

    def predict_varied(self, table: Table, j: int, values: np.ndarray) -> np.ndarray:
        """(rows, values, classes): the predictions with column ``j`` at each value."""
        total = sum(w * model.predict_varied(table, j, values) for w, model in self._parts())
        return np.reshape(total, (len(table), len(values), -1))

    def _parts(self) -> list[tuple[float, Fitted]]:
        return [(w, model) for w, model in zip(self.weights, self.models, strict=True) if w]


@dataclass(frozen=True)
class FoldBlends:
    """For each fold, the blend that predicts its rows."""

    names: list[str]  # of the learners
    blends: list[Blend]
    heldout: np.ndarray  # (rows, classes), each row from its own fold's blend

    @classmethod
    def cross_fit(
        cls,
        learners: dict[str, Any],
        data: Training,
        splits: list[Split],
        seed: int,
        n_jobs: int | None = None,
    ) -> FoldBlends:
        """Fit the learners on each fold's training rows, and blend them as a super learner.

        The folds serve twice: a fold's blend has the least loss on the other folds' held-out
        predictions, so that no row's own loss helps to choose the weights that predict it.
        """
        fits = cross_fit(list(learners.items()), *data, splits, seed, n_jobs)
        scored, goal, loss = fits.heldout, data.y[:, None], "squared_error"
        if data.n_classes:
            # Log loss needs only the probability of the observed class, however many there are.
            scored = fits.heldout[:, np.arange(len(goal)), data.y, None]
            goal, loss = np.ones(goal.shape), "log_loss"
        blends, heldout = [], np.empty(fits.heldout.shape[1:])
        for (train, test), models in zip(splits, fits.models, strict=True):
            mix, rows = np.ones(1), train[data.weights[train] > 0]
            if len(models) > 1:
                mix = simplex_weights(scored[:, rows], goal[rows], data.weights[rows], loss)
            blends.append(Blend(models, mix))
            heldout[test] = np.tensordot(mix, fits.heldout[:, test], 1)
        return cls(fits.names, blends, heldout)

    @classmethod
    def in_sample(
        cls, learners: dict[str, Any], data: Training, splits: list[Split], seed: int
    ) -> FoldBlends:
        """One blend of all the rows in place of every fold's, as in the paper."""
        names, mix = list(learners), np.ones(1)
        if len(learners) > 1:
            folds = cls.cross_fit(learners, data, splits, seed)
            names, mix = folds.names, folds.mean_weights
        whole = Blend([fit_learner(learners[name], *data, seed) for name in names], mix)
        return cls(names, [whole] * len(splits), whole.predict(data.table))

    @property
    def mean_weights(self) -> np.ndarray:
        return np.mean([blend.weights for blend in self.blends], axis=0)


class _Fold(NamedTuple):
    blend: Blend
    places: np.ndarray  # of its cells
    patterns: Table  # their distinct rows
    inverse: np.ndarray


class Predictions:
    """The outcome model on some cells. Each is predicted by its own fold's blend."""

    def __init__(self, model: FoldBlends, cells: Cells, table: Table) -> None:
        self._model, self._cells, self._table = model, cells, table
        self.observed = model.heldout[cells.rows]
        self._names = [column.name for column in table.columns]
        # Learners keep their scores on a table, so a table that is asked for again is quicker.
        self._recent: Recent[list[_Fold]] = Recent(_KEPT_CELLS, lambda _: len(cells))

    def at(self, setting: Setting) -> np.ndarray:
        """(cells, means, classes)"""
        key = tuple((name, np.asarray(value).tobytes()) for name, value in setting.fixed.items())
        folds = self._recent.obtain(key, lambda: self._folds(setting.fixed))
        result = np.empty((len(self._cells), len(setting), self.observed.shape[1]))
        for blend, places, patterns, inverse in folds:
            if len(setting.values):
                j = self._names.index(setting.column)
                result[places] = blend.predict_varied(patterns, j, setting.values)[inverse]
            else:
                result[places, 0] = blend.predict(patterns)[inverse]
        return result

    def _folds(self, fixed: dict) -> list[_Fold]:
        values = self._table.values.copy(order="F")
        for name, value in fixed.items():
            values[:, self._names.index(name)] = value
        table, folds = Table(self._table.columns, values), []
        for k, blend in enumerate(self._model.blends):
            if len(places := np.flatnonzero(self._cells.fold == k)):
                folds.append(_Fold(blend, places, *table.take(places).distinct()))
        return folds
