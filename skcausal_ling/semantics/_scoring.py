"""How well classes of words predict an outcome: in sample, on held-out words, and by chance.

Frequent words have preferences of their own, which any classes pick up in sample and under
row-wise folds. So folds hold out whole words, and each word has one vote. Pairs are compared only
within a test fold: pooling folds would bias C downwards.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from skcausal_ling._concordance import Tally, rank
from skcausal_ling.semantics._checks import check_integer
from skcausal_ling.semantics._slots import Slot

# Held out, a class's rate is drawn towards the mean as if by this many average words. A unit
# ridge penalty on its log odds does about the same.
_PRIOR_WORDS = 4


class ClassScorer:
    """Scores any classes of some slots' words, always on the same folds and shuffles.

    Rows without a word to classify in any slot are left out. The slot that has most rows with a
    word gives the units: its words and, singly, the rows where it has none.
    """

    def __init__(
        self,
        slots: Sequence[Slot],
        positive: NDArray,
        cv: int,
        n_repeats: int,
        n_shuffles: int | None,
        random: np.random.RandomState,
    ) -> None:
        check_integer("cv", cv, minimum=2)
        check_integer("n_repeats", n_repeats)
        if n_shuffles is not None:
            check_integer("n_shuffles", n_shuffles)
        self.slots, self.cv, self.n_shuffles = slots, cv, n_shuffles
        self.kept = np.any([slot.filled for slot in slots], axis=0)
        self.positive = positive[self.kept].astype(float)
        main = max(slots, key=lambda slot: slot.filled.sum())
        if (n_words := len(set(main.kin))) < 2 * cv:
            raise ValueError(
                f"Holding out words in cv={cv} folds takes at least {2 * cv} distinct words "
                f"besides pronouns, but there are {n_words}. Lower cv, or add rows."
            )
        alone = len(main.words) + np.cumsum(~main.filled[self.kept]) - 1
        self.units = np.where(main.filled[self.kept], main.places[self.kept], alone)
        self.sizes = np.bincount(self.units)
        self.positives = np.bincount(self.units, self.positive)
        kin = np.r_[main.kin, main.kin.max() + 1 + np.arange(len(self.sizes) - len(main.words))]
        # Not stratified: folds made alike in outcome would understate the standard error.
        deals = [random.permutation(kin.max() + 1) % cv for _ in range(n_repeats)]
        self.folds = np.array(deals)[:, kin]
        shares = _sums(self.folds, cv, self.positives) / _sums(self.folds, cv, self.sizes)
        if not ((shares > 0) & (shares < 1)).any():
            raise ValueError(
                "Apart from pronouns and empty slots, all rows have one outcome in every fold, "
                "so no pairs can be compared. Add rows with the other outcome, or lower cv."
            )
        self.shuffles = [
            np.array([random.permutation(len(slot.words)) for _ in range(n_shuffles or 100)])
            for slot in slots
        ]

    def score(self, classes: Sequence[NDArray]) -> dict[str, float]:
        """Score labels of shape (n_levels, n_words) for each slot, levels from coarse to fine."""
        if len(classes) == 1 and len(classes[0]) == 1:
            labels = classes[0][0] + 1
            shuffled = labels[self.shuffles[0]]
            fit, n_parameters = self._rates(labels[np.newaxis]), len(np.unique(labels))
            held_out = self._held_out_rates(np.tile(labels, (len(self.folds), 1)))
            chance, held_out_chance = self._rates(shuffled).c_index, self._held_out_rates(shuffled)
        else:
            fit, n_parameters = self._model(classes)
            held_out = np.array([self._held_out_model(classes, folds) for folds in self.folds])
            draws = [
                [labels[:, order[i]] for labels, order in zip(classes, self.shuffles, strict=True)]
                for i in range(self.n_shuffles or 5)
            ]
            chance = np.array([self._model(draw)[0].c_index for draw in draws])
            held_out_chance = np.array(
                list(map(self._held_out_model, draws, self._folds_for(len(draws))))
            )
        return {
            "c_index": fit.c_index.item(),
            "chance_c_index": chance.mean(),
            "heldout_c_index": np.nanmean(held_out),
            "heldout_std_error": np.sqrt(pd.DataFrame(held_out).var(axis=1).mean() / self.cv),
            "heldout_chance_c_index": np.nanmean(held_out_chance),
            "somers_dxy": fit.somers_dxy.item(),
            "gamma": fit.gamma.item(),
            "nagelkerke_r2": fit.nagelkerke_r2,
            "aic": fit.aic(n_parameters),
        }

    def _folds_for(self, n_draws: int) -> NDArray:
        return self.folds[np.arange(n_draws) % len(self.folds)]

    def _rates(self, labels: NDArray) -> Tally:
        """For each row of labels, the logistic model on one factor: each class's own rate."""
        n_classes = labels.max() + 1
        sizes, positives = (_sums(labels, n_classes, x) for x in (self.sizes, self.positives))
        return Tally(positives / np.maximum(sizes, 1), positives, sizes - positives)

    def _held_out_rates(self, labels: NDArray) -> NDArray:
        """For each row of labels, the C of each test fold."""
        n_classes = labels.max() + 1
        cells = self._folds_for(len(labels)) * n_classes + labels
        votes, positives = (
            _sums(cells, self.cv * n_classes, x).reshape(-1, self.cv, n_classes)
            for x in (np.ones(len(self.sizes)), self.positives / self.sizes)
        )
        seen, seen_positive = (x.sum(axis=1, keepdims=True) - x for x in (votes, positives))
        mean = seen_positive.sum(axis=2, keepdims=True) / seen.sum(axis=2, keepdims=True)
        predicted = (seen_positive + _PRIOR_WORDS * mean) / (seen + _PRIOR_WORDS)
        return Tally(predicted.round(10), positives, votes - positives).c_index

    def _factors(self, slot: Slot, levels: NDArray) -> NDArray:
        """Each row's class at each level, from 1: 0 is left for a class that is hidden."""
        return 1 + np.array([slot.spread(labels, labels.max() + 1)[self.kept] for labels in levels])

    def _model(self, classes: Sequence[NDArray]) -> tuple[Tally, int]:
        """The main-effects logistic model, and its rank. Coarser levels add nothing in sample."""
        finest = [self._factors(*pair)[-1] for pair in zip(self.slots, classes, strict=True)]
        design = _design(np.array(finest))
        ones = np.ones(len(self.positive))
        coef = _logistic(design, self.positive, ones, penalty=1e-6)
        fit = Tally(expit(coef[design].sum(axis=0)).round(10), self.positive, 1 - self.positive)
        return fit, rank(_gram(design, ones, len(coef)))

    def _held_out_model(self, classes: Sequence[NDArray], folds: NDArray) -> NDArray:
        """The C of each test fold under a ridge logistic model on every slot and level."""
        factors = [self._factors(*pair) for pair in zip(self.slots, classes, strict=True)]
        weight, scores = 1 / self.sizes[self.units], []
        for fold in range(self.cv):
            test = folds[self.units] == fold
            visible = []
            for slot, levels in zip(self.slots, factors, strict=True):
                # A noun of the test rows also occurs with other verbs: hide its class there.
                kin = np.append(slot.kin, [-1, -1])[slot.places[self.kept]]
                tested = np.isin(kin, kin[test]) & (kin >= 0)
                visible.append(np.where(tested & ~test, 0, levels))
            design = _design(np.vstack(visible))
            coef = _logistic(
                design[:, ~test],
                self.positive[~test],
                weight[~test],
                penalty=1,
                size=design.max() + 1,
            )
            positive = weight[test] * self.positive[test]
            predicted = coef[design[:, test]].sum(axis=0).round(10)
            scores.append(Tally(predicted, positive, weight[test] - positive).c_index)
        return np.array(scores)


def _sums(cells: NDArray, n_cells: int, values: NDArray) -> NDArray:
    """Add ``values`` up by cell, for each row of ``cells``."""
    flat = (cells + n_cells * np.arange(len(cells))[:, np.newaxis]).ravel()
    return np.bincount(flat, np.tile(values, len(cells)), len(cells) * n_cells).reshape(-1, n_cells)


def _design(factors: NDArray) -> NDArray:
    """For each term and row, the position of its coefficient. The intercept comes first."""
    terms = np.vstack([np.zeros_like(factors[0]), factors])
    widths = terms.max(axis=1) + 1
    return terms + (np.cumsum(widths) - widths)[:, np.newaxis]


def _gram(design: NDArray, weight: NDArray, size: int) -> NDArray:
    pairs = (design[:, np.newaxis] * size + design).ravel()
    return np.bincount(pairs, np.tile(weight, len(design) ** 2), size**2).reshape(size, size)


def _logistic(
    design: NDArray, y: NDArray, weight: NDArray, penalty: float, size: int = 0
) -> NDArray:
    """Newton's method. A search fits thousands, too small to be worth an estimator each."""
    coef = np.zeros(size or design.max() + 1)
    ridge = np.r_[1e-6, np.full(len(coef) - 1, penalty)]
    for _ in range(100):
        p = expit(coef[design].sum(axis=0))
        residuals = np.tile(weight * (y - p), len(design))
        gradient = np.bincount(design.ravel(), residuals, len(coef)) - ridge * coef
        hessian = _gram(design, weight * p * (1 - p), len(coef)) + np.diag(ridge)
        step = np.linalg.solve(hessian, gradient)
        coef += step / max(1, np.abs(step).max() / 3)
        if gradient @ step < 1e-6:
            break
    return coef
