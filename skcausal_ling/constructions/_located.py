"""Finding the rows of a table in their corpus again, with the words that each one spans."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from skcausal_ling._provenance import plain_name
from skcausal_ling.constructions._excerpts import Excerpt
from skcausal_ling.constructions._pattern import ABSENT
from skcausal_ling.constructions._phrases import phrases_of
from skcausal_ling.constructions._trees import Trees
from skcausal_ling.corpus import STRING, Chunk

ID_COLUMNS = ["document", "sent_id", "position"]


@dataclass(frozen=True)
class Located:
    """Rows that lie in one chunk. Words are indices into ``trees``, which has just their sentences.

    Adding a row's ``shift`` to one of its words gives the index in the chunk. ``phrases`` (by
    slot) and ``markers`` are pairs of arrays: an index into ``rows``, and a word.
    """

    rows: np.ndarray
    trees: Trees
    shift: np.ndarray
    top: np.ndarray
    heads: dict[str, np.ndarray]
    phrases: dict[str, tuple[np.ndarray, np.ndarray]]
    markers: tuple[np.ndarray, np.ndarray]

    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and the last word of each construction."""
        first, last = self.top.copy(), self.top.copy()
        for owners, words in [*self.phrases.values(), self.markers]:
            np.minimum.at(first, owners, words)
            np.maximum.at(last, owners, words)
        return first, last


def slots_of(table: pd.DataFrame) -> list[str]:
    """Return the slots whose place in the sentence a table of occurrences gives."""
    names = (name for name in table.columns if str(name).endswith("_position"))
    return [
        name.removesuffix("_position")
        for name in names
        if pd.api.types.is_numeric_dtype(table[name]) or table[name].isna().all()
    ]


def check_table(table: pd.DataFrame, user: str) -> None:
    """Make sure that a table says where its rows and slots are."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"{user} takes a table of occurrences as a DataFrame; got {table!r:.60}.")
    if lacking := [name for name in ID_COLUMNS if name not in table]:
        raise ValueError(
            f"{user} finds each row in the corpus by the columns {ID_COLUMNS}, and the table "
            f"lacks {lacking}. Pass the whole table, as find_occurrences or a recipe gives it."
        )
    if not slots_of(table) and any(str(name).endswith("_phrase") for name in table.columns):
        raise ValueError(
            f"{user} needs the columns SLOT_position, which tables of release 0.1.0 lack. "
            "Extract the table again: its rows keep their row_id."
        )


class Locator:
    """Looks for a table's rows in one chunk after another.

    Ids may repeat, so a row may be returned again from a later chunk, if it fits better there.
    """

    def __init__(self, table: pd.DataFrame, user: str) -> None:
        check_table(table, user)
        self.slots = slots_of(table)
        self._table = table
        names = ["position", *(f"{slot}_position" for slot in self.slots)]
        positions = table[names].to_numpy(dtype=float, na_value=np.nan)
        self._positions = np.nan_to_num(positions).astype(np.int64)
        self._lines = table["text"].tolist() if "text" in table else [None] * len(table)
        self._folders, self._rows = [], defaultdict(list)
        ids = zip(table["document"].tolist(), table["sent_id"].tolist(), strict=True)
        for row, (document, sent_id) in enumerate(ids):
            name, folders = plain_name(document, sent_id)
            self._folders.append(folders)
            self._rows[name].append(row)
        self._ids = pa.array({sent_id for _, sent_id in self._rows}, STRING)
        self._fit = np.zeros(len(table), dtype=int)

    @property
    def found(self) -> np.ndarray:
        return self._fit > 0

    def describe_missing(self) -> str:
        row = self._table.iloc[int(np.argmin(self.found))]
        return (
            f"{(~self.found).sum()} of the {len(self.found)} rows are not in the corpus, such as "
            f"word {row['position']} of sentence {row['sent_id']} in {row['document']}. Was the "
            "table made from these very files?"
        )

    def locate(self, chunk: Chunk) -> Located | None:
        """Return the rows in a chunk, whose trees are in UD's labels, or None if it has none."""
        rows, sentences = self._claim(chunk)
        if not len(rows):
            return None
        distinct, place = np.unique(sentences, return_inverse=True)
        excerpt = Excerpt.of(distinct, chunk, chunk, ())
        trees, starts = Trees(excerpt, excerpt.chunk), excerpt.chunk.starts[place]
        positions = self._positions[rows]
        top, *words = np.where(positions > 0, starts[:, None] + positions - 1, ABSENT).T
        heads = dict(zip(self.slots, words, strict=True))

        phrases, markers = {}, [(np.zeros(0, int), np.zeros(0, int))]
        for slot, head in heads.items():
            filled = np.flatnonzero(head != ABSENT)
            phrases[slot] = filled, head[filled]
            if f"{slot}_phrase" in self._table or f"{slot}_length" in self._table:
                others = [other[filled] for other in [top, *words]]
                is_clause = not self.is_noun_phrase(slot)
                found = phrases_of(trees, head[filled], others, is_clause)
                phrases[slot] = filled[found.words[0]], found.words[1]
                markers.append((filled[found.markers[0]], found.markers[1]))
        owners, marks = map(np.concatenate, zip(*markers, strict=True))
        shift = chunk.starts[sentences] - starts
        return Located(rows, trees, shift, top, heads, phrases, (owners, marks))

    def is_noun_phrase(self, slot: str) -> bool:
        return f"{slot}_pronominal" in self._table

    def _claim(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows that fit a sentence of this chunk better than any before, and which."""
        candidates = chunk.notes.may_have_ids(self._ids, chunk.n_sentences)
        records = chunk.notes.records(candidates, ["sent_id", "document"])
        pairs = []
        for sentence, record in zip(candidates.tolist(), records, strict=True):
            name, folders = plain_name(record["document"], record["sent_id"])
            for row in self._rows.get(name, ()):
                pairs.append((row, sentence, 1 + (folders == self._folders[row])))
        rows, sentences, fits = np.array(pairs, dtype=np.int64).reshape(-1, 3).T
        lengths, positions = np.diff(chunk.starts)[sentences], self._positions[rows]
        inside = (positions[:, 0] > 0) & (positions.max(axis=1) <= lengths)
        rows, sentences, fits = rows[inside], sentences[inside], fits[inside]

        words = chunk.starts[sentences] + self._positions[rows, 0] - 1
        lines, forms = chunk.concordance(words).to_pylist(), chunk["form"].take(words).strings()
        for pair, (row, line, form) in enumerate(zip(rows.tolist(), lines, forms, strict=True)):
            stated = self._lines[row]
            if stated == line:
                fits[pair] += 2
            elif (
                isinstance(stated, str)
                and "[" in stated
                and f"[{form}]".lower() not in stated.lower()
            ):
                fits[pair] = 0  # Another text, which happens to have the same ids.
        best = np.lexsort((-fits, rows))
        best = best[np.unique(rows[best], return_index=True)[1]]
        best = best[fits[best] > self._fit[rows[best]]]
        self._fit[rows[best]] = fits[best]
        return rows[best], sentences[best]
