"""The weights that make the rows stand for a population under a setting.

For each mean they give ``alpha``, such that ``alpha @ residuals`` is the outcome model's error in
that mean, and a family of changes to the model along which that sum can be brought to zero.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from skcausal_ling.effects._basis import VariedBasis
from skcausal_ling.effects._conditional import Conditional, Start


@dataclass(frozen=True)
class Fluctuation:
    """The linear predictor moves by ``covariates @ e`` as observed, and by ``moves(e)`` under the
    setting. ``e`` minimises the loss under ``weights``, plus half of ``|doubt @ e|^2``.

    ``doubt`` has a row for each term of the basis and a column for each mean: the imbalance that
    the weights leave in the term, times the prior standard deviation of its coefficient. ``stakes``
    is the same before any weighting. The paper's weights have neither.
    """

    alpha: np.ndarray
    covariates: np.ndarray
    weights: np.ndarray
    moves: Callable[[np.ndarray], np.ndarray]
    doubt: np.ndarray | None = None
    stakes: np.ndarray | None = None


@dataclass(frozen=True)
class Balancing:
    """The weights with the least noise plus expected squared bias (Hirshberg and Wager 2021).

    With a user's propensities, the weights start from ``inverse`` (cells, means), one over the
    propensity of each mean's level, in the cells that are ``at`` that level. Balancing then makes
    up for what they leave, such as the groups.
    """

    inverse: np.ndarray | None = None
    at: np.ndarray | None = None

    def part(self, places: slice) -> Balancing:
        if self.inverse is None or self.at is None:
            return self
        return replace(self, inverse=self.inverse[:, places], at=self.at[:, places])

    def __call__(
        self, model: Conditional, varied: VariedBasis, population: np.ndarray, means: np.ndarray
    ) -> Fluctuation:
        design, precision = model.basis.design, (model.mass / model.scale)[:, None]
        gradient = left = varied.rmatvec(population[:, None] * model.link.slope(means))
        start, own = np.zeros((1, len(gradient.T))), np.zeros((1, 1))
        if self.inverse is not None and self.at is not None:
            start = population[:, None] * self.inverse / precision
            own = start * self.at
            left = gradient - design.rmatvec(own * precision * model.slope[:, None])
        solution = model.factor.solve(left)
        covariates = own + design @ solution
        # The solution is the prior variance times the imbalance that is left.
        imbalance, spread = solution / model.prior[:, None], np.sqrt(model.prior)[:, None]
        alpha = precision * covariates
        if len(model.priming.places):
            alpha += model.priming.weights(imbalance[model.priming.places])

        def moves(e: np.ndarray) -> np.ndarray:
            change = varied @ (solution @ e)
            return change if self.at is None else change + start * (_same_level(self.at) @ e)

        # Priming terms are pinned in the model's own prior, but are at stake like any other.
        stakes = gradient * np.sqrt(model.basis.prior * model.unit)[:, None]
        return Fluctuation(alpha, covariates, model.mass, moves, imbalance * spread, stakes)


def _same_level(at: np.ndarray) -> np.ndarray:
    """Which means share their cells, as the pooled values of a curve do."""
    return at[at.argmax(axis=0)] & np.reshape(at.any(axis=0), (-1, 1))


@dataclass(frozen=True)
class InversePropensities:
    """Equations 24 to 26 of Chambaz and Desagulier.

    A cell at ``level`` k has the clever covariates ``directions[k] * inverse[:, k]``, and its
    residual has the weight ``balance`` in that level's mean.
    """

    level: np.ndarray  # -1 for none
    balance: np.ndarray
    inverse: np.ndarray
    directions: np.ndarray

    def __call__(self, *_: Start | VariedBasis | np.ndarray) -> Fluctuation:
        own = self.inverse[np.arange(len(self.level)), self.level]
        at = self.level[:, None] == np.arange(len(self.directions))
        return Fluctuation(
            self.balance[:, None] * at,
            own[:, None] * self.directions[self.level],
            self.balance / own,
            lambda e: self.inverse * (self.directions @ e),
        )
