"""Agglomerative clustering of weighted unit rows.

SciPy's ``linkage`` takes no weights, so a word that fills a thousand rows would be clustered a
thousand times, and it keeps two copies of the distances.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

LINKAGES = ("ward", "average", "complete", "single")
_BLOCK = 512
# Above this share of non-zero cells, a column is multiplied faster as a dense one.
_DENSE_COLUMN = 0.1
# Above this many rows, distances are kept in single precision, which halves their memory.
_DOUBLE_PRECISION_ROWS = 15_000


def cosines(rows: Any) -> NDArray:
    """Return the exactly symmetric products of unit rows, with little memory beyond them."""
    n = rows.shape[0]
    dense = rows = rows.astype(np.float32) if n > _DOUBLE_PRECISION_ROWS else rows
    rest = None
    if sparse.issparse(rows):
        crowded = np.bincount(rows.indices, minlength=rows.shape[1]) > _DENSE_COLUMN * n
        dense, rest = rows[:, crowded].toarray(), rows[:, ~crowded]
    products = np.empty((n, n), rows.dtype)
    for start in range(0, n, _BLOCK):
        stop = start + _BLOCK
        block = dense[:stop] @ dense[start:stop].T
        if rest is not None and rest.nnz:
            block += (rest[:stop] @ rest[start:stop].T).toarray()
        block[start:] = (block[start:] + block[start:].T) / 2
        products[:stop, start:stop] = block
        products[start:stop, :start] = block[:start].T
    return products


def agglomerate(rows: Any, weights: NDArray, linkage: str) -> tuple[NDArray, NDArray]:
    """Merge by the nearest-neighbour chain; return pairs of rows and heights, lowest first.

    Each row of a pair stands for the class that holds it at that height.
    """
    n = len(weights)
    size = weights.astype(float)
    distance = cosines(rows)
    np.subtract(1, distance, out=distance)
    if linkage == "ward" and size.max() > 1:
        for row, own in zip(distance, size, strict=True):
            row *= 2 * (own * size) / (own + size)
    np.fill_diagonal(distance, np.inf)

    gone = np.zeros(n, distance.dtype)  # infinite for a row that has been merged away
    pairs, heights = np.empty((n - 1, 2), dtype=np.intp), np.empty(n - 1)
    chain: list[int] = []
    for step in range(n - 1):
        chain = chain or [int(gone.argmin())]
        while True:
            a = chain[-1]
            b = int((distance[a] + gone).argmin())
            if len(chain) > 1 and distance[a, chain[-2]] <= distance[a, b]:
                break
            chain.append(b)
        a, b = chain.pop(), chain.pop()
        pairs[step], heights[step] = (a, b), distance[a, b]
        merged = _merged_distances(distance[a], distance[b], a, b, size, linkage)
        merged[b] = gone[a] = np.inf
        distance[b] = distance[:, b] = merged
        size[b] += size[a]

    order = np.argsort(heights, kind="stable")
    heights = np.maximum(heights[order], 0)
    # Between unit rows, the squared Euclidean distance is twice the cosine distance.
    return pairs[order], np.sqrt(2 * heights) if linkage == "ward" else heights


def _merged_distances(
    to_a: NDArray, to_b: NDArray, a: int, b: int, size: NDArray, linkage: str
) -> NDArray:
    """The Lance-Williams update: from the union of ``a`` and ``b`` to every class."""
    if linkage == "single":
        return np.minimum(to_a, to_b)
    if linkage == "complete":
        return np.maximum(to_a, to_b)
    merged = size[a] * to_a + size[b] * to_b
    if linkage == "average":
        merged /= size[a] + size[b]
    else:
        merged += size * (to_a + to_b - to_a[b])
        merged /= size + (size[a] + size[b])
    # Among ties, rounding could put a union nearer than its parts, which would break the chain.
    return np.maximum(merged, np.minimum(to_a, to_b), out=merged)


def assemble(pairs: NDArray, heights: NDArray, names: NDArray) -> tuple[NDArray, NDArray]:
    """Return SciPy's linkage matrix, in which row ``i`` is leaf ``names[i]``, and the layout.

    The layout has, for each leaf from left to right, the leaf and the merge that joins it to the
    leaf on its left. Undoing the last ``k - 1`` merges leaves ``k`` runs of leaves.
    """
    n = len(names)
    node, count = names.tolist(), [1] * n
    first, last, following, joined_at = list(range(n)), list(range(n)), [0] * n, [-1] * n
    matrix = np.empty((n - 1, 4))
    # `agglomerate` keeps each union in the place of ``b``, so both rows head their classes.
    for step, (a, b) in enumerate(pairs.tolist()):
        left, right = sorted((a, b), key=lambda row: (-count[row], row))
        following[last[left]], joined_at[first[right]] = first[right], step
        matrix[step] = *sorted((node[a], node[b])), heights[step], count[a] + count[b]
        first[b], last[b], node[b] = first[left], last[right], n + step
        count[b] += count[a]
    order = [first[pairs[-1, 1]] if n > 1 else 0]
    while len(order) < n:
        order.append(following[order[-1]])
    return matrix, np.array([names[order], np.take(joined_at, order)])
