"""The held-out C of a prediction from words: its folds, its standard error and its test.

Frequent words have preferences of their own, which any model picks up in sample and under
row-wise folds. So folds hold out whole words, and each word has one vote. Pairs are compared only
within a test fold: pooling folds would bias C downwards.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skcausal_ling.semantics._checks import check_integer

# The one-sided level of "better than chance", which matches a 95% interval.
CHANCE_LEVEL = 0.025


def deal(families: NDArray, cv: int, n_repeats: int, random: np.random.RandomState) -> NDArray:
    """Deal families of words into folds; return each word's fold, a row for each repeat."""
    check_integer("cv", cv, minimum=2)
    check_integer("n_repeats", n_repeats)
    # Not stratified: folds made alike in outcome would understate the standard error.
    deals = [random.permutation(families.max() + 1) % cv for _ in range(n_repeats)]
    return np.array(deals)[:, families]


def require_words(families: NDArray, cv: int) -> None:
    """Refuse a slot with too few words to hold some out."""
    check_integer("cv", cv, minimum=2)
    if (n_words := len(set(families))) < 2 * cv:
        raise ValueError(
            f"Holding out words in cv={cv} folds takes at least {2 * cv} distinct words "
            f"besides pronouns, but there are {n_words}. Lower cv, or add rows."
        )


def require_pairs(folds: NDArray, shares: NDArray) -> None:
    """Refuse an outcome that varies within no fold."""
    means = [np.bincount(row, shares) / np.maximum(np.bincount(row), 1) for row in folds]
    if not any(((mean > 0) & (mean < 1)).any() for mean in means):
        raise ValueError(
            "Apart from pronouns and empty slots, all rows have one outcome in every fold, "
            "so no pairs can be compared. Add rows with the other outcome, or lower cv."
        )


@dataclass(frozen=True)
class HeldOut:
    """The C of each test fold, a row for each repeat, and the mean C after each shuffle."""

    folds: NDArray
    shuffled: NDArray

    @classmethod
    def of_columns(cls, by_fold: list[NDArray]) -> "HeldOut":
        """From each fold's C for the true outcomes, followed by its C for each shuffle."""
        table = pd.DataFrame(by_fold)
        return cls(table[[0]].to_numpy().T, table.mean().to_numpy()[1:])

    @property
    def c_index(self) -> float:
        return float(np.nanmean(self.folds))

    @property
    def std_error(self) -> float:
        """The standard error from the spread of the folds, plus the covariance between them.

        Each fold trains the model of every other. Where there is nothing to learn, that makes
        their covariance about as large as their variance. Shuffles measure it, since they repeat
        the whole cross-validation. It is in proportion to the share of the model that is noise,
        which falls with the square of C's distance from chance; within two standard deviations of
        chance, the model may be all noise.
        """
        spread = pd.DataFrame(self.folds).var(axis=1) / np.isfinite(self.folds).sum(axis=1)
        shuffled = pd.Series(self.shuffled)
        covariance = np.fmax(shuffled.var() - spread.mean(), 0)
        limit, gain = 2 * shuffled.std(), self.c_index - shuffled.mean()
        noise = (limit / gain) ** 2 if gain > limit else 1
        return float(np.sqrt(spread.mean() + noise * covariance))

    def columns(self) -> dict[str, float]:
        return {
            "heldout_c_index": self.c_index,
            "heldout_std_error": self.std_error,
            "heldout_chance_c_index": pd.Series(self.shuffled).mean(),
        }


def adjusted_p_values(scores: list[HeldOut]) -> NDArray:
    """For each score, how often the best of all does as well after a shuffle.

    This is Westfall and Young's maximum test. All scores must come from the same shuffles.
    """
    n_shuffles = min(len(score.shuffled) for score in scores)
    draws = np.array([[score.c_index, *score.shuffled[:n_shuffles]] for score in scores])
    draws = np.nan_to_num(draws - np.nanmean(draws, axis=1, keepdims=True)).round(12)
    z = draws / np.maximum(draws.std(axis=1, keepdims=True), 1e-12)
    return (z.max(axis=0) >= z[:, :1]).mean(axis=1)
