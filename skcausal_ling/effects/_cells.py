"""The rows of a study with equal ones merged, and sums over their groups."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from skcausal_ling.learners import Encoding, Table, distinct_rows, indicators


@dataclass(frozen=True, eq=False)
class Cells:
    """Each cell stands for ``counts`` rows that agree in columns, outcome, groups and fold."""

    table: Table
    y: np.ndarray
    counts: np.ndarray
    groups: tuple[np.ndarray, ...]  # codes, for none, one or two ways of grouping
    fold: np.ndarray
    rows: np.ndarray  # one of the rows of each cell
    index: np.ndarray  # each cell's place among all the study's cells
    of_row: np.ndarray  # the place there of each of the study's rows
    n_clusters: int  # of the whole study, so that results on its subsets can be stacked

    @classmethod
    def merge(
        cls,
        table: Table,
        y: np.ndarray,
        weights: np.ndarray,
        groups: list[np.ndarray],
        fold: np.ndarray,
    ) -> Cells:
        rows, inverse = distinct_rows([table.distinct()[1], y, fold, *groups], len(y))
        ways = tuple(way[rows] for way in groups)
        n_clusters = ways[0].max() + 1 if ways else len(rows)
        counts, index = np.bincount(inverse, weights), np.arange(len(rows))
        places = rows, index, inverse, n_clusters
        return cls(table.take(rows), y[rows], counts, ways, fold[rows], *places)

    def __len__(self) -> int:
        return len(self.y)

    def column(self, name: Hashable) -> tuple[Encoding, np.ndarray]:
        """How a column is encoded, and its values."""
        j = [column.name for column in self.table.columns].index(name)
        return self.table.columns[j], self.table.values[:, j]

    def take(self, places: np.ndarray) -> Cells:
        arrays = ("y", "counts", "fold", "rows", "index")
        return replace(
            self,
            table=self.table.take(places),
            groups=tuple(way[places] for way in self.groups),
            **{name: getattr(self, name)[places] for name in arrays},
        )

    def n_groups(self, among: np.ndarray | slice = slice(None), way: int = 0) -> int:
        """How many groups some of the cells are in; without groups, how many rows they hold."""
        if not self.groups:
            return round(self.counts[among].sum())
        return int(np.count_nonzero(np.bincount(self.groups[way][among])))

    def df(self, among: np.ndarray | slice = slice(None)) -> int:
        """The degrees of freedom: one less than the groups of the coarser grouping."""
        return max(min(self.n_groups(among, way) for way in range(len(self.groups) or 1)) - 1, 1)

    def cluster_sums(self, totals: np.ndarray) -> list[np.ndarray]:
        """Sum the cells' ``totals`` within each group. With two groupings, the list has the sums
        for the first, the second, and their intersection."""
        return [summing @ totals for summing in self.summing]

    @cached_property
    def summing(self) -> list[sparse.csr_array]:
        """The matrices behind `cluster_sums`."""
        if not self.groups:
            # The rows of a cell are independent: n of them add n, not n^2, times a row's square.
            return [indicators(self.index, self.n_clusters, self.counts**-0.5).T.tocsr()]
        ways = list(self.groups)
        ways += [distinct_rows(ways, len(self))[1]] if len(ways) == 2 else []
        sizes = [self.n_clusters, *(way.max() + 1 for way in ways[1:])]
        return [indicators(way, n).T.tocsr() for way, n in zip(ways, sizes, strict=True)]
