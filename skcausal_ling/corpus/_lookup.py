"""Finding the sentences of a table in a chunk. Each finder returns them, and the marks found."""

import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from skcausal_ling._provenance import keywords
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING

Name = tuple[str | None, str]
"""A sentence's document (None for any) and its id."""


def plain_id(value: Any) -> str:
    """Spell an id so that it survives a spreadsheet, where 007 turns into 7 or 7.0."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text.lstrip("0") or "0" if text.isdecimal() else text


def plain_line(line: str) -> str:
    """Spell text so that it survives the tidying of a table."""
    return unicodedata.normalize("NFC", line).strip().lower()


class ByLine:
    """Finds sentences by their concordance lines."""

    def __init__(self, lines: Collection[str]) -> None:
        self.lines = lines
        self.keywords = {keyword for line in lines for keyword in keywords(line)}

    def __call__(self, chunk: Chunk) -> tuple[list[int], list[str]]:
        words = np.flatnonzero(chunk["form"].where(lambda form: plain_line(form) in self.keywords))
        lines = list(map(plain_line, chunk.concordance(words).to_pylist()))
        hits = [i for i, line in enumerate(lines) if line in self.lines]
        return chunk.sentence[words[hits]].tolist(), [lines[i] for i in hits]


class ByName:
    """Finds sentences by their documents and ids.

    A file's name starts at the folder that the corpus was given, and so does a document or a
    sentence that is named after its file. So ``a/b`` is the same as ``b``, but not as ``c/b``.
    """

    def __init__(self, names: Iterable[Name]) -> None:
        self.names: dict[Name, list[Name]] = {}
        for name in names:
            self.names.setdefault(_without_folders(*name), []).append(name)
        self.ids = pa.array({sent_id for _, sent_id in self.names}, STRING)

    def __call__(self, chunk: Chunk) -> tuple[list[int], list[Name]]:
        hits: list[int] = []
        found: list[Name] = []
        sentences = chunk.notes.may_have_ids(self.ids, chunk.n_sentences)
        records = chunk.notes.records(sentences, ["sent_id", "document"])
        for sentence, record in zip(sentences.tolist(), records, strict=True):
            if names := self._names_of(plain_id(record["document"]), plain_id(record["sent_id"])):
                hits.append(sentence)
                found += names
        return hits, found

    def _names_of(self, document: str, sent_id: str) -> list[Name]:
        return self.names.get((None, sent_id), []) + [
            name
            for name in self.names.get(_without_folders(document, sent_id), [])
            if _is_same_place(name[0] or "", document)
        ]


def _is_same_place(one: str, other: str) -> bool:
    """Whether two paths name the same folders, as far up as both go."""
    folders = (path.split("/")[-2::-1] for path in (one, other))
    return all(a == b for a, b in zip(*folders, strict=False))


def _without_folders(document: str | None, sent_id: str) -> Name:
    folders, slash, base = (document or "").rpartition("/")
    if not slash:
        return document, sent_id
    return plain_id(base), sent_id.removeprefix(folders + slash)
