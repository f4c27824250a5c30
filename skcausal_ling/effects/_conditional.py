"""Where targeting starts from: the outcome model, brought up to date for each group.

The cross-fitted model has never met a row's own speaker, so it takes what speakers' habits do for
effects of the contexts that they favour. A mixed model with its predictions as the offset gives
each group an intercept and refits the smooth terms beside them.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from skcausal_ling.effects._basis import Basis, VariedBasis
from skcausal_ling.effects._cells import Cells
from skcausal_ling.effects._outcomes import Logit, Response
from skcausal_ling.effects._priming import Priming
from skcausal_ling.learners import Design, Factor, GLMFit, distinct_rows, fit_glm

# Prior variances in this fit, where they differ from those of the weights. It corrects a model that
# has seen the same main terms, and the groups' variances start here and are then estimated.
REFIT_PRIOR = {"slope": 0.25, "main": 1.0, "group": 0.7}
_PINNED = 1e-8  # the prior variance of a term that is estimated elsewhere


class Start:
    """One response's predictions as they are, which is where the paper starts from."""

    def __init__(self, response: Response, cells: Cells, predictions: np.ndarray) -> None:
        self.unit = 1.0  # of prior variances
        self.cells, self.link, self.mass = cells, response.link, cells.counts
        self.y, self.predicted = response.observed(cells.y), response.expected(predictions)
        self.eta = self.link.forward(self.predicted)

    def at(self, predicted: np.ndarray, varied: VariedBasis) -> np.ndarray:
        """The linear predictor under a setting, given the outcome model's predictions for it."""
        return self.link.forward(predicted)


class Conditional(Start):
    """The mixed model, and the information about the basis's coefficients around it.

    A cell's outcome has the variance ``scale * slope / mass``, where ``slope`` is the link's and
    ``mass`` is how many independent rows the cell is worth. ``factor`` is the posterior precision:
    the information plus one over the ``prior`` variances.
    """

    def __init__(
        self,
        response: Response,
        cells: Cells,
        predictions: np.ndarray,
        basis: Basis,
        priming: Collection[Hashable],
    ) -> None:
        if response.link.is_probability:
            share = np.average(response.observed(cells.y), weights=cells.counts)
            response = replace(
                response, link=Logit(np.clip(min(share, 1 - share) / 50, 1e-9, 2e-3))
            )
        super().__init__(response, cells, predictions)
        self.basis, residuals = basis, self.y - self.predicted
        spread = np.sqrt(self.link.slope(self.link.inverse(self.eta)))
        self.mass = cells.counts / _repeats(cells, residuals, spread)
        self.priming = Priming(basis, cells, self.y, priming)
        self._centre = np.average(self.eta, weights=cells.counts)
        self.unit = self.link.prior_unit(residuals, cells.counts)
        self.prior = basis.prior * self.unit
        self.prior[self.priming.places] = _PINNED * self.unit

        groups = np.flatnonzero(basis.kinds == "group")
        terms = np.concatenate([np.arange(basis.n_smooth), groups])
        fit, primed = self._fit(terms)
        self.eta, self.scale, self._slope = fit.eta, fit.scale, fit.coef[0]
        self._coef = np.zeros(len(self.prior))
        self._coef[terms] = fit.coef[1:]
        self._coef[self.priming.places] += primed
        self.prior[groups] = np.maximum(self.prior[groups], 1 / fit.penalty[1 + basis.n_smooth :])
        self.slope = self.link.slope(self.link.inverse(self.eta))
        information = basis.design.information(self.mass * self.slope)
        self.factor = Factor(information, 1 / self.prior, self.scale)

    def at(self, predicted: np.ndarray, varied: VariedBasis) -> np.ndarray:
        eta = self.link.forward(predicted)
        return eta + self._slope * (eta - self._centre) + varied @ self._coef

    @cached_property
    def heldout_residuals(self) -> list[np.ndarray]:
        """The residuals to cluster by each entry of `Cells.cluster_sums`.

        They are the outcome model's, which like a jackknife's no group has pulled towards zero.
        The weights were made for this fit, so its changes are put back as they see them: linearly.
        Each grouping's leave out the other's intercepts, which the weights cancel across groups.
        """
        change = self.eta - self.link.forward(self.predicted)
        residuals = self.y - self.link.inverse(self.eta) + self.slope * change
        if len(ways := self.basis.intercepts) < 2:
            return [residuals]
        coefs = np.split(self._coef[len(self.basis.owners) :], [ways[0].shape[1]])
        first, second = (self.slope * (way @ coef) for way, coef in zip(ways, coefs, strict=True))
        return [residuals - second, residuals - first, residuals - first - second]

    def _fit(self, terms: np.ndarray) -> tuple[GLMFit, np.ndarray]:
        """The fit, whose first coefficient recalibrates the outcome model; and those of priming."""
        basis, ways, unit = self.basis, self.basis.intercepts, self.unit
        basis.dense[0] = self.eta - self._centre
        intercepts = sparse.hstack(ways, "csr") if ways else None
        design = Design(basis.dense[: 1 + basis.n_smooth].T, intercepts)
        prior, kinds = self.prior[terms], basis.kinds[terms]
        for kind in ("main", "group", "group mean"):
            prior[kinds == kind] = REFIT_PRIOR.get(kind, REFIT_PRIOR["group"]) * unit
        prior[self.priming.places] = _PINNED * unit
        # The predictions hold the priming effect too, and recalibrating them would set it free.
        slope = _PINNED if len(self.priming.places) else REFIT_PRIOR["slope"]
        blocks = [[0], kinds[: basis.n_smooth] == "group mean"]
        blocks += [np.full(way.shape[1], 2 + k) for k, way in enumerate(ways)]

        def fit(offset: np.ndarray | float, start: GLMFit | None) -> GLMFit:
            return fit_glm(
                design,
                self.y,
                self.mass,
                family=self.link.family,
                penalty=1 / np.append(slope, prior),
                offset=self.eta + offset,
                blocks=np.concatenate(blocks).astype(np.intp),
                start=start,
                tol=1e-3,
            )

        return self.priming.solve(fit, self.link)


def _repeats(cells: Cells, residuals: np.ndarray, spread: np.ndarray) -> float:
    """How many rows are worth one: 1, unless a group's equal rows are copies of one another.

    Rows with the same group and columns should correlate no more than the group's other rows do.
    ``spread`` is in proportion to each residual's standard deviation.
    """
    if not cells.groups:
        return 1.0
    way, counts = cells.groups[0], cells.counts
    equal = distinct_rows([way, cells.table.distinct()[1]], len(cells))[1]

    def products(x: np.ndarray) -> np.ndarray:
        """Summed over pairs: a row with itself, with an equal row, and with the group's others."""
        squares = [(np.bincount(codes, counts * x) ** 2).sum() for codes in (equal, way)]
        return np.diff([0, counts @ x**2, *squares])

    (own, copies, others), (_, copy_pairs, other_pairs) = products(residuals), products(spread)
    correlation = max(others, 0) / other_pairs if other_pairs > 1e-6 else 0
    return float(max(1 + (copies - correlation * copy_pairs) / max(own, 1e-300), 1))
