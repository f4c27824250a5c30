"""One analysis: its rows and folds, and the models that its questions share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from skcausal_ling.effects._cells import Cells
from skcausal_ling.effects._identification import Identification
from skcausal_ling.effects._outcome_model import Blend, FoldBlends, Training
from skcausal_ling.effects._outcomes import outcome_of
from skcausal_ling.effects._targeting import Targeter
from skcausal_ling.learners import Table, fit_learner, library, make_splits, without_rows
from skcausal_ling.roles import Roles

T = TypeVar("T")
Columns = tuple[Hashable, ...]
MAX_COLUMNS = 500
_MAX_SPREAD_ROWS, _MIN_TOTAL_WEIGHT = 1_000_000, 10


class Study:
    """The rows that have an outcome, encoded and dealt to folds. Models are fitted on first use.

    ``source`` gives each row's place in ``roles.data``: a row with a count stands here that many
    times, so that an aggregated table is dealt to the folds as its single rows would be.
    """

    def __init__(
        self,
        roles: Roles,
        *,
        outcome_model: Any,
        propensity_model: Any,
        cv: Any,
        weighting: str,
        method: str,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self.roles, self.outcome, self.columns = roles, outcome_of(roles), tuple(roles.data)
        if len(self.columns) > MAX_COLUMNS:
            raise ValueError(
                f"X has {len(self.columns):,} columns in use, and the limit is {MAX_COLUMNS}. "
                "Leave some out, or reduce them first."
            )
        if roles.weights.sum() < min(len(roles.weights), _MIN_TOTAL_WEIGHT):
            raise ValueError(
                f"sample_weight counts rows, but it sums to {roles.weights.sum():.3g}. "
                "Give counts, not shares."
            )
        self.robust, self.weighting = method == "robust", weighting
        self.propensity_model, self.seed, self.n_jobs = propensity_model, seed, n_jobs
        self.learners = {type(outcome_model).__name__: outcome_model}
        if outcome_model is None:
            task = "classification" if self.outcome.n_classes else "regression"
            self.learners = dict(library("default", task=task))

        # A splitter of the user's speaks of the rows as they were given.
        self.source, self.weights = _spread(roles.weights, isinstance(cv, int | np.integer))
        self.table = Table.learn(roles.data, roles.weights).take(self.source)
        self.y, groups = roles.y[self.source], [way[self.source] for way in roles.groups]
        self.groups = groups[0] if groups else None
        cv = without_rows(cv, roles.kept)
        self.splits = make_splits(cv, self.table, self.y, self.groups, seed)
        fold = np.empty(len(self.y), dtype=np.intp)
        for k, (_, test) in enumerate(self.splits):
            fold[test] = k
        self.cells = Cells.merge(self.table, self.y, self.weights, groups, fold)
        self._models: dict[Columns, FoldBlends] = {}
        self._kept: dict[Hashable, Any] = {}

    def columns_for(self, *variables: Hashable) -> Columns:
        """The columns that a question about these variables sees: all, unless ``adjust`` says."""
        wanted = {*variables, *self.roles.adjust.get(variables[0], self.columns)}
        return tuple(name for name in self.columns if name in wanted)

    def select(self, columns: Columns) -> Table:
        return self.table.select([self.columns.index(name) for name in columns])

    def population(self, included: np.ndarray) -> np.ndarray:
        """Each cell's weight in a mean over the ``included`` cells."""
        return self._weighted(self.cells.counts * included, self.cells.groups)

    def training_weights(self, included: np.ndarray | float = 1.0) -> np.ndarray:
        """The rows' weights for a learner. The paper weighs them as it does in the mean; they then
        sum to the effective number of rows (Kish's), which is what a learner's penalty assumes."""
        counts = self.weights * included
        if self.robust or self.weighting == "row":
            return counts
        weights = self._weighted(counts, (self.groups,))
        return weights * weights.sum() / (weights**2 / self.weights).sum()

    def model(self, columns: Columns) -> FoldBlends:
        if columns not in self._models:
            fit = self.learners, self._training(columns), self.splits, self.seed
            self._models[columns] = (
                FoldBlends.cross_fit(*fit, self.n_jobs)
                if self.robust
                else FoldBlends.in_sample(*fit)
            )
        return self._models[columns]

    def whole_model(self) -> Blend:
        """The outcome model of all rows and columns, for predicting new rows."""
        folds, data = self.model(self.columns), self._training(self.columns)
        if not self.robust:
            return folds.blends[0]
        models = [fit_learner(self.learners[name], *data, self.seed) for name in folds.names]
        return Blend(models, folds.mean_weights)

    def targeter(
        self, columns: Columns, among: np.ndarray | None = None, focus: Columns = ()
    ) -> Targeter:
        """For all cells, or for those at the places ``among``."""

        def make() -> Targeter:
            cells = self.cells if among is None else self.cells.take(among)
            return Targeter(cells, columns, self.outcome, self.model(columns), self.robust, focus)

        places = None if among is None else among.tobytes()
        return make() if focus else self.keep(("targeter", columns, places), make)

    @cached_property
    def identification(self) -> Identification:
        return Identification(self.cells, self.roles.between)

    def keep(self, key: Hashable, make: Callable[[], T]) -> T:
        """A result that later questions may need again."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def release(self) -> None:
        """Free what was kept. It is many times the size of the table, and can be made again."""
        self._kept = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}

    def _training(self, columns: Columns) -> Training:
        n_classes, weights = self.outcome.n_classes, self.training_weights()
        return Training(self.select(columns), self.y, n_classes, weights, self.groups)

    def _weighted(self, counts: np.ndarray, groups: tuple[Any, ...]) -> np.ndarray:
        if self.weighting == "row":
            return counts
        return counts / np.maximum(np.bincount(groups[0], counts), 1e-300)[groups[0]]


def _spread(counts: np.ndarray, allowed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Which row each copy is of, and its weight: 1, unless counts are fractions or too large."""
    most = max(_MAX_SPREAD_ROWS // len(counts), 1) if counts.sum() > _MAX_SPREAD_ROWS else np.inf
    copies = np.rint(counts).clip(1, most if allowed else 1).astype(np.intp)
    return np.arange(len(counts)).repeat(copies), (counts / copies).repeat(copies)
