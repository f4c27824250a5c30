"""Groups of dependent rows, and folds that keep each group together."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, check_cv
from sklearn.utils import check_random_state

from skcausal_ling.learners._encoding import Table, cut_points, distinct_rows
from skcausal_ling.learners._numbers import tail_side
from skcausal_ling.roles import group_codes, require_columns

Split = tuple[np.ndarray, np.ndarray]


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
    return frame, np.column_stack([group_codes(column) for _, column in ids.items()])


def make_splits(
    cv: Any, table: Table, y: np.ndarray, groups: np.ndarray | None, random_state: Any
) -> list[Split]:
    """Training and test rows of each fold; every row is tested exactly once.

    ``y`` holds class codes, or floats for a numeric outcome. ``groups`` holds codes, in a column
    for each way of grouping if there are several. An integer ``cv`` gives stratified, grouped
    folds, fewer if there are fewer groups. Otherwise ``cv`` is a scikit-learn splitter or its
    splits, and must keep the first kind of group together.
    """
    n_rows, numeric = len(y), y.dtype.kind == "f"
    ways = [np.arange(n_rows)] if groups is None else list(groups.reshape(n_rows, -1).T)
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv={cv!r} is too few folds: use 2 or more.")
        return _grouped_splits(int(cv), table, y, ways, check_random_state(random_state))
    groups = None if groups is None else ways[0]
    splitter = check_cv(cv, y, classifier=not numeric)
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


def _grouped_splits(
    n_folds: int, table: Table, y: np.ndarray, ways: list[np.ndarray], rng: np.random.RandomState
) -> list[Split]:
    """Folds in which no test row shares any of its groups with a training row.

    With crossed groups, such as participants and items, each kind is dealt to about
    ``sqrt(n_folds)`` parts. A fold tests one combination of parts, and trains on the rows that
    are in none of them (Chiang, Kato, Ma and Sasaki 2022).
    """
    ways = _coarsest([pd.factorize(way)[0] for way in ways])
    # Folds start from an order set by the rows' content, so that they do not change with the
    # order of the rows, the spelling of the ids or the units and signs of the numbers.
    ones = np.ones(len(y))
    columns = [
        values * tail_side(values, ones) if column.is_numeric else values
        for column, values in zip(table.columns, table.values.T, strict=True)
    ]
    if y.dtype.kind == "f":
        y = y * tail_side(y, ones)
        strata = np.searchsorted(cut_points(y, ones, 10), y)
    else:
        strata = y
    pattern = distinct_rows([*columns, y], len(y))[1]
    n_parts = int(np.ceil(n_folds ** (1 / len(ways))))
    parts = np.array([_deal(n_parts, pattern, strata, way, rng) for way in ways])
    splits = []
    for row in distinct_rows(parts, len(y))[0]:
        same = parts == parts[:, [row]]
        splits.append((np.flatnonzero(~same.any(axis=0)), np.flatnonzero(same.all(axis=0))))
    if not all(len(train) for train, _ in splits):  # too few groups to hold out both kinds
        return _grouped_splits(n_folds, table, y, ways[:1], rng)
    return splits


def _coarsest(ways: list[np.ndarray]) -> list[np.ndarray]:
    """Leave out a grouping nested in another: keeping documents whole keeps their speakers so."""
    kept: list[np.ndarray] = []
    for way in sorted(ways, key=np.max):
        if not any(
            len(distinct_rows([way, other], len(way))[0]) == way.max() + 1 for other in kept
        ):
            kept.append(way)
    return kept


def _deal(
    n_folds: int, pattern: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.RandomState
) -> np.ndarray:
    """Deal the groups to the folds like cards: by their rarest class, the largest first."""
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise ValueError(
            "Cross-validation needs two or more groups, but there is 1 sample or group. "
            "If the rows are independent, leave the groups out."
        )
    content = np.bincount(groups, rng.random_sample(pattern.max() + 1)[pattern]) / sizes
    luck = np.empty(len(sizes))
    luck[np.argsort(content, kind="stable")] = rng.random_sample(len(sizes))
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, groups, rarity[y])
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[np.lexsort((luck, -sizes, stratum))] = np.arange(len(sizes)) % n_folds
    return fold[groups]
