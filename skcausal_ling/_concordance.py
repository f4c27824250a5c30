"""The arithmetic of `skcausal_ling.metrics`, on counts, so that a class is scored as one cell."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import xlogy
from sklearn.utils import column_or_1d


def positive_label(y: ArrayLike, pos_label: Hashable = None) -> Hashable:
    """Check that ``y`` has two labels; return ``pos_label``, by default the second of them."""
    y = column_or_1d(y)
    if missing := pd.isna(y).sum():
        raise ValueError(f"The outcome is missing in {missing} rows. Drop or fill them.")
    labels = sorted(pd.unique(y).tolist())
    if len(labels) != 2:
        raise ValueError(f"The outcome must have two labels, but has {len(labels)}: {labels[:5]}.")
    if pos_label is not None and pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the outcome's labels, {labels}.")
    return labels[1] if pos_label is None else pos_label


def is_positive(y: ArrayLike, pos_label: Hashable = None) -> NDArray:
    """Mark the rows that have the `positive_label`."""
    return column_or_1d(y) == positive_label(y, pos_label)


def rank(gram: NDArray) -> int:
    """Count the free parameters of a linear model from its design's ``X'X``."""
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    return int(np.linalg.matrix_rank(gram / np.outer(scale, scale), tol=1e-10, hermitian=True))


@dataclass
class Concordance:
    """Cells along the last axis, each with a score and its weight of either outcome.

    The rank measures take any leading axes, and give a result for each.
    """

    score: NDArray
    positive: NDArray
    negative: NDArray

    @cached_property
    def _pairs(self) -> tuple[NDArray, NDArray, NDArray]:
        """The weights of the concordant, the discordant and all pairs of unlike outcome."""
        order = np.argsort(self.score, axis=-1)
        score, positive, negative = (
            np.take_along_axis(cells, order, axis=-1)
            for cells in (self.score, self.positive, self.negative)
        )
        rises = score[..., 1:] > score[..., :-1]

        def outscored(high: NDArray, low: NDArray) -> NDArray:
            below = np.maximum.accumulate(rises * np.cumsum(low[..., :-1], axis=-1), axis=-1)
            return (high[..., 1:] * below).sum(axis=-1)

        total = positive.sum(axis=-1) * negative.sum(axis=-1)
        return outscored(positive, negative), outscored(negative, positive), total

    @property
    def somers_dxy(self) -> NDArray:
        concordant, discordant, total = self._pairs
        return (concordant - discordant) / np.where(total > 0, total, np.nan)

    @property
    def c_index(self) -> NDArray:
        return (1 + self.somers_dxy) / 2

    @property
    def gamma(self) -> NDArray:
        concordant, discordant, _ = self._pairs
        untied = concordant + discordant
        return (concordant - discordant) / np.where(untied > 0, untied, 1)

    @property
    def deviance(self) -> float:
        # A confident miss on new data costs much, but not infinitely much.
        p = np.clip(self.score, np.finfo(float).eps, 1 - np.finfo(float).eps)
        return float(-2 * (xlogy(self.positive, p) + xlogy(self.negative, 1 - p)).sum())

    @property
    def nagelkerke_r2(self) -> float:
        positive, negative = self.positive.sum(), self.negative.sum()
        n = positive + negative
        null = Concordance(positive / n, positive, negative).deviance
        return float(np.expm1((self.deviance - null) / n) / np.expm1(-null / n))

    def aic(self, n_parameters: int) -> float:
        return float(self.deviance + 2 * n_parameters)
