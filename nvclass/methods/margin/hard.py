"""What Cost=hard adds to a soft margin: a cost that is high enough, and an exact plane."""

import numpy as np

from nvclass.data import Array
from nvclass.errors import SettingError
from nvclass.methods.margin.training import Training


def sufficient_cost(data: Training, pair: Array) -> float:
    """A cost at which the soft margin is the hard one: the duals sum to |w|², which any separator bounds."""
    from scipy.optimize import linprog

    rows, signs = data.members(pair)
    unit = np.where((deviation := data.z[rows].std(axis=0)) > 0, deviation, 1)
    sides = signs[:, None] * np.column_stack([data.z[rows] / unit, np.ones(len(signs))])
    found = linprog(np.zeros(sides.shape[1]), -sides, -np.ones(len(signs)), bounds=(None, None))
    if not found.success:
        cause = "No separating plane exists: the classes overlap, so a hard margin is impossible."
        raise SettingError("Cost", cause, "Allow some errors with a number, such as Cost=1.")
    return 2 * float(np.sum((found.x[:-1] / unit) ** 2))


def refine_planes(data: Training, duals: Array, slopes: Array, intercept: Array) -> None:
    """In place. The solver stops near each plane, and its support vectors then fix the plane exactly."""
    for index, pair in enumerate(data.pairs):
        rows, signs = data.members(pair)
        supports = duals[np.where(signs < 0, *pair[::-1]), rows] != 0
        vectors, signs = data.z[rows[supports]], signs[supports]
        middle = vectors.mean(axis=0)
        exact = np.linalg.lstsq(vectors - middle, signs - signs.mean(), rcond=1e-10)[0]
        if np.linalg.norm(exact - slopes[index]) < 1e-2 * np.linalg.norm(slopes[index]):
            slopes[index], intercept[index] = exact, signs.mean() - middle @ exact
