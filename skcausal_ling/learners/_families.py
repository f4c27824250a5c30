"""What `fit_glm` needs of a likelihood: its loss, and that loss's first two derivatives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_LEAST_VARIANCE = 1e-15  # keeps a step finite where a probability has rounded to 0 or 1


class Point(NamedTuple):
    """The likelihood at one linear predictor. All but ``mean`` include the rows' weights."""

    loss: float
    mean: np.ndarray
    residuals: np.ndarray
    variances: np.ndarray


class Family:
    has_scale = False

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        self.y, self.weights = y, weights

    def at(self, eta: np.ndarray) -> Point:
        raise NotImplementedError

    def curvature(self, point: Point, change: np.ndarray) -> np.ndarray:
        """The loss's second derivative times a change in the linear predictor."""
        return point.variances * change

    def scale(self, point: Point | None, freedom: float, within: float) -> float:
        """The residual variance of a fit with ``freedom`` parameters, or of the mean alone."""
        return 1.0


class Gaussian(Family):
    has_scale = True

    def at(self, eta: np.ndarray) -> Point:
        residuals = self.weights * (self.y - eta)
        return Point(residuals @ (self.y - eta) / 2, eta, residuals, self.weights)

    def scale(self, point: Point | None, freedom: float, within: float) -> float:
        n = self.weights.sum()
        total = self.weights @ (self.y - self.weights @ self.y / n) ** 2 + within
        squares = total if point is None else max(2 * point.loss + within, 1e-10 * total)
        return float(squares / max(n - freedom, n / 20)) or 1.0


class Binomial(Family):
    def at(self, eta: np.ndarray) -> Point:
        odds = np.exp(-np.abs(eta))  # of the less likely outcome
        larger = 1 / (1 + odds)
        positive = eta > 0
        mean = larger * np.maximum(odds, positive)
        loss = self.weights @ (np.log1p(odds) + (positive - self.y) * eta)
        variances = self.weights * np.maximum(odds * larger * larger, _LEAST_VARIANCE)
        return Point(loss, mean, self.weights * (self.y - mean), variances)


class Multinomial(Family):
    def at(self, eta: np.ndarray) -> Point:
        mean, log_total = softmax(eta)
        loss = self.weights @ (log_total - np.einsum("ij,ij->i", self.y, eta))
        # With coefficients that sum to zero over k classes, a class has k / (k - 1) times the
        # information that it has alone. That is exact if all classes are equally likely.
        k, weights = eta.shape[1], self.weights[:, None]
        variances = weights * np.maximum(mean * (1 - mean), _LEAST_VARIANCE) * (k / (k - 1))
        return Point(loss, mean, weights * (self.y - mean), variances)

    def curvature(self, point: Point, change: np.ndarray) -> np.ndarray:
        centred = change - np.einsum("ij,ij->i", point.mean, change)[:, None]
        return self.weights[:, None] * point.mean * centred


def softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of (rows, classes) logits, and the log of each row's normaliser."""
    p = np.array(logits.T, order="C")  # numpy reduces slowly along a short last axis
    top = p.max(axis=0)
    p -= top
    np.exp(p, out=p)
    total = p.sum(axis=0)
    p /= total
    return p.T, top + np.log(total)


FAMILIES = {"gaussian": Gaussian, "binomial": Binomial, "multinomial": Multinomial}
