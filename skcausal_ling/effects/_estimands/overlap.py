"""Two levels, averaged over the contexts in which both really occur."""

from __future__ import annotations

import numpy as np

from skcausal_ling.effects._inquiry import Inquiry
from skcausal_ling.effects._setting import Setting
from skcausal_ling.effects._targeting import Targeted
from skcausal_ling.effects._weights import InversePropensities


def overlap_means(inquiry: Inquiry, pair: tuple[int, int]) -> Targeted:
    """The two levels' means, with contexts weighted by ``g1 * g0 / (g1 + g0)``.

    That is the expectation of the propensity's squared residual among the rows that have either
    level. Weighting by the residual itself carries the error of the weights into the variance.
    """
    g = inquiry.g[:, list(pair)]
    own = np.select([inquiry.level == pair[0], inquiry.level == pair[1]], [0, 1], -1)
    residual = (np.where(own == 0, g[:, 1], g[:, 0]) / g.sum(axis=1)).clip(1e-6) * (own >= 0)
    population = inquiry.population * residual**2
    weights = None
    if not inquiry.study.robust:
        balance = inquiry.population * residual / population.sum()
        weights = InversePropensities(own, balance, np.ones(g.shape), np.eye(2))
    setting = Setting(inquiry.name, inquiry.variable.encoded[list(pair)])
    return inquiry.targeter.estimate([setting], population, weights)
