"""A factor's levels, each against another, averaged over all rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from skcausal_ling.effects._estimands.overlap import overlap_means
from skcausal_ling.effects._inference import stack
from skcausal_ling.effects._inquiry import Inquiry
from skcausal_ling.effects._notes import Note
from skcausal_ling.effects._results import Item, Result
from skcausal_ling.effects._targeting import Targeted

Pair = tuple[int, int]  # the places of a level and of its reference
_ALL_PAIRS_LEVELS = 8  # with more, only comparisons with the reference get an overlap effect


def against_reference(inquiry: Inquiry) -> Result:
    result, reference, n = inquiry.blank_result(), _reference(inquiry), len(inquiry.levels)
    pairs = [(k, reference) for k in range(n) if k != reference]
    if inquiry.obstacle:
        labels = inquiry.variable.labels
        return replace(result, items=[Item("level", labels[a], labels[b]) for a, b in pairs])
    targeted = inquiry.level_means(_against(inquiry).T)
    result.items = [_compare(inquiry, targeted, pair) for pair in pairs]
    found = np.array([item.estimates is not None for item in result.items])
    if not found.any():
        return result
    effects = [means.map(_against(inquiry)[found]) for means in targeted.means]
    if inquiry.options.estimand == "overlap":
        each = [
            [item.effect(e, "difference") for e in item.estimates or ()] for item in result.items
        ]
        effects = [stack(parts) for parts in zip(*filter(None, each), strict=True)]
    lost = np.where(np.insert(found, reference, True), 0, np.nan)
    result.means = [replace(means, values=means.values + lost) for means in targeted.means]
    return replace(result, test=inquiry.joint_test(effects))


def compare_levels(inquiry: Inquiry, pairs: list[Pair]) -> list[Item]:
    if inquiry.obstacle:
        return [Item("level", *(inquiry.variable.labels[k] for k in pair)) for pair in pairs]
    targeted = inquiry.level_means(_against(inquiry).T)
    return [_compare(inquiry, targeted, pair).compact() for pair in pairs]


def _reference(inquiry: Inquiry) -> int:
    return inquiry.variable.place(inquiry.study.roles.reference[inquiry.name])


def _against(inquiry: Inquiry) -> np.ndarray:
    """The contrast of each other level with the reference."""
    contrasts = np.delete(np.eye(len(inquiry.levels)), _reference(inquiry), axis=0)
    contrasts[:, _reference(inquiry)] = -1
    return contrasts


def _compare(inquiry: Inquiry, targeted: Targeted, pair: Pair) -> Item:
    labels = inquiry.variable.labels[pair[0]], inquiry.variable.labels[pair[1]]
    n_levels = len(inquiry.levels)
    if not inquiry.levels["n_rows"].to_numpy()[list(pair)].all():
        return Item("level", *labels, notes=(Note("absent"),))
    diagnostics = inquiry.support.describe(list(pair))
    places = inquiry.places[np.isin(inquiry.level, pair)]
    find = inquiry.study.identification.by_one
    if n_levels > 2 and (cause := find(inquiry.name, inquiry.held, places)):
        return Item("level", *labels, notes=(Note("determined", cause),), diagnostics=diagnostics)
    item = inquiry.comparison("level", labels, targeted, pair)
    is_main = inquiry.options.estimand == "overlap"
    if is_main or n_levels <= _ALL_PAIRS_LEVELS or _reference(inquiry) in pair:
        shared = inquiry.comparison("level", labels, overlap_means(inquiry, pair), [0, 1])
        item = replace(shared if is_main else item, overlap=shared.estimates)
    weak = [note for k in pair for note in inquiry.weakness(k)]
    return replace(item, notes=(*weak, *item.notes), diagnostics=diagnostics)
