"""The compiled training loop: cycles, order of rows and stopping, around the code from `team`."""

import functools
from typing import Any

import numpy as np
from llvmlite import binding
from numba import config, types
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from nvclass.data import Array
from nvclass.jit import kernel
from nvclass.methods.network.plan import ETA, Plan
from nvclass.methods.network.team import Alone, Team
from nvclass.methods.network.vectors import INT64, Code, Index

AHEAD = 16  # An order ends with this many spare entries, which are prefetched but not trained on.
_intrinsic: Any = intrinsic  # numba's stubs count the typing context as an argument.


@functools.cache
def processor() -> tuple[int, int]:
    """Floats in a vector register, and the count of those registers, on the CPU that numba compiles for."""
    if not binding.get_process_triple().startswith("x86"):
        return 4, 32
    chosen = config.CPU_FEATURES  # type: ignore[attr-defined]
    features = (binding.get_host_cpu_features().flatten() if chosen is None else chosen).split(",")
    return (16, 32) if "+avx512f" in features else (8, 16) if "+avx" in features else (4, 16)


class PlanType(types.Dummy):
    """A plan as a numba type, so that numba compiles and caches `train` once for each."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        super().__init__(repr(plan))


register_model(PlanType)(models.OpaqueModel)
unbox(PlanType)(lambda kind, value, unboxer: NativeValue(unboxer.context.get_dummy_value()))


class Compiled:
    """The argument that selects a plan's code."""

    def __init__(self, plan: Plan) -> None:
        self._numba_type_ = PlanType(plan)


@_intrinsic
def _walk(
    typing: Any, kind: Any, states: Any, tables: Any, inputs: Any, order: Any, count: Any, last: Any
) -> Any:
    """Train a team of blocks on `count` rows of `order`. `last` keeps the rows whose updates still wait."""
    plan = kind.plan

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = (context.make_array(signature.args[i])(context, builder, values[i]) for i in (1, 2, 4, 6))
        team = (Alone if plan.alone else Team)(
            Code(builder, plan.width), plan, Index(builder, values[3]), *arrays
        )
        with team.code.denormals_as_zero():
            team.walk(Index(builder, values[5]))

    return types.void(kind, states, tables, types.intp, order, types.intp, last), write


@_intrinsic
def _constants(typing: Any, kind: Any) -> Any:
    plan = kind.plan
    numbers = (plan.lanes, plan.span, plan.depth, plan.starts["error"])
    result = types.UniTuple(types.intp, len(numbers))
    return result(kind), lambda context, builder, *_: context.make_tuple(builder, result, map(INT64, numbers))


@kernel(_nrt=False)
def shuffle(order: Array, rows: int, seed: int, cycle: int) -> None:
    """Fisher-Yates on SplitMix64, so that a cycle's order follows from the seed and its number alone."""
    state = np.uint64(seed) + np.uint64(cycle) * np.uint64(0xD1342543DE82EF95)
    for row in range(rows):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        other = ((bits >> np.uint64(32)) * np.uint64(row + 1)) >> np.uint64(32)
        order[row] = order[other]
        order[other] = row


@kernel(_nrt=False)
def train(
    compiled: Compiled,
    states: Array,
    tables: Array,
    inputs: int,
    progress: Array,
    order: Array,
    spare: Array,
    checkpoints: Array,
    seed: int,
    team: int,
    leg: int,
    first: int,
    stop: int,
) -> None:
    """Run legs `first` to `stop`. A leg is `leg` rows of a cycle, or what is left of it.

    `tables` is (blocks, rows + 1, record, lanes); its last row is blank, and pads `order`. `progress` has a
    record for each lane. A negative `seed` keeps the order as it is. `spare` is two rows of blank's number.
    """
    lanes, span, depth, error_slot = _constants(compiled)
    rows = tables.shape[1] - 1
    length = (rows + depth - 1) // depth * depth
    legs = (length + leg - 1) // leg
    ordered = first // legs if first % legs else -1
    for low in range(0, len(states), team):
        high = min(low + team, len(states))
        running = 0
        for lane in range(low * lanes, high * lanes):
            running += progress[lane].running
        step = first
        while True:
            cycle, start = step // legs, step % legs * leg
            # A last walk over blank rows applies the updates that still wait.
            done = step == stop or running == 0
            if not done and seed >= 0 and cycle != ordered:
                shuffle(order, rows, seed, cycle)
                ordered = cycle
            path, count = (spare[0], 2 * depth) if done else (order[start:], min(leg, length - start))
            _walk(compiled, states[low:high], tables[low:high], inputs, path, count, spare[1])
            if done:
                break
            step += 1
            for lane in range(low * lanes, high * lanes):
                net, block, column = progress[lane], lane // lanes, lane % lanes
                for slot in range(error_slot, error_slot + span):
                    net.squares += states[block, slot, column]
                    states[block, slot, column] = 0
                if net.running and start + leg >= length:
                    net.cycles, net.error, net.squares = cycle + 1, net.squares / net.terms, 0.0
                    if net.cycles == checkpoints[net.checkpoint]:
                        net.curve[net.checkpoint] = net.error
                        net.checkpoint += 1
                    if net.error < net.tolerance or net.cycles == net.max_cycles:
                        net.running = False
                        states[block, ETA, column] = 0
                        running -= 1
