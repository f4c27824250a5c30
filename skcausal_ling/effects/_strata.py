"""Comparing the levels of a variable within each verb, or each level of any such factor.

Both models shrink a rare verb towards the average one, and know nothing of a verb that the folds
hold out. Where verbs prefer both a level and an outcome, the two errors line up and bias the
effect. A regression of the residuals on the levels, with an intercept for every verb, finds that
bias. It finds nothing where the weights already balance the levels within each verb.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from skcausal_ling.effects._study import Study, Variable
from skcausal_ling.learners import MANY_LEVELS, distinct_rows

MAX_CELLS = 20_000_000  # rows x pools of levels
_MAX_SWEEPS = 50


def strata_of(study: Study, variable: Variable) -> list[np.ndarray]:
    """The codes of the factors held fixed that have many levels, or each level in one group."""
    if len(study.labels) * (variable.pool.max() + 1) > MAX_CELLS:
        return []
    strata = []
    for j in variable.adjust:
        if n_levels := study.table.columns[j].known:
            codes = study.table.values[:, j].astype(np.intp)
            if n_levels > MANY_LEVELS or _is_nested(codes, n_levels, study):
                strata.append(codes)
    return strata


def _is_nested(codes: np.ndarray, n_levels: int, study: Study) -> bool:
    groups = study.groups
    if groups is None or n_levels < 2:
        return False
    return len(distinct_rows([codes, groups], len(codes))[0]) == n_levels


def within(pools: np.ndarray, n_pools: int, weights: np.ndarray, strata: Sequence) -> np.ndarray:
    """Indicators of the pools, less their weighted means in every stratum."""
    design = np.eye(n_pools)[pools]
    means = []
    for codes in strata:
        shares = weights / np.bincount(codes, weights).clip(1e-300)[codes]
        means.append(sparse.csr_array((shares, (codes, np.arange(len(codes))))))
    for _ in range(_MAX_SWEEPS if len(strata) > 1 else 1):
        moved = 0.0
        for codes, mean in zip(strata, means, strict=True):
            step = mean @ design
            design -= step[codes]
            moved = max(moved, np.abs(step).max())
        if moved < 1e-3:
            break
    return design
