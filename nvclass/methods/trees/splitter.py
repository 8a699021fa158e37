"""The compiled search for a node's split.

Gini impurity and squared error both fall by as much as a split raises the sum, over its two sides, of
(squared sums of the outputs) / weight. An output is a class's 0/1 column, or the response.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from nvclass.data import Array
from nvclass.jit import kernel

ONE, SIX, LOW_SIX = np.uint64(1), np.uint64(6), np.uint64(63)
NO_CUT = -1.0
trailing_zeros: Any = numbers.trailing_zeros


class Columns(NamedTuple):
    values: Array  # (columns, rows).
    ranks: Array  # Each value's place in its sorted column. Empty where cuts are random.

    @classmethod
    def of(cls, x: Array, ranked: bool) -> "Columns":
        values = np.ascontiguousarray(x.T, np.float32)
        ranks = np.empty(values.shape if ranked else (0, 0), np.uint32)
        if ranked:
            np.put_along_axis(
                ranks, values.argsort(kind="stable"), np.arange(len(x), dtype=np.uint32), axis=1
            )
        return cls(values, ranks)


class Node(NamedTuple):
    """The rows of the node in hand. A response, or a pair of classes, is one output."""

    rows: Array
    weight: Array
    amount: Array  # With one output: the weight times the deviation from the node's mean.
    output: Array  # With several: the row's class, as a place in `present`.
    present: Array  # The classes in the node.
    place: Array  # Its inverse, or -1.
    sums: Array  # The weight of each class that is present.
    means: Array  # Their shares, or the mean response.


class Scratch(NamedTuple):
    candidates: Array  # The columns, shuffled as they are drawn.
    values: Array  # One column's values in the node.
    left: Array  # The weight of each class to the left of a cut.
    order: Array  # The node's rows, sorted by `values`.
    by_rank: Array
    bits: Array  # One for each rank in the node.
    words: Array  # One for each word of `bits` that is not zero.


@kernel
def new_node(rows: int, classes: int) -> Node:
    place = np.empty(classes + 1, np.int64)
    place[:] = -1
    return Node(
        np.empty(rows, np.uint32),
        np.empty(rows),
        np.empty(rows),
        np.empty(rows, np.uint32),
        np.empty(classes + 1, np.uint32),
        place,
        np.empty(classes + 1),
        np.empty(classes + 1),
    )


@kernel
def new_scratch(columns: Columns, classes: int) -> Scratch:
    width, rows = columns.values.shape
    return Scratch(
        np.empty(width, np.int64),
        np.empty(rows, np.float32),
        np.empty(classes + 1),
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint32),
        np.zeros(rows // 64 + 1, np.uint64),
        np.zeros(rows // 4096 + 1, np.uint64),
    )


@kernel(_nrt=False)
def _uniform(state: Array) -> float:
    """A 64-bit congruential generator, of which only the sound upper bits are used."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(11)) / 2.0**53


@kernel(_nrt=False)
def find_split(
    columns: Columns,
    node: Node,
    size: int,
    outputs: int,
    total: float,
    tries: int,
    state: Array,
    scratch: Scratch,
) -> tuple[int, np.float32, float]:
    """The best column of those tried, its cut and the fall in impurity. -1 if no column varies."""
    squares = 0.0
    for k in range(outputs if outputs > 1 else 0):
        squares += node.sums[k] ** 2
    best, best_column, best_cut = NO_CUT, -1, np.float32(0)
    candidates, ranked = scratch.candidates, len(columns.ranks) > 0
    for drawn in range(len(candidates)):
        other = drawn + int(_uniform(state) * (len(candidates) - drawn))
        candidates[drawn], candidates[other] = candidates[other], candidates[drawn]
        column = np.uint64(candidates[drawn])
        for i in range(size):
            scratch.values[i] = columns.values[column, node.rows[i]]
        if ranked:
            _sort(columns.ranks, column, node.rows, size, scratch)
            purity, cut = _best_cut(node, size, outputs, total, squares, scratch)
        else:
            purity, cut = _random_cut(node, size, outputs, total, _uniform(state), scratch)
        if purity > best:
            best, best_column, best_cut = purity, candidates[drawn], cut
        # A constant column uses up a try in Breiman's forest, but not in Geurts's.
        tries -= ranked or purity != NO_CUT
        if tries <= 0 and best_column >= 0:
            break
    return best_column, best_cut, max(best - squares / total, 0.0)


@kernel(_nrt=False)
def _sort(ranks: Array, column: int, rows: Array, size: int, scratch: Scratch) -> None:
    """Set a bit for each row's rank and read the bits back in order, which compares nothing."""
    bits, words = scratch.bits, scratch.words
    for i in range(size):
        rank = np.uint64(ranks[column, rows[i]])
        scratch.by_rank[rank] = i
        bits[rank >> SIX] |= ONE << (rank & LOW_SIX)
        words[rank >> SIX >> SIX] |= ONE << (rank >> SIX & LOW_SIX)
    done = np.uint64(0)
    for block in range(len(words)):
        filled, words[block] = words[block], 0
        while filled:
            word = np.uint64(block) << SIX | trailing_zeros(filled)
            filled &= filled - ONE
            found, bits[word] = bits[word], 0
            while found:
                scratch.order[done] = scratch.by_rank[word << SIX | trailing_zeros(found)]
                found &= found - ONE
                done += ONE


@kernel(_nrt=False)
def _best_cut(
    node: Node, size: int, outputs: int, total: float, squares: float, scratch: Scratch
) -> tuple[float, np.float32]:
    values, order, left = scratch.values, scratch.order, scratch.left
    for k in range(outputs):
        left[k] = 0.0
    best, best_place = NO_CUT, 0
    weight = summed = left_squares = 0.0
    right_squares = squares
    for place in range(size - 1):
        i = order[place]
        weight += node.weight[i]
        if outputs == 1:
            summed += node.amount[i]
            left_squares = right_squares = summed * summed
        else:
            c, step = node.output[i], node.weight[i]
            left_squares += step * (2 * left[c] + step)
            right_squares += step * (step - 2 * (node.sums[c] - left[c]))
            left[c] += step
        purity = (left_squares * (total - weight) + right_squares * weight) / (weight * (total - weight))
        better = (purity > best) & (values[i] < values[order[place + 1]])
        best, best_place = (purity, place) if better else (best, best_place)
    low, high = values[order[best_place]], values[order[best_place + 1]]
    cut = np.float32(low / 2 + high / 2)
    return best, cut if cut < high else low


@kernel(_nrt=False, fastmath=True)
def _random_cut(
    node: Node, size: int, outputs: int, total: float, share: float, scratch: Scratch
) -> tuple[float, np.float32]:
    values, left = scratch.values, scratch.left
    low = high = values[0]
    for i in range(size):
        low, high = min(low, values[i]), max(high, values[i])
    if low == high:
        return NO_CUT, low
    cut = np.float32(low + share * (np.float64(high) - low))
    cut = cut if cut < high else low
    weight = summed = left_squares = right_squares = 0.0
    if outputs == 1:
        for i in range(size):
            inside = np.float64(values[i] <= cut)
            weight += inside * node.weight[i]
            summed += inside * node.amount[i]
        left_squares = right_squares = summed * summed
    else:
        for k in range(outputs):
            left[k] = 0.0
        for i in range(size):
            left[node.output[i]] += np.float64(values[i] <= cut) * node.weight[i]
        for k in range(outputs):
            weight += left[k]
            left_squares += left[k] ** 2
            right_squares += (node.sums[k] - left[k]) ** 2
    return left_squares / weight + right_squares / (total - weight), cut
