"""Estimates with their sampling variance: the delta method, intervals, bands and tests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import linalg, special

_DRAWS = 20_000


def positive_part(matrix: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * np.maximum(values, 0)) @ vectors.T


@dataclass(frozen=True)
class Estimates:
    """A vector of estimates.

    ``covariances`` stacks rival estimates of their covariance, and whatever is derived from them
    gets the largest variance that any gives it. ``influence`` has each group's part in the error, a
    row a group. It serves only to correlate estimates that were made apart: see `stack`.
    """

    values: np.ndarray
    initial: np.ndarray  # before targeting
    covariances: np.ndarray
    influence: np.ndarray
    df: float

    def map(self, matrix: np.ndarray) -> Estimates:
        """Linear combinations."""
        return Estimates(
            matrix @ self.values,
            matrix @ self.initial,
            matrix @ self.covariances @ matrix.T,
            self.influence @ matrix.T,
            self.df,
        )

    def select(self, places: Sequence[int]) -> Estimates:
        places = list(places)
        covariances = self.covariances[:, places][:, :, places]
        values, initial = self.values[places], self.initial[places]
        return Estimates(values, initial, covariances, self.influence[:, places], self.df)

    def transformed(self, values: np.ndarray, initial: np.ndarray, slope: np.ndarray) -> Estimates:
        """A smooth function of each estimate, given its results and its ``slope`` there."""
        covariances = self.covariances * np.outer(slope, slope)
        return Estimates(values, initial, covariances, self.influence * slope, self.df)

    def on_scale(self, scale: str) -> Estimates:
        """Probabilities as they are (``"difference"``), as logs or as log odds."""
        if scale == "difference":
            return self
        p, initial = (np.clip(x, 1e-12, 1 - 1e-12) for x in (self.values, self.initial))
        link, slope = (np.log, 1 / p) if scale == "risk_ratio" else (special.logit, 1 / p / (1 - p))
        return self.transformed(link(p), link(initial), slope)

    def compact(self) -> Estimates:
        """The same without the row for each group; it can no longer be stacked."""
        return replace(self, influence=np.empty((0, len(self.values))))

    @property
    def std_error(self) -> np.ndarray:
        return np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2).max(axis=0).clip(0))

    @property
    def p_value(self) -> np.ndarray:
        return 2 * special.stdtr(self.df, -np.abs(self.values) / np.maximum(self.std_error, 1e-300))

    def interval(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        margin = special.stdtrit(self.df, 1 - alpha / 2) * self.std_error
        return self.values - margin, self.values + margin

    def wald_test(self) -> tuple[float, float]:
        """F statistic and p-value for all values being zero, under the least favourable variance.

        A covariance of lower rank than the best (too few groups for the values) has no say.
        """
        scale = 1 / np.maximum(self.std_error, 1e-150)
        inverses = [
            linalg.pinvh(covariance * np.outer(scale, scale), rtol=1e-10, return_rank=True)
            for covariance in self.covariances
        ]
        rank = max(r for _, r in inverses)
        z = self.values * scale
        statistic = min(z @ inverse @ z for inverse, r in inverses if r == rank) / max(rank, 1)
        return statistic, float(special.fdtrc(rank, self.df, statistic))


def stack(parts: Sequence[Estimates]) -> Estimates:
    """Join estimates made on the same groups. They are correlated through their influence, and
    whatever variance a part has beyond that is its own."""
    if len(parts) == 1:
        return parts[0]
    influence = np.hstack([part.influence for part in parts])
    excess = [
        [positive_part(each) for each in part.covariances - part.influence.T @ part.influence]
        for part in parts
    ]
    own = [linalg.block_diag(*blocks) for blocks in zip(*excess, strict=True)]
    return Estimates(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.initial for part in parts]),
        influence.T @ influence + np.array(own),
        influence,
        min(part.df for part in parts),
    )


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's adjustment over the p-values that are not missing."""
    p = p_values.dropna().sort_values()
    return (p * np.arange(len(p), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)


class Family:
    """Simultaneous inference by the largest of correlated test statistics (single-step max-t).

    The null distribution is simulated from a fixed seed, and Sidak's bound takes over where it is
    sharper than the simulation can resolve. An adjusted p-value is below ``alpha`` exactly when
    the plain p-value is below ``pointwise_alpha(alpha)``.
    """

    def __init__(self, estimates: Estimates) -> None:
        covariance = estimates.covariances.sum(axis=0)
        scale = 1 / np.sqrt(np.maximum(np.diag(covariance), 1e-300))
        values, vectors = np.linalg.eigh(covariance * np.outer(scale, scale))
        root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        rng = np.random.default_rng(0)
        self.size = len(root)
        largest = [
            np.abs(rng.standard_normal((_DRAWS // 10, self.size)) @ root).max(axis=1)
            for _ in range(10)
        ]
        self.smallest_p = np.sort(2 * special.ndtr(-np.concatenate(largest)))

    def adjust(self, p: np.ndarray) -> np.ndarray:
        simulated = (np.searchsorted(self.smallest_p, p) + 1) / (_DRAWS + 1)
        sidak = -np.expm1(self.size * np.log1p(-np.minimum(p, 1 - 1e-16)))
        return np.maximum(p, np.minimum(simulated, sidak))

    def pointwise_alpha(self, alpha: float) -> float:
        rank = int(np.ceil(alpha * (_DRAWS + 1))) - 2
        simulated = self.smallest_p[rank] if rank >= 0 else 0.0
        return min(alpha, max(simulated, 1 - (1 - alpha) ** (1 / self.size)))
