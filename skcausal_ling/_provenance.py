"""The note by which a table of occurrences remembers its sentences: their concordance lines.

It stands in the frame's ``attrs``, so it follows any selection of rows and columns. It is one
string, since pandas copies ``attrs`` at every step and writes them to Parquet as JSON.
"""

import json
import re
from typing import Any, NamedTuple

_KEY = "source_sentences"
# The word in brackets. A line may hold other brackets, so matches may overlap.
_KEYWORD = re.compile(r"(?<!\S)(?=\[(\S.{0,99}?)\](?!\S))")
CAUSATIVES = ("doen", "laten")


class Note(NamedTuple):
    """Concordance lines, and whether their outcome is the choice among ``CAUSATIVES``."""

    lines: str  # as JSON
    is_causative: bool


def keywords(line: Any) -> list[str]:
    """Return what may be the keyword of a concordance line; nothing, if it is no such line."""
    return _KEYWORD.findall(line) if isinstance(line, str) else []


def note_sentences(table: Any) -> Any:
    """Note the concordance lines of a frame, if it has any, and return it."""
    if note := _from_columns(table):
        table.attrs[_KEY] = list(note)
    return table


def note_of(X: Any) -> Note | None:
    """Return the note of a frame or Series, or make it anew from a column ``text``."""
    stored = getattr(X, "attrs", {}).get(_KEY)
    return Note(*stored) if stored else _from_columns(X)


def _from_columns(table: Any) -> Note | None:
    columns = list(getattr(table, "columns", ()))
    if columns.count("text") != 1:
        return None
    lines = [line for line in table["text"].to_list() if isinstance(line, str) and "[" in line]
    if not any(map(keywords, lines)):
        return None
    labels = set(table["construction"].to_list()) if columns.count("construction") == 1 else {None}
    return Note(json.dumps(lines), labels <= set(CAUSATIVES))
