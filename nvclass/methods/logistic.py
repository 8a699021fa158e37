"""Multinomial logistic regression with an L2 penalty."""

from dataclasses import dataclass

import numpy as np

from nvclass.keys import POSITIVE, key
from nvclass.methods.contract import NEVER, Fitted, Method, Problem, Shape, one_at_a_time
from nvclass.methods.linear import score
from nvclass.methods.recipe import Recipe
from nvclass.methods.solver import UNFINISHED, Training, solve

MOST_ITERATIONS = 1000
SAMPLE_ROWS = 4000
NEWTON_WEIGHTS = 100  # Up to here a few Newton steps are cheaper than many L-BFGS steps.


# fmt: off
@dataclass(frozen=True)
class Options:
    cost: float = key("Cost", POSITIVE, 1.0, "Price of a training error; larger fits closer.")
# fmt: on


@one_at_a_time
def fit(problem: Problem) -> Fitted:
    from sklearn.linear_model import LogisticRegression

    data = Training.of(problem)
    width, classes = data.z.shape[1], len(data.present)
    newton = width * (classes if classes > 2 else 1) <= NEWTON_WEIGHTS
    solver = "newton-cholesky" if newton else "lbfgs"
    cost = data.per_square_unit(problem.options.cost)
    model = LogisticRegression(C=cost, solver=solver, max_iter=MOST_ITERATIONS, warm_start=True)
    step = len(data.y) // SAMPLE_ROWS
    if newton and step >= 4 and len(np.unique(data.y[::step])) == classes:
        # From a sample's solution, half as many steps remain.
        solve(model.set_params(C=cost * step), data.z[::step], data.y[::step], data.weights[::step])
        model.set_params(C=cost)
    solve(model, data.z, data.y, data.weights)
    weights, intercept = np.zeros((width, problem.classes)), np.full(problem.classes, NEVER)
    intercept[data.present] = 0
    scored = data.present[-len(model.coef_) :]  # With two classes, only the second has weights.
    weights[:, scored], intercept[scored] = model.coef_.T / data.unit, model.intercept_
    notes = (UNFINISHED,) if model.n_iter_.max() >= MOST_ITERATIONS else ()
    return Fitted({"weights": weights, "centre": data.centre, "intercept": intercept}, notes=notes)


def seconds(recipe: Recipe, shape: Shape) -> float:
    return 2e-3 + shape.rows * shape.classes * (4e-7 + 1e-8 * shape.inputs)


METHOD = Method(
    "logistic regression",
    fit,
    seconds,
    score,
    options=Options,
    shows_model=True,
    is_linear=lambda recipe: True,
)
