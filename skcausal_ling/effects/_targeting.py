"""The one targeting step: fluctuate the outcome model along the weights, and average it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skcausal_ling.effects._basis import Basis, VariedBasis
from skcausal_ling.effects._cells import Cells
from skcausal_ling.effects._conditional import Conditional, Start
from skcausal_ling.effects._errors import Errors, with_least_variance
from skcausal_ling.effects._inference import Estimates
from skcausal_ling.effects._outcome_model import FoldBlends, Predictions
from skcausal_ling.effects._outcomes import Outcome
from skcausal_ling.effects._setting import Setting
from skcausal_ling.effects._weights import Balancing, Fluctuation, InversePropensities
from skcausal_ling.learners import Design, fit_glm

_BLOCK_ENTRIES, _BLOCK_MEANS = 4_000_000, 64  # how many means are fluctuated together
_HARDLY_BORNE_ON = 0.1  # the share of a contrast's prior variance that the data leave


@dataclass(frozen=True)
class Targeted:
    """Each response's means, and the imbalance of each term of the basis in them."""

    means: list[Estimates]
    doubt: np.ndarray  # (terms, responses, means); as in `Fluctuation`
    stakes: np.ndarray
    basis: Basis | None

    def confounded_with(self, contrast: np.ndarray, own: Collection[Hashable]) -> list[Hashable]:
        """If the data hardly bear on a contrast of the means, the other columns most to blame."""
        if self.basis is None:
            return []
        doubt = ((self.doubt @ contrast) ** 2).sum(axis=1)
        if doubt.sum() <= _HARDLY_BORNE_ON * ((self.stakes @ contrast) ** 2).sum():
            return []
        names, owners = self.basis.names, self.basis.owners
        blame = np.bincount(owners.ravel() + 1, doubt.repeat(3), len(names) + 1)[1:]
        blame[[names.index(name) for name in own]] = 0
        worst = np.argsort(-blame, kind="stable")[:3]
        return [names[j] for j in worst if blame[j] > max(blame.max() / 3, doubt.sum() / 20)]


class Targeter:
    """Estimates any means on some cells, with some columns held fixed."""

    def __init__(
        self,
        cells: Cells,
        columns: Sequence[Hashable],
        outcome: Outcome,
        model: FoldBlends,
        robust: bool,
        focus: Collection[Hashable] = (),
    ) -> None:
        roles, names = outcome.roles, [column.name for column in cells.table.columns]
        table = cells.table
        if len(columns) < len(names):
            table = table.select([names.index(name) for name in columns])
        self.cells, self.columns, self.outcome = cells, columns, outcome
        self._predictions = Predictions(model, cells, table)
        observed = self._predictions.observed
        self.basis = None
        if robust:
            self.basis = Basis(cells, table, observed, roles.priming, roles.between, focus)
        self._starts = [
            Conditional(response, cells, observed, self.basis, roles.priming)
            if self.basis
            else Start(response, cells, observed)
            for response in outcome.responses
        ]

    @property
    def mass(self) -> np.ndarray:
        """How many independent rows each cell is worth."""
        return self._starts[0].mass

    def prior_unit(self, response: int) -> float:
        """What turns a prior variance in log odds into one on this response's scale."""
        return self._starts[response].unit

    def estimate(
        self,
        settings: Sequence[Setting],
        population: np.ndarray,
        weights: Balancing | InversePropensities | None = None,
    ) -> Targeted:
        """The means under each setting in turn, where each cell has its share of ``population``."""
        weights, blocks = weights or Balancing(), []
        population = population / population.sum()
        size = int(np.clip(_BLOCK_ENTRIES // len(self.cells), 2, _BLOCK_MEANS))
        for setting in settings:
            if isinstance(weights, InversePropensities):
                blocks.append(self._target(setting, population, weights))
                continue
            for part in (slice(k, k + size) for k in range(0, len(setting), size)):
                blocks.append(self._target(setting.part(part), population, weights.part(part)))
        errors, stakes = [], []
        for response in zip(*blocks, strict=True):
            errors.append(Errors.join([each for each, _ in response]))
            stakes.append(np.hstack([each for _, each in response]))
        blocks.clear()
        df = self.cells.df(population > 0)
        means = self.outcome.reconcile([each.estimates(df) for each in errors])
        if self.basis:
            rows = np.concatenate([self._rows_at(setting) for setting in settings])
            means = [
                with_least_variance(each, rows) if response.link.is_probability else each
                for each, response in zip(means, self.outcome.responses, strict=True)
            ]
        doubt = [each.doubt[0] for each in errors] if self.basis else stakes
        return Targeted(means, np.stack(doubt, axis=1), np.stack(stakes, axis=1), self.basis)

    def _rows_at(self, setting: Setting) -> np.ndarray:
        """How many rows have the levels that each mean sets its factors to."""
        mass = self.mass
        for name, value in setting.fixed.items():
            column, values = self.cells.column(name)
            mass = mass if column.is_numeric else mass * (values == value)
        if len(setting.values):
            column, values = self.cells.column(setting.column)
            if not column.is_numeric:
                sizes = np.bincount(values.astype(np.intp), mass, column.known)
                return sizes[setting.values.astype(np.intp)]
        return np.full(len(setting), mass.sum())

    def _target(
        self, setting: Setting, population: np.ndarray, weights: Any
    ) -> list[tuple[Errors, np.ndarray]]:
        predictions = self._predictions.at(setting)
        varied: Any = self.basis and VariedBasis(self.basis, setting)
        return [
            _target(start, response.expected(predictions), varied, population, weights)
            for start, response in zip(self._starts, self.outcome.responses, strict=True)
        ]


def _target(
    start: Start, predicted: np.ndarray, varied: VariedBasis, population: np.ndarray, weights: Any
) -> tuple[Errors, np.ndarray]:
    """Target one response. ``predicted`` has the outcome model's own predictions for each mean."""
    link, eta = start.link, start.at(predicted, varied)
    fluctuation: Fluctuation = weights(start, varied, population, link.inverse(eta))
    e = _fluctuate(start, fluctuation)
    targeted = link.inverse(eta + fluctuation.moves(e))
    values, initial, alpha = population @ targeted, population @ predicted, fluctuation.alpha
    sums, shares = start.cells.cluster_sums, population[:, None]
    sampling = shares * (targeted - values)

    if not isinstance(start, Conditional):
        residuals = start.y - link.inverse(start.eta + fluctuation.covariates @ e)
        influence = sums(alpha * residuals[:, None] + sampling)
        return Errors(values, initial, influence, [], [], []), np.empty((0, len(values)))

    def totals(residuals: np.ndarray) -> np.ndarray:
        return alpha * residuals[:, None] + shares * (predicted - initial - residuals @ alpha)

    clusterings = zip(start.cells.summing, start.heldout_residuals, strict=True)
    influence = [summing @ totals(residuals) for summing, residuals in clusterings]
    assert fluctuation.doubt is not None and fluctuation.stakes is not None
    context = len(start.basis.owners)  # the groups' intercepts follow
    noise = alpha * np.sqrt(start.scale * start.slope / start.mass)[:, None]
    contexts, modelled = (
        [each.astype(start.basis.dense.dtype, copy=False) for each in sources]
        for sources in (sums(sampling), [noise, fluctuation.doubt[context:]])
    )
    doubt = [fluctuation.doubt[:context].copy()]
    errors = Errors(values, initial, influence, contexts, modelled, doubt)
    return errors, fluctuation.stakes[:context].copy()


def _fluctuate(start: Start, fluctuation: Fluctuation) -> np.ndarray:
    """The size of the fluctuation along each covariate.

    Its penalty is the prior's own on those directions. With it, the means move by
    ``alpha @ residuals`` to first order, and probabilities stay between 0 and 1.
    """
    covariates, doubt = fluctuation.covariates, fluctuation.doubt
    penalty, rotation = np.zeros(covariates.shape[1]), np.eye(covariates.shape[1])
    if doubt is not None:
        penalty, rotation = np.linalg.eigh(doubt.T @ doubt)
        covariates = covariates @ rotation
    fit = fit_glm(
        Design(covariates),
        start.y,
        fluctuation.weights,
        family=start.link.family,
        penalty=penalty.clip(0),
        offset=start.eta,
        tol=1e-20 if doubt is None else 1e-2,
    )
    return rotation @ fit.coef
