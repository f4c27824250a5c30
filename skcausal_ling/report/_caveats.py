"""Reasons to doubt a result. A row gets a short tag, and each tag is explained once."""

from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.report._wording import label, listed, versus

EXPLANATIONS = {
    "poor overlap": (
        "In many contexts one of the two levels hardly occurs, so the average over all contexts "
        "leans on the model. The effect “where both occur” answers a narrower question on firmer "
        "ground: report both."
    ),
    "extrapolated": (
        "The data hardly tell the variable apart from other columns. The estimate comes mostly "
        "from the model, and its interval is widened for that."
    ),
    "weak": "A level has very few rows or groups. Merge it with another, or do not rely on it.",
    "not identified": (
        "The table holds no rows that differ in this respect alone. To study it, leave out the "
        "column that determines it, or merge levels."
    ),
    "not tested": "A column that was chosen by the outcome can be tested on other words only.",
}


def tags(rows: pd.DataFrame, overlap_shown: Any = False) -> list[list[str]]:
    """Each row's tags. Where the effect in the overlap is shown beside it, that says enough."""
    poor = (
        rows.get("poor_overlap", False) & rows["estimate"].notna() & np.logical_not(overlap_shown)
    )
    return [
        [status.replace("_", " ")] * (status != "ok") + ["poor overlap"] * is_poor
        for status, is_poor in zip(rows["status"], poor, strict=True)
    ]


def caveats(*tables: pd.DataFrame) -> dict[str, list[str]]:
    """The tags that occur in the tables, each with the particulars of the rows that have it."""
    found: dict[str, dict[str, None]] = {}
    for rows in tables:
        for row, own in zip(rows.itertuples(), tags(rows), strict=True):
            for tag in own:
                particulars = found.setdefault(tag, {})
                if tag != "poor overlap":
                    particulars[f"{_subject(row)} is {row.note}."] = None
    return {tag: list(found[tag]) for tag in EXPLANATIONS if tag in found}


def _subject(row: Any) -> str:
    # A curve along a number has one note for all its points.
    has_subgroup = hasattr(row, "subgroup") and not hasattr(row, "band_low")
    comparison = f" ({versus(row)})" if row.kind == "level" else ""
    return f"{row.variable}{comparison}" + (
        f" within {label(row.subgroup)}" if has_subgroup else ""
    )


def alarms(effects: Any, summary: pd.DataFrame) -> list[str]:
    """What may distort all the results."""
    found = [
        f"{name} {flag.reason}. If that follows from how it was coded, recode or drop it: it "
        "distorts every effect."
        for name, flag in effects.study_roles_.flags.items()
        if flag.code in ("strong_predictor", "copy") and not flag.set_aside
    ]
    lost = summary["variable"][summary["status"] == "not_identified"].nunique()
    if lost >= max(3, summary["variable"].nunique() / 4):
        found.append(
            f"{lost} variables are wholly or partly determined by other columns, so the table "
            "probably codes the same things in several ways. That also shrinks the other effects, "
            "since each is estimated with its near copies held fixed. Keep one coding of each."
        )
    if effects.method == "paper":
        found.append(
            "The paper's method was used. Its intervals are too narrow where overlap is poor."
        )
    return found


def set_aside(effects: Any) -> str:
    """A sentence on the columns that the models leave out, those with one reason together."""
    flags = effects.flagged_columns_.query("set_aside").groupby("reason", sort=False)["column"]
    parts = [
        f"{listed(names, most=4)} {'' if len(names) == 1 else 'each '}{reason}"
        for reason, names in flags
    ]
    return f"Set aside: {'; '.join(parts)}." if parts else ""
