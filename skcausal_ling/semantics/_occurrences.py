"""A vector for each occurrence, in which its construction does not show."""

import os
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._provenance import sentence_keys
from skcausal_ling.constructions import SharedContext, hiding_of, shared_contexts
from skcausal_ling.corpus import Corpus
from skcausal_ling.semantics._checks import check_integer
from skcausal_ling.semantics._context_words import ContextWords, bag_of
from skcausal_ling.semantics._transformer import Encoder, Text


class OccurrenceVectors(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Give each row of a table of occurrences a vector, from its sentence.

    By default the vector is the sum of the vectors of the context words, weighted by their rarity,
    as in Schütze's work. With ``model``, it is a transformer's vector of the word in its sentence.

    The construction never shows. Where the choice is one word (*doen* or *laten*), that word is
    masked. Otherwise the words that mark it (*to*, *'s*, *that*) are removed and the slots' phrases
    are put in one order, so both variants of a sentence have the same vector. What these vectors
    predict is the work of the whole sentence, and not of the word's meaning alone.

    Parameters
    ----------
    corpus : Corpus
        The corpus that the table was found in.
    slot : str or None, default="verb"
        The word to describe. None describes the whole context: for a transformer, by its vector
        at the mask or, without one, by the mean over the sentence.
    model : str or path, optional
        A Hugging Face model, by name or folder. Each sentence is encoded once, for all of its
        slots, and kept in the corpus's cache. It is cut 30 words from its outermost slots.
    layer : int, optional
        The model's layer. By default the one at two thirds of its depth for a word, and the last
        for the whole context.
    vectors : source or PretrainedVectors, optional
        Without a model, sum these vectors. By default they are positive PMI, counted in the corpus.
    window : int, default=10
        Without a model, how many words on either side of the slot count.
    n_components : int, default=100
        The dimensions of vectors that are counted.

    Attributes
    ----------
    n_dimensions_ : int
        The length of a row. A row whose slot is empty has zeros.

    See Also
    --------
    WordSenses : Clusters the occurrences of a word.
    predictability : How well these vectors predict the choice.

    References
    ----------
    Schütze, H. (1998). Automatic word sense discrimination. *Computational Linguistics*, 24,
    97-123.

    Examples
    --------
    >>> from skcausal_ling import find_causatives
    >>> from skcausal_ling.datasets import make_corpus
    >>> corpus = make_corpus(n_occurrences=200, n_verbs=20, random_state=0).corpus
    >>> OccurrenceVectors(corpus, n_components=10).fit_transform(find_causatives(corpus)).shape
    (200, 10)
    """

    def __init__(
        self,
        corpus: Corpus | None = None,
        slot: str | None = "verb",
        *,
        model: str | os.PathLike[str] | None = None,
        layer: int | None = None,
        vectors: Any = None,
        window: int = 10,
        n_components: int = 100,
    ) -> None:
        self.corpus = corpus
        self.slot = slot
        self.model = model
        self.layer = layer
        self.vectors = vectors
        self.window = window
        self.n_components = n_components

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        """Learn the vectors of the context words, or open the model.

        ``X`` is a table of occurrences with its ids and positions. ``y`` only tells which
        constructions are to be hidden, if ``X`` has no column ``construction``.
        """
        self._fit(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: ArrayLike | None = None) -> NDArray:
        """Fit, and return a row for each row of ``X``."""
        return self._embed(self._fit(X, y))

    def transform(self, X: pd.DataFrame) -> NDArray:
        """Return a row for each row of ``X``."""
        check_is_fitted(self)
        return self._embed(self._contexts(X))

    def _fit(self, X: pd.DataFrame, y: ArrayLike | None) -> list[SharedContext]:
        check_integer("window", self.window)
        check_integer("n_components", self.n_components)
        if not isinstance(self.corpus, Corpus):
            raise TypeError(f"corpus must be a Corpus, got {self.corpus!r:.80}.")
        if self.model is not None and self.vectors is not None:
            raise ValueError("Give either a model or vectors to sum, but not both.")
        self._check_table(X)
        if y is not None and "construction" not in X:
            check_consistent_length(X, y)
            X = X.assign(construction=np.ravel(y))
        self._hiding = hiding_of(X)
        contexts = self._contexts(X)
        if self.model is not None:
            self._source: Any = Encoder(self.model, self.layer, self.corpus.cache)
            width = self._source.encode([Text(("a",), ())])[0].shape[1]
        else:
            bags = [bag_of(context, self.slot, self.window) for context in contexts]
            rest = self.corpus.without(sentence_keys(X))
            self._source = ContextWords(bags, rest, self.vectors, self.n_components)
            width = self._source.rows.shape[1]
        self.n_dimensions_ = self._n_features_out = width
        return contexts

    def _check_table(self, X: Any) -> None:
        if not isinstance(X, pd.DataFrame) or not len(X):
            raise ValueError(f"X must be a table of occurrences with some rows, got {X!r:.80}.")
        if self.slot is not None and f"{self.slot}_position" not in X:
            slots = [name[:-9] for name in map(str, X) if name.endswith("_position")]
            raise ValueError(
                f"slot={self.slot!r} needs the column {self.slot}_position, but X has positions "
                f"for {slots or 'no slot'}. Give the whole table, as the find functions return it."
            )

    def _contexts(self, X: pd.DataFrame) -> list[SharedContext]:
        self._check_table(X)
        return shared_contexts(self.corpus, X, hiding=self._hiding)

    def _embed(self, contexts: list[SharedContext]) -> NDArray:
        if isinstance(self._source, ContextWords):
            return self._source.sums([bag_of(each, self.slot, self.window) for each in contexts])
        rows = np.zeros((len(contexts), self.n_dimensions_))
        filled = [i for i, each in enumerate(contexts) if self.slot in (None, *each.slots)]
        texts = [
            Text(tuple(each.forms), tuple(sorted(each.slots.values())), each.mask)
            for each in map(contexts.__getitem__, filled)
        ]
        for i, text, encoded in zip(filled, texts, self._source.encode(texts), strict=True):
            mark = -1 if self.slot is None else text.marks.index(contexts[i].slots[self.slot])
            rows[i] = encoded[mark]
        return rows

    def _points(self, X: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """The vectors and labels of a map."""
        labels = X[self.slot] if self.slot in X else pd.Series([""] * len(X))
        return np.asarray(self.transform(X)), labels.fillna("").to_numpy(dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_dimensions_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags
