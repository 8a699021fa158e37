"""A forest as plain arrays, and its answers for new rows.

Nodes lie in depth-first order, tree after tree from `roots`. A row whose `feature` is at most
`threshold` moves to the next node and any other row to `right`. A leaf is its own `right`. Its `leaf` is
a row of a sparse table (`indptr`, `indices` and `values`, as in SciPy) with a column for each of `outputs`:
the classes' shares, or the one response. The table begins with the pure classes, which most leaves point to.
"""

import sys

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.errors import require

# Row and tree pairs that NumPy walks in about the time it takes to load numba.
WORTH_LOADING = 2_000_000
PAIRS_AT_ONCE = 50_000


def mean_leaves(trees: Arrays, x: Array) -> Array:
    """(rows, outputs). Both routes add the trees in the same order, so they agree to the last bit."""
    trees, x = _sparse(trees), np.ascontiguousarray(x, np.float32)
    count = len(trees["roots"])
    require(count > 0 and 0 < trees["outputs"] < len(trees["indptr"]))
    if _compiled_is_quicker(len(x) * count, len(trees["right"])):
        total = _compiled_sum(trees, x, np.zeros((0, 0), bool))
    else:
        total = np.empty((len(x), int(trees["outputs"])))
        step = max(1, PAIRS_AT_ONCE // count)
        for start in range(0, len(x), step):
            total[start : start + step] = _sum_leaves(trees, _descend(trees, x[start : start + step]))
    total /= count
    return total


def out_of_bag(trees: Arrays, x: Array, draws: Array) -> Array:
    """`mean_leaves` for the training rows, each by the trees that did not draw it. NaN if all did."""
    in_bag = np.ascontiguousarray(draws > 0)
    require(in_bag.shape == (len(trees["roots"]), len(x)))
    total = _compiled_sum(trees, np.ascontiguousarray(x, np.float32), in_bag)
    with np.errstate(invalid="ignore"):
        return total / (len(in_bag) - in_bag.sum(axis=0))[:, None]


def _compiled_is_quicker(pairs: int, nodes: int) -> bool:
    """The compiled walk must first load numba, and check every node."""
    return pairs > WORTH_LOADING or ("numba" in sys.modules and 20 * pairs > nodes + 2_000)


def _sparse(trees: Arrays) -> Arrays:
    """Model files of format 1 hold the leaves' table in full, as `shares`."""
    if "shares" not in trees:
        return trees
    shares = trees["shares"]
    rows, indices = np.nonzero(shares)
    indptr = np.searchsorted(rows, np.arange(len(shares) + 1))
    table = {"indptr": indptr, "indices": indices, "values": shares[rows, indices]}
    return trees | table | {"outputs": np.array(shares.shape[1])}


def _descend(trees: Arrays, x: Array) -> Array:
    """The leaf that each row reaches, shaped (trees, rows)."""
    nodes = np.repeat(trees["roots"], len(x))
    moving = np.arange(len(nodes))
    while len(moving):
        here = nodes[moving]
        right = trees["right"][here]
        inner = right > here  # Only ever moving forward, even a damaged tree ends.
        moving, here, right = moving[inner], here[inner], right[inner]
        left = x[moving % len(x), trees["feature"][here]] <= trees["threshold"][here]
        nodes[moving] = np.where(left, here + 1, right)
    return trees["leaf"][nodes].reshape(-1, len(x))


def _sum_leaves(trees: Arrays, leaves: Array) -> Array:
    rows, outputs = leaves.shape[1], int(trees["outputs"])
    starts = trees["indptr"][leaves.ravel()]
    sizes = trees["indptr"][leaves.ravel() + 1] - starts
    require(sizes.max() <= outputs)
    pair = np.repeat(np.arange(leaves.size), sizes)
    entries = np.arange(len(pair)) + (starts + sizes - sizes.cumsum())[pair]
    cells = np.ravel_multi_index((pair % rows, trees["indices"][entries]), (rows, outputs))
    return np.bincount(cells, trees["values"][entries], rows * outputs).reshape(rows, outputs)


def _compiled_sum(trees: Arrays, x: Array, in_bag: Array) -> Array:
    """Compiled code checks no index, and a model file may be damaged, so they are all checked here."""
    from nvclass.methods.trees.walk import add_leaves

    roots, feature, right, leaf, indptr, indices = (
        np.ascontiguousarray(trees[name], np.int32).view(np.uint32)
        for name in ("roots", "feature", "right", "leaf", "indptr", "indices")
    )
    threshold = np.ascontiguousarray(trees["threshold"], np.float32)
    values = np.ascontiguousarray(trees["values"], float)
    nodes, total = len(right), np.zeros((len(x), int(trees["outputs"])))
    require(feature.shape == right.shape == leaf.shape == threshold.shape == (nodes,))
    require(roots.ndim == indptr.ndim == values.ndim == 1 and indices.shape == values.shape)
    require(max(roots.max(), right.max()) < nodes and feature.max() < x.shape[1])
    require(leaf.max() < len(indptr) - 1 and indptr.max() <= len(values) and indices.max() < total.shape[1])
    require((right >= np.arange(nodes, dtype=np.uint32)).all())
    add_leaves(roots, feature, threshold, right, leaf, indptr, indices, values, x, in_bag, total)
    return total
