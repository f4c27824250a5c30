"""The data of one analysis, checked and encoded, and the variables whose effects are wanted."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from skcausal_ling.effects._screening import Flag, screen
from skcausal_ling.learners import Table, as_labels, check_labels, distinct_rows, is_quantity

MAX_LEVELS = 2000
MAX_CELLS = 100_000_000  # rows x levels of one variable
_MAX_NODES = 40
_MAX_POOLS = 16
_POOL_ROWS = 100


@dataclass(frozen=True)
class Study:
    """The rows that have an outcome."""

    frame: pd.DataFrame
    table: Table  # the columns that the models see
    classes: np.ndarray
    labels: np.ndarray  # each row's place in ``classes``
    positive: int  # the place of ``pos_label``
    clusters: np.ndarray  # as in ``Problem``; without groups, a row is its own cluster
    grouped: bool
    weighting: str
    patterns: np.ndarray  # equal for equal rows of ``table``
    unrepeated: np.ndarray  # marks one of each group's equal rows
    repeats: int  # how many times over the whole table is repeated within groups; nearly always 1
    has_outcome: np.ndarray  # of the rows that were given
    flags: dict[Hashable, Flag]

    @classmethod
    def build(
        cls,
        frame: pd.DataFrame,
        y: Any,
        groups: np.ndarray | None,
        pos_label: Any,
        weighting: str,
        kinds: dict[Hashable, str | None],
        keep: Collection[Hashable],
    ) -> Study:
        """``kinds`` says which columns must be a "factor" or a "curve"; other numbers are factors
        if they have two values. Screening does not remove the columns in ``keep``."""
        known = np.ones(len(frame), dtype=bool)
        if y is not None:
            y = as_labels(y)
            check_consistent_length(frame, y)
            known = ~pd.isna(y)
            frame, y = frame[known].reset_index(drop=True), y[known]
            groups = None if groups is None else groups[known]
        classes, labels = check_labels(y, len(frame))
        positive = _positive_class(classes, pos_label)
        flags = {name: screen(column, labels == positive) for name, column in frame.items()}
        found = {
            name: Flag(flag.reason, flag.set_aside and name not in keep)
            for name, flag in flags.items()
            if flag
        }
        used = [name for name in frame if name not in found or not found[name].set_aside]
        if not used:
            reasons = "; ".join(f"{name!r} {flag.reason}" for name, flag in found.items())
            raise ValueError(f"X has no usable column: {reasons}.")
        factors = [
            name
            for name in used
            if kinds.get(name) == "factor" or (not kinds.get(name) and frame[name].nunique() <= 2)
        ]
        table = Table.learn(frame[used], categorical=factors)
        clusters = _clusters(groups, len(frame))
        patterns = table.distinct()[1]
        copies = np.bincount(distinct_rows([clusters[:, 0], patterns, labels], len(frame))[1])
        unrepeated = np.zeros(len(frame), dtype=bool)
        unrepeated[distinct_rows([clusters[:, 0], patterns], len(frame))[0]] = True
        return cls(
            frame,
            table,
            classes,
            labels,
            positive,
            clusters,
            groups is not None,
            weighting,
            patterns,
            unrepeated,
            int(np.gcd.reduce(copies)),
            known,
            found,
        )

    @property
    def n_dropped(self) -> int:
        return len(self.has_outcome) - len(self.labels)

    @property
    def y(self) -> np.ndarray:
        return (self.labels == self.positive).astype(float)

    @property
    def groups(self) -> np.ndarray | None:
        return self.clusters[:, 0] if self.grouped else None

    @property
    def names(self) -> list[Hashable]:
        return [column.name for column in self.table.columns]

    def weights(self, included: np.ndarray | None = None) -> np.ndarray:
        """Weights that are zero outside the ``included`` rows and sum to the effective number of
        rows (Kish's), which is the scale that a learner's penalty assumes."""
        weights = np.ones(len(self.labels)) if included is None else included.astype(float)
        if self.weighting == "group":
            groups = self.clusters[:, 0]
            weights /= np.maximum(np.bincount(groups, weights), 1)[groups]
        return weights * (weights.sum() / (weights @ weights) / self.repeats)


def _positive_class(classes: np.ndarray, pos_label: Any) -> int:
    labels = classes.tolist()
    if len(labels) < 2:
        raise ValueError(f"y has one class only ({labels}), so there is no choice to explain.")
    if pos_label is None and len(labels) > 2:
        raise ValueError(
            f"y has {len(labels)} labels ({labels[:10]}). Set pos_label to the one to explain; "
            "it is compared with all the others."
        )
    if pos_label is not None and pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not a label of y, which has {labels[:10]}.")
    return 1 if pos_label is None else labels.index(pos_label)


def _clusters(groups: np.ndarray | None, n_rows: int) -> np.ndarray:
    if groups is None:
        return np.arange(n_rows)[:, None]
    if groups.shape[1] > 2:
        raise ValueError(f"Rows can be grouped in one or two ways, not {groups.shape[1]}.")
    ways = [pd.factorize(ids)[0] for ids in groups.T]
    if min(ids.max() for ids in ways) == 0:
        raise ValueError(
            "All rows are in 1 group, so nothing shows how groups vary. "
            "Leave the groups out to draw conclusions about this group alone."
        )
    crossed = [distinct_rows(ways, n_rows)[1]] if len(ways) == 2 else []
    return np.column_stack(ways + crossed)


@dataclass(frozen=True)
class Variable:
    """A variable and the levels that it is set to: its labels or, for a curve, a grid of values."""

    name: Hashable
    position: int  # in the study's table
    adjust: tuple[int, ...]  # positions of the columns held fixed
    is_curve: bool
    levels: pd.Index
    encoded: np.ndarray  # each level as the table holds it
    level: np.ndarray  # of each row; -1 where the value is missing
    pool: np.ndarray  # of each level: rare neighbouring values share one propensity

    @classmethod
    def build(cls, study: Study, name: Hashable, adjust: list[Hashable], pooled: bool) -> Variable:
        position = study.names.index(name)
        column, values = study.table.columns[position], study.table.values[:, position]
        if column.is_numeric:
            encoded, level = _grid(values, _MAX_NODES if pooled else 3 * _MAX_NODES)
            levels = pd.Index(encoded.astype(int) if (encoded % 1 == 0).all() else encoded)
        else:
            level, levels = order_levels(study.frame[name])
            encoded = np.empty(len(levels))
            encoded[level[level >= 0]] = values[level >= 0]
        if len(levels) > MAX_LEVELS or len(levels) * len(level) > MAX_CELLS:
            raise ValueError(
                f"{name!r} has {len(levels):,} levels in {len(level):,} rows; the limits are "
                f"{MAX_LEVELS:,} levels and {MAX_CELLS:,} for levels times rows. Merge its rare "
                "levels, or leave it out of `variables`: it is then still adjusted for."
            )
        pool = np.arange(len(levels))
        if column.is_numeric and pooled:
            counts = np.bincount(level[level >= 0]) / study.repeats
            rows = max(min(_POOL_ROWS, counts.sum() / 10), counts.sum() / 200)
            while (pool := _merge_neighbours(counts, rows)).max() >= _MAX_POOLS:
                rows *= 1.2
        others = tuple(
            j for j, other in enumerate(study.names) if other in adjust and other != name
        )
        return cls(name, position, others, column.is_numeric, levels, encoded, level, pool)

    @property
    def observed(self) -> np.ndarray:
        return self.level >= 0

    @property
    def model_columns(self) -> tuple[int, ...]:
        return tuple(sorted((self.position, *self.adjust)))


def order_levels(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes (-1 for missing) and the levels in use, in category order or else sorted."""
    codes, levels = pd.factorize(column, sort=True)
    return codes, pd.Index(levels.tolist(), dtype=object if not is_quantity(column) else None)


def _grid(values: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values or, past ``limit``, the means of runs of them; and each row's place."""
    present = ~np.isnan(values)
    distinct, place, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    if len(distinct) > limit:
        # Half of the grid follows the rows and half the values, so that a long tail keeps points.
        span = np.gradient(distinct).clip(max=(distinct[-1] - distinct[0]) / limit)
        run = _merge_neighbours(counts / counts.sum() + span / span.sum(), 2 / limit)
        means = np.bincount(run, distinct * counts) / np.bincount(run, counts)
        distinct, place = np.where(np.bincount(run) == 1, means.round(12), means), run[place]
    level = np.full(len(values), -1)
    level[present] = place
    return distinct, level


def _merge_neighbours(sizes: np.ndarray, minimum: float) -> np.ndarray:
    """Number runs of neighbours that reach ``minimum``; a short last run joins the one before."""
    totals = np.cumsum(sizes)
    ends = [int(np.searchsorted(totals, minimum))]
    while ends[-1] < len(sizes):
        ends.append(int(np.searchsorted(totals, totals[ends[-1]] + minimum)))
    return np.searchsorted(ends[:-2], np.arange(len(sizes)))
