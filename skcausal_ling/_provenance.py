"""The note by which a table of occurrences remembers its sentences.

It stands in the frame's ``attrs``, so it follows any selection of rows and columns. It is one
string, since pandas copies ``attrs`` at every step and writes them to Parquet as JSON.
"""

import json
from typing import Any

_KEY = "source_sentences"
_COLUMNS = ("document", "sent_id")
# These are left out of all contexts by default, so their sentences give nothing away.
CAUSATIVES = ("doen", "laten")


def note_sentences(table: Any) -> Any:
    """Note the sentences of a frame that names them beside a ``construction``, and return it."""
    if {*_COLUMNS, "construction"} <= set(table.columns):
        labels = table["construction"].dropna().unique()
        if not set(labels) <= set(CAUSATIVES):
            names = [table[name].tolist() for name in _COLUMNS]
            table.attrs[_KEY] = json.dumps(names, default=str)
    return table


def note_of(X: Any) -> str | None:
    """Return the note of a frame or Series, if it has one."""
    return getattr(X, "attrs", {}).get(_KEY)


def read_note(note: str) -> list[list[Any]]:
    """Return the documents and the sentence ids."""
    return json.loads(note)
