"""Whether the occurrences of a word fall into groups, and into how many."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

_N_COMPONENTS = 10
_N_STARTS = 6
_N_RESAMPLES = 10
_N_CLOUDS = 19
_MAX_ROWS = 600
# An inflection's mean is drawn to zero as if by so many more rows, or rare ones would lose all.
_PRIOR_ROWS = 5


class Split(NamedTuple):
    """Centres in a word's own principal components, and the way there from any vector."""

    mean: NDArray
    offsets: dict[str, NDArray]
    axes: NDArray
    centres: NDArray
    stability: NDArray

    def predict(self, rows: NDArray, inflections: NDArray) -> NDArray:
        offsets = np.array([self.offsets.get(name, 0 * self.mean) for name in inflections])
        points = normalize((normalize(rows) - self.mean - offsets) @ self.axes.T)
        return _nearest(points, self.centres)


def find_split(
    rows: NDArray,
    inflections: NDArray,
    max_groups: int,
    min_size: int,
    min_stability: float,
    random: np.random.RandomState,
) -> Split | None:
    """Return the best-separated k-means partition that is stable, if it is more than a cloud.

    Stability is not enough, since a long cloud is cut at the same place every time. So the
    partition must also be better separated than those of Gaussian clouds of the same shape.
    """
    n_rows, sample = len(rows), random.permutation(len(rows))[:_MAX_ROWS]
    rows, inflections = normalize(rows[sample]), inflections[sample]
    centred = rows - rows.mean(axis=0)
    # A transformer tells "gave" from "give" sooner than one sense from another.
    codes, names = pd.factorize(inflections)
    members = np.eye(len(names))[codes]
    offsets = members.T @ centred / (members.sum(axis=0) + _PRIOR_ROWS)[:, np.newaxis]
    left, spread, axes = np.linalg.svd(centred - offsets[codes], full_matrices=False)
    kept = np.flatnonzero(spread > 1e-6)[:_N_COMPONENTS]
    if not len(kept):
        return None
    components = left[:, kept] * spread[kept]
    points = normalize(components)
    partitions = [_k_means(points, k, random) for k in range(2, max_groups + 1)]
    for centres in sorted(partitions, key=lambda centres: -_silhouette(points, centres)):
        labels = _nearest(points, centres)
        sizes = np.bincount(labels, minlength=len(centres))
        if sizes.min() * n_rows < min_size * len(points):
            continue
        order = np.argsort(-sizes, kind="stable")
        stability = _stability(points, labels, random)
        if stability.min() >= min_stability and _beats_clouds(components, labels, random):
            by_name = dict(zip(names, offsets, strict=True))
            return Split(rows.mean(axis=0), by_name, axes[kept], centres[order], stability[order])
    return None


def _beats_clouds(components: NDArray, labels: NDArray, random: np.random.RandomState) -> bool:
    centres = pd.DataFrame(components).groupby(labels).mean().to_numpy()
    observed, spread = _silhouette(components, centres), components.std(axis=0)
    clouds = (random.standard_normal(components.shape) * spread for _ in range(_N_CLOUDS))
    return all(_silhouette(x, _k_means(x, len(centres), random)) < observed for x in clouds)


def _stability(points: NDArray, labels: NDArray, random: np.random.RandomState) -> NDArray:
    """Each group's mean Jaccard overlap with the groups that half of the points give."""
    k, overlaps = labels.max() + 1, []
    for _ in range(_N_RESAMPLES):
        half = points[random.permutation(len(points))[: len(points) // 2]]
        again = _nearest(points, _k_means(half, k, random))
        shared = np.bincount(labels * k + again, minlength=k * k).reshape(k, k)
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        overlaps.append((shared / either).max(axis=1))
    return np.mean(overlaps, axis=0)


def _k_means(points: NDArray, k: int, random: np.random.RandomState) -> NDArray:
    """Lloyd's steps from several starts at once.

    A word takes about a hundred clusterings, and scikit-learn's checks would be most of their time.
    """
    centres = points[random.randint(len(points), size=(_N_STARTS, k))]
    for _ in range(50):
        distances = (centres**2).sum(axis=2, keepdims=True) - 2 * centres @ points.T
        members = distances.argmin(axis=1)[:, np.newaxis] == np.arange(k)[:, np.newaxis]
        previous, centres = centres, members @ points / np.maximum(members.sum(2, keepdims=True), 1)
        if np.array_equal(previous, centres):
            break
    return centres[distances.min(axis=1).sum(axis=1).argmin()]


def _nearest(points: NDArray, centres: NDArray) -> NDArray:
    return cdist(points, centres).argmin(axis=1)


def _silhouette(points: NDArray, centres: NDArray) -> float:
    """How much nearer a point is to its own centre than to the next, as a share, on average."""
    own, other = np.sort(cdist(points, centres, "sqeuclidean"), axis=1)[:, :2].T
    return float(np.mean(1 - own / np.maximum(other, 1e-12)))
