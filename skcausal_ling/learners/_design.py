"""A design matrix with dense and sparse columns, and the linear algebra of its normal equations."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse as sp
from scipy.linalg import blas, lapack

from skcausal_ling.learners._blocks import row_blocks

_TINY = 1e-300  # stands in for the zero on the diagonal of an empty, unpenalised column


def indicators(codes: np.ndarray, n_levels: int, values: np.ndarray | None = None) -> sp.csr_array:
    """A column for each level, holding 1 (or ``values``) in its rows. Other codes get zeros."""
    known = (codes >= 0) & (codes < n_levels)
    data = np.ones(known.sum()) if values is None else values[known]
    pointers = np.concatenate([[0], np.cumsum(known)])
    return sp.csr_array((data, codes[known].astype(np.intp), pointers), (len(codes), n_levels))


class Design:
    """The matrix ``X = [dense, sparse]``. Coefficients are in that order.

    Keep the indicators of one factor side by side. They share no row, so their block of ``X'WX``
    is diagonal, and the largest such block is eliminated at a cost in proportion to its size.

    Of the other sparse columns, the ``max_coupled`` with the most rows are factorised with the
    dense ones. The rest are the rarest levels, whose ties to other columns are weak: `Factor`
    solves for them by iteration, and leaves those ties out of its diagonal and determinant.
    """

    def __init__(self, dense: np.ndarray, sparse: Any = None, max_coupled: int = 1500) -> None:
        self.dense = dense if dense.dtype == np.float32 else np.asarray(dense, dtype=float)
        (n, p), self.max_coupled = dense.shape, max_coupled
        self.sparse = None if sparse is None or not sparse.shape[1] else sp.csr_array(sparse)
        self.shape = (n, p if self.sparse is None else p + self.sparse.shape[1])
        # The positions of the columns that are factorised, eliminated, and iterated over.
        self.core, self.diagonal, self.rare = np.arange(p), np.arange(0), np.arange(0)
        if self.sparse is None:
            return
        self.sparse = self.sparse.astype(float)
        self.sparse.sum_duplicates()
        self._transposed = self.sparse.T.tocsr()
        block = _longest_disjoint_run(self.sparse)
        others = np.setdiff1d(np.arange(self.sparse.shape[1]), block)
        others = others[np.argsort(-np.diff(self._transposed.indptr)[others], kind="stable")]
        coupled, rare = np.sort(others[:max_coupled]), np.sort(others[max_coupled:])
        self.core = np.concatenate([self.core, p + coupled])
        self.diagonal, self.rare = p + block, p + rare
        self._coupled, self._block = self._transposed[coupled], self._transposed[block]
        self._squares = self._transposed.power(2)

    def __matmul__(self, coef: np.ndarray) -> np.ndarray:
        p = self.dense.shape[1]
        product = (self.dense @ coef[:p].astype(self.dense.dtype)).astype(float, copy=False)
        return product if self.sparse is None else product + self.sparse @ coef[p:]

    def beside(self, dense: np.ndarray) -> Design:
        """The design with more dense columns in front."""
        return Design(np.hstack([dense, self.dense]), self.sparse, self.max_coupled)

    def uncoupled(self) -> Design:
        """The same matrix, quick to factorise: all but one block of levels are iterated over."""
        return Design(self.dense, self.sparse, 0)

    def rmatvec(self, v: np.ndarray) -> np.ndarray:
        """``X.T @ v``, for a vector or a matrix."""
        product = (self.dense.T @ v.astype(self.dense.dtype, copy=False)).astype(float, copy=False)
        return product if self.sparse is None else np.concatenate([product, self._transposed @ v])

    @cached_property
    def entry_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each pair of sparse entries in one row: the row, the two columns, and the product,
        doubled for two different entries."""
        assert self.sparse is not None
        matrix, sizes = self.sparse, np.diff(self.sparse.indptr)
        rows = np.repeat(np.arange(len(sizes)), sizes)
        later = matrix.indptr[rows + 1] - np.arange(matrix.nnz)  # itself included
        first = np.repeat(np.arange(matrix.nnz), later)
        second = first + np.arange(len(first)) - np.repeat(later.cumsum() - later, later)
        products = matrix.data[first] * matrix.data[second] * (1 + (first != second))
        columns = matrix.indices + self.dense.shape[1]
        return rows[first], columns[first], columns[second], products

    def information(self, weights: np.ndarray) -> Information:
        """``X'WX``, the costly half of `factorize`: keep it to try several penalties."""
        return Information(self, weights)

    def factorize(self, weights: np.ndarray, penalty: np.ndarray | float) -> Factor:
        """Factorise ``X'WX + diag(penalty)``. No weight may be negative."""
        return Factor(self.information(weights), penalty)


class Information:
    """The blocks of ``X'WX``.

    ``core`` is the core columns' block (its lower triangle), and ``squares`` the whole diagonal.
    ``dense_ties`` and ``sparse_ties`` are the eliminated columns' products with the core's.
    """

    def __init__(self, design: Design, weights: np.ndarray) -> None:
        self.design, self.weights = design, weights
        dense, p = design.dense, design.dense.shape[1]
        self.core = np.zeros((len(design.core),) * 2, order="F")
        self.core[:p, :p] = _gram(dense, weights)
        self.squares = self.core.diagonal()[:p]
        if design.sparse is None:
            return
        self.squares = np.concatenate([self.squares, design._squares @ weights])
        block, coupled = (_weighted(part, weights) for part in (design._block, design._coupled))
        self.dense_ties = _sparse_times(block, dense)
        self.sparse_ties = None
        if coupled.shape[0]:
            self.core[p:, :p] = _sparse_times(coupled, dense)
            self.core[p:, p:] = (coupled @ design._coupled.T).toarray()
            self.sparse_ties = block @ design._coupled.T


class Factor:
    """``H = X'WX / scale + diag(penalty)``, factorised.

    With ``D`` the diagonal block and ``B`` its ties to the core ``A``, only the Schur complement
    ``A - B' D^-1 B`` needs a Cholesky factor. It is first scaled to a unit diagonal, so that the
    columns' units do not matter. If ``H`` is singular, `solve` gives one of the solutions.
    """

    def __init__(self, information: Information, penalty: Any, scale: float = 1.0) -> None:
        self._information, self._design, self._scale = information, information.design, scale
        design, p = self._design, self._design.dense.shape[1]
        self.size = design.shape[1]
        # Work with scale * H, so that the information is used as it is.
        self._penalty = np.zeros(design.shape[1]) + np.multiply(penalty, scale)
        self._diagonal = np.maximum(information.squares + self._penalty, _TINY)
        schur = information.core.copy(order="F")
        np.fill_diagonal(schur, self._diagonal[design.core])
        if design.sparse is not None:
            inverse = 1 / self._diagonal[design.diagonal]
            schur[:p, :p] -= _gram(information.dense_ties, inverse)
            if information.sparse_ties is not None:
                scaled = _weighted(information.sparse_ties.T.tocsr(), inverse)
                schur[p:, :p] -= scaled @ information.dense_ties
                schur[p:, p:] -= (scaled @ information.sparse_ties).toarray()
        self._units = self._diagonal[design.core] ** -0.5
        schur *= self._units
        schur *= self._units[:, None]
        self._root = _cholesky(schur)

    def solve(self, rhs: np.ndarray) -> np.ndarray:
        """``H^-1 @ rhs``, for a vector or a matrix."""
        if not len(self._design.rare):
            return self.precondition(rhs)
        design, weights = self._design, self._information.weights

        def multiply(x: np.ndarray) -> np.ndarray:
            product = design.rmatvec(_rows(weights, design @ x)) + _rows(self._penalty, x)
            return product / self._scale

        return conjugate_gradients(multiply, self.precondition, rhs, 1e-12, axis=0)

    def precondition(self, rhs: np.ndarray) -> np.ndarray:
        """`solve` without the ties of the design's rare columns: exact if it has none."""
        design = self._design
        if design.sparse is None:
            return self._solve_core(rhs) * self._scale
        solution = _rows(1 / self._diagonal, rhs)
        core = self._solve_core(rhs[design.core] - self._to_core(solution[design.diagonal]))
        solution[design.core] = core
        inverse = 1 / self._diagonal[design.diagonal]
        solution[design.diagonal] -= _rows(inverse, self._from_core(core))
        return solution * self._scale

    def inverse_diagonal(self) -> np.ndarray:
        """The diagonal of ``H^-1``: each coefficient's posterior variance."""
        return self._inverse_diagonal * self._scale

    @cached_property
    def _inverse_diagonal(self) -> np.ndarray:
        design, result = self._design, 1 / self._diagonal
        if len(design.core):
            result[design.core] = self._core_inverse.diagonal()
            for rows, ties in self._inverse_ties():
                dense, sparse = self._information.dense_ties[rows], self._information.sparse_ties
                p = dense.shape[1]
                shared = np.einsum("ij,ij->i", dense, ties[:, :p])
                if sparse is not None:
                    shared += sparse[rows].multiply(ties[:, p:]).sum(axis=1)
                result[design.diagonal[rows]] *= 1 - shared
        return result

    def row_variances(self) -> np.ndarray:
        """The diagonal of ``X H^-1 X'``: the posterior variance of each row's predictor."""
        design, (n, p) = self._design, self._design.dense.shape
        result = np.zeros(n)
        if p:
            columns = self.precondition(np.eye(design.shape[1], p))
            columns[p:] *= 2  # a product of a dense and a sparse term arises in both orders
            result += np.einsum("ij,ij->i", design.dense, design @ columns)
        if design.sparse is not None:
            rows, first, second, products = design.entry_pairs
            result += np.bincount(rows, products * self._inverse_entries(first, second), n)
        return result

    def _inverse_entries(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """``H^-1[first, second]``, for pairs of columns that share a row."""
        design = self._design
        entries = np.where(first == second, self.inverse_diagonal()[first], 0.0)
        in_core, in_block = np.full((2, design.shape[1]), -1)
        in_core[design.core] = np.arange(len(design.core))
        in_block[design.diagonal] = np.arange(len(design.diagonal))
        a, b = in_core[first], in_core[second]
        both = (a >= 0) & (b >= 0)
        entries[both] = self._core_inverse[a[both], b[both]] * self._scale
        core, block = np.maximum(a, b), np.maximum(in_block[first], in_block[second])
        for rows, ties in self._inverse_ties() if len(design.core) else ():
            here = np.flatnonzero((core >= 0) & (block >= rows.start) & (block < rows.stop))
            entries[here] = ties[block[here] - rows.start, core[here]] * self._scale
        return entries

    @cached_property
    def _core_inverse(self) -> np.ndarray:
        """The inverse of the Schur complement, which is the core's block of ``H^-1``."""
        lower = lapack.dpotri(self._root, lower=1)[0] if len(self._root) else self._root
        return (lower + np.tril(lower, -1).T) * self._units * self._units[:, None]

    def _inverse_ties(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The eliminated columns' rows of ``H^-1``, in the core's columns, a few at a time."""
        design = self._design
        for rows in row_blocks(len(design.diagonal), len(design.core), 4_000_000):
            ties = self._from_core(self._core_inverse, rows)
            yield rows, _rows(-1 / self._diagonal[design.diagonal[rows]], ties)

    @cached_property
    def logdet(self) -> float:
        """The log of the determinant of ``H``."""
        total = np.log(self._diagonal / self._scale).sum()
        return float(total + 2 * np.log(self._root.diagonal()).sum())

    def _solve_core(self, rhs: np.ndarray) -> np.ndarray:
        if not rhs.size:
            return rhs.astype(float)
        return _rows(self._units, lapack.dpotrs(self._root, _rows(self._units, rhs), lower=1)[0])

    def _to_core(self, x: np.ndarray) -> np.ndarray:
        dense, sparse = self._information.dense_ties, self._information.sparse_ties
        product = dense.T @ x.astype(dense.dtype, copy=False)
        return product if sparse is None else np.concatenate([product, sparse.T @ x])

    def _from_core(self, x: np.ndarray, rows: slice | None = None) -> np.ndarray:
        dense, sparse = self._information.dense_ties, self._information.sparse_ties
        p = dense.shape[1]
        product = (dense if rows is None else dense[rows]) @ x[:p].astype(dense.dtype, copy=False)
        if sparse is None:
            return product
        return product + (sparse if rows is None else sparse[rows]) @ x[p:]


def conjugate_gradients(
    multiply: Callable[[np.ndarray], np.ndarray],
    precondition: Callable[[np.ndarray], np.ndarray],
    rhs: np.ndarray,
    tolerance: float,
    axis: int | None = None,
) -> np.ndarray:
    """Solve ``multiply(x) = rhs`` until the squared residual is ``tolerance`` of what it was.

    With ``axis=0`` each column is a system of its own, which SciPy's solver cannot do at once.
    """
    x, residual = np.zeros(rhs.shape), rhs.astype(float)
    direction = precondition(residual)
    size = (residual * direction).sum(axis=axis)
    goal = tolerance * size
    for _ in range(500):
        image = multiply(direction)
        length = size / np.maximum((direction * image).sum(axis=axis), _TINY)
        x += length * direction
        residual -= length * image
        z = precondition(residual)
        size, before = (residual * z).sum(axis=axis), size
        if np.all(size <= goal):
            break
        direction = z + size / np.maximum(before, _TINY) * direction
    return x


def _longest_disjoint_run(matrix: sp.csr_array) -> np.ndarray:
    """The longest run of neighbouring columns of which no two share a row."""
    before = np.concatenate([[-1], matrix.indices])  # the column of the entry to the left
    before[matrix.indptr[:-1]] = -1
    clash = np.full(matrix.shape[1], -1)
    np.maximum.at(clash, matrix.indices, before[:-1])
    starts = np.maximum.accumulate(clash) + 1
    last = np.argmax(np.arange(len(starts)) - starts)
    return np.arange(starts[last], last + 1)


def _gram(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The lower triangle of ``matrix.T @ diag(weights) @ matrix``."""
    n, p = matrix.shape
    total = np.zeros((p, p), order="F")
    syrk = blas.ssyrk if matrix.dtype == np.float32 else blas.dsyrk
    roots = np.sqrt(weights).astype(matrix.dtype, copy=False)
    for rows in row_blocks(n, p, max(100_000, 2000 * p)) if p else ():
        slab = matrix[rows] * roots[rows, None]
        by_column = slab.flags.f_contiguous
        total += syrk(1.0, slab if by_column else slab.T, trans=by_column, lower=1)
    return total


def _sparse_times(left: sp.csr_array, dense: np.ndarray) -> np.ndarray:
    """``left @ dense``, in the type of ``dense``, which SciPy would copy whole to reorder it."""
    left = left.astype(dense.dtype, copy=False)
    if dense.flags.c_contiguous or not dense.size:
        return left @ dense
    strips = row_blocks(dense.shape[1], len(dense), 200_000, least=1)
    return np.hstack([left @ dense[:, columns] for columns in strips])


def _weighted(matrix: sp.csr_array, weights: np.ndarray) -> sp.csr_array:
    """``matrix @ diag(weights)``."""
    data = matrix.data * weights[matrix.indices]
    return sp.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def _rows(factors: np.ndarray, x: np.ndarray) -> np.ndarray:
    """``diag(factors) @ x``, for a vector or a matrix."""
    return factors * x if x.ndim == 1 else factors[:, None] * x


def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor, after adding the least ridge that outweighs rounding. Overwrites."""
    for ridge in 10.0 ** np.arange(-13, 1):
        matrix.flat[:: len(matrix) + 1] += ridge
        root, failed = lapack.dpotrf(matrix, lower=1, clean=1) if len(matrix) else (matrix, 0)
        if not failed and np.isfinite(root.diagonal()).all():
            return root
    raise ValueError("The model's terms or weights hold values that are not finite.")
