"""A number's curve: the mean at each of its values, summed up in the paper's working model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from skcausal_ling.effects._estimands.values import compare_values
from skcausal_ling.effects._inference import Estimates, Family
from skcausal_ling.effects._inquiry import Inquiry
from skcausal_ling.effects._outcomes import Identity, Outcome
from skcausal_ling.effects._results import Curve, Item, Result
from skcausal_ling.effects._working_model import WorkingModel, project, value_weights
from skcausal_ling.learners import indicators

_WIGGLE = 0.05**2  # the prior variance, in log odds, of a bump that the outcome model has missed


def fit_curve(inquiry: Inquiry, like: WorkingModel | None = None) -> Result:
    """A subgroup's curve is ``like`` that of all rows, so that their terms can be compared."""
    result, variable, options = inquiry.blank_result(), inquiry.variable, inquiry.options
    if inquiry.obstacle:
        return result
    robust, seen = inquiry.study.robust, inquiry.level >= 0
    degree = 2 if options.degree is None and not robust else options.degree
    # A low polynomial depends on h, so subgroups must share it for their terms to be comparable.
    h = _weights(inquiry.whole if inquiry.whole and degree is not None else inquiry)
    shares = inquiry.levels["weight"].to_numpy()
    used = h > 0
    model = like or WorkingModel.choose(
        variable.encoded[used], h[used], degree, options.log, variable.n_filled
    )
    model = replace(model, degree=min(model.degree, used.sum() - 1))
    design = model.design(variable.encoded)
    result.levels["weight"] = h
    result.means = inquiry.level_means(h[:, None] * design).means

    h_influence = None
    if robust and np.array_equal(h, shares):
        by_level = indicators(inquiry.level, len(h), inquiry.population * seen)
        h_influence = inquiry.cells.cluster_sums(by_level)[0]
    coefficients, misfit = [], np.zeros((len(result.means), used.sum()))
    for k, link in enumerate(response.link for response in inquiry.outcome.responses):
        coefficients.append(project(result.means[k], link, design, h, h_influence))
        # With a degree of the user's, the band is for the best such polynomial and not the truth.
        if degree is None:
            least = _WIGGLE * inquiry.targeter.prior_unit(k)
            misfit[k] = _misfit(result.means[k], coefficients[k], link, design, h, least)
    result.curve = Curve(model, coefficients, variable.encoded[used], misfit)
    result.test = inquiry.joint_test([c.select(range(1, model.degree + 1)) for c in coefficients])

    powers = [each.map(model.to_powers()) for each in coefficients]
    items = [
        Item("term", term, None, [each.select([k]) for each in powers])
        for k, term in enumerate(model.terms)
    ]
    if degree is None:
        items.insert(0, compare_values(inquiry, variable.typical[[-1, 0]]))
    diagnostics = inquiry.support.describe_curve(np.bincount(variable.pool, h))
    return replace(result, items=[replace(item, diagnostics=diagnostics) for item in items])


def evaluate_curve(
    curve: Curve, outcome: Outcome, values: np.ndarray, alpha: float, simultaneous: bool
) -> list[np.ndarray]:
    """For each response, the curve at ``values`` and the two ends of its band."""
    design, links = curve.model.design(values), [response.link for response in outcome.responses]
    lines = [coefficients.map(design) for coefficients in curve.coefficients]
    means = [
        replace(line, values=link.inverse(line.values))
        for line, link in zip(lines, links, strict=True)
    ]
    bands = []
    for line, link, mean, misfit in zip(
        lines, links, outcome.reconcile(means), curve.misfit, strict=True
    ):
        rough = np.interp(values, curve.grid, misfit) * (values[:, None] == values)
        covariances = line.covariances + rough
        line = replace(line, values=link.forward(mean.values), covariances=covariances)
        level = Family(line).pointwise_alpha(alpha) if simultaneous else alpha
        bands.append(link.inverse(np.array([line.values, *line.interval(level)])))
    return bands


def _weights(inquiry: Inquiry) -> np.ndarray:
    """The weight h of each point of the grid."""
    seen = inquiry.level >= 0
    numbers, first = np.unique(inquiry.cells.column(inquiry.name)[1][seen], return_index=True)
    values = pd.Series(inquiry.study.roles.to_values(inquiry.name, numbers), name=inquiry.name)
    shares = inquiry.levels["weight"].to_numpy()
    return value_weights(inquiry.options.h, values, inquiry.level[seen][first], shares)


def _misfit(
    means: Estimates,
    coefficients: Estimates,
    link: Identity,
    design: np.ndarray,
    h: np.ndarray,
    least: float,
) -> np.ndarray:
    """At each value in use, the expected square of the true curve's distance from the polynomial.

    The outcome model's own curve gives a first guess at that distance, which may be off by as much
    again, plus the variance ``least``. The value's targeted estimate then measures it, with noise.
    """
    fitted, first = (link.inverse(design @ c) for c in (coefficients.values, coefficients.initial))
    slope = link.slope(fitted).clip(1e-12)
    bread = np.linalg.pinv((design.T * (h * slope)) @ design) @ (design.T * h)
    residual = (np.diag(1 / slope) - design @ bread)[h > 0]
    gaps = replace(means, values=means.values - fitted, initial=means.initial - first).map(residual)
    prior, noise = least + h[h > 0] @ gaps.initial**2, gaps.std_error**2
    trust = prior / np.maximum(prior + noise, 1e-300)
    return (gaps.initial + trust * (gaps.values - gaps.initial)) ** 2 + trust * noise
