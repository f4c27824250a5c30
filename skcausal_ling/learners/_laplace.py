"""Mixed models: fixed coefficients and variances by Laplace's approximation, as in lme4."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from scipy import linalg, optimize
from scipy.special import expit

from skcausal_ling._progress import progress
from skcausal_ling.learners._design import Design, Factor
from skcausal_ling.learners._glm import GLMFit, fit_glm

_LEAST_SD = 1e-4


@dataclass(frozen=True)
class MixedFit:
    """A fitted mixed model. ``coef`` has the fixed coefficients, then the random effects' modes.

    ``joint`` is the fit that shrinks the random effects by their estimated variances but takes the
    mode in all coefficients at once. Its ``factor`` gives the errors of any mix of both kinds.
    """

    coef: np.ndarray
    sds: np.ndarray  # of each block of random effects
    covariance: np.ndarray  # of the fixed coefficients
    log_likelihood: float
    converged: bool
    modes: GLMFit  # of the random effects, given the fixed coefficients
    joint: GLMFit


def fit_mixed(
    fixed: np.ndarray,
    random: Design,
    y: np.ndarray,
    weights: np.ndarray,
    blocks: np.ndarray,
    *,
    penalty: np.ndarray,
    offset: np.ndarray | float = 0.0,
    avoid_zero: bool = False,
    laplace: bool = True,
) -> MixedFit:
    """Fit ``logit P = offset + fixed @ beta + random @ b``, with ``b`` normal and integrated out.

    ``blocks`` and ``penalty`` cover the fixed and then the random terms, as in `fit_glm`: a block
    above 0 has a variance to estimate. ``avoid_zero`` puts a weak gamma prior on each standard
    deviation, so that one that is barely known is not taken to be zero (Chung et al. 2013).

    Without ``laplace`` the result is the joint mode with MacKay's variances, much like lme4's
    ``nAGQ=0``. It has no likelihood, and its coefficients are a little nearer to zero.
    """
    p = fixed.shape[1]
    design = random.beside(fixed)
    solve = partial(fit_glm, design if laplace else design.uncoupled(), y, weights, offset=offset)
    joint = solve(penalty=penalty, blocks=blocks, tol=0.1, updates=6)
    likelihood = _Laplace(
        fixed, random, y, weights, blocks[p:], penalty, avoid_zero, joint.coef[p:], offset
    )
    k = likelihood.n_blocks
    sds = likelihood.by_block(joint.penalty[p:] ** -0.5) / likelihood.by_block(
        np.ones(random.shape[1])
    )
    if not laplace:
        joint = replace(solve(penalty=joint.penalty, start=joint, tol=1e-2), design=design)
        covariance = _fixed_covariance(joint.factor, p)
        return MixedFit(joint.coef, sds, covariance, np.nan, True, joint, joint)

    # The search runs in units of about one standard error, where its steps need no tuning.
    freedom = (1 - joint.penalty * joint.factor.inverse_diagonal())[p:]
    units = linalg.block_diag(
        linalg.cholesky(_fixed_covariance(joint.factor, p), lower=True),
        np.diag(sds / np.sqrt(2 * likelihood.by_block(freedom**2) + 4)),
    )
    origin, steps = np.append(joint.coef[:p], sds), iter(progress(count(), "Fitting a mixed model"))

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        next(steps)
        value, gradient = likelihood(origin + units @ x)
        return value, units.T @ gradient

    options = {"gtol": 2e-3, "ftol": 0, "maxcor": 30, "maxfun": 300}
    best = optimize.minimize(
        objective, np.zeros(p + k), jac=True, method="L-BFGS-B", options=options
    )
    # Moving each standard deviation shows how much of the coefficients' error is owed to it.
    moves = np.eye(k, p + k, p) * 0.05
    slopes = np.array([objective(best.x + move)[1] - best.jac for move in moves]) / 0.05
    estimate = origin + units @ best.x
    likelihood(estimate)
    modes, beta = likelihood.modes, estimate[:p]
    coef, penalty = np.append(beta, modes.coef), np.append(penalty[:p], modes.penalty)
    covariance = _fixed_covariance(design.factorize(modes.variances, penalty), p)
    if k:
        ties = linalg.solve_triangular(units[:p, :p].T, slopes[:, :p].T)
        shifts = covariance @ ties
        curvatures, axes = np.linalg.eigh((slopes[:, p:] + slopes[:, p:].T) / 2 - ties.T @ shifts)
        shifts = shifts @ axes[:, curvatures > 1e-3] / np.sqrt(curvatures[curvatures > 1e-3])
        covariance = covariance + shifts @ shifts.T
    joint = solve(penalty=penalty, start=coef, tol=1e-4)
    converged = bool(np.abs(best.jac).max() < 0.05)
    return MixedFit(
        coef, np.abs(estimate[p:]), covariance, likelihood.log_likelihood, converged, modes, joint
    )


def _fixed_covariance(factor: Factor, p: int) -> np.ndarray:
    return factor.solve(np.eye(factor.size, p))[:p]


class _Laplace:
    """Minus the approximate log likelihood, and its gradient, at ``[beta, sds]``.

    With ``b`` at its mode, ``D`` its prior precision and ``H = Z'WZ + D``, that is
    ``loss + b'Db / 2 + (log|H| - log|D|) / 2``. The determinant depends on the parameters also
    through ``W``, and so through the mode: ``pull`` is its slope in each row's predictor, and
    ``response`` carries that through the change in the mode.
    """

    def __init__(
        self,
        fixed: np.ndarray,
        random: Design,
        y: np.ndarray,
        weights: np.ndarray,
        blocks: np.ndarray,
        penalty: np.ndarray,
        avoid_zero: bool,
        start: np.ndarray,
        offset: np.ndarray | float = 0.0,
    ) -> None:
        self.fixed, self.random, self.y, self.weights = fixed, random, y, weights
        self.blocks, self.n_blocks = blocks, blocks.max(initial=0)
        self.penalty, self.avoid_zero, self.start, self.offset = penalty, avoid_zero, start, offset

    def by_block(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.blocks, values, self.n_blocks + 1)[1:]

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        p, random = self.fixed.shape[1], self.random
        # The likelihood is even in a standard deviation, so the search needs no bounds.
        beta, signs = parameters[:p], np.where(parameters[p:] < 0, -1, 1)
        sds = np.maximum(np.abs(parameters[p:]), _LEAST_SD)
        precision = np.where(self.blocks > 0, np.append(1, sds**-2)[self.blocks], self.penalty[p:])
        options: dict[str, Any] = {
            "offset": self.offset + self.fixed @ beta,
            "start": self.start,
            "tol": 1e-6,
        }
        fit = self.modes = fit_glm(random, self.y, self.weights, penalty=precision, **options)
        b = self.start = fit.coef
        factor, mean = fit.factor, expit(fit.eta)
        value = fit.loss + (precision @ b**2 + factor.logdet - np.log(precision).sum()) / 2
        self.log_likelihood = -value

        pull = factor.row_variances() * fit.variances * (0.5 - mean)
        response = factor.solve(random.rmatvec(pull))
        slope = self.weights * (mean - self.y) + pull - fit.variances * (random @ response)
        for_sds = 1 - precision * (b**2 + factor.inverse_diagonal() - 2 * response * b)
        for_beta, for_sds = self.fixed.T @ slope, self.by_block(for_sds) / sds
        if self.avoid_zero:
            value, for_sds = value + np.sum(sds / 2 - np.log(sds)), for_sds + 0.5 - 1 / sds
        ridge = self.penalty[:p] * beta
        return value + ridge @ beta / 2, np.append(for_beta + ridge, signs * for_sds)
