"""A column of a table as the words that fill a slot."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

UNCLASSIFIED = ("unknown", "pronoun", "empty")


@dataclass(frozen=True)
class Slot:
    """The sorted words to classify, and each row's place among them.

    After the words come two more places: one for all pronouns, one for an empty slot.
    """

    words: pd.Index
    places: NDArray
    pronouns: pd.Index

    @classmethod
    def read(cls, column: pd.Series, pronouns: Collection[str]) -> Self:
        codes, values = pd.factorize(column)
        if len(values) and not any(isinstance(value, str) for value in values):
            raise TypeError(
                f"Column {column.name!r} holds no words, but values such as {values[0]}. "
                "Name the columns of words with columns=[...]."
            )
        fillers = pd.Index([str(value).strip() for value in values] + [""], dtype=object)
        is_pronoun = np.array([filler.lower() in pronouns for filler in fillers])
        is_empty = fillers == ""
        words = fillers[~is_pronoun & ~is_empty].unique().sort_values()
        places = np.select(
            [is_empty, is_pronoun], [len(words) + 1, len(words)], words.get_indexer(fillers)
        )
        return cls(words, places[codes], fillers[is_pronoun].unique())

    @property
    def filled(self) -> NDArray:
        """Mark the rows that have a word to classify."""
        return self.places < len(self.words)

    @cached_property
    def kin(self) -> NDArray:
        """Number the words so that those which may share a row of counts share a number."""
        return pd.factorize(self.words.map(lambda word: word.lower().partition(" ")[0]))[0]

    def spread(self, labels: NDArray, n_classes: int) -> NDArray:
        """Give each row its word's label, or ``n_classes`` plus its place in UNCLASSIFIED."""
        labels = np.where(labels < 0, n_classes, labels)
        return np.append(labels, [n_classes + 1, n_classes + 2])[self.places]
