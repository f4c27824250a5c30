"""A corpus's own marks of entities and coreference: ``Entity=`` in MISC, as in GUM and CorefUD."""

import re
from bisect import bisect_left
from collections import defaultdict

import numpy as np

from skcausal_ling.corpus import Chunk, ranges

# "(7-person-new" opens a mention, "7)" closes it, and "(7-person-new)" does both.
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_NOUNS = ["NOUN", "PROPN"]


class Entities:
    """Reads the mentions of one chunk after another, and remembers those of the open document."""

    def __init__(self) -> None:
        # By entity, where its mentions begin, and the latest noun that had named it by then.
        self._history: dict[tuple[int, str], tuple[list[int], list[str]]] = {}
        self._by_head: dict[int, tuple[tuple[int, str], str]] = {}

    def read(self, chunk: Chunk, documents: np.ndarray) -> None:
        """Take in a chunk; ``documents`` numbers the document of each of its sentences."""
        kept = {
            entity: ([-1], nouns[-1:])
            for entity, (_, nouns) in self._history.items()
            if entity[0] == documents[0]
        }
        self._history, self._by_head = defaultdict(lambda: ([], []), kept), {}
        if not (mentions := _mentions(chunk)):
            return
        first, last, names, kinds = zip(*sorted(mentions), strict=True)
        starts, lengths = np.array(first), np.array(last) - first + 1
        heads = _heads(chunk, starts, lengths)
        nouns = np.where(chunk["upos"].take(heads).isin(_NOUNS), chunk["lemma"].strings(heads), "")
        entities = list(zip(documents[chunk.sentence[starts]].tolist(), names, strict=True))
        head_list, noun_list = heads.tolist(), nouns.tolist()
        for mention in heads.argsort(kind="stable").tolist():
            places, latest = self._history[entities[mention]]
            places.append(head_list[mention])
            latest.append(noun_list[mention] or (latest[-1] if latest else ""))
        # In "Ann and Bob", "Ann" heads two mentions. The shorter is about that word.
        for mention in (-lengths).argsort(kind="stable").tolist():
            self._by_head[head_list[mention]] = entities[mention], kinds[mention]

    def facts(self, words: np.ndarray, before: np.ndarray) -> dict[str, np.ndarray]:
        """Tell of the mention that each word heads, by the text up to the word ``before``."""
        is_marked, mentioned = np.zeros((2, len(words)), dtype=bool)
        kind, antecedent = np.full((2, len(words)), "", dtype=object)
        for row, word in enumerate(words.tolist() if self._by_head else ()):
            if word in self._by_head:
                entity, kind[row] = self._by_head[word]
                places, nouns = self._history[entity]
                n_earlier = bisect_left(places, before[row])
                is_marked[row], mentioned[row] = True, n_earlier > 0
                antecedent[row] = nouns[n_earlier - 1] if n_earlier else ""
        return {"marked": is_marked, "kind": kind, "mentioned": mentioned, "antecedent": antecedent}


def _mentions(chunk: Chunk) -> list[tuple[int, int, str, str]]:
    """List each mention's first and last word, its entity and its kind."""
    if not chunk["misc"].matches("Entity=").any():
        return []
    marks = chunk.feature("Entity")
    words = np.flatnonzero(~marks.isin([""]))
    stated = chunk.notes.records(np.zeros(1, int), ["global.Entity"])[0].get("global.Entity")
    fields = (stated or "eid-etype").split("-")
    name_at, kind_at = (
        next((fields.index(name) for name in names if name in fields), default)
        for names, default in [(("eid", "GRP"), 0), (("etype", "entity"), 1)]
    )
    mentions, opened = [], defaultdict(list)
    for word, mark in zip(words.tolist(), marks.strings(words), strict=True):
        for opening, closes, closing in _BRACKET.findall(mark):
            if opening:
                parts = opening.split("-") + [""] * len(fields)
                name = parts[name_at].partition("[")[0]  # "e7[1/2]" is a part of e7.
                if closes:
                    mentions.append((word, word, name, parts[kind_at]))
                else:
                    opened[name].append((word, parts[kind_at]))
            elif waiting := opened[name := closing.rpartition("-")[2].partition("[")[0]]:
                first, kind = waiting.pop()
                # A bracket is lost where it stood on an empty node.
                if chunk.sentence[first] == chunk.sentence[word]:
                    mentions.append((first, word, name, kind))
    return mentions


def _heads(chunk: Chunk, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the first word of each span whose head lies outside it; a content word if possible."""
    words, owners = ranges(starts, lengths), np.repeat(np.arange(len(starts)), lengths)
    offsets = chunk.head[words] - starts[owners]
    outside = (offsets < 0) | (offsets >= lengths[owners])
    is_minor = chunk["upos"].take(words).isin(["PUNCT", "ADP", "PART", "CCONJ", "DET"])
    ranked = np.lexsort((is_minor, ~outside, owners))
    return words[ranked[np.cumsum(lengths) - lengths]]
