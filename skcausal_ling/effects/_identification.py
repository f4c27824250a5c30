"""Variables and pairs of levels that the other columns leave no room to compare."""

from __future__ import annotations

from itertools import combinations

import numpy as np
import pandas as pd

from skcausal_ling.effects._study import Study, Variable
from skcausal_ling.learners import Table, distinct_rows

_FEW = 5  # rows that must be expected to mix before their not mixing means anything
_FORMULA_ROWS = 5000
_MAX_PAIRED = 40  # columns; more have too many pairs to try


def determined_by(study: Study, variable: Variable, rows: np.ndarray) -> str:
    """Name the columns whose value tells the variable's (pooled) level in all these rows."""
    rows = rows[study.unrepeated[rows]]
    labels = pd.factorize(variable.pool[variable.level[rows]])[0]
    counts = np.bincount(labels)
    if len(rows) - counts.max() < _FEW:
        return ""
    # One counter-example settles a column, and a spread of rows nearly always holds one.
    probe = np.linspace(0, len(rows) - 1, min(len(rows), 2000)).astype(int)
    culprits = []
    for j in variable.adjust:
        column = study.table.values[:, j]
        if _mixes(column[rows[probe]], labels[probe]) or _mixes(column[rows], labels):
            continue
        values, evidence = column[rows], np.arange(len(rows))
        in_ranges = False
        if study.table.columns[j].is_numeric:
            # An exact number that recurs only in copies of one row is no evidence.
            evidence = np.unique(study.patterns[rows], return_index=True)[1]
            # A band, such as abs(z) < 1, gives a level two runs; a few rows could by chance.
            most = len(counts) * (2 if len(rows) - counts.max() >= 2 * _FEW else 1)
            in_ranges = int(np.count_nonzero(np.diff(labels[np.argsort(values)]))) < most
        if in_ranges or _expected_to_mix(values[evidence], labels[evidence]) >= _FEW:
            culprits.append(repr(study.names[j]))
    return " and by ".join(culprits)


def determined_jointly(study: Study, variable: Variable, rows: np.ndarray) -> str:
    """Name columns that give the variable together: as a sum or product, or any two of them."""
    rows = rows[study.unrepeated[rows]]
    sample = study.table.take(rows[:: len(rows) // _FORMULA_ROWS + 1])
    found = _in_formula(sample, variable) or _determining_pair(study.table.take(rows), variable)
    return " and ".join(repr(study.names[j]) for j in found)


def _in_formula(table: Table, variable: Variable) -> list[int]:
    """The numbers of which the variable, or its log, is an exact linear function or quadratic."""
    terms = {j: _terms(table, j) for j in (variable.position, *variable.adjust)}
    targets = terms.pop(variable.position)[:2]
    owners = np.array([j for j, columns in terms.items() for _ in columns])
    if not len(owners) or not targets:
        return []
    design = np.column_stack([column for columns in terms.values() for column in columns])
    # With few distinct rows, enough terms would fit anything.
    if len(distinct_rows(design.T, len(design))[0]) < len(owners) + 2 * _FEW:
        return []
    for target in targets:
        coef = np.linalg.lstsq(design, target, rcond=1e-9)[0]
        if np.std(target - design @ coef) < 1e-3:  # A table may round what it derives.
            return np.unique(owners[np.abs(coef) > 1e-2]).tolist()
    return []


def _terms(table: Table, j: int) -> list[np.ndarray]:
    """A complete, varying number, its log and its square, all standardised."""
    x = table.values[:, j]
    if not (table.columns[j].is_numeric and x.std() > 0):
        return []
    forms = [x, np.log(x) if x.min() > 0 else x, (x - x.mean()) ** 2]
    return [(form - form.mean()) / form.std() for form in forms if form.std() > 0]


def _determining_pair(table: Table, variable: Variable) -> tuple[int, ...]:
    # Copies of one row agree on everything, and are no evidence.
    columns = table.select((variable.position, *variable.adjust)).distinct()[0].values.T
    labels, *others = (pd.factorize(column, use_na_sentinel=False)[0] for column in columns)
    repeating = {
        j: codes
        for j, codes in zip(variable.adjust, others, strict=True)
        if codes.max() < len(codes) / 2
    }
    for i, j in combinations(repeating, 2) if len(repeating) <= _MAX_PAIRED else ():
        both = repeating[i] * len(labels) + repeating[j]
        probe = slice(None, None, len(both) // 500 + 1)
        if _mixes(both[probe], labels[probe]) or _mixes(both, labels):
            continue
        if _expected_to_mix(both, labels) >= 4 * _FEW:
            return i, j
    return ()


def _mixes(values: np.ndarray, labels: np.ndarray) -> bool:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    one_label = np.empty(len(distinct), dtype=labels.dtype)
    one_label[codes] = labels
    return bool((one_label[codes] != labels).any())


def _expected_to_mix(values: np.ndarray, labels: np.ndarray) -> float:
    """How many rows of the rarer labels would share their value with another label by chance."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    shares = np.bincount(labels) / len(labels)
    chance = 1 - shares[labels] ** (np.bincount(codes)[codes] - 1)
    return chance[labels != shares.argmax()].sum()


def separated(g_level: np.ndarray, g_reference: np.ndarray, is_level: np.ndarray) -> bool:
    """Whether the propensities tell two levels' rows apart, bar two rows at most."""
    smaller = min(is_level.sum(), (~is_level).sum())
    score = g_level / np.maximum(g_level + g_reference, 1e-300)
    order = np.lexsort((~is_level, score))  # ties count against separation
    errors = (~is_level).sum() + np.cumsum(np.where(is_level[order], 1, -1))
    return bool(smaller >= 2 * _FEW and errors.min() <= min(2, smaller // 20))
