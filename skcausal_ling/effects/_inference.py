"""Estimates with their sampling variance: the delta method, intervals, bands and tests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, special

_DRAWS = 20_000


def positive_part(matrix: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * np.maximum(values, 0)) @ vectors.T


@dataclass(frozen=True)
class Estimates:
    """A vector of estimates.

    ``influence`` has each group's contribution to the error, a row a group, so that
    ``influence.T @ influence`` is one estimate of the covariance. ``bounds`` holds others, and
    whatever is derived from these estimates gets the largest variance that any of them gives it.
    """

    values: np.ndarray
    initial: np.ndarray  # before targeting
    influence: np.ndarray
    bounds: tuple[np.ndarray, ...]
    df: float

    def map(self, jacobian: np.ndarray) -> Estimates:
        """Linear combinations. For a smooth function, pass its Jacobian and replace the values."""
        return Estimates(
            jacobian @ self.values,
            jacobian @ self.initial,
            self.influence @ jacobian.T,
            tuple(jacobian @ bound @ jacobian.T for bound in self.bounds),
            self.df,
        )

    def select(self, places: list[int]) -> Estimates:
        bounds = tuple(bound[np.ix_(places, places)] for bound in self.bounds)
        values, initial = self.values[places], self.initial[places]
        return Estimates(values, initial, self.influence[:, places], bounds, self.df)

    def on_scale(self, scale: str) -> Estimates:
        """Probabilities as they are (``"difference"``), as logs or as log odds."""
        if scale == "difference":
            return self
        p, initial = (np.clip(x, 1e-12, 1 - 1e-12) for x in (self.values, self.initial))
        link, slope = (np.log, 1 / p) if scale == "risk_ratio" else (special.logit, 1 / p / (1 - p))
        return replace(self.map(np.diag(slope)), values=link(p), initial=link(initial))

    def compact(self) -> Estimates:
        """The same variances without the row for each group; it can no longer be stacked."""
        return replace(self, influence=_root(self.influence.T @ self.influence).T)

    def covariances(self) -> list[np.ndarray]:
        return [self.influence.T @ self.influence, *self.bounds]

    @property
    def std_error(self) -> np.ndarray:
        variances = [(self.influence**2).sum(axis=0), *map(np.diag, self.bounds)]
        return np.sqrt(np.max(variances, axis=0))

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
        scale = 1 / np.maximum(self.std_error, 1e-300)
        inverses = [
            linalg.pinvh(covariance * np.outer(scale, scale), rtol=1e-10, return_rank=True)
            for covariance in self.covariances()
        ]
        rank = max(r for _, r in inverses)
        z = self.values * scale
        statistic = min(z @ inverse @ z for inverse, r in inverses if r == rank) / max(rank, 1)
        return statistic, float(special.fdtrc(rank, self.df, statistic))


def stack(parts: Sequence[Estimates]) -> Estimates:
    """Join estimates made on the same groups; what a bound adds to a part is its own noise."""
    influence = np.hstack([part.influence for part in parts])
    excess = [
        [positive_part(bound - part.influence.T @ part.influence) for bound in part.bounds]
        for part in parts
    ]
    empirical = influence.T @ influence
    return Estimates(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.initial for part in parts]),
        influence,
        tuple(empirical + linalg.block_diag(*blocks) for blocks in zip(*excess, strict=True)),
        min(part.df for part in parts),
    )


class Family:
    """Simultaneous inference by the largest of correlated test statistics (single-step max-t).

    The null distribution is simulated from a fixed seed, and Sidak's bound takes over where it is
    sharper than the simulation can resolve. An adjusted p-value is below ``alpha`` exactly when
    the plain p-value is below ``pointwise_alpha(alpha)``.
    """

    def __init__(self, estimates: Estimates) -> None:
        covariance = np.sum(estimates.covariances(), axis=0)
        scale = 1 / np.sqrt(np.maximum(np.diag(covariance), 1e-300))
        root = _root(covariance * np.outer(scale, scale))
        rng = np.random.default_rng(0)
        self.size = len(root)
        largest = [
            np.abs(rng.standard_normal((_DRAWS // 10, self.size)) @ root.T).max(axis=1)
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


def _root(covariance: np.ndarray) -> np.ndarray:
    """The symmetric square root, found at unit diagonal so that small variances keep precision."""
    scale = np.sqrt(np.maximum(np.diag(covariance), 1e-300))
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    return scale[:, None] * (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
