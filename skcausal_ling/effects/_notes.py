"""Why a row of results has no number, or a doubtful one: codes, and their sentences."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

# Each code's status and sentence. A row's status is that of its first note in this order.
_NOTES = {
    "set_aside": ("set_aside", "set aside: the column {reason}"),
    "chosen_by_outcome": (
        "not_tested",
        "not tested: it was chosen by this outcome on these rows. Choose it on half of the words "
        "and estimate on the others, or fix classes beforehand with SemanticClasses",
    ),
    "constant": ("not_identified", "not identified: it never varies"),
    "one_value": ("not_identified", "not identified: one value or one group only"),
    "absent": ("not_identified", "not identified: one of the levels does not occur"),
    "determined": ("not_identified", "not identified: determined by {cause}"),
    "collinear": ("not_identified", "not identified: other terms of the mixed model determine it"),
    "few_rows": ("weak", "weak: {level!r} has {rows:,} row(s)"),
    "few_groups": ("weak", "weak: {level!r} has {rows:,} row(s) in {groups} group(s)"),
    "few_others": ("weak", "weak: only {rows:,} row(s) differ from its commonest value"),
    "outside": ("extrapolated", "extrapolated: the values in the data run from {low} to {high}"),
    "extrapolated": ("extrapolated", "extrapolated: the data hardly tell it apart from {cause}"),
    "suspect": ("ok", "the column {reason}"),
    "model_based": ("ok", "model-based: conditional log odds, from a mixed logistic model"),
}


@dataclass(frozen=True)
class Note:
    code: str
    cause: Iterable[Hashable] = ()  # the columns to blame
    details: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        cause = " and ".join(map(repr, self.cause))
        return _NOTES[self.code][1].format(cause=cause, **self.details)


def describe(notes: Iterable[Note]) -> dict[str, str]:
    """A row's ``status``, ``cause`` and ``note``."""
    ordered = sorted(notes, key=lambda note: list(_NOTES).index(note.code))
    return {
        "status": _NOTES[ordered[0].code][0] if ordered else "ok",
        "cause": ", ".join(dict.fromkeys(str(name) for note in ordered for name in note.cause)),
        "note": "; ".join(dict.fromkeys(map(str, ordered))),
    }
