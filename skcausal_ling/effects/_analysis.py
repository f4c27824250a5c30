"""From one variable's nuisance predictions to its result."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.effects._estimands import Estimands
from skcausal_ling.effects._identification import determined_by, determined_jointly, separated
from skcausal_ling.effects._inference import Estimates, stack
from skcausal_ling.effects._nuisance import Nuisance
from skcausal_ling.effects._overlap import Support
from skcausal_ling.effects._results import (
    CurveResult,
    FactorResult,
    Pair,
    Result,
    compacted,
    contrast,
)
from skcausal_ling.effects._study import Study, Variable, order_levels
from skcausal_ling.effects._working_model import WorkingModel, project, value_weights

_ALL_PAIRS_LEVELS = 8
_WEAK_ROWS, _WEAK_GROUPS = 10, 3
_PLOT_ROWS = 5000


@dataclass(frozen=True)
class Question:
    """What is asked about one variable."""

    name: Hashable
    kind: str | None = None  # "factor", "curve", or None to follow the column's type
    adjust: Any = None
    reference: Any = None
    estimand: str = "average"
    degree: int | None = None
    log: bool | None = None
    h: Any = "frequency"


def reference_place(variable: Variable, reference: Any) -> int:
    levels = variable.levels.tolist()
    if reference is not None and reference not in levels:
        raise ValueError(
            f"reference={reference!r} is not a level of {variable.name!r}, which has {levels[:20]}."
        )
    return 0 if reference is None else levels.index(reference)


def analyse(
    study: Study,
    variable: Variable,
    question: Question,
    nuisance: Nuisance,
    robust: bool,
    by: Hashable | None,
) -> Result:
    """The variable's result over all rows and, with ``by``, within each subgroup."""
    data = Estimands(study, variable, nuisance, robust)

    def run(among: np.ndarray) -> Result:
        return _Analysis(study, variable, question, data, among).run()

    result = run(np.ones(len(data.y), dtype=bool))
    if by is not None and by != variable.name:
        codes, labels = order_levels(study.frame[by])
        parts = {label: run(codes[data.rows] == k) for k, label in enumerate(labels)}
        result.subgroup_tests = _compare_subgroups(list(parts.values()))
        result.subgroups = {label: compacted(part) for label, part in parts.items()}
    step = -(-len(data.g) // _PLOT_ROWS)
    names = pd.Series(variable.levels).groupby(variable.pool).agg(_span).to_numpy()
    observed = pd.Index(names[variable.pool[data.level[::step]]], name="observed")
    result.propensities = pd.DataFrame(data.g[::step], observed, names, dtype=np.float32)
    return replace(compacted(result), tested=result.tested)


def _span(levels: pd.Series) -> Any:
    return levels.iloc[0] if len(levels) == 1 else f"{levels.iloc[0]:.3g} to {levels.iloc[-1]:.3g}"


class _Analysis:
    """One variable, ``among`` some of the rows where it has a value."""

    def __init__(
        self,
        study: Study,
        variable: Variable,
        question: Question,
        data: Estimands,
        among: np.ndarray,
    ) -> None:
        self.study, self.variable, self.question, self.data = study, variable, question, data
        self.among = among
        self.rows = slice(None) if among.all() else np.flatnonzero(among)
        self.pools = variable.pool[data.level]

    @cached_property
    def support(self) -> Support:
        return Support.measure(self.study, self.variable, self.data, self.rows)

    def run(self) -> Result:
        study, variable, data, among = self.study, self.variable, self.data, self.among
        level, groups = data.level[among], data.clusters[among, 0]
        n_levels = len(variable.levels)
        group_levels = np.unique(groups * n_levels + level) % n_levels
        flag = study.flags.get(variable.name)
        result = Result(
            variable.name,
            note=f"the column {flag.reason}" if flag else "",
            counts={
                "n_rows": len(level),
                "n_missing": study.n_dropped + len(study.labels) - len(data.y),
            },
            levels=pd.DataFrame(
                {
                    "level": pd.Series(variable.levels, dtype=object),
                    "n_rows": np.bincount(level, minlength=n_levels),
                    "n_groups": np.bincount(group_levels, minlength=n_levels),
                    "weight": data.shares,
                }
            ),
        )
        if len(np.unique(level)) < 2 or len(np.unique(groups)) < 2:
            return replace(result, note="not identified: one value or one group only")
        rows = np.flatnonzero(among)
        reason = self._determined(rows) or self._determined(rows, determined_jointly)
        if variable.is_curve:
            return self._curve(result, reason)
        return self._factor(FactorResult(**vars(result)), reason)

    def _determined(self, rows: np.ndarray, find: Callable = determined_by) -> str:
        columns = find(self.study, self.variable, self.data.rows[rows])
        return columns and f"not identified: determined by {columns}"

    def _why_not(self, pair: Pair, rows: np.ndarray) -> str:
        """Why these rows, those of two pools of levels, allow no comparison of the two."""
        rows = rows[self.study.unrepeated[self.data.rows[rows]]]
        is_level = self.pools[rows] == pair[0]
        if is_level.all() or not is_level.any():
            return "not identified: one of the levels does not occur"
        if reason := self._determined(rows):
            return reason
        if separated(self.data.g[rows, pair[0]], self.data.g[rows, pair[1]], is_level):
            columns = ", ".join(map(repr, self.support.culprits(list(pair))))
            return f"not identified: the other columns tell the levels apart (chiefly {columns})"
        return ""

    def _rows_of(self, pair: Pair) -> np.ndarray:
        return np.flatnonzero(((self.pools == pair[0]) | (self.pools == pair[1])) & self.among)

    def _factor(self, result: FactorResult, reason: str) -> Result:
        n_levels = len(result.levels)
        result.reference = reference_place(self.variable, self.question.reference)
        result.estimand = self.question.estimand
        against = np.delete(np.eye(n_levels), result.reference, axis=0)
        against[:, result.reference] = -1
        result.means = self.data.average(against.T, self.rows)
        examined = (
            combinations(range(n_levels), 2) if n_levels <= _ALL_PAIRS_LEVELS else result.pairs
        )
        shared = {}
        for pair in [(max(pair), min(pair)) for pair in examined]:
            result.diagnostics[pair] = self.support.describe(list(pair))
            pair_rows = self._rows_of(pair)
            if why := reason or self._why_not(pair, pair_rows):
                result.reasons[pair] = why
                continue
            both = self.data.overlap(*pair, pair_rows)
            result.overlap[pair] = both.compact()
            if result.estimand == "overlap" and result.reference in pair:
                shared[pair] = contrast(
                    both if pair[1] == result.reference else both.select([1, 0])
                )
        identified = [not result.reason(pair) for pair in result.pairs]
        if shared:
            result.tested = stack(list(shared.values()))
        elif any(identified):
            result.tested = result.means.map(against[identified])
        for k, (label, n_rows, n_groups, _) in enumerate(result.levels.to_numpy()):
            if n_rows < _WEAK_ROWS or n_groups < _WEAK_GROUPS:
                where = f" in {n_groups} group(s)" if self.study.grouped else ""
                result.weak[k] = f"weak: {label!r} has {n_rows} row(s){where}"
        return result

    def _curve(self, result: Result, reason: str) -> Result:
        variable, question, data = self.variable, self.question, self.data
        steps = [(k + 1, k) for k in range(variable.pool.max())]
        if not reason and steps and all(self._why_not(s, self._rows_of(s)) for s in steps):
            reason = self._why_not(steps[0], self._rows_of(steps[0]))
        if reason:
            return replace(result, note=reason)
        values = self.study.frame[variable.name][variable.observed]
        h = value_weights(question.h, values, data.level, data.shares)
        used = h > 0
        degree = 2 if question.degree is None and not data.robust else question.degree
        n_pools = len(np.unique(variable.pool[used]))
        model = WorkingModel.choose(variable.encoded[used], h[used], degree, question.log, n_pools)
        design = np.zeros((len(h), model.degree + 1))
        design[used] = model.design(variable.encoded[used])
        result.levels["weight"] = h
        result.means = data.average(h[:, None] * design, self.rows)
        from_data = data.robust and h is data.shares
        coefficients = project(
            result.means, design, h, data.frequency_influence() if from_data else None
        )
        result.tested = coefficients.map(model.to_powers()[1:])
        diagnostics = self.support.describe_curve(np.bincount(variable.pool, h))
        return CurveResult(
            **vars(result), model=model, coefficients=coefficients, diagnostics=diagnostics
        )


def _compare_subgroups(parts: list[Result]) -> dict[Any, float]:
    """For each row of the summary, the p-value for its being the same in all subgroups."""
    found: dict[Any, list[Estimates]] = {}
    for part in parts:
        for k, label in enumerate(part.tested_labels()):
            assert part.tested is not None
            found.setdefault(label, []).append(part.tested.select([k]))
    return {
        label: stack(each).map(np.diff(np.eye(len(each)), axis=0)).wald_test()[1]
        for label, each in found.items()
        if len(each) > 1
    }
