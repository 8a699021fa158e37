"""Multinomial logistic regression with an L2 penalty on the weights, as scikit-learn defines it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nvclass import progress
from nvclass.data import Array
from nvclass.keys import POSITIVE, key
from nvclass.methods.contract import NEVER, Fitted, Method, Problem, Shape
from nvclass.methods.linear import score
from nvclass.methods.logistic.newton import FEW_COEFFICIENTS, minimise
from nvclass.methods.logistic.objective import Batch
from nvclass.methods.recipe import Recipe

CELLS_AT_ONCE = 150_000  # Small fits share NumPy's calls, as many as stay in the cache.
LEAST_PENALTY = 1e-13  # For each row. Any less is lost in rounding, and equal columns would have no solution.
MOST_PENALTY = 1e100
UNFINISHED = "The solver stopped before it converged. Scaling=Yes or a smaller Cost usually helps."


# fmt: off
@dataclass(frozen=True)
class Options:
    cost: float = key("Cost", POSITIVE, 1.0, "Price of a training error; larger fits closer.")
# fmt: on


def fit(problems: Sequence[Problem]) -> list[Fitted]:
    alike = defaultdict(list)
    for number, problem in enumerate(problems):
        present = tuple(np.flatnonzero(problem.counts).tolist())
        alike[np.count_nonzero(problem.train), problem.x.shape[1], problem.classes, present].append(number)
    fitted: dict[int, Fitted] = {}
    for (rows, inputs, classes, present), numbers in alike.items():
        step = max(1, CELLS_AT_ONCE // (rows * (inputs + classes)))
        for start in range(0, len(numbers), step):
            progress.pulse(len(fitted) / len(problems))
            chosen = numbers[start : start + step]
            fitted.update(zip(chosen, _fit_alike([problems[i] for i in chosen], present), strict=True))
    return [fitted[number] for number in range(len(problems))]


def _fit_alike(problems: Sequence[Problem], present: tuple[int, ...]) -> list[Fitted]:
    count, first = len(problems), problems[0]
    rows, inputs = np.count_nonzero(first.train), first.x.shape[1]
    z, y, weights = np.ones((count, inputs + 1, rows)), np.empty((count, rows), int), np.empty((count, rows))
    for i, problem in enumerate(problems):
        x, y[i] = problem.training
        z[i, 1:], weights[i] = x.T, problem.weights[problem.train]
    centre, unit = _standardise(z[:, 1:])
    # scikit-learn gives two classes one set of weights, where this gives each class half of it.
    cost = np.array([[problem.options.cost] for problem in problems]) / (2 if len(present) == 2 else 1)
    penalty = np.zeros((count, inputs + 1))
    with np.errstate(over="ignore", divide="ignore"):
        penalty[:, 1:] = np.clip(1 / (cost * unit**2), LEAST_PENALTY * rows, MOST_PENALTY)
    unit[penalty[:, 1:] == MOST_PENALTY] = np.inf  # So that its weight is 0.
    found, converged = minimise(Batch.of(z, np.searchsorted(present, y), len(present), weights, penalty))

    solution = np.concatenate([np.zeros((count, 1, inputs + 1)), found], axis=1)
    if len(present) > 2:
        solution -= solution.mean(axis=1, keepdims=True)
    slopes, intercept = np.zeros((count, inputs, first.classes)), np.full((count, first.classes), NEVER)
    slopes[:, :, present] = solution[:, :, 1:].swapaxes(1, 2) / unit[:, :, None]
    intercept[:, present] = solution[:, :, 0]
    return [
        Fitted({"weights": w, "centre": c, "intercept": i}, notes=() if done else (UNFINISHED,))
        for w, c, i, done in zip(slopes, centre, intercept, converged, strict=True)
    ]


def _standardise(z: Array) -> tuple[Array, Array]:
    """In place along the last axis; returns the centres and units. The penalty undoes it exactly."""
    largest = np.maximum(z.max(axis=2), -z.min(axis=2))
    largest[largest == 0] = 1
    z /= largest[:, :, None]  # So that squares cannot overflow, and a constant's mean is exact.
    mean = z.mean(axis=2)
    z -= mean[:, :, None]
    deviation = np.sqrt((z[:, :, None, :] @ z[:, :, :, None])[:, :, 0, 0] / z.shape[2])
    deviation[deviation == 0] = 1
    z /= deviation[:, :, None]
    return mean * largest, deviation * largest


def seconds(recipe: Recipe, shape: Shape) -> float:
    free, columns = shape.classes - 1, min(shape.inputs, shape.rows)
    calls = 1e-4 if free * columns < FEW_COEFFICIENTS else 2e-3
    return calls + shape.rows * (1e-8 * shape.inputs + free * (2e-7 + 3.5e-8 * columns))


METHOD = Method(
    "logistic regression",
    fit,
    seconds,
    score,
    options=Options,
    shows_model=True,
    is_linear=lambda recipe: True,
)
