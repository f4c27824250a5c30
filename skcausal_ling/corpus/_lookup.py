"""Finding the sentences of a table in a chunk, by the hashed keys of its rows."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from skcausal_ling._provenance import Key, name_key, text_key
from skcausal_ling.corpus._chunk import Chunk


class Match(NamedTuple):
    """A sentence of a chunk, a key that names it, and the share of that key's words that it has."""

    sentence: int
    key: Key
    share: float = 1.0


class ByLine:
    """Finds sentences by their concordance lines."""

    def __init__(self, keys: Collection[Key]) -> None:
        self.keys = _grouped(keys, "line")
        self.keywords = {keyword for key in keys for keyword in key.keywords}

    def __call__(self, chunk: Chunk) -> list[Match]:
        words = np.flatnonzero(chunk["form"].where(lambda form: text_key(form) in self.keywords))
        lines = map(text_key, chunk.concordance(words).to_pylist())
        pairs = zip(chunk.sentence[words].tolist(), lines, strict=True)
        return [Match(number, key) for number, line in pairs for key in self.keys.get(line, ())]


class ByName:
    """Finds sentences by their documents and ids.

    A file's name starts at the folder that the corpus was given, and so does a document or a
    sentence that is named after its file. So ``a/b`` is the same as ``b``, but not as ``c/b``.
    """

    def __init__(self, keys: Collection[Key]) -> None:
        self.keys = _grouped(keys, "name")

    def __call__(self, chunk: Chunk) -> list[Match]:
        found = []
        records = chunk.notes.records(np.arange(chunk.n_sentences), ["sent_id", "document"])
        for sentence, record in enumerate(records):
            for document in (record["document"], None):  # A table may have no documents.
                name, folders = name_key(document, record["sent_id"])
                found += [
                    Match(sentence, key, _share_of_keywords(chunk, sentence, key))
                    for key in self.keys.get(name, ())
                    if all(a == b for a, b in zip(key.folders, folders, strict=False))
                ]
        return found


def _share_of_keywords(chunk: Chunk, sentence: int, key: Key) -> float:
    if not key.keywords:
        return 1.0
    words = np.arange(*chunk.starts[sentence : sentence + 2])
    held = set(map(text_key, {*chunk["form"].strings(words), *chunk["lemma"].strings(words)}))
    return sum(keyword in held for keyword in key.keywords) / len(key.keywords)


def _grouped(keys: Collection[Key], part: str) -> dict[str, list[Key]]:
    groups: dict[str, list[Key]] = {}
    for key in keys:
        groups.setdefault(getattr(key, part), []).append(key)
    return groups
