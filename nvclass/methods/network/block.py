"""The networks of one block, as the code being compiled sees them, and the rule that moves their weights."""

import math
from collections.abc import Sequence

from nvclass.methods.network.plan import ETA, MOMENTUM, ROW_WEIGHT, SHRINK, Plan
from nvclass.methods.network.vectors import Code, Index, Memory, Offset, Vector


class Block:
    def __init__(self, code: Code, plan: Plan, state: Memory, inputs: Index) -> None:
        self.code, self.plan, self.state, self.inputs = code, plan, state, inputs
        self.vectors = [size // plan.span for size in plan.sizes]  # That hold each layer's units.
        self.last = len(plan.units) - 1

    def at(self, part: str, vector: Offset = 0) -> Memory:
        return self.state + self.plan.starts[part] * self.plan.lanes + vector * self.plan.width

    def number(self, start: Memory, slot: Offset) -> Vector:
        """One number of each network, ready to multiply a vector of its units."""
        place = start + slot * self.plan.lanes
        return place.broadcast() if self.plan.across else place.load()

    def setting(self, slot: int) -> Vector:
        return self.number(self.at("settings"), slot)

    def overlap(self, j: int, k: int) -> Vector:
        return self.number(self.at("overlaps"), self.plan.pairs.index((j, k)))

    def rate(self, record: Memory) -> Vector:
        return self.number(record, ROW_WEIGHT) * self.setting(ETA)

    def collect(self, sums: list[Vector]) -> list[Vector]:
        """Finish dot products: across units, their terms are still spread over a vector each."""
        width = self.plan.width
        if not self.plan.across:
            return sums
        return [self.code.sums(sums[start : start + width]) for start in range(0, len(sums), width)]


class UpdateRule:
    """step = delta * x - Eta * Decay * weight + Momentum * last step, for a row with this learning rate."""

    def __init__(self, block: Block, rate: Vector) -> None:
        plan = self.plan = block.plan
        # A held-out row, or a network that has stopped, has rate 0, and its weights must stay as they are.
        self.moving = rate.choose(">", 0, 1, 0)
        self.momentum = rate.choose(">", 0, block.setting(MOMENTUM), 1)
        self.shrink = rate.choose(">", 0, block.setting(SHRINK), 0)
        weights = block.inputs * plan.sizes[0] + (plan.starts["weights0"] - plan.starts["biases0"])
        self.to_velocity = weights * plan.lanes

    def moved(self, place: Memory, weight: Vector, delta: Vector, x: Vector) -> Vector:
        decay = self.plan.decay
        if not self.plan.velocity:
            return delta.times_plus(x, weight.times_plus(self.shrink, weight) if decay else weight)
        return self._with_momentum(
            place, weight, delta.times_plus(x, weight * self.shrink) if decay else delta * x
        )

    def move_bias(self, place: Memory, deltas: Sequence[Vector]) -> Vector:
        bias = place.load()
        for delta in deltas:
            bias = self._with_momentum(place, bias, delta) if self.plan.velocity else bias + delta
        place.store(bias)
        return bias

    def _with_momentum(self, place: Memory, weight: Vector, push: Vector) -> Vector:
        velocity = place + self.to_velocity
        step = velocity.load().times_plus(self.momentum, push)
        velocity.store(step)
        return step.times_plus(self.moving, weight)


def even_tile(count: int, most: int) -> int:
    """The tile size, up to `most`, that splits `count` most evenly."""
    return math.ceil(count / math.ceil(count / most))
