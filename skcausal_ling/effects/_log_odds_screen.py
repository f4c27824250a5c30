"""The screen of all pairs of variables for interactions in log odds."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from skcausal_ling._progress import progress
from skcausal_ling.effects._inference import holm
from skcausal_ling.effects._log_odds_model import FIXED_PENALTY, Model, products
from skcausal_ling.learners import GLMFit, fit_glm, row_blocks

_REFITS = 30  # of the pairs with the least p-values


def screen(models: Sequence[Model], names: Sequence[Hashable]) -> pd.DataFrame:
    """Test each pair's product against the model of main terms, and adjust by Holm's method.

    Several models, one for each outcome, are combined by Simes's rule, and ``df`` and ``statistic``
    are those of the strongest. A pair that the data cannot identify has ``df`` 0 and no p-value.
    """
    pairs = list(combinations([name for name in names if name in models[0].rows.terms], 2))
    tests = np.array([_tests(model, pairs) for model in models]).reshape(len(models), 2, -1)
    p = stats.chi2.sf(tests[:, 1], tests[:, 0])
    df, statistic = tests[np.nan_to_num(p, nan=2).argmin(axis=0), :, np.arange(len(pairs))].T
    ranks = np.arange(1, len(p) + 1)[:, None]
    simes = np.fmin.reduce(np.sort(p, axis=0) * np.isfinite(p).sum(axis=0) / ranks)
    table = pd.DataFrame(pairs, columns=["variable_a", "variable_b"], dtype=object)
    table = table.assign(df=df.astype(int), statistic=statistic, p_value=simes)
    table = table.sort_values("p_value", kind="stable", ignore_index=True)
    return table.assign(p_adjusted=holm(table["p_value"]))


def _tests(model: Model, pairs: list[tuple[Hashable, Hashable]]) -> np.ndarray:
    """Each pair's degrees of freedom and chi-squared statistic.

    Score tests need no fit of their own. But one odd row in a nearly empty cell can make a score
    huge, so the promising pairs are fitted, and get the likelihood ratio.
    """
    rows, fit = model.rows, model.logistic.joint
    residuals = rows.weights * (rows.y - expit(fit.eta))
    # A number's first term alone: bends would add degrees of freedom, and cost power.
    terms = {n: part if n in rows.levels else part[:, :1] for n, part in rows.terms.items()}
    tests, axes_of = np.full((2, len(pairs)), [[0], [np.nan]]), {}
    batches = row_blocks(len(pairs), 4 * len(residuals), 2_000_000, least=1)
    for batch in progress(batches, "Testing pairs"):
        parts = [products(terms[a], terms[b]) for a, b in pairs[batch]]
        ends = np.cumsum([part.shape[1] for part in parts])
        new = model.beyond_fixed(np.hstack(parts))
        weighted = fit.variances[:, None] * new
        ties = fit.design.rmatvec(weighted)
        solutions, scores = fit.factor.solve(ties), residuals @ new
        for i, (part, end) in enumerate(zip(parts, ends, strict=True), batch.start):
            own = slice(end - part.shape[1], end)
            sizes, axes = np.linalg.eigh(new[:, own].T @ new[:, own])
            axes = axes_of[i] = axes[:, sizes > 1e-10 * np.vdot(part, part) + 1e-20]
            if axes.size:
                variance = new[:, own].T @ weighted[:, own] - ties[:, own].T @ solutions[:, own]
                variance = axes.T @ variance @ axes + FIXED_PENALTY * np.eye(axes.shape[1])
                score = scores[own] @ axes
                tests[:, i] = len(score), score @ np.linalg.solve(variance, score)
    p = stats.chi2.sf(tests[1], tests[0])
    quick = fit if model.laplace else replace(fit, design=fit.design.uncoupled())
    # Only a pair that may survive the adjustment is worth a fit.
    for i in np.argsort(p, kind="stable")[: min(_REFITS, np.sum(p < 0.05))]:
        a, b = pairs[i]
        new = model.beyond_fixed(products(terms[a], terms[b])) @ axes_of[i]
        larger = fit_glm(
            quick.design.beside(new),
            rows.y,
            rows.weights,
            penalty=np.append(np.full(new.shape[1], FIXED_PENALTY), fit.penalty),
            start=np.append(np.zeros(new.shape[1]), fit.coef),
            offset=fit.eta - fit.design @ fit.coef,
            tol=0.05,
        )
        tests[1, i] = max(_deviance(fit) - _deviance(larger), 0)
    tests[1] /= _inflation(quick, rows.y, rows.weights)
    return tests


def _inflation(fit: GLMFit, y: np.ndarray, weights: np.ndarray) -> float:
    """The factor by which a fit's tests run too large: its squared residuals over what it expects.

    This is near 1 unless the terms are many for the rows, when the fit is surer of each row than
    it should be (Sur, Chen and Candès 2019).
    """
    p = expit(fit.eta)
    expected = fit.variances @ (1 - p * (1 - p) * fit.factor.row_variances())
    return float(weights @ (y * (1 - p) ** 2 + (1 - y) * p**2) / expected)


def _deviance(fit: GLMFit) -> float:
    return float(2 * fit.loss + fit.penalty @ fit.coef**2)
