"""Ridge regression on vectors, with its penalty chosen by leaving out each group of rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

# As multiples of the vectors' total sum of squares, so that their units do not matter.
_PENALTIES = np.logspace(-3.5, 0.5, 13)


class RidgeFit(NamedTuple):
    """For each column of the outcomes: the model, and each row's fit without its group."""

    coef: NDArray
    intercept: NDArray
    left_out: NDArray


def fit_ridge(rows: NDArray, outcomes: NDArray, weights: NDArray, groups: NDArray) -> RidgeFit:
    """Fit each column of ``outcomes``, with a free intercept and a penalty of its own.

    One eigendecomposition serves every column and penalty. With the hat matrix H, a group's
    residuals had it been left out are ``(I - H_gg)^-1 e_g``, so nothing is refitted.
    """
    root, share = np.sqrt(weights)[:, np.newaxis], weights / weights.sum()
    design = (rows - share @ rows) * root
    basis, squares = _left_vectors(design)
    # The intercept is one more direction of the fit, which is never shrunk.
    basis = np.column_stack([basis, np.sqrt(share)])
    projected = basis.T @ (outcomes * root)
    sizes = np.bincount(groups)
    order = np.argsort(groups, kind="stable")
    blocks = [order[sizes[groups[order]] == n].reshape(-1, n) for n in np.unique(sizes[sizes > 0])]

    least = np.full(outcomes.shape[1], np.inf)
    chosen, errors = np.zeros(outcomes.shape[1]), np.zeros(outcomes.shape)
    for penalty in _PENALTIES[::-1] * squares.sum():
        shrunk = basis * np.append(squares / (squares + penalty), 1)
        residuals = outcomes * root - shrunk @ projected
        for block in blocks:
            hat = shrunk[block] @ basis[block].transpose(0, 2, 1)
            residuals[block] = np.linalg.solve(np.eye(block.shape[1]) - hat, residuals[block])
        loss = (residuals**2).sum(axis=0)
        better = loss < least
        least[better], chosen[better] = loss[better], penalty
        errors[:, better] = residuals[:, better]
    dual = basis[:, :-1] @ (projected[:-1] / (squares[:, np.newaxis] + chosen))
    coef = design.T @ dual
    return RidgeFit(coef, share @ (outcomes - rows @ coef), outcomes - errors / root)


def word_weights(n_rows: NDArray) -> NDArray:
    """The precision of a word's share, if half of the variance is between words and half within."""
    return 2 * n_rows / (n_rows + 1)


def narrowed(rows: Any) -> tuple[NDArray, Any]:
    """Return dense rows with the same products and no more columns than rows.

    The second result turns coefficients on those columns into ones on the columns of ``rows``.
    """
    if rows.shape[1] <= rows.shape[0]:
        return rows.toarray() if sparse.issparse(rows) else rows, lambda coef: coef
    basis, squares = _left_vectors(rows)
    return basis * np.sqrt(squares), lambda coef: rows.T @ (basis @ (coef / np.sqrt(squares)))


def _left_vectors(rows: Any) -> tuple[NDArray, NDArray]:
    """The left singular vectors and squared singular values, from the smaller Gram matrix."""
    is_wide = rows.shape[1] > rows.shape[0]
    side = rows if is_wide else rows.T
    squares, vectors = np.linalg.eigh(safe_sparse_dot(side, side.T, dense_output=True))
    kept = squares > max(1e-10 * squares[-1], 1e-20)
    squares, vectors = squares[kept], vectors[:, kept]
    return vectors if is_wide else rows @ (vectors / np.sqrt(squares)), squares
