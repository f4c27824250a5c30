"""The terms of a regression on a mixed table."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from skcausal_ling.learners._design import Design, indicators
from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._numbers import NumberScale

MANY_LEVELS = 8  # above this, a factor's levels are shrunk together and do not interact
INTERCEPT, MAIN, BENDS, PAIRS = range(4)  # blocks of terms; each many-level factor adds one
_COUPLED_LEVELS = 60  # see Design: penalties need no more exact a count of parameters


class Terms:
    """An intercept, main terms, bends in the numbers, products of main terms, and many levels.

    Attributes
    ----------
    blocks : int array
        Each term's block. Terms in a block share one penalty.
    sources : int array of shape (n_terms, 2)
        The columns that each term is made from; -1 for none.
    pairs : int array of shape (n_pairs, 2)
        The main terms that are multiplied. `interact` sets them.
    """

    def __init__(self, table: Table, weights: np.ndarray, flexible: bool = True) -> None:
        self.columns = table.columns
        self.scales: dict[int, NumberScale] = {}
        self.knots: dict[int, np.ndarray] = {}
        for j, column in enumerate(table.columns):
            if column.is_numeric:
                values = table.values[:, j]
                scale = self.scales[j] = NumberScale.learn(values, weights, flexible and None)
                self.knots[j] = _knots(scale, values, weights) if flexible else np.empty(0)
        self.wide = [j for j, column in enumerate(table.columns) if column.known > MANY_LEVELS]
        sizes = [
            1 + column.has_missing
            if column.is_numeric
            else (column.known - 1) * (j not in self.wide)
            for j, column in enumerate(table.columns)
        ]
        self.owners = np.repeat(np.arange(len(sizes)), sizes)  # the column of each main term
        self.interact(np.arange(0))

    def interact(self, main: np.ndarray) -> None:
        """Have the products of these main terms, where they belong to different columns."""
        pairs = np.sort(main)[np.transpose(np.triu_indices(len(main), 1))]
        self.pairs = pairs[self.owners[pairs[:, 0]] != self.owners[pairs[:, 1]]]
        bends = [j for j, knots in self.knots.items() for _ in knots]
        levels = [self.columns[j].known for j in self.wide]
        sizes = [1, len(self.owners), len(bends), len(self.pairs), *levels]
        self.blocks = np.repeat(np.arange(len(sizes)), sizes)
        self.sources = np.full((len(self.blocks), 2), -1)
        self.sources[self.blocks == PAIRS] = self.owners[self.pairs]
        singles: list[Any] = [[-1], self.owners, bends, np.repeat(self.wide, levels)]
        self.sources[self.blocks != PAIRS, 0] = np.concatenate(singles)

    def design(self, table: Table, dtype: type = float) -> Design:
        """The terms' values in each row."""
        dense: np.ndarray = np.ones((int(np.sum(self.blocks <= PAIRS)), len(table)), dtype)
        singles = np.where(self.blocks < PAIRS, self.sources[:, 0], -1)
        for j, values in enumerate(table.values.T):
            if j not in self.wide:
                dense[np.flatnonzero(singles == j)] = np.vstack(self._of_column(j, values))
        for term, (a, b) in enumerate(self.pairs + 1, len(dense) - len(self.pairs)):
            np.multiply(dense[a], dense[b], out=dense[term])
        levels = [indicators(table.values[:, j], self.columns[j].known) for j in self.wide]
        return Design(dense.T, sparse.hstack(levels) if levels else None, _COUPLED_LEVELS)

    def predict(self, table: Table, coef: np.ndarray) -> np.ndarray:
        """``design(table) @ coef``, for a (terms, outputs) ``coef``, without forming the pairs."""
        eta = np.tile(coef[0], (len(table), 1))
        for j, values in enumerate(table.values.T):
            eta += self._alone(j, values, coef)
        if len(self.pairs):
            main = self._interacting(table)
            for k, products in enumerate(self._products(coef)):
                eta[:, k] += np.einsum("ij,ij->j", products @ main, main) / 2
        return eta

    def change(self, table: Table, coef: np.ndarray, j: int, values: np.ndarray) -> np.ndarray:
        """What setting column ``j`` to each value adds to `predict`: (rows, values, outputs)."""
        now = table.values[:, j]
        change = self._alone(j, values, coef) - self._alone(j, now, coef)[:, None]
        used = np.unique(self.pairs)
        own = self.owners[used] == j
        if own.any():
            main = self._interacting(table)
            new = self._of_column(j, values)[0][used[own] - np.argmax(self.owners == j)]
            for k, products in enumerate(self._products(coef)):
                slopes = products[own] @ main
                change[:, :, k] += slopes.T @ new - (slopes * main[own]).sum(axis=0)[:, None]
        return change

    def _of_column(self, j: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The main terms and the bends of a column without many levels, a row for each term."""
        if j not in self.scales:
            main = values == np.arange(1.0, self.columns[j].known)[:, None]
            return main.astype(float), np.empty((0, len(values)))
        scores = self.scales[j].sign * self.scales[j](values)
        main = np.array([scores, np.isnan(values)] if self.columns[j].has_missing else [scores])
        # A V and not a hinge, so that a number with no longer tail may be negated too.
        return main, np.abs(scores - self.knots[j][:, None]) / 2

    def _alone(self, j: int, values: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """The part of the prediction that depends on column ``j`` and no other."""
        own = coef[(self.sources[:, 0] == j) & (self.blocks != PAIRS)]
        if j in self.scales:
            return np.vstack(self._of_column(j, values)).T @ own
        zero = np.zeros((1, coef.shape[1]))  # for unseen levels, and for a reference level
        by_level = np.concatenate([own, zero] if j in self.wide else [zero, own, zero])
        return by_level.take(values.astype(np.intp), axis=0, mode="clip")

    def _interacting(self, table: Table) -> np.ndarray:
        """The main terms that are in some pair, a row for each."""
        used = np.unique(self.pairs)
        columns = np.unique(self.owners[used])
        main = np.vstack([self._of_column(j, table.values[:, j])[0] for j in columns])
        return main[np.searchsorted(np.flatnonzero(np.isin(self.owners, columns)), used)]

    def _products(self, coef: np.ndarray) -> np.ndarray:
        """The pairs' coefficients, as a symmetric matrix over those terms for each output."""
        used = np.unique(self.pairs)
        a, b = np.searchsorted(used, self.pairs).T
        products = np.zeros((coef.shape[1], len(used), len(used)))
        products[:, a, b] = products[:, b, a] = coef[self.blocks == PAIRS].T
        return products


def _knots(scale: NumberScale, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Where a number's scores may bend: at four quantiles, further out on a long tail."""
    seen = ~np.isnan(values)
    if not seen.any():
        return np.empty(0)
    scores = scale.sign * scale(values[seen])
    order = np.argsort(scores)
    shares = np.cumsum(weights[seen][order]) / weights[seen].sum()
    at = np.array([0.15, 0.4, 0.6, 0.85] if scale.shift is None else [0.2, 0.5, 0.8, 0.93])
    below, above = (scores[order[np.searchsorted(shares, at + gap)]] for gap in (-1e-9, 1e-9))
    knots = np.unique((below + above) / 2)
    return knots[(knots > scores.min()) & (knots < scores.max())]
