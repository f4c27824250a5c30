"""Finding the sentences of a table in a chunk, by the hashed keys of its rows."""

from collections.abc import Collection

import numpy as np

from skcausal_ling._provenance import Key, name_key, text_key
from skcausal_ling.corpus._chunk import Chunk

Found = list[tuple[int, Key]]
"""Sentences of a chunk, each with a key that names it."""


class ByLine:
    """Finds sentences by their concordance lines."""

    def __init__(self, keys: Collection[Key]) -> None:
        self.keys = _grouped(keys, "line")
        self.keywords = {keyword for key in keys for keyword in key.keywords}

    def __call__(self, chunk: Chunk) -> Found:
        words = np.flatnonzero(chunk["form"].where(lambda form: text_key(form) in self.keywords))
        lines = map(text_key, chunk.concordance(words).to_pylist())
        pairs = zip(chunk.sentence[words].tolist(), lines, strict=True)
        return [(sentence, key) for sentence, line in pairs for key in self.keys.get(line, ())]


class ByName:
    """Finds sentences by their documents and ids and, if wanted, their lines' keywords too.

    A file's name starts at the folder that the corpus was given, and so does a document or a
    sentence that is named after its file. So ``a/b`` is the same as ``b``, but not as ``c/b``.
    """

    def __init__(self, keys: Collection[Key], with_keyword: bool = False) -> None:
        self.keys, self.with_keyword = _grouped(keys, "name"), with_keyword

    def __call__(self, chunk: Chunk) -> Found:
        found = []
        records = chunk.notes.records(np.arange(chunk.n_sentences), ["sent_id", "document"])
        for sentence, record in enumerate(records):
            for document in (record["document"], None):  # A table may have no documents.
                name, folders = name_key(document, record["sent_id"])
                found += [
                    (sentence, key)
                    for key in self.keys.get(name, ())
                    if all(a == b for a, b in zip(key.folders, folders, strict=False))
                    and not (self.with_keyword and _lacks_keyword(chunk, sentence, key))
                ]
        return found


def _lacks_keyword(chunk: Chunk, sentence: int, key: Key) -> bool:
    forms = chunk["form"].strings(np.arange(*chunk.starts[sentence : sentence + 2]))
    return set(key.keywords).isdisjoint(map(text_key, forms))


def _grouped(keys: Collection[Key], part: str) -> dict[str, list[Key]]:
    groups: dict[str, list[Key]] = {}
    for key in keys:
        groups.setdefault(getattr(key, part), []).append(key)
    return groups
