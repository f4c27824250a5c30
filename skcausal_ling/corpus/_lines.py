"""Finding the lines and tab-separated fields of a text, and encoding the fields where they lie.

Listing every tab would take longer than all the rest. So tabs are kept as one bit a byte, and
only the few at which a line must be cut are looked up.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._column import POOL, STRING, Column, spans

TAB, NEWLINE = 9, 10
_BLOCK = 2**18  # bytes compared at once, so that the result stays in the processor's cache
_WINDOW = 56  # bits that eight bytes hold from any bit of the first on
_LOWEST_BIT = np.array([(byte & -byte).bit_length() - 1 for byte in range(256)], np.int8)
_N_BITS = np.array([byte.bit_count() for byte in range(256)], np.uint8)


class Lines:
    """A text that ends with a newline. Line ``i`` runs from ``bounds[i]`` to ``bounds[i + 1]``."""

    def __init__(self, data: bytes) -> None:
        self.data, self.bytes = data, np.frombuffer(data, np.uint8)
        tabs, newlines = [], []
        for start in range(0, len(data), _BLOCK):
            block = self.bytes[start : start + _BLOCK]
            tabs.append(np.packbits(block == TAB, bitorder="little"))
            newlines.append(np.packbits(block == NEWLINE, bitorder="little"))
        # Imagined tabs after the end stop every search.
        bits = np.concatenate([*tabs, np.full(32, 255, np.uint8)])
        self._tab_windows = np.ndarray(len(bits) - 7, "<u8", bits, strides=(1,))
        self.bounds = np.append(0, _set_bits(np.concatenate(newlines)) + 1)
        self.first_byte, self.length = self.bytes.take(self.bounds[:-1]), np.diff(self.bounds)

    def text(self, lines: np.ndarray) -> pa.Array:
        """Return these lines without the white space around them."""
        return _trimmed(spans(self.data, self.bounds).take(lines))

    def after_tabs(self, starts: np.ndarray, n_tabs: int, ends: np.ndarray) -> np.ndarray:
        """Go on from each start until just past so many tabs; beyond its end if it has fewer."""
        places, pending = starts.copy(), None
        left: np.ndarray = np.array(n_tabs, np.int16)
        while n_tabs and len(starts):
            window = self._tab_windows[starts >> 3] >> (starts & 7).view(np.uint64)
            window &= np.uint64(2**_WINDOW - 1)
            rest = window.copy()
            for n_passed in range(1, n_tabs):
                rest &= rest - (left > n_passed)  # This clears the lowest bit.
            # The exponent of the lowest bit as a float is its place, plus 127.
            lowest = (rest & -rest).view(np.int64).astype(np.float32).view(np.int32)
            places[slice(None) if pending is None else pending] = starts + ((lowest >> 23) - 126)
            far = np.flatnonzero(rest == 0)
            pending, starts = far if pending is None else pending[far], starts[far] + _WINDOW
            n_seen = _N_BITS.take(window[far].view(np.uint8)).reshape(-1, 8).sum(1, np.int16)
            left = (left[far] if left.ndim else left) - n_seen
            places[pending] = starts + 1
            inside = starts < ends[pending]
            pending, starts, left = pending[inside], starts[inside], left[inside]
        return places

    def small_numbers(self, starts: np.ndarray) -> np.ndarray:
        """Read a field that is followed by a tab as a number of one or two digits, or as 0."""
        first, second, third = (self.bytes[i:].take(starts, mode="clip") for i in range(3))
        tens, units = first - np.uint8(ord("0")), second - np.uint8(ord("0"))
        has_two = (units < 10) & (third == TAB)
        numbers = tens * (second == TAB) + (tens * np.uint8(10) + units) * has_two
        return numbers * ((tens < 10) & (tens > 0))

    def encode(self, starts: np.ndarray, ends: np.ndarray) -> Column:
        """Encode stretches of bytes without copying them: the gaps between are marked as null."""
        bounds = np.empty(2 * len(starts) + 1, np.int64)
        bounds[:-1:2], bounds[1::2], bounds[-1] = starts, ends, len(self.data)
        every_other = np.full(len(starts) // 4 + 1, 0b01010101, np.uint8)
        encoded = pc.dictionary_encode(spans(self.data, bounds, every_other), memory_pool=POOL)
        codes = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(encoded))
        return Column(codes[::2].astype(np.intp), encoded.dictionary)


class Fields:
    """The fields of distinct stretches, each of which ends with a tab or a newline."""

    def __init__(self, stretches: pa.Array) -> None:
        _, offsets, data = stretches.buffers()
        offsets = np.frombuffer(offsets, np.int64, len(stretches) + 1)
        bytes_ = np.frombuffer(data or b"", np.uint8, offsets[-1])
        bounds = np.append(0, np.flatnonzero(bytes_ - np.uint8(TAB) <= NEWLINE - TAB) + 1)
        self._fields, self._bounds = spans(bytes_, bounds), bounds
        self._first = bounds.searchsorted(offsets)
        self.counts = np.diff(self._first)

    def column(self, position: int) -> Column:
        """Return one field of every stretch, without the white space around it."""
        column = Column.encode(self._fields.take(self._first[:-1] + position))
        values = _trimmed(column.values)
        lost = pc.subtract(pc.binary_length(column.values), pc.binary_length(values))
        is_padded = pc.any(pc.greater(lost, 1)).as_py()  # Only then can two become the same.
        return column.relabel(values) if is_padded else Column(column.codes, values)

    def is_empty(self, position: int) -> np.ndarray:
        """Tell for each stretch whether a field has nothing in it, not even a space."""
        field = self._first[:-1] + position
        return self._bounds[field + 1] - self._bounds[field] == 1


def _set_bits(packed: np.ndarray) -> np.ndarray:
    """List the bits that are set. If they are few, this is twice as fast as ``flatnonzero``."""
    filled = np.flatnonzero(packed != 0)
    bits, places = packed.take(filled), []
    while len(filled):
        places.append(filled * 8 + _LOWEST_BIT.take(bits))
        bits &= bits - np.uint8(1)
        more = np.flatnonzero(bits != 0)
        filled, bits = filled.take(more), bits.take(more)
    return np.sort(np.concatenate(places), kind="stable") if places else filled


def _trimmed(fields: pa.Array) -> pa.Array:
    return pc.ascii_trim_whitespace(fields.view(STRING))
