"""Which part each column plays in `explain`, where the options leave it open."""

import re
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import pandas as pd

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import column, columns, describe_outcome, level, setting
from skcausal_ling.learners._encoding import is_quantity
from skcausal_ling.report._wording import listed

# `classes` adds these two columns for a slot.
CLASS, HELD_OUT = "_class", "_held_out"
MAX_REPORTED_LEVELS = 15
_MIN_GROUPS = 5
_RARE_SHARE = 0.05
_GROUP_NAMES = ("speaker", "participant", "informant", "author", "document", "file")


@dataclass(frozen=True)
class Plan:
    table: pd.DataFrame  # the rows to analyse, with all their columns
    outcome: str
    positive: Any
    groups: list[str]
    used: list[str]  # the variables, and whatever else is held fixed
    variables: list[str]
    slots: list[str]  # columns of words whose classes get an analysis of their own
    reference: dict[str, Any]
    categorical: list[str]
    by: str | None

    @classmethod
    def make(cls, table: pd.DataFrame, args: Namespace, console: Console) -> "Plan":
        outcome = column(table, "--outcome", args.outcome)
        table = _select_rows(table, args.where or (), console)
        named = {
            option: columns(table, f"--{option}", getattr(args, option))
            for option in ("groups", "variables", "adjust", "drop", "categorical")
        }
        by = named["by"] = [column(table, "--by", args.by)] if args.by else []
        _check_roles({"outcome": [outcome], **named}, args)
        positive = _positive(table[outcome], args.positive)
        wanted = [*named["variables"], *named["adjust"], *by]
        free = table.drop(columns=[outcome, *named["drop"], *wanted])
        groups = named["groups"] or ([] if args.no_groups else _find_groups(free, console))
        if args.weighting == "group" and not groups:
            raise ValueError("--weighting group needs --groups.")
        slots = [name for name in table if {name + CLASS, name + HELD_OUT} <= set(table)]
        free = free.drop(columns=[*groups, *(s + HELD_OUT for s in slots)], errors="ignore")
        others = [] if args.adjust is not None else _predictors(table, free, console)
        used = [name for name in table if name in wanted or name in others]
        variables = named["variables"] or _variables(table[used], slots)
        slots = [slot for slot in slots if slot + CLASS in variables]
        variables = [name for name in variables if name not in [s + CLASS for s in slots]]
        if not variables and not slots:
            raise ValueError(
                "No column is left to explain the outcome. Name some with --variables."
            )
        reference = dict(setting(table, "--reference", text) for text in args.reference or ())
        if unused := [name for name in [*reference, *named["categorical"]] if name not in used]:
            raise ValueError(f"{unused[0]!r} is no part of the analysis. Add it to --variables.")
        unset = table[[name for name in variables if name not in reference]]
        reference |= _commoner_references(unset, console)
        roles = groups, used, variables, slots, reference, named["categorical"]
        return cls(table, outcome, positive, *roles, by[0] if by else None)


def _select_rows(table: pd.DataFrame, conditions: Any, console: Console) -> pd.DataFrame:
    keep = pd.Series(True, table.index)
    for text in conditions:
        negated = "!=" in text
        name, value = setting(table, "--where", text, "!=" if negated else "=")
        keep &= table[name].isin([value]) != negated
    if not keep.any():
        raise ValueError("--where leaves no rows: a row must meet all the conditions.")
    if conditions:
        console.note(f"Kept the {keep.sum():,} of {len(keep):,} rows with {listed(conditions)}.")
    return table[keep].reset_index(drop=True)


def _check_roles(named: dict[str, list[str]], args: Namespace) -> None:
    for first in ("outcome", "groups", "drop"):
        for second, names in named.items():
            if second != first and (both := [name for name in names if name in named[first]]):
                raise ValueError(f"{both[0]!r} cannot be in both --{first} and --{second}.")
    if args.no_groups and args.groups:
        raise ValueError("Give either --groups or --no-groups.")
    if args.adjust is not None and not args.variables:
        raise ValueError("--adjust needs --variables. To leave columns out, use --drop.")


def _positive(outcome: pd.Series, text: str | None) -> Any:
    if outcome.nunique() < 2:
        raise ValueError(f"{outcome.name!r} never varies, so there is no choice to explain.")
    if text is None and outcome.nunique() > 2:
        raise ValueError(
            f"{outcome.name!r} has {outcome.nunique():,} values ({describe_outcome(outcome)}). "
            "Name the one to explain with --positive, or leave some out with --where."
        )
    return None if text is None else level(outcome, "--positive", text)


def _find_groups(table: pd.DataFrame, console: Console) -> list[str]:
    for kind in _GROUP_NAMES:
        for name, values in table.items():
            is_id = re.fullmatch(rf"{kind}[\W_]?(id|no|nr|code|name)?", name, re.IGNORECASE)
            if is_id and values.nunique() >= _MIN_GROUPS:
                console.note(
                    f"Rows are grouped by {name}. (Change that with --groups or --no-groups.)"
                )
                return [name]
    console.note(
        "Rows are taken as independent. If speakers or texts recur, name them in --groups."
    )
    return []


def _predictors(table: pd.DataFrame, free: pd.DataFrame, console: Console) -> list[str]:
    """Leave out columns that never vary and, of a table from `extract`, its ids and text.

    A noun's lemma goes too, since it fixes whether the phrase is pronominal.
    """
    kept = [name for name in free if free[name].nunique() > 1]
    if {"row_id", "sent_id", "position", "verb"} <= set(table):
        from skcausal_ling.constructions import predictors

        few_sources = [
            n for n in ("speaker", "document") if n in kept and free[n].nunique() < _MIN_GROUPS
        ]
        usable = [*predictors(table, lemmas=["verb"]), *few_sources]
        if unusable := [name for name in kept if name not in usable]:
            console.note(f"Set aside as ids, text or noun lemmas: {listed(unusable)}.")
        kept = [name for name in kept if name in usable]
    if constant := [name for name in free if free[name].nunique() == 1]:
        console.note(f"Set aside for never varying: {listed(constant)}.")
    return kept


def _commoner_references(table: pd.DataFrame, console: Console) -> dict[str, Any]:
    """A rare first level, such as "?", would make every comparison with it a weak one."""
    references = {}
    for name, values in table.items():
        if not is_quantity(values) and values.nunique() > 2:
            shares = values.value_counts(normalize=True).sort_index()
            if shares[shares > 0].iloc[0] < _RARE_SHARE:
                references[name] = shares.idxmax()
    if references:
        console.note(
            f"The first level is rare in {listed(references)}, so the commonest is the reference."
        )
    return references


def _variables(table: pd.DataFrame, slots: list[str]) -> list[str]:
    """Every column but those of many levels. Screening may yet set the latter aside."""
    return [
        name
        for name, values in table.items()
        if is_quantity(values)
        or values.nunique() <= MAX_REPORTED_LEVELS
        or name in [slot + CLASS for slot in slots]
    ]
