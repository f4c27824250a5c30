"""What a reader needs to know of a class: its members, its contexts, how firm it is."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from skcausal_ling._progress import progress
from skcausal_ling.semantics._agglomerative import class_sums


def central_and_frequent(centrality: NDArray, frequency: NDArray) -> NDArray:
    """Order words so that those which are both central and frequent come first.

    Centrality alone favours rare words, whose few contexts happen to be the commonest ones. So a
    word ranks by the worse of its two ranks, and then by the better.
    """
    ranks = [np.searchsorted(np.sort(-x), -x) for x in (centrality.round(9), frequency)]
    return np.lexsort((np.minimum(*ranks), np.maximum(*ranks)))


def defining_contexts(
    profiles: Any, names: NDArray, labels: NDArray, n_contexts: int
) -> list[list[str]]:
    """List the contexts in which each class most exceeds the average word."""
    profiles = sparse.csr_matrix(profiles)
    means = class_sums(profiles, labels, 1 / np.bincount(labels)[labels])
    means.data -= np.asarray(profiles.mean(axis=0)).ravel()[means.indices]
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
    for _ in progress(range(n_resamples), "Clustering again"):
        sample = random.permutation(len(labels))[: int(np.ceil(0.8 * len(labels)))]
        shared = pd.crosstab(labels[sample], clone(tree).fit_predict(rows[sample]))
        either = np.add.outer(shared.sum(axis=1).to_numpy(), shared.sum().to_numpy()) - shared
        overlaps.append((shared / either).max(axis=1))
    return pd.DataFrame(overlaps).mean().reindex(range(labels.max() + 1)).to_numpy()
