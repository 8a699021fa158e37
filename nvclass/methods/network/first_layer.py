"""The pass over the first layer, which holds most weights. It runs at compile time.

One pass serves a group of `depth` rows: it applies the updates of the earlier group and sums the inputs of
the next. That is still one update a row, since an update delta * x(earlier) changes a later row's sum by
exactly delta * x(earlier) . x(later), and Decay changes it by a known factor.
"""

import math
from collections.abc import Sequence

from nvclass.methods.network.block import Block, UpdateRule, even_tile
from nvclass.methods.network.plan import INPUTS, Plan
from nvclass.methods.network.vectors import Memory, Offset, Total, Vector

Records = Sequence[Memory]
ByUnit = list[list[Vector]]  # For each unit of a tile, a vector for each row of the group.


def _tile_size(plan: Plan) -> int:
    """Each unit keeps a delta and a sum for each row in registers, and without Momentum a weight too."""
    most = (
        (plan.registers - 6 - plan.decay) // 2
        if plan.velocity
        else (plan.registers - 1) // (2 * plan.depth + 1)
    )
    return even_tile(plan.sizes[0] // plan.span, most)


def pass_over(block: Block, earlier: Records, records: Records, share: int, shares: int) -> None:
    """For one share of the units, apply the updates from `earlier` and sum the inputs of `records`."""
    plan, count, size = block.plan, block.vectors[0], _tile_size(block.plan)
    first, stop = (
        min(math.ceil(math.ceil(count / size) * part / shares) * size, count) for part in (share, share + 1)
    )
    for tile in block.code.tiles(stop - first, size, first):
        rules = [UpdateRule(block, block.at("rates", k).load()) for k in range(plan.depth)]
        deltas = [[block.at(plan.waiting, k * count + u).load() for k in range(plan.depth)] for u in tile]
        biases = [rules[0].move_bias(block.at("biases0", u), d) for u, d in zip(tile, deltas, strict=True)]
        if plan.velocity:
            sums = _with_momentum(block, tile, rules[0], deltas, biases, earlier[0], records[0])
        elif plan.decay:
            sums = _with_decay(block, tile, rules, deltas, earlier, records)
        else:
            sums = _update_and_sum(block, tile, None, deltas, biases, earlier, records)
        for u, totals in zip(tile, sums, strict=True):
            for k, total in enumerate(totals):
                block.at(plan.waiting, k * count + u).store(total)


def _places(block: Block, tile: list[Offset], i: Offset) -> list[Memory]:
    return [block.at("weights0", i * block.vectors[0]) + u * block.plan.width for u in tile]


def _update_and_sum(
    block: Block,
    tile: list[Offset],
    shrink: Vector | None,
    deltas: ByUnit,
    starts: list[Vector],
    earlier: Records,
    records: Records,
) -> ByUnit:
    sums = [[Total(start) for _ in records] for start in starts]
    for i in block.code.loop(block.inputs):
        places = _places(block, tile, i)
        weights = [place.load() for place in places]
        if shrink:
            weights = [weight.times_plus(shrink, weight) for weight in weights]
        for k, record in enumerate(earlier):
            x = block.number(record, i + INPUTS)
            weights = [delta[k].times_plus(x, weight) for weight, delta in zip(weights, deltas, strict=True)]
        for place, weight in zip(places, weights, strict=True):
            place.store(weight)
        for k, record in enumerate(records):
            x = block.number(record, i + INPUTS)
            for totals, weight in zip(sums, weights, strict=True):
                totals[k].add_product(weight, x)
    return [[total.get() for total in totals] for totals in sums]


def _with_decay(
    block: Block,
    tile: list[Offset],
    rules: list[UpdateRule],
    deltas: ByUnit,
    earlier: Records,
    records: Records,
) -> ByUnit:
    """For groups of two. The second row's decay also acts on the first one's update. Biases do not decay."""
    first, second = (rule.shrink for rule in rules)
    deltas = [[one.times_plus(second, one), two] for one, two in deltas]
    zeros = [block.code.vector(0)] * len(tile)
    sums = _update_and_sum(
        block, tile, first.times_plus(second, first + second), deltas, zeros, earlier, records
    )
    kept = UpdateRule(block, block.rate(records[0])).shrink + 1
    biases = [block.at("biases0", u).load() for u in tile]
    return [[one + bias, two.times_plus(kept, bias)] for (one, two), bias in zip(sums, biases, strict=True)]


def _with_momentum(
    block: Block,
    tile: list[Offset],
    rule: UpdateRule,
    deltas: ByUnit,
    biases: list[Vector],
    earlier: Memory,
    record: Memory,
) -> ByUnit:
    sums = [Total(bias) for bias in biases]
    for i in block.code.loop(block.inputs):
        before, x = block.number(earlier, i + INPUTS), block.number(record, i + INPUTS)
        for place, [delta], total in zip(_places(block, tile, i), deltas, sums, strict=True):
            weight = rule.moved(place, place.load(), delta, before)
            place.store(weight)
            total.add_product(weight, x)
    return [[total.get()] for total in sums]


def find_overlaps(block: Block, records: Records, coming: Records) -> None:
    """x(earlier) . x(later) for the plan's pairs, with 1 for the bias. Meanwhile fetch `coming`."""
    code, plan, pairs = block.code, block.plan, block.plan.pairs
    for record in coming:
        record.prefetch()
        (record + (block.inputs + (INPUTS - 1)) * plan.lanes).prefetch()

    # Records end in zeros up to a whole step. Across units a step is one vector.
    # In lanes it is two, whose sums need not wait on one another.
    chains = [[Total(code.vector(0)) for _ in pairs] for _ in range(1 if plan.across else 2)]
    stride = plan.span * len(chains)
    for i in code.loop((block.inputs + (stride - 1)) // stride):
        for chain, totals in enumerate(chains):
            offset = (i * len(chains) + chain) * plan.width + INPUTS * plan.lanes
            x = [(record + offset).load() for record in records]
            for total, (j, k) in zip(totals, pairs, strict=True):
                total.add_product(x[j], x[k])
            for record in coming:
                (record + offset).prefetch()
    sums = [sum((part.get() for part in parts[1:]), parts[0].get()) for parts in zip(*chains, strict=True)]
    for vector, value in enumerate(block.collect(sums)):
        block.at("overlaps", vector).store(value + 1)


def catch_up(block: Block) -> None:
    """For a lone network: add the updates that the sums just made have missed, and let these updates wait."""
    plan, count = block.plan, block.vectors[0]
    for tile in block.code.tiles(count, even_tile(count, 4)):
        for u in tile:
            deltas = [block.at("deltas0", k * count + u).load() for k in range(plan.depth)]
            for k in range(plan.depth):
                z = block.at("ahead", k * count + u).load()
                for j in range(-plan.depth, 0):
                    z = deltas[j].times_plus(block.overlap(j, k), z)
                block.at("deltas0", k * count + u).store(z)
                block.at("ahead", k * count + u).store(deltas[k])
