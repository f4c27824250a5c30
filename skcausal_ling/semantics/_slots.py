"""A column of a table as the words that fill a slot."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skcausal_ling._held_out import family


@dataclass(frozen=True)
class Slot:
    """The sorted words to classify, and each row's place among them.

    After the words come two more places: one for all pronouns, one for an empty slot.
    """

    words: list[str]
    places: NDArray
    pronouns: list[str]

    @classmethod
    def read(cls, column: pd.Series, pronouns: Collection[str]) -> Self:
        codes, distinct = pd.factorize(column)
        values = distinct.tolist()
        if values and not any(isinstance(value, str) for value in values):
            raise TypeError(
                f"Column {column.name!r} holds no words, but values such as {values[0]}. "
                "Name the columns of words with columns=[...]."
            )
        fillers = [str(value).strip() for value in values] + [""]
        found = [word for word in fillers if word.lower() in pronouns] if pronouns else []
        words = sorted(set(fillers).difference(found, [""]))
        place = dict(zip(words, range(len(words)), strict=True))
        place |= dict.fromkeys(found, len(words)) | {"": len(words) + 1}
        return cls(words, np.array([place[filler] for filler in fillers])[codes], found)

    @property
    def filled(self) -> NDArray:
        """Mark the rows that have a word to classify."""
        return self.places < len(self.words)

    @cached_property
    def families(self) -> NDArray:
        """Number the words so that those which may share a vector share a number."""
        return pd.factorize(np.array(list(map(family, self.words)), dtype=object))[0]

    @cached_property
    def sizes(self) -> NDArray:
        """The number of rows of each word."""
        return np.bincount(self.places, minlength=len(self.words))[: len(self.words)]

    def means(self, values: NDArray) -> NDArray:
        """Average a value of the rows over each word's rows."""
        return np.bincount(self.places, values, len(self.words))[: len(self.words)] / self.sizes

    def spread(self, labels: NDArray, n_classes: int) -> NDArray:
        """Give each row its word's label, or ``n_classes`` plus its place in UNCLASSIFIED."""
        labels = np.where(labels < 0, n_classes, labels)
        return np.append(labels, [n_classes + 1, n_classes + 2])[self.places]
