"""Walking the dependency trees of many sentences, for many words at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csc_array

from skcausal_ling.constructions._excerpts import Excerpt, stack
from skcausal_ling.constructions._labels import COLUMNS, Verdicts, Wanted
from skcausal_ling.corpus import Column, ranges

# Far above what text needs. Without them, one vast sentence would take quadratic time and memory.
MAX_COMBINATIONS_PER_WORD = 20
MIN_COMBINATIONS = 1_000_000
MAX_DEPTH = 1000


class Trees:
    """Sentences whose edges can be looked up by their head.

    A word is an index into their chunk, and also stands for the edge from its head in the tree.
    """

    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt = excerpt
        self.chunk = chunk = excerpt.chunk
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
        self._verdicts: dict[tuple[str, Wanted], Verdicts] = {}
        self._limit = MIN_COMBINATIONS + MAX_COMBINATIONS_PER_WORD * len(chunk)

    def test(self, condition: str, wanted: Wanted, edges: np.ndarray) -> np.ndarray:
        """Return whether each edge's relation, or the word at its end, meets a condition."""
        if condition == "relation":
            column, at = self._relations, edges
        else:
            column, at = self.chunk[COLUMNS[condition]], self.ends.take(edges)
        if (condition, wanted) not in self._verdicts:
            self._verdicts[condition, wanted] = Verdicts(condition, wanted, column.values)
        return self._verdicts[condition, wanted][column.codes.take(at)]

    def edges_below(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the edges that leave the words, each with the index of its word."""
        starts, stops = self._offsets[words], self._offsets[words + 1]
        if (stops - starts).sum() > self._limit:
            raise self._too_large(words[np.argmax(stops - starts)])
        owners, positions = stretches(starts, stops)
        return owners, self._edges[positions]

    def descendants(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the words and all below them in the tree, each with the index of its top word."""
        owners, total = np.arange(len(words)), 0
        levels = [(owners, words)]
        while len(words):
            total += len(words)
            if len(levels) > MAX_DEPTH or total > self._limit:
                raise self._too_large(words[0])
            parents, words = self.children(words)
            owners = owners[parents]
            levels.append((owners, words))
        all_owners, all_words = zip(*levels, strict=True)
        return np.concatenate(all_owners), np.concatenate(all_words)

    def children(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like ``edges_below``, without Alpino's secondary edges: so the edges are words."""
        owners, edges = self.edges_below(words)
        in_tree = edges < len(self.chunk)
        return owners[in_tree], edges[in_tree]

    def _too_large(self, word: int) -> ValueError:
        (sentence,) = self.excerpt.records(self.chunk.sentence[[word]], ["sent_id", "document"])
        return ValueError(
            f"Sentence {sentence['sent_id']} of {sentence['document']} is too large to search: a "
            f"phrase may be {MAX_DEPTH} levels deep, and a step of a pattern may try "
            f"{self._limit} combinations of words. Split the sentence, or narrow the pattern."
        )


def stretches(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Concatenate ranges of integers; return each integer's range, and the integers."""
    return np.repeat(np.arange(len(starts)), stops - starts), ranges(starts, stops - starts)


def join_words(column: Column, owners: np.ndarray, words: np.ndarray, n: int) -> pa.Array:
    """Return, for each of ``n`` owners, its words in corpus order, with spaces between."""
    order = np.argsort(owners * len(column) + words, kind="stable")
    offsets = np.searchsorted(owners[order], np.arange(n + 1))
    pieces = column.values.take(column.codes[words[order]]).cast(pa.string())
    return pc.binary_join(pa.ListArray.from_arrays(offsets, pieces), " ")
