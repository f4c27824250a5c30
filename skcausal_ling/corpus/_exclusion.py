"""Leaving named sentences out of a corpus."""

import copy
import json
import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa

from skcausal_ling._provenance import read_note
from skcausal_ling.corpus._cache import Cache, content_key
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING
from skcausal_ling.corpus._index import Index, Summary

Name = tuple[str | None, str]
"""A sentence's document (None for any) and its id."""


@dataclass(frozen=True)
class Exclusion:
    """The names of the sentences to leave out, of which the ``expected`` should be found."""

    names: frozenset[Name] = frozenset()
    expected: frozenset[Name] = frozenset()

    @cached_property
    def key(self) -> str:
        return content_key(sorted(map(ascii, self.names)))

    def plus(self, table: Any) -> "Exclusion":
        """Add the sentences that a table names."""
        if "sent_id" not in getattr(table, "columns", ()):
            raise ValueError(
                "table must be a DataFrame with the columns 'sent_id' and, unless those ids are "
                f"unique, 'document', as find_datives gives; got {table!r:.80}."
            )
        documents = map(_plain, table["document"]) if "document" in table else [None] * len(table)
        names = set(zip(documents, map(_plain, table["sent_id"]), strict=True))
        return Exclusion(self.names | names, self.expected | names)

    def apply(self, index: Index, cache: Cache, over_chunks: Callable[..., Iterable]) -> Index:
        """Return the index of what remains. The search for the sentences is cached."""
        key = content_key(index.key, self.key)
        search = _Search(self.names)
        record = cache.obtain(
            key, "index", lambda _: json.dumps(list(over_chunks(search))).encode()
        )
        results = json.loads(bytes(record))
        missing = self.expected - {tuple(name) for _, names, _ in results for name in names}
        if missing:
            document, sent_id = min(missing, key=ascii)
            message = (
                f"{len(missing)} of the {len(self.expected)} sentences to leave out are not in the "
                f"corpus, such as sent_id {sent_id!r} of document {document!r}."
            )
            if missing == self.expected:
                raise ValueError(f"{message} Was the table made from these very files?")
            warnings.warn(message, stacklevel=2)
        if not any(dropped for dropped, _, _ in results):
            return index
        rest = copy.copy(index)
        rest.key = key
        rest.set_totals([Summary(**summary) for _, _, summary in results])
        rest.shards = [
            replace(shard, dropped=tuple(dropped))
            for shard, (dropped, _, summary) in zip(index.shards, results, strict=True)
            if summary["n_words"]
        ]
        return rest


@lru_cache(maxsize=4)
def plus_noted(exclusion: Exclusion, note: str) -> Exclusion:
    """Add the sentences of a table's note. They may well be those of another corpus."""
    names = zip(*(map(_plain, column) for column in read_note(note)), strict=True)
    return Exclusion(exclusion.names.union(names), exclusion.expected)


def _plain(value: Any) -> str:
    """Spell an id so that it survives a spreadsheet, where 007 turns into 7 or 7.0."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text.lstrip("0") or "0" if text.isdecimal() else text


class _Search:
    """Finds named sentences in a chunk, and summarises the others.

    A file's name starts at the folder that the corpus was given, and so does a document or a
    sentence that is named after its file. So ``a/b`` is the same as ``b``, but not as ``c/b``.
    """

    def __init__(self, names: Iterable[Name]) -> None:
        self.names: dict[Name, list[Name]] = {}
        for name in names:
            self.names.setdefault(_without_folders(*name), []).append(name)
        self.ids = pa.array({sent_id for _, sent_id in self.names}, STRING)

    def __call__(self, chunk: Chunk) -> tuple[list[int], list[Name], dict]:
        dropped: list[int] = []
        found: list[Name] = []
        sentences = chunk.notes.may_have_ids(self.ids, chunk.n_sentences)
        records = chunk.notes.records(sentences, ["sent_id", "document"])
        for sentence, record in zip(sentences.tolist(), records, strict=True):
            if hits := self._names_of(_plain(record["document"]), _plain(record["sent_id"])):
                dropped.append(sentence)
                found += hits
        rest = chunk.without(dropped) if dropped else chunk
        return dropped, found, asdict(Summary.of(rest, chunk.key, ""))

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
    return _plain(base), sent_id.removeprefix(folders + slash)
