"""A random forest (Breiman 2001): scikit-learn's trees, each grown in full on a bootstrap sample."""

import math
from dataclasses import dataclass

import numpy as np

from nvclass import progress
from nvclass.data import Array, Arrays
from nvclass.keys import integer, key
from nvclass.methods import trees
from nvclass.methods.contract import Fitted, Method, Problem, Scores, Shape, one_at_a_time
from nvclass.methods.recipe import Recipe

FEW_CLASSES = 6


# fmt: off
@dataclass(frozen=True)
class Options:
    trees: int = key("Trees", integer(1, 10_000), 200, "Trees in the forest.")
# fmt: on


def _fit_one(problem: Problem) -> Fitted:
    # RandomForestClassifier clones, seeds and validates for each tree, which on a small table takes
    # several times as long as growing it.
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    (x, labels), weights = problem.training, problem.weights[problem.train]
    present, y = np.unique(labels, return_inverse=True)
    scale = trees.robust_scale(x)
    z = np.asfortranarray(trees.rescaled(scale, x), np.float32)
    rng = np.random.default_rng(problem.seed)
    # Squared error on 0/1 class columns is the Gini index, and the regressor skips the label checks.
    few = len(present) <= FEW_CLASSES
    kind, target = (DecisionTreeRegressor, np.eye(len(present))[y]) if few else (DecisionTreeClassifier, y)
    solver = kind(max_features="sqrt", random_state=np.random.RandomState(rng.integers(2**32)))
    # Priors set how often a row is drawn. As weights they would hardly matter, since leaves are pure.
    chances = weights / weights.sum()
    grown, importance = [], np.zeros(x.shape[1])
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for done in range(problem.options.trees):
            progress.pulse(done / problem.options.trees)
            draws = rng.multinomial(len(y), chances).astype(float)
            tree = solver.fit(z, target, sample_weight=draws, check_input=False).tree_
            right = tree.children_right.copy()
            shares = np.zeros((len(right) // 2 + 1, problem.classes))
            shares[:, present] = tree.value[right < 0].reshape(len(shares), -1)
            grown.append((tree.feature.copy(), tree.threshold.copy(), right, shares))
            importance += tree.compute_feature_importances(normalize=False)
    leaves = np.mean([len(tree[-1]) for tree in grown])
    trace = {"leaves": np.array(leaves), "importance": importance / (importance.sum() or 1)}
    return Fitted(scale | trees.pack(grown), trace)


fit = one_at_a_time(_fit_one)


def score(arrays: Arrays, x: Array) -> Scores:
    return Scores.most_probable(trees.mean_shares(arrays, trees.rescaled(arrays, x)))


def seconds(recipe: Recipe, shape: Shape) -> float:
    splitting = 4e-9 * shape.rows * math.log2(shape.rows + 1) ** 2 * math.sqrt(shape.inputs) / 3
    return recipe.options.trees * (1.2e-4 + splitting)


METHOD = Method("a random forest", fit, seconds, score, options=Options)
