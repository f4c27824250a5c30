"""Leaving the sentences of a table out of a corpus.

A concordance line is the surest mark of its sentence, since ids may repeat, be renumbered or be
mangled by a spreadsheet, and another corpus may number its sentences in the same way. Ids serve
for rows that have no line, or whose line was edited.
"""

import copy
import json
import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from skcausal_ling._provenance import Key, SentenceKeys, sentence_keys
from skcausal_ling.corpus._cache import Cache, content_key
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._index import Index, Summary
from skcausal_ling.corpus._lookup import ByLine, ByName, Found

_MUCH = 0.5  # of the words


@dataclass(frozen=True)
class Exclusion:
    """The keys of the rows that the user ``asked`` to leave out, and those ``noted`` on a table.

    The noted rows may well be from another corpus, so it is no fault if they are not found.
    """

    asked: frozenset[Key] = frozenset()
    noted: frozenset[Key] = frozenset()

    def __len__(self) -> int:
        return len(self.asked) + len(self.noted)

    def plus(self, table: Any) -> "Exclusion":
        """Add the sentences of a table, or those of its keys."""
        if isinstance(table, SentenceKeys):
            return replace(self, noted=self.noted | table.keys if self.noted else table.keys)
        if "sent_id" not in getattr(table, "columns", ()):
            raise ValueError(
                "table must be a DataFrame with the columns 'sent_id' and, unless those ids are "
                f"unique, 'document', as find_datives gives; got {table!r:.80}."
            )
        found = sentence_keys(table, noted=False)
        return replace(self, asked=self.asked | found.keys) if found else self

    def apply(self, index: Index, cache: Cache, over_chunks: Callable[..., Iterable]) -> Index:
        """Return the index of what remains. The search for the sentences is cached."""
        key = content_key(index.key, sorted(self.asked), sorted(self.noted))
        record = cache.obtain(key, "index", lambda _: self._search(index, over_chunks))
        dropped, n_missing, summaries = json.loads(bytes(record))
        self._report(n_missing)
        if not any(dropped):
            return index
        rest = copy.copy(index)
        rest.key = content_key(index.key, dropped)
        rest.n_left_out = sum(map(len, dropped))
        rest.set_totals([Summary(**summary) for summary in summaries])
        rest.shards = [
            replace(shard, dropped=tuple(sentences))
            for shard, sentences, summary in zip(index.shards, dropped, summaries, strict=True)
            if summary["n_words"]
        ]
        if 0 < rest.n_words < _MUCH * index.n_words and not self.asked:
            warnings.warn(
                f"The table's own sentences are left out of the counts, and only {rest.n_words:,} "
                f"of the corpus's {index.n_words:,} words remain. Add other text to count in.",
                stacklevel=2,
            )
        return rest

    def _search(self, index: Index, over_chunks: Callable[..., Iterable]) -> bytes:
        """Find each shard's sentences to drop, the number not found, and what each shard keeps."""
        dropped: list[set[int]] = [set() for _ in index.shards]

        def look_up(finder: Callable[[Chunk], Found]) -> set[Key]:
            found: set[Key] = set()
            for sentences, pairs in zip(dropped, over_chunks(finder), strict=True):
                sentences.update(sentence for sentence, _ in pairs)
                found.update(key for _, key in pairs)
            return found

        lined = {key for key in self.asked | self.noted if key.line}
        found = look_up(ByLine(lined)) if lined else set()
        # A row may be there twice: noted with its line, and in the id columns without it.
        names = {(key.name, key.folders) for key in lined}
        by_id = {key for key in self.noted - lined if (key.name, key.folders) not in names}
        by_id |= self.asked - lined
        # Where most lines are found, the others were edited. Else the table may be from another
        # corpus with the same ids, and only a user's own request and the keyword outweigh that.
        is_own, unfound = 2 * len(found) > len(lined), lined - found
        by_id |= unfound & self.asked if is_own else set()
        doubtful = unfound - by_id if is_own else unfound & self.asked
        for finder in (ByName(by_id), ByName(doubtful, with_keyword=True)):
            found |= look_up(finder) if finder.keys else set()
        ordered = list(map(sorted, dropped))
        by_key = {shard.chunk_key: own for shard, own in zip(index.shards, ordered, strict=True)}
        summaries = list(over_chunks(partial(_summary_without, by_key))) if any(ordered) else []
        return json.dumps([ordered, _n_sentences(self.asked - found), summaries]).encode()

    def _report(self, n_missing: int) -> None:
        if n_missing:
            n_asked = _n_sentences(self.asked)
            message = f"{n_missing} of the {n_asked} sentences to leave out are not in the corpus."
            if n_missing == n_asked:
                raise ValueError(f"{message} Was the table made from these very files?")
            warnings.warn(message, stacklevel=2)


def _n_sentences(keys: Iterable[Key]) -> int:
    return len({(key.name or key.line, key.folders) for key in keys})


def _summary_without(dropped: dict[str, list[int]], chunk: Chunk) -> dict:
    rest = chunk.without(dropped[chunk.key]) if dropped[chunk.key] else chunk
    return asdict(Summary.of(rest, chunk.key, ""))
