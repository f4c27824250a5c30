"""One variable among some cells: what every estimand about it starts from."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.effects._inference import Estimates, stack
from skcausal_ling.effects._notes import Note
from skcausal_ling.effects._overlap import Support, propensities
from skcausal_ling.effects._results import Item, Result
from skcausal_ling.effects._setting import Setting
from skcausal_ling.effects._study import Columns, Study
from skcausal_ling.effects._targeting import Targeted, Targeter
from skcausal_ling.effects._variable import Variable, objects
from skcausal_ling.effects._weights import Balancing, InversePropensities
from skcausal_ling.roles import format_value

WEAK_ROWS, _WEAK_GROUPS = 10, 3
_PLOT_ROWS = 5000


@dataclass(frozen=True)
class Options:
    """The estimator's parameters that say what is asked about a variable."""

    estimand: str = "average"
    degree: int | None = None
    log: bool | None = None
    h: Any = "frequency"


@dataclass(eq=False)
class Inquiry:
    """``among`` has the places of a subgroup's cells, and ``whole`` the inquiry into all cells."""

    study: Study
    variable: Variable
    columns: Columns
    options: Options = field(default_factory=Options)
    among: np.ndarray | None = None
    whole: Inquiry | None = None

    def __post_init__(self) -> None:
        self.name, self.outcome = self.variable.name, self.study.outcome
        self.places = np.arange(len(self.study.cells)) if self.among is None else self.among
        self.cells = self.study.cells if self.among is None else self.study.cells.take(self.among)
        self.level = self.variable.level[self.places]
        self.population = self.study.population(self.variable.observed)[self.places]
        self.population /= self.population.sum() or 1
        self.held = tuple(name for name in self.columns if name != self.name)

    @classmethod
    def about(cls, study: Study, name: Hashable, options: Options | None = None) -> Inquiry:
        return cls(
            study, Variable.build(study, name), study.columns_for(name), options or Options()
        )

    def within(self, among: np.ndarray) -> Inquiry:
        return Inquiry(self.study, self.variable, self.columns, self.options, among, self)

    @cached_property
    def targeter(self) -> Targeter:
        shared = self.study.targeter(self.columns, self.among)
        if shared.basis and not shared.basis.has_levels(
            self.name, self.cells.column(self.name)[0].known
        ):
            return self.study.targeter(self.columns, self.among, focus=(self.name,))
        return shared

    @cached_property
    def levels(self) -> pd.DataFrame:
        """Each level's rows and groups, and its share of the population."""
        seen, n = self.level >= 0, len(self.variable.labels)
        level, cells = self.level[seen], self.cells
        rows = np.ceil(np.bincount(level, cells.counts[seen], n).round(6)).astype(int)
        groups = rows
        if cells.groups:
            groups = np.bincount(pd.unique(cells.groups[0][seen] * n + level) % n, minlength=n)
        shares = np.bincount(level, self.population[seen], n)
        labels = objects(self.variable.labels)
        return pd.DataFrame({"level": labels, "n_rows": rows, "n_groups": groups, "weight": shares})

    @cached_property
    def g(self) -> np.ndarray:
        """(cells, pools): the propensities."""
        if self.whole:
            return self.whole.g[self.places]
        return propensities(self.study, self.variable, self.held, self.targeter.basis)

    @cached_property
    def support(self) -> Support:
        held = self.cells.table.select([self.study.columns.index(name) for name in self.held])
        pools = self.variable.pool[self.level]
        return Support(self.g, pools, self.population, self.targeter.mass, held)

    @cached_property
    def obstacle(self) -> Note | None:
        """Why nothing can be said of the variable, if so."""
        seen, find = self.level >= 0, self.study.identification
        if (self.levels["n_rows"] > 0).sum() < 2 or self.cells.n_groups(seen) < 2:
            return Note("one_value" if self.whole else "constant")
        where = self.name, self.held, self.places[seen]
        cause = find.by_one(*where) or find.by_several(*where)
        return Note("determined", cause) if cause else None

    def blank_result(self) -> Result:
        """The result as far as it needs no model."""
        roles, flag = self.study.roles, self.study.roles.flags.get(self.name)
        missing = (~roles.kept).sum() + self.study.cells.counts[~self.variable.observed].sum()
        notes = [self.obstacle] if self.obstacle else []
        notes += [Note("suspect", (), {"reason": flag.reason})] if flag else []
        counts = {"n_rows": self.levels["n_rows"].sum(), "n_missing": round(missing)}
        return Result(self.name, tuple(notes), counts, levels=self.levels.copy())

    def weakness(self, place: int) -> list[Note]:
        label, rows, groups, _ = self._level_rows[place]
        if rows >= WEAK_ROWS and groups >= _WEAK_GROUPS:
            return []
        code = "few_groups" if self.cells.groups else "few_rows"
        return [Note(code, (), {"level": label, "rows": rows, "groups": groups})]

    @cached_property
    def _level_rows(self) -> np.ndarray:
        return self.levels.to_numpy()

    def level_means(self, directions: np.ndarray) -> Targeted:
        """The mean at each level. The paper fluctuates along the levels' ``directions``."""
        weights: Balancing | InversePropensities = Balancing()
        pool = self.variable.pool
        if not self.study.robust:
            inverse = 1 / self.g
            balance = self.population * inverse[np.arange(len(inverse)), self.level]
            weights = InversePropensities(self.level, balance, inverse, directions)
        elif self.study.propensity_model is not None:
            inverse = 1 / np.maximum(self.g, self.support.floor)[:, pool]
            at = (pool[self.level, None] == pool) & (self.level >= 0)[:, None]
            weights = Balancing(inverse * at.any(axis=0), at)
        setting = Setting(self.name, self.variable.encoded)
        return self.targeter.estimate([setting], self.population, weights)

    def comparison(
        self, kind: str, labels: Sequence[Any], targeted: Targeted, places: Sequence[int]
    ) -> Item:
        """The item for two of the targeted means: a level's and its reference's."""
        contrast = np.zeros(targeted.doubt.shape[-1])
        contrast[list(places)] = 1, -1
        cause = targeted.confounded_with(contrast, [self.name])
        notes = (Note("extrapolated", cause),) if cause else ()
        pair = [means.select(places) for means in targeted.means]
        return Item(kind, labels[0], labels[1], pair, notes)

    def joint_test(self, effects: list[Estimates]) -> tuple[int, float, float]:
        """The degrees of freedom, F and p for all of each response's effects being zero."""
        joined = stack([effects[k] for k in self.outcome.tested])
        return len(joined.values), *joined.wald_test()

    def propensity_sample(self) -> pd.DataFrame:
        """The propensities of at most 5,000 evenly spread rows, indexed by their own level."""
        cells = self.cells.of_row[self.variable.observed[self.cells.of_row]]
        cells = cells[:: -(-len(cells) // _PLOT_ROWS)]
        pool = self.variable.pool
        names = objects(self.variable.labels).groupby(pool).agg(_span).to_numpy()
        observed = pd.Index(names[pool[self.level[cells]]], name="observed")
        return pd.DataFrame(self.g[cells], observed, names, dtype=np.float32)


def _span(labels: pd.Series) -> Any:
    first, last = labels.iloc[0], labels.iloc[-1]
    return first if len(labels) == 1 else f"{format_value(first)} to {format_value(last)}"
