"""What is kept of each variable's analysis, and how it reads as rows of a table."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from skcausal_ling.effects._inference import Estimates, Family
from skcausal_ling.effects._working_model import WorkingModel
from skcausal_ling.learners import as_numbers

Pair = tuple[int, int]  # places of a level and of its reference
Row = dict[str, Any]
DIFFERENCE = np.array([[1.0, -1.0]])


def estimate_rows(estimates: Estimates, alpha: float, exponentiate: bool = False) -> list[Row]:
    """A row for each estimate. Logs of ratios are shown as ratios, bar the standard error."""
    show = np.exp if exponentiate else np.asarray
    with np.errstate(over="ignore"):
        low, high = map(show, estimates.interval(alpha))
    columns = {
        "estimate": show(estimates.values),
        "std_error": estimates.std_error,
        "ci_low": low,
        "ci_high": high,
        "p_value": estimates.p_value,
        "initial_estimate": show(estimates.initial),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def contrast(pair: Estimates, scale: str = "difference") -> Estimates:
    """The first of two probabilities against the second."""
    return pair.on_scale(scale).map(DIFFERENCE)


def _contrast_row(pair: Estimates, alpha: float, scale: str) -> Row:
    (row,) = estimate_rows(contrast(pair, scale), alpha, exponentiate=scale != "difference")
    if scale == "difference":
        row |= {end: np.clip(row[end], -1, 1) for end in ("ci_low", "ci_high")}
    return row


def e_value(risk_ratio: float) -> float:
    """How strongly, as a risk ratio, an unmeasured cause would have to go with both the variable
    and the outcome to explain this risk ratio away (VanderWeele and Ding)."""
    ratio = max(risk_ratio, 1 / max(risk_ratio, 1e-100))
    return ratio + np.sqrt(ratio) * np.sqrt(ratio - 1)


@dataclass
class Result:
    """A variable with nothing to report but ``note``; the other results extend it."""

    name: Hashable
    note: str = ""
    counts: Row = field(default_factory=dict)
    tested: Estimates | None = None  # the identified rows of the summary; they enter joint tests
    levels: pd.DataFrame = field(default_factory=pd.DataFrame)  # level, n_rows, n_groups, weight
    means: Estimates | None = None  # each level's adjusted probability
    propensities: pd.DataFrame = field(default_factory=pd.DataFrame)
    subgroups: dict[Hashable, Result] = field(default_factory=dict)
    subgroup_tests: dict[Any, float] = field(default_factory=dict)  # by the row's ``level``

    def rows(self, alpha: float, scale: str) -> list[Row]:
        return [self._row({})]

    def tested_labels(self) -> list[Any]:
        """The ``level`` of the summary row that each entry of ``tested`` stands for."""
        return []

    def test(self) -> tuple[float, float]:
        """F statistic and p-value for the variable's having no effect."""
        return (np.nan, np.nan) if self.tested is None else self.tested.wald_test()

    def probabilities(self, alpha: float) -> pd.DataFrame:
        frame = self.levels.copy()
        frame.insert(0, "variable", self.name)
        numbers = np.full((4, len(frame)), np.nan)
        if self.means is not None:
            bounds = expit(self.means.on_scale("odds_ratio").interval(alpha))
            numbers = np.array([self.means.values, self.means.std_error, *bounds])
            numbers[:, self._unidentified_levels()] = np.nan
        for place, name in enumerate(["estimate", "std_error", "ci_low", "ci_high"]):
            frame.insert(place + 2, name, numbers[place])
        return frame

    def _unidentified_levels(self) -> list[int]:
        return []

    def _row(self, row: Row, *notes: str) -> Row:
        note = "; ".join(dict.fromkeys(filter(None, (*notes, self.note))))
        return {"variable": self.name, **self.counts, **row, "note": note}


@dataclass
class FactorResult(Result):
    """Comparisons of levels. ``overlap`` and ``diagnostics`` hold the pairs that fit examined."""

    reference: int = 0
    estimand: str = "average"
    overlap: dict[Pair, Estimates] = field(default_factory=dict)
    diagnostics: dict[Pair, Row] = field(default_factory=dict)
    reasons: dict[Pair, str] = field(default_factory=dict)  # why a pair is not identified
    weak: dict[int, str] = field(default_factory=dict)

    @property
    def pairs(self) -> list[Pair]:
        return [(k, self.reference) for k in range(len(self.levels)) if k != self.reference]

    def reason(self, pair: Pair) -> str:
        if _key(pair) in self.diagnostics:
            return self.reasons.get(_key(pair), "")
        return next(filter(None, (self.reasons.get(_key((k, self.reference))) for k in pair)), "")

    def probabilities_of(self, pair: Pair, estimand: str) -> Estimates | None:
        """The two levels' probabilities in the population of the estimand."""
        if estimand == "average" and self.means is not None:
            return self.means.select(list(pair))
        found = self.overlap.get(_key(pair))
        return found if found is None or pair == _key(pair) else found.select([1, 0])

    def rows(self, alpha: float, scale: str) -> list[Row]:
        return [self.compare(pair, alpha, scale) for pair in self.pairs]

    def tested_labels(self) -> list[Any]:
        return [self.levels["level"][pair[0]] for pair in self.pairs if not self.reason(pair)]

    def compare(self, pair: Pair, alpha: float, scale: str) -> Row:
        labels = self.levels["level"]
        row = {"level": labels[pair[0]], "reference": labels[pair[1]]}
        row |= self.diagnostics.get(_key(pair), {})
        if reason := self.reason(pair):
            return self._row(row, reason)
        both = self.probabilities_of(pair, self.estimand)
        if both is None:
            raise ValueError(
                f"{self.name!r} has too many levels for fit to target the overlap of every pair. "
                f"Fit again with {row['reference']!r} as the reference."
            )
        row |= _contrast_row(both, alpha, scale)
        if scale == "risk_ratio":
            nearest = np.clip(1, row["ci_low"], row["ci_high"])
            row |= {"e_value": e_value(row["estimate"]), "e_value_ci": e_value(nearest)}
        if (shared := self.probabilities_of(pair, "overlap")) is not None:
            beside = _contrast_row(shared, alpha, scale)
            row |= {f"overlap_{name}": beside[name] for name in ("estimate", "ci_low", "ci_high")}
        return self._row(row, *(self.weak.get(k, "") for k in pair))

    def _unidentified_levels(self) -> list[int]:
        lost = [k for k, reference in self.pairs if self.reason((k, reference))]
        return [*lost, self.reference] if len(lost) == len(self.pairs) else lost


@dataclass
class CurveResult(Result):
    """A working model, with its coefficients on the scaled basis."""

    model: WorkingModel = field(kw_only=True)
    coefficients: Estimates = field(kw_only=True)
    diagnostics: Row = field(default_factory=dict)

    def rows(self, alpha: float, scale: str) -> list[Row]:
        powers = estimate_rows(self.coefficients.map(self.model.to_powers()), alpha)
        return [
            self._row({"level": term, **row, **self.diagnostics})
            for term, row in zip(self.model.terms, powers, strict=True)
        ]

    def tested_labels(self) -> list[Any]:
        return [*self.model.terms[1:]]

    def test(self) -> tuple[float, float]:
        return self.coefficients.select(list(range(1, self.model.degree + 1))).wald_test()

    def curve(self, values: pd.Series, alpha: float, simultaneous: bool) -> pd.DataFrame:
        log_odds = self.coefficients.map(self.model.design(as_numbers(values)))
        if simultaneous:
            alpha = Family(log_odds).pointwise_alpha(alpha)
        low, high = expit(log_odds.interval(alpha))
        estimate = expit(log_odds.values)
        return pd.DataFrame({"value": values, "estimate": estimate, "ci_low": low, "ci_high": high})


def compacted(result: Result) -> Result:
    """The result without its per-group influence values, once joint inference has used them."""
    parts: Row = {k: v.compact() for k, v in vars(result).items() if isinstance(v, Estimates)}
    return replace(result, **parts)


def _key(pair: Pair) -> Pair:
    return max(pair), min(pair)
