"""Leaving the sentences of a table out of a corpus.

A concordance line is the surest mark of its sentence, since ids may repeat, be renumbered or be
mangled by a spreadsheet. Ids serve for rows that have no line, or whose line is not found.
"""

import copy
import json
import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

from skcausal_ling._provenance import Note, keywords
from skcausal_ling.corpus._cache import Cache, content_key
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._index import Index, Summary
from skcausal_ling.corpus._lookup import ByLine, ByName, Name, plain_id, plain_line

_MUCH = 0.5  # of the words


@dataclass(frozen=True)
class Exclusion:
    """The ``rows`` (line and name) that were asked for, and lines that a table has ``noted``.

    The noted lines may well be those of another corpus.
    """

    rows: frozenset[tuple[str, Name]] = frozenset()
    noted: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.rows or self.noted)

    def __len__(self) -> int:
        return len(self.rows) + len(self.noted - {line for line, _ in self.rows})

    @cached_property
    def key(self) -> str:
        return content_key(sorted(map(ascii, self.rows)), sorted(self.noted))

    def plus(self, table: Any) -> "Exclusion":
        """Add the sentences that a table names."""
        if "sent_id" not in getattr(table, "columns", ()):
            raise ValueError(
                "table must be a DataFrame with the columns 'sent_id' and, unless those ids are "
                f"unique, 'document', as find_datives gives; got {table!r:.80}."
            )
        none = [None] * len(table)
        documents = map(plain_id, table["document"]) if "document" in table else none
        names = zip(documents, map(plain_id, table["sent_id"]), strict=True)
        lines = (plain_line(line) if keywords(line) else "" for line in table.get("text", none))
        return replace(self, rows=self.rows.union(zip(lines, names, strict=True)))

    def apply(self, index: Index, cache: Cache, over_chunks: Callable[..., Iterable]) -> Index:
        """Return the index of what remains. The search for the sentences is cached."""
        key = content_key(index.key, self.key)
        record = cache.obtain(key, "index", lambda _: self._search(index, over_chunks))
        dropped, missing, summaries = json.loads(bytes(record))
        self._report(missing)
        if not any(dropped):
            return index
        rest = copy.copy(index)
        rest.key = content_key(index.key, dropped)
        rest.set_totals([Summary(**summary) for summary in summaries])
        rest.shards = [
            replace(shard, dropped=tuple(sentences))
            for shard, sentences, summary in zip(index.shards, dropped, summaries, strict=True)
            if summary["n_words"]
        ]
        if 0 < rest.n_words < _MUCH * index.n_words and not self.rows:
            warnings.warn(
                f"The table's own sentences are left out of the counts, and only {rest.n_words:,} "
                f"of the corpus's {index.n_words:,} words remain. Add other text to count in.",
                stacklevel=2,
            )
        return rest

    def _search(self, index: Index, over_chunks: Callable[..., Iterable]) -> bytes:
        """Find each shard's sentences to drop, the names not found, and what each shard keeps."""
        dropped: list[set[int]] = [set() for _ in index.shards]

        def look_up(finder: Callable[[Chunk], tuple[list[int], list]]) -> set:
            found = set()
            for sentences, (own, marks) in zip(dropped, over_chunks(finder), strict=True):
                sentences.update(own)
                found.update(marks)
            return found

        lines = self.noted.union(line for line, _ in self.rows) - {""}
        found = look_up(ByLine(lines)) if lines else set()
        names = {name for line, name in self.rows if line not in found}
        names -= look_up(ByName(names)) if names else set()
        ordered = list(map(sorted, dropped))
        by_key = {shard.chunk_key: own for shard, own in zip(index.shards, ordered, strict=True)}
        summaries = list(over_chunks(partial(_summary_without, by_key))) if any(ordered) else []
        return json.dumps([ordered, sorted(names, key=ascii), summaries]).encode()

    def _report(self, missing: list[Name]) -> None:
        if missing:
            (document, sent_id), n_names = missing[0], len({name for _, name in self.rows})
            message = (
                f"{len(missing)} of the {n_names} sentences to leave out are not in the corpus, "
                f"such as sent_id {sent_id!r} of document {document!r}."
            )
            if len(missing) == n_names:
                raise ValueError(f"{message} Was the table made from these very files?")
            warnings.warn(message, stacklevel=2)


@lru_cache(maxsize=4)
def plus_noted(exclusion: Exclusion, note: Note) -> Exclusion:
    """Add the sentences of a table's note."""
    return replace(exclusion, noted=exclusion.noted.union(map(plain_line, json.loads(note.lines))))


def _summary_without(dropped: dict[str, list[int]], chunk: Chunk) -> dict:
    rest = chunk.without(dropped[chunk.key]) if dropped[chunk.key] else chunk
    return asdict(Summary.of(rest, chunk.key, ""))
