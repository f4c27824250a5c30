"""A space fitted to word types: their tree, which the many fits of a grid search share."""

import weakref
from collections.abc import Hashable, Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.extmath import safe_sparse_dot

from skcausal_ling._recent import Recent
from skcausal_ling.semantics._agglomerative import CosineAgglomerative, centroids
from skcausal_ling.semantics._describe import central_and_frequent
from skcausal_ling.semantics._vectorizer import CooccurrenceVectorizer
from skcausal_ling.semantics._vectors import Vocabulary, WordVectors

# A tree holds its rows twice, each cell with an index of four bytes if they are sparse.
_recent: Recent["WordTree"] = Recent(2**28, lambda tree: 24 * tree.rows.size + 2**18)


class WordTree(WordVectors):
    """`WordVectors` whose core words are clustered, once, by the space's last step."""

    def __init__(self, space: Pipeline, vocabulary: Vocabulary) -> None:
        super().__init__(space, vocabulary)
        self.core &= self.known
        self.tree = space[-1].fit(self.rows[self.core])
        self.positions = {word: position for position, word in enumerate(self.words)}
        self._members: dict[int | None, list[list[str]]] = {}

    def at(self, n_clusters: int | None) -> Any:
        return self.tree if n_clusters is None else _cuttable(self.tree).at(n_clusters)

    def labels(self, words: Sequence[str], n_clusters: int | None) -> NDArray:
        """Number the class of any words, with -1 for none. Only new words need the corpus."""
        tree = self.at(n_clusters)
        fitted = np.full(len(self.words), -1)
        fitted[self.core] = tree.labels_
        if (joining := self.known & ~self.core).any():
            fitted[joining] = tree.predict(self.rows[joining])
        position = np.array([self.positions.get(word, -1) for word in words], dtype=np.intp)
        labels = fitted[position]
        if len(new := np.flatnonzero(position < 0)):
            rows, known = self.embed([words[i] for i in new.tolist()])
            labels[new] = np.where(known, tree.predict(rows), -1)
        return labels

    def members(self, n_clusters: int | None) -> list[list[str]]:
        """List each class's core words, the most typical first."""
        if n_clusters is None and hasattr(self.tree, "at"):
            n_clusters = self.tree.n_clusters
        if n_clusters not in self._members:
            labels, rows = self.at(n_clusters).labels_, self.rows[self.core]
            centres = centroids(rows, labels)
            centres = centres.toarray() if hasattr(centres, "toarray") else centres
            similarity = safe_sparse_dot(rows, centres.T)[np.arange(len(labels)), labels]
            words, frequency = self.words[self.core].to_numpy(), self.frequency[self.core]
            classes = (labels == label for label in range(labels.max() + 1))
            self._members[n_clusters] = [
                words[own][central_and_frequent(similarity[own], frequency[own])].tolist()
                for own in classes
            ]
        return self._members[n_clusters]

    def fitted_space(self, n_clusters: int | None) -> Pipeline:
        """A copy of the space, cut there, that can be refitted without harm to this tree."""
        *steps, (name, _) = self.space.steps
        return _with_steps(self.space, [*steps, (name, self.at(n_clusters))])


def grow_tree(space: Pipeline, vocabulary: Vocabulary, n_clusters: int | None) -> WordTree:
    """Fit the caller's own copy of a space, or find its tree among the recent ones."""
    if not hasattr(space[-1], "fit_predict"):
        raise TypeError(
            f"space must end in a clusterer such as CosineAgglomerative, got {space[-1]}."
        )
    if n_clusters is not None:
        _cuttable(space[-1]).n_clusters = n_clusters
    if (key := _content_key(space)) is None:
        return WordTree(space, vocabulary)

    def grow() -> WordTree:
        tree = WordTree(space, vocabulary)
        # The whole corpus's counts are large, and have a cache of their own.
        tree.space = _with_steps(space, [(space.steps[0][0], None), *space.steps[1:]])
        return tree

    counted = vocabulary._replace(sizes=())
    tree = copy(_recent.obtain((key, counted), grow))
    tree.space = _with_steps(space, [space.steps[0], *tree.space.steps[1:]])
    if tree.tree.n_clusters != space[-1].n_clusters:
        tree.tree = tree.tree.at(space[-1].n_clusters)
        tree.tree.warn_of_few_rows()
    return tree


def _content_key(space: Pipeline) -> Hashable | None:
    """What a tree of counts depends on besides its words; None if its steps do not tell."""
    if type(space[0]) is not CooccurrenceVectorizer or type(space[-1]) is not CosineAgglomerative:
        return None
    key: list[Any] = []
    for _, step in space.steps[1:]:
        if step in (None, "passthrough"):
            continue
        settings = vars(step) | ({"n_clusters": 0} if step is space[-1] else {})
        is_plain = all(isinstance(value, str | int | float | None) for value in settings.values())
        is_ours = type(step).__module__.startswith(("sklearn.", "skcausal_ling."))
        if not (is_plain and is_ours) or settings.get("random_state", 0) is None:
            return None
        key.append((type(step), *settings.items()))
    return weakref.ref(space[0].fit()._counts), *key


def _with_steps(space: Pipeline, steps: list[tuple[str, Any]]) -> Pipeline:
    space = copy(space)
    space.steps = [(name, copy(step)) for name, step in steps]
    return space


def _cuttable(tree: Any) -> Any:
    if not hasattr(tree, "at"):
        raise TypeError(f"{tree} cannot be cut at n_clusters; end space in CosineAgglomerative.")
    return tree
