"""The parts of a fitted effect estimator's summary: contrasts, curves, and what has no answer."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd


def check_effects(effects: Any) -> Any:
    if not hasattr(effects, "joint_tests"):
        raise TypeError(
            "Expected a fitted VariableEffects, TMLEEffect or MSMTMLE (of a Pipeline, the last "
            f"step), got {type(effects).__name__}."
        )
    return effects


def contrast_rows(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["reference"].notna()]


def term_rows(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["reference"].isna() & summary["level"].notna()]


def on_fewer_rows(effects: Any, summary: pd.DataFrame) -> pd.Series:
    """Mark the estimates whose variable is missing in some of the rows that have an outcome."""
    return summary["estimate"].notna() & (summary["n_rows"] < len(effects.outcome_predictions_))


def shows_overlap(summary: pd.DataFrame) -> pd.Series:
    """Mark the rows whose estimate needs the effect where both levels occur beside it."""
    differs = ~np.isclose(summary["overlap_estimate"], summary["estimate"])
    return summary["poor_overlap"] & summary["overlap_estimate"].notna() & differs


def redundancy(summary: pd.DataFrame) -> str:
    """A warning if so much is unidentified that the choice of columns is probably at fault."""
    lost = summary["variable"][summary["note"].str.startswith("not identified")].nunique()
    if lost < max(3, summary["variable"].nunique() / 4):
        return ""
    return (
        f"{lost} variables are wholly or partly determined by other columns, so the table probably "
        "codes the same things in several ways. That also shrinks the other effects, since each "
        "is estimated with its near copies held fixed. Keep one coding of each property."
    )


def curve_at(
    effects: Any, variable: Hashable, values: Any, confidence: float, **options: Any
) -> pd.DataFrame:
    """The curve of a variable, from an estimator of one variable or of many."""
    named = {} if hasattr(effects, "variable") else {"variable": variable}
    return effects.curve(values=values, confidence=confidence, **named, **options)


def usual_range(points: pd.DataFrame, share: float) -> tuple[float, float]:
    """The values between which the middle ``share`` of the rows lie; never a single value."""
    points = points[points["weight"] > 0]
    below = points["n_rows"].cumsum() / points["n_rows"].sum()
    low, high = np.searchsorted(below, [(1 - share) / 2, (1 + share) / 2]).clip(max=len(below) - 1)
    low = min(low, len(below) - 2)
    return points["level"].iloc[low], points["level"].iloc[max(high, low + 1)]
