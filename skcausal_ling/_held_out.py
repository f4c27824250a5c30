"""Columns that were shaped by the outcome, and the rows on which they may still be tested.

Classes or scales that were chosen for predicting an outcome look significant on the same words
even if they mean nothing. `semantics` marks such columns and `roles` reads the marks. The mark is
in the labels themselves, where no merge, file or assignment loses it. The permission to test is
what can get lost, so a lost note never gives a false result.
"""

import re
from collections.abc import Collection, Hashable, Iterable
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CLASS, SCALE, HELD_OUT = "_class", "_scale", "_held_out"
CHOSEN = " (chosen)"
UNCLASSIFIED = ("unknown", "pronoun", "empty")
_CHOSEN_LABEL = re.compile(rf"\d+: .*{re.escape(CHOSEN)}", re.DOTALL)
_NOTE = "chosen_by_outcome"


def family(word: Any) -> str:
    """The spelling shared by words that may have one vector: *Heer*, *heer* and *heer Jan*."""
    return str(word).strip().lower().partition(" ")[0]


def seen_among(words: Collection[str], fitted: frozenset[str]) -> list[str]:
    """The words whose outcomes a fit has seen.

    *Heer* and *heer* have different rows, and an honest split of the words may part a few such
    pairs. But if most words have a relative among the fitted ones, they were only respelt.
    """
    families = set(map(family, fitted))
    related = [word for word in words if family(word) in families]
    return related if 2 * len(related) > len(words) else [w for w in related if w in fitted]


def note_seen_words(
    table: pd.DataFrame, column: Hashable, source: Hashable, seen: Iterable[str]
) -> None:
    """Note which words in the column ``source`` showed their outcomes to ``column``'s maker."""
    note = {"words": str(source), "seen": " ".join(sorted(set(map(_key, seen))))}
    table.attrs[_NOTE] = table.attrs.get(_NOTE, {}) | {str(column): note}


def unseen_rows(X: pd.DataFrame, column: Hashable, groups: Any = None) -> NDArray | None:
    """Mark the rows on which a column may be tested; None if the outcome had no part in it.

    ``groups`` is a Series or frame beside ``X``, in which the words are looked for too.
    """
    beside = pd.DataFrame(groups).items() if hasattr(groups, "iloc") else ()
    others = {str(name): values for name, values in beside}
    others |= {str(name): values for name, values in X.items() if name != column}
    note = X.attrs.get(_NOTE, {}).get(str(column))
    stem, ending = re.findall(rf"(.*?)({CLASS}|{SCALE}|)\Z", str(column), re.DOTALL)[0]
    is_marked = _has_chosen_labels(X[column]) or (
        ending != CLASS and stem in others and _is_score_of(X[column], others[stem])
    )
    if stem + HELD_OUT in others and (ending or note or is_marked):
        held_out = others[stem + HELD_OUT].isin([True]).to_numpy()
        return held_out & _outside(note, others, len(X)) if note else held_out
    if note:
        return _outside(note, others, len(X))
    return np.zeros(len(X), bool) if is_marked else None


def _outside(note: dict[str, str], columns: dict[str, pd.Series], n_rows: int) -> NDArray:
    seen = set(note["seen"].split())
    if not seen or note["words"] not in columns:
        return np.full(n_rows, not seen)
    codes, words = pd.factorize(columns[note["words"]])
    return np.array([*(_key(word) not in seen for word in words), True])[codes]


def _has_chosen_labels(values: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(values):
        return False
    labels = values.dropna().unique()
    return any(isinstance(label, str) and _CHOSEN_LABEL.fullmatch(label) for label in labels)


def _is_score_of(values: pd.Series, words: pd.Series) -> bool:
    """A number cannot carry a mark, so a scale is known by its name and its one value a word."""
    if not pd.api.types.is_float_dtype(values) or pd.api.types.is_numeric_dtype(words):
        return False
    return bool((values.groupby(words.to_numpy()).nunique() <= 1).all())


def _key(word: Any) -> str:
    return blake2b(str(word).strip().encode(errors="replace"), digest_size=6).hexdigest()
