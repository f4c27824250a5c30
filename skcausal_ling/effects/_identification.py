"""Variables that other columns determine, so that nothing can change with those held fixed.

Only exact dependence is looked for here. Where the data merely say little, the imbalance of the
weights shows it.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from skcausal_ling.effects._cells import Cells
from skcausal_ling.learners import MANY_LEVELS, distinct_rows

_FEW = 5  # rows that must be expected to mix before their not mixing means anything
_PROBE, _FORMULA_ROWS = 500, 5000
_MAX_PAIRED = 40  # columns; more have too many pairs to try


class Identification:
    """Each method names the columns, among those ``held`` fixed, that determine the variable
    ``name`` in the cells at the places ``among``."""

    def __init__(self, cells: Cells, between: Mapping[Hashable, set[int]]) -> None:
        self._cells, self._between = cells, between
        self._names = [column.name for column in cells.table.columns]
        self._is_number = np.array([column.is_numeric for column in cells.table.columns])
        codes = [pd.factorize(v, sort=True)[0] + 1 for v in cells.table.values.T]
        self._codes = np.array(codes, dtype=np.int32)

    def by_one(
        self, name: Hashable, held: Collection[Hashable], among: np.ndarray
    ) -> list[Hashable]:
        """A factor determines it if each level has one value of it. A number does so only through
        its order: that no two speakers are of one age says nothing against comparing the sexes."""
        own = self._names.index(name)
        labels, counts = self._codes[own, among], self._cells.counts[among]
        if counts.sum() - np.bincount(labels, counts).max() < _FEW:
            return []
        others = np.array([j for j, n in enumerate(self._names) if n in held and j != own], int)
        # One counter-example settles a column, and a spread of cells nearly always holds one.
        probe = among[:: len(among) // _PROBE + 1]
        found = []
        for j in others[~_mix(self._codes[np.ix_(others, probe)], self._codes[own, probe])]:
            codes = self._codes[j, among]
            if self._is_number[j]:
                in_order = labels[np.unique(codes, return_index=True)[1]]
                is_found = (_is_monotone if self._is_number[own] else _lies_in_ranges)(in_order)
            else:
                is_found = _expected_to_mix(codes, labels, counts) >= _FEW
            if is_found and not _mix(codes[None], labels)[0]:
                found.append(self._names[j])
        return found

    def by_several(
        self, name: Hashable, held: Collection[Hashable], among: np.ndarray
    ) -> list[Hashable]:
        """Numbers of which it is a sum or product, or any two columns of few values."""
        own = self._names.index(name)
        others = [j for j, other in enumerate(self._names) if other in held and j != own]
        found = self._in_formula(own, others, among) or self._by_pair(own, set(others), among)
        return [self._names[j] for j in found]

    def _in_formula(self, own: int, others: list[int], among: np.ndarray) -> list[int]:
        if not self._is_number[own]:
            return []
        values = self._cells.table.values[among[:: len(among) // _FORMULA_ROWS + 1]]
        terms = {j: _forms(values[:, j]) for j in others if self._is_number[j]}
        owners = np.array([j for j, forms in terms.items() for _ in forms])
        targets = _forms(values[:, own])[:2]
        if not len(owners) or not targets:
            return []
        design = np.column_stack([form for forms in terms.values() for form in forms])
        # With few distinct rows, enough terms would fit anything.
        if len(distinct_rows(design.T, len(design))[0]) < len(owners) + 2 * _FEW:
            return []
        coefs = np.linalg.lstsq(design, np.transpose(targets), rcond=1e-9)[0]
        for target, coef in zip(targets, coefs.T, strict=True):
            if np.std(target - design @ coef) < 1e-3:  # A table may round what it derives.
                return np.unique(owners[np.abs(coef) > 1e-2]).tolist()
        return []

    def _by_pair(self, own: int, others: set[int], among: np.ndarray) -> list[int]:
        pairs = np.array([p for p in self._pairs if others.issuperset(p)], int).reshape(-1, 2)
        if not len(pairs):
            return []
        probe = among[:: len(among) // _PROBE + 1]
        # Each column is renumbered within the probe, which keeps a pair's codes small.
        small = np.array([pd.factorize(codes)[0] for codes in self._codes[:, probe]])
        both = small[pairs[:, 0]] * (small.max(axis=1) + 1)[pairs[:, 1], None] + small[pairs[:, 1]]
        labels = self._codes[own, among]
        ways = [self._cells.groups[k][among] for k in self._between.get(self._names[own], ())]
        for pair in pairs[~_mix(both, self._codes[own, probe])]:
            codes = distinct_rows(self._codes[np.ix_(pair, among)], len(among))[1]
            if not _mix(codes[None], labels)[0]:
                # Equal rows are no further evidence, nor are a speaker's for a trait of speakers.
                units = [*ways[:1], codes] if ways else [self._cells.table.distinct()[1][among]]
                first = distinct_rows(units, len(among))[0]
                if _expected_to_mix(codes[first], labels[first], np.ones(len(first))) >= 4 * _FEW:
                    return pair.tolist()
        return []

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        few = np.flatnonzero(~self._is_number | (self._codes.max(axis=1) <= MANY_LEVELS)).tolist()
        return list(combinations(few, 2)) if len(few) <= _MAX_PAIRED else []


def _mix(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row of ``codes``, whether some code occurs with two labels."""
    spans = codes.max(axis=1, initial=0).astype(np.intp) + 1
    places = codes + (np.cumsum(spans) - spans)[:, None]
    one_label = np.empty(spans.sum(), dtype=labels.dtype)
    one_label[places] = labels
    return (one_label[places] != labels).any(axis=1)


def _is_monotone(labels: np.ndarray) -> bool:
    steps = np.diff(labels)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _lies_in_ranges(labels: np.ndarray) -> bool:
    """Whether each label has one run of the values. A band, such as abs(z) < 1, gives a label two
    runs; so could chance, unless the rarer labels have many values."""
    counts = np.unique(labels, return_counts=True)[1]
    runs = np.count_nonzero(np.diff(labels)) + 1
    return bool(runs <= len(counts) * (2 if len(labels) - counts.max() >= 2 * _FEW else 1))


def _forms(x: np.ndarray) -> list[np.ndarray]:
    """A complete, varying number, its log and its square, all standardised."""
    if not x.std() > 0:
        return []
    forms = [x, np.log(x) if x.min() > 0 else x, (x - x.mean()) ** 2]
    return [(form - form.mean()) / form.std() for form in forms if form.std() > 0]


def _expected_to_mix(codes: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> float:
    """How many rows of the rarer labels would share their code with another label by chance."""
    shares = np.bincount(labels, counts) / counts.sum()
    chance = 1 - shares[labels] ** (np.bincount(codes, counts)[codes] - 1).clip(0)
    return counts @ (chance * (labels != shares.argmax()))
