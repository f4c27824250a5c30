"""A number set to one value against another, or moved from where it is."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from skcausal_ling.effects._inquiry import WEAK_ROWS, Inquiry
from skcausal_ling.effects._notes import Note
from skcausal_ling.effects._results import Item
from skcausal_ling.effects._setting import Setting
from skcausal_ling.roles import format_value

_OUTSIDE = 0.2  # the share of rows that a shift may move beyond the data without a note


def compare_values(inquiry: Inquiry, pair: np.ndarray) -> Item:
    """Every row at one value, against every row at another. No working model comes between."""
    labels = inquiry.study.roles.to_values(inquiry.name, pair).tolist()
    settings = [Setting(inquiry.name, np.array(pair, dtype=float))]
    return _compare(inquiry, "range", labels, settings, settings[0].values[:, None])


def shift_values(inquiry: Inquiry, add: float, multiply: float, label: str) -> Item:
    """Every row at ``multiply * value + add``, against every row as it is."""
    moved = multiply * inquiry.cells.column(inquiry.name)[1] + add
    settings = [Setting(fixed={inquiry.name: moved}), Setting()]
    return _compare(inquiry, "shift", [label, "as observed"], settings, moved[None])


def _compare(
    inquiry: Inquiry, kind: str, labels: list, settings: list[Setting], values: np.ndarray
) -> Item:
    """``values`` has a row for each setting that changes the number: its value in each cell."""
    if inquiry.obstacle:
        return Item(kind, *labels)
    targeted = inquiry.targeter.estimate(settings, inquiry.population)
    item = inquiry.comparison(kind, labels, targeted, [0, 1])
    return replace(item, notes=(*item.notes, *_doubts(inquiry, values)))


def _doubts(inquiry: Inquiry, values: np.ndarray) -> list[Note]:
    """Whether the number hardly varies, or is set to values beyond those that it has."""
    observed, notes = inquiry.cells.column(inquiry.name)[1], []
    rows = inquiry.levels["n_rows"]
    if (others := rows.sum() - rows.max()) < WEAK_ROWS:
        notes.append(Note("few_others", (), {"rows": others}))
    ends = np.nanmin(observed), np.nanmax(observed)
    if (
        ((values < ends[0]) | (values > ends[1])).any(axis=0) * inquiry.population
    ).sum() > _OUTSIDE:
        low, high = map(format_value, inquiry.study.roles.to_values(inquiry.name, ends))
        notes.append(Note("outside", (), {"low": low, "high": high}))
    return notes
