"""Ridge systems. At a few hundred rows this is over twice as fast as NumPy, which has no single precision."""

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel


@kernel(fastmath=True)
def factor(matrix: Array, ridge: float) -> Array:
    """An array whose upper triangle U has U'U = matrix + ridge I."""
    upper = matrix.copy()
    for i in range(len(upper)):
        row = upper[i, i:]
        row[0] += ridge
        for k in range(0, i - 3, 4):
            a, b, c, d = upper[k, i:], upper[k + 1, i:], upper[k + 2, i:], upper[k + 3, i:]
            a0, b0, c0, d0 = a[0], b[0], c[0], d[0]
            for j in range(len(row)):
                row[j] -= a0 * a[j] + b0 * b[j] + c0 * c[j] + d0 * d[j]
        for k in range(i - i % 4, i):
            _subtract(row, upper[k, i], upper[k, i:])
        row[0] = max(row[0], ridge)  # No pivot is less, but for rounding.
        scale = upper.dtype.type(row[0] ** -0.5)
        for j in range(len(row)):
            row[j] *= scale
    return upper


@kernel(fastmath=True, inline="always")
def _subtract(target: Array, multiple: float, values: Array) -> None:
    for j in range(len(target)):
        target[j] -= multiple * values[j]


@kernel(fastmath=True)
def _forward(upper: Array, values: Array) -> None:
    for i in range(len(upper)):
        values[i] /= upper[i, i]
        _subtract(values[i + 1 :], values[i], upper[i, i + 1 :])


@kernel(fastmath=True)
def substitute(upper: Array, values: Array) -> None:
    """Overwrite `values` with the solution of the system that was factored."""
    _forward(upper, values)
    for i in range(len(upper) - 1, -1, -1):
        row, known, total = upper[i, i + 1 :], values[i + 1 :], values[i]
        for j in range(len(row)):
            total -= row[j] * known[j]
        values[i] = total / upper[i, i]


@kernel
def solve(matrix: Array, ridges: Array, targets: Array) -> Array:
    """(ridges, rows, outputs), in the precision of `matrix`."""
    solved = np.empty((len(ridges), len(matrix), targets.shape[1]))
    values = np.empty(len(matrix), matrix.dtype)
    for r, ridge in enumerate(ridges):
        upper = factor(matrix, ridge)
        for output in range(targets.shape[1]):
            for i in range(len(values)):
                values[i] = targets[i, output]
            substitute(upper, values)
            for i in range(len(values)):
                solved[r, i, output] = values[i]
    return solved


@kernel
def whiten(covariances: Array, ridge: float) -> None:
    """Overwrite each of a stack with the inverse of its lower Cholesky factor."""
    for matrix in covariances:
        upper = factor(matrix, ridge)
        values = np.empty(len(matrix))
        for column in range(len(matrix)):
            for i in range(len(values)):
                values[i] = i == column
            _forward(upper, values)
            for i in range(len(values)):
                matrix[i, column] = values[i]
