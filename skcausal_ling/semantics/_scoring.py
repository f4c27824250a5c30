"""How well classes of words predict an outcome: in sample, on held-out words, and by chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from skcausal_ling._concordance import Concordance, rank
from skcausal_ling.learners import Design, fit_glm, indicators
from skcausal_ling.semantics._checks import check_integer
from skcausal_ling.semantics._heldout import (
    HeldOut,
    adjusted_p_values,
    deal,
    require_pairs,
    require_words,
)
from skcausal_ling.semantics._slots import Slot

# Held out, a class's rate is drawn towards the mean as if by this many average words. A unit
# ridge penalty on its log odds does about the same.
_PRIOR_WORDS = 4
# Shuffles of one factor are cheap; those of several need a logistic model for each fold.
_RATE_SHUFFLES, _MODEL_SHUFFLES, _FEWEST_MODEL_SHUFFLES, _IN_SAMPLE_MODELS = 100, 40, 20, 5
# A shuffle repeats only so many of the deals, which can only widen its spread.
_SHUFFLED_DEALS = 3


class Score(NamedTuple):
    in_sample: Concordance
    n_parameters: int
    chance: float
    held_out: HeldOut


def score_table(scores: list[Score]) -> pd.DataFrame:
    """A row of measures for each classification of one search."""
    p_values = adjusted_p_values([score.held_out for score in scores])
    return pd.DataFrame(
        {
            "c_index": fit.c_index.item(),
            "chance_c_index": chance,
            **held_out.columns(),
            "heldout_p_value": p_value,
            "somers_dxy": fit.somers_dxy.item(),
            "gamma": fit.gamma.item(),
            "nagelkerke_r2": fit.nagelkerke_r2,
            "aic": fit.aic(n_parameters),
        }
        for (fit, n_parameters, chance, held_out), p_value in zip(scores, p_values, strict=True)
    )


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
        if n_shuffles is not None:
            check_integer("n_shuffles", n_shuffles)
        self.slots, self.cv = slots, cv
        self.n_model_shuffles = max(n_shuffles or _MODEL_SHUFFLES, _FEWEST_MODEL_SHUFFLES)
        self.kept = np.any([slot.filled for slot in slots], axis=0)
        self.positive = positive[self.kept].astype(float)
        main = max(slots, key=lambda slot: slot.filled.sum())
        require_words(main.families, cv)
        alone = np.cumsum(~main.filled[self.kept])
        self.units = np.where(
            main.filled[self.kept], main.places[self.kept], len(main.words) + alone - 1
        )
        self.sizes = np.bincount(self.units)
        self.positives = np.bincount(self.units, self.positive)
        families = np.r_[main.families, main.families.max() + 1 + np.arange(alone[-1])]
        self.folds = deal(families, cv, n_repeats, random)
        require_pairs(self.folds, self.positives / self.sizes)
        n_shuffles = max(n_shuffles or 0, _RATE_SHUFFLES)
        self.shuffles = [
            np.array([random.permutation(len(slot.words)) for _ in range(n_shuffles)])
            for slot in slots
        ]

    def score(self, classes: Sequence[NDArray]) -> Score:
        """Score labels of shape (n_levels, n_words) for each slot, levels from coarse to fine."""
        if len(classes) == 1 and len(classes[0]) == 1:
            return self._score_rates(classes[0][0] + 1)
        draws = [
            [labels[:, order[i]] for labels, order in zip(classes, self.shuffles, strict=True)]
            for i in range(self.n_model_shuffles)
        ]
        chance = [self._model(draw)[0].c_index for draw in draws[:_IN_SAMPLE_MODELS]]
        shuffled = [
            self._held_out_model(draw, self.folds[i % len(self.folds)])
            for i, draw in enumerate(draws)
        ]
        held_out = HeldOut(
            np.array([self._held_out_model(classes, folds) for folds in self.folds]),
            pd.DataFrame(shuffled).mean(axis=1).to_numpy(),
        )
        return Score(*self._model(classes), float(np.mean(chance)), held_out)

    def _score_rates(self, labels: NDArray) -> Score:
        """With one factor, the logistic model is each class's own rate."""
        members = indicators(labels, labels.max() + 1).T
        orders = np.vstack([np.arange(len(labels)), self.shuffles[0]]).T
        sizes, positives = ((members @ x[orders]).T for x in (self.sizes, self.positives))
        rates, negatives = positives / np.maximum(sizes, 1), sizes - positives
        chance = Concordance(rates[1:], positives[1:], negatives[1:]).c_index.mean()
        shares = (self.positives / self.sizes)[orders]
        shuffled = self._held_out_rates(labels, self.folds[:_SHUFFLED_DEALS], shares[:, 1:])
        held_out = HeldOut(
            self._held_out_rates(labels, self.folds, shares[:, :1])[0],
            np.ma.masked_invalid(shuffled).mean(axis=(1, 2)).filled(np.nan),
        )
        fit = Concordance(rates[0], positives[0], negatives[0])
        return Score(fit, len(np.unique(labels)), chance, held_out)

    def _held_out_rates(self, labels: NDArray, folds: NDArray, shares: NDArray) -> NDArray:
        """The C for each column of the words' ``shares``, each deal and each test fold."""
        shape = len(folds), self.cv, labels.max() + 1
        cells = np.ravel_multi_index((np.arange(len(folds))[:, None], folds, labels), shape)
        starts = np.arange(0, cells.size + 1, len(folds))
        members = sparse.csc_array(
            (np.ones(cells.size), cells.T.ravel(), starts), (np.prod(shape), len(labels))
        )
        votes = members.sum(axis=1).reshape(1, *shape)
        positives = np.ascontiguousarray((members @ shares).T).reshape(-1, *shape)
        seen, seen_positive = (x.sum(axis=2, keepdims=True) - x for x in (votes, positives))
        mean = seen_positive.sum(axis=3, keepdims=True) / seen.sum(axis=3, keepdims=True)
        predicted = (seen_positive + _PRIOR_WORDS * mean) / (seen + _PRIOR_WORDS)
        return Concordance(predicted.round(10), positives, votes - positives).c_index

    def _factors(self, slot: Slot, levels: NDArray) -> NDArray:
        """Each row's class at each level, from 1: 0 is left for a class that is hidden."""
        return 1 + np.array([slot.spread(labels, labels.max() + 1)[self.kept] for labels in levels])

    def _model(self, classes: Sequence[NDArray]) -> tuple[Concordance, int]:
        """The main-effects logistic model, and its rank. Coarser levels add nothing in sample."""
        finest = [self._factors(*pair)[-1] for pair in zip(self.slots, classes, strict=True)]
        terms = _terms(np.array(finest))
        log_odds = _log_odds(terms, self.positive, np.ones(len(self.positive)), penalty=1e-6)
        fit = Concordance(expit(log_odds).round(10), self.positive, 1 - self.positive)
        return fit, rank((terms.T @ terms).toarray())

    def _held_out_model(self, classes: Sequence[NDArray], folds: NDArray) -> NDArray:
        """The C of each test fold under a ridge logistic model on every slot and level."""
        factors = [self._factors(*pair) for pair in zip(self.slots, classes, strict=True)]
        weight, scores = 1 / self.sizes[self.units], []
        for fold in range(self.cv):
            test = folds[self.units] == fold
            visible = []
            for slot, levels in zip(self.slots, factors, strict=True):
                # A noun of the test rows also occurs with other verbs: hide its class there.
                family = np.append(slot.families, [-1, -1])[slot.places[self.kept]]
                tested = np.isin(family, family[test]) & (family >= 0)
                visible.append(np.where(tested & ~test, 0, levels))
            terms = _terms(np.vstack(visible))
            predicted = _log_odds(terms, self.positive, weight * ~test, penalty=1)[test]
            positive = weight[test] * self.positive[test]
            scores.append(Concordance(predicted.round(10), positive, weight[test] - positive))
        return np.array([score.c_index for score in scores])


def _terms(factors: NDArray) -> sparse.csr_array:
    """The indicators of factors, which are given as rows of codes."""
    widths = factors.max(axis=1) + 1
    columns = (factors.T + np.cumsum(widths) - widths).ravel()
    starts = np.arange(0, factors.size + 1, len(factors))
    shape = factors.shape[1], widths.sum()
    return sparse.csr_array((np.ones(factors.size), columns, starts), shape)


def _log_odds(terms: sparse.csr_array, y: NDArray, weight: NDArray, penalty: float) -> NDArray:
    """Fit an intercept and penalised terms; rows of weight 0 are only predicted."""
    design = Design(np.ones((len(y), 1)), terms)
    penalties = np.r_[1e-6, np.full(terms.shape[1], penalty)]
    return design @ fit_glm(design, y, weight, penalty=penalties, tol=1e-6).coef
