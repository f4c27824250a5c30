"""How numbers and lists are written, in sentences and in tables alike."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from skcausal_ling.roles import format_value

BLANK = "–"
_SCALES = {"risk_ratio": "risk ratio", "odds_ratio": "odds ratio", "log_odds": "log odds"}
_MEASURES = {"probability": "probability", "mean": "mean", "mean_rank": "mean rank"}


@dataclass(frozen=True)
class Style:
    """What the effects are effects on, the scale that compares two of those, and the intervals.

    ``measure`` is as in a summary. ``outcome`` is a label, or the name of a numeric or ordered
    outcome; None stands for each of several labels. ``decimals`` is for means.
    """

    scale: str = "difference"
    confidence: float = 0.95
    measure: str = "probability"
    outcome: Any = "the outcome"
    decimals: int = 2

    @classmethod
    def of(cls, rows: pd.DataFrame, scale: str = "difference", confidence: float = 0.95) -> Self:
        """The style of a table of effects. Ordered labels are summed up by their mean rank."""
        if "scale" in rows and len(rows):
            scale = rows["scale"].iloc[0]
        measures = set(rows.get("measure", ()))
        style = cls(scale, confidence, next(iter(measures & {"mean", "mean_rank"}), "probability"))
        rows = style.select(rows)
        outcomes = rows["outcome"].dropna().unique() if "outcome" in rows else []
        if len(outcomes):
            style = style.about(outcomes[0] if len(outcomes) == 1 else None)
        widths = (rows["ci_high"] - rows["ci_low"])[rows["reference"].notna()]
        if not (widths > 0).any():
            return style
        return replace(
            style, decimals=int(np.clip(1 - np.log10(widths[widths > 0].median()) // 1, 0, 12))
        )

    def about(self, outcome: Any) -> Self:
        return replace(self, outcome=outcome)

    def select(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows in this style, of a table that has both the mean rank and each label's share."""
        if "measure" in rows and "mean_rank" in set(rows["measure"]):
            return rows[rows["measure"] == self.measure]
        return rows

    @property
    def ci(self) -> str:
        return f"{100 * self.confidence:g}% CI"

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    @property
    def is_ratio(self) -> bool:
        return self.scale in ("risk_ratio", "odds_ratio")

    @property
    def in_points(self) -> bool:
        return (self.scale, self.measure) == ("difference", "probability")

    @property
    def null(self) -> float:
        return float(self.is_ratio)

    @property
    def target(self) -> str:
        """Such as "the probability of PD"."""
        what = "log odds" if self.scale == "log_odds" else _MEASURES[self.measure]
        return f"the {what} of {'each label' if self.outcome is None else label(self.outcome)}"

    @property
    def unit(self) -> str:
        units = {"probability": "points", "mean": "units", "mean_rank": "ranks"}
        return _SCALES.get(self.scale) or units[self.measure]

    @property
    def scale_name(self) -> str:
        """The unit, for a caption."""
        if self.scale == "log_odds":
            return "conditional log odds, from a mixed model"
        return f"units of {self.outcome}" if self.measure == "mean" else self.unit

    def effect(self, value: float) -> str:
        """A difference with its sign, or a ratio."""
        if self.is_ratio:
            return ratio(value)
        if self.in_points:
            return number(100 * value, "+.1f")
        return number(value, "+.2f" if self.scale == "log_odds" else f"+,.{self.decimals}f")

    def mean(self, value: float) -> str:
        is_share = self.measure == "probability"
        return percent(value) if is_share else number(value, f",.{self.decimals}f")

    def interval(self, low: float, high: float) -> str:
        return span(self.effect(low), self.effect(high))


def label(value: Any) -> str:
    """A level, a date or a combination of levels, as the user knows it."""
    return ", ".join(map(label, value)) if isinstance(value, tuple) else format_value(value)


def versus(row: Any) -> str:
    return f"{label(row.level)} vs {label(row.reference)}"


def number(value: float, spec: str = ".2f") -> str:
    return BLANK if pd.isna(value) else format(value, spec).replace("-", "−")


def ratio(value: float) -> str:
    return number(value, ",.0f" if 100 <= value < 1e6 else ".2f" if 0.1 <= value < 100 else ".2g")


def span(low: str, high: str) -> str:
    return BLANK if low == BLANK else f"{low} to {high}"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else number(share, ".0%")


def p_number(p: float) -> str:
    if pd.isna(p):
        return BLANK
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"{p:.3f}".removeprefix("0")


def p_clause(p: float) -> str:
    shown = p_number(p)
    return f"p {shown}" if shown[0] in "<>" else f"p = {shown}"


def listed(items: Iterable[object], conjunction: str = "and", most: int | None = None) -> str:
    names = list(map(str, items))
    if most is not None and len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(n: float, noun: str) -> str:
    return f"{n:,.0f} {noun}{'' if n == 1 else 's'}"
