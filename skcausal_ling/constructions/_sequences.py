"""Matching a sequence of words within a sentence, as CQL describes one. It needs no parse."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import count

import numpy as np

from skcausal_ling.constructions._pattern import Matches, Node, Pattern, holds
from skcausal_ling.constructions._trees import Trees
from skcausal_ling.corpus import Chunk

# Hidden slots of a partial match: the next word to read, and the first of the next sentence.
NEXT, _STOP = "_next word", "_next sentence"


@dataclass(frozen=True)
class Word:
    condition: Pattern
    name: str | None = None

    def advance(self, trees: Trees, found: Matches) -> Matches:
        found = found.take(found[NEXT] < found[_STOP])
        found = found.take(holds(self.condition, trees, found[NEXT]))
        if self.name:
            found = found.fill(self.name, found[NEXT])
        return found.fill(NEXT, found[NEXT] + 1)

    def words(self) -> list[Word]:
        return [self]

    def openings(self) -> tuple[list[Word], bool]:
        """Return the words that a match may begin with, and whether it may be empty."""
        return [self], False


@dataclass(frozen=True)
class Series:
    parts: list[Element]

    def advance(self, trees: Trees, found: Matches) -> Matches:
        for part in self.parts:
            found = part.advance(trees, found)
        return found

    def words(self) -> list[Word]:
        return [word for part in self.parts for word in part.words()]

    def openings(self) -> tuple[list[Word], bool]:
        words: list[Word] = []
        for part in self.parts:
            first, may_be_empty = part.openings()
            words += first
            if not may_be_empty:
                return words, False
        return words, True


class Choice(Series):
    def advance(self, trees: Trees, found: Matches) -> Matches:
        return _shortest_first(trees, [part.advance(trees, found) for part in self.parts])

    def openings(self) -> tuple[list[Word], bool]:
        firsts, may_be_empty = zip(*(part.openings() for part in self.parts), strict=True)
        return [word for first in firsts for word in first], any(may_be_empty)


@dataclass(frozen=True)
class Repeat:
    part: Element
    least: int
    most: int | None

    def advance(self, trees: Trees, found: Matches) -> Matches:
        # If the part can be empty, then so can the turns that are required.
        least = 0 if self.part.openings()[1] else self.least
        reached, seen = [], np.zeros(0, dtype=np.int64)
        for turn in count():
            if turn >= least:
                found = found.take(~np.isin(_states(trees, found), seen))
                reached.append(found)
                seen = np.append(seen, _states(trees, found))
                trees.check_size(seen % (len(trees.chunk) + 1) - 1)
            if turn == self.most or not len(found.rows):
                break
            found = self.part.advance(trees, found)
        return _shortest_first(trees, reached or [found])

    def words(self) -> list[Word]:
        return self.part.words()

    def openings(self) -> tuple[list[Word], bool]:
        first, may_be_empty = self.part.openings()
        return first, may_be_empty or not self.least


Element = Word | Series | Repeat


def _states(trees: Trees, found: Matches) -> np.ndarray:
    """Number each partial match by its candidate and by how far it has read."""
    return found.rows.astype(np.int64) * (len(trees.chunk) + 1) + found[NEXT]


def _shortest_first(trees: Trees, matches: list[Matches]) -> Matches:
    """Pool partial matches. Those that have read the same words will fare alike: keep one."""
    found = reduce(Matches.append, matches)
    return found.take(np.unique(_states(trees, found), return_index=True)[1])


@dataclass(frozen=True, eq=False, repr=False)
class WordSequence(Pattern):
    """Words that follow one another. The first is the top word; the shortest match is preferred."""

    text: str
    element: Element

    def __repr__(self) -> str:
        return repr(self.text)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(word.name for word in self.element.words() if word.name))

    def _match(self, trees: Trees, edges: np.ndarray) -> Matches:
        words = trees.ends[edges]
        start = Matches(
            np.arange(len(words)), {NEXT: words, _STOP: trees.sentence_bounds(words)[1]}
        )
        return self.element.advance(trees, start)

    def _possible(self, chunk: Chunk) -> np.ndarray:
        first, _ = self.element.openings()
        return reduce(np.logical_or, (word.condition._possible(chunk) for word in first))

    def _parts(self) -> Iterable[Pattern]:
        return [word.condition for word in self.element.words()]


def followed_by(*conditions: Pattern) -> Pattern:
    """Return a pattern for a word whose next words meet these conditions in turn."""
    return WordSequence("", Series([Word(Node()), *map(Word, conditions)]))
