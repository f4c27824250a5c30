"""A space is a Pipeline from words to a tree. Build one, and look at its vectors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.decomposition import TruncatedSVD
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import check_is_fitted, validate_data

from skcausal_ling.contexts import Window
from skcausal_ling.corpus import Corpus
from skcausal_ling.semantics._agglomerative import CosineAgglomerative
from skcausal_ling.semantics._checks import check_integer, check_space, check_words
from skcausal_ling.semantics._pmi import PMIWeighter
from skcausal_ling.semantics._pretrained import PretrainedVectors
from skcausal_ling.semantics._vectorizer import CooccurrenceVectorizer
from skcausal_ling.semantics._vectors import Vocabulary, WordVectors, counters, parts


def make_space(
    corpus: Corpus | None = None,
    *,
    vectors: Any = None,
    pos: str | list[str] | None = None,
    context: Any = None,
    n_clusters: int = 10,
    smoothing: float = 1.0,
    n_components: int | None = 30,
) -> Pipeline:
    """Return a Pipeline from words to classes, with steps ``counts``, ``pmi``, ``svd``, ``tree``.

    The defaults are those that predicted held-out words best in Dutch and English.
    ``n_components=None`` gives plain positive PMI.

    Parameters
    ----------
    corpus : Corpus, optional
        The text to count in.
    vectors : source or list of sources, optional
        `PretrainedVectors`, or what it takes, in place of counts or beside them. Then the steps
        are ``sources`` and ``tree``. ``sources`` is a union of ``corpus`` (the steps above) and
        ``vectors0``, ``vectors1`` and so on, each centred and of unit length, so that all weigh
        the same.
    pos : str or list of str, optional
        ``"VERB"`` for verbs, ``["NOUN", "PROPN"]`` for nouns and names.
    context : Context, str or list, default=Window(2)
    n_clusters : int, default=10
    smoothing : float, default=1
        See `PMIWeighter`.
    n_components : int or None, default=30
        The dimensions that a truncated SVD keeps, if there are that many. None skips it.

    Examples
    --------
    >>> from skcausal_ling import Corpus
    >>> corpus = Corpus.from_sentences([["dog", "barks"], ["fox", "barks"], ["cat", "purrs"]])
    >>> dog, fox, cat = make_space(corpus, n_clusters=2).fit_predict(["dog", "fox", "cat"]).tolist()
    >>> dog == fox != cat
    True
    """
    svd: Any = "passthrough"
    if n_components is not None:
        check_integer("n_components", n_components)
        svd = CappedSVD(n_components, random_state=0)
    context = Window(2) if context is None else context
    counting = [
        ("counts", CooccurrenceVectorizer(corpus, context=context, pos=pos)),
        ("pmi", PMIWeighter(smoothing=smoothing)),
        ("svd", svd),
    ]
    tree = "tree", CosineAgglomerative(n_clusters)
    if vectors is None or (isinstance(vectors, list | tuple) and not vectors):
        return Pipeline([*counting, tree])
    sources = {} if corpus is None else {"corpus": counting}
    for i, given in enumerate(vectors if isinstance(vectors, list | tuple) else [vectors]):
        step = given if isinstance(given, PretrainedVectors) else PretrainedVectors(given)
        sources[f"vectors{i}"] = [("vectors", step)]
    union = [(name, Pipeline([*steps, ("centre", Centred())])) for name, steps in sources.items()]
    return Pipeline([("sources", FeatureUnion(union)), tree])


class Centred(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Unit rows less their mean, of unit length again. A row of zeros stays so.

    A transformer gives all words nearly the same direction, and would else weigh next to nothing.
    """

    def fit(self, X: Any, y: Any = None) -> "Centred":
        rows = self._unit_rows(X, reset=True)
        # As if one row of zeros were among them, so that a word alone keeps its direction.
        self.mean_ = rows.sum(axis=0) / (rows.any(axis=1).sum() + 1)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = self._unit_rows(X, reset=False)
        return normalize((rows - self.mean_) * rows.any(axis=1, keepdims=True))

    def _unit_rows(self, X: Any, reset: bool) -> np.ndarray:
        rows = normalize(validate_data(self, X, accept_sparse=True, reset=reset))
        rows = rows.toarray() if hasattr(rows, "toarray") else rows
        return rows * (np.linalg.norm(rows, axis=1, keepdims=True) > 0.5)


class CappedSVD(TruncatedSVD):
    """A `TruncatedSVD` that also takes fewer contexts than components, as some frames give."""

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit at most as many components as ``X`` has rows or columns."""
        svd = TruncatedSVD(**self.get_params() | {"n_components": min(self.n_components, *X.shape)})
        reduced = svd.fit_transform(X)
        for name in vars(svd).keys() - svd.get_params().keys():
            setattr(self, name, getattr(svd, name))
        return reduced


def cosine_similarities(space: Pipeline, words: Iterable[str]) -> pd.DataFrame:
    """Return the cosine of every pair of words, as a frame labelled with them.

    Parameters
    ----------
    space : Pipeline
        From words to vectors. A copy is fitted to ``words``; a last step that clusters is left out.
    words : iterable of str
        A word with no contexts in the corpus has NaN in its row and column.

    Examples
    --------
    >>> from skcausal_ling import Corpus
    >>> corpus = Corpus.from_sentences([["dog", "barks"], ["fox", "barks"], ["cat", "purrs"]])
    >>> cosine_similarities(make_space(corpus), ["dog", "fox", "cat"]).abs().round(2)
         dog  fox  cat
    dog  1.0  1.0  0.0
    fox  1.0  1.0  0.0
    cat  0.0  0.0  1.0
    """
    index = check_words("words", words)
    vectors = WordVectors(clone(check_space(space)), Vocabulary.plain(index))
    cosines = safe_sparse_dot(vectors.rows, vectors.rows.T, dense_output=True)
    cosines[~vectors.known] = cosines[:, ~vectors.known] = np.nan
    return pd.DataFrame(cosines, index=index, columns=index)


def nearest_neighbors(
    space: Pipeline, word: str, n_neighbors: int = 10, *, among: Iterable[str] | None = None
) -> pd.Series:
    """Return the words nearest to ``word`` with their cosines, nearest first.

    Parameters
    ----------
    space : Pipeline
        As in `cosine_similarities`.
    word : str
    n_neighbors : int, default=10
    among : iterable of str, optional
        The candidates. By default, every word of the corpus that has the vectorizer's ``pos``
        or, in a space without counts, the first 50,000 words of the pretrained vectors.

    Examples
    --------
    >>> from skcausal_ling import Corpus
    >>> corpus = Corpus.from_sentences([["dog", "barks"], ["fox", "barks"], ["cat", "purrs"]])
    >>> nearest_neighbors(make_space(corpus), "dog", 1).round(2).to_dict()
    {'fox': 1.0}
    """
    check_integer("n_neighbors", n_neighbors)
    pretrained = [part for part in parts(check_space(space)) if isinstance(part, PretrainedVectors)]
    source = [*counters(space), *pretrained, space[0]][0]
    word = word.lower() if getattr(source, "lowercase", False) else word
    if among is None:
        among = source.vocabulary() if source in pretrained else clone(source).fit([word]).words_
    words = check_words("among", among).drop(word, errors="ignore").insert(0, word)
    vectors = WordVectors(clone(space), Vocabulary.plain(words))
    if not vectors.known[0]:
        raise ValueError(
            f"{word!r} has no contexts in the corpus, and no vector, so it has no neighbours."
        )
    cosines = safe_sparse_dot(vectors.rows, vectors.rows[:1].T, dense_output=True).ravel()
    return pd.Series(cosines, index=words, name=word)[vectors.known].iloc[1:].nlargest(n_neighbors)
