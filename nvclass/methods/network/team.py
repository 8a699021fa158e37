"""The order in which blocks take the steps of `first_layer` and `backprop`. It runs at compile time.

From the first layer's sums to its deltas, each step waits for the one before, while a pass over the first
layer never waits. So the two halves of a team alternate: one makes its pass, share by share, while the other
works through its rows. The processor overlaps them. Each block's own arithmetic is unaffected.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nvclass.methods.network import backprop, first_layer
from nvclass.methods.network.block import Block
from nvclass.methods.network.plan import Plan
from nvclass.methods.network.vectors import INT64, Code, Index, Memory, Offset


@dataclass(frozen=True)
class Team:
    """The last four are numba arrays. `waiting` keeps two groups of rows whose updates still wait."""

    code: Code
    plan: Plan
    inputs: Index
    states: Any
    tables: Any
    order: Any
    waiting: Any

    def walk(self, rows: Index) -> None:
        depth = self.plan.depth
        turns = rows // depth * 2
        # The first turn has nothing yet to learn from, and the last nothing left to pass over.
        for turn in self.code.loop(turns + 1):
            half, other, start = turn % 2, (turn + 1) % 2, turn // 2 * depth
            passing = self._size(half) * turn.below(turns)
            learning = self._size(other) - self._size(other) * turn.below(1)
            earlier, passed = (self._rows(self.waiting, side * depth) for side in (half, other))
            now = self._rows(self.order, start)
            # Across units, tables may be far larger than the caches. In lanes, prefetching only costs.
            coming = self._rows(self.order, start + max(depth, 2)) if self.plan.across else []
            # Two stages for each row, each short enough for the processor to look past it.
            shares = [stage for stage in range(2 * depth) if depth == 1 or stage != 2 * depth - 2]
            for stage in range(2 * depth):
                for block, table in self._members(other, learning):
                    k, second = divmod(stage, 2)
                    if second:
                        backprop.output_deltas(block, k, self._records(table, passed)[k])
                    else:
                        if k:
                            backprop.backward(block, k - 1)
                            self.code.barrier()
                        backprop.forward(block, k)
                for block, table in self._members(half, passing):
                    records = self._records(table, now)
                    if stage in shares:
                        updates = self._records(table, earlier)
                        first_layer.pass_over(block, updates, records, shares.index(stage), len(shares))
                    else:
                        first_layer.find_overlaps(block, records, self._records(table, coming))
            for block, _ in self._members(other, learning):
                backprop.backward(block, depth - 1)
            for _ in self.code.loop(turn.below(turns)):
                self._keep(now, half * depth)

    def _size(self, half: Index) -> Index:
        blocks = Index(self.code.builder, self.code.builder.extract_value(self.states.shape, 0))
        return (blocks + 1 - half) // 2

    def _members(self, half: Index, count: Index) -> Iterator[tuple[Block, Memory]]:
        for index in self.code.loop(count):
            state, table = (
                Memory(self.code, array.data) + (index * 2 + half) * self._stride(array, 0)
                for array in (self.states, self.tables)
            )
            yield Block(self.code, self.plan, state, self.inputs), table

    def _stride(self, array: Any, axis: int) -> Index:
        return Index(self.code.builder, self.code.builder.extract_value(array.strides, axis)) // 4

    def _rows(self, array: Any, start: Offset) -> list[Any]:
        return [self.code.builder.load(self.code.element(array, start + k)) for k in range(self.plan.depth)]

    def _keep(self, rows: list[Any], start: Offset) -> None:
        for k, row in enumerate(rows):
            self.code.builder.store(row, self.code.element(self.waiting, start + k))

    def _records(self, table: Memory, rows: list[Any]) -> list[Memory]:
        builder = self.code.builder
        return [
            table + Index(builder, builder.zext(row, INT64)) * self._stride(self.tables, 1) for row in rows
        ]


class Alone(Team):
    """A network with no partner overlaps with itself: it sums a group while it learns the one before."""

    def walk(self, rows: Index) -> None:
        code, depth = self.code, self.plan.depth
        block = Block(code, self.plan, Memory(code, self.states.data), self.inputs)
        table, turns = Memory(code, self.tables.data), rows // depth
        for turn in code.loop(turns + 1):
            groups = [self._rows(self.waiting, 0), self._rows(self.waiting, depth)]
            groups += [self._rows(self.order, (turn + ahead) * depth) for ahead in (0, 2)]
            earlier, passed, now, coming = (self._records(table, group) for group in groups)
            for k in range(depth):
                for _ in code.loop(1 - turn.below(1)):
                    backprop.forward(block, k)
                    backprop.output_deltas(block, k, passed[k])
                    backprop.backward(block, k)
                for _ in code.loop(turn.below(turns)):
                    if k:
                        first_layer.find_overlaps(block, now + passed, coming)
                    else:
                        first_layer.pass_over(block, earlier, now, 0, 1)
            for _ in code.loop(turn.below(turns)):
                first_layer.catch_up(block)
                self._keep(groups[1] + groups[2], 0)
