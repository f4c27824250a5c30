"""Schütze's second-order vectors: an occurrence is the sum of the words around it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import normalize

from skcausal_ling.constructions import SharedContext
from skcausal_ling.contexts import Window
from skcausal_ling.corpus import FUNCTION_TAGS, Corpus
from skcausal_ling.semantics._pmi import PMIWeighter
from skcausal_ling.semantics._pretrained import PretrainedVectors
from skcausal_ling.semantics._space import CappedSVD, Centred
from skcausal_ling.semantics._vectorizer import CooccurrenceVectorizer

_MAX_FEATURES = 4000
Bag = list[tuple[str, str]]  # lemmas and their tags


def bag_of(context: SharedContext, slot: str | None, window: int) -> Bag:
    """The words within ``window`` of a slot's head, less the head; without a slot, all."""
    places = range(len(context.lemmas))
    if slot is not None:
        head = context.slots.get(slot, -window - 1)
        places = places[max(head - window, 0) : head + window + 1]
    return [
        (context.lemmas[i].lower(), context.tags[i])
        for i in places
        if context.lemmas[i] and context.tags[i] != "PUNCT" and i != context.slots.get(slot or "")
    ]


def content_words(bag: Bag) -> set[str]:
    return {lemma for lemma, tag in bag if tag not in FUNCTION_TAGS}


def incidence(bags: Sequence[Any], words: pd.Index) -> sparse.csr_array:
    """A row for each bag of lemmas, with a 1 for each of ``words`` that it holds."""
    rows = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    columns = words.get_indexer([lemma for bag in bags for lemma in bag])
    cells = rows[columns >= 0], columns[columns >= 0]
    return sparse.csr_array((np.ones(len(cells[0])), cells), (len(bags), len(words)))


class ContextWords:
    """Vectors of context words, and their weighted sum over each bag.

    Without ``vectors``, words are counted in ``rest``: the corpus less the occurrences' sentences,
    where a rare word's contexts would show the construction. Those sentences count too, but only
    as the bags themselves, which hide it.
    """

    def __init__(self, bags: Sequence[Bag], rest: Corpus, vectors: Any, n_components: int) -> None:
        lemmas = [{lemma for lemma, _ in bag} for bag in bags]
        self.words = pd.Index(sorted(set().union(*lemmas)), dtype=object)
        if not len(self.words):
            raise ValueError("No occurrence has another word in its sentence.")
        present = incidence(lemmas, self.words)
        self.weights = np.log((1 + len(bags)) / present.sum(axis=0))
        self.own = self.source = None
        if vectors is not None:
            given = isinstance(vectors, PretrainedVectors)
            self.source = (clone(vectors) if given else PretrainedVectors(vectors)).fit(self.words)
            self.steps: list[Any] = [Centred()]
        else:
            if rest.n_words > rest.n_sentences:
                self.source = CooccurrenceVectorizer(rest, Window(4)).fit()
            content = incidence([content_words(bag) for bag in bags], self.words)
            commonest = np.argsort(-content.sum(axis=0), kind="stable")[:_MAX_FEATURES]
            self.own = sparse.csr_array(present.T @ content[:, commonest])
            self.steps = [PMIWeighter(), CappedSVD(n_components, random_state=0), Centred()]
        rows = self._first_order(self.words)
        for step in self.steps:
            rows = step.fit_transform(rows)
        self.rows = np.asarray(rows)

    def sums(self, bags: Sequence[Bag]) -> NDArray:
        """A unit row for each bag; zeros if none of its words has a vector."""
        lemmas = [{lemma for lemma, _ in bag} for bag in bags]
        sums = incidence(lemmas, self.words) @ (self.rows * self.weights[:, np.newaxis])
        new = pd.Index(sorted(set().union(*lemmas)), dtype=object).difference(self.words)
        if len(new) and self.source is not None:
            rows = self._first_order(new)
            for step in self.steps:
                rows = step.transform(rows)
            sums += incidence(lemmas, new) @ np.asarray(rows) * self.weights.max()
        return normalize(sums) if len(sums) else sums

    def _first_order(self, words: pd.Index) -> Any:
        rows = [] if self.source is None else [self.source.transform(words)]
        if self.own is None:
            return rows[0]
        own = incidence([[word] for word in words], self.words) @ self.own
        return sparse.hstack([*rows, own], format="csr")
