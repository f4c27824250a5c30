"""A variable's effect within each subgroup of the rows, or along a number."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from skcausal_ling.effects._frames import MEANS
from skcausal_ling.effects._inference import Estimates, Family, stack
from skcausal_ling.effects._inquiry import Inquiry
from skcausal_ling.effects._outcomes import Identity
from skcausal_ling.effects._results import Item, Result, Row, compact
from skcausal_ling.effects._study import Study
from skcausal_ling.effects._variable import merge_neighbours, objects
from skcausal_ling.learners import NumberScale, distinct_rows, indicators

MAX_SUBGROUPS = 50
_EXACT_VALUES, _BINS, _BIN_ROWS, _GRID_POINTS, _DEGREE = 12, 10, 20, 25, 4


@dataclass(frozen=True)
class Subgroups:
    """The places of each subgroup's cells, by its label.

    A single number of over five values is cut into bins. Then
    ``powers`` has each bin's mean powers of its score,
    scaled to [-1, 1], and ``grid`` the powers at the ``points`` where its curve is shown, which
    lie in the ``bins``.
    """

    members: dict[Hashable, np.ndarray]
    sizes: np.ndarray
    powers: np.ndarray | None = None
    grid: np.ndarray | None = None
    points: np.ndarray | None = None
    bins: np.ndarray | None = None

    @classmethod
    def of(cls, study: Study) -> Subgroups:
        roles, cells = study.roles, study.cells
        if len(roles.by) == 1 and cells.column(roles.by[0])[0].is_numeric:
            return cls._along(study, roles.by[0])
        frame = roles.data[roles.by].iloc[study.source[cells.rows]]
        seen = np.flatnonzero(frame.notna().all(axis=1))
        columns = [frame[n].cat.codes if hasattr(frame[n], "cat") else frame[n] for n in frame]
        first, codes = distinct_rows([column.to_numpy()[seen] for column in columns], len(seen))
        if len(first) > MAX_SUBGROUPS:
            raise ValueError(
                f"by={roles.by} makes {len(first):,} subgroups, and the limit is {MAX_SUBGROUPS}. "
                "Merge levels, or cut numbers into ranges."
            )
        values = [
            (column if hasattr(column, "cat") else roles.to_values(name, column)).tolist()
            for name, column in frame.iloc[seen[first]].items()
        ]
        labels = list(zip(*values, strict=True)) if len(values) > 1 else values[0]
        members = {label: seen[codes == k] for k, label in enumerate(labels)}
        return cls(members, np.bincount(codes, cells.counts[seen]))

    @classmethod
    def _along(cls, study: Study, name: Hashable) -> Subgroups:
        values, counts = study.cells.column(name)[1], study.cells.counts
        seen = np.flatnonzero(~np.isnan(values))
        distinct, place = np.unique(values[seen], return_inverse=True)
        sizes, bins = np.bincount(place, counts[seen]), np.arange(len(distinct))
        if len(distinct) > _DEGREE + 1:
            share = 1 / (_BINS + 1) if len(distinct) > _EXACT_VALUES else 0
            bins = merge_neighbours(sizes, max(share * sizes.sum(), _BIN_ROWS))

        scores, totals = NumberScale.learn(distinct, sizes)(distinct), np.bincount(bins, sizes)
        averaging = indicators(bins, len(totals), sizes / totals[bins]).T
        powers = np.vander(2 * (scores - scores[0]) / (np.ptp(scores) or 1) - 1, _DEGREE + 1, True)
        # Beyond the outer bins' centres a polynomial soon runs wild, so the curve stops near them.
        centres = averaging @ scores
        reach = np.diff(centres)[[0, -1]] / 2 if len(centres) > 1 else np.zeros(2)
        shown = np.flatnonzero(
            (scores >= centres[0] - reach[0]) & (scores <= centres[-1] + reach[1])
        )
        if len(shown) > MAX_SUBGROUPS:
            even = np.linspace(scores[shown[0]], scores[shown[-1]], _GRID_POINTS)
            shown = np.unique(np.searchsorted(scores, even).clip(max=shown[-1]))
        starts = np.unique(bins, return_index=True)[1]
        labels, points = (
            study.roles.to_values(name, distinct[k]).tolist() for k in (starts, shown)
        )
        members = {label: seen[bins[place] == k] for k, label in enumerate(labels)}
        if len(distinct) <= _DEGREE + 1:  # The polynomial would pass through each value's effect.
            return cls(members, totals)
        return cls(
            members,
            totals,
            averaging @ powers,
            powers[shown],
            objects(points).to_numpy(),
            bins[shown],
        )

    def analyse(self, inquiry: Inquiry, result: Result, run: Callable[[Inquiry], Result]) -> None:
        """Add each subgroup's own result to ``result``, and their estimates side by side."""
        parts = {label: run(inquiry.within(places)) for label, places in self.members.items()}
        found: dict[Hashable, dict[Hashable, list[Estimates]]] = {}
        for label, part in parts.items():
            for item in part.items:
                if item.estimates is not None and item.is_tested:
                    found.setdefault(item.level, {})[label] = item.estimates
        result.subgroups = {label: part.compact() for label, part in parts.items()}
        result.across = {
            level: (list(each), compact([stack(p) for p in zip(*each.values(), strict=True)]))
            for level, each in found.items()
        }

    def rows(self, study: Study, result: Result, alpha: float, scale: str) -> Iterator[Row]:
        """The rows of ``subgroups()`` for one variable."""
        if self.powers is not None:
            yield from self._smooth_rows(study, result, alpha, scale)
            return
        tests: dict[tuple[Hashable, int], float] = {}
        for label, part in result.subgroups.items():
            for item, k, row in part.rows(study.outcome, alpha, scale):
                if item.level in result.across and (item.level, k) not in tests:
                    effects = item.effect(result.across[item.level][1][k], scale)
                    tests[item.level, k] = all_alike(effects)
                yield row | {"subgroup": label, "p_difference": tests.get((item.level, k))}

    def _smooth_rows(self, study: Study, result: Result, alpha: float, scale: str) -> Iterator[Row]:
        """A polynomial through the bins' effects, with a band that allows for its misfit."""
        assert self.powers is not None and self.grid is not None
        assert self.points is not None and self.bins is not None
        for item, k, row in result.rows(study.outcome, alpha, scale):
            if item.kind == "term" and result.items[0].kind == "range":
                continue
            labels, estimates = result.across.get(item.level, ([], []))
            if len(labels) < 2:
                continue
            bins = [list(self.members).index(label) for label in labels]
            design, sizes = self.powers[bins, : len(bins)], self.sizes[bins]
            fit = np.linalg.pinv(design * np.sqrt(sizes)[:, None]) * np.sqrt(sizes)
            shown = (self.bins >= bins[0]) & (self.bins <= bins[-1])
            to_grid = self.grid[shown, : len(bins)] @ fit
            effects = replace(item.effect(estimates[k], scale), df=study.cells.df())
            line = effects.map(to_grid)
            rough = _roughness(effects, design @ fit)
            line = replace(line, covariances=line.covariances + rough * np.eye(len(to_grid)))
            kept = ("variable", "level", "reference", "outcome", "kind", "n_rows", "n_missing")
            about = {name: row[name] for name in (*kept, "measure", "status", "cause", "note")}
            about["p_difference"] = effects.map(fit[1:]).wald_test()[1]
            numbers = _with_band(item, line, alpha, scale, study.outcome.responses[k].link)
            means = to_grid @ estimates[k].values.reshape(len(bins), -1)
            for point, each, two in zip(self.points[shown], numbers, means, strict=True):
                both = zip(MEANS, two, strict=True) if item.kind != "term" else ()
                yield about | each | {"subgroup": point} | dict(both)


def _roughness(effects: Estimates, smoother: np.ndarray) -> float:
    """The variance of the true effects around the smooth curve: what their misfit holds beyond
    its own error (DerSimonian and Laird 1986)."""
    misfit = effects.map(np.eye(len(smoother)) - smoother)
    free = misfit.std_error > 1e-6 * effects.std_error
    precision = misfit.std_error[free] ** -2
    return max((misfit.values[free] ** 2 * precision - 1).sum(), 0) / (precision.sum() or 1)


def _with_band(item: Item, line: Estimates, alpha: float, scale: str, link: Identity) -> list[Row]:
    pointwise = item.numbers(line, alpha, scale, link.is_probability)
    jointly = item.numbers(line, Family(line).pointwise_alpha(alpha), scale, link.is_probability)
    return [
        row | {"band_low": joint["ci_low"], "band_high": joint["ci_high"]}
        for row, joint in zip(pointwise, jointly, strict=True)
    ]


def all_alike(effects: Estimates) -> float:
    """The p-value for all the effects being the same."""
    n = len(effects.values)
    return effects.map(np.diff(np.eye(n), axis=0)).wald_test()[1] if n > 1 else np.nan
