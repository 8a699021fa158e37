"""The compiled walk through the trees of `predict.py`, which checks every index first."""

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel

BLOCK = 2048  # Rows that stay in the cache while every tree visits them.


@kernel
def add_leaves(
    roots: Array,
    feature: Array,
    threshold: Array,
    right: Array,
    leaf: Array,
    indptr: Array,
    indices: Array,
    values: Array,
    x: Array,
    in_bag: Array,
    total: Array,
) -> None:
    """Rows descend a level at a time without branching, so the processor never guesses a split wrong.

    A tree passes over the rows that are `in_bag` (trees, rows), which may be empty.
    """
    one = np.uint32(1)
    nodes = np.empty(BLOCK, np.uint32)
    chosen = np.empty(BLOCK, np.uint32)
    moving = np.empty(BLOCK, np.uint32)
    for start in range(0, len(x), BLOCK):
        block, sums = x[start : start + BLOCK], total[start : start + BLOCK]
        for tree, root in enumerate(roots):
            size = np.uint32(0)
            for i in range(len(block)):
                nodes[i], moving[size], chosen[size] = root, i, i
                size = np.uint32(size + np.uint32(len(in_bag) == 0 or not in_bag[tree, start + i]))
            count = size if right[root] != root else np.uint32(0)
            while count:
                kept = np.uint32(0)
                for i in range(count):
                    row = moving[i]
                    here = nodes[row]
                    left = np.uint32(block[row, feature[here]] <= threshold[here])
                    there = np.uint32(right[here] - left * (right[here] - here - one))
                    nodes[row], moving[kept] = there, row
                    kept = np.uint32(kept + np.uint32(right[there] != there))
                count = kept
            for i in range(size):
                row = chosen[i]
                reached = leaf[nodes[row]]
                for entry in range(indptr[reached], indptr[reached + one]):
                    sums[row, indices[entry]] += values[entry]
