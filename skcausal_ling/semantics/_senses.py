"""Splitting the occurrences of frequent words into senses."""

import os
from collections import Counter
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skcausal_ling._progress import progress
from skcausal_ling.constructions import SharedContext
from skcausal_ling.corpus import Corpus
from skcausal_ling.semantics._checks import check_integer
from skcausal_ling.semantics._context_words import bag_of, content_words
from skcausal_ling.semantics._occurrences import OccurrenceVectors
from skcausal_ling.semantics._slots import Slot
from skcausal_ling.semantics._splitting import Split, find_split

_SMALLEST_SENSE = 5  # rows
_WORDS_IN_A_NAME = 3
_N_CONTEXTS, _N_EXAMPLES = 8, 3


class WordSenses(TransformerMixin, BaseEstimator):
    """Split the occurrences of each frequent word into senses, where these are stable.

    Frame in, frame out, with a new column ``SLOT_sense``. A sense is named after its word and its
    typical contexts, as in ``"run #2: company, business, shop"``. A word that is not split stands
    for itself, so the column serves wherever the column of words does. The outcome plays no part,
    and the construction does not show in the `OccurrenceVectors` that are clustered.

    A word is split by k-means, after the mean effect of each inflection is taken out. Each sense
    must come back when half of the occurrences are clustered again, and the senses must lie
    further apart than the parts of a Gaussian cloud of the same shape. Pronouns are never split.

    Parameters
    ----------
    corpus : Corpus
        The corpus that the table was found in.
    slot : str, default="verb"
        The column of words.
    model, layer, vectors, window
        As in `OccurrenceVectors`. A transformer finds far more senses than summed vectors do.
    min_count : int, default=30
        A word with fewer rows is left whole.
    max_senses : int, default=4
        The most senses of one word.
    min_stability : float, default=0.8
        The least mean Jaccard overlap of a sense with the one that comes back.
    random_state : int or RandomState, default=0

    Attributes
    ----------
    senses_ : DataFrame
        A row for each sense of a word that was split: ``word``, ``n_rows``, ``stability``, typical
        ``contexts``, and the concordance lines nearest its centre as ``examples``.
    vectors_ : DataFrame
        The mean occurrence vector of each sense and whole word. ``make_space(vectors=vectors_)``
        is a space for classes or a scale of senses. A space of words would give all senses of a
        word that word's own vector.

    See Also
    --------
    OccurrenceVectors : The vectors that are clustered.
    SemanticClasses : Classes of senses, as of words.

    References
    ----------
    Schütze, H. (1998). Automatic word sense discrimination. *Computational Linguistics*, 24,
    97-123.

    Hennig, C. (2007). Cluster-wise assessment of cluster stability. *Computational Statistics and
    Data Analysis*, 52, 258-271.

    Examples
    --------
    >>> from skcausal_ling import Corpus
    >>> from skcausal_ling.constructions import Node, find_occurrences
    >>> def run(*others):
    ...     words = [{"form": word, "upos": "NOUN", "head": 1, "deprel": "obj"} for word in others]
    ...     return [{"form": "run", "upos": "VERB", "head": 0, "deprel": "root"}, *words]
    >>> corpus = Corpus.from_sentences([run("race", "mile")] * 20 + [run("shop", "firm")] * 15)
    >>> table = find_occurrences(corpus, {"use": Node("verb", lemma="run")})
    >>> WordSenses(corpus).fit_transform(table)["verb_sense"].unique().tolist()
    ['run #1: mile, race', 'run #2: firm, shop']
    """

    def __init__(
        self,
        corpus: Corpus | None = None,
        slot: str = "verb",
        *,
        model: str | os.PathLike[str] | None = None,
        layer: int | None = None,
        vectors: Any = None,
        window: int = 10,
        min_count: int = 30,
        max_senses: int = 4,
        min_stability: float = 0.8,
        random_state: Any = 0,
    ) -> None:
        self.corpus = corpus
        self.slot = slot
        self.model = model
        self.layer = layer
        self.vectors = vectors
        self.window = window
        self.min_count = min_count
        self.max_senses = max_senses
        self.min_stability = min_stability
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        """Find the senses. ``X`` and ``y`` are as for `OccurrenceVectors`."""
        check_integer("min_count", self.min_count)
        check_integer("max_senses", self.max_senses, minimum=2)
        if not isinstance(self.min_stability, Real) or not 0 <= self.min_stability <= 1:
            raise ValueError(f"min_stability must be from 0 to 1, got {self.min_stability!r}.")
        slot = self._read(X)
        validate_data(self, X, skip_check_array=True)
        options = {key: getattr(self, key) for key in ("model", "layer", "vectors", "window")}
        self._occurrences: OccurrenceVectors = OccurrenceVectors(self.corpus, self.slot, **options)
        contexts = self._occurrences._fit(X, y)
        rows, inflections, usable = self._describe(contexts)
        lines = X["text"] if "text" in X else [" ".join(each.forms) for each in contexts]
        lines = np.asarray(lines, dtype=object)
        seed = check_random_state(self.random_state).randint(2**31)
        labels = np.array([*slot.words, None, None], dtype=object)[slot.places]
        self._splits: dict[str, tuple[Split, NDArray]] = {}
        records: list[dict[str, Any]] = []
        for place in progress(np.flatnonzero(slot.sizes >= self.min_count), "Finding senses"):
            word, own = slot.words[place], np.flatnonzero((slot.places == place) & usable)
            if len(own) < max(self.min_count, 2 * _SMALLEST_SENSE):
                continue
            limits = self.max_senses, _SMALLEST_SENSE, self.min_stability
            # Every word starts from one seed, so that its senses do not depend on other words.
            split = find_split(rows[own], inflections[own], *limits, np.random.RandomState(seed))
            if split is None:
                continue
            senses = split.predict(rows[own], inflections[own])
            bags = [content_words(bag_of(contexts[i], self.slot, self.window)) for i in own]
            found = [
                {"word": word, "stability": stability}
                | _describe_sense(f"{word} #{i + 1}", senses == i, bags, rows[own], lines[own])
                for i, stability in enumerate(split.stability)
            ]
            self._splits[word] = split, np.array([sense["sense"] for sense in found], dtype=object)
            labels[own] = self._splits[word][1][senses]
            records += found
        columns = ["sense", "word", "n_rows", "stability", "contexts", "examples"]
        self.senses_ = pd.DataFrame(records, columns=columns).set_index("sense")
        self.vectors_ = pd.DataFrame(normalize(rows)).groupby(labels).mean()
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the table with the column of senses after that of the words."""
        check_is_fitted(self)
        slot = self._read(X)
        labels = np.array([*slot.words, None, None], dtype=object)[slot.places]
        if len(wanted := np.flatnonzero(pd.Series(labels).isin(list(self._splits)))):
            rows, inflections, usable = self._describe(self._occurrences._contexts(X.iloc[wanted]))
            words = labels[wanted]
            for word, (split, names) in self._splits.items():
                if (own := (words == word) & usable).any():
                    labels[wanted[own]] = names[split.predict(rows[own], inflections[own])]
        table = X.copy()
        table.insert(X.columns.get_loc(self.slot) + 1, f"{self.slot}_sense", labels)
        return table

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Return the columns of the transformed table."""
        check_is_fitted(self)
        names = self.feature_names_in_.tolist()
        names.insert(names.index(self.slot) + 1, f"{self.slot}_sense")
        return np.array(names, dtype=object)

    def _read(self, X: Any) -> Slot:
        if not isinstance(X, pd.DataFrame) or self.slot not in X:
            raise ValueError(f"X must be a table of occurrences with the slot {self.slot!r}.")
        if f"{self.slot}_sense" in X:
            raise ValueError(f"X already has a column {self.slot}_sense. Rename or drop it.")
        return Slot.read(X[self.slot], pronouns=())

    def _describe(self, contexts: list[SharedContext]) -> tuple[NDArray, NDArray, NDArray]:
        """Each row's vector and inflection, and whether it may be given a sense."""
        rows = self._occurrences._embed(contexts)
        heads = [(each, each.slots.get(self.slot, 0)) for each in contexts]
        is_pronoun = np.array([each.tags[head] == "PRON" for each, head in heads])
        inflections = np.array([each.inflections[head] for each, head in heads], dtype=object)
        return rows, inflections, rows.any(axis=1) & ~is_pronoun

    def _points(self, X: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """The vectors and labels of a map."""
        X = X.drop(columns=f"{self.slot}_sense", errors="ignore")
        labels = self.transform(X)[f"{self.slot}_sense"].fillna("").to_numpy(dtype=object)
        return self._occurrences._points(X)[0], labels

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "senses_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _describe_sense(
    number: str, members: NDArray, bags: list[set[str]], rows: NDArray, lines: NDArray
) -> dict[str, Any]:
    """Name a sense by the words that go with it more than with the word's other senses."""
    everywhere = Counter(word for bag in bags for word in bag)
    here = Counter(word for i in np.flatnonzero(members) for word in bags[i])
    share = members.mean()
    excess = {
        word: (n - share * everywhere[word]) / everywhere[word] ** 0.5 for word, n in here.items()
    }
    typical = sorted((w for w in excess if excess[w] > 0), key=lambda w: (-excess[w], w))
    typical = [word for word in typical if here[word] > 1] or typical
    own = normalize(rows[members])
    central = lines[members][np.argsort(-own @ own.mean(axis=0), kind="stable")]
    return {
        "sense": f"{number}: {', '.join(typical[:_WORDS_IN_A_NAME])}".removesuffix(": "),
        "n_rows": int(members.sum()),
        "contexts": ", ".join(typical[:_N_CONTEXTS]),
        "examples": list(dict.fromkeys(central))[:_N_EXAMPLES],
    }
