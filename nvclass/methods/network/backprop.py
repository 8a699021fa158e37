"""Online backpropagation, written once for both uses of the vectors. It runs at compile time.

The first layer holds most weights, so it is passed over only once for `depth` patterns: a pass applies
the updates of the last group and sums the inputs of the next. That is still one update a pattern, since
an update delta * x(earlier) changes a later pattern's sum by exactly delta * x(earlier) . x(later).
"""

import math
from collections.abc import Sequence
from itertools import combinations

from nvclass.methods.network.plan import ETA, INPUTS, LABEL, LEAST_SLOPE, MOMENTUM, ROW_WEIGHT, SHRINK, Plan
from nvclass.methods.network.vectors import Code, Index, Memory, Offset, Total, Vector

# Adding it rounds to a whole number, and leaves a float's exponent in the low bits.
ROUNDER = 1.5 * 2**23 + 127


def logistic(z: Vector) -> Vector:
    """1 / (1 + exp(-z)) to a relative 1e-6 or so, from exp(-z) = 2^n 2^f and 2^f = (q + f) / (q - f)."""
    rounded = z.times_plus(-math.log2(math.e), ROUNDER)
    f = z.times_plus(-math.log2(math.e), z.code.vector(ROUNDER) - rounded)
    q = (f * f).times_plus(0.11523606, 2.8854081)
    # Bounding n and not z keeps the bounds off the longest chain of steps.
    power = rounded.at_least(ROUNDER - 80).at_most(ROUNDER + 80).low_bits_as_exponent()
    below = q - f
    return below / power.times_plus(q + f, below)


class Block:
    """The steps of training for the networks in one block. `records` are patterns."""

    def __init__(self, code: Code, plan: Plan, state: Memory, inputs: Index) -> None:
        self.code, self.plan, self.state, self.inputs = code, plan, state, inputs
        self.vectors = [size // plan.span for size in plan.sizes]
        self.last = len(plan.units) - 1

    def at(self, part: str, vector: Offset = 0) -> Memory:
        return self.state + self.plan.starts[part] * self.plan.lanes + vector * self.plan.width

    def number(self, start: Memory, slot: Offset) -> Vector:
        """One number of each network, ready to multiply a vector of its units."""
        place = start + slot * self.plan.lanes
        return place.broadcast() if self.plan.across else place.load()

    def pass_first_layer(self, earlier: Sequence[Memory], records: Sequence[Memory], share: int) -> None:
        """Apply the waiting updates from `earlier` and sum the inputs of `records`, in `depth` shares."""
        plan, count, rule = self.plan, self.vectors[0], _Rule(self)
        # Each unit keeps a delta and a sum for each pattern, and a weight, in registers.
        size = (plan.registers - 1 - 4 * plan.velocity - plan.decay) // (2 * plan.depth + 1)
        size = _even(count, size)
        bounds = (
            math.ceil(math.ceil(count / size) * part / plan.depth) * size for part in (share, share + 1)
        )
        first, stop = (min(bound, count) for bound in bounds)
        for tile in self.code.tiles(stop - first, size, first):
            deltas = [[self.at("deltas0", k * count + u).load() for k in range(plan.depth)] for u in tile]
            biases = [rule.move_bias(self.at("biases0", u), d) for u, d in zip(tile, deltas, strict=True)]
            sums = [[Total(bias) for _ in records] for bias in biases]
            for i in self.code.loop(self.inputs):
                places = [self.at("weights0", i * count) + u * plan.width for u in tile]
                weights = [place.load() for place in places]
                for k, record in enumerate(earlier):
                    x = self.number(record, i + INPUTS)
                    parts = zip(places, weights, deltas, strict=True)
                    weights = [rule.moved(place, weight, delta[k], x) for place, weight, delta in parts]
                for place, weight in zip(places, weights, strict=True):
                    place.store(weight)
                for k, record in enumerate(records):
                    x = self.number(record, i + INPUTS)
                    for totals, weight in zip(sums, weights, strict=True):
                        totals[k].add_product(weight, x)
            for u, totals in zip(tile, sums, strict=True):
                for k, total in enumerate(totals):
                    self.at("deltas0", k * count + u).store(total.get())

    def find_overlaps(self, records: Sequence[Memory], coming: Sequence[Memory]) -> None:
        """x(earlier) . x(later) for each pair, with 1 for the bias. Meanwhile fetch the `coming` records."""
        code, plan = self.code, self.plan
        pairs = list(combinations(range(plan.depth), 2))
        totals = [Total(code.vector(0)) for _ in pairs]
        for record in coming:
            record.prefetch()
            (record + (self.inputs + (INPUTS - 1)) * plan.lanes).prefetch()
        for i in code.loop((self.inputs + (plan.span - 1)) // plan.span):
            offset = i * plan.width + INPUTS * plan.lanes
            x = [(record + offset).load() for record in records]
            if plan.across:  # The last vector reaches into the next record.
                slots = code.counting() + code.vector(i * plan.width)
                x = [slots.choose("<", code.vector(self.inputs), part, 0) for part in x]
            for total, (j, k) in zip(totals, pairs, strict=True):
                total.add_product(x[j], x[k])
            for record in coming:
                (record + offset).prefetch()
        for vector, value in enumerate(self._collect([total.get() for total in totals])):
            self.at("overlaps", vector).store(value + 1)

    def _collect(self, sums: list[Vector]) -> list[Vector]:
        """Finish dot products: across units, their terms are still spread over a vector each."""
        width = self.plan.width
        if not self.plan.across:
            return sums
        return [self.code.sums(sums[start : start + width]) for start in range(0, len(sums), width)]

    def forward(self, k: int) -> None:
        """Every unit's output for the group's pattern k."""
        count = self.vectors[0]
        pairs = list(combinations(range(self.plan.depth), 2))
        overlaps = [self.number(self.at("overlaps"), pairs.index((j, k))) for j in range(k)]
        for tile in self.code.tiles(count, _even(count, 12)):
            for u in tile:
                z = self.at("deltas0", k * count + u).load()
                for j, overlap in enumerate(overlaps):
                    z = self.at("deltas0", j * count + u).load().times_plus(overlap, z)
                self.at("outputs0", u).store(logistic(z))
        for layer in range(1, self.last + 1):
            self._forward_upper(layer)

    def _forward_upper(self, layer: int) -> None:
        code, plan, below = self.code, self.plan, self.vectors[layer - 1]
        units = plan.units[layer]
        for tile in code.tiles(units, plan.width if plan.across else _even(units, 8)):
            # With few units, several partial sums each keep the multiply-adds from waiting on one another.
            chains = min(below, max(1, 3 // len(tile)))
            totals = [[Total(code.vector(0)) for _ in range(chains)] for _ in tile]
            for sources in code.tiles(below, _even(below, max(4, 24 // len(tile)))):
                for turn, source in enumerate(sources):
                    x = self.at(f"outputs{layer - 1}", source).load()
                    for u, parts in zip(tile, totals, strict=True):
                        parts[turn % chains].add_product(
                            self.at(f"weights{layer}", u * below + source).load(), x
                        )
            sums = [sum((part.get() for part in parts[1:]), parts[0].get()) for parts in totals]
            for index, z in enumerate(self._collect(sums)):
                vector = tile[0] // plan.span + index
                z += self.at(f"biases{layer}", vector).load()
                self.at(f"outputs{layer}", vector).store(
                    z if plan.linear and layer == self.last else logistic(z)
                )

    def judge(self, record: Memory) -> None:
        """Add to the squared error, and give the output units their deltas, times the learning rate."""
        code, plan, settings = self.code, self.plan, self.at("settings")
        row_weight, label = self.number(record, ROW_WEIGHT), self.number(record, LABEL)
        rate = row_weight * self.number(settings, ETA)
        self.at("rate").store(rate)
        squares = Total(self.at("error").load())
        for tile in code.tiles(self.vectors[-1], 4):
            for u in tile:
                # A lone output stands for class 1.
                classes = code.vector(u * plan.span + int(plan.units[-1] == 1))
                classes = classes + code.counting() if plan.across else classes
                output = self.at(f"outputs{self.last}", u).load()
                target = (
                    classes.choose("==", 1, label, 0) if plan.linear else label.choose("==", classes, 1, 0)
                )
                miss = target - output
                squares.add_product(miss * row_weight, miss)
                slope = _slope(output).at_least(self.number(settings, LEAST_SLOPE))
                self.at(f"deltas{self.last}", u).store(miss * rate if plan.linear else miss * rate * slope)
        self.at("error").store(squares.get())

    def backward(self, k: int) -> None:
        """Update the upper layers. The first layer's deltas wait for the next pass."""
        code, plan, rule = self.code, self.plan, _Rule(self)
        for layer in range(self.last, 0, -1):
            below = self.vectors[layer - 1]
            for tile in code.tiles(
                below, _even(below, (plan.registers - 4 - 3 * plan.velocity - plan.decay) // 2)
            ):
                outputs = [self.at(f"outputs{layer - 1}", source).load() for source in tile]
                blames = [Total(code.vector(0)) for _ in tile]
                for (u,) in code.tiles(plan.units[layer], 1):
                    delta = self.number(self.at(f"deltas{layer}"), u)
                    for source, x, blame in zip(tile, outputs, blames, strict=True):
                        place = self.at(f"weights{layer}", u * below) + source * plan.width
                        weight = place.load()
                        blame.add_product(weight, delta)
                        place.store(rule.moved(place, weight, delta, x))
                for source, x, blame in zip(tile, outputs, blames, strict=True):
                    vector = source + (k * below if layer == 1 else 0)
                    self.at(f"deltas{layer - 1}", vector).store(blame.get() * _slope(x))
            for tile in code.tiles(self.vectors[layer], 4):
                for u in tile:
                    rule.move_bias(self.at(f"biases{layer}", u), [self.at(f"deltas{layer}", u).load()])


class _Rule:
    """step = delta * x - Eta * Decay * weight + Momentum * last step, for the pattern last judged."""

    def __init__(self, block: Block) -> None:
        plan = self.plan = block.plan
        # A held-out row, or a network that has stopped, has rate 0 and must neither coast nor decay.
        rate, settings = block.at("rate").load(), block.at("settings")
        self.moving = rate.choose(">", 0, 1, 0)
        self.keep = rate.choose(">", 0, block.number(settings, MOMENTUM), 1)
        self.shrink = rate.choose(">", 0, block.number(settings, SHRINK), 0)
        weights = block.inputs * plan.sizes[0] + (plan.starts["weights0"] - plan.starts["biases0"])
        self.to_velocity = weights * plan.lanes

    def moved(self, place: Memory, weight: Vector, delta: Vector, x: Vector) -> Vector:
        decay = self.plan.decay
        if not self.plan.velocity:
            return delta.times_plus(x, weight.times_plus(self.shrink, weight) if decay else weight)
        return self._coast(place, weight, delta.times_plus(x, weight * self.shrink) if decay else delta * x)

    def move_bias(self, place: Memory, deltas: Sequence[Vector]) -> Vector:
        bias = place.load()
        for delta in deltas:
            bias = self._coast(place, bias, delta) if self.plan.velocity else bias + delta
        place.store(bias)
        return bias

    def _coast(self, place: Memory, weight: Vector, push: Vector) -> Vector:
        velocity = place + self.to_velocity
        step = velocity.load().times_plus(self.keep, push)
        velocity.store(step)
        return step.times_plus(self.moving, weight)


def _slope(output: Vector) -> Vector:
    return (-output).times_plus(output, output)


def _even(count: int, most: int) -> int:
    """The tile size, up to `most`, that splits `count` most evenly."""
    return math.ceil(count / math.ceil(count / most))
