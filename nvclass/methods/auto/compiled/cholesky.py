"""Ridge systems. At a few hundred rows this is several times as fast as NumPy, which works in double."""

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel
from nvclass.methods.auto.compiled.vectors import add, dot


@kernel
def factor(matrix: Array, ridge: float) -> Array:
    """L with L L' = matrix + ridge I, padded to whole vectors. Only the lower triangle is read."""
    size = (len(matrix) + 7) // 8 * 8
    lower = np.zeros((size, size), matrix.dtype)
    for j in range(0, len(matrix), 4):
        _subtract_known(matrix, lower, j)
        _finish_columns(lower, j, ridge)
    return lower


@kernel(fastmath=True, _nrt=False)
def _subtract_known(matrix: Array, lower: Array, j: int) -> None:
    """Four columns from `j` down, less what the earlier ones explain. Eight sums share each load."""
    a, b, c, d = lower[j], lower[j + 1], lower[j + 2], lower[j + 3]
    for i in range(j, len(matrix), 2):
        r, s = lower[i], lower[i + 1]
        ra = rb = rc = rd = sa = sb = sc = sd = lower.dtype.type(0)
        for k in range((j + 7) // 8 * 8):  # What lies past j is still 0.
            ra, rb, rc, rd = ra - r[k] * a[k], rb - r[k] * b[k], rc - r[k] * c[k], rd - r[k] * d[k]
            sa, sb, sc, sd = sa - s[k] * a[k], sb - s[k] * b[k], sc - s[k] * c[k], sd - s[k] * d[k]
        r[j], r[j + 1], r[j + 2], r[j + 3] = ra, rb, rc, rd
        s[j], s[j + 1], s[j + 2], s[j + 3] = sa, sb, sc, sd
    for i in range(j, len(matrix)):
        for k in range(j, min(j + 4, i + 1)):
            lower[i, k] += matrix[i, k]


@kernel(fastmath=True, _nrt=False)
def _finish_columns(lower: Array, j: int, ridge: float) -> None:
    for i in range(j, j + 4):
        for k in range(j, j + 4):
            rest = lower[i, k] - dot(lower[i, j:k], lower[k, j:k])
            # No pivot is less than the ridge, but for rounding.
            lower[i, k] = rest / lower[k, k] if k < i else np.sqrt(max(rest, 0) + ridge) if k == i else 0
    a, b, c, d = lower[j, j:], lower[j + 1, j:], lower[j + 2, j:], lower[j + 3, j:]
    for i in range(j + 4, len(lower)):
        r = lower[i, j:]
        first = r[0] / a[0]
        second = (r[1] - first * b[0]) / b[1]
        third = (r[2] - first * c[0] - second * c[1]) / c[2]
        r[0], r[1], r[2], r[3] = (
            first,
            second,
            third,
            (r[3] - first * d[0] - second * d[1] - third * d[2]) / d[3],
        )


@kernel(fastmath=True, _nrt=False)
def _forward(lower: Array, values: Array) -> None:
    for i in range(len(values)):
        values[i] = (values[i] - dot(values[:i], lower[i])) / lower[i, i]


@kernel(fastmath=True, _nrt=False)
def substitute(lower: Array, values: Array) -> None:
    """Overwrite `values` with the solution of the system that was factored."""
    _forward(lower, values)
    for i in range(len(values) - 1, -1, -1):
        values[i] /= lower[i, i]
        add(values[:i], -values[i], lower[i])


@kernel
def solve(matrix: Array, ridges: Array, targets: Array) -> Array:
    """(ridges, rows, outputs), in the precision of `matrix`."""
    solved = np.empty((len(ridges), len(matrix), targets.shape[1]))
    values = np.empty(len(matrix), matrix.dtype)
    for r in range(len(ridges)):
        lower = factor(matrix, ridges[r])
        for output in range(targets.shape[1]):
            for i in range(len(values)):
                values[i] = targets[i, output]
            substitute(lower, values)
            for i in range(len(values)):
                solved[r, i, output] = values[i]
    return solved


@kernel
def whiten(covariances: Array, ridge: float) -> None:
    """Overwrite each of a stack with the inverse of its factor."""
    values = np.empty(covariances.shape[1])
    for place in range(len(covariances)):
        matrix = covariances[place]
        lower = factor(matrix, ridge)
        for column in range(len(values)):
            for i in range(len(values)):
                values[i] = i == column
            _forward(lower, values)
            for i in range(len(values)):
                matrix[i, column] = values[i]
