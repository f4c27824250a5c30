"""The parts of a fitted effect estimator's tables: comparisons, terms and curves."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.report._wording import Style


def check_effects(effects: Any) -> Any:
    if not hasattr(effects, "joint_tests"):
        raise TypeError(
            "Expected a fitted VariableEffects, TMLEEffect or MSMTMLE (of a Pipeline, the last "
            f"step), got {type(effects).__name__}."
        )
    check_is_fitted(effects)
    return effects


def styled(
    effects: Any, scale: str = "difference", confidence: float = 0.95
) -> tuple[pd.DataFrame, Style]:
    """The summary's rows that are shown, and how they are worded."""
    summary = check_effects(effects).summary(scale, confidence)
    style = Style.of(summary, scale, confidence)
    return style.select(summary), style


def contrast_rows(summary: pd.DataFrame) -> pd.DataFrame:
    """The rows that compare two levels, or two values of a number."""
    return summary[summary["reference"].notna()]


def term_rows(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["kind"] == "term"]


def curves_without_range(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each curve that has only its terms, as when the user chose its degree."""
    terms = term_rows(summary)
    terms = terms[~terms["variable"].isin(contrast_rows(summary)["variable"])]
    return terms.drop_duplicates(
        [name for name in ("variable", "subgroup", "outcome") if name in terms]
    )


def shows_overlap(rows: pd.DataFrame) -> pd.Series:
    """Mark the rows whose estimate needs the effect where both levels occur beside it."""
    if "overlap_estimate" not in rows:
        return pd.Series(False, rows.index)
    differs = ~np.isclose(rows["overlap_estimate"], rows["estimate"])
    return rows["poor_overlap"] & rows["overlap_estimate"].notna() & differs


def of_outcome(rows: pd.DataFrame, outcome: Any) -> pd.DataFrame:
    """The rows about one label, or the mean; None keeps all."""
    return rows if outcome is None or "outcome" not in rows else rows[rows["outcome"] == outcome]


def curve_at(effects: Any, variable: Hashable, values: Any, **options: Any) -> pd.DataFrame:
    """The curve of a variable, from an estimator of one variable or of many."""
    named = {} if hasattr(effects, "variable") else {"variable": variable}
    return effects.curve(values=values, **named, **options)


def usual_range(points: pd.DataFrame, share: float) -> list[Any]:
    """The values between which the middle ``share`` of the rows lie; never a single value."""
    points = points[points["weight"] > 0].drop_duplicates("level")
    below = points["n_rows"].cumsum() / points["n_rows"].sum()
    low, high = np.searchsorted(below, [(1 - share) / 2, (1 + share) / 2]).clip(max=len(below) - 1)
    low = min(low, len(below) - 2)
    return points["level"].iloc[[low, max(high, low + 1)]].tolist()


def evenly_between(effects: Any, variable: Hashable, ends: list[Any], n: int) -> list[Any]:
    """Evenly spaced values of a number, a date or a duration."""
    roles = effects.study_roles_
    low, high = roles.to_numbers(variable, ends)
    return roles.to_values(variable, np.linspace(low, high, n)).tolist()
