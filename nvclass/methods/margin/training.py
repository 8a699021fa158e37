"""Finding the boundary of each pair of classes."""

from dataclasses import dataclass

import numpy as np

from nvclass import progress
from nvclass.data import Array, rows_of
from nvclass.methods.contract import Problem
from nvclass.methods.margin.interior import fit_plane
from nvclass.prepare.scaling import mean_and_deviation

INTERIOR_COLUMNS = 1000  # Beyond this, the interior-point method's equations are too large.
INTERIOR_ROWS = 1500  # From here on, a narrow pair is not worth trying by SMO first.
ROWS_AT_ONCE = 20_000  # Summed over the pairs of one compiled call, which cannot be interrupted.


@dataclass(frozen=True)
class Training:
    """The training rows class by class, centred and in one common unit, which changes only rounding."""

    z: Array
    rows: Array  # Their places in the table.
    present: Array  # The classes that have rows.
    starts: Array  # Where each of those begins in `z`, and then the end.
    pairs: Array  # (pairs, 2) of places in `present`.
    centre: Array
    unit: float

    @classmethod
    def of(cls, problem: Problem) -> "Training":
        z, rows = rows_of(problem.x, problem.train), np.flatnonzero(problem.train)
        centre, deviation = mean_and_deviation(z)
        unit, order = float(deviation.max()) or 1.0, problem.y[rows].argsort(kind="stable")
        z = z[order] - centre
        z /= unit
        counts = problem.counts
        present = np.flatnonzero(counts)
        pairs = np.argwhere(present[:, None] < present)
        return cls(z, rows[order], present, np.append(0, counts[present].cumsum()), pairs, centre, unit)

    def per_square_unit(self, value: float) -> float:
        """A Cost or a Gamma, for `z` in place of the inputs."""
        return min(max(value * self.unit * self.unit, 1e-30), 1e30)

    def members(self, pair: Array) -> tuple[Array, Array]:
        """A pair's rows of `z`, and their signs."""
        first, second = (np.arange(self.starts[c], self.starts[c + 1]) for c in pair)
        return np.append(first, second), np.repeat([-1.0, 1.0], [len(first), len(second)])


@dataclass(frozen=True)
class Solution:
    duals: Array  # (classes, rows): each row's signed dual in its class's pair with each other class.
    slopes: Array | None  # (pairs, columns), for the linear kernel.
    intercept: Array
    converged: bool


def solve(data: Training, cost: Array, gamma: float, tolerance: float) -> Solution:
    """SMO suits most pairs. A plane goes to the interior-point method once SMO has taken as long."""
    pairs, (rows, width) = data.pairs, data.z.shape
    sizes = np.diff(data.starts)[pairs].sum(axis=1)
    duals, intercept, solved = (
        np.zeros((len(data.present), rows)),
        np.zeros(len(pairs)),
        np.zeros(len(pairs), bool),
    )
    interior = not gamma and width <= INTERIOR_COLUMNS
    if interior:
        budgets = 2e6 + sizes * (1500 + width**2) + width**3 / 2
    else:
        budgets = np.maximum(2e6, 200.0 * sizes) * (100 + sizes / 10)
    if not interior or sizes.min() < max(INTERIOR_ROWS, 10 * width):
        from nvclass.methods.margin.kernel_rows import Points
        from nvclass.methods.margin.smo import solve_pairs

        points, step = Points.of(data.z, gamma), max(1, ROWS_AT_ONCE // sizes.max())
        for start in range(0, len(pairs), step):
            progress.pulse(start / len(pairs))
            some = slice(start, start + step)
            found = duals, intercept[some], solved[some]
            solve_pairs(
                points, data.starts, cost, np.array(pairs[some], order="C"), tolerance, budgets[some], *found
            )
    if gamma:
        return Solution(duals, None, intercept, bool(solved.all()))
    slopes = _slopes(data, duals)
    for index in np.flatnonzero(~solved & interior):
        members, signs = data.members(pairs[index])
        plane, found_duals, solved[index] = fit_plane(data.z[members], signs, cost[members])
        duals[np.where(signs < 0, *pairs[index, ::-1]), members] = found_duals
        slopes[index], intercept[index] = plane[:-1], plane[-1]
    return Solution(duals, slopes, intercept, bool(solved.all()))


def _slopes(data: Training, duals: Array) -> Array:
    slopes, (first, second) = np.zeros((len(data.pairs), data.z.shape[1])), data.pairs.T
    for c, own in enumerate(map(slice, data.starts, data.starts[1:])):
        shares = duals[:, own] @ data.z[own]
        slopes[second == c] += shares[:c]
        slopes[first == c] += shares[c + 1 :]
    return slopes
