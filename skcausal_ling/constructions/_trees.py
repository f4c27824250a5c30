"""Walking the dependency trees of many sentences, for many words at a time."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csc_array

from skcausal_ling.constructions._excerpts import Excerpt, stack
from skcausal_ling.constructions._labels import LabelTest, Verdicts
from skcausal_ling.corpus import Chunk, Column, ranges

# Far above what text needs. Without them, one vast sentence would take quadratic time and memory.
MAX_COMBINATIONS_PER_WORD = 20
MIN_COMBINATIONS = 1_000_000
MAX_DEPTH = 1000


class Trees:
    """Sentences whose edges can be looked up by their head.

    A word is an index into their chunk, and also stands for the edge from its head in the tree.
    """

    def __init__(self, excerpt: Excerpt, chunk: Chunk) -> None:
        self.excerpt, self.chunk = excerpt, chunk
        # Edge i ends in word i, and the secondary edges follow. Roots hang from a last, extra row.
        secondary = chunk.secondary
        heads = np.append(np.where(chunk.head < 0, len(chunk), chunk.head), secondary.head)
        self.ends = np.append(np.arange(len(chunk)), secondary.dependent)
        self._relations = stack([chunk["deprel"], secondary.deprel])
        # Changing a sparse matrix's orientation is a counting sort.
        by_head = csc_array(
            (np.ones(len(heads), dtype=bool), heads, np.arange(len(heads) + 1, dtype=heads.dtype)),
            shape=(len(chunk) + 1, len(heads)),
        ).tocsr()
        self._offsets, self._edges = by_head.indptr, by_head.indices
        self._verdicts: dict[str, Verdicts] = {}
        self._limit = MIN_COMBINATIONS + MAX_COMBINATIONS_PER_WORD * len(chunk)

    def test(self, test: LabelTest, edges: np.ndarray) -> np.ndarray:
        """Return whether each edge's relation, or the word at its end, passes a test."""
        if test.column == "deprel":
            column, at = self._relations, edges
        else:
            column, at = self.chunk[test.column], self.ends.take(edges)
        if test.column not in self._verdicts:
            self._verdicts[test.column] = Verdicts(column.values)
        return self._verdicts[test.column].of(test, column.codes.take(at))

    def edges_below(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the edges that leave the words, each with the index of its word."""
        owners, positions = self._stretches(words, self._offsets[words], self._offsets[words + 1])
        return owners, self._edges[positions]

    def sentence_bounds(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first word of each word's sentence, and the first of the next."""
        sentence = self.chunk.sentence[words]
        return self.chunk.starts[sentence], self.chunk.starts[sentence + 1]

    def sentence_words(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return all the words of each word's sentence, each with the index of that word."""
        return self._stretches(words, *self.sentence_bounds(words))

    def branch_to(self, words: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the dependent of each word that is, or is above, the other word; else -1."""
        branches, rows = np.full(len(words), -1), np.flatnonzero(others >= 0)
        here = others[rows]
        while len(rows):
            above = self.chunk.head[here]
            arrived = above == words[rows]
            branches[rows[arrived]] = here[arrived]
            goes_on = ~arrived & (above >= 0)
            rows, here = rows[goes_on], above[goes_on]
        return branches

    def descendants(
        self, words: np.ndarray, keep: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the words and all below them in the tree, each with the index of its top word.

        ``keep`` tells for words below whether they, and their own dependents, are to be listed.
        """
        owners, total = np.arange(len(words)), 0
        levels = [(owners, words)]
        while len(words):
            total += len(words)
            if len(levels) > MAX_DEPTH or total > self._limit:
                raise self._too_large(words[0])
            parents, words = self.children(words)
            kept = keep(words)
            owners, words = owners[parents[kept]], words[kept]
            levels.append((owners, words))
        all_owners, all_words = zip(*levels, strict=True)
        return np.concatenate(all_owners), np.concatenate(all_words)

    def children(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like ``edges_below``, without Alpino's secondary edges: so the edges are words."""
        owners, edges = self.edges_below(words)
        in_tree = edges < len(self.chunk)
        return owners[in_tree], edges[in_tree]

    def check_size(self, words: np.ndarray) -> None:
        """Refuse more partial matches than the limit; ``words`` has a word for each."""
        if len(words) > self._limit:
            raise self._too_large(words[len(words) // 2])

    def _stretches(
        self, words: np.ndarray, starts: np.ndarray, stops: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Concatenate a range of integers for each word; return whose each is, and the integers."""
        lengths = stops - starts
        if lengths.sum() > self._limit:
            raise self._too_large(words[np.argmax(lengths)])
        return np.repeat(np.arange(len(starts)), lengths), ranges(starts, lengths)

    def _too_large(self, word: int) -> ValueError:
        (sentence,) = self.excerpt.records(self.chunk.sentence[[word]], ["sent_id", "document"])
        return ValueError(
            f"Sentence {sentence['sent_id']} of {sentence['document']} is too large to search: a "
            f"phrase may be {MAX_DEPTH} levels deep, and a step of a pattern may try "
            f"{self._limit} combinations of words. Split the sentence, or narrow the pattern."
        )


def trees_of(excerpt: Excerpt) -> tuple[Trees, Trees]:
    """Return an excerpt's trees as they were read, and in UD's labels."""
    as_read = Trees(excerpt, excerpt.chunk)
    return as_read, as_read if excerpt.ud is excerpt.chunk else Trees(excerpt, excerpt.ud)


def join_words(column: Column, owners: np.ndarray, words: np.ndarray, n: int) -> pa.Array:
    """Return, for each of ``n`` owners, its words in corpus order, with spaces between."""
    order = np.argsort(owners * len(column) + words, kind="stable")
    offsets = np.searchsorted(owners[order], np.arange(n + 1))
    pieces = column.take(words[order]).array().cast(pa.string())
    return pc.binary_join(pa.ListArray.from_arrays(offsets, pieces), " ")
