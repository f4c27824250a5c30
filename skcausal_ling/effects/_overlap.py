"""Where the data hold no comparison: rows without support, and the columns to blame."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from skcausal_ling.effects._estimands import Estimands
from skcausal_ling.effects._study import Study, Variable

POOR_OVERLAP = 0.05  # share of rows without support
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Support:
    """For each level of a variable: where it is all but absent, and what that leaves."""

    absent: np.ndarray  # (rows, levels): the level's propensity is negligible
    weights: np.ndarray
    effective_rows: np.ndarray
    causes: np.ndarray  # (columns adjusted for, levels): share of log propensity explained
    names: list[Hashable]

    @classmethod
    def measure(
        cls, study: Study, variable: Variable, data: Estimands, rows: np.ndarray | slice
    ) -> Support:
        """Support among some of the rows of ``data``."""
        g, floor = data.g[rows], data.floor(rows)
        w = data.weights[rows] / data.weights[rows].sum()
        shares = np.bincount(variable.pool[data.level[rows]], w, g.shape[1])
        # A level that is rare everywhere is short of rows, not of overlap.
        absent = g < np.minimum(0.01, shares / 10)
        step = -(-len(g) // _SAMPLE_ROWS)
        log_g = np.log(np.maximum(g[::step], shares / 100))
        table = study.table.take(data.rows[rows][::step])
        causes = [
            _explained(table.values[:, j], table.columns[j].is_numeric, log_g)
            for j in variable.adjust
        ]
        return cls(
            absent,
            w,
            1 / (w**2 @ (1 / np.maximum(g, floor))) / study.repeats,
            np.reshape(causes, (-1, g.shape[1])),
            [study.names[j] for j in variable.adjust],
        )

    def describe(self, levels: list[int]) -> dict[str, object]:
        """Diagnostics for a comparison of these levels."""
        unsupported = self.weights @ self.absent[:, levels].any(axis=1)
        return self._diagnostics(unsupported, self.effective_rows[levels].min(), levels)

    def describe_curve(self, h: np.ndarray) -> dict[str, object]:
        """Diagnostics for a curve: those of its pools of values, averaged with the weights h."""
        unsupported = self.weights @ self.absent @ h
        effective_rows = 1 / (h**2 @ (1 / self.effective_rows))
        return self._diagnostics(unsupported, effective_rows, list(np.flatnonzero(h)))

    def culprits(self, levels: list[int]) -> list[Hashable]:
        """Up to three columns that best tell where these levels are absent."""
        blame = self.causes[:, levels] @ (self.weights @ self.absent[:, levels] + 1e-6)
        worst = np.argsort(-blame, kind="stable")[:3]
        return [self.names[j] for j in worst if blame[j] >= blame.max() / 3]

    def _diagnostics(self, unsupported: float, rows: float, levels: list[int]) -> dict[str, object]:
        poor = bool(unsupported > POOR_OVERLAP)
        return {
            "poor_overlap": poor,
            "unsupported": unsupported,
            "effective_rows": rows,
            "overlap_limited_by": ", ".join(map(str, self.culprits(levels))) if poor else "",
        }


def _explained(values: np.ndarray, numeric: bool, targets: np.ndarray) -> np.ndarray:
    """The adjusted share of each target's variance that lies between the column's values."""
    if numeric and not np.isnan(values).all():
        cuts = np.nanquantile(values, np.linspace(0, 1, 21))
        values = np.searchsorted(cuts, values)
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    centred, sizes = targets - targets.mean(axis=0), np.bincount(codes)
    sums = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes))))) @ centred
    share = (1 / sizes) @ sums**2 / np.maximum((centred**2).sum(axis=0), 1e-300)
    return np.maximum(1 - (1 - share) * (len(codes) - 1) / max(len(codes) - len(sizes), 1), 0)
