"""Online backpropagation from the first layer's sums to its deltas, for row k of a group.

It is written once for both uses of the vectors, and runs at compile time.
"""

import math

from nvclass.methods.network.block import Block, UpdateRule, even_tile
from nvclass.methods.network.plan import LABEL, LEAST_SLOPE, ROW_WEIGHT
from nvclass.methods.network.vectors import Memory, Total, Vector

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


def _slope(output: Vector) -> Vector:
    return (-output).times_plus(output, output)


def forward(block: Block, k: int) -> None:
    """The hidden units' outputs, and the output units' sums."""
    count, overlaps = block.vectors[0], [block.overlap(j, k) for j in range(k)]
    for tile in block.code.tiles(count, even_tile(count, 12)):
        for u in tile:
            z = block.at("deltas0", k * count + u).load()
            for j, overlap in enumerate(overlaps):
                z = block.at("deltas0", j * count + u).load().times_plus(overlap, z)
            block.at("outputs0", u).store(logistic(z))
    for layer in range(1, block.last + 1):
        _forward_upper(block, layer)


def _forward_upper(block: Block, layer: int) -> None:
    code, plan, below = block.code, block.plan, block.vectors[layer - 1]
    units = plan.units[layer]
    for tile in code.tiles(units, plan.width if plan.across else even_tile(units, 8)):
        # With few units, several partial sums each keep the multiply-adds from waiting on one another.
        chains = min(below, max(1, 3 // len(tile)))
        totals = [[Total(code.vector(0)) for _ in range(chains)] for _ in tile]
        for sources in code.tiles(below, even_tile(below, max(4, 24 // len(tile)))):
            for turn, source in enumerate(sources):
                x = block.at(f"outputs{layer - 1}", source).load()
                for u, parts in zip(tile, totals, strict=True):
                    parts[turn % chains].add_product(
                        block.at(f"weights{layer}", u * below + source).load(), x
                    )
        sums = [sum((part.get() for part in parts[1:]), parts[0].get()) for parts in totals]
        for index, z in enumerate(block.collect(sums)):
            vector = tile[0] // plan.span + index
            z += block.at(f"biases{layer}", vector).load()
            block.at(f"outputs{layer}", vector).store(z if layer == block.last else logistic(z))


def output_deltas(block: Block, k: int, record: Memory) -> None:
    """Add to the squared error, and give the output units their deltas, times the learning rate."""
    code, plan = block.code, block.plan
    row_weight, label, rate = (
        block.number(record, ROW_WEIGHT),
        block.number(record, LABEL),
        block.rate(record),
    )
    if plan.velocity or plan.decay:
        block.at("rates", k).store(rate)
    squares = Total(block.at("error").load())
    for tile in code.tiles(block.vectors[-1], 4):
        for u in tile:
            classes = code.vector(
                u * plan.span + int(plan.units[-1] == 1)
            )  # A lone output stands for class 1.
            classes = classes + code.counting() if plan.across else classes
            output = block.at(f"outputs{block.last}", u).load()
            if plan.linear:
                miss = classes.choose("==", 1, label, 0) - output
                delta = miss * rate
            else:
                output = logistic(output)
                miss = label.choose("==", classes, 1, 0) - output
                delta = miss * rate * _slope(output).at_least(block.setting(LEAST_SLOPE))
            squares.add_product(miss * row_weight, miss)
            block.at(f"deltas{block.last}", u).store(delta)
    block.at("error").store(squares.get())


def backward(block: Block, k: int) -> None:
    """Update the upper layers. The first layer's deltas wait for the next pass."""
    code, plan, rule = block.code, block.plan, UpdateRule(block, block.at("rates", k).load())
    for layer in range(block.last, 0, -1):
        below = block.vectors[layer - 1]
        deltas = block.at(f"deltas{layer - 1}", k * below if layer == 1 else 0)
        if plan.units[layer] == 1 and not (plan.velocity or plan.across):
            _backward_from_one(block, layer, rule, deltas)
        else:
            _backward_from_many(block, layer, rule, deltas)
        for tile in code.tiles(block.vectors[layer], 4):
            for u in tile:
                rule.move_bias(block.at(f"biases{layer}", u), [block.at(f"deltas{layer}", u).load()])


def _backward_from_one(block: Block, layer: int, rule: UpdateRule, deltas: Memory) -> None:
    """A weight's step is also a factor of its source's delta, which saves a multiplication in four."""
    below, delta = block.vectors[layer - 1], block.at(f"deltas{layer}").load()
    for tile in block.code.tiles(below, even_tile(below, 12)):
        for source in tile:
            place, x = block.at(f"weights{layer}", source), block.at(f"outputs{layer - 1}", source).load()
            weight, step = place.load(), delta * x
            place.store(weight + (weight.times_plus(rule.shrink, step) if block.plan.decay else step))
            product = step * weight
            (deltas + source * block.plan.width).store((-product).times_plus(x, product))


def _backward_from_many(block: Block, layer: int, rule: UpdateRule, deltas: Memory) -> None:
    code, plan, below = block.code, block.plan, block.vectors[layer - 1]
    for tile in code.tiles(
        below, even_tile(below, (plan.registers - 4 - 3 * plan.velocity - plan.decay) // 2)
    ):
        outputs = [block.at(f"outputs{layer - 1}", source).load() for source in tile]
        errors = [Total(code.vector(0)) for _ in tile]
        for (u,) in code.tiles(plan.units[layer], 1):
            delta = block.number(block.at(f"deltas{layer}"), u)
            for source, x, error in zip(tile, outputs, errors, strict=True):
                place = block.at(f"weights{layer}", u * below) + source * plan.width
                weight = place.load()
                error.add_product(weight, delta)
                place.store(rule.moved(place, weight, delta, x))
        for source, x, error in zip(tile, outputs, errors, strict=True):
            (deltas + source * plan.width).store(error.get() * _slope(x))
