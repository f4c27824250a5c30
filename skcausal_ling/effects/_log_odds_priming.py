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

from skcausal_ling.effects._priming import _MIN_ROWS, _as_outcome, _nickell, _Within
from skcausal_ling.learners import MixedFit

if TYPE_CHECKING:
    from skcausal_ling.effects._log_odds_model import Model

_HELD = 1e9  # the penalty that keeps a coefficient in place


def fit_with_priming(model: Model, fit: Callable[..., MixedFit]) -> MixedFit:
    """``fit(penalty=, offset=)``, with the priming terms' coefficients set by their equation."""
    rows, fixed = model.rows, model.fixed
    places, instruments, bias, gain = _equation(model)
    penalty, terms, coef = model.penalty.copy(), fixed[:, places], np.zeros(len(places))
    penalty[places] = _HELD
    result = fit(penalty=penalty, offset=0.0)
    if not len(places):
        return result
    for _ in range(10):
        joint = result.joint
        # How every coefficient moves with the priming ones, and so the rows' predictors.
        moves = -joint.factor.solve(joint.design.rmatvec(joint.variances[:, None] * terms))
        moves[places] = np.eye(len(places))
        weighted = instruments * joint.variances
        # The identity is a weak prior for levels that hardly vary within groups.
        inverse = np.linalg.inv(weighted @ (joint.design @ moves) + np.eye(len(places)) / 4)
        score = instruments @ (rows.weights * (rows.y - expit(result.modes.eta))) + bias - coef / 4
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


def _equation(model: Model) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The priming terms' places, their instruments and bias, and the factors on their errors."""
    rows, columns = model.rows, np.arange(model.fixed.shape[1])
    own = {n: columns[model.places[n, "terms"]] for n in rows.priming if n in rows.terms}
    for name in [name for name in model.pair or () if name in own][:1]:
        own[name] = np.append(own[name], columns[model.places["product", ""]])
    others = np.setdiff1d(columns, np.concatenate([[0], *own.values()]))
    parts = [(columns[:0], np.empty((0, len(rows.y))), np.empty(0), np.empty(0))]
    for name, places in own.items() if rows.groups else ():
        values, is_factor = rows.values[name], name in rows.levels
        seen = values >= 0 if is_factor else ~np.isnan(values)
        within = _Within(rows.groups[0], rows.weights * seen)
        # The term for "no prime" has nothing to do with the outcome's past.
        places = (
            places[np.ptp(model.fixed[seen][:, places], axis=0) > 0] if seen.any() else places[:0]
        )
        if len(places) and within.counts.sum() - np.count_nonzero(within.sizes) >= _MIN_ROWS:
            z = within.residuals(model.fixed.T[places], model.fixed.T[others])
            last = _as_outcome(within, values, rows.y) if is_factor else np.nan_to_num(values)
            shift, share = _nickell(within, last, rows.y)
            parts.append((places, z, z @ (within.counts * shift), np.full(len(z), 1 / (1 - share))))
    places, instruments, bias, gain = map(np.concatenate, zip(*parts, strict=True))
    return places, instruments, bias, gain
