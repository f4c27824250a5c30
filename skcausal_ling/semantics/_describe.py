"""What a reader needs to know of a class: its members, its contexts, how firm it is."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.extmath import safe_sparse_dot

from skcausal_ling.semantics._agglomerative import centroids, class_sums
from skcausal_ling.semantics._vectors import WordTree


def typical_members(space: WordTree, labels: NDArray) -> list[list[str]]:
    """List each class's core words, from the nearest to its centroid to the farthest."""
    rows, words = space.rows[space.core], space.words[space.core].to_numpy()
    similarity = safe_sparse_dot(rows, centroids(rows, labels).T, dense_output=True)
    order = np.argsort(-similarity[np.arange(len(labels)), labels].round(9), kind="stable")
    return [words[order[labels[order] == label]].tolist() for label in range(labels.max() + 1)]


def defining_contexts(space: WordTree, labels: NDArray, n_contexts: int) -> list[list[str]]:
    """List the contexts in which each class most exceeds the average word."""
    profiles = sparse.csr_matrix(space.profiles[space.core])
    means = class_sums(profiles, labels, 1 / np.bincount(labels)[labels])
    means.data -= np.asarray(profiles.mean(axis=0)).ravel()[means.indices]
    names = space.context_names()
    return [
        names[
            mean.indices[np.argsort(-mean.data)[: min(n_contexts, (mean.data > 0).sum())]]
        ].tolist()
        for mean in means
    ]


def outcome_shares(places: NDArray, classes: pd.Categorical, positive: NDArray) -> pd.DataFrame:
    """Count each class's rows, and their positive share by row and with one vote a word."""
    rows = pd.DataFrame({"class": np.asarray(classes), "word": places, "positive": positive})
    by_class = rows.groupby("class")["positive"]
    by_word = rows.groupby(["class", "word"])["positive"].mean().groupby("class")
    return pd.DataFrame(
        {"n_rows": by_class.size(), "share": by_class.mean(), "share_by_word": by_word.mean()}
    )


def jaccard_stability(
    rows: Any, tree: Any, n_resamples: int, random: np.random.RandomState
) -> NDArray:
    """Average each class's best Jaccard overlap with the classes of four fifths of the rows."""
    labels = tree.labels_
    overlaps = []
    for _ in range(n_resamples):
        sample = random.permutation(len(labels))[: int(np.ceil(0.8 * len(labels)))]
        shared = pd.crosstab(labels[sample], clone(tree).fit_predict(rows[sample]))
        either = np.add.outer(shared.sum(axis=1).to_numpy(), shared.sum().to_numpy()) - shared
        overlaps.append((shared / either).max(axis=1))
    return pd.DataFrame(overlaps).mean().reindex(range(labels.max() + 1)).to_numpy()
