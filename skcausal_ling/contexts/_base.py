"""What a context is given, what it yields, and unions of contexts."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator

from skcausal_ling.corpus import FUNCTION_TAGS, Chunk, Column, Index, compact, computed_once

# Auxiliaries that are tagged as verbs. As contexts they would give away the choice between them.
_CAUSATIVES = ("doen", "laten", "Doen", "Laten")


@dataclass(frozen=True)
class Selection:
    """Which tokens are targets, which are contexts, and how words are spelt."""

    unit: str = "lemma"
    lowercase: bool = True
    pos: tuple[str, ...] | None = None
    stop_words: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Tokens:
    """A ``chunk`` as the vectorizer's parameters make it look."""

    chunk: Chunk
    selection: Selection

    @computed_once
    def words(self) -> Column:
        """The word of each token."""
        return self.spell(self.chunk[self.selection.unit])

    def words_at(self, tokens: np.ndarray) -> Column:
        """The words of some tokens. If these are few, the other words are not looked at."""
        if 3 * len(tokens) > len(self.chunk):
            return self.words.take(tokens)
        column = self.chunk[self.selection.unit]
        used, codes = compact(column.codes.take(tokens))
        return self.spell(Column(codes, column.values.take(used)))

    @computed_once
    def is_target(self) -> np.ndarray:
        """Whether each token has the part of speech asked for."""
        pos, is_word = self.selection.pos, ~self.chunk[self.selection.unit].isin([""])
        if pos is None:
            return is_word
        return is_word & (self.chunk["upos"].isin(pos) | self.chunk["xpos"].isin(pos))

    @computed_once
    def is_stop_word(self) -> np.ndarray:
        """Whether each token is to be left out as a context."""
        if self.selection.stop_words is None:
            upos, lemma = self.chunk["upos"], self.chunk["lemma"]
            return upos.isin(FUNCTION_TAGS) | (upos.isin(["VERB"]) & lemma.isin(_CAUSATIVES))
        listed = self.spell(Column.encode(self.selection.stop_words))
        return self.words.isin(listed.values.to_pylist())

    def spell(self, column: Column) -> Column:
        """Put a column in the letter case in which words are counted."""
        return column.lower() if self.selection.lowercase else column


class Span(NamedTuple):
    """Target i has the feature at ``places[i] + offsets[j]``, with the weight ``weights[j]``.

    The places ascend.
    """

    places: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Pairs:
    """Target tokens, each with a feature.

    Attributes
    ----------
    targets : ndarray
        Indices of tokens, which may repeat.
    features : Column
        The feature of each. The empty string stands for none.
    kinds : Column, optional
        What goes in front of each feature's name, such as ``"obj:"``.
    span : Span, optional
        Makes ``features`` a sequence of which each target gets a stretch.
    relations : set of str
        Which of the relations that the context asks for occur in the chunk.
    """

    targets: np.ndarray
    features: Column
    kinds: Column | None = None
    span: Span | None = None
    relations: Collection[str] = frozenset()


class Context(BaseEstimator):
    """The base of all contexts: parameters, and a :meth:`pairs` method. ``a + b`` is a union.

    See Also
    --------
    CooccurrenceVectorizer : Counts a context over a corpus.
    Pairs : What a context yields.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> import numpy as np
    >>> class OwnTag(Context):
    ...     def pairs(self, tokens):
    ...         targets = np.flatnonzero(tokens.is_target)
    ...         yield Pairs(targets, tokens.chunk["xpos"].take(targets))
    """

    def pairs(self, tokens: Tokens) -> Iterator[Pairs]:
        """Yield the features of the target tokens of one chunk."""
        raise NotImplementedError

    def prepare(self, index: Index) -> "Context":
        """Check the parameters, and that the corpus has what they need; return what to count."""
        return self

    def check_relations(self, found: Collection[str], index: Index) -> None:
        """Object if relations that were asked for did not turn up in the whole corpus."""

    def key(self) -> str | None:
        """Identify a prepared context's counts. Users' own code may change, so it has no key."""
        if not type(self).__module__.startswith("skcausal_ling."):
            return None
        return f"{type(self).__name__}{self.get_params(deep=False)}"

    def __add__(self, other: "Context") -> "ContextUnion":
        members = [c.contexts if isinstance(c, ContextUnion) else [c] for c in (self, other)]
        return ContextUnion([*members[0], *members[1]])


class ContextUnion(Context):
    """The features of several contexts side by side, each named after its own.

    Parameters
    ----------
    contexts : list of Context
        The members. They compete for the vectorizer's ``max_features``.

    See Also
    --------
    CooccurrenceVectorizer : Counts a context over a corpus.
    paper_contexts : The paper's contexts, to choose from.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> from skcausal_ling import Documents, Window
    >>> Window(2) + Documents()
    ContextUnion(contexts=[Window(size=2), Documents()])
    """

    def __init__(self, contexts: Sequence[Context]) -> None:
        self.contexts = contexts

    def prepare(self, index: Index) -> "ContextUnion":
        if not self.contexts or not all(isinstance(c, Context) for c in self.contexts):
            raise ValueError(f"contexts must be a list of contexts, got {self.contexts!r}.")
        return ContextUnion([context.prepare(index) for context in self.contexts])

    def pairs(self, tokens: Tokens) -> Iterator[Pairs]:
        for prefix, context in self._members():
            for pairs in context.pairs(tokens):
                kinds = pairs.kinds or Column.empty(len(pairs.features))
                relations = {prefix + name for name in pairs.relations}
                yield replace(pairs, kinds=kinds.map(prefix.__add__), relations=relations)

    def check_relations(self, found: Collection[str], index: Index) -> None:
        for prefix, context in self._members():
            own = {name.removeprefix(prefix) for name in found if name.startswith(prefix)}
            context.check_relations(own, index)

    def key(self) -> str | None:
        keys = [context.key() for context in self.contexts]
        return None if None in keys else str(keys)

    def _members(self) -> Iterator[tuple[str, Context]]:
        kinds = [type(context).__name__.lower() for context in self.contexts]
        for i, (kind, context) in enumerate(zip(kinds, self.contexts, strict=True)):
            yield f"{kind}{i + 1 if kinds.count(kind) > 1 else ''}__", context


def positions(strings: pa.Array, among: pa.Array) -> np.ndarray:
    """Find strings among distinct ones; ``len(among)`` means absent. Hashes the shorter array."""
    if len(among) <= len(strings):
        return pc.index_in(strings, among).fill_null(len(among)).to_numpy()
    distinct = Column.encode(strings)
    matches = pc.index_in(among, distinct.values).fill_null(len(strings)).to_numpy()
    position = np.full(len(strings) + 1, len(among), np.int32)
    position[matches] = np.arange(len(among))
    return position[distinct.codes]
