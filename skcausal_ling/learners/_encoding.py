"""A mixed table, encoded once: a code for each level, a float for each number."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from skcausal_ling.roles import as_numbers, is_quantity


def distinct_rows(columns: Iterable[np.ndarray], n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """One row of each distinct pattern, in sorted order, and the pattern of every row."""
    key, span = np.zeros(n_rows, dtype=np.int64), 1
    for column in columns:
        codes, values = pd.factorize(column, sort=True)
        width = len(values) + 1
        if span * width >= 2**62:
            key, span = pd.factorize(key, sort=True)[0], n_rows
        key, span = key * width + codes + 1, span * width
    inverse, patterns = pd.factorize(key, sort=True)
    examples = np.empty(len(patterns), dtype=np.intp)
    examples[inverse] = np.arange(n_rows)
    return examples, inverse


def cut_points(values: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
    """The upper ends of all but the last of ``n_groups`` quantile groups, or fewer where tied."""
    seen = ~np.isnan(values)
    distinct, inverse = np.unique(values[seen], return_inverse=True)
    if len(distinct) < 2:
        return np.empty(0)
    shares = np.bincount(inverse, weights[seen]).cumsum() / weights[seen].sum()
    places = np.searchsorted(shares, np.arange(1, n_groups) / n_groups - 1e-9)
    return np.unique(distinct[places.clip(max=len(distinct) - 2)])


@dataclass(frozen=True, eq=False)
class Encoding:
    """How one column is encoded.

    A categorical column lists its ``levels``, the most frequent first, so that codes depend on
    neither spelling nor row order. A missing value is a level like any other. The first
    ``known`` levels were seen in training. A numeric column has no levels, and ``fill`` stands in
    for its missing values where a learner cannot take them.
    """

    name: Hashable
    levels: pd.Index | None = None
    known: int = 0
    fill: float = 0.0
    has_missing: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.levels is None

    def describe(self, code: int) -> str:
        """A level's name, such as ``verb=give``."""
        assert self.levels is not None
        level = self.levels[code]
        return f"{self.name} missing" if pd.isna(level) else f"{self.name}={level}"

    @classmethod
    def learn(cls, series: pd.Series, weights: np.ndarray, categorical: bool) -> Encoding:
        if categorical or not is_quantity(series):
            labels = _labels(series)
            try:
                codes, levels = pd.factorize(labels, use_na_sentinel=False)
            except TypeError as error:
                raise TypeError(
                    f"Column {series.name!r}: each argument must be a string or a number ({error})."
                ) from error
            counts = np.bincount(codes, weights).round(9)
            order = np.lexsort((np.array(levels, dtype=str), -counts))
            return cls(series.name, levels.take(order), known=int((counts > 0).sum()))
        numbers = as_numbers(series)
        seen = ~np.isnan(numbers) & (weights > 0)
        fill = np.average(numbers[seen], weights=weights[seen]) if seen.any() else 0.0
        return cls(series.name, fill=fill, has_missing=bool(np.isnan(numbers[weights > 0]).any()))

    def encode(self, series: pd.Series) -> tuple[Encoding, np.ndarray]:
        """The column, with any unseen levels appended, and the encoded values."""
        if self.levels is None:
            return self, as_numbers(series)
        codes, labels = pd.factorize(_labels(series), use_na_sentinel=False)
        places = self.levels.astype(object).get_indexer(labels.astype(object))
        if self.levels.hasnans:  # None, NaN and NA are one level
            places[labels.isna()] = np.argmax(self.levels.isna())
        unseen = places < 0
        if not unseen.any():
            return self, places[codes]
        places[unseen] = len(self.levels) + np.arange(unseen.sum())
        return replace(self, levels=self.levels.append(labels[unseen])), places[codes]


def _labels(series: pd.Series) -> pd.Series:
    return series.where(series.notna()) if series.dtype == object else series


@dataclass(frozen=True, eq=False)
class Table:
    """Encoded rows: ``values[i, j]`` is a level's code, a number, or NaN for a missing number.

    Models keep their ``scores`` for the rows here, so do not change ``values`` after predicting.
    """

    columns: tuple[Encoding, ...]
    values: np.ndarray
    scores: dict[Hashable, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def learn(
        cls,
        frame: pd.DataFrame,
        weights: np.ndarray | None = None,
        categorical: Collection[Hashable] = (),
    ) -> Table:
        """Encode training rows. Numbers in the ``categorical`` columns are treated as labels."""
        weights = np.ones(len(frame)) if weights is None else weights
        columns = [Encoding.learn(s, weights, name in categorical) for name, s in frame.items()]
        return cls.encode(frame, columns)

    @classmethod
    def encode(cls, frame: pd.DataFrame, columns: Sequence[Encoding]) -> Table:
        """Encode new rows, column by column in order, as the training rows were."""
        values = np.empty(frame.shape, order="F")
        extended = []
        for j, (column, (_, series)) in enumerate(zip(columns, frame.items(), strict=True)):
            column, values[:, j] = column.encode(series)
            extended.append(column)
        return cls(tuple(extended), values)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray | slice) -> Table:
        if isinstance(rows, slice):
            return Table(self.columns, self.values[rows])
        # The values stay in column order, in which the learners read them.
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Table(self.columns, self.values.T.take(places, axis=1).T)

    def select(self, positions: Sequence[int]) -> Table:
        return Table(tuple(self.columns[j] for j in positions), self.values[:, list(positions)])

    def varied(self, j: int, values: np.ndarray) -> Table:
        """Each row once for each of ``values``, which take the place of its column ``j``."""
        repeated = np.repeat(self.values, len(values), axis=0)
        repeated[:, j] = np.tile(values, len(self))
        return Table(self.columns, repeated)

    def distinct(self) -> tuple[Table, np.ndarray]:
        """The distinct rows, and for every row its place among them."""
        return self._distinct

    @cached_property
    def _distinct(self) -> tuple[Table, np.ndarray]:
        examples, inverse = distinct_rows(self.values.T, len(self))
        return self.take(examples), inverse

    def one_hot(self) -> np.ndarray:
        """A plain matrix for any learner.

        Numbers stay as they are, filled and flagged where missing. A factor has one column a
        level (one in all for two levels), and an unseen level has zeros.
        """
        parts = []
        for column, values in zip(self.columns, self.values.T, strict=True):
            if column.is_numeric:
                parts.append(np.nan_to_num(values, nan=column.fill))
                if column.has_missing:
                    parts.append(np.isnan(values))
            else:
                parts.append(values[:, None] == np.arange(column.known == 2, column.known))
        return np.column_stack(parts).astype(float, copy=False)

    def frame(self) -> pd.DataFrame:
        """The rows with their labels again, for learners that do their own encoding."""
        return pd.DataFrame(
            {
                column.name: v if column.levels is None else column.levels.take(v.astype(np.intp))
                for column, v in zip(self.columns, self.values.T, strict=True)
            }
        )
