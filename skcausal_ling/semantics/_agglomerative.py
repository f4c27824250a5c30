"""Hierarchical clustering by cosine, with every cut at hand."""

import warnings
from contextlib import nullcontext
from copy import copy
from hashlib import sha256
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.extmath import row_norms, safe_sparse_dot
from sklearn.utils.validation import check_is_fitted, validate_data

from skcausal_ling._recent import Recent
from skcausal_ling._threads import one_thread
from skcausal_ling.semantics._checks import check_integer, check_option
from skcausal_ling.semantics._linkage import LINKAGES, agglomerate, assemble

# Unit rows this close are one row: an SVD need not give the same last digits twice.
_SAME = 1e-7
_THREADED_ROWS = 2000
_recent: Recent[tuple[NDArray, NDArray]] = Recent(32)


class CosineAgglomerative(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator
):
    """Cluster rows by their direction, keep the whole tree, and place new rows in it.

    Rows may be sparse. Rows with the same direction are one leaf, which weighs as often as it
    occurs and is never split. A row of zeros has no direction and gets the label -1. The result
    does not depend on the order of the rows.

    Parameters
    ----------
    n_clusters : int, default=2
        Where to cut the tree. With fewer distinct rows, each is a class, and `fit` warns.
    linkage : {"ward", "average", "complete", "single"}, default="ward"
        Ward's criterion on rows of unit length, or a linkage on cosine distances.
    max_leaves : int, default=30_000
        Refuse more distinct rows than this. n of them take ``8 n²`` bytes, or half of that above
        15,000, where distances are in single precision: 1.6 GB for 20,000.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The class of each training row. Classes that are close in the tree have close numbers.
    n_clusters_ : int
        The number of classes found.
    linkage_matrix_ : ndarray of shape (n_leaves - 1, 4)
        The tree, in the format of `scipy.cluster.hierarchy`.
    leaves_ : ndarray of shape (n_samples,)
        The leaf of each training row, numbered by first appearance; -1 for a row of zeros.

    See Also
    --------
    SemanticClasses : Clusters the words of a table, and names the classes.
    sklearn.cluster.AgglomerativeClustering : The same trees, for dense rows and one cut.

    References
    ----------
    Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. *Journal of the
    American Statistical Association*, 58, 236-244.

    Examples
    --------
    >>> rows = [[9, 1, 0], [8, 2, 0], [9, 0, 1], [0, 1, 9], [0, 5, 5], [0, 0, 0]]
    >>> tree = CosineAgglomerative(n_clusters=2).fit(rows)
    >>> tree.labels_
    array([ 0,  0,  0,  1,  1, -1])
    >>> len(set(tree.cut(4)) - {-1})
    4
    >>> tree.predict([[1, 0, 20]])
    array([1])
    """

    def __init__(
        self, n_clusters: int = 2, *, linkage: str = "ward", max_leaves: int = 30_000
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.max_leaves = max_leaves

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the tree over the rows of ``X``, and cut it."""
        check_integer("n_clusters", self.n_clusters)
        check_integer("max_leaves", self.max_leaves)
        check_option("linkage", self.linkage, LINKAGES)
        rows = self._unit_rows(X, reset=True)
        kept = np.flatnonzero(row_norms(rows) > _SAME)
        if not len(kept):
            raise ValueError("Every row of X is zero, so there is nothing to cluster.")
        prints = _fingerprints(rows)[kept]
        first, group = _distinct(prints)
        if len(first) > self.max_leaves:
            raise ValueError(
                f"X has {len(first):,} distinct rows, more than max_leaves={self.max_leaves:,}; "
                f"their tree would take over {4e-9 * len(first) ** 2:.1f} GB. Fit on the most "
                "frequent words and `predict` the others, or raise max_leaves."
            )
        # The tree grows in the order of the fingerprints, so ties never fall by input order.
        self._rows, self._weights = rows[kept[first]], np.bincount(group)
        self._prints, self._names = prints[first], np.argsort(np.argsort(first))
        # A grid search fits the same rows again for every cut.
        content = b"".join(part.tobytes() for part in (self._prints, self._weights, self._names))
        matrix, self._layout = _recent.obtain((self.linkage, sha256(content).digest()), self._grow)
        self.linkage_matrix_ = matrix.copy()
        self.leaves_ = np.full(rows.shape[0], -1)
        self.leaves_[kept] = self._names[group]
        self._apply_cut()
        self.warn_of_few_rows()
        return self

    def warn_of_few_rows(self) -> None:
        """Warn if there are fewer classes than were asked for.

        :meta private:
        """
        if self.n_clusters_ < self.n_clusters:
            warnings.warn(
                f"n_clusters={self.n_clusters}, but X has only {self.n_clusters_} distinct "
                "non-zero rows. Each is a class of its own.",
                stacklevel=3,
            )

    def cut(self, n_clusters: int) -> NDArray:
        """Return the labels of the training rows at another cut. Cuts are nested."""
        check_is_fitted(self)
        check_integer("n_clusters", n_clusters)
        return self._leaf_labels(n_clusters)[self.leaves_]

    def at(self, n_clusters: int) -> Self:
        """Return a fitted copy that shares the tree, and predicts at another cut."""
        check_is_fitted(self)
        other = copy(self)
        other.n_clusters = n_clusters
        other._apply_cut()
        return other

    def predict(self, X: Any) -> NDArray:
        """Return each row's class.

        A training row keeps its label from the tree. A new row joins the class whose centroid
        is nearest by cosine, or gets -1 if it shares no column with any.
        """
        check_is_fitted(self)
        rows = self._unit_rows(X, reset=False)
        cut = self._leaf_labels(self.n_clusters_)[self._names]
        gap, twin = KDTree(self._prints).query(_fingerprints(rows))
        labels, new = cut[twin], gap > _SAME
        if new.any():
            centers = centroids(self._rows, cut, self._weights)
            similarity = safe_sparse_dot(rows[new], centers.T, dense_output=True)
            related = np.abs(similarity).max(axis=1) > _SAME
            labels[new] = np.where(related, similarity.argmax(axis=1), -1)
        return labels

    def transform(self, X: Any) -> NDArray:
        """Return class membership: a column for each class, and no 1 in a row labelled -1."""
        return (self.predict(X)[:, np.newaxis] == np.arange(self.n_clusters_)).astype(float)

    def _grow(self) -> tuple[NDArray, NDArray]:
        with one_thread() if len(self._names) < _THREADED_ROWS else nullcontext():
            return assemble(*agglomerate(self._rows, self._weights, self.linkage), self._names)

    def _apply_cut(self) -> None:
        self.labels_ = self.cut(self.n_clusters)
        self.n_clusters_ = self._n_features_out = int(self.labels_.max()) + 1

    def _leaf_labels(self, n_clusters: int) -> NDArray:
        """The label of each leaf, and a last -1 for the leaf -1."""
        leaves, joined_at = self._layout
        labels = np.full(len(leaves) + 1, -1)
        labels[leaves] = np.cumsum(joined_at >= max(len(leaves) - n_clusters, 0))
        return labels

    def _unit_rows(self, X: Any, reset: bool) -> Any:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=reset, copy=True)
        if sparse.issparse(X):
            X.sum_duplicates()
        return normalize(X, copy=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


def class_sums(rows: Any, labels: NDArray, weights: NDArray | None = None) -> Any:
    """Add up the rows of each class; sparse if they are."""
    weights = np.ones(len(labels)) if weights is None else weights
    return sparse.csr_matrix((weights, (labels, np.arange(len(labels))))) @ rows


def centroids(rows: Any, labels: NDArray, weights: NDArray | None = None) -> Any:
    """The direction of each class of unit rows."""
    return normalize(class_sums(rows, labels, weights))


def _fingerprints(rows: Any) -> NDArray:
    """Project rows on four fixed random directions: only equal rows stay together."""
    return rows @ np.random.RandomState(0).standard_normal((rows.shape[1], 4))


def _distinct(prints: NDArray) -> tuple[NDArray, NDArray]:
    """Group equal fingerprints; return each group's first row, and each row's group."""
    order = np.argsort(prints[:, 0])
    starts = np.r_[True, np.linalg.norm(np.diff(prints[order], axis=0), axis=1) > _SAME]
    group = np.empty_like(order)
    group[order] = np.cumsum(starts) - 1
    return np.minimum.reduceat(order, np.flatnonzero(starts)), group
