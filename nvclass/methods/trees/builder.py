"""The compiled growth of trees, depth first, into the arrays that `predict.py` describes."""

from typing import Any, NamedTuple

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel
from nvclass.methods.trees.splitter import Columns, Node, find_split, new_node, new_scratch


class Trees(NamedTuple):
    """Some of a forest's trees. Parts join end to end, after `pure_leaves`."""

    roots: Array
    feature: Array
    threshold: Array
    right: Array
    leaf: Array
    indptr: Array
    indices: Array
    values: Array

    @classmethod
    def pure_leaves(cls, outputs: int) -> "Trees":
        indptr = np.arange(outputs + 1, dtype=np.int32)
        return cls.with_room(0, 0)._replace(indptr=indptr, indices=indptr[:-1], values=np.ones(outputs))

    @classmethod
    def with_room(cls, trees: int, rows: int) -> "Trees":
        """For trees that have `rows` rows among them."""
        feature, right, leaf = np.empty((3, 2 * rows), np.int32)
        indptr, indices = np.empty((2, rows), np.int32)
        threshold = np.empty(2 * rows, np.float32)
        return cls(
            np.empty(trees, np.int32), feature, threshold, right, leaf, indptr, indices, np.empty(rows)
        )

    def trimmed(self, nodes: int, leaves: int, entries: int) -> "Trees":
        sizes = (len(self.roots), nodes, nodes, nodes, nodes, leaves, entries, entries)
        return Trees(*(array[:size].copy() for array, size in zip(self, sizes, strict=True)))


@kernel
def build(
    columns: Columns,
    y: Array,
    classes: int,
    weights: Array,
    tries: int,
    smallest_split: int,
    state: Array,
    before: Array,
    out: Trees,
    importance: Array,
) -> tuple[int, int, int]:
    """A tree for each row of `weights`. Returns the nodes, leaves and entries added to those `before`."""
    node, scratch = new_node(len(y), classes), new_scratch(columns, classes)
    rows, spare = np.empty(len(y), np.uint32), np.empty(len(y), np.uint32)
    waiting = np.empty((len(y), 3), np.int64)
    nodes = leaves = entries = 0
    for tree in range(len(weights)):
        weight, end = weights[tree], 0
        for row in range(len(y)):
            rows[end] = row
            end += weight[row] > 0
        for column in range(len(scratch.candidates)):
            scratch.candidates[column] = column
        out.roots[tree] = before[0] + nodes
        start = depth = 0
        while True:
            outputs, total, varies = _gather(node, rows, start, end, y, classes, weight)
            column, cut = -1, np.float32(0)
            if varies and end - start >= smallest_split:
                column, cut, gain = find_split(
                    columns, node, end - start, outputs, total, tries, state, scratch
                )
            here, nodes = nodes, nodes + 1
            if column >= 0:
                # Two classes were split as one 0/1 response, whose squared error is half their Gini index.
                importance[column] += 2 * gain if classes and outputs == 1 else gain
                out.feature[here], out.threshold[here], out.leaf[here] = column, cut, 0
                middle = _partition(rows, start, end, columns.values, column, cut, spare)
                waiting[depth, 0], waiting[depth, 1], waiting[depth, 2] = middle, end, here
                end, depth = middle, depth + 1
                continue
            out.feature[here], out.threshold[here], out.right[here] = 0, 0, before[0] + here
            if classes and not varies:
                out.leaf[here] = node.present[0]
            else:
                for k in range(max(outputs, 2) if classes else 1):
                    out.indices[entries], out.values[entries] = node.present[k], node.means[k]
                    entries += 1
                out.leaf[here], out.indptr[leaves] = before[1] + leaves, before[2] + entries
                leaves += 1
            if depth == 0:
                break
            depth -= 1
            start, end = waiting[depth, 0], waiting[depth, 1]
            out.right[waiting[depth, 2]] = before[0] + nodes
    return nodes, leaves, entries


@kernel(_nrt=False)
def _gather(
    node: Node, rows: Array, start: int, end: int, y: Array, classes: int, weight: Array
) -> tuple[int, float, bool]:
    """Fill `node` from some rows. Returns its outputs, its weight, and whether its targets differ."""
    size, first, total, summed, varies = np.uint64(end - start), y[rows[start]], 0.0, 0.0, False
    for i in range(size):
        row = rows[np.uint64(start) + i]
        node.rows[i], node.weight[i] = row, weight[row]
        total += weight[row]
        summed += weight[row] * (y[row] - first)
        varies |= y[row] != first
    if classes and not varies:
        node.present[0] = first
        return 1, total, False
    if not classes:
        node.present[0], node.means[0] = 0, first + summed / total
        for i in range(size):
            node.amount[i] = node.weight[i] * (y[node.rows[i]] - node.means[0])
        return 1, total, varies
    # Classes are numbered afresh in each node, so that a small node costs little however many there are.
    present = 0
    for i in range(size):
        label = np.uint32(y[node.rows[i]])
        if node.place[label] < 0:
            node.place[label], node.present[present], node.sums[present] = present, label, 0.0
            present += 1
        node.output[i] = node.place[label]
        node.sums[node.output[i]] += node.weight[i]
    for k in range(present):
        node.place[node.present[k]], node.means[k] = -1, node.sums[k] / total
    if present > 2:
        return present, total, True
    for i in range(size):
        node.amount[i] = node.weight[i] * (node.output[i] - node.means[1])
    return 1, total, True


@kernel(_nrt=False)
def _partition(
    rows: Array, start: int, end: int, values: Array, column: int, cut: float, spare: Array
) -> Any:
    """Without branches, and keeping the order, so that a node reads each column forward."""
    middle, others = np.uint64(start), np.uint64(0)
    for i in range(np.uint64(start), np.uint64(end)):
        row = rows[i]
        rows[middle] = spare[others] = row
        left = values[column, row] <= cut
        middle += np.uint64(left)
        others += np.uint64(not left)
    for i in range(others):
        rows[middle + i] = spare[i]
    return np.int64(middle)
