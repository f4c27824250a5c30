"""The columns and levels that a user's words name."""

import re
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from typing import Any

import pandas as pd

from skcausal_ling.roles import as_list, format_value


def column(table: pd.DataFrame, keyword: str, name: Hashable) -> Hashable:
    """The name, if the table has such a column. ``keyword`` is the argument that gave it."""
    return _pick(name, table.columns, f"{keyword}: the table has no column {name!r}.", "columns")


def columns(table: pd.DataFrame, keyword: str, names: Any) -> list[Hashable]:
    """The named columns. Names may also be joined by commas, unless a column is called so."""
    parts: list[Hashable] = []
    for name in as_list(names):
        is_joined = isinstance(name, str) and name not in table
        parts += filter(None, map(str.strip, str(name).split(","))) if is_joined else [name]
    return as_list([column(table, keyword, part) for part in parts])


def level(values: pd.Series, keyword: str, wanted: Any) -> Any:
    """The value of a column that is ``wanted``, or that this text spells."""
    known = values.dropna().unique().tolist()
    for spell in (str, _spelling):
        for value in known:
            if spell(value) == spell(wanted):
                return value
    return _pick(wanted, known, f"{keyword}: {values.name!r} has no value {wanted!r}.", "values")


def setting(table: pd.DataFrame, keyword: str, text: str, signs: str = "=") -> tuple[Any, str, str]:
    """Split ``COL=VALUE`` at one of the ``signs``, which both sides may hold too."""
    splits = [
        (text[: match.start()].strip(), match[0], text[match.end() :].strip())
        for match in re.finditer(signs, text)
    ]
    if not splits:
        raise ValueError(f"{keyword} takes COLUMN=VALUE, got {text!r}.")
    name, sign, value = next((split for split in splits[::-1] if split[0] in table), splits[0])
    return column(table, keyword, name), sign, value


def _spelling(value: Any) -> str:
    """As `read_table` merges them: 2.0 and 2, New and new, a_b and a b."""
    text = f"{value:.15g}" if isinstance(value, float) else format_value(value)
    return text.lower().replace("_", " ")


def _pick(name: Any, known: Iterable[Any], problem: str, kind: str) -> Any:
    known, text = list(known), str(name).lower()
    if name in known:
        return name
    spellings = {str(item).lower(): item for item in known}
    close = get_close_matches(text, spellings, n=1)
    close += [spelling for spelling in spellings if text and text in spelling]
    if close:
        raise ValueError(f"{problem} Did you mean {spellings[close[0]]!r}?")
    shown = ", ".join(map(str, known[:40])) + ", ..." * (len(known) > 40)
    raise ValueError(f"{problem} Its {kind} are: {shown}.")
