"""Tree patterns, matched against all candidate words of a chunk at once."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from itertools import combinations

import numpy as np

from skcausal_ling.constructions._trees import Trees, compact
from skcausal_ling.corpus import Column

ABSENT = -1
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


@dataclass(frozen=True)
class Matches:
    """The ways in which candidates match: which candidate, and the word in each slot."""

    rows: np.ndarray
    slots: dict[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.slots[name] if name in self.slots else np.full(len(self.rows), ABSENT)

    def take(self, which: np.ndarray) -> Matches:
        return Matches(self.rows[which], {name: self[name][which] for name in self.slots})

    def extend(self, further: Matches) -> Matches:
        """Join with matches whose candidates were these matches."""
        kept = self.take(further.rows)
        return Matches(kept.rows, kept.slots | further.slots)

    def renumber(self, rows: np.ndarray) -> Matches:
        """Refer to the original candidates, after matching on those at ``rows``."""
        return Matches(rows[self.rows], self.slots)

    def append(self, other: Matches) -> Matches:
        slots = {name: np.append(self[name], other[name]) for name in self.slots | other.slots}
        return Matches(np.append(self.rows, other.rows), slots)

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

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The slots that a match can fill."""

    @abstractmethod
    def _match(self, trees: Trees, words: np.ndarray, relations: Column) -> Matches:
        """Match each word, reached by an edge with the given relation."""


def match(pattern: Pattern, trees: Trees, words: np.ndarray) -> Matches:
    """Return every way in which the words match; a word's preferred match comes first."""
    return pattern._match(trees, words, trees.chunk["deprel"].take(words))


def holds(pattern: Pattern, trees: Trees, words: np.ndarray) -> np.ndarray:
    """Return whether each word matches. An absent word does not."""
    present = np.flatnonzero(words != ABSENT)
    result = np.zeros(len(words), dtype=bool)
    result[present[match(pattern, trees, words[present]).rows]] = True
    return result


@dataclass(frozen=True, repr=False)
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

    def __post_init__(self) -> None:
        if not isinstance(self.name, str | None):
            raise TypeError(f"name must be a string; got {self.name!r}.")
        for condition in COLUMNS:
            object.__setattr__(self, condition, _checked(condition, getattr(self, condition)))
        for field in ("dependents", "optional", "forbidden"):
            value = getattr(self, field)
            if not isinstance(value, Sequence) or not all(isinstance(p, Pattern) for p in value):
                raise TypeError(f"{field} must be a list of patterns; got {value!r}.")
        if not isinstance(self.head, Pattern | None):
            raise TypeError(f"head must be a pattern, such as Node(...); got {self.head!r}.")
        _require_distinct(self.names)
        if isinstance(self.order, str) or not set(self.order) <= set(self.names):
            raise ValueError(f"order must list slots among {self.names}; got {self.order!r}.")

    def __repr__(self) -> str:
        given = ((field.name, getattr(self, field.name)) for field in fields(self))
        return f"Node({', '.join(f'{key}={value!r}' for key, value in given if value)})"

    @cached_property
    def names(self) -> list[str]:
        """The slots that a match can fill."""
        parts = [*self.dependents, *self.optional, *([self.head] if self.head else [])]
        return ([self.name] if self.name else []) + [name for p in parts for name in p.names]

    def _match(self, trees: Trees, words: np.ndarray, relations: Column) -> Matches:
        rows = np.arange(len(words))
        for condition, column in COLUMNS.items():
            if len(rows) and (wanted := getattr(self, condition)) is not None:
                labels = relations if column == "deprel" else trees.chunk[column]
                at = rows if column == "deprel" else words[rows]
                rows = rows[_test(condition, compact(labels.take(at)), wanted)]
        found = Matches(rows, {self.name: words[rows]} if self.name else {})
        if not len(rows):
            return found
        for pattern in self.forbidden:
            below, _ = _match_below(pattern, trees, words[found.rows])
            found = found.take(below.missed(len(found.rows)))
        if self.head:
            found = found.take(trees.chunk.head[words[found.rows]] != ABSENT)
            found = found.extend(match(self.head, trees, trees.chunk.head[words[found.rows]]))
        found = self._add_dependents(trees, words, found)
        for left, right in combinations(self.order, 2):
            found = found.take((found[left] < found[right]) | (found[right] == ABSENT))
        return found

    def _add_dependents(self, trees: Trees, words: np.ndarray, found: Matches) -> Matches:
        taken = np.empty((len(found.rows), 0), dtype=int)
        for number, pattern in enumerate([*self.dependents, *self.optional]):
            below, chosen = _match_below(pattern, trees, words[found.rows])
            free = (taken[below.rows] != chosen[:, None]).all(axis=1)
            below, chosen = below.take(free), chosen[free]
            if number >= len(self.dependents):
                without = below.missed(len(found.rows))
                below = below.append(Matches(without, {}))
                chosen = np.append(chosen, np.full(len(without), ABSENT))
            found, taken = found.extend(below), np.column_stack([taken[below.rows], chosen])
        return found


@dataclass(frozen=True, repr=False)
class _Either(Pattern):
    first: Pattern
    second: Pattern

    def __repr__(self) -> str:
        return f"({self.first!r} | {self.second!r})"

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.first.names + self.second.names))

    def _match(self, trees: Trees, words: np.ndarray, relations: Column) -> Matches:
        found = self.first._match(trees, words, relations)
        rest = found.missed(len(words))
        second = self.second._match(trees, words[rest], relations.take(rest))
        return found.append(second.renumber(rest))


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

    def _match(self, trees: Trees, words: np.ndarray, relations: Column) -> Matches:
        found = self.first._match(trees, words, relations)
        second = self.second._match(trees, words[found.rows], relations.take(found.rows))
        return found.extend(second)


@dataclass(frozen=True, repr=False)
class _Not(Pattern):
    pattern: Pattern

    def __repr__(self) -> str:
        return f"~{self.pattern!r}"

    @property
    def names(self) -> list[str]:
        return []

    def _match(self, trees: Trees, words: np.ndarray, relations: Column) -> Matches:
        return Matches(self.pattern._match(trees, words, relations).missed(len(words)), {})


def _match_below(pattern: Pattern, trees: Trees, words: np.ndarray) -> tuple[Matches, np.ndarray]:
    """Match the words' dependents; return the matches by word, and the dependent of each."""
    owners, dependents, relations = trees.dependents(words)
    found = pattern._match(trees, dependents, relations)
    found = found.take(np.lexsort([dependents[found.rows], owners[found.rows]]))
    return found.renumber(owners), dependents[found.rows]


def _test(condition: str, labels: Column, wanted: tuple[str, ...] | re.Pattern[str]) -> np.ndarray:
    """Return whether each label is one of those wanted."""
    if isinstance(wanted, re.Pattern):
        return labels.where(lambda label: wanted.fullmatch(label) is not None)
    if condition == "feature":
        options = [_features(option) for option in wanted]
        return labels.where(lambda label: any(option <= _features(label) for option in options))
    return (labels.lower() if condition in ("lemma", "form") else labels).isin(wanted)


def _features(bundle: str) -> set[tuple[str, str]]:
    pairs = (feature.partition("=") for feature in bundle.split("|"))
    return {(key, value) for key, _, values in pairs for value in values.split(",")}


def _checked(condition: str, wanted: Values | None) -> Values | None:
    """Return a condition as a tuple or an expression, without letter case where that is ignored."""
    ignore_case = condition in ("lemma", "form")
    if wanted is None:
        return None
    if isinstance(wanted, re.Pattern):
        return re.compile(wanted.pattern, wanted.flags | re.IGNORECASE) if ignore_case else wanted
    options = [wanted] if isinstance(wanted, str) or not isinstance(wanted, Collection) else wanted
    if not len(options) or not all(isinstance(option, str) for option in options):
        raise TypeError(
            f"{condition} must be a string, a non-empty list of strings or a compiled regular "
            f"expression; got {wanted!r}."
        )
    return tuple(option.lower() if ignore_case else option for option in options)


def _require_distinct(names: list[str]) -> None:
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"Two words of one pattern are both named {repeated[0]!r}; rename one.")
