"""Variable importance: how much worse held-out groups are predicted without a column.

This is the leave-one-covariate-out measure of Williamson, Gilbert, Simon and Carone (2023), as a
share of the outcome's variance. The model is refitted without the column, so whatever another
column can stand in for does not count.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils import check_random_state

from skcausal_ling._progress import progress
from skcausal_ling._threads import one_thread
from skcausal_ling.effects._importance_model import (
    Regression,
    Sample,
    effective_groups,
    two_way,
)
from skcausal_ling.learners import FAMILIES, GLMFit, Terms, distinct_rows, fit_glm, make_splits
from skcausal_ling.roles import Roles

Fold = tuple[np.ndarray, np.ndarray]  # each row's count in training, and in testing

_FOLDS = 4
_FEW_GROUPS = 10
_CLEAR_LOSS = 12  # in log likelihood: a column that loses less leaves the penalties as they are
_DROPPED = 1e9  # a penalty that holds a coefficient at zero


def importance(roles: Roles, *, confidence: float = 0.95, random_state: Any = 0) -> pd.DataFrame:
    """A row for each column: variable, estimate, ci_low, ci_high and rank, largest first."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence={confidence!r} must lie between 0 and 1.")
    sample = Sample.of(roles, roles.variables)
    chosen = [name for name, flag in roles.flags.items() if flag.code == "chosen_by_outcome"]
    places = [j for j, name in enumerate(sample.names) if name not in chosen]
    with one_thread():
        models = _Models(sample, _folds(sample, check_random_state(random_state)))
        full = models.predict(models.full)
        rows = [
            _compare(sample, models.tested, full, models.predict(models.without(j)), confidence)
            for j in progress(places, "Importance")
        ]
    table = pd.DataFrame(rows, columns=["estimate", "ci_low", "ci_high"], dtype=float)
    table.insert(0, "variable", pd.Series([sample.names[j] for j in places], dtype=object))
    table = table.sort_values("estimate", ascending=False, kind="stable", ignore_index=True)
    return table.assign(estimate=table["estimate"].clip(0, 1), rank=np.arange(len(table)) + 1)


def _folds(sample: Sample, rng: np.random.RandomState) -> list[Fold]:
    """Folds of whole groups. Without groups, the rows that a count stands for are dealt singly."""
    weights = sample.weights
    if sample.groups.size:
        y = sample.y.argmax(axis=1) if sample.y.ndim == 2 else sample.y
        y = y if sample.family == "gaussian" else y.astype(int)
        splits = make_splits(_FOLDS, sample.table, y, sample.groups, rng)
        share = [[np.bincount(rows, minlength=len(y)) for rows in split] for split in splits]
        return [(weights * train, weights * test) for train, test in share]
    units = np.ceil(weights).astype(np.int64)
    dealt = np.random.default_rng(rng.randint(2**31)).multinomial(units, [1 / _FOLDS] * _FOLDS)
    tests = dealt.T * (weights / units)
    return [(np.maximum(weights - test, 0), test) for test in tests if test.any()]


class _Models:
    """A regression with bends and the likeliest interactions, and its refits."""

    def __init__(self, sample: Sample, folds: list[Fold]) -> None:
        self.sample, self.folds = sample, folds
        self.tested = np.array([test for _, test in folds])
        terms = Terms(sample.table, sample.weights)
        main = np.arange(len(terms.owners))
        # The time grows with the table's cells, and with the fourth power of this number of terms.
        room = int(np.clip(270 / sample.table.values.size**0.25, 10, 20))
        if len(main) > room:
            main = _likeliest_to_interact(sample, terms)[:room]
        terms.interact(main)
        self.regression = Regression(sample, terms)
        self.full = self.regression.fit

    def without(self, j: int) -> GLMFit:
        """The fit without column ``j``. Penalties are set anew: verbs can take over from their
        semantic class only if they are then shrunk less."""
        dropped, full = (self.regression.sources == j).any(axis=1), self.full
        penalty, coef = np.where(dropped, _DROPPED, full.penalty), (full.coef.T * ~dropped).T
        fit = self._refit(replace(full, penalty=penalty, coef=coef), self.sample.weights)
        if (fit.loss - full.loss) / fit.scale < _CLEAR_LOSS:
            return fit
        return self._refit(fit, self.sample.weights, np.where(dropped, 0, self.regression.blocks))

    def predict(self, fit: GLMFit) -> np.ndarray:
        """Every row's prediction by each fold's refit, and last by ``fit`` itself."""
        refits = [self._refit(fit, train) for train, _ in self.folds]
        return np.array([self.regression.means(each) for each in [*refits, fit]])

    def _refit(self, start: GLMFit, weights: np.ndarray, blocks: Any = None) -> GLMFit:
        updates = 0 if blocks is None else 4
        options = {"penalty": start.penalty, "blocks": blocks, "updates": updates, "tol": 3}
        y, family = self.sample.y, self.sample.family
        return fit_glm(start.design, y, weights, family=family, start=start, **options)


def _likeliest_to_interact(sample: Sample, terms: Terms) -> np.ndarray:
    """The main terms, in the order of their products' score tests in the additive fit."""
    fit, owners, n = Regression(sample, terms).fit, terms.owners, len(sample.y)
    spread = fit.variances.reshape(n, -1).sum(axis=1)
    main = fit.design.dense[:, 1 : len(owners) + 1]
    main = main - np.average(main, axis=0, weights=spread)
    residuals = FAMILIES[sample.family](sample.y, sample.weights).at(fit.eta).residuals
    scores = sum(((main.T * r) @ main) ** 2 for r in residuals.reshape(n, -1).T)
    scores = scores / ((main.T**2 * spread) @ main**2 + 1) * (owners != owners[:, None])
    return np.argsort(-scores.max(axis=1), kind="stable")


def _compare(
    sample: Sample, tested: np.ndarray, full: np.ndarray, reduced: np.ndarray, confidence: float
) -> tuple[float, float, float]:
    """The held-out gain of the ``full`` predictions over the ``reduced``, and its interval."""
    y, weights = sample.y.reshape(len(sample.y), -1), sample.weights
    spread = ((y - np.average(y, axis=0, weights=weights)) ** 2).sum(axis=1)
    total = weights @ spread
    gains = ((y - reduced) ** 2 - (y - full) ** 2).sum(axis=2)
    held_out, in_sample = (tested * gains[:-1]).sum() / total, weights @ gains[-1] / total
    gap = (tested * ((full - reduced)[:-1] ** 2).sum(axis=2)).sum() / total
    if gap < 1e-12:
        return 0.0, 0.0, 0.0
    variance, df = _variance(sample, tested, (gains[:-1] - held_out * spread) / total)
    # Each fold's noise also trains the other folds. That doubles the variance of the part of the
    # gap that is noise, and half the in-sample optimism measures that part.
    variance *= 1 + np.clip((in_sample - held_out) / (2 * gap), 0, 1)
    # The gain is the square of a distance between two predictions. Its standard error shrinks with
    # it, and vanishes at zero; that of the distance does not, so the interval is made for the root.
    margin = stats.t.ppf((1 + confidence) / 2, df) * np.sqrt(variance / gap) / 2
    # Estimating a column's coefficients costs held-out accuracy, and adds as much in sample.
    low, high = np.sqrt(np.sort([held_out, in_sample]).clip(0)) + np.array([-margin, margin])
    return held_out, float(np.clip(low, 0, 1) ** 2), min(high, 1) ** 2


def _variance(sample: Sample, tested: np.ndarray, influence: np.ndarray) -> tuple[float, float]:
    """The cluster-robust variance of a sum over folds and rows, and its degrees of freedom."""
    ways, independent = list(sample.groups.T), (tested * influence**2).sum()
    if not ways:
        return independent, max(sample.weights.sum() - 1, 1)
    rows = (tested * influence).sum(axis=0)
    both = distinct_rows(ways, len(rows))[1]
    variances = [(np.bincount(way, rows) ** 2).sum() for way in (ways[0], ways[-1], both)]
    df = max(min(effective_groups(way, sample.weights) for way in ways) - 1, 1)
    # A handful of groups may agree by luck, which must not make their rows count for more.
    return max(two_way(*variances) * (df + 1) / df, independent * (df < _FEW_GROUPS)), df
