"""Tree patterns, matched against all candidate words of a chunk at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property, reduce
from itertools import combinations

import numpy as np

from skcausal_ling.constructions._labels import COLUMNS, LabelTest, Values, column_of
from skcausal_ling.constructions._trees import Trees
from skcausal_ling.corpus import Chunk

ABSENT = -1
# With one candidate in this many words, cutting out their sentences costs less than another pass.
_FEW = 300


@dataclass(frozen=True)
class Matches:
    """The ways in which candidates match: which candidate, and the word in each slot."""

    rows: np.ndarray
    slots: dict[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.slots[name] if name in self.slots else np.full(len(self.rows), ABSENT)

    def take(self, which: np.ndarray) -> Matches:
        return Matches(self.rows[which], {name: self[name][which] for name in self.slots})

    def fill(self, name: str, words: np.ndarray) -> Matches:
        return Matches(self.rows, self.slots | {name: words})

    def extend(self, further: Matches) -> Matches:
        """Join with matches whose candidates were these matches."""
        kept = self.take(further.rows)
        return Matches(kept.rows, kept.slots | further.slots)

    def renumber(self, rows: np.ndarray) -> Matches:
        """Refer to the original candidates, after matching on those at ``rows``."""
        return Matches(rows[self.rows], self.slots)

    def append(self, other: Matches) -> Matches:
        if not len(self.rows) or not len(other.rows):
            return self if len(self.rows) else other
        names = self.slots | other.slots
        slots = {name: np.concatenate([self[name], other[name]]) for name in names}
        return Matches(np.concatenate([self.rows, other.rows]), slots)

    def missed(self, n: int) -> np.ndarray:
        """Return which of the ``n`` candidates have no match."""
        unmatched = np.ones(n, dtype=bool)
        unmatched[self.rows] = False
        return np.flatnonzero(unmatched)


class Pattern(ABC):
    """A condition on a word and its surroundings: a :class:`Node`, or a combination of them.

    ``a | b`` tries ``b`` where ``a`` fails, ``a & b`` asks both of one word, and ``~a`` asks
    that ``a`` fail.
    """

    def __or__(self, other: Pattern) -> Pattern:
        return _Either(self, other) if isinstance(other, Pattern) else NotImplemented

    def __and__(self, other: Pattern) -> Pattern:
        return _Both(self, other) if isinstance(other, Pattern) else NotImplemented

    def __invert__(self) -> Pattern:
        return _Not(self)

    def __bool__(self) -> bool:
        raise TypeError("Combine patterns with |, & and ~, and not with 'or', 'and' and 'not'.")

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The slots that a match can fill."""

    @abstractmethod
    def _match(self, trees: Trees, edges: np.ndarray) -> Matches:
        """Match the word at the end of each edge."""

    def _possible(self, chunk: Chunk) -> np.ndarray:
        """Return whether each word could match, going by the word alone."""
        return np.ones(len(chunk), dtype=bool)

    def _required(self) -> Sequence[Pattern]:
        """Patterns that the word's dependents must match, if it is to match."""
        return ()

    def _parts(self) -> Iterable[Pattern | LabelTest]:
        """The patterns and tests that this one is made of."""
        return [part for part in vars(self).values() if isinstance(part, Pattern | LabelTest)]


def label_tests(patterns: Iterable[Pattern | LabelTest]) -> Iterator[LabelTest]:
    """Yield every test within the patterns."""
    waiting, seen = list(patterns), set()
    while waiting:
        part = waiting.pop()
        if isinstance(part, LabelTest):
            yield part
        elif id(part) not in seen:
            seen.add(id(part))
            waiting += part._parts()


def candidates(patterns: Iterable[Pattern], chunk: Chunk) -> np.ndarray:
    """Return the words that are worth matching against any of the patterns."""
    return np.flatnonzero(reduce(np.logical_or, (_plausible(p, chunk) for p in patterns)))


def _plausible(pattern: Pattern, chunk: Chunk) -> np.ndarray:
    """Rule out words by their own labels and then, while many are left, by their dependents'."""
    possible = pattern._possible(chunk)
    for dependent in pattern._required():
        if np.count_nonzero(possible) * _FEW < len(chunk):
            break
        below = np.flatnonzero(dependent._possible(chunk))
        below = below[chunk.head_ids[below] > 0]
        starts = chunk.starts[chunk.starts.searchsorted(below, "right") - 1]
        has_it = np.zeros(len(chunk), dtype=bool)
        has_it[np.append(starts + chunk.head_ids[below] - 1, chunk.secondary.head)] = True
        possible = possible & has_it
    return possible


def match(pattern: Pattern, trees: Trees, edges: np.ndarray) -> Matches:
    """Return every way in which words (or edges) match; each one's preferred match comes first."""
    return pattern._match(trees, edges) if len(edges) else Matches(edges, {})


def holds(pattern: Pattern, trees: Trees, words: np.ndarray) -> np.ndarray:
    """Return whether each word matches. An absent word does not."""
    present = np.flatnonzero(words != ABSENT)
    result = np.zeros(len(words), dtype=bool)
    result[present[match(pattern, trees, words[present]).rows]] = True
    return result


@dataclass(frozen=True, eq=False, repr=False)
class Node(Pattern):
    """A word in a dependency tree, with conditions on it and on the words around it.

    Each of ``lemma``, ``form``, ``tag``, ``xpos``, ``feature`` and ``relation`` takes a string,
    a list of alternatives, or a compiled regular expression that must match in full. Patterns
    combine with ``|`` (the first that fits), ``&`` (both, on one word) and ``~`` (not).

    Parameters
    ----------
    name : str, default=None
        Makes the word a slot, with columns in the table. A name that starts with an underscore
        can be referred to, but gets no columns.
    lemma, form : str, list or regular expression, default=None
        The lemma, and the word as written. Letter case is ignored.
    tag, xpos : str, list or regular expression, default=None
        The universal part of speech (``"VERB"``), and the corpus's own tag (``"VBD"``).
    feature : str, list or regular expression, default=None
        Morphology: ``"Number=Plur"``, or ``"Number=Plur|Person=1"`` for two features at once.
    relation : str, list or regular expression, default=None
        The word's relation to its head. ``"obl"`` does not match ``"obl:agent"``.
    dependents : list of patterns, default=()
        Each must match a different dependent.
    optional : list of patterns, default=()
        Each is matched with a further dependent, if there is one.
    forbidden : list of patterns, default=()
        No dependent may match any of these.
    head : pattern, default=None
        Must match the word's head.
    order : list of str, default=()
        Slots at or beyond this node that, where filled, must stand in this order.

    See Also
    --------
    find_occurrences : Makes a table of what patterns match; it also takes them as text.

    Examples
    --------
    A verb with an object before its particle (*pick it up*), and not in the passive:

    >>> from skcausal_ling.constructions import Node
    >>> split = Node(
    ...     "verb",
    ...     dependents=[Node("object", relation="obj"), Node("particle", relation="compound:prt")],
    ...     forbidden=[Node(relation="aux:pass")],
    ...     order=["verb", "object", "particle"],
    ... )
    >>> split.names
    ['verb', 'object', 'particle']
    """

    name: str | None = None
    _: KW_ONLY
    lemma: Values | None = None
    form: Values | None = None
    tag: Values | None = None
    xpos: Values | None = None
    feature: Values | None = None
    relation: Values | None = None
    dependents: Sequence[Pattern] = ()
    optional: Sequence[Pattern] = ()
    forbidden: Sequence[Pattern] = ()
    head: Pattern | None = None
    order: Sequence[str] = ()
    _tests: list[LabelTest] = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str | None):
            raise TypeError(f"name must be a string; got {self.name!r}.")
        given = {key: value for key in COLUMNS if (value := getattr(self, key)) is not None}
        object.__setattr__(self, "_tests", [LabelTest.for_node(*item) for item in given.items()])
        for parameter in ("dependents", "optional", "forbidden"):
            value = getattr(self, parameter)
            if not isinstance(value, Sequence) or not all(isinstance(p, Pattern) for p in value):
                raise TypeError(f"{parameter} must be a list of patterns; got {value!r}.")
        if not isinstance(self.head, Pattern | None):
            raise TypeError(f"head must be a pattern, such as Node(...); got {self.head!r}.")
        _require_distinct(self.names)
        if isinstance(self.order, str) or not set(self.order) <= set(self.names):
            raise ValueError(f"order must list slots among {self.names}; got {self.order!r}.")

    def __repr__(self) -> str:
        given = ((f.name, getattr(self, f.name)) for f in fields(self) if f.init)
        shown = (f"{key}={value!r}" for key, value in given if repr(value) not in ("None", "()"))
        return f"Node({', '.join(shown)})"

    @cached_property
    def names(self) -> list[str]:
        """The slots that a match can fill."""
        parts = [*self.dependents, *self.optional, *([] if self.head is None else [self.head])]
        return ([self.name] if self.name else []) + [name for p in parts for name in p.names]

    def _match(self, trees: Trees, edges: np.ndarray) -> Matches:
        rows = np.arange(len(edges))
        for test in self._tests:
            rows = rows[trees.test(test, edges.take(rows))]
        words = trees.ends.take(edges)
        found = Matches(rows, {self.name: words[rows]} if self.name else {})
        if not len(rows):
            return found
        for pattern in self.forbidden:
            below, _ = _match_below(pattern, trees, words[found.rows])
            found = found.take(below.missed(len(found.rows)))
        if self.head is not None:
            found = found.take(trees.chunk.head[words[found.rows]] != ABSENT)
            found = found.extend(match(self.head, trees, trees.chunk.head[words[found.rows]]))
        found = self._add_dependents(trees, words, found)
        for left, right in combinations(self.order, 2):
            found = found.take((found[left] < found[right]) | (found[right] == ABSENT))
        return found

    def _possible(self, chunk: Chunk) -> np.ndarray:
        passing = [Label(test)._possible(chunk) for test in self._tests]
        return reduce(np.logical_and, passing) if passing else super()._possible(chunk)

    def _required(self) -> Sequence[Pattern]:
        return self.dependents

    def _parts(self) -> Iterable[Pattern | LabelTest]:
        return [*self._tests, *self.dependents, *self.optional, *self.forbidden, *super()._parts()]

    def _add_dependents(self, trees: Trees, words: np.ndarray, found: Matches) -> Matches:
        if len(self.dependents) == 1 and not self.optional:
            return found.extend(_match_below(self.dependents[0], trees, words[found.rows])[0])
        taken = np.empty((len(found.rows), 0), dtype=int)
        for number, pattern in enumerate([*self.dependents, *self.optional]):
            below, chosen = _match_below(pattern, trees, words[found.rows])
            free = (taken[below.rows] != chosen[:, None]).all(axis=1)
            below, chosen = below.take(free), chosen[free]
            if number >= len(self.dependents):
                without = below.missed(len(found.rows))
                below = below.append(Matches(without, {}))
                chosen = np.append(chosen, np.full(len(without), ABSENT))
                in_turn = below.rows.argsort(kind="stable")
                below, chosen = below.take(in_turn), chosen[in_turn]
            found, taken = found.extend(below), np.column_stack([taken[below.rows], chosen])
        return found


@dataclass(frozen=True)
class Label(Pattern):
    """A word that passes one test. Unlike a :class:`Node`, it can test any column or feature."""

    test: LabelTest

    @property
    def names(self) -> list[str]:
        return []

    def _match(self, trees: Trees, edges: np.ndarray) -> Matches:
        return Matches(np.flatnonzero(trees.test(self.test, edges)), {})

    def _possible(self, chunk: Chunk) -> np.ndarray:
        return self.test.in_column(column_of(chunk, self.test.column))


@dataclass(frozen=True, repr=False)
class _Either(Pattern):
    first: Pattern
    second: Pattern

    def __repr__(self) -> str:
        return f"({self.first!r} | {self.second!r})"

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.first.names + self.second.names))

    def _match(self, trees: Trees, edges: np.ndarray) -> Matches:
        found = match(self.first, trees, edges)
        rest = found.missed(len(edges))
        return found.append(match(self.second, trees, edges[rest]).renumber(rest))

    def _possible(self, chunk: Chunk) -> np.ndarray:
        return self.first._possible(chunk) | self.second._possible(chunk)


@dataclass(frozen=True, repr=False)
class _Both(Pattern):
    first: Pattern
    second: Pattern

    def __post_init__(self) -> None:
        _require_distinct(self.names)

    def __repr__(self) -> str:
        return f"({self.first!r} & {self.second!r})"

    @property
    def names(self) -> list[str]:
        return self.first.names + self.second.names

    def _match(self, trees: Trees, edges: np.ndarray) -> Matches:
        found = match(self.first, trees, edges)
        return found.extend(match(self.second, trees, edges[found.rows]))

    def _possible(self, chunk: Chunk) -> np.ndarray:
        return self.first._possible(chunk) & self.second._possible(chunk)

    def _required(self) -> Sequence[Pattern]:
        return [*self.first._required(), *self.second._required()]


@dataclass(frozen=True, repr=False)
class _Not(Pattern):
    pattern: Pattern

    def __repr__(self) -> str:
        return f"~{self.pattern!r}"

    @property
    def names(self) -> list[str]:
        return []

    def _match(self, trees: Trees, edges: np.ndarray) -> Matches:
        return Matches(match(self.pattern, trees, edges).missed(len(edges)), {})


def _match_below(pattern: Pattern, trees: Trees, words: np.ndarray) -> tuple[Matches, np.ndarray]:
    """Match the words' dependents; return the matches by word, and the dependent of each."""
    owners, edges = trees.edges_below(words)
    found = match(pattern, trees, edges)
    found = found.take(found.rows.argsort(kind="stable"))
    return found.renumber(owners), trees.ends[edges[found.rows]]


def _require_distinct(names: list[str]) -> None:
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"Two words of one pattern are both named {repeated[0]!r}; rename one.")
