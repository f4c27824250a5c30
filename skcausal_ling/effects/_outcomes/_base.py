"""What targeting needs to know of an outcome: its responses, each with a link and a variance."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from skcausal_ling.effects._inference import Estimates
from skcausal_ling.roles import Roles


class Identity:
    """The link of a number: the mean is the linear predictor."""

    family = "gaussian"
    is_probability = False

    def forward(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def inverse(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def slope(self, mean: np.ndarray) -> np.ndarray:
        """The mean's derivative by the linear predictor. The variance is in proportion to it."""
        return np.ones_like(mean)

    def prior_unit(self, residuals: np.ndarray, weights: np.ndarray) -> float:
        """What turns a prior variance in log odds into one in the outcome's unit.

        At even odds, one row measures the log odds with a variance of 4.
        """
        return float(max(np.average(residuals**2, weights=weights), 1e-100) / 4)


@dataclass(frozen=True)
class Logit(Identity):
    """The link of a probability. A prediction of 0 or 1 has no log odds to move and implies no
    variance, so predictions are kept ``edge`` away from both."""

    edge: float = 1e-12
    family = "binomial"
    is_probability = True

    def forward(self, mean: np.ndarray) -> np.ndarray:
        p = np.clip(mean, self.edge, 1 - self.edge)
        return np.log(p / (1 - p))

    def inverse(self, eta: np.ndarray) -> np.ndarray:
        return special.expit(eta)

    def slope(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def prior_unit(self, residuals: np.ndarray, weights: np.ndarray) -> float:
        return 1.0


@dataclass(frozen=True)
class Response:
    """A number for each row whose mean is estimated: whether it has a label, its rank, or ``y``.

    ``scores`` gives each class's value, and is None where the outcome is itself the number.
    """

    name: Hashable
    link: Identity
    scores: np.ndarray | None = None

    @classmethod
    def of_label(cls, roles: Roles, place: int) -> Response:
        assert roles.classes is not None
        scores = (np.arange(len(roles.classes)) == place).astype(float)
        return cls(roles.classes.tolist()[place], Logit(), scores)

    @property
    def measure(self) -> str:
        """What its mean is."""
        if self.link.is_probability:
            return "probability"
        return "mean" if self.scores is None else "mean_rank"

    def observed(self, y: np.ndarray) -> np.ndarray:
        return y if self.scores is None else self.scores[y]

    def expected(self, predictions: np.ndarray) -> np.ndarray:
        """From the outcome model's predictions, whose last axis runs over the classes."""
        return predictions[..., 0] if self.scores is None else predictions @ self.scores


class Outcome:
    """An outcome type. Each response is targeted on its own, and `reconcile` ties them together."""

    responses: list[Response]
    tested: list[int]  # the responses that a variable's joint test covers
    shares: tuple[int, ...] = ()  # the responses whose means sum to one

    def __init__(self, roles: Roles) -> None:
        self.roles = roles
        self.n_classes = None if roles.classes is None else len(roles.classes)

    def reconcile(self, means: list[Estimates]) -> list[Estimates]:
        """Rescale the ``shares`` to sum to one, which they miss only to second order."""
        total = sum(means[k].values for k in self.shares)
        return [
            replace(each, values=each.values / total) if k in self.shares else each
            for k, each in enumerate(means)
        ]

    def predictions(self, predicted: np.ndarray) -> pd.DataFrame:
        """``outcome_predictions_``: what each row has, and what the outcome model gave it."""
        assert self.roles.classes is not None
        frame = pd.DataFrame(predicted, columns=pd.Index(self.roles.classes.tolist(), dtype=object))
        frame.insert(0, "observed", self.roles.classes[self.roles.y], allow_duplicates=True)
        return frame

    def scores(self, predicted: np.ndarray) -> dict[str, Any]:
        """How well those predictions fit."""
        y, weights = self.roles.y, self.roles.weights
        return {
            "accuracy": np.average(predicted.argmax(axis=1) == y, weights=weights),
            "baseline_accuracy": np.bincount(y, weights).max() / weights.sum(),
        }
