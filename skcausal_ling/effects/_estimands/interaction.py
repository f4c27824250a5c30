"""Two variables set together: does the effect of one change with the other?"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import linalg

from skcausal_ling.effects._features import MAX_INTERACTING_LEVELS
from skcausal_ling.effects._inference import Estimates
from skcausal_ling.effects._inquiry import Inquiry
from skcausal_ling.effects._notes import Note
from skcausal_ling.effects._results import Item
from skcausal_ling.effects._setting import Setting
from skcausal_ling.effects._targeting import Targeted

MAX_PAIRS = 2000


@dataclass(frozen=True)
class Axis:
    """The values at which one of the two variables is set."""

    inquiry: Inquiry
    encoded: np.ndarray
    labels: list
    reference: int

    @classmethod
    def of(cls, inquiry: Inquiry, with_middle: bool = False) -> Axis:
        """A factor's levels, or a number's low and high value."""
        variable, roles = inquiry.variable, inquiry.study.roles
        if variable.is_curve:
            values = variable.typical if with_middle else variable.typical[[0, -1]]
            return cls(inquiry, values, roles.to_values(variable.name, values).tolist(), 0)
        reference = variable.place(roles.reference[variable.name])
        return cls(inquiry, variable.encoded, variable.labels, reference)

    @property
    def obstacle(self) -> str:
        """Why the variable can enter no interaction, if so."""
        if self.inquiry.obstacle:
            return f"The effect of {self.inquiry.name!r} is {self.inquiry.obstacle}."
        if len(self.labels) > MAX_INTERACTING_LEVELS:
            return (
                f"{self.inquiry.name!r} has {len(self.labels):,} levels, too many for an "
                "interaction. Merge them into classes, or see its preferences()."
            )
        return ""


def interaction(a: Axis, b: Axis) -> Iterator[tuple[list[Item], list[Estimates]]]:
    """For each of ``a``'s contrasts: its item at each value of ``b``, and each response's pairs of
    means side by side, for those items that have them."""
    occurs = _occurring(a, b)
    if obstacle := a.obstacle or b.obstacle:
        raise ValueError(obstacle)
    if not _beyond_additive(occurs).size:
        raise ValueError(
            f"The data cannot identify the interaction of {a.inquiry.name!r} and "
            f"{b.inquiry.name!r}: too few combinations of their values occur."
        )
    targeted = _means(a, b)
    kind, n = "range" if a.inquiry.variable.is_curve else "level", len(a.labels)
    for k in (k for k in range(n) if k != a.reference):
        labels, items = (a.labels[k], a.labels[a.reference]), []
        found: list[int] = []
        for row, cells in enumerate(occurs):
            places = [row * n + k, row * n + a.reference]
            item = Item(kind, *labels, notes=(Note("absent"),))
            if cells[k] and cells[a.reference]:
                item, found = a.inquiry.comparison(kind, labels, targeted, places), found + places
            items.append(item.compact())
        yield items, [means.select(found).compact() for means in targeted.means]


def screen(axes: list[Axis]) -> Iterator[tuple[Hashable, Hashable, int, float, float]]:
    """For each pair, the degrees of freedom, F and p for its effects adding up."""
    order = {axis.inquiry.name: k for k, axis in enumerate(axes)}
    if len(axes) * (len(axes) - 1) > 2 * MAX_PAIRS:
        raise ValueError(
            f"{len(axes)} variables make over {MAX_PAIRS:,} pairs. Name some in `variables`."
        )
    # Fixing a column costs a pass of the outcome model for each value, and varying one far less.
    for b, a in combinations(sorted(axes, key=lambda axis: len(axis.labels)), 2):
        names = sorted([a.inquiry.name, b.inquiry.name], key=order.__getitem__)
        if a.obstacle or b.obstacle or not (tested := _beyond_additive(_occurring(a, b))).size:
            yield names[0], names[1], 0, np.nan, np.nan
            continue
        targeted = _means(a, b)
        yield names[0], names[1], *a.inquiry.joint_test([m.map(tested) for m in targeted.means])


def _means(a: Axis, b: Axis) -> Targeted:
    study, names = a.inquiry.study, (a.inquiry.name, b.inquiry.name)
    targeter = study.targeter(study.columns_for(*names))
    if targeter.basis and not targeter.basis.has_pairs(*names):
        targeter = study.targeter(study.columns_for(*names), focus=names)
    population = study.population(a.inquiry.variable.observed & b.inquiry.variable.observed)
    settings = [Setting(names[0], a.encoded, {names[1]: value}) for value in b.encoded]
    return targeter.estimate(settings, population)


def _occurring(a: Axis, b: Axis) -> np.ndarray:
    """(b's values, a's values): which combinations the data speak of.

    A factor's level speaks of a number if the number varies among its rows.
    """
    first, second = a.inquiry.variable, b.inquiry.variable
    both = first.observed & second.observed
    occurs = np.zeros((len(second.labels), len(first.labels)), dtype=bool)
    occurs[second.level[both], first.level[both]] = True
    if first.is_curve:
        occurs = np.repeat(occurs.sum(axis=1, keepdims=True) > 1, len(a.labels), axis=1)
    if second.is_curve:
        occurs = np.repeat(occurs.sum(axis=0, keepdims=True) > 1, len(b.labels), axis=0)
    return occurs


def _beyond_additive(occurs: np.ndarray) -> np.ndarray:
    """The contrasts of the occurring combinations that are zero if the two effects add up."""
    rows, columns = np.nonzero(occurs)
    if not len(rows):
        return np.empty((0, occurs.size))
    additive = np.hstack([np.eye(occurs.shape[0])[rows], np.eye(occurs.shape[1])[columns]])
    return linalg.null_space(additive.T).T @ np.eye(occurs.size)[occurs.ravel()]
