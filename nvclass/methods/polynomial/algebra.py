"""Matrix routines. SciPy's are faster on large matrices, but importing them outlasts a small regression."""

import numpy as np

from nvclass.data import Array

SMALL_CELLS = 10_000


def triangle(matrix: Array) -> Array:
    """R of the QR decomposition, with no more rows than columns."""
    if matrix.size < SMALL_CELLS:
        return np.asarray(np.linalg.qr(matrix, mode="r"))
    from scipy.linalg.lapack import dgeqrt

    return np.triu(dgeqrt(min(32, *matrix.shape), matrix)[0][: matrix.shape[1]])


def invert(upper: Array) -> Array:
    if upper.size < SMALL_CELLS:
        return np.linalg.inv(upper)
    from scipy.linalg.lapack import dtrtri

    return dtrtri(upper)[0]


def less_outer(matrix: Array, column: Array, row: Array) -> Array:
    """Subtract an outer product from a column-major matrix, in place."""
    if matrix.size < SMALL_CELLS:
        matrix -= (row[:, None] * column).T
        return matrix
    from scipy.linalg.blas import dger

    return dger(-1.0, column, row, a=matrix, overwrite_a=True)


def lengths(matrix: Array) -> Array:
    """Of each column."""
    return np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
