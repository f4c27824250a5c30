"""Sparse matrices whose rows are labelled with strings: tallying them, and adding them up.

A tally is a sort of integer keys, which numpy does with vector instructions.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from scipy import sparse

from skcausal_ling.corpus import STRING, Column, thread_map

T = TypeVar("T")

_N_BUCKETS = 16
_MIN_PENDING = 2**19


class Rows(NamedTuple):
    """Labelled rows, of which each has ``lengths[i]`` of the cells."""

    labels: pa.Array
    lengths: np.ndarray
    columns: np.ndarray
    values: np.ndarray


Dealt = list[tuple[int, Rows]]
"""Rows, each with the bucket that its labels belong in."""

_NOTHING = Rows(pa.array([], STRING), *[np.zeros(0, np.int32)] * 3)


class Tally:
    """Counts cells of a matrix with a row for each of ``labels``.

    A cell's key is ``row_keys[row] | column``; a column of ``skip`` makes it one not to count.
    """

    def __init__(self, labels: pa.Array, n_columns: int) -> None:
        self._bits = int(n_columns).bit_length()
        self.dtype: Any = np.uint32 if (len(labels) + 1) << self._bits < 2**32 else np.uint64
        self.skip = self.dtype(np.iinfo(self.dtype).max)
        bucket = _buckets(labels)
        order = np.argsort(bucket, kind="stable")
        self._labels = labels.take(order)
        self._bucket_bounds = np.searchsorted(bucket[order], np.arange(_N_BUCKETS + 1))
        self.row_keys = np.empty(len(labels), self.dtype)
        self.row_keys[order] = np.arange(len(labels)) << self._bits

    def count(self, keys: np.ndarray, weight: float = 1) -> Dealt:
        """Count each key, and multiply by ``weight``. Overwrites ``keys``."""
        keys.sort()
        keys = keys[: keys.searchsorted(self.skip)]
        bounds = _run_bounds(keys)
        counts = np.subtract(bounds[1:], bounds[:-1], dtype=np.int32, casting="unsafe")
        return self.deal(keys.take(bounds[:-1]), counts if weight == 1 else counts * weight)

    def deal(self, cells: np.ndarray, values: np.ndarray) -> Dealt:
        """Turn sorted keys with their values into rows."""
        places = cells >> self.dtype(self._bits)
        offsets = _run_bounds(places)
        filled = places.take(offsets[:-1]).astype(np.intp)
        columns = np.empty(len(cells), np.int32)
        np.bitwise_and(cells, self.dtype((1 << self._bits) - 1), out=columns, casting="unsafe")
        labels, lengths = self._labels.take(filled), np.diff(offsets)
        rows = filled.searchsorted(self._bucket_bounds)
        stops = offsets[rows]
        dealt = []
        for bucket in np.flatnonzero(np.diff(rows)).tolist():
            own, stretch = slice(*rows[bucket : bucket + 2]), slice(*stops[bucket : bucket + 2])
            dealt.append(
                (bucket, Rows(labels[own], lengths[own], columns[stretch], values[stretch]))
            )
        return dealt


def _buckets(labels: pa.Array) -> np.ndarray:
    """Hash each label cheaply, by its length and two of its bytes."""
    _, offsets, data = labels.buffers()
    offsets = np.frombuffer(offsets, np.int64)[labels.offset : labels.offset + len(labels) + 1]
    start, end = offsets[:-1], offsets[1:]
    letters = np.append(np.frombuffer(data or b"", np.uint8), np.uint8(0))
    mixed = (letters.take(end - 1) + 3 * letters.take((start + end) >> 1)) * (end > start)
    return (mixed + (end - start).astype(np.uint8)) % np.uint8(_N_BUCKETS)


def _run_bounds(keys: np.ndarray) -> np.ndarray:
    """Return where each run of equal keys starts, and then their number."""
    is_bound = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_bound[1:-1])
    return np.flatnonzero(is_bound)


class RunningSum:
    """The sum of many :class:`Rows`, in memory that follows the size of the result.

    Parts wait until they are as large as the sum so far, which keeps the time linear. Buckets
    are added up one by one, so the working copies are small.
    """

    def __init__(self, n_jobs: int | None) -> None:
        self._n_jobs = n_jobs
        self._buckets: list[list[Rows]] = [[] for _ in range(_N_BUCKETS)]
        self._room = [_MIN_PENDING] * _N_BUCKETS

    def add(self, dealt: Dealt) -> None:
        """Add what a :class:`Tally` returned."""
        for bucket, part in dealt:
            # A copy, since a view would keep the other buckets' cells alive.
            copy = Rows(pa.concat_arrays([part.labels]), *(array.copy() for array in part[1:]))
            self._buckets[bucket].append(copy)
            self._room[bucket] -= _size(part)
        if full := [bucket for bucket, room in enumerate(self._room) if room < 0]:
            thread_map(self._merge, full, self._n_jobs if len(full) > 1 else 1)

    def _merge(self, bucket: int) -> None:
        total = _add_up(self._buckets[bucket])
        self._buckets[bucket], self._room[bucket] = [total], max(_size(total), _MIN_PENDING)

    def drain(self, function: Callable[[Rows], T]) -> list[T]:
        """Give up the sum to ``function``, in parts that share no label."""
        # A sum has a fixed cost in Python, which threads cannot share, so small buckets are joined.
        size = sum(_size(part) for parts in self._buckets for part in parts)
        n_groups = min(2 << (size // _MIN_PENDING // 2).bit_length(), _N_BUCKETS)
        groups = [list(chain(*self._buckets[i::n_groups])) for i in range(n_groups)]
        self._buckets.clear()
        return thread_map(lambda parts: function(_add_up(parts)), groups, self._n_jobs)

    def total(self) -> Rows:
        """Give up the whole sum."""
        return _stack(self.drain(lambda rows: rows))


def _size(rows: Rows) -> int:
    """The memory taken, in cells; a label is worth a few, and so is the mere object."""
    return len(rows.values) + 3 * len(rows.labels) + 100


def _stack(parts: list[Rows]) -> Rows:
    """Put rows one under another, and empty the list."""
    labels, *arrays = zip(_NOTHING, *parts, strict=True)
    parts.clear()
    return Rows(pa.concat_arrays(list(labels)), *map(np.concatenate, arrays))


def _add_up(parts: list[Rows]) -> Rows:
    """Merge the rows that have the same label, by multiplying with a matrix of ones."""
    if len(parts) < 2:
        return _stack(parts)
    labels, lengths, columns, values = _stack(parts)
    if values.dtype == np.int32 and values.sum(dtype=np.int64) >= 2**31:
        values = values.astype(np.int64)
    rows, n_rows = Column.encode(labels), len(labels)
    ones = np.ones(n_rows, values.dtype), rows.codes, np.arange(n_rows + 1, dtype=np.int32)
    merge = sparse.csc_array(ones, (len(rows.values), n_rows)).tocsr()
    total = merge @ sparse.csr_array((values, columns, row_bounds(lengths)))
    return Rows(rows.values, np.diff(total.indptr), total.indices, total.data)


def row_bounds(lengths: np.ndarray) -> np.ndarray:
    """Return scipy's ``indptr``, in 32 bits if possible: else it widens the columns too."""
    bounds = np.append(0, np.cumsum(lengths))
    return bounds.astype(np.int32) if bounds[-1] < 2**31 else bounds
