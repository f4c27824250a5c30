"""Leaving the sentences of a table out of a corpus.

A concordance line is the surest mark of its sentence, since ids may repeat, be renumbered or be
mangled by a spreadsheet, and another corpus may number its sentences in the same way. Ids serve
for rows whose line was edited, and for rows that have none; there the slots' lemmas show whether
the ids are this corpus's.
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
from skcausal_ling.corpus._lookup import ByLine, ByName, Match

_MUCH = 0.5  # of the words
# Of the sentences that ids name, this share has one of its row's lemmas if they are the right ones.
_NO_CHANCE = 0.75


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

        def look_up(finder: ByLine | ByName) -> list[tuple[int, Match]]:
            by_shard = over_chunks(finder) if finder.keys else ()
            return [(shard, match) for shard, matches in enumerate(by_shard) for match in matches]

        lined = {key for key in self.asked | self.noted if key.line}
        matches = look_up(ByLine(lined))
        unfound = lined - {match.key for _, match in matches}
        # A row may be there twice: noted with its line, and in the id columns without it.
        names = {(key.name, key.folders) for key in lined}
        unlined = {key for key in self.noted - lined if (key.name, key.folders) not in names}
        is_own = 2 * len(unfound) < len(lined)
        named = look_up(ByName(unlined | (self.asked - lined) | unfound))
        shares = [match.share for _, match in named if match.key in unlined]
        lemmas_fit = sum(map(bool, shares)) > _NO_CHANCE * len(shares)

        def is_meant(match: Match) -> bool:
            is_asked = match.key in self.asked
            if not match.key.line:
                return is_asked or lemmas_fit or match.share == 1
            # Its line was edited, or is from another corpus with the same ids. Two of three signs
            # decide: most other lines were found, the user asked for it, and the keyword is there.
            return is_own + is_asked + (match.share > 0) >= 2

        dropped: list[set[int]] = [set() for _ in index.shards]
        found = set()
        for shard, match in matches + [pair for pair in named if is_meant(pair[1])]:
            dropped[shard].add(match.sentence)
            found.add(match.key)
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
