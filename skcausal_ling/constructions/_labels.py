"""Conditions on the labels of a column, decided once for each distinct label."""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Values = str | Collection[str] | re.Pattern[str]
Wanted = tuple[str, ...] | re.Pattern[str]
# A Node's conditions and the columns that they test, those that rule out most words first.
COLUMNS = {
    "relation": "deprel",
    "lemma": "lemma",
    "form": "form",
    "tag": "upos",
    "xpos": "xpos",
    "feature": "feats",
}
CASELESS = ("lemma", "form")


def checked(condition: str, values: Values) -> Wanted:
    """Return a condition as a tuple or an expression, in lower case where case is ignored."""
    caseless = condition in CASELESS
    if isinstance(values, re.Pattern):
        return re.compile(values.pattern, values.flags | re.IGNORECASE) if caseless else values
    options = [values] if isinstance(values, str) or not isinstance(values, Collection) else values
    if not len(options) or not all(isinstance(option, str) for option in options):
        raise TypeError(
            f"{condition} must be a string, a non-empty list of strings or a compiled regular "
            f"expression; got {values!r}."
        )
    return tuple(option.lower() if caseless else option for option in options)


class Verdicts:
    """Whether each label of a column meets a condition, worked out when it is first asked."""

    def __init__(self, condition: str, wanted: Wanted, labels: pa.Array) -> None:
        self._test, self._labels = (condition, wanted), labels
        self._known = np.zeros(len(labels), dtype=bool)
        self._met = np.zeros(len(labels), dtype=bool)

    def __getitem__(self, codes: np.ndarray) -> np.ndarray:
        if len(unknown := codes[~self._known.take(codes)]):
            asked = np.zeros_like(self._known)
            asked[unknown] = True
            new = asked.nonzero()[0]
            self._met[new], self._known[new] = decide(*self._test, self._labels.take(new)), True
        return self._met.take(codes)


def decide(condition: str, wanted: Wanted, labels: pa.Array) -> np.ndarray:
    """Return whether each label meets a condition."""
    if isinstance(wanted, re.Pattern):
        return np.array([wanted.fullmatch(label) for label in labels.to_pylist()], dtype=bool)
    if condition == "feature":
        return np.array([_has_features(label, wanted) for label in labels.to_pylist()], dtype=bool)
    if condition in CASELESS:
        labels = pc.utf8_lower(labels)
    return pc.is_in(labels, pa.array(wanted, labels.type)).to_numpy(zero_copy_only=False)


@lru_cache(maxsize=10_000)
def _has_features(bundle: str, options: tuple[str, ...]) -> bool:
    return any(_features(option) <= _features(bundle) for option in options)


def _features(bundle: str) -> set[tuple[str, str]]:
    pairs = (feature.partition("=") for feature in bundle.split("|"))
    return {(key, value) for key, _, values in pairs for value in values.split(",")}
