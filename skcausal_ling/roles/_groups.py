"""Groups of dependent rows, and the columns that are properties of a group."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.roles._columns import MAX_REPORTED_LEVELS, shares_below, without_blanks
from skcausal_ling.roles._names import is_ambiguous, source_names

MIN_GROUPS = 5
# A column with less of its variation within groups is a property of them, give or take slips.
_WITHIN_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Grouping:
    name: Hashable
    codes: np.ndarray
    labels: pd.Index  # of each code; missing for a row that is a group of one
    n_blank: int
    fallback: Hashable | None  # the column of documents that stands in for blank ids


def group_codes(ids: pd.Series) -> np.ndarray:
    """A code from 0 for each id. A row without one is a group of one."""
    codes, known = pd.factorize(ids)
    missing = codes < 0
    codes[missing] = len(known) + np.arange(missing.sum())
    return codes


def named_groupings(ids: pd.DataFrame, frame: pd.DataFrame) -> list[Grouping]:
    """The groups that the user gave, one way of grouping for each column of ``ids``."""
    if ids.shape[1] > 2:
        raise ValueError(f"Rows can be grouped in one or two ways, not {ids.shape[1]}.")
    document = _first_source(frame, "document", 2)
    groupings = []
    for name, column in ids.items():
        is_person = name == "group" or source_names([name], "person")
        grouping = _grouping(column, frame[document] if is_person and document else None)
        if len(grouping.labels) == 1:
            raise ValueError(
                "All rows are in 1 group, so nothing shows how groups vary. "
                "Leave the groups out to draw conclusions about this group alone."
            )
        groupings.append(grouping)
    return groupings


def found_groupings(frame: pd.DataFrame, weights: np.ndarray, taken: Collection) -> list[Grouping]:
    """The groups that the columns' names suggest: people, crossed with items or texts."""
    free = frame[[name for name in frame if name not in taken]]
    document, rows = _first_source(free, "document", 2), np.maximum(weights, 1).sum()
    people = (
        _grouping(free[name], free[document] if document else None)
        for name in source_names(list(free), "person")
        if free[name].notna().any() and _holds_ids(free[name])
    )
    person = next((g for g in people if g.labels.notna().sum() >= MIN_GROUPS), None)
    found = [person] if person and (len(person.labels) < rows or person.n_blank) else []
    for kind in ("item", "document") if found else ("document",):
        if name := _first_source(free, kind, MIN_GROUPS):
            other = _grouping(free[name], None)
            if not found:
                return [other] if len(other.labels) < rows else []
            if len(other.labels) <= rows / 2 and not _coincide(found[0].codes, other.codes):
                return [*found, other]
    return found


def _first_source(frame: pd.DataFrame, kind: str, at_least: int) -> Hashable | None:
    names = source_names(list(frame), kind)
    return next((n for n in names if frame[n].nunique() >= at_least and _holds_ids(frame[n])), None)


def _holds_ids(column: pd.Series) -> bool:
    """Under a name such as Subject, ids are numbered, come in blocks, or are evenly used."""
    if not is_ambiguous(column.name):
        return True
    codes, values = pd.factorize(column.dropna())
    sizes, labels = np.bincount(codes), pd.Series(values[:1000].tolist()).astype(str)
    if sizes.mean() < 2 or labels.str.count(" ").median() > 3:
        return False
    numbered = labels.str.contains(r"\d$|^\d\d").mean() > 0.9
    in_blocks = np.count_nonzero(np.diff(codes)) < len(values)
    # A few even values may be pronouns; many words would be far less even than people are.
    spread = 5 if len(values) > MAX_REPORTED_LEVELS else 1
    return bool(numbered or in_blocks or sizes.max() <= spread * np.median(sizes))


def _grouping(ids: pd.Series, documents: pd.Series | None) -> Grouping:
    codes, known = pd.factorize(without_blanks(ids))
    labels, blank, fallback = known.tolist(), codes < 0, None
    if documents is not None and documents[blank].notna().any():
        places, used = pd.factorize(documents[blank])
        codes[blank] = np.where(places < 0, -1, places + len(labels))
        labels, fallback = labels + used.tolist(), documents.name
    alone = codes < 0
    codes[alone] = len(labels) + np.arange(alone.sum())
    index = pd.Index(labels + [None] * alone.sum(), dtype=object, tupleize_cols=False)
    return Grouping(ids.name, codes, index, int(blank.sum()), fallback)


def _coincide(first: np.ndarray, second: np.ndarray) -> bool:
    n_pairs = len(pd.unique(first * (second.max() + 1) + second))
    return n_pairs == first.max() + 1 == second.max() + 1


def is_property(values: Any, groups: np.ndarray, weights: np.ndarray) -> bool:
    """Whether a column all but never varies within groups, as the sex of a speaker.

    The variance within groups is set against the whole. A factor's variance is that of its
    indicators; a number's that of its ranks, so that one wild slip counts as one row.
    """
    present = ~pd.isna(values)
    values, groups, weights = values[present], groups[present], weights[present]
    sizes = np.bincount(groups, weights)
    rows, n_groups = sizes.sum(), np.count_nonzero(sizes)
    if rows <= n_groups or n_groups < 2:
        return False
    if isinstance(values, pd.Categorical):
        width = len(values.categories)
        cell, keys = pd.factorize(groups * width + values.codes)
        squares, overall = rows, np.sum(np.bincount(values.codes, weights) ** 2) / rows
        explained = np.sum(np.bincount(cell, weights) ** 2 / sizes[keys // width])
    else:
        ranks = shares_below(values, weights)
        squares, overall = weights @ ranks**2, (weights @ ranks) ** 2 / rows
        explained = np.sum(np.bincount(groups, weights * ranks) ** 2 / np.maximum(sizes, 1))
    within, whole = (squares - explained) / (rows - n_groups), (squares - overall) / (rows - 1)
    return bool(within < _WITHIN_SHARE * whole)


def stray_rows(values: Any, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rows that differ from their group's commonest value, if they are few enough for slips."""
    codes, known = pd.factorize(values)
    rows = np.flatnonzero(codes >= 0)
    cell, keys = pd.factorize(groups[rows] * len(known) + codes[rows])
    order = np.argsort(np.bincount(cell, weights[rows]), kind="stable")
    usual = np.empty(groups.max() + 1, dtype=np.intp)
    usual[keys[order] // len(known)] = order  # the last one written, the commonest, stays
    strays = rows[usual[groups[rows]] != cell]
    return strays if weights[strays].sum() <= _WITHIN_SHARE * weights.sum() else strays[:0]
