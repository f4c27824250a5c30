"""Each level's propensity, where it is all but absent, and which columns are to blame."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from skcausal_ling.effects._basis import Basis
from skcausal_ling.effects._outcome_model import FoldBlends, Training
from skcausal_ling.effects._study import Columns, Study
from skcausal_ling.effects._variable import Variable
from skcausal_ling.learners import Design, RidgeLogisticClassifier, Table, fit_glm, indicators

POOR_OVERLAP = 0.05  # share of rows without support
_SAMPLE = 20_000  # cells; enough for a diagnosis
_WORDS = 75  # of each column
_PENALTY = {"intercept": 1e-4, "main": 0.5, "bend": 5.0, "word": 1.0}


def propensities(
    study: Study, variable: Variable, held: Columns, basis: Basis | None
) -> np.ndarray:
    """(cells, pools): the probability of each pool of levels, given the columns ``held`` fixed.

    A user's model is cross-fitted, since its weights enter the estimate. The default serves only
    the diagnostics and the overlap population, so one logistic model will do.
    """
    cells, n_pools = study.cells, variable.pool.max() + 1
    pools, counts = variable.pool[variable.level], cells.counts * variable.observed
    shares = np.bincount(pools, study.population(variable.observed), n_pools)
    if not held or n_pools == 1:
        return np.tile(shares / shares.sum(), (len(cells), 1))
    model = study.propensity_model
    if model is None and basis is not None:
        return _logistic(basis, variable.name, pools, n_pools, counts).clip(1e-12)
    learners = {"model": model or RidgeLogisticClassifier(flexible=False, alpha=1e-6)}
    weights = study.training_weights(variable.observed[cells.of_row])
    data = Training(study.select(held), pools[cells.of_row], n_pools, weights, study.groups)
    can_fold = study.robust and all(weights[train].any() for train, _ in study.splits)
    fit_all = FoldBlends.cross_fit if can_fold else FoldBlends.in_sample
    return fit_all(learners, data, study.splits, study.seed).heldout[cells.rows].clip(1e-12)


def _logistic(
    basis: Basis, name: Hashable, pools: np.ndarray, n_pools: int, counts: np.ndarray
) -> np.ndarray:
    """Regress the pools on the other columns' main terms, bends and commonest words."""
    others = basis.owners[:, 0] != basis.names.index(name)
    kinds, n_dense = basis.kinds[: len(others)], len(basis.dense) - 1
    terms = np.flatnonzero(others & np.isin(kinds, list(_PENALTY)))
    words = terms[terms >= n_dense]
    commonest = [k for own in basis.word_terms.values() for k in words[words >= own.start][:_WORDS]]
    terms, words = terms[terms < n_dense], np.unique(commonest).astype(np.intp)
    dense = basis.dense[1 + terms].T
    columns = basis.design.sparse[:, words - n_dense] if len(words) else None
    # Large tables are thinned in proportion to the cells' rows.
    step = counts.sum() / _SAMPLE if len(counts) > _SAMPLE else 0
    counts = np.diff(np.cumsum(counts) // step, prepend=0) * step if step else counts
    used, is_binary = np.flatnonzero(counts), n_pools == 2
    fit = fit_glm(
        Design(dense[used], None if columns is None else columns[used]),
        pools[used] if is_binary else np.eye(n_pools)[pools[used]],
        counts[used],
        family="binomial" if is_binary else "multinomial",
        penalty=np.array([_PENALTY[kind] for kind in kinds[np.append(terms, words)]]),
        tol=0.5,
    )
    eta = dense @ fit.coef[: len(terms)].astype(dense.dtype)
    eta = eta if columns is None else eta + columns @ fit.coef[len(terms) :]
    return softmax(np.column_stack([0 * eta, eta]) if is_binary else eta, axis=1)


class Support:
    """For each pool of a variable's levels, among some cells: where it is all but absent."""

    def __init__(
        self,
        g: np.ndarray,
        pools: np.ndarray,
        population: np.ndarray,
        counts: np.ndarray,
        held: Table,
    ) -> None:
        self._g, self._weights, self._held = g, population / population.sum(), held
        self._shares = np.bincount(pools, self._weights, g.shape[1])
        squares = self._weights**2 / counts
        n = max(1 / squares.sum(), 10)
        # The bound of Gruber et al. (2022), or half the level's share if that is less.
        self.floor = np.minimum(5 / np.sqrt(n) / np.log(n), self._shares / 2).clip(1e-12)
        self._effective_rows = 1 / (squares @ (1 / np.maximum(g, self.floor)))
        # A level that is rare everywhere is short of rows, not of overlap.
        self._absent = g < np.minimum(0.01, self._shares / 10)

    def describe(self, pools: list[int]) -> dict[str, object]:
        """Diagnostics for a comparison of these levels."""
        unsupported = self._weights @ self._absent[:, pools].any(axis=1)
        return self._diagnostics(unsupported, self._effective_rows[pools].min(), pools)

    def describe_curve(self, h: np.ndarray) -> dict[str, object]:
        """Diagnostics for a curve: those of its pools of values, averaged with the weights h."""
        unsupported = self._weights @ self._absent @ h
        effective_rows = 1 / (h**2 @ (1 / self._effective_rows))
        return self._diagnostics(unsupported, effective_rows, list(np.flatnonzero(h)))

    def _diagnostics(self, unsupported: float, rows: float, pools: list[int]) -> dict[str, object]:
        poor = bool(unsupported > POOR_OVERLAP)
        return {
            "poor_overlap": poor,
            "unsupported": unsupported,
            "effective_rows": rows,
            "overlap_limited_by": ", ".join(map(str, self._culprits(pools))) if poor else "",
        }

    def _culprits(self, pools: list[int]) -> list[Hashable]:
        """Up to three columns that best tell where these levels are absent."""
        blame = self._explained[:, pools] @ (self._weights @ self._absent[:, pools] + 1e-6)
        worst = np.argsort(-blame, kind="stable")[:3]
        return [self._held.columns[j].name for j in worst if blame[j] >= blame.max() / 3]

    @cached_property
    def _explained(self) -> np.ndarray:
        """(columns, pools): the adjusted share of the log propensity's variance that lies between
        the column's values."""
        used = np.flatnonzero(self._weights)
        used = used[:: len(used) // _SAMPLE + 1]
        weights, n = self._weights[used] / self._weights[used].sum(), len(used)
        centred = np.log(np.maximum(self._g[used], self._shares / 100 + 1e-12))
        centred -= weights @ centred
        total, shares = np.maximum(weights @ centred**2, 1e-300), []
        for column, values in zip(self._held.columns, self._held.values[used].T, strict=True):
            if column.is_numeric and not np.isnan(values).all():
                values = np.searchsorted(np.nanquantile(values, np.linspace(0, 1, 21)), values)
            codes, distinct = pd.factorize(values, use_na_sentinel=False)
            sums = indicators(codes, len(distinct), weights).T @ centred
            share = (1 / np.bincount(codes, weights)) @ sums**2 / total
            shares.append(1 - (1 - share) * (n - 1) / max(n - len(distinct), 1))
        return np.maximum(shares, 0)
