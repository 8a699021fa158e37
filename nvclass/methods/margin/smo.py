"""Sequential minimal optimisation, with the second-order choice of Fan, Chen and Lin (2005).

For signs y, it maximises  y.b - b.K.b / 2  over duals b that sum to 0, each between 0 and y times its
row's cost. A row's `residual` is y - K.b. At the optimum, no row whose dual can rise has a larger residual
than one whose dual can fall. The most by which one has is the gap.
"""

from typing import Any, NamedTuple

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel
from nvclass.methods.margin.kernel_rows import Points, gathered, kernel_row, load, new_cache

CACHE_CELLS = 2**24
SHRINK_EVERY = 50
FEW_ROWS = 64  # Not worth shrinking.
INDEX = 2**24 - 1  # The bits of a key that hold a row's number.
NONE = -(2**63)


class Duals(NamedTuple):
    value: Array
    low: Array
    high: Array
    residual: Array


@kernel
def solve_pairs(
    points: Points,
    starts: Array,
    cost: Array,
    pairs: Array,
    tolerance: float,
    budgets: Array,
    duals: Array,
    intercept: Array,
    solved: Array,
) -> None:
    """Class c has the rows from `starts[c]`. `duals` (classes, rows) gets each row's dual against each class.

    A pair is given up when the kernel cells that it has visited pass its budget.
    """
    sizes = starts[1:] - starts[:-1]
    most = 2 * sizes.max()
    cells = np.empty(max(min(most * most, CACHE_CELLS), 2 * most))
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        size = sizes[first] + sizes[second]
        rows, state = (
            np.empty(size, np.int64),
            Duals(np.zeros(size), np.zeros(size), np.zeros(size), np.empty(size)),
        )
        for i in range(size):
            if i < sizes[first]:
                rows[i] = starts[first] + i
                state.low[i], state.residual[i] = -cost[rows[i]], -1.0
            else:
                rows[i] = starts[second] + i - sizes[first]
                state.high[i], state.residual[i] = cost[rows[i]], 1.0
        solved[pair] = _solve(gathered(points, rows), state, tolerance, budgets[pair], cells)
        intercept[pair] = _intercept(state)
        for i in range(size):
            duals[second if i < sizes[first] else first, rows[i]] = state.value[i]


@kernel
def _solve(points: Points, state: Duals, tolerance: float, budget: float, cells: Array) -> bool:
    """Each round narrows the gap on ever fewer rows, and then brings the others up to date."""
    while True:
        top, bottom = _extremes(state)
        if top - bottom <= tolerance or budget <= 0:
            return top - bottom <= tolerance
        goal, wider = max(tolerance, (top - bottom) / 50), []
        while True:
            kept, budget = _iterate(points, state, goal, budget, cells)
            if len(kept) == 0:
                break
            wider.append((points, state, kept))
            points, state = gathered(points, kept), _part(state, kept)
        while wider:
            values = state.value
            points, state, kept = wider.pop()
            for i, row in enumerate(kept):
                step, state.value[row] = values[i] - state.value[row], values[i]
                if step:
                    budget -= kernel_row(points, row, cells[: len(state.value)])
                    for k in range(len(state.value)):
                        state.residual[k] -= step * cells[k]


@kernel(fastmath={"contract"})
def _iterate(points: Points, state: Duals, goal: float, budget: float, cells: Array) -> tuple[Array, float]:
    """Move two duals at a time. Returns the budget left and, if most rows can be set aside, the others."""
    value, low, high, residual = state
    size, diagonal = len(value), points.diagonal
    cache = new_cache(cells, size)
    table, steps, top = cache.table, 0, _extremes(state)[0]
    while True:
        budget -= size + 50
        rising = falling = NONE
        for k in range(size):
            key = _key(residual[k] - top, k)  # Near the last top, keys lose no detail that matters.
            rising = max(rising, key if value[k] < high[k] else NONE)
            falling = max(falling, ~key if value[k] > low[k] else NONE)
        i = rising & INDEX
        top, bottom = residual[i], residual[~falling & INDEX]
        if top - bottom <= 0.99 * goal or budget <= 0:
            return np.empty(0, np.int64), budget
        if steps % SHRINK_EVERY == 0 and size > FEW_ROWS:
            kept = _movable(state, top, bottom)
            if 2 * len(kept) < size:
                return kept, budget
        steps += 1
        if cache.slot[i] < 0:
            budget -= load(cache, points, i, i, value, low, high)
        a, best = np.uint64(cache.slot[i]), NONE
        for k in range(size):
            slope = top - residual[k]
            gain = slope * slope / max(diagonal[i] + diagonal[k] - 2 * table[a, k], 1e-12)
            best = max(best, _key(gain, k) if (value[k] > low[k]) & (slope > 0) else NONE)
        j = best & INDEX
        if cache.slot[j] < 0:
            budget -= load(cache, points, j, i, value, low, high)
        b = np.uint64(cache.slot[j])
        rise, fall = high[i] - value[i], value[j] - low[j]
        step = min((top - residual[j]) / max(diagonal[i] + diagonal[j] - 2 * table[a, j], 1e-12), rise, fall)
        value[i] = high[i] if step == rise else value[i] + step
        value[j] = low[j] if step == fall else value[j] - step
        for k in range(size):
            residual[k] -= step * (table[a, k] - table[b, k])


@kernel
def _key(number: float, index: int) -> Any:
    """Sorts as `number` does, and ends in `index`: the largest integer is found with vector instructions."""
    bits = np.float64(number).view(np.int64)
    return (bits ^ (bits >> 63 & 2**63 - 1)) & ~INDEX | index


@kernel
def _extremes(state: Duals) -> tuple[float, float]:
    top, bottom = -np.inf, np.inf
    for k in range(len(state.value)):
        top = max(top, state.residual[k] if state.value[k] < state.high[k] else -np.inf)
        bottom = min(bottom, state.residual[k] if state.value[k] > state.low[k] else np.inf)
    return top, bottom


@kernel
def _movable(state: Duals, top: float, bottom: float) -> Array:
    """The rows that could now be one of a step's two."""
    rows, count = np.empty(len(state.value), np.int64), 0
    for k, residual in enumerate(state.residual):
        rows[count] = k
        rises, falls = state.value[k] < state.high[k], state.value[k] > state.low[k]
        count += rises & (residual >= bottom) | falls & (residual <= top)
    return rows[:count]


@kernel
def _part(state: Duals, rows: Array) -> Duals:
    part = Duals(np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows)))
    for array in range(4):
        for i, row in enumerate(rows):
            part[array][i] = state[array][row]
    return part


@kernel
def _intercept(state: Duals) -> float:
    """The residual of the rows on the margin or, without any, the middle of the range that is left."""
    total = count = 0.0
    for k, residual in enumerate(state.residual):
        if state.low[k] < state.value[k] < state.high[k]:
            total, count = total + residual, count + 1
    top, bottom = _extremes(state)
    return total / count if count else (top + bottom) / 2
