"""Walking the dependency trees of a chunk, for many words at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csc_array

from skcausal_ling.corpus import Chunk, Column
from skcausal_ling.corpus._column import ranges

# Far above what text needs. Without them, one vast sentence would take quadratic time and memory.
MAX_COMBINATIONS_PER_WORD = 20
MIN_COMBINATIONS = 1_000_000
MAX_DEPTH = 1000


class Trees:
    """A chunk whose edges can be looked up by their head. Words are indices into the chunk."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk
        self._edges = chunk.edges
        n_edges = len(self._edges.head)
        # Changing a sparse matrix's orientation is a counting sort.
        by_head = csc_array(
            (np.ones(n_edges, dtype=bool), self._edges.head, np.arange(n_edges + 1)),
            shape=(len(chunk), n_edges),
        ).tocsr()
        self._offsets, self._edge_order = by_head.indptr, by_head.indices
        self._limit = MIN_COMBINATIONS + MAX_COMBINATIONS_PER_WORD * len(chunk)

    def dependents(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray, Column]:
        """Return each edge below the words: which of them it leaves, its end and its relation."""
        starts, stops = self._offsets[words], self._offsets[words + 1]
        if (stops - starts).sum() > self._limit:
            raise self._too_large(words[np.argmax(stops - starts)])
        owners, positions = stretches(starts, stops)
        edges = self._edge_order[positions]
        return owners, self._edges.dependent[edges], self._edges.deprel.take(edges)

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
        """Like ``dependents``, without Alpino's secondary edges."""
        owners, below, _ = self.dependents(words)
        in_tree = self.chunk.head[below] == words[owners]
        return owners[in_tree], below[in_tree]

    def _too_large(self, word: int) -> ValueError:
        sentence = self.chunk.sentences(self.chunk.sentence[[word]]).iloc[0]
        return ValueError(
            f"Sentence {sentence['sent_id']} of {sentence['file']} is too large to search: a "
            f"phrase may be {MAX_DEPTH} levels deep, and a step of a pattern may try "
            f"{self._limit} combinations of words. Split the sentence, or narrow the pattern."
        )


def stretches(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Concatenate ranges of integers; return each integer's range, and the integers."""
    return np.repeat(np.arange(len(starts)), stops - starts), ranges(starts, stops - starts)


def compact(column: Column) -> Column:
    """Drop unused values from a short column, whose methods then cost next to nothing."""
    if len(column) >= len(column.values):
        return column
    used, codes = np.unique(column.codes, return_inverse=True)
    return Column(codes, column.values.take(used))


def join_words(column: Column, owners: np.ndarray, words: np.ndarray, n: int) -> np.ndarray:
    """Return, for each of ``n`` owners, its words in corpus order, with spaces between."""
    order = np.argsort(owners * len(column) + words, kind="stable")
    offsets = np.searchsorted(owners[order], np.arange(n + 1))
    pieces = column.values.take(column.codes[words[order]]).cast(pa.string())
    joined = pc.binary_join(pa.ListArray.from_arrays(offsets, pieces), " ")
    return joined.to_numpy(zero_copy_only=False)
