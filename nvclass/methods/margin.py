"""Maximum-margin classifiers: a plane, or an RBF boundary, for each pair of classes.

A boundary's value is positive toward the pair's second class, and ±1 at the edges of its margin.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.errors import SettingError
from nvclass.keys import POSITIVE, choice, either, key, show
from nvclass.methods import linear
from nvclass.methods.contract import NEVER, Fitted, Method, Outline, Problem, Scores, Shape, one_at_a_time
from nvclass.methods.recipe import Recipe
from nvclass.methods.solver import UNFINISHED, Training, solve

HARD_RBF_COST = 1e7
GRAM_ROWS = 2000  # Up to here BLAS makes the whole kernel matrix faster than the solver makes its part.
TOLERANCE = 1e-3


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
    from sklearn.svm import SVC

    recipe, data = problem.recipe, Training.of(problem)
    pairs = np.array(list(combinations(range(len(data.present)), 2)))
    gamma = None
    if recipe.options.kernel == "rbf":
        automatic = 1 / (float(data.z.var(axis=0).sum()) or 1.0)
        gamma = (
            automatic if isinstance(recipe.options.gamma, str) else data.per_square_unit(recipe.options.gamma)
        )
    if hard := isinstance(recipe.options.cost, str):
        cost = HARD_RBF_COST if gamma else max(_sufficient_cost(data, pair) for pair in pairs)
    else:
        cost = float(recipe.options.cost) if gamma else data.per_square_unit(float(recipe.options.cost))
    whole = len(data.z) <= GRAM_ROWS
    model = SVC(
        C=cost,
        kernel="precomputed" if whole else recipe.options.kernel,
        gamma=gamma or 1.0,
        tol=1e-6 if hard else TOLERANCE,
        max_iter=max(2_000_000, 200 * len(data.z)),
    )
    weights = np.ones(len(data.z)) if hard else data.weights
    solve(model, _kernel(data.z, data.z, gamma) if whole else data.z, data.y, weights)
    vectors, (duals, intercept) = data.z[model.support_], _by_pair(model, pairs)
    arrays = {
        "centre": data.centre,
        "intercept": intercept,
        "pairs": data.present[pairs],
        "classes": np.array(problem.classes),
        "support": np.sort(np.flatnonzero(problem.train)[model.support_]),
    }
    if gamma:
        arrays |= {"vectors": vectors, "duals": duals, "gamma": np.array(gamma), "unit": np.array(data.unit)}
    else:
        slopes = vectors.T @ duals
        for index in range(len(pairs) if hard else 0):
            _polish(vectors, np.sign(duals[:, index]), slopes[:, index], intercept[index:])
        arrays["weights"] = slopes / data.unit
    if hard:
        _require_separated(arrays, problem)
    return Fitted(arrays, notes=(UNFINISHED,) if model.fit_status_ else ())


def _kernel(a: Array, b: Array, gamma: float | None) -> Array:
    products = a @ b.T
    if gamma is None:
        return products
    products *= 2 * gamma
    products -= gamma * np.einsum("ij,ij->i", a, a)[:, None]
    products -= gamma * np.einsum("ij,ij->i", b, b)
    return np.exp(products.clip(-700, 0, out=products), out=products)


def _by_pair(model: Any, pairs: Array) -> tuple[Array, Array]:
    """Unpack LIBSVM's layout into a column of dual weights for each pair."""
    ends = np.append(0, model.n_support_.cumsum())
    duals = np.zeros((ends[-1], len(pairs)))
    for index, (first, second) in enumerate(pairs.tolist()):
        for own, row in ((first, second - 1), (second, first)):
            duals[ends[own] : ends[own + 1], index] = model.dual_coef_[row, ends[own] : ends[own + 1]]
    sign = 1 if len(pairs) == 1 else -1  # scikit-learn turns the sign for two classes only.
    return sign * duals, sign * model.intercept_


def _sufficient_cost(data: Training, pair: Array) -> float:
    """A cost at which the soft margin is the hard one: the duals sum to |w|², which any separator bounds."""
    from scipy.optimize import linprog

    rows = np.isin(data.y, pair)
    signs = np.where(data.y[rows] == pair[1], 1.0, -1.0)
    unit = np.where((deviation := data.z[rows].std(axis=0)) > 0, deviation, 1)
    sides = signs[:, None] * np.column_stack([data.z[rows] / unit, np.ones(len(signs))])
    found = linprog(np.zeros(sides.shape[1]), -sides, -np.ones(len(signs)), bounds=(None, None))
    if not found.success:
        cause = "No separating plane exists: the classes overlap, so a hard margin is impossible."
        raise SettingError("Cost", cause, "Allow some errors with a number, such as Cost=1.")
    return 2 * float(np.sum((found.x[:-1] / unit) ** 2))


def _polish(vectors: Array, signs: Array, slope: Array, intercept: Array) -> None:
    """In place. The solver's kernel is single precision; its support vectors fix the plane exactly."""
    vectors, signs = vectors[signs != 0], signs[signs != 0]
    middle = vectors.mean(axis=0)
    exact = np.linalg.lstsq(vectors - middle, signs - signs.mean(), rcond=1e-10)[0]
    if np.linalg.norm(exact - slope) < 1e-2 * np.linalg.norm(slope):
        slope[:], intercept[0] = exact, signs.mean() - middle @ exact


def _require_separated(arrays: Arrays, problem: Problem) -> None:
    x, y = problem.training
    scores = score(arrays, x)
    if (scores.call != y).any() or scores.extras["margin_value"].min() < 0.98:
        cause = "The solver found no boundary with a clear margin between the classes."
        raise SettingError(
            "Cost", cause, "Use Scaling=Yes, or allow some errors with a number, such as Cost=1."
        )


def boundary_values(arrays: Arrays, x: Array) -> Array:
    """(rows, pairs)."""
    if "weights" in arrays:
        return linear.evaluate(arrays, x)
    z, step = (x - arrays["centre"]) / arrays["unit"], max(1, 2**20 // len(arrays["vectors"]))
    parts = [
        _kernel(z[start : start + step], arrays["vectors"], float(arrays["gamma"])) @ arrays["duals"]
        for start in range(0, len(z), step)
    ]
    return np.concatenate(parts) + arrays["intercept"]


def score(arrays: Arrays, x: Array) -> Scores:
    """A class scores its worst value against any other, so one that wins all its pairs is the call."""
    values, (first, second) = boundary_values(arrays, x), arrays["pairs"].T
    if not 1 < arrays["classes"] <= 100_000:
        raise ValueError("the number of classes")
    worst = np.full((len(x), int(arrays["classes"])), NEVER)
    nearest = np.zeros(worst.shape, int)
    for label in np.unique(arrays["pairs"]).tolist():
        own = np.flatnonzero((first == label) | (second == label))
        toward = values[:, own] * np.where(second[own] == label, 1, -1)
        worst[:, label], nearest[:, label] = toward.min(axis=1), own[toward.argmin(axis=1)]
    called = np.arange(len(x)), worst.argmax(axis=1)
    return Scores.from_logits(worst, margin_value=worst[called], plane=nearest[called])


def seconds(recipe: Recipe, shape: Shape) -> float:
    return 6e-4 + shape.rows**2 * (1.5e-8 + 2e-10 * shape.inputs) * (1 + (recipe.options.kernel == "linear"))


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
