"""What the passes over a corpus do with each chunk, and how features are chosen between them.

A feature is a kind (``obj:``, or nothing) and a word. Only the chosen ones are ever spelt out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.contexts._base import Context, Selection, Tokens, positions
from skcausal_ling.contexts._sums import Dealt, Rows, RunningSum, Tally
from skcausal_ling.contexts._word_pairs import WaitingPairs, WordPairs, word_pairs
from skcausal_ling.corpus import STRING, UNIVERSAL_TAGS, Cache, Chunk, Column, Shard, concatenate

_PAIRS_AT_ONCE = 2**23
_MAX_TABLE = 2**22


def feature_totals(
    context: Context, selection: Selection, waiting: WaitingPairs, chunk: Chunk
) -> tuple[list[tuple[list[str], Dealt]], set[str]]:
    """Return word-by-kind matrices of totals with their kinds, and the relations found."""
    parts = []
    all_pairs, relations = word_pairs(context, selection, chunk)
    waiting.set_aside(all_pairs, chunk)
    for pairs in all_pairs:
        words, kinds = pairs.features, pairs.kinds
        tally = Tally(words.values, len(kinds.values))
        if pairs.span is None:
            dealt = tally.count(tally.row_keys.take(words.codes) | kinds.codes.astype(tally.dtype))
        else:
            places, offsets, weights = pairs.span
            is_place, cover = np.zeros((2, len(words)), weights.dtype)
            is_place[places] = 1
            for offset, weight in zip(offsets, weights, strict=True):
                ahead, back = max(offset, 0), max(-offset, 0)
                cover[ahead : len(words) - back] += weight * is_place[back : len(words) - ahead]
            totals = np.bincount(words.codes, cover, len(words.values))
            seen = np.flatnonzero(totals)
            seen = seen[np.argsort(tally.row_keys[seen])]
            dealt = tally.deal(tally.row_keys[seen], totals[seen])
        parts.append((kinds.values.to_pylist(), dealt))
    return parts, relations


@dataclass(frozen=True, eq=False)
class Features:
    """The chosen features in alphabetical order, with the two parts of each name."""

    names: pa.Array
    kinds: Column
    words: Column

    def columns(self, pairs: WordPairs, tally: Tally) -> np.ndarray:
        """Return the column of each of ``pairs.features``, or ``tally.skip``."""
        kinds, words = pairs.kinds, pairs.features
        kind = positions(kinds.values, self.kinds.values)
        word = positions(words.values, self.words.values)
        shape = len(self.kinds.values) + 1, len(self.words.values) + 1
        if shape[0] * shape[1] > _MAX_TABLE:  # Too many for a table, as without max_features.
            cells = self.kinds.codes.astype(np.int64) * shape[1] + self.words.codes
            asked = kind.astype(np.int64).take(kinds.codes) * shape[1] + word.take(words.codes)
            column = positions(pa.array(asked), pa.array(cells))
            return np.where(column < len(cells), column.astype(tally.dtype), tally.skip)
        table = np.full(shape, tally.skip)
        table[self.kinds.codes, self.words.codes] = np.arange(len(self.names))
        if len(kind) == 1:
            return table[kind[0]].take(word).take(words.codes)
        return table.ravel().take((kind * shape[1]).take(kinds.codes) + word.take(words.codes))


class FeatureTotals:
    """The sum of what :func:`feature_totals` returns."""

    def __init__(self, n_jobs: int | None) -> None:
        self._kinds: dict[str, int] = {}
        self._totals = RunningSum(n_jobs)

    def add(self, parts: list[tuple[list[str], Dealt]]) -> None:
        """Add the matrices of one chunk."""
        for kinds, dealt in parts:
            numbers = [self._kinds.setdefault(kind, len(self._kinds)) for kind in kinds]
            renumber = np.array(numbers, np.int32).take
            self._totals.add(
                [(i, rows._replace(columns=renumber(rows.columns))) for i, rows in dealt]
            )

    def most_frequent(self, limit: int | None) -> Features:
        """Choose the features with the highest totals; ties go alphabetically."""
        kinds = pa.array(list(self._kinds), STRING)

        def candidates(rows: Rows) -> pa.Table:
            row = np.repeat(np.arange(len(rows.labels)), rows.lengths)
            # Rounded, so that weighted ties do not hang on the order of addition.
            totals = rows.values.astype(float).round(5)
            totals *= pc.not_equal(rows.labels, "").to_numpy(zero_copy_only=False)[row]
            least = np.partition(totals, -limit)[-limit] if limit and limit < len(totals) else 0
            kept = np.flatnonzero((totals >= least) & (totals > 0))
            kind, word = kinds.take(rows.columns[kept]), rows.labels.take(row[kept])
            name = concatenate(kind, word)
            return pa.table({"name": name, "kind": kind, "word": word, "total": totals[kept]})

        table = pa.concat_tables(self._totals.drain(candidates)).combine_chunks()
        if limit and limit < len(table):
            totals = table["total"].to_numpy()
            table = table.take(np.flatnonzero(totals >= np.sort(totals)[-limit]))
            table = table.sort_by([("total", "descending"), ("name", "ascending")])[:limit]
        name, kind, word, _ = (column.combine_chunks() for column in table.sort_by("name").columns)
        return Features(name, Column.encode(kind), Column.encode(word))


def pair_counts(
    context: Context,
    selection: Selection,
    waiting: WaitingPairs,
    features: Features,
    cache: Cache,
    shard: Shard,
) -> Dealt:
    """Return the counts of the chosen features for each target word."""
    dealt = []
    for pairs in waiting.take_up(shard) or word_pairs(context, selection, shard.load(cache))[0]:
        tally = Tally(pairs.targets.values, len(features.names))
        rows = tally.row_keys.take(pairs.targets.codes)
        for keys, weight in _keys(pairs, rows, features.columns(pairs, tally)):
            dealt += tally.count(keys, weight)
    return dealt


def _keys(
    pairs: WordPairs, rows: np.ndarray, columns: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the keys of all pairs, in batches of one weight."""
    if pairs.span is None:
        yield rows | columns, 1
        return
    places, offsets, weights = pairs.span
    first, step = places + offsets.min(), _PAIRS_AT_ONCE // max(len(rows), 1) + 1
    for weight in np.unique(weights):
        shifts = offsets[weights == weight] - offsets.min()
        for batch in np.split(shifts, range(step, len(shifts), step)):
            keys = np.empty((len(batch), len(rows)), rows.dtype)
            for shift, out in zip(batch, keys, strict=True):
                columns[shift:].take(first, out=out, mode="wrap")  # "raise" would copy.
                out |= rows
            yield keys.ravel(), weight


def tag_counts(selection: Selection, chunk: Chunk) -> Dealt:
    """Count each word under each universal tag, under no tag, and as a target."""
    tokens, upos, n_tags = Tokens(chunk, selection), chunk["upos"], len(UNIVERSAL_TAGS)
    tally = Tally(tokens.words.values, n_tags + 2)
    tags = positions(upos.values, pa.array(UNIVERSAL_TAGS, STRING)).astype(tally.dtype)
    rows = tally.row_keys.take(tokens.words.codes)
    as_target = rows[tokens.is_target] | tally.dtype(n_tags + 1)
    return tally.count(np.concatenate([rows | tags.take(upos.codes), as_target]))
