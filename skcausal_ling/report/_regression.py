"""The familiar main-terms logistic regression, to set beside the targeted estimates."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse, stats
from scipy.special import expit

from skcausal_ling.learners import _gram, _newton, distinct_rows

_MANY_LEVELS = 40
_MOST_FREQUENT = 150
_NO_PENALTY = 1e-5
_HOPELESS_ERROR = 10  # in log odds: the term is aliased, or separates the outcomes
COLUMNS = ["variable", "level", "reference", "odds_ratio", "or_low", "or_high", "p_value"]
COLUMNS += ["estimate", "ci_low", "ci_high"]


def logistic_regression(
    X: pd.DataFrame,
    positive: np.ndarray,
    groups: np.ndarray | None,
    references: Mapping[Hashable, Any],
    confidence: float,
) -> pd.DataFrame:
    """Odds ratios, and each level's average marginal effect (``estimate``) with its interval.

    A numeric column has one row, for a step of one, unless it is among ``references``. Errors are
    clustered by ``groups``, if given. A factor of many levels with no reference is only held
    fixed, like a random intercept of variance one, and has no rows.
    """
    ids = np.zeros(len(X), dtype=int) if groups is None else groups
    codes = [pd.factorize(column)[0] + 1 for _, column in X.items()]
    first, inverse = distinct_rows([ids, *codes], len(X))
    sizes, positives = np.bincount(inverse), np.bincount(inverse, positive)
    blocks = [_Block(column.iloc[first], references) for _, column in X.items()]
    design = sparse.csr_array(sparse.hstack([np.ones((len(first), 1)), *(b.terms for b in blocks)]))
    penalties = np.concatenate([[_NO_PENALTY], *(b.penalties for b in blocks)])
    counts = np.column_stack([sizes - positives, positives])
    coef = _newton(design, counts, penalties, np.zeros(len(penalties), dtype=int))
    eta = design @ coef
    p = expit(eta)
    covariance = linalg.inv(_gram(design, sizes * p * (1 - p)) + np.diag(penalties))
    hopeless = np.diag(covariance) > _HOPELESS_ERROR**2
    distribution = stats.norm()
    if groups is not None:
        n = groups.max() + 1
        sums = sparse.csr_array((positives - sizes * p, (ids[first], np.arange(len(p))))) @ design
        covariance = covariance @ _gram(sums, np.full(n, n / (n - 1))) @ covariance
        distribution = stats.t(n - 1)
    margins = np.array([0, -1, 1]) * distribution.ppf((1 + confidence) / 2)

    rows, start = [], 1
    for block in blocks:
        own = slice(start, start := start + len(block.penalties))
        without = eta - block.terms @ coef[own]
        weights = sizes * block.present / (sizes @ block.present)
        for j, level in enumerate(block.levels, own.start):
            row = [block.name, level, block.reference]
            if not hopeless[j]:
                error = np.sqrt(covariance[j, j])
                with np.errstate(over="ignore"):
                    row += [*np.exp((coef[j] + margins * error) / block.unit)]
                row.append(2 * distribution.sf(abs(coef[j]) / error))
            if not hopeless[j] and block.reference is not None:
                low, high = expit(without), expit(without + coef[j])
                gradient = design.T @ (weights * (high * (1 - high) - low * (1 - low)))
                gradient[own] = 0
                gradient[j] = weights @ (high * (1 - high))
                error = np.sqrt(gradient @ covariance @ gradient)
                row += [*(weights @ (high - low) + margins * error)]
            rows.append(row + [np.nan] * (len(COLUMNS) - len(row)))
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object).astype(
        dict.fromkeys(COLUMNS[3:], float)
    )


class _Block:
    """One column's terms. The first of them, one for each of ``levels``, are reported."""

    def __init__(self, column: pd.Series, references: Mapping[Hashable, Any]) -> None:
        self.name, self.present = column.name, column.notna().to_numpy()
        self.reference = references.get(column.name)
        self.levels: list[Any] = []
        self.unit, penalty = 1.0, _NO_PENALTY
        if self.reference is None and column.dtype.kind in "iuf":
            values = column.astype(float)
            self.levels, self.unit = [None], values.std() if values.nunique() > 1 else 1.0
            terms = ((values - values.mean()) / self.unit).fillna(0).to_numpy()[:, None]
        else:
            levels = column.astype(object).value_counts().index.tolist()
            if self.reference is not None and len(levels) <= _MOST_FREQUENT:
                levels = self.levels = [level for level in levels if level != self.reference]
            elif len(levels) > _MANY_LEVELS:
                levels, penalty = levels[:_MOST_FREQUENT], 1.0
            else:
                levels = levels[1:]
            places = pd.Index(levels, dtype=object).get_indexer(column.astype(object))
            terms = sparse.eye_array(len(levels) + 1, len(levels), format="csr")[places]
        missing = ~self.present[:, None] if not self.present.all() else np.empty((len(column), 0))
        self.terms = sparse.hstack([sparse.csr_array(x, dtype=float) for x in (terms, missing)])
        self.penalties = np.full(self.terms.shape[1], penalty)
