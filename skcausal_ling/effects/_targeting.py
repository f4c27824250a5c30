"""The targeting step, as plain functions on arrays.

Every effect is a function of adjusted probabilities: for each level of a variable, the mean over
some population of ``P(y = 1)`` with the variable set to that level. Both methods update the
outcome model until those means solve the efficient influence equation. They differ in where the
inverse propensity enters, and in the variance.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from skcausal_ling.effects._dependence import Dependence
from skcausal_ling.effects._fluctuation import fit_logistic
from skcausal_ling.effects._inference import Estimates, positive_part
from skcausal_ling.effects._strata import within
from skcausal_ling.learners import row_blocks

PRIOR_PRECISION = 2.0  # of each robust fluctuation, on the log odds scale


@dataclass(frozen=True)
class Problem:
    """What targeting needs, for n rows and K levels."""

    y: np.ndarray  # 0 or 1
    level: np.ndarray  # the level that each row has
    q_observed: np.ndarray  # predicted P(y = 1) of each row as it is
    q: np.ndarray  # (n, K): the same with the variable set to each level
    population: np.ndarray  # each row's share of the mean; sums to one
    balance: np.ndarray  # weights that make each level's rows stand for the population
    clusters: np.ndarray  # (n, 1) group codes; for two-way clustering (n, 3), the last crossed
    n_clusters: tuple[int, ...]  # of the whole table, so that results on subsets can be stacked
    strata: tuple[np.ndarray, ...] = ()  # codes of factors within which to compare the levels
    copies: int = 1  # how many times over the whole table is repeated within groups


@dataclass(frozen=True)
class Floored:
    """The propensities (n, pools) and their floors.

    The variance treats a row below the floor as if it were at it: the allowance for extrapolation.
    With a ``shared_allowance``, that part is multiplied by it and is one error for all levels.
    """

    g: np.ndarray
    floor: np.ndarray
    shared_allowance: float = 0.0


def target_plain(problem: Problem, g: np.ndarray | None, basis: np.ndarray) -> Estimates:
    """Equations 21 to 26 of Chambaz and Desagulier, with the influence curve's variance.

    The clever covariate of level k is ``basis[k] / g[:, k]``. Without ``g``, the inverse
    propensity stays in the weights and the covariate is ``basis[k]``.
    """
    rows = np.arange(len(problem.y))
    inverse = np.ones((len(rows), len(basis))) if g is None else 1 / g
    own = inverse[rows, problem.level]
    offset = logit(problem.q_observed)
    shift = basis @ fit_logistic(
        problem.y, problem.balance / own, problem.level, basis, offset, own
    )
    residual = problem.y - expit(offset + own * shift[problem.level])
    q = expit(logit(problem.q) + inverse * shift)
    means = problem.population @ q
    influences = [
        _sums(c, n, problem.level, len(basis), problem.balance * residual).toarray()
        + _group_means(c, n, problem.population, q, means)
        for c, n in zip(problem.clusters.T, problem.n_clusters, strict=True)
    ]
    return _estimates(problem, means, influences, ())


def target_robust(
    problem: Problem, dependence: Dependence, basis: np.ndarray, support: Floored | None = None
) -> Estimates:
    """One penalised intercept for each pool of levels, with the inverse propensity as a weight.

    ``basis[k, b]`` is level k's share of pool b; the identity keeps the levels apart. The variance
    is the larger of two. One is a jackknife of this step over groups, with the models fixed. The
    other is what the models themselves imply, and through ``support`` it counts the rare, heavily
    weighted rows that this sample happens to lack.
    """
    y, level, population = problem.y, problem.level, problem.population
    pool, share = basis.argmax(axis=1), basis.max(axis=1)
    n_pools = basis.shape[1]
    weights = problem.balance * share[level]
    # In units of effective rows, the penalty is a normal prior on each intercept.
    penalty = PRIOR_PRECISION * dependence.repeats * np.bincount(pool[level], weights**2, n_pools)
    penalty = np.maximum(penalty / np.bincount(pool[level], weights, n_pools).clip(1e-300), 1e-12)
    offset = logit(problem.q_observed)
    shift = fit_logistic(y, weights, pool[level], np.eye(n_pools), offset, penalty=penalty)[pool]
    fitted = expit(offset + shift[level])
    q = logit(problem.q)
    q += shift
    expit(q, out=q)
    means = population @ q
    slope = means - np.einsum("i,ik,ik->k", population, q, q)
    score, information = weights * (y - fitted), weights * fitted * (1 - fitted)
    curvature = np.bincount(pool[level], information, n_pools) + penalty
    step = problem, dependence, pool[level], weights, fitted, penalty
    second = _second_step(*step) if problem.strata else None

    influences: list[np.ndarray] = []
    for c, n in zip(problem.clusters.T, problem.n_clusters, strict=True):
        steps, removed = (_sums(c, n, pool[level], n_pools, x) for x in (score, information))
        steps.data /= curvature[removed.indices] - removed.data
        plug_in = _group_means(c, n, population, q, means)
        if not influences:
            between_groups = plug_in.T @ plug_in
        plug_in /= np.maximum(1 - np.bincount(c, population, n), 1e-3)[:, None]
        plug_in += steps[:, pool].multiply(slope).toarray()
        if second:
            left = y - fitted - second.change[pool[level]]
            plug_in += (_group_sums(c, n, left, second.gain) - steps @ second.undone)[:, pool]
        influences.append(plug_in)

    # A rare level's targeted probabilities can be near 0 or 1 by luck: keep the larger variance.
    before, after = (
        sum(population[rows] @ dependence.variance(p[rows]) for rows in row_blocks(*q.shape))
        for p in (problem.q, q)
    )
    use_initial = np.greater(before, after)
    np.copyto(q, problem.q, where=use_initial)
    own = np.where(use_initial[level], problem.q_observed, fitted)
    noise = _modelled_noise(problem, q, own, dependence, basis, support)
    if second:
        means = np.clip(means + second.change[pool], means / 10, 0.9 + means / 10)
        first_only, both_steps = (x[np.ix_(pool, pool)] for x in second.covariances)
        noise = both_steps + positive_part(noise - first_only)
    return _estimates(problem, means, influences, (between_groups + noise,))


class _SecondStep(NamedTuple):
    """A linear step that leaves no difference between the pools' residuals within the strata."""

    change: np.ndarray  # in each pool's probability
    gain: np.ndarray  # (rows, pools): what a unit of a row's residual adds to the change
    undone: np.ndarray  # (pools, pools): what it takes back of a unit of each first intercept
    covariances: tuple[np.ndarray, np.ndarray]  # modelled, for the rows at hand: without it, with


def _second_step(
    problem: Problem,
    dependence: Dependence,
    pools: np.ndarray,
    weights: np.ndarray,
    fitted: np.ndarray,
    penalty: np.ndarray,
) -> _SecondStep:
    n_pools, variance = len(penalty), fitted * (1 - fitted)
    design = within(pools, n_pools, weights, problem.strata)
    information = np.bincount(pools, weights * variance, n_pools)
    slope = (information / np.bincount(pools, weights, n_pools).clip(1e-300)).clip(1e-3)
    # The first step's prior. What equal rows share is mostly their stratum, so here only outright
    # copies count as one row.
    prior = penalty * problem.copies / dependence.repeats
    # The probability as observed, over all levels, stays as it is.
    centre = np.eye(n_pools) - np.bincount(pools, problem.population, n_pools)
    solve = centre @ np.linalg.inv((design.T * weights) @ design + np.diag(prior / slope))
    gain = (design * weights[:, None]) @ solve.T
    undone = _group_sums(pools, n_pools, variance, gain)
    sd = np.sqrt(dependence.variance(fitted))

    def covariance(loadings: np.ndarray) -> np.ndarray:
        by_group = _group_sums(problem.clusters[:, 0], problem.n_clusters[0], sd, loadings)
        own = (loadings.T * sd**2) @ loadings
        return dependence.own * own + dependence.shared * by_group.T @ by_group

    first = (weights / (information + penalty)[pools])[:, None]
    both = covariance(first * (np.diag(slope) - undone)[pools] + gain)
    # Where the strata allow no comparison, the prior's doubt remains.
    unresolved = solve * (prior / np.sqrt(PRIOR_PRECISION))
    alone = covariance(weights[:, None] * np.diag(slope / information.clip(1e-300))[pools])
    both += unresolved @ unresolved.T
    return _SecondStep((problem.y - fitted) @ gain, gain, undone, (alone, both))


def _modelled_noise(
    problem: Problem,
    q: np.ndarray,
    own: np.ndarray,
    dependence: Dependence,
    basis: np.ndarray,
    support: Floored | None,
) -> np.ndarray:
    """The covariance of the weighted residual sums, if the outcome has the probabilities ``q``
    (``own`` as observed): for the rows at hand, topped up to what the propensities imply."""
    level, n_levels = problem.level, len(basis)
    noise = problem.balance * np.sqrt(dependence.variance(own))
    seen = np.bincount(level, noise**2, n_levels)
    covariance = dependence.own * np.diag(seen)
    for way, shared in enumerate((dependence.shared, dependence.crossed)):
        if shared:
            by_group = _sums(
                problem.clusters[:, way], problem.n_clusters[way], level, n_levels, noise
            )
            covariance = covariance + shared * (by_group.T @ by_group)
    if support is None:
        return covariance
    pool, share = basis.argmax(axis=1), basis.max(axis=1)
    expected, common = np.zeros(n_levels), np.zeros((n_levels, n_levels))
    for rows in row_blocks(*q.shape):
        variance = problem.population[rows, None] ** 2 * dependence.variance(q[rows])
        inverse = 1 / np.maximum(support.g[rows], support.floor)
        if support.shared_allowance:
            extrapolated = inverse * (1 - support.g[rows] * inverse).clip(0)
            errors = np.sqrt(variance * extrapolated[:, pool])
            common += support.shared_allowance * errors.T @ errors
            inverse -= extrapolated
        expected += (variance * inverse[:, pool]).sum(axis=0) / share
    return covariance + dependence.dispersion * (np.diag((expected - seen).clip(0)) + common)


def _sums(
    rows: np.ndarray, n_rows: int, columns: np.ndarray, n_columns: int, values: np.ndarray
) -> sparse.csr_array:
    return sparse.csr_array((values, (rows, columns)), shape=(n_rows, n_columns))


def _group_sums(
    groups: np.ndarray, n_groups: int, weights: np.ndarray, matrix: np.ndarray
) -> np.ndarray:
    return _sums(groups, n_groups, np.arange(len(matrix)), len(matrix), weights) @ matrix


def _group_means(
    groups: np.ndarray, n_groups: int, population: np.ndarray, q: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """Each group's part in the error of ``population @ q``."""
    sums = _group_sums(groups, n_groups, population, q)
    sums -= np.outer(np.bincount(groups, population, n_groups), means)
    return sums


def _estimates(
    problem: Problem,
    means: np.ndarray,
    influences: list[np.ndarray],
    bounds: tuple[np.ndarray, ...],
) -> Estimates:
    if len(influences) == 3:
        first, second, crossed = (x.T @ x for x in influences)
        bounds += (first + positive_part(second - crossed),)
    n_groups = min(int(np.count_nonzero(np.bincount(c))) for c in problem.clusters.T)
    initial = problem.population @ problem.q
    return Estimates(means, initial, influences[0], bounds, max(n_groups - 1, 1))
