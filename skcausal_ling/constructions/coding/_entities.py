"""A corpus's own marks of entities and coreference: ``Entity=`` in MISC, as in GUM and CorefUD.

There "(7-person-new" opens a mention of entity 7, "7)" closes it, and "(7-person-new)" does both.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus import Chunk, Column, ranges


class _Mentions(NamedTuple):
    first: np.ndarray
    last: np.ndarray
    names: Column
    kinds: Column


class Entities:
    """Reads the mentions of one chunk after another, and remembers those of the open document."""

    def __init__(self) -> None:
        # For each entity of earlier chunks, by document and name: the last noun that named it.
        self._earlier: dict[tuple[int, str], str] = {}
        self._open: dict[tuple[int, str], str] = {}
        self._heads = np.zeros(0, dtype=int)

    def read(self, chunk: Chunk, documents: np.ndarray) -> None:
        """Take in a chunk; ``documents`` numbers the document of each of its sentences."""
        known = self._earlier | self._open
        self._earlier = {key: noun for key, noun in known.items() if key[0] == documents[0]}
        self._open, self._heads = {}, np.zeros(0, dtype=int)
        if not (found := _mentions(chunk)) or not len(found.first):
            return
        lengths = found.last - found.first + 1
        heads = _heads(chunk, found.first, lengths)
        # The mentions are kept in order of their entity, and then of their head.
        document = documents[chunk.sentence[heads]]
        entity = (document - documents[0]) * len(found.names.values) + found.names.codes
        order = np.lexsort((heads, entity))
        self._heads, self._document, entity = heads[order], document[order], entity[order]
        self._names, self._kinds = found.names.take(order), found.kinds.take(order)
        self._size, self._lemmas = len(chunk) + 1, chunk["lemma"].take(self._heads)
        self._entity_start = entity.searchsorted(entity)
        self._keys = self._entity_start * self._size + self._heads
        is_noun = chunk["upos"].take(self._heads).isin(["NOUN", "PROPN"])
        self._last_noun = np.maximum.accumulate(np.where(is_noun, np.arange(len(order)), -1))
        # In "Ann and Bob", "Ann" heads two mentions. The shorter is about that word.
        self._by_head = np.lexsort((lengths[order], self._heads))

        is_last = np.append(np.diff(entity) > 0, True) & (self._document == documents[-1])
        last = np.flatnonzero(is_last)
        self._open = dict(zip(self._entities(last), self._nouns(last, last + 1), strict=True))

    def facts(self, words: np.ndarray, before: np.ndarray) -> dict[str, np.ndarray]:
        """Tell of the mention that each word heads, by the text up to the word ``before``."""
        marked, mentioned = np.isin(words, self._heads), np.zeros(len(words), dtype=bool)
        kind, antecedent = np.full((2, len(words)), "", dtype=object)
        if marked.any():
            own = self._by_head[self._heads[self._by_head].searchsorted(words[marked])]
            start = self._entity_start[own]
            stop = self._keys.searchsorted(start * self._size + before[marked])
            in_earlier = [entity in self._earlier for entity in self._entities(own)]
            mentioned[marked] = (stop > start) | np.array(in_earlier)
            kind[marked], antecedent[marked] = self._kinds.strings(own), self._nouns(own, stop)
        return {"marked": marked, "kind": kind, "mentioned": mentioned, "antecedent": antecedent}

    def _entities(self, mentions: np.ndarray) -> list[tuple[int, str]]:
        names = self._names.strings(mentions)
        return list(zip(self._document[mentions].tolist(), names, strict=True))

    def _nouns(self, mentions: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Return the last noun for each mention's entity, among the mentions before its stop."""
        start, noun = self._entity_start[mentions], self._last_noun[stops - 1]
        earlier = np.array([self._earlier.get(key, "") for key in self._entities(mentions)], object)
        is_here = (stops > start) & (noun >= start)
        return np.where(is_here, self._lemmas.strings(np.maximum(noun, 0)), earlier)


def _mentions(chunk: Chunk) -> _Mentions | None:
    if not pc.any(pc.match_substring(chunk["misc"].values, "Entity=")).as_py():
        return None
    marks = chunk.feature("Entity")
    spaced = pc.replace_substring(pc.replace_substring(marks.values, "(", "|("), ")", ")|")
    lists = pc.split_pattern(pc.utf8_trim(spaced, "|"), "|")
    brackets, offsets = lists.flatten(), lists.offsets.to_numpy()
    opens = pc.starts_with(brackets, "(").to_numpy(zero_copy_only=False)
    closes = pc.ends_with(brackets, ")").to_numpy(zero_copy_only=False)
    names, kinds = _fields(chunk, pc.utf8_trim(brackets, "()"), opens)

    words = np.flatnonzero(~marks.isin([""]))
    counts = np.diff(offsets)[marks.codes[words]]
    words, which = np.repeat(words, counts), ranges(offsets[marks.codes[words]], counts)
    is_whole, is_half = (opens & closes)[which], (opens ^ closes)[which]
    # An opening and its closing are neighbours once sorted by sentence, entity and depth.
    half = np.flatnonzero(is_half)
    group = chunk.sentence[words[half]].astype(np.int64) * len(names.values)
    group += names.codes[which[half]]
    half, group = half[group.argsort(kind="stable")], np.sort(group)
    opening = opens[which[half]]
    depth = np.cumsum(np.where(opening, 1, -1)) + ~opening
    half, group, depth, opening = np.array([half, group, depth, opening])[
        :, np.lexsort((depth, group))
    ]
    pairs = np.flatnonzero((np.diff(opening) < 0) & (np.diff(group) == 0) & (np.diff(depth) == 0))
    first = np.append(np.flatnonzero(is_whole), half[pairs])
    last = np.append(np.flatnonzero(is_whole), half[pairs + 1])
    return _Mentions(words[first], words[last], names.take(which[first]), kinds.take(which[first]))


def _fields(chunk: Chunk, brackets: pa.Array, opens: np.ndarray) -> tuple[Column, Column]:
    """Return each bracket's entity and kind. ``# global.Entity`` names an opening's fields."""
    stated = chunk.notes.records(np.zeros(1, int), ["global.Entity"])[0].get("global.Entity")
    fields = (stated or "eid-etype").split("-")
    lists = pc.split_pattern(brackets, "-", max_splits=len(fields))
    parts, offsets = lists.flatten(), lists.offsets.to_numpy()

    def field(*known_as: str) -> pa.Array:
        place = offsets[:-1] + next((fields.index(n) for n in known_as if n in fields), len(fields))
        place = np.where(opens, place, offsets[1:] - 1)  # A closing ends in its entity.
        return parts.take(pa.array(place, mask=place >= offsets[1:])).fill_null("")

    names = pc.list_element(pc.split_pattern(field("eid", "GRP"), "["), 0)  # e7[1/2] is part of e7.
    return Column.encode(names), Column.encode(field("etype", "entity"))


def _heads(chunk: Chunk, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the first word of each span whose head lies outside it; a content word if possible."""
    words, owners = ranges(starts, lengths), np.repeat(np.arange(len(starts)), lengths)
    offsets = chunk.head[words] - starts[owners]
    is_inside = (offsets >= 0) & (offsets < lengths[owners])
    is_minor = chunk["upos"].take(words).isin(["PUNCT", "ADP", "PART", "CCONJ", "DET"])
    ranks = (2 * is_inside + is_minor) * len(chunk) + words
    return np.minimum.reduceat(ranks, np.cumsum(lengths) - lengths) % len(chunk)
