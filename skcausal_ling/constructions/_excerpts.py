"""The few sentences that could match, gathered from many chunks to be searched in one go.

A pattern costs about as much on ten candidates as on a thousand, so this is most of the speed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skcausal_ling.constructions._labels import COLUMNS, column_of
from skcausal_ling.corpus import Chunk, Column, Edges, Notes, ranges

# A batch keeps its chunks' vocabularies and metadata alive, so both numbers bound memory.
BATCH_WORDS = 500_000
BATCH_CHUNKS = 16


@dataclass(frozen=True)
class Excerpt:
    """Sentences as a chunk, and for each chunk that they came from, its notes and their places.

    ``ud`` has the same words with UD's labels, on which phrases are described.
    """

    chunk: Chunk
    ud: Chunk
    origins: list[tuple[Notes, np.ndarray]]

    @classmethod
    def of(cls, sentences: np.ndarray, chunk: Chunk, ud: Chunk, keys: Iterable[str]) -> Excerpt:
        """Cut out these distinct, ascending sentences, with a column for each further key."""
        cut = _cut(chunk, sentences, keys)
        return cls(cut, cut if ud is chunk else _cut(ud, sentences, ()), [(chunk.notes, sentences)])

    @classmethod
    def join(cls, excerpts: list[Excerpt]) -> Excerpt:
        if len(excerpts) == 1:
            return excerpts[0]
        chunk = _join([excerpt.chunk for excerpt in excerpts])
        same = all(excerpt.ud is excerpt.chunk for excerpt in excerpts)
        ud = chunk if same else _join([excerpt.ud for excerpt in excerpts])
        return cls(chunk, ud, [origin for excerpt in excerpts for origin in excerpt.origins])

    def records(self, sentences: np.ndarray, keys: list[str]) -> list[dict[str, str]]:
        """Return some metadata of these sentences, which are distinct and in ascending order."""
        records = []
        for notes, places in self.origins:
            if len(here := sentences[(sentences >= 0) & (sentences < len(places))]):
                records += notes.records(places[here], keys)
            sentences = sentences - len(places)
        return records


def batches(excerpts: Iterable[Excerpt]) -> Iterator[Excerpt]:
    """Join consecutive excerpts."""
    batch: list[Excerpt] = []
    for excerpt in excerpts:
        if len(batch) == BATCH_CHUNKS or sum(len(each.chunk) for each in batch) >= BATCH_WORDS:
            yield Excerpt.join(batch)
            batch = []
        batch.append(excerpt)
    yield Excerpt.join(batch)


def stack(columns: list[Column]) -> Column:
    """Join columns without merging their values, which patterns have no need of."""
    offsets = np.cumsum([0, *(len(column.values) for column in columns[:-1])])
    codes = [column.codes + offset for column, offset in zip(columns, offsets, strict=True)]
    return Column(np.concatenate(codes), pa.concat_arrays([column.values for column in columns]))


def _cut(chunk: Chunk, sentences: np.ndarray, keys: Iterable[str]) -> Chunk:
    lengths = chunk.starts[sentences + 1] - chunk.starts[sentences]
    kept = ranges(chunk.starts[sentences], lengths)
    dependent, head, relation = chunk.secondary
    inside = np.flatnonzero(np.isin(chunk.starts.searchsorted(dependent, "right") - 1, sentences))
    return Chunk(
        {key: column_of(chunk, key).take(kept) for key in {*COLUMNS.values(), *keys}},
        np.append(0, lengths.cumsum()),
        chunk.head_ids[kept],
        Notes.of([]),
        Edges(
            kept.searchsorted(dependent[inside]),
            kept.searchsorted(head[inside]),
            relation.take(inside),
        ),
    )


def _join(chunks: list[Chunk]) -> Chunk:
    placed = list(zip(chunks, np.cumsum([0, *map(len, chunks[:-1])]), strict=True))
    shared = set.intersection(*(set(chunk.columns) for chunk in chunks))
    return Chunk(
        {key: stack([chunk[key] for chunk in chunks]) for key in shared},
        np.concatenate([[0], *(chunk.starts[1:] + offset for chunk, offset in placed)]),
        np.concatenate([chunk.head_ids for chunk in chunks]),
        Notes.of([]),
        Edges(
            np.concatenate([chunk.secondary.dependent + offset for chunk, offset in placed]),
            np.concatenate([chunk.secondary.head + offset for chunk, offset in placed]),
            stack([chunk.secondary.deprel for chunk in chunks]),
        ),
    )
