"""What is kept of each variable's analysis, and how it reads as rows of a table."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.effects._inference import Estimates
from skcausal_ling.effects._notes import Note, describe
from skcausal_ling.effects._outcomes import Outcome
from skcausal_ling.effects._working_model import WorkingModel

Row = dict[str, Any]
_DIFFERENCE = np.array([[1.0, -1.0]])


@dataclass(frozen=True)
class Item:
    """What a variable has a row for, once for each response.

    A "level" or a "range" compares two means, the level's and the reference's; a "term" is one
    coefficient of a curve. ``estimates`` has them for each response, unless a note says why not.
    """

    kind: str
    level: Any = None
    reference: Any = None
    estimates: list[Estimates] | None = None
    notes: tuple[Note, ...] = ()
    overlap: list[Estimates] | None = None  # the two means where both levels occur
    diagnostics: Row = field(default_factory=dict)

    @property
    def is_tested(self) -> bool:
        return self.estimates is not None and (self.kind, self.level) != ("term", "1")

    def effect(self, estimates: Estimates, scale: str) -> Estimates:
        """One effect for each run of ``estimates`` that is like this item's own."""
        if self.kind == "term":
            return estimates
        pairs = np.eye(len(estimates.values) // 2)
        return estimates.on_scale(scale).map(np.kron(pairs, _DIFFERENCE))

    def rows(self, outcome: Outcome, alpha: float, scale: str) -> Iterator[tuple[int, Row]]:
        """The place of each response that has this scale, and its row."""
        about = {"kind": self.kind, "level": self.level, "reference": self.reference}
        about |= self.diagnostics | describe(self.notes)
        for k, response in enumerate(outcome.responses):
            row = about | {"outcome": response.name, "measure": response.measure}
            bounded = response.link.is_probability
            if scale != "difference" and not bounded:
                continue
            if self.estimates is not None:
                row |= self.numbers(self.effect(self.estimates[k], scale), alpha, scale, bounded)[0]
            if self.estimates is not None and self.kind != "term":
                row |= zip(("mean_level", "mean_reference"), self.estimates[k].values, strict=True)
            if self.overlap is not None:
                beside = self.numbers(self.effect(self.overlap[k], scale), alpha, scale, bounded)[0]
                row |= {f"overlap_{n}": beside[n] for n in ("estimate", "ci_low", "ci_high")}
            yield k, row

    def numbers(self, effects: Estimates, alpha: float, scale: str, bounded: bool) -> list[Row]:
        """A row for each effect. Logs of ratios are shown as ratios, bar the standard error."""
        values, initial, (low, high) = effects.values, effects.initial, effects.interval(alpha)
        columns = {"std_error": effects.std_error, "p_value": effects.p_value}
        if self.kind != "term" and scale != "difference":
            with np.errstate(over="ignore"):
                values, initial, low, high = np.exp([values, initial, low, high])
            if scale == "risk_ratio":
                columns |= {
                    "e_value": e_value(values),
                    "e_value_ci": e_value(np.clip(1, low, high)),
                }
        elif self.kind != "term" and bounded:
            values, low, high = np.clip([values, low, high], -1, 1)
        columns |= {"estimate": values, "initial_estimate": initial, "ci_low": low, "ci_high": high}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def compact(self) -> Item:
        return replace(self, estimates=compact(self.estimates), overlap=compact(self.overlap))


@dataclass(frozen=True)
class Curve:
    """A working model, with each response's coefficients on its scaled basis, and the variance of
    the true curve around it at each value of the ``grid``."""

    model: WorkingModel
    coefficients: list[Estimates]
    grid: np.ndarray
    misfit: np.ndarray  # (responses, values)


@dataclass
class Result:
    """One variable's analysis. Without ``items``, its ``notes`` say why there is none."""

    name: Hashable
    notes: tuple[Note, ...] = ()
    counts: Row = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)
    test: tuple[int, float, float] = (0, np.nan, np.nan)  # of no effect: df, F and p
    levels: pd.DataFrame = field(default_factory=pd.DataFrame)  # level, n_rows, n_groups, weight
    means: list[Estimates] | None = None  # of each level; NaN where it is not identified
    curve: Curve | None = None
    propensities: pd.DataFrame = field(default_factory=pd.DataFrame)
    subgroups: dict[Hashable, Result] = field(default_factory=dict)
    # For each item's level: the subgroups that identify it, and their estimates side by side.
    across: dict[Any, tuple[list[Hashable], list[Estimates]]] = field(default_factory=dict)

    def rows(self, outcome: Outcome, alpha: float, scale: str) -> Iterator[tuple[Item, int, Row]]:
        for item in self.items or [Item("")]:
            noted = replace(item, notes=item.notes + self.notes)
            for k, row in noted.rows(outcome, alpha, scale):
                yield item, k, {"variable": self.name} | self.counts | row

    def compact(self) -> Result:
        """The result without each group's influence, once joint inference has used that."""
        curve = self.curve and replace(self.curve, coefficients=compact(self.curve.coefficients))
        items = [item.compact() for item in self.items]
        return replace(self, items=items, means=compact(self.means), curve=curve)


def compact(estimates: Any) -> Any:
    return estimates and [each.compact() for each in estimates]


def e_value(risk_ratio: Any) -> Any:
    """How strongly, as a risk ratio, an unmeasured cause would have to go with both the variable
    and the outcome to explain this risk ratio away (VanderWeele and Ding)."""
    ratio = np.maximum(risk_ratio, 1 / np.maximum(risk_ratio, 1e-100))
    return ratio + np.sqrt(ratio) * np.sqrt(ratio - 1)
