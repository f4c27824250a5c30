"""A space fitted to word types: their vectors and their tree."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from skcausal_ling.semantics._checks import check_space
from skcausal_ling.semantics._pmi import PMIWeighter


class WordVectors:
    """A copy of a space, fitted to distinct words up to its clustering step.

    Only ``core`` words shape the weights: those among ``vocabulary`` with at least ``min_count``
    counts. ``rows`` has a unit row for every word, zero unless it is ``known``, and ``profiles``
    the same before any step that leaves the contexts behind, such as an SVD.
    """

    def __init__(
        self,
        space: Pipeline,
        words: pd.Index,
        vocabulary: Collection[str] | None = None,
        min_count: int = 1,
        corpus_marginals: bool = False,
    ) -> None:
        self.space, self.words = clone(check_space(space)), words
        self.space[0].fit(words.tolist())
        rows, lemmas = self._counts(words)
        totals, n_contexts = _totals(rows), rows.shape[1]
        self.core = totals >= min_count if min_count > 1 else totals > 0
        if vocabulary is not None:
            self.core &= words.isin(vocabulary)
        # "Heer" and "heer" are one type. The second has the first's row, and so gets its class.
        self.core[self.core] = ~lemmas[self.core].duplicated()
        if not self.core.any():
            raise ValueError(
                f"None of the {len(words)} words, such as {words[:3].tolist()}, has "
                f"min_count={min_count} or more contexts in the corpus. Check that they are "
                "lemmas of the corpus, with the vectorizer's pos."
            )
        self.profiles = rows
        for step in self._middle_steps():
            if corpus_marginals and isinstance(step, PMIWeighter):
                step.set_params(marginals=self.space[0].feature_counts_)
            rows = step.fit(rows[self.core]).transform(rows)
            if rows.shape[1] == n_contexts and not hasattr(step, "components_"):
                self.profiles = rows
        self.rows, self.profiles = normalize(rows), normalize(self.profiles)
        self.known = (totals > 0) & _has_direction(self.rows)

    def embed(self, words: pd.Index) -> tuple[Any, NDArray]:
        """Return ``rows`` and ``known`` for words that were not fitted."""
        rows = counts = self._counts(words)[0]
        for step in self._middle_steps():
            rows = step.transform(rows)
        rows = normalize(rows)
        return rows, (_totals(counts) > 0) & _has_direction(rows)

    def context_names(self) -> NDArray:
        """Name the columns of ``profiles``."""
        if hasattr(self.space[0], "get_feature_names_out"):
            return self.space[0].get_feature_names_out()
        return np.array([f"x{column}" for column in range(self.profiles.shape[1])])

    def _counts(self, words: pd.Index) -> tuple[Any, pd.Index]:
        """Return the words' counts, and the lemmas that they were found under."""
        vectorizer = self.space[0]
        rows = vectorizer.transform(words.tolist())
        # Treebanks hang a name such as "Anna Karenina", and its contexts, on its first word.
        found = zip(words, _totals(rows) > 0, strict=True)
        heads = [word if counted else word.partition(" ")[0] for word, counted in found]
        if heads != words.tolist():
            rows = vectorizer.transform(heads)
        lemmas = pd.Index(heads, dtype=object)
        return rows, lemmas.str.lower() if getattr(vectorizer, "lowercase", False) else lemmas

    def _middle_steps(self) -> list[Any]:
        steps = [step for _, step in self.space.steps[1:] if step not in (None, "passthrough")]
        return [step for step in steps if not hasattr(step, "fit_predict")]


class WordTree(WordVectors):
    """`WordVectors` whose core words are clustered, once, by the space's last step."""

    def grow(self, n_clusters: int | None = None) -> Self:
        self.tree = self.space[-1]
        if not hasattr(self.tree, "fit_predict"):
            raise TypeError(
                f"space must end in a clusterer such as CosineAgglomerative, got {self.tree}."
            )
        if n_clusters is not None:
            self._cuttable().set_params(n_clusters=n_clusters)
        self.core &= self.known
        self.tree.fit(self.rows[self.core])
        return self

    def at(self, n_clusters: int | None) -> Any:
        return self.tree if n_clusters is None else self._cuttable().at(n_clusters)

    def labels(self, words: pd.Index, n_clusters: int | None) -> NDArray:
        """Number the class of any words, with -1 for none. Only new words need the corpus."""
        tree = self.at(n_clusters)
        fitted = np.full(len(self.words), -1)
        fitted[self.core] = tree.labels_
        if (joining := self.known & ~self.core).any():
            fitted[joining] = tree.predict(self.rows[joining])
        position = self.words.get_indexer(words)
        labels = fitted[position]
        if (new := position < 0).any():
            rows, known = self.embed(words[new])
            labels[new] = np.where(known, tree.predict(rows), -1)
        return labels

    def _cuttable(self) -> Any:
        if not hasattr(self.tree, "at"):
            raise TypeError(
                f"{self.tree} cannot be cut at n_clusters; end space in CosineAgglomerative."
            )
        return self.tree


def _has_direction(unit_rows: Any) -> NDArray:
    """`normalize` leaves a row short if it is zero, or only an SVD's rounding error."""
    return row_norms(unit_rows) > 0.5


def _totals(rows: Any) -> NDArray:
    return np.asarray(abs(rows).sum(axis=1)).ravel()
