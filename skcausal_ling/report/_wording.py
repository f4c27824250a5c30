"""How numbers and lists are written, in sentences and in tables alike."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

SCALE_NAMES = {"difference": "points", "risk_ratio": "risk ratio", "odds_ratio": "odds ratio"}
BLANK = "–"


@dataclass(frozen=True)
class Style:
    """The scale on which two probabilities are compared, and the level of the intervals."""

    scale: str = "difference"
    confidence: float = 0.95

    @property
    def ci(self) -> str:
        return f"{100 * self.confidence:g}% CI"

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    @property
    def null(self) -> float:
        return 0.0 if self.scale == "difference" else 1.0

    def effect(self, value: float) -> str:
        """A difference in percentage points with its sign, or a ratio."""
        return number(100 * value, "+.1f") if self.scale == "difference" else ratio(value)

    def interval(self, low: float, high: float) -> str:
        return span(self.effect(low), self.effect(high))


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


def quantity(value: float, spread: float) -> str:
    """A value of a numeric variable, to as many decimals as the spread of its values calls for."""
    return np.format_float_positional(value, max(1 - int(np.log10(spread) // 1), 0), trim="-")


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
