"""The few sentences that could match, gathered from many chunks to be searched in one go.

A pattern costs about as much on ten candidates as on a thousand, so this is most of the speed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skcausal_ling.constructions._labels import COLUMNS
from skcausal_ling.corpus import Chunk, Column, Edges, Notes, ranges

# A batch keeps its chunks' vocabularies and metadata alive, so both numbers bound memory.
BATCH_WORDS = 500_000
BATCH_CHUNKS = 16


@dataclass(frozen=True)
class Excerpt:
    """Sentences as a chunk, and for each chunk that they came from, its notes and their places."""

    chunk: Chunk
    origins: list[tuple[Notes, np.ndarray]]

    @classmethod
    def around(cls, words: np.ndarray, chunk: Chunk) -> Excerpt:
        """Cut out the sentences that hold these words, which are in ascending order."""
        chosen = np.diff(words.searchsorted(chunk.starts)) > 0
        sentences = np.flatnonzero(chosen)
        lengths = chunk.starts[sentences + 1] - chunk.starts[sentences]
        kept = ranges(chunk.starts[sentences], lengths)
        dependent, head, relation = chunk.secondary
        inside = np.flatnonzero(chosen[chunk.starts.searchsorted(dependent, side="right") - 1])
        cut = Chunk(
            {name: chunk[name].take(kept) for name in COLUMNS.values()},
            np.append(0, lengths.cumsum()),
            chunk.head_ids[kept],
            Notes.of([]),
            Edges(
                kept.searchsorted(dependent[inside]),
                kept.searchsorted(head[inside]),
                relation.take(inside),
            ),
        )
        return cls(cut, [(chunk.notes, sentences)])

    @classmethod
    def join(cls, excerpts: list[Excerpt]) -> Excerpt:
        chunks = [excerpt.chunk for excerpt in excerpts]
        placed = list(zip(chunks, np.cumsum([0, *map(len, chunks[:-1])]), strict=True))
        joined = Chunk(
            {name: stack([chunk[name] for chunk in chunks]) for name in COLUMNS.values()},
            np.concatenate([[0], *(chunk.starts[1:] + offset for chunk, offset in placed)]),
            np.concatenate([chunk.head_ids for chunk in chunks]),
            Notes.of([]),
            Edges(
                np.concatenate([chunk.secondary.dependent + offset for chunk, offset in placed]),
                np.concatenate([chunk.secondary.head + offset for chunk, offset in placed]),
                stack([chunk.secondary.deprel for chunk in chunks]),
            ),
        )
        return cls(joined, [origin for excerpt in excerpts for origin in excerpt.origins])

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
