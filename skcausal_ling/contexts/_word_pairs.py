"""A chunk's pairs with their targets spelt out, which wait for the second pass."""

from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from skcausal_ling.contexts._base import Context, Selection, Span, Tokens
from skcausal_ling.corpus import (
    Cache,
    Chunk,
    Column,
    Shard,
    flatten,
    narrow,
    pack,
    unflatten,
    unpack,
)

# More than this, as from a very wide window, is found again instead.
_MAX_FEATURES_PER_WORD = 8
_MAX_HELD = 2**23  # features in memory, at about 20 bytes each


class WordPairs(NamedTuple):
    """As :class:`Pairs`, but with words for ``targets``, so that the chunk is not needed."""

    targets: Column
    features: Column
    kinds: Column
    span: Span | None


def word_pairs(
    context: Context, selection: Selection, chunk: Chunk
) -> tuple[list[WordPairs], set[str]]:
    """Return a context's pairs, and the relations found."""
    tokens, spelt, relations = Tokens(chunk, selection), [], set()
    for pairs in context.pairs(tokens):
        relations |= set(pairs.relations)
        kinds = pairs.kinds or Column.empty(len(pairs.features))
        spelt.append(WordPairs(tokens.words_at(pairs.targets), pairs.features, kinds, pairs.span))
    return spelt, relations


class WaitingPairs:
    """Keeps pairs between the passes: the first in memory, the others in a scratch folder."""

    def __init__(self, scratch: Cache, room: int = _MAX_HELD) -> None:
        self._scratch, self._room = scratch, room
        self._held: dict[str, list[WordPairs]] = {}

    def __reduce__(self) -> tuple:
        return WaitingPairs, (self._scratch, 0)  # Another process's memory is of no use.

    def set_aside(self, all_pairs: list[WordPairs], chunk: Chunk) -> None:
        """Store a chunk's pairs, if there is a place for them."""
        size = sum(len(pairs.features) for pairs in all_pairs)
        if size < self._room:
            self._room -= size
            self._held[chunk.key] = all_pairs
        elif self._scratch.folder is not None and size <= _MAX_FEATURES_PER_WORD * len(chunk):
            self._scratch.write(chunk.key, pack(_to_arrays(all_pairs)))

    def take_up(self, shard: Shard) -> list[WordPairs]:
        """Return what was set aside for a shard; nothing, if that is missing or damaged."""
        if held := self._held.pop(shard.chunk_key, None):
            return held
        payload = self._scratch.read(shard.chunk_key)
        return [] if payload is None else _from_arrays(unpack(payload))


def _to_arrays(all_pairs: list[WordPairs]) -> dict:
    arrays: dict = {}
    for i, (*columns, span) in enumerate(all_pairs):
        arrays |= flatten({f"{i}.{j}": column for j, column in enumerate(columns)})
        if span is not None:
            arrays[f"{i}.steps"] = narrow(np.diff(span.places, prepend=0))
            arrays[f"{i}.offsets"], arrays[f"{i}.weights"] = span.offsets, span.weights
    return arrays


def _from_arrays(arrays: dict) -> list[WordPairs]:
    columns, all_pairs = unflatten(arrays), []
    for i in takewhile(lambda i: f"{i}.0" in columns, count()):
        span = None
        if f"{i}.steps" in arrays:
            places = np.cumsum(arrays[f"{i}.steps"], dtype=np.intp)
            span = Span(places, arrays[f"{i}.offsets"], arrays[f"{i}.weights"])
        all_pairs.append(WordPairs(columns[f"{i}.0"], columns[f"{i}.1"], columns[f"{i}.2"], span))
    return all_pairs
