"""The mixed model with priming columns, whose coefficients its likelihood would overstate.

A speaker's first prime already shows their habit, which a random intercept is assumed not to
predict. So those coefficients come from the equation in `_priming`, and the rest are fitted with
them held in place.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from skcausal_ling.effects._priming import Prime
from skcausal_ling.learners import MixedFit

if TYPE_CHECKING:
    from skcausal_ling.effects._log_odds_model import Model

_HELD = 1e9  # the penalty that keeps a coefficient in place


def fit_with_priming(model: Model, fit: Callable[..., MixedFit]) -> MixedFit:
    """``fit(penalty=, offset=)``, with the priming terms' coefficients set by their equation."""
    fixed = model.fixed
    places, primes = _primes(model)
    penalty, terms, coef = model.penalty.copy(), fixed[:, places], np.zeros(len(places))
    penalty[places] = _HELD
    result = fit(penalty=penalty, offset=0.0)
    if not len(places):
        return result
    instruments = np.vstack([prime.instruments for prime in primes])
    gain = np.concatenate([[prime.gain] * len(prime.instruments) for prime in primes])
    for _ in range(10):
        joint = result.joint
        # How every coefficient moves with the priming ones, and so the rows' predictors.
        moves = -joint.factor.solve(joint.design.rmatvec(joint.variances[:, None] * terms))
        moves[places] = np.eye(len(places))
        weighted = instruments * joint.variances
        # The identity is a weak prior for levels that hardly vary within groups.
        inverse = np.linalg.inv(weighted @ (joint.design @ moves) + np.eye(len(places)) / 4)
        # Each row's probability is averaged over what its group's few rows leave open.
        doubt = result.modes.factor.row_variances()
        mean = expit(result.modes.eta / np.sqrt(1 + np.pi / 8 * doubt))
        score = np.concatenate([prime.score(mean) for prime in primes]) - coef / 4
        step = inverse @ score
        if step @ score < 0.01:
            break
        coef += step
        result = fit(penalty=penalty, offset=terms @ coef)
    spread = moves[: fixed.shape[1]] @ (gain[:, None] * inverse)
    covariance = spread @ (weighted @ instruments.T + np.eye(len(places)) / 4) @ spread.T
    estimates = result.coef.copy()
    estimates[places] = coef
    return replace(result, coef=estimates, covariance=result.covariance + covariance)


def _primes(model: Model) -> tuple[np.ndarray, list[Prime]]:
    """The priming terms' places, and the equation of each priming column."""
    rows, columns = model.rows, np.arange(model.fixed.shape[1])
    own = {n: columns[model.places[n, "terms"]] for n in rows.priming if n in rows.terms}
    for name in [name for name in model.pair or () if name in own][:1]:
        own[name] = np.append(own[name], columns[model.places["product", ""]])
    others = np.setdiff1d(columns, np.concatenate([[0], *own.values()]))
    found, primes = [columns[:0]], []
    for name, every in own.items() if rows.groups else ():
        values, is_numeric = rows.values[name], name not in rows.levels
        seen = ~np.isnan(values) if is_numeric else values >= 0
        # The term for "no prime" has nothing to do with the outcome's past.
        places = [k for k in every if seen.any() and np.ptp(model.fixed[seen, k]) > 0]
        terms = model.fixed.T[places], model.fixed.T[others]
        where = rows.groups[0], rows.weights * seen, rows.y
        if places and (prime := Prime.of(*where, values, is_numeric, *terms)):
            found.append(np.array(places))
            primes.append(prime)
    return np.concatenate(found), primes
