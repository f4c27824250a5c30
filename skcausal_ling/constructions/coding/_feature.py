"""What a feature is, and the list of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

import numpy as np
import pandas as pd

from skcausal_ling.constructions._pattern import Pattern
from skcausal_ling.constructions.coding import features
from skcausal_ling.constructions.coding._lexicon import Lexicon


class Slot(NamedTuple):
    """All that is known of a slot, for the rows in which it is filled.

    ``facts`` has an array for each fact that ``_evidence`` lists, and for each of the features'
    ``tests``. ``lexicon`` loads the lexicon, which is done only if it is needed.
    """

    facts: Mapping[str, np.ndarray]
    lexicon: Callable[[], Lexicon | None]


class Coded(NamedTuple):
    """A slot's column (None if it cannot be made), and the codes of the methods that made it."""

    values: np.ndarray | pd.api.extensions.ExtensionArray | None
    methods: list[str]


@dataclass(frozen=True)
class Feature:
    """One column for each slot.

    Attributes
    ----------
    code : callable
        Makes the column from a `Slot`.
    methods : dict
        For the code of each method, the sentence that describes it in a report.
    nouns_only : bool
        Whether it is only for slots that nouns and pronouns fill.
    only_for : tuple of str
        If given, other slots get the column only when it is asked for.
    tests : dict
        Patterns to try on each slot's head.
    """

    code: Callable[[Slot], Coded]
    methods: Mapping[str, str]
    nouns_only: bool = False
    only_for: tuple[str, ...] = ()
    tests: Mapping[str, Pattern] = field(default_factory=dict)


@cache
def all_features() -> dict[str, Feature]:
    names = sorted(module.name for module in iter_modules(features.__path__))
    return {name: import_module(f"{features.__name__}.{name}").FEATURE for name in names}


def first_known(n_rows: int, sources: list[tuple[str, np.ndarray, np.ndarray | bool]]) -> Coded:
    """Fill a true-or-false column from (method, where it applies, its verdict), best first."""
    values, unknown = np.zeros(n_rows, dtype=bool), np.ones(n_rows, dtype=bool)
    methods: dict[str, None] = {}
    for method, applies, verdict in sources:
        if (decided := unknown & applies).any():
            values, unknown = np.where(decided, verdict, values), unknown & ~decided
            methods[method] = None
    return Coded(pd.arrays.BooleanArray(values, unknown), list(methods))
