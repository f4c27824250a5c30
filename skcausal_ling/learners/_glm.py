"""The package's one solver for penalised regression: Gaussian, binomial and multinomial."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from skcausal_ling.learners._design import Design, Factor, Information, conjugate_gradients
from skcausal_ling.learners._families import FAMILIES, Family

_FEW_TERMS = 48  # up to here, a new information matrix costs no more than iterating with an old one
_DRIFT = 0.15  # the relative change in the rows' variances at which an old one is replaced


@dataclass(frozen=True)
class GLMFit:
    """The posterior mode, with the ``penalty`` and residual variance ``scale`` that it has.

    ``eta`` is the linear predictor, offset included, and ``loss`` the weighted negative log
    likelihood (for the Gaussian family, half the weighted sum of squares).
    """

    coef: np.ndarray
    penalty: np.ndarray
    eta: np.ndarray
    scale: float
    loss: float
    design: Design
    variances: np.ndarray  # the weights W of the information X'WX / scale

    @cached_property
    def factor(self) -> Factor:
        """The posterior precision ``X'WX / scale + diag(penalty)``; not for multinomial fits."""
        return Factor(self.design.information(self.variances), self.penalty, self.scale)


def fit_glm(
    design: Design,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    family: str = "binomial",
    penalty: np.ndarray | float,
    offset: np.ndarray | float = 0.0,
    blocks: np.ndarray | None = None,
    start: np.ndarray | GLMFit | None = None,
    tol: float = 1e-10,
    updates: int = 8,
    within: float = 0.0,
) -> GLMFit:
    """Minimise the negative log likelihood plus ``penalty @ coef**2 / 2`` by Newton's method.

    Parameters
    ----------
    y : array
        Numbers ("gaussian"), shares from 0 to 1 ("binomial"), or (rows, classes) shares
        ("multinomial", where ``coef`` has a column for each class and its rows sum to zero).
    weights : array, optional
        Counts: a weight of 2 stands for two rows.
    penalty : array or float
        One over each coefficient's prior variance, in the units of the linear predictor. It may
        be zero. The Gaussian family estimates the residual variance that it is weighed against.
    blocks : int array, optional
        Terms with the same number above 0 share a penalty, which starts at the given one and is
        set by marginal likelihood in at most ``updates`` steps (MacKay 1992).
    start : array or GLMFit, optional
        Coefficients to start from. A fit also hands on its penalties and residual variance.
    tol : float
        Stop after a step that was to lower the loss by less than half of this.
    within : float
        For Gaussian rows that are means of several, the sum of squares around those means.
    """
    weights = np.ones(len(y)) if weights is None else weights
    model = FAMILIES[family](np.asarray(y, dtype=float), weights)
    first = penalty = np.zeros(design.shape[1]) + penalty
    scale = model.scale(None, 1.0, within)
    if isinstance(start, GLMFit):
        penalty, scale, start = start.penalty, start.scale, start.coef
    coef = np.zeros((design.shape[1], *model.y.shape[1:])) if start is None else start.copy()
    eta = np.zeros(model.y.shape) + offset if start is None else design @ coef + offset
    adapts = blocks is not None and bool(blocks.any())
    updates = updates if adapts or model.has_scale else 0
    newton, point = _Newton(design, model), model.at(eta)

    for _ in range(200):
        ridge = penalty.reshape(-1, *[1] * (coef.ndim - 1))
        gradient = design.rmatvec(point.residuals) / scale - ridge * coef
        step = newton.step(point, gradient, ridge, scale)
        gain, change = np.vdot(gradient, step), design @ step
        before = point.loss / scale + np.vdot(ridge * coef, coef) / 2
        for _ in range(80):
            trial, moved = model.at(eta + change), coef + step
            if trial.loss / scale + np.vdot(ridge * moved, moved) / 2 <= before * (1 + 1e-13):
                coef, eta, point = moved, eta + change, trial
                break
            step, change = step / 2, change / 2
        else:
            gain = 0.0  # rounding hides whatever is left to gain
        # Far from the mode, the coefficients say little about their prior variance.
        if updates and (model.has_scale or gain < 0.2 * before or gain < 1):
            freedom = newton.freedom(penalty)
            old = np.append(penalty, scale)
            scale = model.scale(point, freedom.sum(), within)
            if blocks is not None:
                penalty = _update(blocks, coef, freedom, first)
            settled = np.allclose(np.append(penalty, scale), old, rtol=0.03, atol=0)
            updates = 0 if settled and (model.has_scale or gain < 1) else updates - 1
        elif gain <= max(tol, 1e-24 * before):
            break
    return GLMFit(coef, penalty, eta, scale, point.loss, design, point.variances)


def _update(
    blocks: np.ndarray, coef: np.ndarray, freedom: np.ndarray, first: np.ndarray
) -> np.ndarray:
    """Each block's penalty: its effective number of parameters over its sum of squares.

    Half a parameter at the first penalty is added, which keeps a small block from running away.
    """
    squares = (coef**2).reshape(len(coef), -1).sum(axis=1)
    fitted, size = np.bincount(blocks, freedom)[blocks], np.bincount(blocks, squares)[blocks]
    return np.where(blocks > 0, first * (fitted + 0.5) / (first * size + 0.5), first)


class _Newton:
    """Newton steps that form the information matrix as seldom as they can.

    It costs rows x terms^2, and a product with it only rows x terms. So an old one, or for several
    classes one for each class alone, serves to precondition conjugate gradients.
    """

    def __init__(self, design: Design, model: Family) -> None:
        self.design, self.model = design, model
        self.information: list[Information] = []
        self.variances = np.empty(0)
        self.key: tuple[Any, float] = (None, 0.0)

    def step(self, point: Any, gradient: np.ndarray, ridge: np.ndarray, scale: float) -> np.ndarray:
        design, now = self.design, point.variances
        if now is not self.variances and (
            not self.information
            or (len(design.core) <= _FEW_TERMS and now.ndim == 1)
            or np.abs(now - self.variances).sum() > _DRIFT * now.sum()
        ):
            self.information = [design.information(w) for w in now.reshape(len(now), -1).T]
            self.variances, self.key = now, (None, 0.0)
        if scale != self.key[1] or not np.array_equal(ridge, self.key[0]):
            self.factors = [Factor(part, ridge.ravel(), scale) for part in self.information]
            self.key = (ridge, scale)
        if now is self.variances and now.ndim == 1 and not len(design.rare):
            return self._precondition(gradient)

        def multiply(x: np.ndarray) -> np.ndarray:
            return design.rmatvec(self.model.curvature(point, design @ x)) / scale + ridge * x

        return conjugate_gradients(multiply, self._precondition, gradient, 1e-2)

    def freedom(self, penalty: np.ndarray) -> np.ndarray:
        """How many parameters each term is worth, after shrinkage."""
        if not penalty.any():
            return np.ones(len(penalty))
        shrunk = penalty * np.mean([factor.inverse_diagonal() for factor in self.factors], axis=0)
        return np.maximum(1 - shrunk, 0) * max(len(self.factors) - 1, 1)

    def _precondition(self, x: np.ndarray) -> np.ndarray:
        if x.ndim == 1:
            return self.factors[0].precondition(x)
        x = x - x.mean(axis=1, keepdims=True)
        x = np.column_stack([f.precondition(v) for f, v in zip(self.factors, x.T, strict=True)])
        return x - x.mean(axis=1, keepdims=True)
