"""A soft-margin plane by Mehrotra's interior-point method (Ferris and Munson 2002).

It takes some twenty steps, each linear in the rows, whatever the cost and the columns' units.
"""

import numpy as np

from nvclass import progress
from nvclass.data import Array

MOST_STEPS = 200
TOLERANCE = 1e-9


def fit_plane(z: Array, signs: Array, cost: Array) -> tuple[Array, Array, bool]:
    """The weights with the intercept last, the duals, and whether they converged.

    It minimises |w|²/2 + cost.shortfall, where a row's value + shortfall - surplus is 1.
    """
    sides = np.ascontiguousarray(np.vstack([z.T * signs, signs]))
    penalised = np.append(np.ones(z.shape[1]), 0.0)
    plane = np.zeros(len(sides))
    # A dual and its room below the cost; the surplus and the shortfall. At the optimum their products are 0.
    duals, slacks = np.array([cost, cost]) / 2, np.ones((2, len(cost)))
    converged = False
    for _ in range(MOST_STEPS):
        progress.pulse(0)
        products = duals * slacks
        gap, objective = products.sum(), plane**2 @ penalised / 2 + cost @ slacks[1]
        unmet = 1 - plane @ sides - slacks[1] + slacks[0]
        if converged := gap < TOLERANCE * objective and np.abs(unmet).max() < 1e-6:
            break
        ratios = slacks / duals
        weights = 1 / (ratios[0] + ratios[1])
        normal = (sides * weights) @ sides.T + np.diag(penalised)
        normal[np.diag_indices_from(normal)] *= 1 + 1e-14  # Equal columns must not make it singular.
        pull, wanted = sides @ duals[0] - penalised * plane, -slacks
        for correcting in (False, True):
            needed = unmet + wanted[0] - wanted[1]
            plane_step = np.linalg.solve(normal, pull + sides @ (weights * needed))
            dual_step = weights * (needed - plane_step @ sides) * np.array([[1.0], [-1.0]])
            slack_step = wanted - ratios * dual_step
            length = 1 / max(1.0, -(dual_step / duals).min(), -(slack_step / slacks).min())
            if not correcting:
                reached = np.vdot(duals + length * dual_step, slacks + length * slack_step)
                centre = (reached / gap) ** 3 * gap / products.size
                wanted = (centre - dual_step * slack_step) / duals - slacks
        plane += 0.995 * length * plane_step
        duals += 0.995 * length * dual_step
        slacks += 0.995 * length * slack_step
    supports = duals[0] > slacks[0] * duals[0].max()
    return plane, signs * duals[0] * supports, converged
