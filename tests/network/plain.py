"""Textbook backpropagation in float64, and small problems to try it on."""

import numpy as np

from nvclass.methods.contract import Problem
from nvclass.methods.recipe import Recipe


def make_problem(structure, rows=37, held=(3,), classes=None, seed=0, table=0, **settings):
    rng = np.random.default_rng(table)
    classes = classes or max(2, structure[-1])
    y = rng.permutation(np.arange(rows) % classes)
    x = rng.normal(size=(classes, structure[0]))[y] + rng.normal(size=(rows, structure[0]))
    x[list(held)], y[list(held)] = 0, -1
    recipe = Recipe.of(**{"structure": structure, "eta": 0.3, "max_cycles": 4, "tolerance": 0.0, **settings})
    return Problem(x, y, y >= 0, classes, recipe, seed)


def forward(layers, x):
    outputs = [x]
    for layer in layers:
        outputs.append(1 / (1 + np.exp(-(outputs[-1] @ layer[:-1] + layer[-1]))))
    return outputs


def target(label, outputs):
    return np.array([float(label)]) if outputs == 1 else np.eye(outputs)[label]


def loss(layers, x, label, kind):
    output = forward(layers, x)[-1]
    wanted = target(label, len(output))
    if kind == "squared":
        return ((wanted - output) ** 2).sum() / 2
    return -(wanted * np.log(output) + (1 - wanted) * np.log(1 - output)).sum()


def train(problem, layers, orders):
    """Change `layers` in place, and return each cycle's mean squared error."""
    recipe, weights, errors = problem.recipe, problem.weights, []
    steps = [np.zeros_like(layer) for layer in layers]
    for order in orders:
        squares = 0.0
        for row in order[problem.train[order]]:
            outputs = forward(layers, problem.x[row])
            miss = target(problem.y[row], len(outputs[-1])) - outputs[-1]
            squares += weights[row] * (miss**2).mean()
            delta = (
                weights[row]
                * miss
                * (outputs[-1] * (1 - outputs[-1]) if recipe.options.loss == "squared" else 1)
            )
            for layer, step, below in reversed(list(zip(layers, steps, outputs, strict=False))):
                downhill = np.outer(np.append(below, 1), delta)
                downhill[:-1] -= recipe.options.decay * layer[:-1]
                delta = layer[:-1] @ delta * below * (1 - below)
                step[:] = recipe.options.momentum * step + recipe.options.eta * downhill
                layer += step
        errors.append(squares / problem.train.sum())
        if errors[-1] < recipe.options.tolerance:
            break
    return errors
