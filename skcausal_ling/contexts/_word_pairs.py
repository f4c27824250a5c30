"""A chunk's pairs with their targets spelt out, which can wait on disk for the second pass."""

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


def set_aside(all_pairs: list[WordPairs], scratch: Cache, chunk: Chunk) -> None:
    """Store a chunk's pairs, if there is a place for them."""
    size = sum(len(pairs.features) for pairs in all_pairs)
    if scratch.folder is None or size > _MAX_FEATURES_PER_WORD * len(chunk):
        return
    arrays: dict = {}
    for i, (*columns, span) in enumerate(all_pairs):
        arrays |= flatten({f"{i}.{j}": column for j, column in enumerate(columns)})
        if span is not None:
            arrays[f"{i}.steps"] = narrow(np.diff(span.places, prepend=0))
            arrays[f"{i}.offsets"], arrays[f"{i}.weights"] = span.offsets, span.weights
    scratch.write(chunk.key, pack(arrays))


def take_up(scratch: Cache, shard: Shard) -> list[WordPairs]:
    """Return what was set aside for a shard; nothing, if that is missing or damaged."""
    payload = scratch.read(shard.chunk_key)
    arrays = {} if payload is None else unpack(payload)
    columns, all_pairs = unflatten(arrays), []
    for i in takewhile(lambda i: f"{i}.0" in columns, count()):
        span = None
        if f"{i}.steps" in arrays:
            places = np.cumsum(arrays[f"{i}.steps"], dtype=np.intp)
            span = Span(places, arrays[f"{i}.offsets"], arrays[f"{i}.weights"])
        all_pairs.append(WordPairs(columns[f"{i}.0"], columns[f"{i}.1"], columns[f"{i}.2"], span))
    return all_pairs
