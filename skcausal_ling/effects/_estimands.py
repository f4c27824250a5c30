"""The populations that adjusted probabilities are averaged over, each as a targeting problem."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from skcausal_ling.effects._dependence import Dependence, measure_dependence
from skcausal_ling.effects._inference import Estimates
from skcausal_ling.effects._nuisance import Nuisance
from skcausal_ling.effects._strata import strata_of
from skcausal_ling.effects._study import Study, Variable
from skcausal_ling.effects._targeting import Floored, Problem, target_plain, target_robust

FLOOR = 5.0  # propensities are floored at FLOOR / (sqrt(n) ln n), n the effective number of rows,
MAX_RATIO = 2.0  # or at the level's overall share over MAX_RATIO if that is less
# A curve carries its models across many values at once, so its allowance for extrapolation is
# this much larger, and shared by the values. The factor was found by simulation.
CURVE_ALLOWANCE = 2.0
# The overlap population is defined by the fitted propensities, whose second-order error no
# influence curve holds. Its modelled variance is raised by this factor, found by simulation.
OVERLAP_ALLOWANCE = 1.15


class Estimands:
    """One variable's predictions, on the rows where it has a value, ready to be targeted."""

    def __init__(self, study: Study, variable: Variable, nuisance: Nuisance, robust: bool) -> None:
        kept = slice(None) if variable.observed.all() else variable.observed
        self.robust, self.is_curve = robust, variable.is_curve
        self.rows = np.flatnonzero(variable.observed)
        self.y, self.level, self.pool = study.y[kept], variable.level[kept], variable.pool
        self.clusters = study.clusters[kept]
        self.n_clusters = tuple(study.clusters.max(axis=0) + 1)
        weights = study.weights(variable.observed)[kept]
        self.weights = weights / weights.sum()
        self.shares = np.bincount(self.level, self.weights)
        # A prediction of exactly 0 or 1 has no log odds to move and implies no variance.
        edge = min(0.002, study.y.mean() / 50, (1 - study.y.mean()) / 50) if robust else 1e-9
        self.q_observed = nuisance.q_observed[kept].clip(edge, 1 - edge)
        self.q, self.g = nuisance.q[kept], nuisance.g[kept]
        self.q.clip(edge, 1 - edge, out=self.q)  # in place: these are the largest arrays of a fit
        self.g.clip(1e-12, out=self.g)
        self.strata = [codes[kept] for codes in strata_of(study, variable)] if robust else []
        self.copies, self.dependence = study.repeats, Dependence()
        if robust:
            rows = self.y, self.q_observed, self.weights
            ways = (np.unique(way, return_inverse=True)[1] for way in self.clusters.T[:2])
            first, *second = (measure_dependence(*rows, way, study.patterns[kept]) for way in ways)
            self.dependence = replace(first, crossed=second[0].shared) if second else first

    def floor(self, rows: np.ndarray | slice) -> np.ndarray:
        """The least propensity allowed for each pool of levels."""
        w = self.weights[rows] / self.weights[rows].sum()
        n = max(1 / (w @ w) / self.dependence.repeats, 10)
        shares = np.bincount(self.pool[self.level[rows]], w, self.g.shape[1])
        return np.minimum(FLOOR / np.sqrt(n) / np.log(n), shares / MAX_RATIO).clip(1e-12)

    def average(self, basis: np.ndarray, rows: np.ndarray | slice) -> Estimates:
        """Each level's probability, averaged over the rows; ``basis`` serves the paper's method."""
        level, g = self.level[rows], self.g[rows]
        population = self.weights[rows] / self.weights[rows].sum()
        places = np.arange(len(level)), self.pool[level]
        if not self.robust:
            problem = self._problem(rows, level, self.q[rows], population, population / g[places])
            return target_plain(problem, g, basis)
        floor = self.floor(rows)
        # Within a pool, values are taken to be as frequent in every context as they are overall.
        within = self.shares / np.bincount(self.pool, self.shares)[self.pool]
        balance = population / np.maximum(g[places], floor[places[1]]) / within[level]
        problem = self._problem(rows, level, self.q[rows], population, balance)
        pools = np.eye(len(floor))[self.pool] * within[:, None]
        support = Floored(g, floor, CURVE_ALLOWANCE if self.is_curve else 0)
        return target_robust(problem, self.dependence, pools, support)

    def overlap(self, level: int, reference: int, rows: np.ndarray) -> Estimates:
        """Two levels' probabilities where both occur, weighted by ``g1 * g0 / (g1 + g0)``.

        ``rows`` are rows with either level. Weighting the mean by the squared residual of the
        propensity, and not by its expectation, carries the error of the estimated weights into the
        influence curve.
        """
        own = (self.level[rows] == reference).astype(np.intp)
        pair = np.ix_(rows, np.array([level, reference]))
        g = self.g[pair]
        other = (g[np.arange(len(rows)), 1 - own] / g.sum(axis=1)).clip(1e-6)
        weights = self.weights[rows] / (self.weights[rows] @ other**2)
        problem = self._problem(rows, own, self.q[pair], weights * other**2, weights * other)
        if not self.robust:
            return target_plain(problem, None, np.eye(2))
        both = target_robust(problem, self.dependence, np.eye(2))
        return replace(both, bounds=tuple(OVERLAP_ALLOWANCE * bound for bound in both.bounds))

    def frequency_influence(self) -> sparse.csr_array:
        """Each group's part in the frequency of each level."""
        shape = self.n_clusters[0], len(self.shares)
        return sparse.csr_array((self.weights, (self.clusters[:, 0], self.level)), shape=shape)

    def _problem(
        self,
        rows: np.ndarray | slice,
        level: np.ndarray,
        q: np.ndarray,
        population: np.ndarray,
        balance: np.ndarray,
    ) -> Problem:
        y, q_observed, clusters = self.y[rows], self.q_observed[rows], self.clusters[rows]
        strata = tuple(codes[rows] for codes in self.strata)
        grouping = clusters, self.n_clusters, strata, self.copies
        return Problem(y, level, q_observed, q, population, balance, *grouping)
