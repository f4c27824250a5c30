"""Which part each column plays in `explain`, where the options leave it open."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._groups import MIN_GROUPS, check_ids, find_groups
from skcausal_ling.commands._inputs import column, columns, describe_outcome, level, setting
from skcausal_ling.commands._where import select_rows
from skcausal_ling.learners import is_quantity
from skcausal_ling.report import listed

# `classes` adds these two columns for a slot.
CLASS, HELD_OUT = "_class", "_held_out"
MAX_REPORTED_LEVELS = 15
_RARE_SHARE = 0.05
_UNMARKED = "(blank)"
_SLOT_COLUMNS = ("_phrase", "_length", "_pronominal", "_definite")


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
    def make(cls, whole: pd.DataFrame, args: Namespace, console: Console) -> "Plan":
        outcome = column(whole, "--outcome", args.outcome)
        table = select_rows(whole, args.where or [], console)
        named = {
            option: columns(table, f"--{option}", getattr(args, option))
            for option in ("groups", "variables", "adjust", "drop", "categorical")
        }
        by = named["by"] = [column(table, "--by", args.by)] if args.by else []
        _check_roles({"outcome": [outcome], **named}, args)
        positive = _positive(table[outcome], args.positive)
        slots = [name for name in table if {name + CLASS, name + HELD_OUT} <= set(table)]
        held_out = [slot + HELD_OUT for slot in slots]
        marks = [n for n in whole if n not in named["groups"] + held_out and _is_mark(whole[n])]
        table = table.assign(**{name: _with_blank_level(table[name]) for name in marks})
        wanted = [*named["variables"], *named["adjust"], *by]
        free = table.drop(columns=[outcome, *named["drop"], *wanted])
        groups = named["groups"] or ([] if args.no_groups else find_groups(free, console))
        for name in groups:
            check_ids(table[name], whole[name], console)
        if args.weighting == "group" and not groups:
            raise ValueError("--weighting group needs --groups.")
        free = free.drop(columns=[*groups, *held_out], errors="ignore")
        others = [] if args.adjust is not None else _predictors(table, free, console)
        used = [name for name in table if name in wanted or name in others]
        if marked := [name for name in marks if name in used]:
            console.note(
                f"One value and blanks are all that occur in {listed(marked)}, so a blank counts "
                "as the other level. If it means 'not known' there, use --drop."
            )
        variables = named["variables"] or _variables(table[used], slots)
        slots = [slot for slot in slots if slot + CLASS in variables]
        variables = [name for name in variables if name not in [s + CLASS for s in slots]]
        if not variables and not slots:
            raise ValueError(
                "No column is left to explain the outcome. Name some with --variables."
            )
        settings = (setting(table, "--reference", text) for text in args.reference or ())
        reference = {name: level(table[name], "--reference", text) for name, _, text in settings}
        if unused := [name for name in [*reference, *named["categorical"]] if name not in used]:
            raise ValueError(f"{unused[0]!r} is no part of the analysis. Add it to --variables.")
        unset = table[[name for name in variables if name not in reference]]
        reference |= _commoner_references(unset, console)
        roles = groups, used, variables, slots, reference, named["categorical"]
        return cls(table, outcome, positive, *roles, by[0] if by else None)


def _is_mark(values: pd.Series) -> bool:
    """Whether a column is coded "x or blank"."""
    return values.nunique() == 1 and values.hasnans


def _with_blank_level(values: pd.Series) -> pd.Series:
    labels = [f"{x:g}" if isinstance(x, float) else str(x) for x in values.dropna()[:1]]
    return pd.Series(pd.Categorical.from_codes(values.notna().astype(int), [_UNMARKED, *labels]))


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
        hint = " If a blank is the other choice, give it a name." if _is_mark(outcome) else ""
        raise ValueError(f"{outcome.name!r} never varies, so there is no choice to explain.{hint}")
    if text is None and outcome.nunique() > 2:
        raise ValueError(
            f"{outcome.name!r} has {outcome.nunique():,} values ({describe_outcome(outcome)}). "
            "Name the one to explain with --positive, or leave some out with --where."
        )
    return None if text is None else level(outcome, "--positive", text)


def _predictors(table: pd.DataFrame, free: pd.DataFrame, console: Console) -> list[str]:
    """Leave out columns that never vary and, of a table from `extract`, its ids and text.

    A noun's lemma goes too, since it fixes whether the phrase is pronominal.
    """
    kept = [name for name in free if free[name].nunique() > 1]
    if _is_extracted(table):
        from skcausal_ling.constructions import predictors

        few_sources = [
            n for n in ("speaker", "document") if n in kept and free[n].nunique() < MIN_GROUPS
        ]
        rest = table.drop(columns=_described_slots(table), errors="ignore")
        usable = [*predictors(rest, lemmas=False), "verb", *few_sources]
        if unusable := [name for name in kept if name not in usable]:
            console.note(f"Set aside as ids, text or noun lemmas: {listed(unusable)}.")
        kept = [name for name in kept if name in usable]
    if constant := [name for name in free if free[name].nunique() == 1]:
        console.note(f"Set aside for never varying: {listed(constant)}.")
    return kept


def _described_slots(table: pd.DataFrame) -> list[str]:
    """The slots that have most of the columns that `extract` gives a noun phrase."""
    stems = (name.rpartition("_")[0] for name in table if name.endswith(_SLOT_COLUMNS))
    return [stem for stem, n_columns in Counter(stems).items() if n_columns >= 3]


def _is_extracted(table: pd.DataFrame) -> bool:
    """Whether two signs of `extract` remain, where the user may have deleted columns."""
    slots = _described_slots(table)
    signs = [
        bool(slots),
        any(f"{slot}_phrase" in table for slot in slots),
        "row_id" in table,
        "position" in table and ("sent_id" in table or "text" in table),
    ]
    return sum(signs) >= 2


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
