"""The regression that importance and the distances between subgroups both start from."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from skcausal_ling.learners import (
    FAMILIES,
    Design,
    GLMFit,
    Table,
    Terms,
    distinct_rows,
    fit_glm,
    indicators,
)
from skcausal_ling.roles import Roles

# Penalties, which are one over a coefficient's prior variance.
FREE, MAIN_PENALTY, _START_PENALTY = 1e-6, 0.25, 10.0
_FAMILY = {"binary": "binomial", "multiclass": "multinomial"}  # any other outcome is Gaussian


@dataclass(frozen=True)
class Sample:
    """A study's distinct rows with their counts, so an aggregated table gives what its rows do.

    ``y`` holds zeros and ones (a column a label if there are three or more), or the standardised
    numbers. Ordered labels count by their ranks. ``groups`` has a column for each grouping.
    """

    names: list[Hashable]
    rows: np.ndarray  # where each is in the study
    table: Table
    y: np.ndarray
    family: str
    weights: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, roles: Roles, named: list[Hashable]) -> Sample:
        """A column that is also a grouping counts as a column if ``named``, else as groups."""
        groups = [
            g for name, g in zip(roles.group_names, roles.groups, strict=True) if name not in named
        ]
        names = [name for name in roles.data if name in named or name not in roles.group_names]
        table, y = Table.learn(roles.data[names], roles.weights), roles.y
        if roles.outcome_type == "binary":
            y = y == roles.positive
        first, inverse = distinct_rows([*table.values.T, y, *groups], len(y))
        weights, family = np.bincount(inverse, roles.weights), _FAMILY.get(roles.outcome_type)
        y = np.eye(y.max() + 1)[y[first]] if family == "multinomial" else y[first].astype(float)
        if family is None:
            y = y - np.average(y, weights=weights)
            y /= np.sqrt(np.average(y**2, weights=weights))
        codes = np.array(groups, dtype=np.intp).reshape(len(groups), len(inverse)).T[first]
        return cls(names, first, table.take(first), y, family or "gaussian", weights, codes)


class Regression:
    """``terms`` and an intercept for each group of several rows, fitted to all rows.

    Bends, pairs, many levels and intercepts are shrunk as far as the data ask. ``sources`` and
    ``blocks`` are as in `Terms`, with block 0 for the terms whose penalty is fixed.
    """

    def __init__(self, sample: Sample, terms: Terms) -> None:
        self.sample = sample
        own = terms.design(sample.table, float if sample.family == "gaussian" else np.float32)
        intercepts = [
            indicators(way, way.max() + 1)[:, np.flatnonzero(np.bincount(way, sample.weights) > 1)]
            for way in sample.groups.T
        ]
        sizes = [part.shape[1] for part in intercepts]
        self.intercepts = sparse.hstack([sparse.csr_array((own.shape[0], 0)), *intercepts], "csr")
        self.sources = np.vstack([terms.sources, np.full((sum(sizes), 2), -1)])
        further = terms.blocks.max() + 1 + np.arange(len(sizes))
        self.blocks = np.append(terms.blocks, further.repeat(sizes))
        self.blocks[: len(terms.owners) + 1] = 0
        penalty = np.where(self.blocks > 0, _START_PENALTY, MAIN_PENALTY)
        penalty[0] = FREE
        levels = sparse.hstack([x for x in (own.sparse, self.intercepts) if x is not None])
        # With several columns of words, iterating over their levels is the quicker way to refit.
        design = Design(np.ascontiguousarray(own.dense), levels, max_coupled=0)
        options = {"family": sample.family, "penalty": penalty, "blocks": self.blocks, "tol": 0.3}
        self.fit = fit_glm(design, sample.y, sample.weights, **options)

    def means(self, fit: GLMFit) -> np.ndarray:
        """Each row's probabilities or number in a new group, by a fit of these terms."""
        sample, start = self.sample, len(self.blocks) - self.intercepts.shape[1]
        eta = fit.eta - self.intercepts @ fit.coef[start:]
        if sample.family != "gaussian":
            # Averaging over normal intercepts flattens log odds (Zeger, Liang and Albert 1988).
            variance = self.intercepts @ (1 / fit.penalty[start:]) * eta.ndim
            eta = (eta.T / np.sqrt(1 + 0.346 * variance)).T
        return FAMILIES[sample.family](sample.y, sample.weights).at(eta).mean.reshape(len(eta), -1)


def effective_groups(codes: np.ndarray, weights: np.ndarray) -> float:
    """The number of equally large groups that would be as informative (Kish)."""
    sizes = np.bincount(codes, weights)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def two_way(first: Any, second: Any, both: Any) -> Any:
    """The cluster-robust variance under two groupings, from those under each and under both."""
    return np.maximum(first + second - both, np.maximum(first, second))
