"""The direction in a space along which words prefer one construction to the other."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._concordance import Concordance, is_positive, positive_label
from skcausal_ling._held_out import CHOSEN, UNCLASSIFIED, family
from skcausal_ling._progress import progress
from skcausal_ling.semantics._checks import check_integer
from skcausal_ling.semantics._columns import WordTransformer, without_own_sentences
from skcausal_ling.semantics._describe import central_and_frequent
from skcausal_ling.semantics._heldout import (
    HeldOut,
    adjusted_p_values,
    deal,
    require_pairs,
    require_words,
)
from skcausal_ling.semantics._ridge import fit_ridge, narrowed, word_weights
from skcausal_ling.semantics._slots import Slot
from skcausal_ling.semantics._vectors import WordVectors

_WORDS_IN_A_NAME = 3


class _Scale(NamedTuple):
    """One column's scale. ``words`` has the training words' ``score``, ``n_rows`` and ``share``."""

    direction: NDArray
    origin: float
    words: pd.DataFrame
    held_out: HeldOut
    # The direction that never saw a training family's outcome, and its origin.
    fold_of: dict[str, int]
    fold_directions: NDArray
    fold_origins: NDArray


class SemanticScale(WordTransformer):
    """Replace each word by its place on the direction of a space that predicts the outcome.

    Cutting a tree into classes loses most of what vectors say about a choice; a direction keeps
    it. It is found by ridge regression of the words' shares of the outcome on their vectors, with
    the penalty chosen by leaving out each word. Scores are standard deviations from the average
    word, and higher ones go with ``pos_label``.

    A training word is scored by a direction that never saw its outcomes, in `transform` too. That
    is enough for prediction, but not for a test: the effect estimators test a scale only on other
    words. ``cv_results_`` has a test that permutes whole words and refits.

    Parameters
    ----------
    space : Pipeline
        From words to vectors; a last step that clusters is left out. See `make_space`.
    columns : label or list of labels, optional
        The columns of words; by default all. Each gets a direction of its own.
    suffix : str, optional
        Keep the words, and put their scores after them in a column named with this suffix. Use
        ``"_scale"``, by which the effect estimators know a scale even after a merge or a file.
    n_bands : int, optional
        In place of numbers, give so many named bands, each with as many training words.
    fill_value : float, default=0
        The score of a pronoun, an empty slot or a word without a vector: by default that of the
        average word. Bands call these ``"pronoun"``, ``"empty"`` and ``"unknown"``.
    pos_label : optional
        The outcome at the high end; by default the second of the two in sorted order.
    cv : int, default=5
        The number of folds, which hold out whole words.
    n_shuffles : int, default=100
        How often outcomes are permuted over the words, for the test and the standard error.
    vocabulary, min_count, marginals, pronouns
        As in `SemanticClasses`.
    random_state : int or RandomState, default=0
        For the folds and shuffles.

    Attributes
    ----------
    cv_results_ : DataFrame
        A row for each column: ``n_words``, and ``heldout_c_index``, ``heldout_std_error``,
        ``heldout_chance_c_index`` and ``heldout_p_value`` as in `SemanticClassesCV`. The penalty
        is chosen inside each training fold. Unknown words count, with the average score.
    pos_label_ : label
        The outcome at the high end.
    unknown_words_ : list of str
        The fitted words that have no vector.
    space_ : Pipeline
        The fitted copy of ``space``.
    n_sentences_left_out_ : int
        How many sentences of the corpus were not counted.

    See Also
    --------
    SemanticClassesCV : Classes in place of a number.
    predictability : Compares what the word predicts with what its sentence does.

    References
    ----------
    Grand, G., Blank, I. A., Pereira, F. and Fedorenko, E. (2022). Semantic projection recovers
    rich human knowledge of multiple object features from word embeddings. *Nature Human
    Behaviour*, 6, 975-987.

    Examples
    --------
    >>> from skcausal_ling import Dependencies
    >>> from skcausal_ling.datasets import make_corpus
    >>> from skcausal_ling.semantics import make_space
    >>> data = make_corpus(n_occurrences=1000, n_verbs=60, random_state=0)
    >>> scale = SemanticScale(make_space(data.corpus, pos="VERB", context=Dependencies()))
    >>> scores = scale.fit_transform(data.frame[["verb"]], data.frame["construction"])
    >>> print(scale.cv_results_.loc["verb", "heldout_c_index"] > 0.7)
    True
    >>> scale.poles(1)["pole"].tolist()
    ['doen', 'laten']
    """

    def __init__(
        self,
        space: Pipeline,
        *,
        columns: Any = None,
        suffix: str | None = None,
        n_bands: int | None = None,
        fill_value: float = 0.0,
        pos_label: Hashable = None,
        cv: int = 5,
        n_shuffles: int = 100,
        vocabulary: Iterable[str] | None = None,
        min_count: int = 1,
        marginals: str = "fitted",
        pronouns: str | Iterable[str] = "auto",
        random_state: Any = 0,
    ) -> None:
        self.space = space
        self.columns = columns
        self.suffix = suffix
        self.n_bands = n_bands
        self.fill_value = fill_value
        self.pos_label = pos_label
        self.cv = cv
        self.n_shuffles = n_shuffles
        self.vocabulary = vocabulary
        self.min_count = min_count
        self.marginals = marginals
        self.pronouns = pronouns
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Find the direction for each column of words, from the two-valued outcome ``y``."""
        check_integer("n_shuffles", self.n_shuffles, minimum=20)
        if self.n_bands is not None:
            check_integer("n_bands", self.n_bands, minimum=2)
        if not isinstance(self.fill_value, float | int | np.number):
            raise ValueError(f"fill_value must be a number or NaN, got {self.fill_value!r}.")
        if y is None:
            raise ValueError("SemanticScale requires y to be passed, but the target y is None.")
        slots, random = self._read_slots(X), check_random_state(self.random_state)
        check_consistent_length(slots[0].places, y)
        self.pos_label_, positive = (
            positive_label(y, self.pos_label),
            is_positive(y, self.pos_label),
        )
        self._other_label = np.ravel(y)[~positive][:1].tolist()[0]
        vectors = WordVectors(without_own_sentences(self.space, X, y), self._vocabulary(slots))
        self._vectors, self.space_ = vectors, vectors.space
        self.n_sentences_left_out_ = vectors.n_sentences_left_out
        self.unknown_words_ = vectors.words[~vectors.known].tolist()
        self._seen = frozenset(word for slot in slots for word in slot.words)
        self._scales = {
            column: self._fit_scale(slot, positive, random)
            for column, slot in zip(self._columns, slots, strict=True)
        }
        self._outputs()
        self.cv_results_ = pd.DataFrame(
            [
                {"n_words": len(scale.words), **scale.held_out.columns()}
                | {"heldout_p_value": adjusted_p_values([scale.held_out]).item()}
                for scale in self._scales.values()
            ],
            index=self._columns,
        )
        return self

    def scores(self, column: Hashable = None) -> pd.DataFrame:
        """Return the training words by ``score``, with ``n_rows`` and ``share`` of the outcome."""
        check_is_fitted(self)
        return self._scales[self._one_column(column)].words.sort_values("score", kind="stable")

    def poles(self, n_words: int = 10, column: Hashable = None) -> pd.DataFrame:
        """Return the rows of `scores` at either end, with the outcome of that end as ``pole``."""
        check_integer("n_words", n_words)
        words = self.scores(column)
        n_words = min(n_words, len(words) // 2)
        labels = [self._other_label] * n_words + [self.pos_label_] * n_words
        return pd.concat([words[:n_words], words[-n_words:]]).assign(pole=labels)

    def _fit_scale(self, slot: Slot, positive: NDArray, random: np.random.RandomState) -> _Scale:
        position = self._vectors.words.get_indexer(slot.words)
        known = self._vectors.known[position]
        is_core = known & (self._vectors.frequency[position] >= self.min_count)
        is_core = is_core if self.min_count > 1 else known
        require_words(slot.families[is_core], self.cv)
        shares = slot.means(positive)
        # Words that can train are dealt first, so that every fold has its part of them.
        ranks = pd.factorize(np.r_[slot.families[is_core], slot.families])[0][is_core.sum() :]
        n_core = ranks[is_core].max() + 1
        folds = np.r_[deal(np.arange(n_core), self.cv, 1, random)[0], n_core : len(ranks)]
        folds = folds[ranks] % self.cv
        require_pairs(folds[np.newaxis], shares)
        outcomes = np.column_stack(
            [shares, *(random.permutation(shares) for _ in range(self.n_shuffles))]
        )
        weights = word_weights(slot.sizes)
        rows, widen = narrowed(self._vectors.rows[position])

        def fit(train: NDArray, outcomes: NDArray) -> tuple[NDArray, NDArray, float]:
            """Return all words' scores for each outcome, and the first's direction and origin."""
            coef = fit_ridge(rows[train], outcomes[train], weights[train], ranks[train]).coef
            coef /= np.maximum((rows[known] @ coef).std(axis=0), 1e-300)
            origins = rows[known].mean(axis=0) @ coef
            return (rows @ coef - origins) * known[:, np.newaxis], widen(coef[:, 0]), origins[0]

        scores, by_fold, lines = np.zeros(len(shares)), [], []
        for fold in progress(range(self.cv), "Fitting the scale"):
            test = folds == fold
            predicted, *line = fit(is_core & ~test, outcomes)
            scores[test], truth = predicted[test, 0], outcomes[test].T
            by_fold.append(Concordance(predicted[test].T.round(10), truth, 1 - truth).c_index)
            lines.append(line)
        words = pd.DataFrame({"score": scores, "n_rows": slot.sizes, "share": shares}, slot.words)
        return _Scale(
            *fit(is_core, outcomes[:, :1])[1:],
            words[known].rename_axis("word"),
            HeldOut.of_columns(by_fold),
            dict(zip(map(family, slot.words), folds.tolist(), strict=True)),
            *map(np.array, zip(*lines, strict=True)),
        )

    def _values(self, source: Hashable, slot: Slot, output: int) -> Any:
        scale = self._scales[source]
        scores = scale.words["score"].reindex(slot.words).to_numpy(copy=True)
        if len(new := np.flatnonzero(np.isnan(scores))):
            words = [slot.words[i] for i in new]
            rows, known = self._vectors.embed(words)
            directions = np.vstack([scale.fold_directions, scale.direction])
            projected = rows @ directions.T - np.append(scale.fold_origins, scale.origin)
            lines = [scale.fold_of.get(family(word), -1) for word in words]
            scores[new] = np.where(known, projected[np.arange(len(new)), lines], np.nan)
        if self.n_bands is None:
            values = np.append(scores, [np.nan, np.nan])[slot.places]
            return np.where(np.isnan(values), self.fill_value, values)
        cuts, names = _bands(scale.words, self.n_bands)
        bands = np.where(np.isnan(scores), -1, np.searchsorted(cuts, scores))
        return pd.Categorical.from_codes(slot.spread(bands, len(names)), [*names, *UNCLASSIFIED])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cv_results_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _bands(words: pd.DataFrame, n_bands: int) -> tuple[NDArray, list[str]]:
    """The highest score of each band but the last, and the bands' names, from low to high."""
    scores = words["score"].to_numpy()
    cuts = np.unique(np.quantile(scores, np.arange(1, n_bands) / n_bands, method="lower"))
    cuts, names = cuts[cuts < scores.max()], []
    for number, (_, band) in enumerate(words.groupby(np.searchsorted(cuts, scores)), 1):
        centrality = -(band["score"] - band["score"].median()).abs().to_numpy()
        typical = band.index[central_and_frequent(centrality, band["n_rows"].to_numpy())]
        names.append(f"{number}: {', '.join(typical[:_WORDS_IN_A_NAME])}{CHOSEN}")
    return cuts, names
