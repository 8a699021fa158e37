"""Train networks that share a plan and a row order: pack them into blocks, and repack as they stop."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.methods.contract import Problem
from nvclass.methods.network import kernel
from nvclass.methods.network.plan import ETA, INPUTS, LABEL, LEAST_SLOPE, ROW_WEIGHT, Plan

CHECKPOINTS = np.array([digit * 10**power for power in range(10) for digit in (1, 2, 5)])
PROGRESS = np.dtype(
    [(name, np.float64) for name in ("tolerance", "terms", "squares", "error")]
    + [(name, np.int64) for name in ("network", "max_cycles", "cycles", "checkpoint", "running")]
    + [("curve", np.float32, len(CHECKPOINTS))]
)
POOL_BYTES = 48 << 20
TEAM_BYTES = 40 << 10  # Blocks that take turns should share the first-level cache, if one fits there.
SLICE_WORK = 100_000_000  # Slots times rows between two looks at Ctrl-C: some hundredths of a second.

Start = Callable[[int], list[Array]]  # Gives a loop's starting weights.

_compiled = functools.cache(kernel.Compiled)


@dataclass(frozen=True)
class Network:
    problem: Problem
    loop: int
    start: Start  # Networks that share it share their settings too.


@dataclass(frozen=True)
class Trained:
    """A row for each network."""

    columns: Array
    progress: Array


def train_networks(plan: Plan, networks: Sequence[Network], report: Callable[[float], None]) -> Trained:
    """Tables with fewer inputs are padded with zeros, which changes no bit of their results."""
    rows, inputs = len(networks[0].problem.y), max(network.problem.x.shape[1] for network in networks)
    block_bytes = 4 * plan.lanes * (plan.slots(inputs) + (rows + 1) * (plan.record(inputs)))
    size = max(1, POOL_BYTES // block_bytes) * plan.lanes
    trained = Trained(
        np.empty((len(networks), plan.slots(inputs)), np.float32), np.empty(len(networks), PROGRESS)
    )
    for start in range(0, len(networks), size):
        part = networks[start : start + size]
        pool = _Pool(plan, part, inputs, Trained(trained.columns[start:], trained.progress[start:]))
        while pool.blocks:
            report((start + len(part) * pool.advance()) / len(networks))
        del pool  # Before the next one is made.
    return trained


class _Pool:
    def __init__(self, plan: Plan, networks: Sequence[Network], inputs: int, out: Trained) -> None:
        first = networks[0].problem
        self.plan, self.out, self.count, self.inputs = plan, out, len(networks), inputs
        self.rows: int = len(first.y)
        self.blocks: int = -(-len(networks) // plan.lanes)
        self.states = _aligned((self.blocks, plan.slots(inputs), plan.lanes))
        self.tables = _aligned((self.blocks, self.rows + 1, plan.record(inputs), plan.lanes))
        self.progress = np.zeros(self.blocks * plan.lanes, PROGRESS)
        with np.errstate(all="ignore"):  # Numbers beyond float32 become infinite, and those networks fail.
            self._fill(networks, inputs)
        self.seed = _order_seed(first.seed) if first.options.shuffle else -1
        self.order = np.minimum(np.arange(self.rows + plan.depth + kernel.AHEAD, dtype=np.int32), self.rows)
        self.spare = np.full((2, 2 * plan.depth + kernel.AHEAD), self.rows, np.int32)
        fitting = TEAM_BYTES / self.states[0].nbytes
        self.team = 2 if fitting < 0.4 else min(max(1, int(fitting)), 8 if plan.across else 2)
        # Errors are added in float32 within a leg, so its length must not depend on the batch.
        self.leg: int = plan.depth * (1024 if plan.starts["weights0"] < 1000 else 64)
        self.legs = -(-self.rows // self.leg)
        self.step: int = 0

    def _fill(self, networks: Sequence[Network], inputs: int) -> None:
        plan, orders, columns, facts = self.plan, {}, {}, []
        previous = None
        # Filling a block lane by lane would fetch each of its cache lines once for every lane.
        staged = np.empty((plan.lanes, self.rows, plan.record(inputs)), np.float32)
        for index, network in enumerate(networks):
            problem, given = network.problem, network.problem.x.shape[1]
            if problem is not previous:
                previous, records = problem, np.empty((self.rows, given + INPUTS), np.float32)
                records[:, ROW_WEIGHT], records[:, LABEL] = problem.weights, problem.y
                records[:, INPUTS:] = problem.x
                terms = max(int(problem.train.sum()), 1) * plan.units[-1]
            if network.loop not in orders:
                orders[network.loop] = _row_order(problem, network.loop)
            if (key := (network.start, network.loop)) not in columns:
                columns[key] = _starting_column(plan, network, inputs)
            order, (block, lane) = orders[network.loop], divmod(index, plan.lanes)
            self.states[block, :, lane] = columns[key]
            staged[lane, :, : given + INPUTS] = records if order is None else records.take(order, 0)
            staged[lane, :, given + INPUTS :] = 0
            if lane == plan.lanes - 1 or index == len(networks) - 1:
                self.tables[block, :-1, :, : lane + 1] = staged[: lane + 1].transpose(1, 2, 0)
            facts.append((index, problem.options.tolerance, problem.options.max_cycles, terms))
        used = self.progress[: len(networks)]
        used["network"], used["tolerance"], used["max_cycles"], used["terms"] = zip(*facts, strict=True)
        used["running"], used["curve"] = True, np.nan
        self.progress["network"][len(networks) :] = -1
        self.most_cycles = int(used["max_cycles"].max())
        self.may_stop = used["tolerance"].any() or used["max_cycles"].min() < self.most_cycles

    def advance(self) -> float:
        """Train for a moment, and return the share of the work that is done."""
        work = self.blocks * self.states.shape[1] // self.plan.span * min(self.rows, self.leg)
        steps: int = max(1, SLICE_WORK // work)
        if self.may_stop and self.blocks > 1:
            # Look often enough to free lanes, and seldom enough to be cheap.
            steps = min(steps, max(self.step // 6, 1 + SLICE_WORK // 50 // work))
        blocks, stop = self.blocks, self.step + steps
        kernel.train(
            _compiled(self.plan), self.states[:blocks], self.tables[:blocks], self.inputs, self.progress,
            self.order, self.spare, CHECKPOINTS, self.seed, self.team, self.leg, self.step, stop,
        )  # fmt: skip
        self.step = stop
        running = self.progress["running"][: blocks * self.plan.lanes] > 0
        self._shrink(running)
        return 1 - running.sum() / self.count * max(0, 1 - stop / (self.legs * self.most_cycles))

    def _shrink(self, running: Array) -> None:
        """If fewer blocks can hold the running networks, hand in the others and close the gaps."""
        lanes = self.plan.lanes
        blocks = -(-int(running.sum()) // lanes)
        if blocks == self.blocks:
            return
        self.blocks, end = blocks, blocks * lanes
        numbers = self.progress["network"]
        stopped = np.flatnonzero(~running & (numbers[: len(running)] >= 0))
        self.out.columns[numbers[stopped]] = self.states[stopped // lanes, :, stopped % lanes]
        self.out.progress[numbers[stopped]] = self.progress[stopped]
        numbers[stopped] = -1
        movers = end + np.flatnonzero(running[end:])
        gaps = np.flatnonzero(~running[:end])[: len(movers)]
        self.progress[gaps] = self.progress[movers]
        for gap, mover in zip(gaps.tolist(), movers.tolist(), strict=True):
            for array in (self.states, self.tables):
                array[gap // lanes, ..., gap % lanes] = array[mover // lanes, ..., mover % lanes]


def _starting_column(plan: Plan, network: Network, inputs: int) -> Array:
    options, column = network.problem.options, plan.blank_column(inputs)
    # Under entropy the output unit's slope cancels, which raising it to 1 achieves.
    column[ETA : LEAST_SLOPE + 1] = (
        options.eta,
        options.momentum,
        -options.eta * options.decay,
        options.loss == "entropy",
    )
    views = plan.weight_views(column, network.problem.x.shape[1])
    for (weights, biases), layer in zip(views, network.start(network.loop), strict=True):
        weights[:], biases[:] = layer[:-1], layer[-1]
    return column


def _row_order(problem: Problem, loop: int) -> Array | None:
    """All lanes walk one order, so later loops store their rows permuted to meet them in another."""
    if loop == 0 or not problem.options.shuffle:
        return None
    return np.random.default_rng([problem.seed, loop, 1]).permutation(len(problem.y))


def _order_seed(seed: int) -> int:
    return int(np.random.default_rng([seed, 0, 2]).integers(2**63))


def _aligned(shape: tuple[int, ...]) -> Array:
    """Zeros that start on a cache line, with room behind for a vector that reads past the end."""
    size = int(np.prod(shape))
    room = np.zeros(size + 32, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + size].reshape(shape)
