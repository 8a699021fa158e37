"""Gradient boosting of oblivious trees, in which every node of a level makes the same cut."""

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel
from nvclass.methods.auto.compiled.loss import expect

SPLIT_RIDGE = np.float32(3)
LEAF_RIDGE = 2.0
NOISE = 4.0  # Added at random to each column's gain, in variances of a residual, so that trees differ.


@kernel(fastmath=True)
def add_trees(
    codes: Array,
    targets: Array,
    scores: Array,
    rate: float,
    coarseness: int,
    candidates: Array,
    uniforms: Array,
    column: Array,
    cut: Array,
    values: Array,
) -> None:
    """Fill in `column` and `cut` (trees, depth) and `values` (trees, leaves, outputs), and update `scores`.

    `codes` (columns, rows) run from 0 to 255. Each level tries the columns `candidates[tree, level]`, each
    at every 2**coarseness-th code from a random start, which with its noise is drawn from `uniforms`.
    """
    outputs, rows = targets.shape
    first = int(outputs == 2)  # The first of two classes mirrors the second, so its log odds stay at 0.
    expected, residuals = np.empty_like(scores), np.empty((outputs - first, rows), np.float32)
    leaf, cell = np.empty(rows, np.uint16), np.empty(rows, np.uint16)
    bins, leaves = (256 >> coarseness) + 1, values.shape[1]
    sums, counts, gains = np.empty((3, bins * leaves), np.float32)
    for tree in range(len(column)):
        expect(scores, targets, expected)
        variance = 0.0
        for k in range(first, outputs):
            for i in range(rows):
                residuals[k - first, i] = targets[k, i] - expected[k, i]
                variance += residuals[k - first, i] ** 2 / rows
        leaf[:] = 0
        for level in range(column.shape[1]):
            best = -1.0
            for place, candidate in enumerate(candidates[tree, level]):
                start, noise = divmod(uniforms[tree, level, place] * (1 << coarseness), 1.0)
                own, offset = codes[candidate], np.uint16(start)
                for i in range(rows):
                    cell[i] = (((own[i] + offset) >> coarseness) << level) + leaf[i]
                gain, last = _best_cut(cell, residuals, bins, 1 << level, sums, counts, gains)
                gain += NOISE * variance * noise
                if gain > best:
                    best, column[tree, level] = gain, candidate
                    cut[tree, level] = ((last + 1) << coarseness) - offset - 1
            own, highest = codes[column[tree, level]], cut[tree, level]
            for i in range(rows):
                leaf[i] += np.uint16(own[i] > highest) << level
        for k in range(first, outputs):
            sums[:leaves], counts[:leaves] = 0, LEAF_RIDGE
            for i in range(rows):
                sums[leaf[i]] += residuals[k - first, i]
                counts[leaf[i]] += expected[k, i] * (1 - expected[k, i]) if outputs > 1 else 1
            for a in range(leaves):
                values[tree, a, k] = rate * sums[a] / counts[a]
            for i in range(rows):
                scores[k, i] += values[tree, leaf[i], k]


@kernel(fastmath=True, _nrt=False)
def _best_cut(
    cell: Array, residuals: Array, bins: int, nodes: int, sums: Array, counts: Array, gains: Array
) -> tuple[np.float32, int]:
    """The greatest fall in squared error, and the last bin on the left. A cell is a bin of a node."""
    step, cells = np.uint64(nodes), np.uint64(bins * nodes)
    whole, mask = cells - step, np.uint64(nodes - 1)
    for a in range(cells):
        counts[a] = gains[a] = 0
    for i in range(len(cell)):
        counts[cell[i]] += np.float32(1)
    for a in range(step, cells):
        counts[a] += counts[a - step]
    for k in range(len(residuals)):
        for a in range(cells):
            sums[a] = 0
        for i in range(len(cell)):
            sums[cell[i]] += residuals[k, i]
        for a in range(step, cells):
            sums[a] += sums[a - step]
        for a in range(whole):
            left, right = counts[a] + SPLIT_RIDGE, counts[whole + (a & mask)] - counts[a] + SPLIT_RIDGE
            rest = sums[whole + (a & mask)] - sums[a]
            gains[a] += (sums[a] * sums[a] * right + rest * rest * left) / (left * right)
    best, last = np.float32(-1), 0
    for b in range(bins - 1):
        gain = np.float32(0)
        for a in range(step):
            gain += gains[np.uint64(b) * step + a]
        if gain > best:
            best, last = gain, b
    return best, last
