"""Counting, once for all contexts: a map over chunks and a sum.

A first pass finds the most frequent features. The second counts only those, so that memory
follows the size of the result.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from skcausal_ling._recent import Recent
from skcausal_ling.contexts._base import Context, Selection, positions
from skcausal_ling.contexts._passes import FeatureTotals, feature_totals, pair_counts, tag_counts
from skcausal_ling.contexts._sums import Rows, RunningSum, row_bounds
from skcausal_ling.contexts._word_pairs import WaitingPairs
from skcausal_ling.corpus import (
    STRING,
    UNIVERSAL_TAGS,
    Cache,
    Column,
    Corpus,
    Index,
    content_key,
    pack,
    universal_tag,
    unpack,
)

_MANY_UNTAGGED = 0.1
_recent: Recent["Counts"] = Recent(
    2**28, lambda counts: counts.data.nbytes + counts.indices.nbytes + counts.words.nbytes + 2**20
)


@dataclass(frozen=True, eq=False)
class Counts:
    """A word-by-feature matrix for a whole corpus."""

    words: pa.Array
    features: pa.Array
    relations: pa.Array
    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray

    @classmethod
    def of(cls, rows: Rows, features: pa.Array, relations: set[str]) -> "Counts":
        """Collect the results of counting."""
        found = pa.array(sorted(relations), STRING)
        bounds = row_bounds(rows.lengths)
        return cls(rows.labels, features, found, rows.values, rows.columns, bounds)

    @property
    def matrix(self) -> sparse.csr_array:
        """The counts, with a row for each of ``words``."""
        shape = len(self.words), len(self.features)
        return sparse.csr_array((self.data, self.indices, self.indptr), shape)

    @cached_property
    def totals(self) -> np.ndarray:
        """The sum of each column."""
        totals = np.zeros(len(self.features))
        for start in range(0, len(self.data), 2**22):  # In parts, since bincount makes copies.
            part = slice(start, start + 2**22)
            totals += np.bincount(self.indices[part], self.data[part], len(totals))
        return totals

    def rows(self, words: Column) -> sparse.csr_matrix:
        """Return the rows of these words; one that the corpus lacks has zeros."""
        position = positions(words.values, self.words)[words.codes]
        known = position < len(self.words)
        rows = self.matrix[position[known]]
        lengths = np.zeros(len(words) + 1, rows.indptr.dtype)
        lengths[1:][known] = np.diff(rows.indptr)
        parts = rows.data.astype(np.float64), rows.indices, np.cumsum(lengths)
        matrix = sparse.csr_matrix(parts, (len(words), len(self.features)))
        matrix.sort_indices()
        return matrix


def count(
    corpus: Corpus,
    context: Context,
    selection: Selection,
    max_features: int | None,
    n_jobs: int | None,
) -> Counts:
    """Return the counts of a context, from the cache if they are there."""
    index = _checked_index(corpus, selection, n_jobs)
    context = context.prepare(index)
    n_jobs = corpus.n_jobs if n_jobs is None else n_jobs

    def compute(scratch: Cache) -> Counts:
        relations: set[str] = set()
        totals, waiting = FeatureTotals(n_jobs), WaitingPairs(scratch)
        survey = partial(feature_totals, context, selection, waiting)
        for parts, found in corpus.map(survey, n_jobs, "Choosing features", index):
            relations |= found
            totals.add(parts)
        features = totals.most_frequent(max_features)
        counts = RunningSum(n_jobs)
        work = partial(pair_counts, context, selection, waiting, features)
        if len(features.names):
            for rows in corpus.map_shards(work, n_jobs, "Counting", index):
                counts.add(rows)
        return Counts.of(counts.total(), features.names, relations)

    def check(counts: Counts) -> Counts:
        context.check_relations(set(counts.relations.to_pylist()), index)
        if not len(counts.features):
            raise ValueError(
                f"{context!r} finds no context for any word in {corpus!r}. Check that the corpus "
                "has what it needs, and the vectorizer's pos and stop_words."
            )
        return counts

    if (key := context.key()) is None:
        return check(compute(Cache(None)))
    key = content_key(index.key, key, selection, max_features)
    return _cached(Cache.at(corpus.cache), key, compute, check)


def count_tags(corpus: Corpus, selection: Selection, n_jobs: int | None) -> Counts:
    """Count each word under each universal tag, and in a last column as a target."""
    selection = replace(selection, stop_words=())
    index = _checked_index(corpus, selection, n_jobs)
    n_jobs = corpus.n_jobs if n_jobs is None else n_jobs
    features = pa.array([*UNIVERSAL_TAGS, "", "target"], STRING)

    def compute(scratch: Cache) -> Counts:
        counts = RunningSum(n_jobs)
        for part in corpus.map(partial(tag_counts, selection), n_jobs, "Counting words", index):
            counts.add(part)
        return Counts.of(counts.total(), features, set())

    key = content_key(index.key, "tags", selection)
    return _cached(Cache.at(corpus.cache), key, compute, lambda counts: counts)


def _checked_index(corpus: Corpus, selection: Selection, n_jobs: int | None) -> Index:
    index = corpus.index(n_jobs)
    if not index.n_words:
        hint = " Contexts need other text than the table's own sentences."
        raise ValueError(f"{corpus!r} has no words.{hint if corpus._excluded else ''}")
    tags = [*index.tags, *index.fine_tags]
    if selection.pos is not None and not set(selection.pos) & set(tags):
        has = f"the tags {', '.join(tags[:40])}" if tags else "no part-of-speech tags"
        raise ValueError(f"pos={list(selection.pos)} matches no word: the corpus has {has}.")
    for tag in set(selection.pos or ()).difference(tags, UNIVERSAL_TAGS):
        raise ValueError(f"pos has {tag!r}, which is not among {', '.join(tags[:40])}.")
    unknown = [tag for tag in index.fine_tags if not universal_tag(tag)]
    n_untagged = index.n_words - sum(index.tags.get(tag, 0) for tag in UNIVERSAL_TAGS)
    is_universal = selection.stop_words is None or set(selection.pos or ()) & set(UNIVERSAL_TAGS)
    if unknown and is_universal and n_untagged > _MANY_UNTAGGED * index.n_words:
        warnings.warn(
            f"{n_untagged / index.n_words:.0%} of the words have tags that are not known, such as "
            f"{', '.join(unknown[:5])}. Give pos in the corpus's own tags, and list stop_words.",
            stacklevel=2,
        )
    return index


def _cached(
    cache: Cache, key: str, compute: Callable[[Cache], Counts], check: Callable[[Counts], Counts]
) -> Counts:
    """Look in memory, then on disk; else compute, while other processes wait for the result."""

    def load() -> Counts:
        payload = cache.obtain(key, "counts", lambda scratch: pack(vars(compute(scratch))))
        return check(Counts(**unpack(payload)))

    return _recent.obtain((cache, key), load)
