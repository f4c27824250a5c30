"""Matching a request in Grew's terms: named words, the edges between them, and constraints."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from skcausal_ling.constructions._labels import LabelTest
from skcausal_ling.constructions._pattern import ABSENT, Matches, Pattern, holds
from skcausal_ling.constructions._trees import Trees
from skcausal_ling.corpus import Chunk

COMPARISONS: dict[str, Callable] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Edge(NamedTuple):
    head: str
    dependent: str
    label: Pattern


class Distance(NamedTuple):
    """A bound on the second word's position less the first's, or on its size."""

    first: str
    second: str
    comparison: str
    bound: int
    signed: bool = True

    def met(self, trees: Trees, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        gap = second - first
        return COMPARISONS[self.comparison](gap if self.signed else abs(gap), self.bound)


class Dominance(NamedTuple):
    first: str
    second: str

    def met(self, trees: Trees, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return trees.branch_to(first, second) != ABSENT


class Agreement(NamedTuple):
    """Two words have the ``same`` value, or different ones, under these ``keys``."""

    first: str
    second: str
    keys: tuple[str, str]
    same: bool

    def met(self, trees: Trees, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        columns = [trees.chunk[key] for key in self.keys]
        one, other = (
            column.take(words).array()
            for column, words in zip(columns, (first, second), strict=True)
        )
        return np.asarray(pc.equal(one, other)) == self.same


@dataclass
class Block:
    """The clauses between one pair of braces."""

    nodes: dict[str, list[Pattern]] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    constraints: list[Distance | Dominance | Agreement] = field(default_factory=list)

    def search(self, trees: Trees, tops: np.ndarray, found: Matches, bound: set[str]) -> Matches:
        """Give the nodes that are not ``bound`` a word each, in every way that meets the clauses.

        ``tops`` has a word for each candidate, which tells its sentence.
        """
        edges, constraints, bound = list(self.edges), list(self.constraints), set(bound)
        for name in bound.intersection(self.nodes):
            found = self._checked(trees, found.take(found[name] != ABSENT), name)
        while len(found.rows):
            for constraint in [c for c in constraints if {c.first, c.second} <= bound]:
                constraints.remove(constraint)
                words = found[constraint.first], found[constraint.second]
                found = found.take(constraint.met(trees, *words))
            if edge := next((e for e in edges if {e.head, e.dependent} & bound), None):
                edges.remove(edge)
                found, name = _follow(edge, trees, found, bound)
            elif unbound := [name for name in self.nodes if name not in bound]:
                found, name = _place(unbound, constraints, trees, tops, found, bound)
            else:
                break
            if name not in bound:
                for other in bound:  # Two nodes never share a word.
                    found = found.take(found[other] != found[name])
                found = self._checked(trees, found, name)
                bound.add(name)
        return found

    def _checked(self, trees: Trees, found: Matches, name: str) -> Matches:
        for condition in self.nodes[name]:
            found = found.take(holds(condition, trees, found[name]))
        return found


def _follow(edge: Edge, trees: Trees, found: Matches, bound: set[str]) -> tuple[Matches, str]:
    """Follow an edge from a bound end; return the matches, and the node at the other end."""
    if edge.head not in bound:
        heads = trees.chunk.head[found[edge.dependent]]
        fits = (heads != ABSENT) & holds(edge.label, trees, found[edge.dependent])
        return found.fill(edge.head, heads).take(fits), edge.head
    owners, below = trees.edges_below(found[edge.head])
    fits = holds(edge.label, trees, below)
    if edge.dependent in bound:
        fits &= trees.ends[below] == found[edge.dependent][owners]
    return found.take(owners[fits]).fill(edge.dependent, trees.ends[below[fits]]), edge.dependent


def _place(
    unbound: list[str],
    constraints: list[Distance | Dominance | Agreement],
    trees: Trees,
    tops: np.ndarray,
    found: Matches,
    bound: set[str],
) -> tuple[Matches, str]:
    """Bind a node that no edge leads to: at a fixed distance if one is given, else anywhere."""
    for each in constraints:
        is_fixed = isinstance(each, Distance) and each.signed and each.comparison == "="
        if is_fixed and isinstance(each, Distance) and {each.first, each.second} & bound:
            forward = each.first in bound
            known, name = (each.first, each.second) if forward else (each.second, each.first)
            words = found[known] + (each.bound if forward else -each.bound)
            start, stop = trees.sentence_bounds(found[known])
            return found.fill(name, words).take((start <= words) & (words < stop)), name
    owners, words = trees.sentence_words(tops[found.rows])
    return found.take(owners).fill(unbound[0], words), unbound[0]


@dataclass(frozen=True, eq=False, repr=False)
class Request(Pattern):
    """A ``pattern`` block, and the blocks that must (``with``) or must not (``without``) match.

    Its top word is the first node that the pattern names.
    """

    text: str
    pattern: Block
    filters: list[tuple[Block, bool]]

    def __repr__(self) -> str:
        return repr(self.text)

    @property
    def names(self) -> list[str]:
        return list(self.pattern.nodes)

    def holds_for(self, trees: Trees, found: Matches, slots: Iterable[str]) -> np.ndarray:
        """Return whether the request matches in each occurrence, given the words in its slots."""
        start = Matches(np.arange(len(found.rows)), found.slots)
        matches = self._search(trees, found.rows, start, set(slots))
        return np.isin(start.rows, matches.rows)

    def _match(self, trees: Trees, edges: np.ndarray) -> Matches:
        tops, name = trees.ends[edges], self.names[0]
        return self._search(trees, tops, Matches(np.arange(len(tops)), {name: tops}), {name})

    def _search(self, trees: Trees, tops: np.ndarray, found: Matches, bound: set[str]) -> Matches:
        found = self.pattern.search(trees, tops, found, bound)
        for block, wanted in self.filters:
            each = Matches(np.arange(len(found.rows)), found.slots)
            met = block.search(trees, tops[found.rows], each, bound.union(self.names))
            found = found.take(np.isin(each.rows, met.rows) == wanted)
        return found

    def _possible(self, chunk: Chunk) -> np.ndarray:
        possible = super()._possible(chunk)
        for condition in self.pattern.nodes[self.names[0]]:
            possible &= condition._possible(chunk)
        return possible

    def _required(self) -> list[Pattern]:
        return [edge.label for edge in self.pattern.edges if edge.head == self.names[0]]

    def _parts(self) -> Iterable[Pattern | LabelTest]:
        for block in [self.pattern, *(block for block, _ in self.filters)]:
            yield from (edge.label for edge in block.edges)
            for conditions in block.nodes.values():
                yield from conditions
