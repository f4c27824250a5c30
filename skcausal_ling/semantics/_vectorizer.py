"""From words to their rows of co-occurrence counts."""

import warnings
from collections.abc import Collection
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._provenance import SentenceKeys, sentence_keys
from skcausal_ling.contexts import (
    Context,
    ContextUnion,
    Counts,
    Selection,
    Window,
    count,
    count_tags,
    paper_context,
)
from skcausal_ling.corpus import FUNCTION_TAGS, UNIVERSAL_TAGS, Column, Corpus
from skcausal_ling.semantics._checks import check_option


class CooccurrenceVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Give each word a sparse row of counts of its contexts in a corpus.

    The features are chosen, and all words counted, over the whole corpus. So a word's row does
    not depend on the words passed to ``fit``, and fitting again finds the counts in the cache.
    Once fitted, every method describes the text that was counted, even if its files are edited.

    Parameters
    ----------
    corpus : Corpus
        The text to count in.
    context : Context, str or list, default=Window(4)
        What counts as a context. A string names one of the paper's, such as ``"23syn"``, and a
        list is a union. ``context__size`` can be set on the default too.
    pos : str or list of str, optional
        Count a word only where it has one of these tags, universal or the corpus's own.
    unit : str, default="lemma"
        The column that holds the words, such as ``"form"``. Without lemmas, forms are used.
    lowercase : bool, default=True
        Ignore letter case, in the corpus and in the words asked for.
    stop_words : list of str, optional
        Words that are no contexts, though they still have rows. By default, tokens tagged as
        function words or punctuation, and the Dutch verbs *doen* and *laten*; hence none in an
        untagged corpus. ``[]`` keeps every word.
    max_features : int or None, default=4000
        Keep the contexts with the highest total counts; ties go alphabetically. None keeps all.
    noun_classes : mapping, table or path, optional
        For a named context that needs them. See :class:`~skcausal_ling.contexts.Frames`.
    own_sentences : {"exclude", "include"}, default="exclude"
        Whether the sentences of a table of occurrences are left out of the counts, when this is
        fitted to its words with an outcome or inside `SemanticClasses`. They would give the
        outcome away. ``"include"`` suits a corpus that is known to have none of them.
    n_jobs : int, optional
        The number of workers. By default the corpus's.

    Attributes
    ----------
    words_ : ndarray of str
        The words that have any counts, in alphabetical order.
    feature_counts_ : ndarray of shape (n_features,)
        Each feature's total over all those words: the corpus-wide marginals for PMI.
    n_sentences_left_out_ : int
        How many sentences of the corpus were not counted.

    See Also
    --------
    PMIWeighter : Weighs the counts.
    PretrainedVectors : Rows from vectors that were trained elsewhere.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> from skcausal_ling import Corpus, Window
    >>> corpus = Corpus.from_sentences([["the", "dog", "barks"], ["a", "cat", "purrs"]])
    >>> counts = CooccurrenceVectorizer(corpus, Window(1), stop_words=["the", "a"])
    >>> counts.fit_transform(["dog", "Cat", "cow"]).toarray()
    array([[1., 0., 0., 0.],
           [0., 0., 0., 1.],
           [0., 0., 0., 0.]])
    >>> counts.get_feature_names_out()
    array(['barks', 'cat', 'dog', 'purrs'], dtype=object)
    """

    def __init__(
        self,
        corpus: Corpus | None = None,
        context: Context | str | list | None = None,
        *,
        pos: str | list[str] | None = None,
        unit: str = "lemma",
        lowercase: bool = True,
        stop_words: Collection[str] | None = None,
        max_features: int | None = 4000,
        noun_classes: Any = None,
        own_sentences: str = "exclude",
        n_jobs: int | None = None,
    ) -> None:
        self.corpus = corpus
        self.context = context
        self.pos = pos
        self.unit = unit
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.max_features = max_features
        self.noun_classes = noun_classes
        self.own_sentences = own_sentences
        self.n_jobs = n_jobs

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Count the corpus, or find its counts in the cache.

        Parameters
        ----------
        X : list, Series or one-column frame of words, optional
            Not needed: every word of the corpus is counted.
        y : array-like, optional
            If an outcome is given and ``X`` comes from a table of occurrences, that table's
            sentences are not counted: they would give the outcome away.
        """
        limit = self.max_features
        if limit is not None and (not isinstance(limit, Integral) or limit < 1):
            raise ValueError(f"max_features must be a positive integer or None, got {limit!r}.")
        if X is not None:
            as_words(X)
        limit, selection = limit and int(limit), self._selection()
        context = self._resolve(self.context)
        has_outcome = X is not None and y is not None
        corpus = self.corpus_outside(sentence_keys(X) if has_outcome else None, has_outcome)
        # Whatever is counted later must come from the same text, even if the files are edited.
        corpus = corpus.pinned()
        self._counts = count(corpus, context, selection, limit, self.n_jobs)
        self._fitted_on, self.n_sentences_left_out_ = (corpus, selection), corpus.n_left_out
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        """Return a row of counts for each word. A missing or unseen word has zeros.

        Parameters
        ----------
        X : list, Series or one-column frame of words
        """
        check_is_fitted(self)
        return self._counts.rows(self._encode(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the contexts, in alphabetical order."""
        check_is_fitted(self)
        return self._counts.features.to_numpy(zero_copy_only=False)

    @property
    def words_(self) -> np.ndarray:
        return self._counts.words.sort().to_numpy(zero_copy_only=False)

    @property
    def feature_counts_(self) -> np.ndarray:
        return self._counts.totals.copy()

    def frequencies(self, words: Any = None) -> pd.Series:
        """Return how often words occur in the corpus with the tags in ``pos``. Needs no fit.

        Parameters
        ----------
        words : list, Series or one-column frame, optional
            By default all that occur, the most frequent first.
        """
        tags = self._tags()
        if words is not None:
            counts = tags.rows(self._encode(words))[:, -1].toarray()[:, 0]
            return pd.Series(counts.astype(np.int64), as_words(words), name="frequency")
        counts, index = tags.matrix[:, [-1]].toarray()[:, 0], tags.words.to_pylist()
        series = pd.Series(counts, index, name="frequency")[counts > 0]
        return series.sort_index().sort_values(ascending=False, kind="stable")

    def dominant_pos(self, words: Any) -> np.ndarray:
        """Return each word's commonest universal tag in the corpus, or "". Needs no fit.

        Parameters
        ----------
        words : list, Series or one-column frame
        """
        rows = self._tags().rows(self._encode(words))
        counts = rows[:, : len(UNIVERSAL_TAGS)].toarray()
        commonest = np.array(UNIVERSAL_TAGS, object)[counts.argmax(axis=1)]
        return np.where(counts.any(axis=1), commonest, "")

    def pronouns(self) -> set[str]:
        """Return the words that are more often pronouns than content words. Needs no fit.

        So *that* is one, although it is a conjunction or a determiner more often still.
        """
        tags = self._tags()
        rivals = [i for i, tag in enumerate(UNIVERSAL_TAGS) if tag not in FUNCTION_TAGS]
        as_pronoun = tags.matrix[:, [UNIVERSAL_TAGS.index("PRON")]].toarray()[:, 0]
        candidates = np.flatnonzero(as_pronoun)
        as_other = tags.matrix[candidates][:, rivals].toarray().max(axis=1, initial=0)
        return set(tags.words.take(candidates[as_pronoun[candidates] > as_other]).to_pylist())

    def set_params(self, **params: Any) -> Self:
        """Set parameters, also those of a default or named context."""
        if any(name.startswith("context__") for name in params):
            super().set_params(**{k: v for k, v in params.items() if "__" not in k})
            params["context"] = self._resolve(self.context)
        return super().set_params(**params)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: the output is sparse, whatever the rest of a pipeline gives."""
        return self

    def slot_pronouns(self) -> set[str]:
        """Return the pronouns in lower case; none for verbs, where Dutch *zijn* is a verb too.

        :meta private:
        """
        is_for_verbs = self.pos and np.isin(self.pos, ["VERB", "AUX"]).all()
        return set() if is_for_verbs else {word.lower() for word in self.pronouns()}

    def corpus_outside(self, keys: SentenceKeys | None, has_outcome: bool) -> Corpus:
        """Return the corpus less a table's sentences, and warn if they cannot be told.

        :meta private:
        """
        check_option("own_sentences", self.own_sentences, ("exclude", "include"))
        if not isinstance(self.corpus, Corpus):
            raise TypeError(
                "corpus must be a Corpus, such as Corpus(path) or Corpus.from_sentences(...), "
                f"got {self.corpus!r:.80}."
            )
        if self.own_sentences == "include":
            return self.corpus
        if keys is None and has_outcome and not self.corpus.n_left_out:
            warnings.warn(
                "X does not say which sentences its rows come from, so none was left out of the "
                "counts. If they are in this corpus, the words will seem to predict better than "
                "they do. Keep the columns document and sent_id in X, or count in "
                "corpus.without(table). For a separate corpus, set own_sentences='include'.",
                stacklevel=3,
            )
        return self.corpus if keys is None else self.corpus.without(keys)

    def _source(self) -> tuple[Corpus, Selection]:
        """The text and the words of the fit or, before one, of the parameters."""
        if hasattr(self, "_fitted_on"):
            return self._fitted_on
        return self.corpus_outside(None, has_outcome=False), self._selection()

    def _tags(self) -> Counts:
        return count_tags(*self._source(), self.n_jobs)

    def _encode(self, X: Any) -> Column:
        words = Column.encode(["" if word is None else str(word) for word in as_words(X)])
        return words.lower() if self._source()[1].lowercase else words

    def _resolve(self, context: Any) -> Context:
        if context is None:
            return Window(4)
        if isinstance(context, str):
            return paper_context(context, self.noun_classes)
        if isinstance(context, list | tuple):
            return ContextUnion([self._resolve(member) for member in context])
        if not isinstance(context, Context):
            raise TypeError(
                "context must be a context such as Window(4), a name such as '23syn', or a list "
                f"of those, got {context!r}."
            )
        return context

    def _selection(self) -> Selection:
        pos = _strings("pos", [self.pos] if isinstance(self.pos, str) else self.pos)
        if not isinstance(self.lowercase, bool | np.bool_):
            raise ValueError(f"lowercase must be True or False, got {self.lowercase!r}.")
        stop_words = _strings("stop_words", self.stop_words)
        return Selection(str(self.unit), bool(self.lowercase), pos, stop_words)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_counts")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = False
        return tags


def as_words(X: Any) -> np.ndarray:
    """Turn a list, Series or one-column frame into a 1-D array, with None for a missing word."""
    if isinstance(X, str | bytes):
        raise ValueError(f"Expected a list of words, got the string {X!r:.60}. Put it in a list.")
    words = np.array(X if hasattr(X, "__array__") else list(X), dtype=object)
    if words.ndim == 2 and words.shape[1] == 1:
        words = words[:, 0]
    if words.ndim != 1 or any(isinstance(word, list | tuple) for word in words[:1]):
        raise ValueError(
            f"Expected one column of words, got the shape {words.shape}. Select a column; the "
            "sentences to count in go in the corpus parameter."
        )
    words[pd.isna(words)] = None
    return words


def _strings(name: str, value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    is_list = isinstance(value, Collection) and not isinstance(value, str)
    if not is_list or not all(isinstance(item, str) for item in value):
        raise ValueError(f"{name} must be a list of strings, or None, got {value!r:.80}.")
    return tuple(sorted(set(map(str, value))))
