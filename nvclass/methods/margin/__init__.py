"""Maximum-margin classifiers (Cortes and Vapnik 1995): a linear or RBF boundary for each pair of classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nvclass.data import Arrays
from nvclass.errors import SettingError
from nvclass.keys import POSITIVE, choice, either, key, show
from nvclass.methods.contract import Fitted, Method, Outline, Problem, Shape, one_at_a_time
from nvclass.methods.margin.boundaries import score
from nvclass.methods.margin.hard import refine_planes, sufficient_cost
from nvclass.methods.margin.training import Training, solve
from nvclass.methods.recipe import Recipe

HARD_RBF_COST = 1e7
TOLERANCE = 1e-3
HARD_TOLERANCE = 1e-6
UNFINISHED = "The solver stopped before it converged. Scaling=Yes or a smaller Cost usually helps."


# fmt: off
@dataclass(frozen=True)
class Options:
    cost: float | str = key(
        "Cost", either(POSITIVE, choice("hard")), 1.0,
        "Price of a training error; larger fits closer. hard: allow none.")
    kernel: str = key("Kernel", choice("linear", "rbf"), "linear", "Boundary shape.")
    gamma: float | str = key(
        "Gamma", either(POSITIVE, choice("auto")), "auto",
        "Narrowness of the RBF kernel. auto: 1 / the features' total variance.", kernel=("rbf",))
# fmt: on


@one_at_a_time
def fit(problem: Problem) -> Fitted:
    options, data = problem.options, Training.of(problem)
    gamma, hard = _gamma(options, data), options.cost == "hard"
    if hard:
        enough = HARD_RBF_COST if gamma else max(sufficient_cost(data, pair) for pair in data.pairs)
        cost = np.full(len(data.z), enough)
    else:
        cost = problem.weights[data.rows] * (options.cost if gamma else data.per_square_unit(options.cost))
    found = solve(data, np.maximum(cost, 1e-200), gamma, HARD_TOLERANCE if hard else TOLERANCE)
    support = np.flatnonzero(found.duals.any(axis=0))
    arrays = {
        "centre": data.centre,
        "intercept": found.intercept,
        "pairs": data.present[data.pairs],
        "classes": np.array(problem.classes),
        "support": np.sort(data.rows[support]),
    }
    if found.slopes is None:
        arrays |= {
            "vectors": data.z[support],
            "starts": np.searchsorted(support, data.starts),
            "duals": found.duals.T[support],
            "gamma": np.array(gamma),
            "unit": np.array(data.unit),
        }
    else:
        if hard:
            refine_planes(data, found.duals, found.slopes, found.intercept)
        arrays["weights"] = np.divide(found.slopes.T, data.unit, order="C")
    if hard:
        _require_separated(arrays, problem)
    return Fitted(arrays, notes=() if found.converged else (UNFINISHED,))


def _gamma(options: Options, data: Training) -> float:
    """0 for the linear kernel."""
    if options.kernel == "linear":
        return 0.0
    if isinstance(options.gamma, str):
        return len(data.z) / (float(np.vdot(data.z, data.z)) or 1.0)
    return data.per_square_unit(options.gamma)


def _require_separated(arrays: Arrays, problem: Problem) -> None:
    x, y = problem.training
    scores = score(arrays, x)
    if (scores.call != y).any() or scores.extras["margin_value"].min() < 0.98:
        cause = "The solver found no boundary with a clear margin between the classes."
        raise SettingError(
            "Cost", cause, "Use Scaling=Yes, or allow some errors with a number, such as Cost=1."
        )


def seconds(recipe: Recipe, shape: Shape) -> float:
    size, inputs = 2 * shape.rows / shape.classes, shape.inputs  # Of a pair.
    if recipe.options.kernel == "linear":
        each_row = 7e-7 + 3e-6 * min(1, size / 1000) + 7e-11 * inputs * min(size, 10 * inputs)
    else:
        each_row = 5e-7 + size * (1.6e-9 + 6e-11 * inputs)
    return 3e-4 + shape.rows * (1e-8 * inputs + (shape.classes - 1) * each_row)


def check(recipe: Recipe, outline: Outline) -> Iterator[SettingError]:
    if recipe.options.cost == "hard" and outline.permutations:
        cause = "Cost=hard cannot go with Permutations: shuffled labels have no separating plane."
        yield SettingError("Cost", cause, "Give a number, such as Cost=1.")


def describe(recipe: Recipe, shape: Shape) -> str:
    return f"{METHOD.title} ({recipe.options.kernel} kernel, cost {show(recipe.options.cost)})"


METHOD = Method(
    "a maximum-margin classifier",
    fit,
    seconds,
    score,
    options=Options,
    check=check,
    describe=describe,
    shows_model=True,
    is_linear=lambda recipe: recipe.options.kernel == "linear",
)
