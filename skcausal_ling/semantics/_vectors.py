"""A space fitted to word types: their vectors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from skcausal_ling.semantics._pmi import PMIWeighter
from skcausal_ling.semantics._slots import Slot
from skcausal_ling.semantics._vectorizer import CooccurrenceVectorizer


class Vocabulary(NamedTuple):
    """Distinct words, and how they shape a space.

    ``listed`` are the only words that may shape it, if given. ``sizes`` says how often each word
    occurs, for a space that has no corpus to tell.
    """

    words: tuple[str, ...]
    sizes: tuple[int, ...]
    listed: tuple[str, ...] | None = None
    min_count: int = 1
    corpus_marginals: bool = False

    @classmethod
    def plain(cls, words: Sequence[str]) -> Self:
        return cls(tuple(words), (1,) * len(words))

    @classmethod
    def of(
        cls, slots: Sequence[Slot], listed: Slot | None, min_count: int, corpus_marginals: bool
    ) -> Self:
        """The words of some slots and of a list. Each counts as in the one that has it most."""
        sizes: dict[str, int] = Counter()
        for slot in slots:
            sizes.update(dict(zip(slot.words, slot.sizes.tolist(), strict=True)))
        if listed is not None:
            pairs = zip(listed.words, listed.sizes.tolist(), strict=True)
            sizes = {**sizes, **{word: max(size, sizes.get(word, 0)) for word, size in pairs}}
        words = tuple(sorted(sizes))
        counts = tuple(map(sizes.__getitem__, words))
        only = None if listed is None else tuple(listed.words)
        return cls(words, counts, only, min_count, corpus_marginals)


def parts(step: Any) -> Iterator[Any]:
    """Yield a step and, for a Pipeline or a union, all the steps inside it."""
    yield step
    if isinstance(step, Pipeline | FeatureUnion):
        for _, inner in step.steps if isinstance(step, Pipeline) else step.transformer_list:
            yield from parts(inner)
    elif hasattr(step, "get_params") and not isinstance(step, CooccurrenceVectorizer):
        for inner in step.get_params().values():
            yield from [inner] if isinstance(inner, CooccurrenceVectorizer) else []


def counters(space: Pipeline) -> list[CooccurrenceVectorizer]:
    """The steps of a space that count in a corpus."""
    return [part for part in parts(space[0]) if isinstance(part, CooccurrenceVectorizer)]


class WordVectors:
    """Fits a space, which must be the caller's own copy, up to its clustering step.

    Only ``core`` words shape the weights: those listed that have at least ``min_count`` counts.
    ``rows`` has a unit row for every word, zero unless it is ``known``. A word's ``frequency`` is
    the total of its context counts or, in a space without counts, its size in the vocabulary.
    """

    def __init__(self, space: Pipeline, vocabulary: Vocabulary) -> None:
        self.space, self.words = space, pd.Index(vocabulary.words, dtype=object)
        if vocabulary.corpus_marginals:
            _use_corpus_marginals(space)
        space[0].fit(list(vocabulary.words))
        rows, lemmas = _look_up(space[0], vocabulary.words)
        self.frequency = np.array(vocabulary.sizes, dtype=float)
        for counter in counters(space)[:1]:
            counts = rows if counter is space[0] else _look_up(counter, vocabulary.words)[0]
            self.frequency = _totals(counts)
        found = _totals(rows) > 0
        self.core = found & ((self.frequency >= vocabulary.min_count) | (vocabulary.min_count < 2))
        if vocabulary.listed is not None:
            self.core &= self.words.isin(vocabulary.listed)
        # "Heer" and "heer" are one type. The second has the first's row, and so gets its class.
        self.core[self.core] = ~lemmas[self.core].duplicated()
        if not self.core.any():
            raise ValueError(_nothing_found(space, vocabulary))
        for step in self._middle_steps():
            rows = step.fit(rows[self.core]).transform(rows)
        self.rows = normalize(rows)
        self.known = found & _has_direction(self.rows)

    @property
    def n_sentences_left_out(self) -> int:
        return max((counter.n_sentences_left_out_ for counter in counters(self.space)), default=0)

    def embed(self, words: Sequence[str]) -> tuple[Any, NDArray]:
        """Return ``rows`` and ``known`` for any words."""
        rows = _look_up(self.space[0], words)[0]
        found = _totals(rows) > 0
        for step in self._middle_steps():
            rows = step.transform(rows)
        rows = normalize(rows)
        return rows, found & _has_direction(rows)

    def profiles(self) -> tuple[Any, NDArray] | None:
        """The core words' weights for named contexts, before a step such as an SVD mixes them.

        None if the space counts no contexts.
        """
        for pipeline in parts(self.space):
            if isinstance(pipeline, Pipeline) and isinstance(pipeline[0], CooccurrenceVectorizer):
                rows = _look_up(pipeline[0], self.words[self.core])[0]
                for _, step in pipeline.steps[1:]:
                    rows = step.transform(rows) if isinstance(step, PMIWeighter) else rows
                return normalize(rows), pipeline[0].get_feature_names_out()
        return None

    def _middle_steps(self) -> list[Any]:
        steps = [step for _, step in self.space.steps[1:] if step not in (None, "passthrough")]
        return [step for step in steps if not hasattr(step, "fit_predict")]


def _look_up(source: Any, words: Sequence[str]) -> tuple[Any, pd.Index]:
    """Return the words' rows, and the lemmas that they were found under."""
    words = list(words)
    rows = _plain(source.transform(words))
    # Treebanks hang a name such as "Anna Karenina", and its contexts, on its first word.
    found = zip(words, _totals(rows) > 0, strict=True)
    heads = [word if counted else word.partition(" ")[0] for word, counted in found]
    if heads != words:
        rows = _plain(source.transform(heads))
    lemmas = pd.Index(heads, dtype=object)
    return rows, lemmas.str.lower() if getattr(source, "lowercase", False) else lemmas


def _plain(rows: Any) -> Any:
    return rows.to_numpy() if isinstance(rows, pd.DataFrame) else rows


def _use_corpus_marginals(space: Pipeline) -> None:
    for pipeline in parts(space):
        if isinstance(pipeline, Pipeline) and isinstance(pipeline[0], CooccurrenceVectorizer):
            for _, step in pipeline.steps:
                if isinstance(step, PMIWeighter):
                    step.set_params(marginals=pipeline[0].fit().feature_counts_)


def _nothing_found(space: Pipeline, vocabulary: Vocabulary) -> str:
    words, limit = vocabulary.words, vocabulary.min_count
    problem = f"None of the {len(words)} words, such as {list(words[:3])}, has"
    if counters(space):
        return (
            f"{problem} min_count={limit} or more contexts in the corpus. Check that they are "
            "lemmas of the corpus, with the vectorizer's pos."
        )
    return f"{problem} a vector and min_count={limit} or more rows. Check the vectors' language."


def _has_direction(unit_rows: Any) -> NDArray:
    """`normalize` leaves a row short if it is zero, or only an SVD's rounding error."""
    return row_norms(unit_rows) > 0.5


def _totals(rows: Any) -> NDArray:
    return np.asarray(abs(rows).sum(axis=1)).ravel()
