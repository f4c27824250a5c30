"""Tests on the labels of a column, decided once for each distinct label."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus import Chunk, Column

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

    def passes(self, labels: pa.Array) -> np.ndarray:
        """Return whether each label passes."""
        wanted = self.wanted
        if isinstance(wanted, re.Pattern):
            return np.array([wanted.fullmatch(label) for label in labels.to_pylist()], dtype=bool)
        if self.mode == "features":
            return np.array([_has_features(s, wanted) for s in labels.to_pylist()], dtype=bool)
        if self.mode == "caseless":
            labels = pc.utf8_lower(labels)
        return pc.is_in(labels, pa.array(wanted, labels.type)).to_numpy(zero_copy_only=False)


class Verdicts:
    """Whether each label of a column passes a test, worked out when it is first asked."""

    def __init__(self, test: LabelTest, labels: pa.Array) -> None:
        self._test, self._labels = test, labels
        self._known = np.zeros(len(labels), dtype=bool)
        self._met = np.zeros(len(labels), dtype=bool)

    def __getitem__(self, codes: np.ndarray) -> np.ndarray:
        if len(unknown := codes[~self._known.take(codes)]):
            asked = np.zeros_like(self._known)
            asked[unknown] = True
            new = asked.nonzero()[0]
            self._met[new], self._known[new] = self._test.passes(self._labels.take(new)), True
        return self._met.take(codes)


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
