"""A column of strings held as integers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._once import computed_once

STRING = pa.large_string()
# For large buffers: it reuses what numpy has freed, whereas Arrow's own pool takes fresh pages.
POOL = pa.system_memory_pool()


@dataclass(frozen=True, eq=False)
class Column:
    """Strings as integer ``codes`` into an array of distinct ``values``.

    Every method works on the distinct values, so its cost per token is one look-up.
    The empty string stands for "not annotated".

    Examples
    --------
    >>> column = Column.encode(["The", "dog", "the"])
    >>> column.lower().isin(["the"]).tolist()
    [True, False, True]
    """

    codes: np.ndarray
    values: pa.Array

    @classmethod
    def encode(cls, strings: Iterable[str] | pa.Array) -> "Column":
        """Encode strings, numbering them in order of first appearance."""
        array = strings if isinstance(strings, pa.Array) else pa.array(strings, STRING)
        encoded = array.dictionary_encode()
        return cls(encoded.indices.to_numpy(), encoded.dictionary)

    @classmethod
    def empty(cls, length: int) -> "Column":
        """Return a column without annotation."""
        return cls.repeat("", length)

    @classmethod
    def repeat(cls, string: str, length: int) -> "Column":
        """Return a column with one value throughout."""
        return cls(np.zeros(length, np.int32), pa.array([string], STRING))

    @classmethod
    def concatenate(cls, columns: list["Column"]) -> "Column":
        """Join columns end to end."""
        offsets = np.cumsum([0, *(len(column.values) for column in columns[:-1])], dtype=np.int32)
        codes = np.concatenate([c.codes + n for c, n in zip(columns, offsets, strict=True)])
        return cls._merged(codes, pa.concat_arrays([column.values for column in columns]))

    @classmethod
    def _merged(cls, codes: np.ndarray, values: pa.Array) -> "Column":
        distinct = cls.encode(values)
        return cls(codes, values) if len(distinct.values) == len(values) else distinct.take(codes)

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, indices: np.ndarray) -> "Column":
        """Return the entries at these positions, or under this mask."""
        indices = np.asarray(indices)
        codes = self.codes[indices] if indices.dtype == bool else self.codes.take(indices)
        return Column(codes, self.values)

    def array(self) -> pa.Array:
        """Return the entries as Arrow strings."""
        return self.values.take(self.codes)

    def strings(self, indices: np.ndarray | None = None) -> np.ndarray:
        """Return the entries (by default all) as an array of Python strings."""
        codes = self.codes if indices is None else self.codes[indices]
        return self.values.take(codes).to_numpy(zero_copy_only=False)

    def counts(self) -> dict[str, int]:
        """Return how often each annotated value occurs."""
        counts = np.bincount(self.codes, minlength=len(self.values)).tolist()
        return {s: n for s, n in zip(self.values.to_pylist(), counts, strict=True) if s and n}

    def isin(self, strings: Iterable[str]) -> np.ndarray:
        """Tell for each entry whether it is one of ``strings``."""
        listed = pa.array(list(strings), STRING)
        if len(listed) == 1:  # Comparing is quicker than hashing.
            return self.flagged(pc.equal(self.values, listed[0]))
        return self.flagged(pc.is_in(self.values, listed))

    def matches(self, regex: str) -> np.ndarray:
        """Tell for each entry whether the (RE2) regular expression is found in it."""
        return self.flagged(pc.match_substring_regex(self.values, regex))

    def where(self, predicate: Callable[[str], object]) -> np.ndarray:
        """Tell for each entry whether it satisfies ``predicate``."""
        return self.flagged(
            pa.array([bool(predicate(s)) for s in self.values.to_pylist()], pa.bool_())
        )

    def map(self, function: Callable[[str], str]) -> "Column":
        """Replace each entry by ``function(entry)``."""
        return self.relabel(pa.array([function(s) for s in self.values.to_pylist()], STRING))

    def lower(self) -> "Column":
        """Return the column in lower case."""
        return self.relabel(pc.utf8_lower(self.values))

    def relabel(self, values: pa.Array) -> "Column":
        """Replace the distinct values one for one; those that become equal are merged."""
        return self._merged(self.codes, values)

    def replace(self, mask: np.ndarray, other: "Column") -> "Column":
        """Return the entries of ``other`` where ``mask`` holds, and one's own elsewhere."""
        if not mask.any():
            return self
        codes = np.where(mask, other.codes + len(self.values), self.codes)
        return self._merged(codes, pa.concat_arrays([self.values, other.values]))

    def flagged(self, flags: pa.Array) -> np.ndarray:
        """Given a flag for each distinct value, return that of each entry."""
        table = flags.to_numpy(zero_copy_only=False)
        hits = np.flatnonzero(table).tolist()
        if len(hits) > 4:
            return table.take(self.codes)
        mask = np.zeros(len(self), bool)
        for code in hits:  # A few comparisons are quicker than one look-up.
            mask |= self.codes == code
        return mask


class _StoredColumn(Column):
    """A column from the cache. A pass uses few, so its codes are widened only when asked for."""

    _narrow: np.ndarray

    def __init__(self, narrow_codes: np.ndarray, values: pa.Array) -> None:
        vars(self).update(_narrow=narrow_codes, values=values)

    @computed_once
    def codes(self) -> np.ndarray:
        return self._narrow.astype(np.int32)

    def __len__(self) -> int:
        return len(self._narrow)

    def take(self, indices: np.ndarray) -> Column:
        return Column(
            Column(self._narrow, self.values).take(indices).codes.astype(np.int32), self.values
        )

    def flagged(self, flags: pa.Array) -> np.ndarray:
        return Column(self._narrow, self.values).flagged(flags)


def concatenate(*parts: pa.Array | str) -> pa.Array:
    """Join strings element by element."""
    typed = [pa.scalar(p, STRING) if isinstance(p, str) else p for p in (*parts, "")]
    return pc.binary_join_element_wise(*typed)


def combine(left: Column, right: Column) -> Column:
    """Join two columns entry by entry, spelling out each distinct combination only once."""
    width = max(len(right.values), 1)
    used, codes = compact(left.codes.astype(np.intp) * width + right.codes)
    return Column(
        codes, concatenate(left.values.take(used // width), right.values.take(used % width))
    )


def compact(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct codes in order, and the position of each code among them."""
    if codes.max(initial=0) > 2**20:
        return np.unique(codes, return_inverse=True)
    is_used = np.zeros(codes.max(initial=0) + 1, bool)
    is_used[codes] = True
    used = np.flatnonzero(is_used)
    position = np.empty(len(is_used), np.int32)
    position[used] = np.arange(len(used))
    return used, position.take(codes)


def join_runs(strings: pa.Array, bounds: np.ndarray, separator: str) -> pa.Array:
    """Join the strings between each bound and the next."""
    lists = pa.LargeListArray.from_arrays(bounds, strings)
    return pc.binary_join(lists, pa.scalar(separator, STRING))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Concatenate ``arange(start, start + length)`` over all starts and lengths."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


def chain_ends(step: np.ndarray) -> np.ndarray:
    """Follow each index's steps up to an index that leads to itself, doubling the stride."""
    while not np.array_equal(further := step[step], step):
        step = further
    return step


def spans(
    data: bytes | np.ndarray, offsets: np.ndarray, valid: np.ndarray | None = None
) -> pa.Array:
    """View the stretches of ``data`` between byte offsets as binary strings, without a copy."""
    parts = (valid, np.ascontiguousarray(offsets, np.int64), data)
    buffers = [None if part is None else pa.py_buffer(part) for part in parts]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def narrow(array: np.ndarray) -> np.ndarray:
    """Return non-negative integers in the smallest type that holds them."""
    return array.astype(np.min_scalar_type(array.max(initial=0)))


def flatten(columns: dict[str, Column]) -> dict[str, np.ndarray | pa.Array]:
    """Turn named columns into named arrays, for the cache."""
    codes = {f"codes:{name}": narrow(column.codes) for name, column in columns.items()}
    return codes | {f"values:{name}": column.values for name, column in columns.items()}


def unflatten(arrays: dict) -> dict[str, Column]:
    """Undo :func:`flatten`, ignoring any other arrays."""
    names = (key.removeprefix("codes:") for key in arrays if key.startswith("codes:"))
    return {n: _StoredColumn(arrays[f"codes:{n}"], arrays[f"values:{n}"]) for n in names}
