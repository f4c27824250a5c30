"""The test of word classes, or of a scale, on the words that had no part in choosing them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling._held_out import CLASS, SCALE, UNCLASSIFIED, unseen_rows
from skcausal_ling.effects import VariableEffects
from skcausal_ling.roles import as_list, is_quantity, require_columns


def class_effects(
    table: pd.DataFrame,
    outcome: Hashable,
    column: str,
    *,
    groups: Any = None,
    weights: Hashable | None = None,
    **parameters: Any,
) -> VariableEffects:
    """Test word classes, or a semantic scale, on the words that had no part in choosing them.

    Classes that were chosen for predicting the outcome would look significant on the same words
    even if they meant nothing. So only the rows of the other words are used, and each word has one
    vote: the result is about words, however often they occur. :func:`explain` runs this test for
    every such column.

    Parameters
    ----------
    table : DataFrame
        A table from :func:`classify_words`, or from the command ``classes``. Its other columns
        are held fixed.
    outcome : label
        The column of the construction chosen.
    column : str
        The classes or the scale: ``verb_class`` or ``verb_scale`` for the words in ``verb``.
    groups : label, default=None
        A column of speakers or texts, which are crossed with the words.
    weights : label, default=None
        A column that says how many occurrences each row stands for.
    **parameters
        Passed to :class:`~skcausal_ling.effects.VariableEffects`. The default reference is the
        class with the most words.

    Returns
    -------
    VariableEffects
        Fitted. Its ``joint_tests()`` says whether the classes differ at all.

    See Also
    --------
    classify_words : Adds the classes, and the mark of held-out words.
    """
    slot = slot_of(column)
    require_columns([outcome, column, slot], table, "column")
    rows = table[held_out_rows(table, outcome, column)]
    if rows.empty:
        raise ValueError(untestable(column))
    # A slot's classes and its scale recode the same word, so neither is held fixed for the other.
    recodings = [name for name in (slot + CLASS, slot + SCALE) if name in table and name != column]
    X, reference = rows.drop(columns=[outcome, *as_list(weights), *recodings]), {}
    if not is_quantity(X[column]):
        sizes = X.groupby(column, observed=True)[slot].nunique()
        order = sorted(sizes.index, key=lambda label: (len(str(label).split(":")[0]), label))
        X[column] = pd.Categorical(X[column].astype(object), order)
        reference = {column: sizes.idxmax()}
    parameters["reference"] = reference | (parameters.get("reference") or {})
    grouping = as_list([slot, *as_list(groups)])[:2]
    effects = VariableEffects([column], group_column=grouping, weighting="group", **parameters)
    return effects.fit(X, rows[outcome], sample_weight=None if weights is None else rows[weights])


def slot_of(column: str) -> str:
    return column.removesuffix(CLASS).removesuffix(SCALE)


def chosen_columns(table: pd.DataFrame) -> list[str]:
    """The classes and scales of the table's words that came from a search by the outcome."""
    derived = [n for n in table if isinstance(n, str) and slot_of(n) != n and slot_of(n) in table]
    return [name for name in derived if unseen_rows(table, name) is not None]


def held_out_rows(table: pd.DataFrame, outcome: Hashable, column: str) -> np.ndarray:
    """The rows of classified words that the search did not see; none, if they are all alike."""
    unseen = unseen_rows(table, column)
    rows = table[[outcome, column]].notna().all(axis=1) & ~table[column].isin(UNCLASSIFIED)
    rows = rows.to_numpy() & (True if unseen is None else unseen)
    return rows & (table[column][rows].nunique() > 1)


def untestable(column: str) -> str:
    return (
        f"{column} is not tested: that takes words of two classes that had no part in choosing "
        "them. Make the classes again with a larger `hold_out`."
    )
