"""Leaving named sentences out of a corpus."""

import copy
import json
import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from skcausal_ling.corpus._cache import Cache, content_key
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._index import Index, Summary

Name = tuple[str | None, str]
"""A sentence's document (None for any) and its id."""


@dataclass(frozen=True)
class Exclusion:
    """The names of the sentences to leave out."""

    names: frozenset[Name] = frozenset()
    key: str = ""

    def plus(self, table: Any) -> "Exclusion":
        """Add the sentences that a table names."""
        if "sent_id" not in getattr(table, "columns", ()):
            raise ValueError(
                "table must be a DataFrame with the columns 'sent_id' and, unless those ids are "
                f"unique, 'document', as find_datives gives; got {table!r:.80}."
            )
        documents = map(_plain, table["document"]) if "document" in table else [None] * len(table)
        names = self.names | set(zip(documents, map(_plain, table["sent_id"]), strict=True))
        return Exclusion(names, content_key(sorted(map(ascii, names))))

    def apply(self, index: Index, cache: Cache, over_chunks: Callable[..., Iterable]) -> Index:
        """Return the index of what remains. The search for the sentences is cached."""
        key = content_key(index.key, self.key)
        search = partial(_search, self.names)
        record = cache.obtain(
            key, "index", lambda _: json.dumps(list(over_chunks(search))).encode()
        )
        results = json.loads(bytes(record))
        missing = self.names - {tuple(name) for _, names, _ in results for name in names}
        if missing:
            document, sent_id = min(missing, key=ascii)
            message = (
                f"{len(missing)} of the {len(self.names)} sentences to leave out are not in the "
                f"corpus, such as sent_id {sent_id!r} of document {document!r}."
            )
            if missing == self.names:
                raise ValueError(f"{message} Was the table made from these very files?")
            warnings.warn(message, stacklevel=2)
        rest = copy.copy(index)
        rest.key = key
        rest.set_totals([Summary(**summary) for _, _, summary in results])
        rest.shards = [
            replace(shard, dropped=tuple(dropped))
            for shard, (dropped, _, summary) in zip(index.shards, results, strict=True)
            if summary["n_words"]
        ]
        return rest


def _plain(value: Any) -> str:
    """Spell an id so that it survives a spreadsheet, where 007 turns into 7 or 7.0."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text.lstrip("0") or "0" if text.isdecimal() else text


def _search(names: frozenset[Name], chunk: Chunk) -> tuple[list[int], list[Name], dict]:
    dropped: list[int] = []
    found: list[Name] = []
    for sentence, record in enumerate(chunk.notes.records(np.arange(chunk.n_sentences))):
        sent_id = _plain(record["sent_id"])
        if hits := names.intersection([(_plain(record["document"]), sent_id), (None, sent_id)]):
            dropped.append(sentence)
            found += hits
    return dropped, found, asdict(Summary.of(chunk.without(dropped), chunk.key, ""))
