"""A search for competing patterns, in two steps: pick sentences, and make their rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.constructions._excerpts import Excerpt
from skcausal_ling.constructions._labels import COLUMNS, LabelTest
from skcausal_ling.constructions._pattern import (
    ABSENT,
    Matches,
    Pattern,
    candidates,
    holds,
    label_tests,
    match,
)
from skcausal_ling.constructions._phrases import describe, lemmas
from skcausal_ling.constructions._requests import Request
from skcausal_ling.constructions._sequences import NEXT, WordSequence
from skcausal_ling.constructions._trees import Trees, trees_of
from skcausal_ling.corpus import Chunk

Condition = Pattern | Mapping[str, Pattern]
_SENTENCE_COLUMNS = ["speaker", "document", "sent_id"]
_FIXED_COLUMNS = ["row_id", "construction", "reason", *_SENTENCE_COLUMNS, "position", "text"]


class SlotValue(NamedTuple):
    """A column asked for as ``SLOT.Key``."""

    slot: str
    key: str

    @property
    def name(self) -> str:
        return f"{self.slot}_{self.key}"


@dataclass(frozen=True)
class Search:
    """The checked arguments of ``find_occurrences``."""

    constructions: Mapping[str, Pattern]
    phrases: Sequence[str]
    clauses: Sequence[str]
    flags: Mapping[str, Condition]
    exclude: Mapping[str, Condition]
    near_misses: bool
    metadata: Sequence[str]
    columns: Sequence[str]

    def __post_init__(self) -> None:
        if not _maps_to_patterns(self.constructions):
            raise TypeError(
                "constructions must be a dict of labels and patterns, such as "
                f"{{'split': Node(...)}}, or the path of a file; got {self.constructions!r}."
            )
        used = {*self.phrases, *self.clauses, *(value.slot for value in self.values)}
        for name, condition in [*self.flags.items(), *self.exclude.items()]:
            if _maps_to_patterns(condition):
                used.update(condition)
            elif not isinstance(condition, Pattern):
                raise TypeError(f"{name!r} must be a pattern, or a dict of slots and patterns.")
        if unknown := sorted(used - set(self.names)):
            raise ValueError(f"No slot is named {unknown[0]!r}; the patterns have {self.names}.")
        columns = [*_FIXED_COLUMNS, *self.slots, *self.flags, *self.metadata]
        columns += [f"{slot}_position" for slot in self.slots] + [v.name for v in self.values]
        if clashes := [name for name in columns if columns.count(name) > 1]:
            raise ValueError(f"The table already has a column {clashes[0]!r}; use another name.")

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for p in self.constructions.values() for name in p.names))

    @cached_property
    def markers(self) -> list[str]:
        """The named words that only some constructions have."""
        patterns = self.constructions.values()
        return [name for name in self.names if not all(name in p.names for p in patterns)]

    @cached_property
    def slots(self) -> list[str]:
        """The names that get columns. Text must name every word, and so cannot hide a marker."""
        as_text = any(isinstance(p, Request | WordSequence) for p in self.constructions.values())
        hidden = set(self.markers if as_text else ()).difference(self.phrases, self.clauses)
        return [name for name in self.names if not name.startswith("_") and name not in hidden]

    @cached_property
    def values(self) -> list[SlotValue]:
        values = [SlotValue(*str(column).partition(".")[::2]) for column in self.columns]
        if odd := [c for c, value in zip(self.columns, values, strict=True) if not value.key]:
            raise ValueError(f"columns are written SLOT.Key, as 'theme.Number'; got {odd[0]!r}.")
        return values

    @cached_property
    def patterns(self) -> list[Pattern]:
        patterns = list(self.constructions.values())
        for condition in [*self.flags.values(), *self.exclude.values()]:
            patterns += [condition] if isinstance(condition, Pattern) else condition.values()
        return patterns

    @cached_property
    def tests(self) -> list[LabelTest]:
        return list(label_tests(self.patterns))

    @cached_property
    def keys(self) -> set[str]:
        """The features and further columns that are tested or asked for."""
        named = {test.column for test in self.tests} | {value.key for value in self.values}
        return named - set(COLUMNS.values())

    @property
    def needs_parse(self) -> bool:
        is_flat = all(isinstance(pattern, WordSequence) for pattern in self.patterns)
        return not is_flat or bool(self.phrases or self.clauses or self.relations)

    @property
    def relations(self) -> set[str]:
        """The relations that are named literally."""
        listed = (test.wanted for test in self.tests if test.column == "deprel")
        return {name for names in listed if isinstance(names, tuple) for name in names} - {""}

    def excerpt(self, chunk: Chunk) -> Excerpt:
        words = candidates(self.constructions.values(), chunk)
        sentences = np.flatnonzero(np.diff(words.searchsorted(chunk.starts)))
        ud = chunk.as_ud() if self.phrases or self.clauses else chunk
        return Excerpt.of(sentences, chunk, ud, self.keys)

    def tabulate(self, excerpt: Excerpt) -> pa.Table:
        trees, ud = trees_of(excerpt)
        found, labels = self._match(trees)
        reasons, wanted = np.full(len(labels), None), np.arange(len(labels))
        for reason, condition in self.exclude.items():
            is_out = self._satisfied(condition, trees, found.take(wanted))
            reasons[wanted[is_out]], wanted = reason, wanted[~is_out]
        if self.near_misses:
            wanted = np.flatnonzero(pd.notna(reasons))
        found = found.take(wanted)

        columns = {"construction": pa.array(list(self.constructions)).take(labels[wanted])}
        if self.near_misses:
            columns["reason"] = pa.array(reasons[wanted], pa.string())
        for slot in self.slots:
            columns |= self._slot_columns(ud, found, slot)
        for value in self.values:
            column, words = trees.chunk[value.key], found[value.slot]
            strings = column.take(words).array().cast(pa.string())
            is_empty = (words == ABSENT) | np.asarray(pc.equal(strings, ""))
            columns[value.name] = pc.if_else(is_empty, None, strings)
        for name, condition in self.flags.items():
            columns[name] = self._satisfied(condition, trees, found)
        return pa.table(columns | self._source_columns(trees, found))

    def _match(self, trees: Trees) -> tuple[Matches, np.ndarray]:
        """Return one match per top word, with the number of its construction."""
        words = np.arange(len(trees.chunk))
        matches = [match(pattern, trees, words) for pattern in self.constructions.values()]
        labels = np.repeat(np.arange(len(matches)), [len(each.rows) for each in matches])
        found = reduce(Matches.append, matches)
        first = np.unique(found.rows, return_index=True)[1]
        if NEXT in found.slots:
            # As in CWB, a sequence that is only the tail of another is no occurrence of its own.
            ends = np.where(found[NEXT] == ABSENT, ABSENT - found.rows, found[NEXT])[first]
            first = first[np.sort(np.unique(ends, return_index=True)[1])]
        return found.take(first), labels[first]

    def _satisfied(self, condition: Condition, trees: Trees, found: Matches) -> np.ndarray:
        if isinstance(condition, Request):
            return condition.holds_for(trees, found, self.names)
        if isinstance(condition, Pattern):
            return holds(condition, trees, found.rows)
        return np.all([holds(p, trees, found[slot]) for slot, p in condition.items()], axis=0)

    def _slot_columns(self, trees: Trees, found: Matches, slot: str) -> dict[str, pa.Array]:
        filled = found[slot] != ABSENT
        found = found.take(filled)
        columns = {slot: lemmas(trees, found[slot])}
        if slot in self.phrases or slot in self.clauses:
            names = {*self.slots, *self.markers} - {slot}
            others = [found.rows, *(found[name] for name in names)]
            properties = describe(trees, found[slot], others, slot in self.clauses)
            if "bare" in properties:  # No column of a user's has this name.
                columns[f"{slot} is bare"] = properties.pop("bare")
            columns |= {f"{slot}_{name}": values for name, values in properties.items()}
        places = pa.array(np.cumsum(filled) - 1, mask=~filled)
        return {name: pc.take(values, places) for name, values in columns.items()}

    def _source_columns(self, trees: Trees, found: Matches) -> dict[str, pa.Array]:
        chunk, words = trees.chunk, found.rows
        distinct, rows = np.unique(chunk.sentence[words], return_inverse=True)
        keys = [*self.metadata, *_SENTENCE_COLUMNS]
        records = trees.excerpt.records(distinct, keys)
        columns = {
            key: pa.array([record.get(key) for record in records], pa.string()).take(rows)
            for key in keys
        }
        before = trees.sentence_bounds(words)[0].astype(np.int64) - 1
        columns["position"] = words - before
        for slot in self.slots:
            columns[f"{slot}_position"] = pa.array(found[slot] - before, mask=found[slot] == ABSENT)
        return columns | {"text": chunk.concordance(words)}


def _maps_to_patterns(value: object) -> TypeGuard[Mapping[str, Pattern]]:
    parts = list(value.values()) if isinstance(value, Mapping) else []
    return bool(parts) and all(isinstance(part, Pattern) for part in parts)
