"""The columns that this library writes into tables, known by name so that they survive a file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable

import pandas as pd

from skcausal_ling._held_out import CLASS, HELD_OUT, SCALE
from skcausal_ling.roles._quantities import is_quantity

_PHRASE_COLUMNS = ("_phrase", "_length", "_pronominal", "_definite")
_TWINS = (("_length", "_characters"), ("_frequency", "_surprisal"))
_IDS_AND_TEXT = (
    "row_id",
    "reason",
    "speaker",
    "document",
    "sent_id",
    "position",
    "text",
    "coded_by",
)


def phrase_slots(columns: Iterable[Hashable]) -> list[str]:
    """The slots that have most of the columns that describe a noun phrase."""
    stems = (str(n).rpartition("_")[0] for n in columns if str(n).endswith(_PHRASE_COLUMNS))
    return [stem for stem, n_columns in Counter(stems).items() if n_columns >= 3]


def bookkeeping_columns(table: pd.DataFrame) -> list[Hashable]:
    """The ids, positions and running text of a table of occurrences."""
    slots = {"verb", *phrase_slots(table), *table}
    positions = [name for slot in slots if (name := f"{slot}_position") in table]
    known = {*_IDS_AND_TEXT, *(name for name in positions if is_quantity(table[name]))}
    return [name for name in table if name in known or str(name).endswith("_phrase")]


def twins(columns: pd.Index) -> list[tuple[str, str]]:
    """Pairs of columns that measure one thing in two ways, the plainer measure first."""
    stems = dict.fromkeys(str(name).rpartition("_")[0] for name in columns)
    pairs = [(stem + first, stem + second) for stem in stems for first, second in _TWINS]
    return [(first, second) for first, second in pairs if first in columns and second in columns]


def is_extracted(columns: pd.Index) -> bool:
    """Whether two signs of a table of occurrences remain; the user may have deleted columns."""
    slots = phrase_slots(columns)
    signs = [
        bool(slots),
        any(f"{slot}_phrase" in columns for slot in slots),
        "row_id" in columns,
        "position" in columns and ("sent_id" in columns or "text" in columns),
    ]
    return sum(signs) >= 2


def held_out_marks(columns: pd.Index) -> list[Hashable]:
    """The columns that mark the words which had no part in choosing a slot's classes or scale."""
    slots = (str(name).removesuffix(HELD_OUT) for name in columns if str(name).endswith(HELD_OUT))
    return [slot + HELD_OUT for slot in slots if slot + CLASS in columns or slot + SCALE in columns]
