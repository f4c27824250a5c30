"""The columns of the tables of effects."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from skcausal_ling.effects._results import Row

SCALES = ("difference", "risk_ratio", "odds_ratio", "log_odds")
ESTIMATE = ["level", "reference", "estimate", "std_error", "ci_low", "ci_high", "p_value"]
DIAGNOSTICS = [
    "poor_overlap",
    "overlap_estimate",
    "overlap_ci_low",
    "overlap_ci_high",
    "unsupported",
    "effective_rows",
    "overlap_limited_by",
]
ABOUT = ["n_rows", "n_missing", "note", "outcome", "measure", "kind", "status", "cause"]
MEANS = ["mean_level", "mean_reference"]
_LABELS = {"variable", "subgroup", "level", "reference", "outcome", "against", "without"}
_BLANK: Row = {"poor_overlap": False, "n_rows": 0, "n_missing": 0}
_BLANK |= dict.fromkeys(["overlap_limited_by", "note", "kind", "status", "cause"], "")
_BLANK |= {"measure": "", "scale": ""}


def as_table(rows: Iterable[Row], columns: list[str]) -> pd.DataFrame:
    rows = list(rows)

    def column(name: str) -> pd.Series:
        values = [row.get(name, _BLANK.get(name)) for row in rows]
        # Labels are objects, so that the level 1 does not turn into 1.0 beside a gap.
        dtype = object if name in _LABELS else None if name in _BLANK else float
        return pd.Series(values, dtype=dtype)

    return pd.DataFrame({name: column(name) for name in columns})


def effect_table(rows: Iterable[Row], scale: str, first: list[str]) -> pd.DataFrame:
    extra = {"risk_ratio": ["e_value", "e_value_ci"]}.get(scale, [])
    last = ["against", "scale"] if scale == "log_odds" else []
    return as_table(rows, first + extra + DIAGNOSTICS + ABOUT + MEANS + last)
