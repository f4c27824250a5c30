"""The terms that the weights balance, each with the prior variance of its coefficient.

A coefficient is how far the outcome model may be off along that term, in log odds. The prior
variances below are the method's only constants.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from itertools import combinations

import numpy as np
from scipy import sparse

from skcausal_ling.effects._cells import Cells
from skcausal_ling.effects._features import (
    MAX_INTERACTING_LEVELS,
    Features,
    LevelFeatures,
    NumberFeatures,
)
from skcausal_ling.effects._setting import Setting
from skcausal_ling.learners import Design, Table, indicators

PRIOR = {
    "group mean": 4.0,
    "intercept": 100.0,
    "main": 4.0,
    "bend": 0.05,
    "pair": 0.2,
    "step": 0.06,
    "step pair": 0.06,
    "triple": 0.04,
    "word": 25.0,  # Shrinking a confounder biases the effect, so words are all but unshrunk.
    "group": 0.05,  # the least; the groups' own variance is estimated
}
PRODUCTS_VARIANCE = 1.3  # of all products together, however many columns there are
MAX_MAIN_TERMS = 1000
_MAX_FURTHER_TERMS = 500
_MAX_WORD_TERMS = 800
_MAX_ENTRIES = 100_000_000  # cells x terms
_PAIRED, _TRIPLED = 100, 24  # how many of the strongest main features are tried in products
_SMOOTH = ("group mean", "intercept", "main", "bend", "pair")


class Basis:
    """The terms of some cells, in the order of `PRIOR`.

    A context term is a product of three features, given by ``parts``; the last feature is the
    constant 1. ``owners`` gives the columns behind each term, padded with -1. The first
    ``n_smooth`` terms, up to the pairs, are those that the conditional fit has as well.
    """

    def __init__(
        self,
        cells: Cells,
        table: Table,
        predictions: np.ndarray,
        priming: Collection[Hashable],
        between: Mapping[Hashable, set[int]],
        focus: Collection[Hashable] = (),
    ) -> None:
        """The levels and products of the ``focus`` columns are sure to be among the terms."""
        self.names = [column.name for column in table.columns]
        self.features: dict[int, Features] = {}
        words, counts = [], cells.counts
        for j, (column, values) in enumerate(zip(table.columns, table.values.T, strict=True)):
            if column.is_numeric:
                self.features[j] = NumberFeatures(values, counts, column.name not in priming)
            elif column.known - column.levels.hasnans <= MAX_INTERACTING_LEVELS:
                self.features[j] = LevelFeatures(column, values, counts)
            else:
                words.append(j)
        kinds = np.array([*(k for f in self.features.values() for k in f.kinds), "intercept"])
        self.column_of = np.array([*(j for j, f in self.features.items() for _ in f.kinds), -1])
        dtype = np.float32 if len(cells) > 20_000 else np.float64
        parts = [f(table.values[:, j]).astype(dtype) for j, f in self.features.items()]
        self.values = np.vstack([*parts, np.ones(len(cells), dtype)])

        main = np.flatnonzero(kinds == "main")
        means, mean_owners = self._group_means(cells, main, priming, between)
        room = min(_MAX_FURTHER_TERMS, _MAX_ENTRIES // len(cells) - len(main) - len(means))
        terms = self._choose(kinds, counts, predictions, room, focus)
        self.first = len(means)  # the place of the first context term
        self.parts = np.array([parts for _, parts in terms])
        # Row 0 is left for the conditional fit, whose terms are then a view of this array.
        self.dense = np.empty((1 + self.first + len(terms), len(cells)), dtype)
        self.dense[1 : 1 + self.first] = np.reshape(means, (-1, len(cells)))
        for row, (a, b, c) in zip(self.dense[1 + self.first :], self.parts, strict=True):
            np.multiply(self.values[a] * self.values[b], self.values[c], out=row)

        labels = ["group mean"] * self.first + [kind for kind, _ in terms]
        owners = [*((j, -1, -1) for j in mean_owners), *self.column_of[self.parts]]
        blocks, self.word_terms = [], {}
        self.intercepts = [_intercepts(way, counts) for way in cells.groups]
        for j, n_levels in _word_levels(table, words, counts, self.intercepts, focus).items():
            self.word_terms[j] = slice(len(labels), len(labels) + n_levels)
            blocks.append(indicators(table.values[:, j].astype(np.intp), n_levels))
            labels += ["word"] * n_levels
            owners += [(j, -1, -1)] * n_levels
        labels += ["group"] * sum(block.shape[1] for block in self.intercepts)
        blocks += self.intercepts
        self.design = Design(self.dense[1:].T, sparse.hstack(blocks, "csr") if blocks else None)
        self.kinds, self.owners = np.array(labels), np.array(owners)
        self.n_smooth = np.isin(self.kinds, _SMOOTH).sum()
        self.prior = self._prior(counts)

    def main_terms(self, name: Hashable) -> np.ndarray:
        """The places of a column's main terms, but for the one that marks missing values."""
        j = self.names.index(name)
        own = (self.owners[:, 0] == j) & (self.kinds[: len(self.owners)] == "main")
        return np.flatnonzero(own)[: self.features[j].n_known if j in self.features else 0]

    def has_levels(self, name: Hashable, n_levels: int) -> bool:
        """Whether a column has a term for each of its levels."""
        own = self.word_terms.get(self.names.index(name))
        return own is None or own.stop - own.start >= n_levels

    def has_pairs(self, a: Hashable, b: Hashable) -> bool:
        """Whether every product of two columns' main terms is among the terms."""
        columns = sorted([self.names.index(a), self.names.index(b)])
        pairs = np.sort(self.owners[np.flatnonzero(self.kinds == "pair"), :2], axis=1)
        sizes = [self.features[j].kinds.count("main") for j in columns]
        return (pairs == columns).all(axis=1).sum() == np.prod(sizes)

    def _group_means(
        self,
        cells: Cells,
        main: np.ndarray,
        priming: Collection[Hashable],
        between: Mapping[Hashable, set[int]],
    ) -> tuple[list[np.ndarray], list[int]]:
        """Each group's mean of every main feature that varies within groups (Mundlak 1978).

        Without them, a habit that sways both a speaker's contexts and choices is taken for an
        effect. A small group's mean says less about its habit, and is shrunk as if the group had
        three more rows at the overall mean. A priming column's mean is the group's outcome.
        """
        means, owners = [], []
        for place, way in enumerate(cells.groups):
            sizes = np.bincount(way, cells.counts)
            for f in main if sizes.max() > 1 else ():
                name = self.names[self.column_of[f]]
                if name not in priming and place not in between.get(name, ()):
                    totals = np.bincount(way, cells.counts * self.values[f])
                    means.append(
                        (totals / (sizes + 3) * (sizes > 1)).astype(self.values.dtype)[way]
                    )
                    owners.append(self.column_of[f])
        return means, owners

    def _choose(
        self,
        kinds: np.ndarray,
        counts: np.ndarray,
        predictions: np.ndarray,
        room: int,
        focus: Collection[Hashable],
    ) -> list[tuple[str, tuple[int, ...]]]:
        """Every main term, and as many others as there is ``room`` for.

        Bends come first, then pairs, steps, and the rest. Within each, features that go with
        the ``predictions`` come first: variables that matter are the likeliest to interact.
        """
        one, shares = len(kinds) - 1, counts / counts.sum()
        centred = (predictions - shares @ predictions) * shares[:, None]
        ties = np.abs(self.values @ centred.astype(self.values.dtype)).sum(axis=1)
        strength = (ties / (ties.max() or 1) + 0.1).round(6)
        focused = np.isin(self.column_of, [self.names.index(name) for name in focus])
        main, bends, steps = (np.flatnonzero(kinds == k).tolist() for k in ("main", "bend", "step"))
        if len(main) > MAX_MAIN_TERMS:
            raise ValueError(
                f"The columns make {len(main):,} main terms (one for each number or level), and "
                f"the limit is {MAX_MAIN_TERMS:,}. Leave some columns out."
            )
        best = sorted(main, key=lambda f: (not focused[f], -strength[f]))
        candidates = {
            "bend": [(f, one, one) for f in bends],
            "pair": [(a, b, one) for a, b in combinations(best[:_PAIRED], 2)],
            "step": [(f, one, one) for f in steps],
            "step pair": [(a, b, one) for a in steps for b in best[:_TRIPLED]],
            "triple": list(combinations(best[:_TRIPLED], 3)),
        }
        labels = np.repeat(list(candidates), [len(each) for each in candidates.values()])
        parts = np.array([p for each in candidates.values() for p in each], int).reshape(-1, 3)
        a, b, c = self.column_of[parts].T
        valid = np.flatnonzero((a != b) & (a != c) & ((b != c) | (b < 0)))
        tier = np.select([labels == "bend", labels == "pair", labels == "step"], [1, 2, 3], 4)
        tier[(labels == "pair") & focused[parts[:, :2]].all(axis=1)] = 0
        strength[one] = 1
        order = valid[np.lexsort((-strength[parts].prod(axis=1)[valid], tier[valid]))]
        kept = np.sort(order[: max(room, (tier[valid] == 0).sum())])
        terms = [("intercept", (one, one, one)), *(("main", (f, one, one)) for f in main)]
        return terms + [(labels[k], tuple(parts[k])) for k in kept]

    def _prior(self, counts: np.ndarray) -> np.ndarray:
        prior = np.array([PRIOR[kind] for kind in self.kinds.tolist()])
        products = np.flatnonzero(self.owners[:, 1] >= 0)
        total = sum(prior[k] * (self.dense[1 + k] ** 2 @ counts) for k in products) / counts.sum()
        prior[products] /= max(total / PRODUCTS_VARIANCE, 1)
        return prior


def _word_levels(
    table: Table,
    words: list[int],
    counts: np.ndarray,
    intercepts: list[sparse.csr_array],
    focus: Collection[Hashable],
) -> dict[int, int]:
    """How many levels of each column of words get a term, the commonest first.

    One set of intercepts costs little however large it is, and the others cost the cube of their
    number. So the largest set is whole, and the rarest levels of the others are left to the
    outcome model.
    """
    sizes = {j: table.columns[j].known for j in words}
    largest = max([0, *sizes.values(), *(block.shape[1] for block in intercepts)])
    whole = [j for j in words if table.columns[j].name in focus]
    whole = whole or [j for j in words if sizes[j] == largest][:1]
    rows = {
        j: np.bincount(table.values[:, j].astype(np.intp), counts, sizes[j])
        for j in words
        if j not in whole
    }
    every = np.sort(np.concatenate([[0], *rows.values()]))[::-1]
    least = every[_MAX_WORD_TERMS] if len(every) > _MAX_WORD_TERMS else 0
    return sizes | {j: int((each > least).sum()) if least else sizes[j] for j, each in rows.items()}


def _intercepts(way: np.ndarray, counts: np.ndarray) -> sparse.csr_array:
    """An indicator for each group of more than one row."""
    several = np.bincount(way, counts) > 1
    return indicators(np.where(several, np.cumsum(several) - 1, -1)[way], several.sum())


class VariedBasis:
    """The design matrix ``X_l`` of the cells under each value ``l`` of a setting.

    None is built. A term that holds the varied column is a ``factor`` that depends on the value
    alone times a ``rest`` that depends on the cell alone, and the other terms are as observed.
    Group terms never change: a speaker keeps his or her habits.
    """

    def __init__(self, basis: Basis, setting: Setting) -> None:
        self._design, n_values = basis.design, len(setting)
        changed = {basis.names.index(name): value for name, value in setting.fixed.items()}
        varied = basis.names.index(setting.column) if len(setting.values) else None
        self._words = basis.word_terms.get(varied) if varied is not None else None
        if self._words:
            self._levels = self._words.start + setting.values.astype(np.intp), np.arange(n_values)
        factors = np.ones((len(basis.values), n_values))
        rows: dict[int, np.ndarray] = {}
        for j, features in basis.features.items():
            own = np.flatnonzero(basis.column_of == j)
            if j == varied:
                factors[own] = features(setting.values)
                rows |= dict.fromkeys(own, np.ones(1))
            elif j in changed:
                rows |= dict(zip(own, features(np.atleast_1d(changed[j])), strict=True))
        touched = np.flatnonzero(np.isin(basis.parts, list(rows)).any(axis=1))
        self._places, parts = basis.first + touched, basis.parts[touched]
        self._factors = factors[parts].prod(axis=1)
        self._rest = np.empty((len(touched), basis.values.shape[1]), basis.values.dtype)
        for row, three in zip(self._rest, parts, strict=True):
            a, b, c = (rows[f] if f in rows else basis.values[f] for f in three)
            row[:] = a * b * c

    def __matmul__(self, coef: np.ndarray) -> np.ndarray:
        """(cells, values): ``X_l @ coef`` for each value."""
        unchanged = coef.copy()
        unchanged[self._places] = 0
        change = self._rest.T @ (coef[self._places, None] * self._factors).astype(self._rest.dtype)
        if self._words:
            unchanged[self._words] = 0
            change = change + coef[self._levels[0]]
        return (self._design @ unchanged)[:, None] + change

    def rmatvec(self, weights: np.ndarray) -> np.ndarray:
        """(terms, values): ``X_l.T @ weights[:, l]`` for each value."""
        sums = self._design.rmatvec(weights)
        sums[self._places] = (self._rest @ weights.astype(self._rest.dtype)) * self._factors
        if self._words:
            sums[self._words] = 0
            sums[self._levels] = weights.sum(axis=0)
        return sums
