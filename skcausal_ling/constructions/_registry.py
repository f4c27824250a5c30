"""The recipes, by name. Listing them imports none."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from skcausal_ling.constructions import recipes

if TYPE_CHECKING:
    import pandas as pd


class Recipe(NamedTuple):
    """A built-in alternation.

    Attributes
    ----------
    summary : str
        What it finds, in a line.
    find : callable
        Takes a corpus, ``near_misses``, ``metadata`` and ``columns``, and returns the table.
    labels, slots : tuple of str
        The values of ``construction``, and the names of the slots.
    masked : bool
        Whether the choice is one word, the one at ``position``.
    movable : tuple of str
        The slots whose order depends on the choice.
    """

    summary: str
    find: Callable[..., pd.DataFrame]
    labels: tuple[str, ...]
    slots: tuple[str, ...]
    masked: bool = False
    movable: tuple[str, ...] = ()


def recipe_names() -> list[str]:
    """Return the names of the built-in alternations.

    Examples
    --------
    >>> recipe_names()
    ['causative', 'complementizer', 'dative', 'genitive', 'particle']
    """
    # pkgutil and dataclasses both import inspect, which would make --help a third slower.
    files = os.listdir(recipes.__path__[0])
    return sorted(file[:-3] for file in files if file.endswith(".py") and file[0] != "_")


def get_recipe(name: str) -> Recipe:
    """Return a built-in alternation.

    Parameters
    ----------
    name : str
        One of :func:`recipe_names`.

    Examples
    --------
    >>> get_recipe("genitive").labels
    ('s', 'of')
    """
    if name not in recipe_names():
        raise ValueError(f"There is no recipe {name!r}; choose from {', '.join(recipe_names())}.")
    return import_module(f"{recipes.__name__}.{name}").RECIPE


def recipe_with(labels: Collection[str], slots: Collection[str]) -> Recipe | None:
    """Return the recipe that a table with these labels and slots comes from, if any."""
    for recipe in map(get_recipe, recipe_names()):
        if set(labels) <= set(recipe.labels) and set(slots) == set(recipe.slots):
            return recipe
    return None
