"""Checks of parameters that several estimators share."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline


def check_option(name: str, value: Any, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {list(options)}, got {value!r}.")


def check_integer(name: str, value: Any, minimum: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, got {value!r}.")


def check_words(name: str, words: Any, distinct: bool = True) -> pd.Index:
    """Return the words of a collection, in their order."""
    if isinstance(words, pd.DataFrame):
        words = words.to_numpy().ravel()
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise ValueError(f"{name} must be a list of words, got {words!r}.")
    listed = pd.Index(words.tolist() if hasattr(words, "tolist") else list(words), dtype=object)
    index = pd.Index(list(map(str, listed.dropna().tolist())), dtype=object)
    return index.unique() if distinct else index


def check_levels(n_clusters: Any) -> list[int]:
    """Return one cut, or several cuts of one tree, from coarse to fine."""
    levels = list(n_clusters) if isinstance(n_clusters, Iterable) else [n_clusters]
    for level in levels or [n_clusters]:
        check_integer("n_clusters", level)
    return sorted({int(level) for level in levels})


def check_space(space: Any) -> Pipeline:
    if not isinstance(space, Pipeline):
        raise TypeError(
            "space must be a Pipeline from words to classes, such as make_space(corpus), "
            f"got {space!r}."
        )
    return space
