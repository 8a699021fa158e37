"""A random forest (Breiman 2001): for classes or a response, each tree on its own bootstrap sample."""

import math
from dataclasses import dataclass

import numpy as np

from nvclass import progress
from nvclass.data import Array, Arrays
from nvclass.keys import integer, key
from nvclass.methods import trees
from nvclass.methods.contract import Estimates, Fitted, Method, Problem, Scores, Shape, one_at_a_time
from nvclass.methods.recipe import Recipe

# A response would give each row a leaf of its own, so a split needs one row for every so many in the table.
SPLIT_ROWS = 20_000


# fmt: off
@dataclass(frozen=True)
class Options:
    trees: int = key("Trees", integer(1, 10_000), 200, "Trees in the forest.")
# fmt: on


@one_at_a_time
def fit(problem: Problem) -> Fitted:
    (x, y), rng = problem.training, np.random.default_rng(problem.seed)
    scale = trees.robust_scale(x)
    # Priors set how often a row is drawn. As weights they would hardly matter, since leaves are pure.
    draws = trees.bootstrap(rng, problem.options.trees, problem.weights[problem.train])
    tries, smallest = (
        _tries(x.shape[1], problem.classes),
        2 if problem.classes else max(2, len(y) // SPLIT_ROWS),
    )
    x = trees.rescaled(scale, x)
    forest = trees.grow(
        x, y, problem.classes, draws, rng, tries=tries, smallest_split=smallest, pulse=progress.pulse
    )
    trace = {"leaves": np.array(forest.mean_leaf_count), "importance": forest.importance}
    return Fitted(scale | forest.arrays, trace)


def _tries(inputs: int, classes: int) -> int:
    return math.isqrt(inputs) if classes else inputs


def score(arrays: Arrays, x: Array) -> Scores:
    return Scores.most_probable(trees.mean_leaves(arrays, trees.rescaled(arrays, x)))


def predict(arrays: Arrays, x: Array) -> Estimates:
    return Estimates(trees.mean_leaves(arrays, trees.rescaled(arrays, x))[:, 0])


def seconds(recipe: Recipe, shape: Shape) -> float:
    visits = shape.rows * math.log2(shape.rows + 1) * (1 + _tries(shape.inputs, shape.classes))
    return 3e-4 + 1e-7 * shape.rows * shape.inputs + 1e-8 * visits * recipe.options.trees


METHOD = Method("a random forest", fit, seconds, score, predict, options=Options)
