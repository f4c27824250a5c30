"""From a table to the effect of each of its variables."""

from __future__ import annotations

import os
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from skcausal_ling._held_out import HELD_OUT
from skcausal_ling._provenance import CODED_BY, coding_of
from skcausal_ling.effects import VariableEffects
from skcausal_ling.roles import Roles, as_frame, as_list, assign_roles
from skcausal_ling.study._class_effects import (
    chosen_columns,
    class_effects,
    held_out_rows,
    slot_of,
    untestable,
)
from skcausal_ling.study._lookup import column, columns, level, setting
from skcausal_ling.study._where import select_rows
from skcausal_ling.tables import read_table

Names = Any  # one column's name, or a list of them


def explain(
    table: pd.DataFrame | str | os.PathLike,
    outcome: Hashable,
    *,
    positive: Any = None,
    outcome_type: str | None = None,
    order: Sequence[Any] | None = None,
    groups: Names = None,
    no_groups: bool = False,
    weights: Hashable | None = None,
    variables: Names = None,
    adjust: Names = None,
    drop: Names = None,
    where: str | list[str] | None = None,
    reference: Mapping[Hashable, Any] | list[str] | None = None,
    categorical: Names = None,
    priming: Names = None,
    by: Names = None,
    seed: int = 0,
    jobs: int | None = None,
    **parameters: Any,
) -> VariableEffects:
    """Estimate the effect of each column of a table on its outcome, with the others held fixed.

    This is what the command ``explain`` runs, and the keywords are its options. Wherever a keyword
    takes columns, it takes one name or a list.

    Parameters
    ----------
    table : DataFrame or path
        A row for each occurrence. A path is read with :func:`~skcausal_ling.tables.read_table`.
    outcome : label
        The column to explain: two labels or many, ordered labels, or numbers.
    positive : label, default=None
        The label whose probability is explained, against all others. Of two, it is the second.
    outcome_type : {"binary", "multiclass", "ordinal", "numeric"}, default=None
        Needed for an outcome of a few whole numbers, which may be ratings or codes.
    order : list of labels, default=None
        All the outcome's labels from the lowest to the highest, which makes it ordinal.
    groups : one or two columns, default=None
        The speakers, participants, items or texts. By default they are found by their usual names.
    no_groups : bool, default=False
        Treat all rows as independent.
    weights : label, default=None
        A column that says how many occurrences each row stands for.
    variables : columns, default=None
        Report only these. The other columns are still held fixed.
    adjust : columns, default=None
        Besides ``variables``, hold only these fixed; ``[]`` for no others. A group may be listed.
    drop : columns, default=None
        Leave these out altogether.
    where : str or list of str, default=None
        Keep only the rows that meet these conditions: ``"Genre=news,blog"``, ``"Genre!=news"``,
        ``"Year>=1950"``, or ``"Genre="`` for a blank.
    reference : dict, default=None
        Maps a variable to the level that its others are compared with.
    categorical : columns, default=None
        Numbers to compare as levels.
    priming : columns, default=None
        The columns that hold an earlier choice. By default they are known by name or by content.
    by : columns, default=None
        Also estimate the effects within each level of these, or along a number.
    seed : int, default=0
        The same table and seed give the same numbers.
    jobs : int, default=None
        The number of cores to use.
    **parameters
        Passed to :class:`~skcausal_ling.effects.VariableEffects`: ``estimand``, ``weighting``,
        ``method`` and the rest.

    Returns
    -------
    VariableEffects
        Fitted. Its ``roles_`` says what each column was taken for, and why. It has one more
        attribute, ``class_effects_``: a fit by :func:`class_effects` for each column of word
        classes that was chosen by the outcome.

    See Also
    --------
    skcausal_ling.effects.VariableEffects : The estimator, for Pipelines and grid searches.
    skcausal_ling.report.EffectsReport : The result as a page.

    Examples
    --------
    >>> from skcausal_ling import explain
    >>> from skcausal_ling.datasets import make_alternation
    >>> effects = explain(make_alternation(300, random_state=0).frame, "construction")
    >>> effects.roles_[["column", "role"]].head(3)
             column      role
    0  construction   outcome
    1       speaker     group
    2      modality  variable
    """
    whole = read_table(table) if isinstance(table, str | os.PathLike) else table
    whole = whole if isinstance(whole, pd.DataFrame) else as_frame(whole)
    table = select_rows(whole, list(map(str, as_list(where)))) if where else whole
    outcome = column(table, "`outcome`", outcome)
    asked = {"groups": groups, "weights": weights, "variables": variables, "adjust": adjust}
    asked |= {"drop": drop, "categorical": categorical, "priming": priming, "by": by}
    named = {keyword: columns(table, f"`{keyword}`", names) for keyword, names in asked.items()}
    _check_conflicts(named | {"outcome": [outcome]}, no_groups, adjust is not None)
    if positive is not None:
        parameters["pos_label"] = level(table[outcome], "`positive`", positive)

    # A group that is named as a factor stays in the models too.
    both = [name for name in named["adjust"] if name in named["groups"]]
    settings = {
        "variables": named["variables"] or None,
        "group_column": [] if no_groups else named["groups"] or None,
        "categorical": as_list(named["categorical"] + both) or None,
        "reference": _references(table, reference) or None,
        "priming": None if priming is None else named["priming"],
        "by": named["by"][0] if len(named["by"]) == 1 else named["by"] or None,
        "pos_label": parameters.pop("pos_label", None),
        "outcome_type": outcome_type,
    }
    marks = [slot_of(name) + HELD_OUT for name in chosen_columns(table)]
    left_out = [outcome, *named["weights"], *(name for name in named["drop"] if name not in marks)]
    X, y = table.drop(columns=left_out), table[outcome]
    y = y if order is None else _ordered(y, order)
    counts = table[named["weights"][0]] if named["weights"] else None
    roles = assign_roles(X, y, sample_weight=counts, **settings)
    for name, labels in zip(roles.group_names, roles.group_labels, strict=True):
        _check_ids(whole[name], labels)
    if adjust is not None and named["variables"]:
        wanted = [name for key in ("variables", "adjust", "by", "priming") for name in named[key]]
        X, settings = _restrict(X, roles, wanted, settings)

    parameters = {"random_state": seed, "n_jobs": jobs} | parameters
    chosen = [name for name in chosen_columns(table) if name in (named["variables"] or X)]
    fits = []
    if main := [name for name in roles.variables if name not in chosen]:
        variables = settings["variables"] if main == roles.variables else main
        effects = VariableEffects(**settings | {"variables": variables}, **parameters)
        fits.append(effects.fit(X, y, sample_weight=counts))
    for name in chosen:
        rows = table[as_list([*X, slot_of(name), *named["weights"]])].copy()
        rows[outcome] = y.array
        fits += _test_chosen(rows, roles, name, counts, settings | parameters)
    if not fits:
        raise ValueError("No column is left to explain the outcome. Name some in `variables`.")
    effects, *effects_of_classes = fits
    effects.class_effects_ = effects_of_classes
    effects.roles_ = _with_unused(effects.roles_, table, named)
    return effects


def _check_conflicts(named: dict[str, list], no_groups: bool, has_adjust: bool) -> None:
    for first in ("outcome", "weights", "drop"):
        for second, names in named.items():
            if second != first and (both := [name for name in names if name in named[first]]):
                raise ValueError(f"{both[0]!r} cannot be in both `{first}` and `{second}`.")
    if no_groups and named["groups"]:
        raise ValueError("Give either `groups` or `no_groups`.")
    only_groups = named["adjust"] and set(named["adjust"]) <= set(named["groups"])
    if has_adjust and not named["variables"] and not only_groups:
        raise ValueError("`adjust` needs `variables`. To leave columns out, use `drop`.")


def _ordered(y: pd.Series, order: Sequence[Any]) -> pd.Series:
    labels = as_list([level(y, "`order`", label) for label in as_list(order)])
    if unlisted := [label for label in y.dropna().unique().tolist() if label not in labels]:
        raise ValueError(f"`order` must list every label of {y.name!r}, and lacks {unlisted[:10]}.")
    return y.astype(object).astype(pd.CategoricalDtype(labels, ordered=True))


def _references(table: pd.DataFrame, reference: Any) -> dict[Hashable, Any]:
    """From a dict, or from the command line's ``COL=LEVEL``."""
    if not isinstance(reference, Mapping):
        settings = (setting(table, "`reference`", str(text)) for text in as_list(reference))
        reference = {name: text for name, _, text in settings}
    return {
        name: level(table[column(table, "`reference`", name)], "`reference`", wanted)
        for name, wanted in reference.items()
    }


def _check_ids(ids: pd.Series, groups: pd.Index) -> None:
    """A row without an id counts as separate evidence, so blanks must not pass unseen."""
    if groups.isna().all():
        where = " in the rows that are used" if ids.notna().any() else ""
        raise ValueError(
            f"{ids.name!r} is empty{where}, so it cannot group the rows. Fill it in, name another "
            "column in `groups`, or use `no_groups`."
        )
    if groups.hasnans and ids.dropna().is_unique:
        raise ValueError(
            f"{ids.name!r} is blank in {ids.isna().sum():,} of {len(ids):,} rows and no id occurs "
            "twice, as if each were written only in the first row of its block. Fill the ids "
            "down, or use `no_groups` if all rows are independent."
        )


def _restrict(
    X: pd.DataFrame, roles: Roles, wanted: list[Hashable], settings: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Keep the ``wanted`` columns, and those that give groups or say how the wanted were made."""
    for name in [*(settings["reference"] or ()), *(settings["categorical"] or ())]:
        if name not in wanted:
            raise ValueError(f"{name!r} is no part of the analysis. Add it to `variables`.")
    marks = [slot_of(str(name)) + HELD_OUT for name in wanted if slot_of(str(name)) != name]
    needed = {*wanted, *roles.group_names, *roles.fallbacks, *marks}
    narrow = X[[name for name in X if name in needed]]
    if coding := coding_of(X):
        narrow.attrs[CODED_BY] = coding
    # Naming the columns to hold fixed keeps any of them from being set aside.
    aside = [name for name in wanted if name in roles.flags and roles.flags[name].set_aside]
    adjust = dict.fromkeys(settings["variables"], wanted) if aside else None
    return narrow, settings | {"adjust": adjust, "group_column": roles.group_names}


def _test_chosen(
    table: pd.DataFrame, roles: Roles, name: str, counts: pd.Series | None, settings: dict[str, Any]
) -> list[VariableEffects]:
    """The test of a column that the outcome chose; or none, and a warning."""
    if not held_out_rows(table, roles.outcome, name).any():
        warnings.warn(untestable(name), stacklevel=3)
        return []
    own = ("variables", "group_column", "weighting", "by", "adjust")
    shared = {key: value for key, value in settings.items() if key not in own}
    shared["reference"] = {k: v for k, v in (settings["reference"] or {}).items() if k == name}
    weights = None if counts is None else counts.name
    with warnings.catch_warnings(action="ignore"):  # The main fit has named the same columns.
        fit = class_effects(
            table, roles.outcome, name, groups=roles.group_names, weights=weights, **shared
        )
    return [fit]


def _with_unused(roles: pd.DataFrame, table: pd.DataFrame, named: dict[str, list]) -> pd.DataFrame:
    """Add the columns that the estimator was not given."""
    rows = [
        (name, "weights", None, "says how many rows each stands for", "weights", "")
        if name in named["weights"]
        else (name, "set aside", None, "was left out on request", "dropped", "")
        for name in table
        if name not in set(roles["column"])
    ]
    return pd.DataFrame(
        [*roles.itertuples(index=False), *rows], columns=roles.columns, dtype=object
    )
