"""Adding up sparse matrices whose rows are labelled with strings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from skcausal_ling.corpus import Column
from skcausal_ling.corpus._column import STRING

_N_BUCKETS = 8
_MIN_PENDING = 2**20


class Rows(NamedTuple):
    """A sparse matrix with a label for each row."""

    labels: pa.Array
    matrix: sparse.csr_array


def sum_rows(matrix: sparse.csr_array, groups: np.ndarray, n_groups: int) -> sparse.csr_array:
    """Add up the rows of each group, in linear time: this is a product with an indicator."""
    n = len(groups)
    ones, steps = np.ones(n, matrix.dtype), np.arange(n + 1, dtype=np.int32)
    indicator = sparse.csc_array((ones, groups.astype(np.int32, copy=False), steps), (n_groups, n))
    return indicator.tocsr() @ matrix


def split(rows: Rows) -> list[Rows]:
    """Deal the rows that are not empty into buckets, by a cheap hash of their labels."""
    filled = np.flatnonzero(np.diff(rows.matrix.indptr))
    _, offsets, data = rows.labels.buffers()
    offsets = np.frombuffer(offsets, np.int64)[rows.labels.offset :]
    start, end = offsets[filled], offsets[filled + 1]
    letters = np.append(np.frombuffer(data or b"", np.uint8), np.uint8(0))
    bucket = (letters[(start + end) // 2] * (end > start) + end - start) % _N_BUCKETS
    members = (filled[bucket == i] for i in range(_N_BUCKETS))
    return [Rows(rows.labels.take(member), rows.matrix[member]) for member in members]


def stack(parts: list[Rows]) -> Rows:
    """Put rows one under another."""
    labels = pa.concat_arrays([part.labels for part in parts])
    return Rows(labels, sparse.vstack([part.matrix for part in parts], format="csr"))


class RunningSum:
    """The sum of many :class:`Rows`, in memory that follows the size of the result.

    Parts wait until they are as large as the sum so far, which keeps the time linear. Buckets
    are added up one by one, so the working copies are small.
    """

    def __init__(self, n_columns: int) -> None:
        nothing = Rows(pa.array([], STRING), sparse.csr_array((0, n_columns), dtype=np.int32))
        self._buckets = [[nothing] for _ in range(_N_BUCKETS)]
        self._room = [_MIN_PENDING] * _N_BUCKETS

    def add(self, buckets: list[Rows]) -> None:
        """Add what :func:`split` returned."""
        for i, part in enumerate(buckets):
            self._buckets[i].append(part)
            self._room[i] -= _size(part)
            if self._room[i] < 0:
                self._buckets[i] = [_add_up(self._buckets[i])]
                self._room[i] = max(_size(self._buckets[i][0]), _MIN_PENDING)

    def drain(self) -> Iterator[Rows]:
        """Give up the sum in parts that share no label."""
        while self._buckets:
            yield _add_up(self._buckets.pop())


def _size(rows: Rows) -> int:
    """The memory taken, in cells; a label is worth a few, and so is the mere object."""
    return rows.matrix.nnz + 4 * len(rows.labels) + 200


def _add_up(parts: list[Rows]) -> Rows:
    bound = sum(float(part.matrix.data.max(initial=0)) for part in parts)
    labels, matrix = stack(parts)
    parts.clear()
    if matrix.dtype == np.int32 and bound >= 2**31:
        matrix = matrix.astype(np.int64)
    groups = Column.encode(labels)
    return Rows(groups.values, sum_rows(matrix, groups.codes, len(groups.values)))
