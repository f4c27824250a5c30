"""From a table and the user's wishes to the role of every column."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from skcausal_ling._held_out import CLASS, unseen_rows
from skcausal_ling.roles import _occurrences as occurrences
from skcausal_ling.roles._columns import MAX_REPORTED_LEVELS, default_reference, read_column
from skcausal_ling.roles._frames import as_frame, as_list, check_weights, require_columns
from skcausal_ling.roles._groups import (
    MIN_GROUPS,
    Grouping,
    found_groupings,
    is_property,
    named_groupings,
    stray_rows,
)
from skcausal_ling.roles._outcome import as_outcome_column, read_outcome
from skcausal_ling.roles._roles import Flag, Roles, flag
from skcausal_ling.roles._screening import Screen, useless

Remarks = defaultdict[Hashable, list[Flag]]


def assign_roles(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    group_column: Any = None,
    variables: Any = None,
    adjust: Mapping[Hashable, Any] | None = None,
    categorical: Any = None,
    numeric: Any = None,
    reference: Mapping[Hashable, Any] | None = None,
    priming: Any = None,
    by: Any = None,
    pos_label: Any = None,
    outcome_type: str | None = None,
) -> Roles:
    """Decide what each column is. The arguments are those of the effect estimators.

    Without ``groups`` or ``group_column``, groups are found by their usual names, and likewise
    priming columns without ``priming``; an empty list means none. The columns in ``numeric`` are
    quantities even if they have two values. A column that any argument names is never set aside.
    """
    given, target = as_frame(X), as_outcome_column(y)
    check_consistent_length(given, target)
    weights = check_weights(sample_weight, len(given))
    kept = target.notna().to_numpy() & (weights > 0)
    frame = given if kept.all() else given[kept].reset_index(drop=True)
    outcome = read_outcome(target[kept], weights[kept], pos_label, outcome_type)
    weights, counts = weights[kept], np.maximum(weights[kept], 1)
    named = _Named.check(given, variables, adjust, categorical, numeric, reference, priming, by)
    remarks: Remarks = defaultdict(list)
    groupings, only_groups = _group(frame, kept, counts, groups, group_column, named, remarks)

    screen = Screen(outcome, counts, groupings[0].codes if groupings else None)
    group_names = [grouping.name for grouping in groupings]
    flags = _known_columns(frame, {*named.all, *only_groups, *group_names})
    tested_apart = []
    for name in given if isinstance(X, pd.DataFrame) else ():
        unseen = None if name in only_groups else unseen_rows(X, name, groups)
        if unseen is not None and not unseen[kept].all():
            flags[name] = flag("chosen_by_outcome")
            tested_apart += [name] * bool(unseen[kept].any())
    readings, columns = {}, {}
    for name in given:
        if name in only_groups or (name in flags and flags[name].set_aside):
            continue
        reading, values = read_column(given[name], kept, named.kind(name))
        if name not in flags and name not in group_names:
            found = useless(name, reading, values, counts) or screen.leak(values)
            if found:
                flags[name] = replace(found, set_aside=found.set_aside and name not in named.all)
        if name not in flags or not flags[name].set_aside:
            readings[name], columns[name] = reading, values
            remarks[name] += [flag("mark")] * reading.is_mark
    if not columns:
        reasons = [f"{name!r} {found.reason}" for name, found in flags.items()]
        reasons += [f"{name!r} gives the groups" for name in only_groups]
        raise ValueError(f"X has no usable column: {'; '.join(reasons)}.")

    primes = named.priming
    if priming is None:
        primes = [n for n, values in columns.items() if screen.is_priming(n, values, flags.get(n))]
    for name in primes:
        remarks[name].append(flag("priming"))
    reported = named.variables or _reported(columns, group_names + tested_apart, named, remarks)
    index = np.asarray(X.index)[kept] if isinstance(X, pd.DataFrame) else np.flatnonzero(kept)
    traits = {name: values for name, values in columns.items() if name not in primes}
    between, strays = _properties(traits, groupings, counts, index, remarks)
    return Roles(
        kept=kept,
        columns=list(given),
        data=pd.DataFrame(columns, copy=False),
        readings=readings,
        outcome=outcome.name,
        outcome_type=outcome.type,
        classes=outcome.classes,
        y=outcome.y,
        positive=outcome.positive,
        weights=weights,
        groups=[grouping.codes for grouping in groupings],
        group_names=group_names,
        group_labels=[grouping.labels for grouping in groupings],
        variables=reported,
        held_fixed=[name for name in columns if name not in reported],
        priming=primes,
        by=named.by,
        adjust=_adjustment_sets(columns, reported, named),
        reference=_references(columns, reported, named.reference, weights, remarks),
        between=between,
        strays=strays,
        flags={name: flags[name] for name in given if name in flags},
        remarks={name: found for name, found in remarks.items() if found},
    )


@dataclass(frozen=True)
class _Named:
    """The columns that the user's arguments name."""

    variables: list[Hashable]
    categorical: list[Hashable]
    numeric: list[Hashable]
    priming: list[Hashable]
    by: list[Hashable]
    adjust: dict[Hashable, list[Hashable]]
    reference: dict[Hashable, Any]
    all: set[Hashable]

    @classmethod
    def check(cls, frame: pd.DataFrame, *arguments: Any) -> _Named:
        variables, adjust, categorical, numeric, reference, priming, by = arguments
        for parameter, value in (("adjust", adjust), ("reference", reference)):
            if value is not None and not isinstance(value, Mapping):
                raise ValueError(f"{parameter}={value!r} must be a dict with variables as keys.")
        adjust = {name: held for name, held in (adjust or {}).items() if held is not None}
        reference = {name: level for name, level in (reference or {}).items() if level is not None}
        for held in adjust.values():
            if not pd.api.types.is_list_like(held):
                raise ValueError(f"adjust={held!r} must be a list of columns.")
        if variables is not None and not as_list(variables):
            raise ValueError("variables is empty. Name some columns, or use None for all.")
        lists = {
            "variables": as_list(variables),
            "categorical": as_list(categorical),
            "numeric": as_list(numeric),
            "priming": as_list(priming),
            "by": as_list(by),
        }
        in_dicts = {
            "adjust": [*adjust, *(name for held in adjust.values() for name in held)],
            "reference": list(reference),
        }
        for parameter, names in (lists | in_dicts).items():
            require_columns(names, frame.columns, parameter)
        everything = {name for names in (lists | in_dicts).values() for name in names}
        return cls(**lists, adjust=adjust, reference=reference, all=everything)

    def kind(self, name: Hashable) -> str | None:
        if name in self.categorical:
            return "factor"
        return "quantity" if name in self.numeric else None


def _group(
    frame: pd.DataFrame,
    kept: np.ndarray,
    counts: np.ndarray,
    groups: Any,
    group_column: Any,
    named: _Named,
    remarks: Remarks,
) -> tuple[list[Grouping], list[Hashable]]:
    """The groupings, and the columns that serve for nothing else.

    ``group_column`` wins over ``groups``, which a search may pass for its own splitter.
    """
    names = as_list(group_column)
    if names:
        require_columns(names, frame.columns, "group_column")
        groupings = named_groupings(frame[names], frame)
    elif groups is not None:
        ids = pd.DataFrame(groups).reset_index(drop=True)
        if len(ids) != len(kept):
            raise ValueError(f"groups has {len(ids)} entries, but X has {len(kept)} rows.")
        ids = ids.rename(columns={0: "group", 1: "second group"})
        groupings = named_groupings(ids[kept].reset_index(drop=True), frame)
    else:
        taken = list(frame) if group_column is not None else [*named.variables, *named.by]
        groupings = found_groupings(frame, counts, [*taken, *named.priming])
        names = [grouping.name for grouping in groupings]
        for name in names:
            remarks[name].append(flag("found_by_name"))
    for g in groupings:
        if g.fallback is not None:
            remarks[g.name].append(flag("falls_back", rows=g.n_blank, document=g.fallback))
            remarks[g.fallback].append(flag("fallback", group=g.name))
            names.append(g.fallback)
        elif g.n_blank:
            remarks[g.name].append(flag("blank_ids", rows=g.n_blank))
    return groupings, [name for name in names if name not in named.all]


def _known_columns(frame: pd.DataFrame, keep: set[Hashable]) -> dict[Hashable, Flag]:
    """Flags for the columns that this library wrote, other than those to ``keep``."""
    flags = dict.fromkeys(occurrences.held_out_marks(frame.columns), flag("held_out_mark"))
    if occurrences.is_extracted(frame.columns):
        flags |= dict.fromkeys(occurrences.bookkeeping_columns(frame), flag("bookkeeping"))
        for name in ("speaker", "document"):  # Too few to be groups, they are compared as levels.
            if name in frame and 1 < frame[name].nunique() < MIN_GROUPS:
                del flags[name]
        for slot in occurrences.phrase_slots(frame):
            flags[slot] = flags[f"{slot}_noun"] = flag("lemma")
        for pair in occurrences.twins(frame.columns):
            used, spare = pair[::-1] if pair[1] in keep else pair
            flags[spare] = flag("twin", twin=used)
    return {name: found for name, found in flags.items() if name in frame and name not in keep}


def _reported(
    columns: dict[Hashable, Any],
    silent: list[Hashable],
    named: _Named,
    remarks: Remarks,
) -> list[Hashable]:
    """Every column but the ``silent`` ones and factors of many levels."""
    reported = []
    for name, values in columns.items():
        n_levels = len(getattr(values, "categories", ()))
        if name in silent:
            continue
        if n_levels > MAX_REPORTED_LEVELS and name not in named.reference:
            remarks[name].append(flag("many_levels", levels=n_levels))
        else:
            reported.append(name)
    return reported


def _references(
    columns: dict[Hashable, Any],
    reported: list[Hashable],
    wanted: dict[Hashable, Any],
    weights: np.ndarray,
    remarks: Remarks,
) -> dict[Hashable, Any]:
    references = {}
    for name, values in columns.items():
        levels = values.categories.tolist() if isinstance(values, pd.Categorical) else []
        if name in wanted and not isinstance(values, pd.Categorical):
            raise ValueError(
                f"{name!r} is numeric and gets a curve, which has no reference. "
                "List it in `categorical` to compare its values as levels."
            )
        if name in wanted and wanted[name] not in levels:
            raise ValueError(
                f"reference={wanted[name]!r} is not a level of {name!r}, which has {levels[:20]}."
            )
        if name in wanted:
            references[name] = levels[levels.index(wanted[name])]
        elif levels:
            place = default_reference(values, weights)
            references[name] = levels[place]
            if place and name in reported:
                remarks[name].append(flag("rare_first_level"))
    return references


def _adjustment_sets(
    columns: dict[Hashable, Any], reported: list[Hashable], named: _Named
) -> dict[Hashable, list[Hashable]]:
    sets = {}
    for name in reported:
        held = [*named.adjust.get(name, columns), *named.by]
        slot, is_pronominal = str(name).removesuffix("_pronominal"), "_pronominal" in str(name)
        classes = getattr(columns.get(slot + CLASS), "categories", ())
        # "pronoun" is one of a slot's classes, so holding the class fixed would void this effect.
        if is_pronominal and "pronoun" in classes and name not in named.adjust:
            held.remove(slot + CLASS)
        others = [other for other in columns if other in held and other != name]
        if len(others) < len(columns) - 1:
            sets[name] = others
    return sets


def _properties(
    columns: dict[Hashable, Any],
    groupings: list[Grouping],
    counts: np.ndarray,
    index: np.ndarray,
    remarks: Remarks,
) -> tuple[dict[Hashable, set[int]], dict[Hashable, np.ndarray]]:
    """Which groupings each column is a property of, and the rows that stray from that."""
    between: dict[Hashable, set[int]] = {}
    strays = {}
    for name, values in columns.items():
        for place, grouping in enumerate(groupings):
            if not is_property(values, grouping.codes, counts):
                continue
            between.setdefault(name, set()).add(place)
            if name not in strays and len(rows := stray_rows(values, grouping.codes, counts)):
                strays[name] = rows
                shown = ", ".join(map(str, index[rows[:10]])) + ", ..." * (len(rows) > 10)
                remarks[name].append(flag("strays", group=grouping.name, rows=shown))
    return between, strays
