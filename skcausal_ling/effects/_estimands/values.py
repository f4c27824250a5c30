"""A number set to one value against another, or moved from where it is."""

from __future__ import annotations

import numpy as np

from skcausal_ling.effects._inquiry import Inquiry
from skcausal_ling.effects._results import Item
from skcausal_ling.effects._setting import Setting


def compare_values(inquiry: Inquiry, pair: np.ndarray) -> Item:
    """Every row at one value, against every row at another. No working model comes between."""
    labels = inquiry.study.roles.to_values(inquiry.name, pair).tolist()
    return _compare(inquiry, "range", labels, [Setting(inquiry.name, np.array(pair, dtype=float))])


def shift_values(inquiry: Inquiry, add: float, multiply: float, label: str) -> Item:
    """Every row at ``multiply * value + add``, against every row as it is."""
    values = inquiry.cells.column(inquiry.name)[1]
    settings = [Setting(fixed={inquiry.name: multiply * values + add}), Setting()]
    return _compare(inquiry, "shift", [label, "as observed"], settings)


def _compare(inquiry: Inquiry, kind: str, labels: list, settings: list[Setting]) -> Item:
    if inquiry.obstacle:
        return Item(kind, *labels)
    targeted = inquiry.targeter.estimate(settings, inquiry.population)
    return inquiry.comparison(kind, labels, targeted, [0, 1])
