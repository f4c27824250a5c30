"""The roles of a table's columns, and the sentences that give the reasons."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.roles._columns import Reading
from skcausal_ling.roles._frames import as_frame, require_columns
from skcausal_ling.roles._quantities import as_numbers

# Each reason follows a column's name.
_SET_ASIDE = {
    "constant": "never varies",
    "row_id": "is a row id",
    "free_text": "is an id or free text ({values:,} values in {rows:,} rows)",
    "bookkeeping": "says where an occurrence is, or quotes it",
    "lemma": "is a noun's lemma, which fixes whether its phrase is pronominal",
    "twin": "measures nearly the same as {twin!r}, and each would distort the other's effect",
    "held_out_mark": "marks the words that had no part in choosing the classes",
    "copy": "gives the outcome away: {evidence}",
}
_KEPT = {
    "strong_predictor": "may give the outcome away: {evidence}",
    "chosen_by_outcome": "was chosen by the outcome of these words: test it on other words",
    "found_by_name": "has a usual name for groups of rows",
    "blank_ids": "is blank in {rows:,} rows, each of which is a group of one",
    "falls_back": "is blank in {rows:,} rows, which are grouped by {document!r}",
    "fallback": "groups the rows that have no {group!r}",
    "mark": "holds one value and blanks, so a blank counts as the other level",
    "many_levels": "has {levels:,} levels, too many to report unless it is named",
    "rare_first_level": "has a rare first level, so the commonest is the reference",
    "priming": "holds an earlier choice",
    "strays": "is a property of {group!r}, but differs from the rest of its group at index {rows}",
}


@dataclass(frozen=True)
class Flag:
    """A finding about a column, and whether the column is left out of the models for it."""

    code: str
    set_aside: bool
    reason: str


def flag(code: str, **details: Any) -> Flag:
    """The flag for a code, with the details filled into its reason."""
    reason = (_SET_ASIDE | _KEPT)[code].format(**details)
    return Flag(code, code in _SET_ASIDE, reason)


@dataclass(frozen=True, eq=False)
class Roles:
    """What each column is. Arrays are about the rows that have an outcome and a weight."""

    kept: np.ndarray  # marks those rows among the rows given
    columns: list[Hashable]  # all that were given
    data: pd.DataFrame  # what the models use: floats for a quantity, a Categorical for a factor
    readings: dict[Hashable, Reading]
    outcome: Hashable
    outcome_type: str
    classes: np.ndarray | None
    y: np.ndarray  # places in ``classes``, or the numbers
    positive: int | None
    weights: np.ndarray
    groups: list[np.ndarray]
    group_names: list[Hashable]
    group_labels: list[pd.Index]
    variables: list[Hashable]  # a named variable is always here, and in ``data``
    held_fixed: list[Hashable]
    priming: list[Hashable]
    by: list[Hashable]
    adjust: dict[Hashable, list[Hashable]]  # only where it is not all the other columns
    reference: dict[Hashable, Any]
    between: dict[Hashable, set[int]]  # the places in ``groups`` of which it is a property
    strays: dict[Hashable, np.ndarray]
    flags: dict[Hashable, Flag]  # the columns set aside, and the suspect ones that are kept
    remarks: dict[Hashable, list[Flag]]  # other decisions that the user should see

    @property
    def fallbacks(self) -> list[Hashable]:
        """The columns of documents that group the rows without a speaker."""
        return [n for n, found in self.remarks.items() if any(f.code == "fallback" for f in found)]

    def prepare(self, X: Any) -> pd.DataFrame:
        """New rows as ``data`` holds them. Columns go by position if ``X`` has no names."""
        frame = as_frame(X)
        if not set(self.data) <= set(frame) and frame.shape[1] == len(self.columns):
            frame = frame.set_axis(self.columns, axis=1)
        require_columns(self.data, frame, "column")
        return pd.DataFrame({n: self.readings[n].convert(frame[n]) for n in self.data})

    def to_numbers(self, column: Hashable, values: Any) -> np.ndarray:
        """Values of a quantity, such as dates or their ISO text, as ``data`` holds them."""
        values = list(values) if pd.api.types.is_list_like(values) else [values]
        series, unit = pd.Series(values, name=column), self.readings[column].unit
        if unit and unit.zone and not pd.api.types.is_numeric_dtype(series):
            dates = pd.to_datetime(series)
            series = dates if dates.dt.tz else dates.dt.tz_localize(unit.zone)
        return as_numbers(series)

    def to_values(self, column: Hashable, numbers: Any) -> pd.Index:
        """Floats of a quantity as the dates, durations or numbers that the user knows."""
        unit = self.readings[column].unit
        return unit.values(numbers) if unit else pd.Index(numbers)

    def frame(self) -> pd.DataFrame:
        """A row for each column: its role, reference level, and the reason for any decision."""
        rows = [(self.outcome, "outcome", None, "", "", "")]
        for name in dict.fromkeys([*self.group_names, *self.columns]):
            found = [self.flags[name]] if name in self.flags else []
            found += self.remarks.get(name, [])
            reason, code = "; ".join(f.reason for f in found), found[0].code if found else ""
            role, compared = self._role(name), ""
            if role in ("variable", "held fixed") and self.groups:
                compared = "between groups" if name in self.between else "within groups"
            reference = self.reference.get(name) if name in self.variables else None
            rows.append((name, role, reference, reason, code, compared))
        names = ["column", "role", "reference", "reason", "code", "compared"]
        return pd.DataFrame(rows, columns=names, dtype=object)

    def _role(self, name: Hashable) -> str:
        if name in self.priming:
            return "priming"
        if name in self.variables:
            return "variable"
        if name in self.flags and self.flags[name].set_aside:
            return "set aside"
        return "held fixed" if name in self.data and name not in self.group_names else "group"
