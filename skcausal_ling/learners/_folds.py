"""Groups of dependent rows, and folds that keep each group together."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, check_cv
from sklearn.utils import check_random_state

from skcausal_ling.learners._encoding import Table, distinct_rows

Split = tuple[np.ndarray, np.ndarray]


def require_columns(names: Iterable[Hashable], columns: Iterable[Hashable], parameter: str) -> None:
    """Raise, with the column probably meant, unless every name is a column."""
    columns = list(columns)
    for name in names:
        if name not in columns:
            close = get_close_matches(str(name), [str(column) for column in columns], n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {columns}."
            raise ValueError(f"{parameter}={name!r} is not a column of X. {hint}")


def split_off_groups(
    frame: pd.DataFrame, groups: Any, group_column: Any
) -> tuple[pd.DataFrame, np.ndarray | None]:
    """The covariates, and group codes with one column for each way of grouping, if any.

    ``group_column``, a label or a list of labels, wins over ``groups``: a search may well pass
    other groups, meant for its own splitter. A missing id is a group of one.
    """
    if group_column is not None:
        names = group_column if isinstance(group_column, list) else [group_column]
        require_columns(names, frame.columns, "group_column")
        frame, groups = frame.drop(columns=names), frame[names]
        if frame.shape[1] == 0:
            raise ValueError(f"X has no column besides group_column={group_column!r}.")
    if groups is None:
        return frame, None
    ids = pd.DataFrame(groups)
    if len(ids) != len(frame):
        raise ValueError(f"groups has {len(ids)} entries, but X has {len(frame)} rows.")
    return frame, np.column_stack([_group_codes(column) for _, column in ids.items()])


def _group_codes(ids: pd.Series) -> np.ndarray:
    codes, known = pd.factorize(ids)
    missing = codes < 0
    codes[missing] = len(known) + np.arange(missing.sum())
    return codes


def make_splits(
    cv: Any, table: Table, y: np.ndarray, groups: np.ndarray | None, random_state: Any
) -> list[Split]:
    """Training and test rows of each fold; every row is tested exactly once.

    ``y`` and ``groups`` are integer codes. An integer ``cv`` gives stratified, grouped folds,
    fewer if there are fewer groups. Otherwise ``cv`` is a scikit-learn splitter or its splits.
    """
    n_rows = len(y)
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv={cv!r} is too few folds: use 2 or more.")
        fold = _deal(int(cv), table, y, groups, check_random_state(random_state))
        return [
            (np.flatnonzero(fold != v), np.flatnonzero(fold == v)) for v in range(fold.max() + 1)
        ]
    splitter = check_cv(cv, y, classifier=True)
    # Splitters that ignore groups warn when given them; the check below names the real problem.
    takes_groups = "groups" in _split_requests(splitter)
    splits = list(splitter.split(table.values, y, groups if takes_groups else None))
    splits = [(np.arange(n_rows)[train], np.arange(n_rows)[test]) for train, test in splits]
    if not np.array_equal(np.sort(np.concatenate([t for _, t in splits])), np.arange(n_rows)):
        raise ValueError(f"cv={cv!r} must put every row in exactly one test fold, as KFold does.")
    if groups is not None and any(np.isin(groups[b], groups[a]).any() for a, b in splits):
        raise ValueError(
            f"cv={splitter!r:.80} puts one group on both sides of a split. "
            "Pass a number of folds, or a splitter such as StratifiedGroupKFold."
        )
    return splits


def without_rows(cv: Any, kept: np.ndarray) -> Any:
    """``cv`` for the ``kept`` rows, if it lists rows by their position among all."""
    if kept.all() or not isinstance(cv, PredefinedSplit | Iterable):
        return cv
    places = np.where(kept, np.cumsum(kept) - 1, -1)
    splits = [(places[train], places[test]) for train, test in check_cv(cv).split()]
    return [(train[train >= 0], test[test >= 0]) for train, test in splits]


def _split_requests(splitter: Any) -> set[str]:
    if not hasattr(splitter, "get_metadata_routing"):
        return {"groups"}
    return splitter.get_metadata_routing().consumes("split", ["groups"])


def _deal(
    n_folds: int, table: Table, y: np.ndarray, groups: np.ndarray | None, rng: np.random.RandomState
) -> np.ndarray:
    """Deal the groups to the folds like cards: by their rarest class, the largest first."""
    groups = np.arange(len(y)) if groups is None else pd.factorize(groups)[0]
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise ValueError(
            "Cross-validation needs two or more groups, but there is 1 sample or group. "
            "If the rows are independent, leave the groups out."
        )
    # The shuffle starts from an order set by the groups' content, so that neither the order of
    # the rows nor the spelling of the ids changes the folds.
    examples, pattern = distinct_rows([*table.values.T, y], len(y))
    content = np.bincount(groups, rng.random_sample(len(examples))[pattern]) / sizes
    luck = np.empty(len(sizes))
    luck[np.argsort(content, kind="stable")] = rng.random_sample(len(sizes))
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, groups, rarity[y])
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[np.lexsort((luck, -sizes, stratum))] = np.arange(len(sizes)) % n_folds
    return fold[groups]
