"""Counting, once for all contexts: a map over chunks and a sum.

A first pass finds the most frequent features. The second counts only those, so that memory
follows the size of the result.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from skcausal_ling.contexts._base import Context, Pairs, Selection, Tokens
from skcausal_ling.contexts._sums import Rows, RunningSum, split, stack, sum_rows
from skcausal_ling.corpus import Chunk, Column, Corpus
from skcausal_ling.corpus._cache import Cache, content_key, pack, unpack
from skcausal_ling.corpus._column import STRING
from skcausal_ling.corpus._index import Index
from skcausal_ling.corpus._tagsets import UNIVERSAL_TAGS

_RECENT_BYTES = 2**28
_recent: dict[tuple[Cache, str], "Counts"] = {}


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
        found, matrix = pa.array(sorted(relations), STRING), rows.matrix
        return cls(rows.labels, features, found, matrix.data, matrix.indices, matrix.indptr)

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
        position = _positions(words.values, self.words)[words.codes]
        known = position < len(self.words)
        rows = self.matrix[position[known]]
        lengths = np.zeros(len(words) + 1, rows.indptr.dtype)
        lengths[1:][known] = np.diff(rows.indptr)
        parts = rows.data.astype(np.float64), rows.indices, np.cumsum(lengths)
        matrix = sparse.csr_matrix(parts, (len(words), len(self.features)))
        matrix.sort_indices()
        return matrix


def _positions(strings: pa.Array, among: pa.Array) -> np.ndarray:
    """Find strings among distinct ones; ``len(among)`` means absent. Hashes the shorter array."""
    if len(among) <= len(strings):
        return pc.index_in(strings, among).fill_null(len(among)).to_numpy()
    distinct = Column.encode(strings)
    matches = pc.index_in(among, distinct.values).fill_null(len(strings)).to_numpy()
    position = np.full(len(strings) + 1, len(among), np.int32)
    position[matches] = np.arange(len(among))
    return position[distinct.codes]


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
    over_chunks = partial(corpus.map, n_jobs=n_jobs, index=index)

    def compute() -> Counts:
        relations: set[str] = set()
        totals = RunningSum(1)
        work = partial(_feature_totals, context, selection)
        for parts, found in over_chunks(work, description="Choosing features"):
            relations |= found
            for part in parts:
                totals.add(part)
        features = _most_frequent(totals, max_features)
        counts = RunningSum(len(features))
        work = partial(_pair_counts, context, selection, features)
        for parts in over_chunks(work, description="Counting") if len(features) else ():
            for part in parts:
                counts.add(part)
        return Counts.of(stack(list(counts.drain())), features, relations)

    def check(counts: Counts) -> Counts:
        context.check_relations(set(counts.relations.to_pylist()), index)
        if not len(counts.features):
            fields = next(corpus.chunks()).sentences([0]).dropna(axis=1).columns
            raise ValueError(
                f"{context!r} finds no context for any word with pos={selection.pos} in {corpus!r}, "
                f"whose metadata fields are {', '.join(fields)}. Check context and stop_words."
            )
        return counts

    if (key := context.key()) is None:
        return check(compute())
    key = content_key(index.key, key, selection, max_features)
    return _cached(Cache.at(corpus.cache), key, compute, check)


def count_tags(corpus: Corpus, selection: Selection, n_jobs: int | None) -> Counts:
    """Count each word under each universal tag, and in a last column as a target."""
    selection = replace(selection, stop_words=None)
    index = _checked_index(corpus, selection, n_jobs)
    features = pa.array([*UNIVERSAL_TAGS, "", "target"], STRING)

    def compute() -> Counts:
        counts = RunningSum(len(features))
        for part in corpus.map(partial(_tag_counts, selection), n_jobs, "Counting words", index):
            counts.add(part)
        return Counts.of(stack(list(counts.drain())), features, set())

    key = content_key(index.key, "tags", selection)
    return _cached(Cache.at(corpus.cache), key, compute, lambda counts: counts)


def _checked_index(corpus: Corpus, selection: Selection, n_jobs: int | None) -> Index:
    index = corpus.index(n_jobs)
    if not index.n_words:
        raise ValueError(f"{corpus!r} has no words.")
    tags = [*index.tags, *index.fine_tags]
    if selection.pos is not None and not set(selection.pos) & set(tags):
        has = f"the tags {', '.join(tags[:40])}" if tags else "no part-of-speech tags"
        raise ValueError(f"pos={list(selection.pos)} matches no word: the corpus has {has}.")
    for tag in set(selection.pos or ()).difference(tags, UNIVERSAL_TAGS):
        raise ValueError(f"pos has {tag!r}, which is not among {', '.join(tags[:40])}.")
    return index


def _cached(
    cache: Cache, key: str, compute: Callable[[], Counts], check: Callable[[Counts], Counts]
) -> Counts:
    """Look in memory, then on disk; else compute, while other processes wait for the result."""
    counts = _recent.pop((cache, key), None)
    if counts is None:
        name = f"{key}.counts"
        payload = cache.read(name)
        if payload is None:
            with cache.locked(key) as writable:
                payload = cache.read(name)
                if payload is None:
                    payload = pack(vars(compute()))
                    if not writable.write(name, payload):
                        cache.warn_unwritable()
        counts = check(Counts(**unpack(payload)))
    _recent[cache, key] = counts
    held = 0
    for name_, older in reversed(list(_recent.items())[:-1]):
        held += older.data.nbytes + older.indices.nbytes + older.words.nbytes + 2**20
        if held > _RECENT_BYTES:
            _recent.pop(name_, None)
    return counts


def _by_token(pairs: Pairs, columns: np.ndarray, n_columns: int) -> sparse.csr_array:
    """Return a row of features for each target token. Columns may repeat within a row."""
    n, width = len(pairs.targets), columns.size // len(pairs.targets)
    weights = np.int32(1) if pairs.weights is None else np.asarray(pairs.weights, np.float64)
    data = np.full(columns.shape, weights).ravel()
    indptr = np.arange(0, (n + 1) * width, width, dtype=np.int32)
    indices = columns.astype(np.int32, copy=False).ravel()
    return sparse.csr_array((data, indices, indptr), (n, n_columns))


def _feature_totals(
    context: Context, selection: Selection, chunk: Chunk
) -> tuple[list[list[Rows]], set[str]]:
    parts, relations = [], set()
    for pairs in context.pairs(Tokens(chunk, selection)):
        relations |= set(pairs.relations)
        if len(pairs.targets):
            by_token = _by_token(pairs, pairs.features, len(pairs.names))
            totals = by_token.T @ np.ones(len(pairs.targets), by_token.dtype)
            parts.append(split(Rows(pairs.names.cast(STRING), sparse.csr_array(totals[:, None]))))
    return parts, relations


def _most_frequent(totals: RunningSum, max_features: int | None) -> pa.Array:
    """Return the chosen names in alphabetical order, which also settles ties."""

    def best(table: pa.Table) -> pa.Table:
        if max_features is None or len(table) <= max_features:
            return table
        order = [("total", "descending"), ("name", "ascending")]
        return table.take(pc.select_k_unstable(table, max_features, order))

    tables = []
    for labels, matrix in totals.drain():
        # Rounded, so that weighted ties do not hang on the order of addition.
        table = pa.table({"name": labels, "total": matrix.toarray()[:, 0].astype(float).round(5)})
        tables.append(best(table.filter(pc.not_equal(labels, ""))))
    return best(pa.concat_tables(tables))["name"].combine_chunks().sort()


def _pair_counts(
    context: Context, selection: Selection, features: pa.Array, chunk: Chunk
) -> list[list[Rows]]:
    tokens, parts = Tokens(chunk, selection), []
    for pairs in context.pairs(tokens):
        if len(pairs.targets):
            # What is not a chosen feature goes to one more column, which is then cut off.
            columns = _positions(pairs.names.cast(STRING), features).take(pairs.features)
            by_token, words = _by_token(pairs, columns, len(features) + 1), tokens.words
            counts = sum_rows(by_token, words.codes.take(pairs.targets), len(words.values))
            parts.append(split(Rows(words.values, counts[:, :-1])))
    return parts


def _tag_counts(selection: Selection, chunk: Chunk) -> list[Rows]:
    tokens, upos, n_tags = Tokens(chunk, selection), chunk["upos"], len(UNIVERSAL_TAGS)
    tags = _positions(upos.values, pa.array(UNIVERSAL_TAGS, STRING)).take(upos.codes)
    words, width = tokens.words, n_tags + 2
    cells = words.codes.astype(np.intp) * width
    cells = np.concatenate([cells + tags, cells[tokens.is_target] + width - 1])
    counts = np.bincount(cells, minlength=len(words.values) * width).reshape(-1, width)
    return split(Rows(words.values, sparse.csr_array(counts)))
