"""Tests on the labels of a column, decided once for each distinct label."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus import STRING, Chunk, Column

Values = str | Collection[str] | re.Pattern[str]
# A Node's conditions and the columns that they test, those that rule out most words first.
COLUMNS = {
    "relation": "deprel",
    "lemma": "lemma",
    "form": "form",
    "tag": "upos",
    "xpos": "xpos",
    "feature": "feats",
}
# Up to this many labels, as tags and relations have, plain Python is quicker than a call to Arrow.
_FEW_LABELS = 400


class LabelTest(NamedTuple):
    """A test of a word's label in ``column``: one of those ``wanted``, or a full regex match.

    ``column`` may also be a key in FEATS or MISC. With the ``mode`` "features", a label passes if
    it holds all the features of one of those wanted.
    """

    column: str
    wanted: tuple[str, ...] | re.Pattern[str]
    mode: Literal["exact", "caseless", "features"] = "exact"

    @classmethod
    def for_node(cls, condition: str, values: Values) -> "LabelTest":
        """Check an argument of ``Node``, and make its test."""
        column, caseless = COLUMNS[condition], condition in ("lemma", "form")
        if isinstance(values, re.Pattern):
            flags = values.flags | re.IGNORECASE if caseless else values.flags
            return cls(column, re.compile(values.pattern, flags))
        single = isinstance(values, str) or not isinstance(values, Collection)
        options = (values,) if single else tuple(values)
        if not options or not all(isinstance(option, str) for option in options):
            raise TypeError(
                f"{condition} must be a string, a non-empty list of strings or a compiled regular "
                f"expression; got {values!r}."
            )
        if caseless:
            return cls(column, tuple(str(option).lower() for option in options), "caseless")
        return cls(column, tuple(map(str, options)), "features" if column == "feats" else "exact")

    def in_column(self, column: Column) -> np.ndarray:
        """Return whether each entry passes."""
        return column.flagged(pa.array(self.passes(column.values)))

    def passes(self, labels: pa.Array | list[str]) -> np.ndarray:
        """Return whether each label passes."""
        wanted = self.wanted
        if self.mode == "caseless":
            return np.asarray(pc.is_in(pc.utf8_lower(labels), pa.array(wanted, STRING)))
        if self.mode == "exact" and isinstance(wanted, tuple) and len(labels) > _FEW_LABELS:
            return np.asarray(pc.is_in(labels, pa.array(wanted, STRING)))
        listed = labels if isinstance(labels, list) else labels.to_pylist()
        if isinstance(wanted, re.Pattern):
            return np.array([wanted.fullmatch(label) for label in listed], dtype=bool)
        if self.mode == "features":
            return np.array([_has_features(label, wanted) for label in listed], dtype=bool)
        return np.array([*map(set(wanted).__contains__, listed)], dtype=bool)


class Verdicts:
    """Whether the labels of a column pass tests. A label is judged when it is first asked about."""

    def __init__(self, labels: pa.Array) -> None:
        self._labels = labels
        self._few = labels.to_pylist() if len(labels) <= _FEW_LABELS else None
        self._met: dict[LabelTest, np.ndarray] = {}
        self._known: dict[LabelTest, np.ndarray] = {}

    def of(self, test: LabelTest, codes: np.ndarray) -> np.ndarray:
        if self._few is not None and test.mode != "caseless":
            if test not in self._met:
                self._met[test] = test.passes(self._few)
            return self._met[test].take(codes)
        if test not in self._met:
            self._met[test], self._known[test] = np.zeros((2, len(self._labels)), dtype=bool)
        met, known = self._met[test], self._known[test]
        if len(unknown := codes[~known.take(codes)]):
            asked = np.zeros_like(known)
            asked[unknown] = True
            new = asked.nonzero()[0]
            met[new], known[new] = test.passes(self._labels.take(new)), True
        return met.take(codes)


def column_of(chunk: Chunk, key: str) -> Column:
    """Return a column of the chunk, or else the values of that key in FEATS or MISC."""
    return chunk[key] if key in chunk.columns else chunk.feature(key)


@lru_cache(maxsize=10_000)
def _has_features(bundle: str, options: tuple[str, ...]) -> bool:
    return any(_features(option) <= _features(bundle) for option in options)


@lru_cache(maxsize=10_000)
def _features(bundle: str) -> set[tuple[str, str]]:
    pairs = (feature.partition("=") for feature in bundle.split("|"))
    return {(key, value) for key, _, values in pairs for value in values.split(",")}
