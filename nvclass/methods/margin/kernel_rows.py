"""Rows of the kernel matrix, compiled and made as the solver asks for them."""

import math
from typing import NamedTuple

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel

WIDE = 64  # With more columns, BLAS makes all the products faster than the solver makes its share,
PRODUCT_ROWS = 4000  # as long as they fit in memory.
SMALL_CACHE = 2**16  # Cells.
TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
LOG_2 = math.log(2)


class Points(NamedTuple):
    columns: Array  # (columns, rows); no columns if there are `products`.
    products: Array  # Of all the training rows with each other, or empty.
    places: Array  # Each row's place in `products`.
    squares: Array  # Each row's product with itself.
    diagonal: Array  # Its kernel with itself.
    gamma: float  # 0 for the linear kernel.

    @classmethod
    def of(cls, z: Array, gamma: float) -> "Points":
        whole = z.shape[1] > WIDE and len(z) <= PRODUCT_ROWS
        columns = np.empty((0, len(z))) if whole else np.ascontiguousarray(z.T)
        products, squares = z @ z.T if whole else np.empty((0, 0)), np.einsum("ij,ij->i", z, z)
        return cls(
            columns, products, np.arange(len(z)), squares, np.ones(len(z)) if gamma else squares, float(gamma)
        )


class Cache(NamedTuple):
    table: Array  # (slots, rows).
    slot: Array  # Each row's, or -1.
    owner: Array  # Each slot's row.
    counters: Array  # The slots in use, and the last one that was considered for reuse.


@kernel
def new_cache(cells: Array, rows: int) -> Cache:
    slots, slot = min(rows, len(cells) // rows), np.empty(rows, np.int64)
    slot[:] = -1
    table = cells[: slots * rows].reshape(slots, rows)
    return Cache(table, slot, np.empty(slots, np.int64), np.zeros(2, np.int64))


@kernel(_nrt=False)
def load(cache: Cache, points: Points, row: int, keep: int, dual: Array, low: Array, high: Array) -> float:
    """Put `row` in the cache without displacing `keep`, and return the cost.

    A row whose dual is at a bound is seldom needed again, and fresh memory costs more than a kernel row,
    so such rows give up their slots before the cache grows.
    """
    slot = used = cache.counters[0]
    full = used == len(cache.table)
    if full or (used > 1 and used * len(dual) > SMALL_CACHE):
        turn = (cache.counters[1] + 1) % used
        turn = cache.counters[1] = (turn + (cache.owner[turn] == keep)) % used
        old = cache.owner[turn]
        if full or not low[old] < dual[old] < high[old]:
            slot, cache.slot[old] = turn, -1
    cache.counters[0] += slot == used
    cache.slot[row], cache.owner[slot] = slot, row
    return kernel_row(points, row, cache.table[slot])


@kernel
def gathered(points: Points, rows: Array) -> Points:
    size = len(rows)
    columns, places = np.empty((len(points.columns), size)), np.empty(size, np.int64)
    squares, diagonal = np.empty(size), np.empty(size)
    for i, row in enumerate(rows):
        places[i], squares[i], diagonal[i] = points.places[row], points.squares[row], points.diagonal[row]
    for c in range(len(columns)):
        for i, row in enumerate(rows):
            columns[c, i] = points.columns[c, row]
    return Points(columns, points.products, places, squares, diagonal, points.gamma)


@kernel(_nrt=False, fastmath={"contract"})
def kernel_row(points: Points, row: int, out: Array) -> float:
    """Returns its cost, in passes of the solver over one cell."""
    columns, size, width = points.columns, len(out), len(points.columns)
    if len(points.products):
        products = points.products[points.places[row]]
        for k in range(size):
            out[k] = products[points.places[k]]
    else:
        for k in range(size):
            out[k] = 0.0
    for c in range(0, width - 3, 4):
        p, q, r, s = columns[c], columns[c + 1], columns[c + 2], columns[c + 3]
        a, b, d, e = p[row], q[row], r[row], s[row]
        for k in range(size):
            out[k] += a * p[k] + b * q[k] + d * r[k] + e * s[k]
    for c in range(width - width % 4, width):
        p, a = columns[c], columns[c, row]
        for k in range(size):
            out[k] += a * p[k]
    if points.gamma:
        own = points.squares[row]
        for k in range(size):
            out[k] = _exp(min(max(points.gamma * (2 * out[k] - own - points.squares[k]), -200.0), 0.0))
    return size * (1 + width / 8)


@kernel(fastmath={"contract"})
def _exp(x: float) -> float:
    """Good to 1e-14. Unlike the library's, it compiles to vector instructions."""
    rounded = x * (1 / LOG_2) + 1.5 * 2.0**52  # Its last bits are now the nearest power of two.
    rest, series = x - (rounded - 1.5 * 2.0**52) * LOG_2, 0.0
    for coefficient in TAYLOR:
        series = series * rest + coefficient
    return series * np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
