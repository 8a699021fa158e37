"""Textbook backpropagation in float64, and small problems to try it on."""

import numpy as np

from nvclass.methods.contract import Problem
from nvclass.methods.recipe import Recipe


def make_problem(structure, rows=37, held=(3,), classes=None, seed=0, table=0, **settings):
    rng = np.random.default_rng(table)
    response, classes = classes == 0, classes or max(2, structure[-1])
    y = rng.permutation(np.arange(rows) % classes)
    x = rng.normal(size=(classes, structure[0]))[y] + rng.normal(size=(rows, structure[0]))
    if response:
        y, classes = 500 + 30 * np.sin(x[:, 0]) + 10 * y, 0
    train = ~np.isin(np.arange(rows), held)
    x[~train], y[~train] = 0, 0 if response else -1
    usual = {"eta": 0.3, "sigma": 0.3, "decay": 0.0, "max_cycles": 4, "tolerance": 0.0}
    return Problem(x, y, train, classes, Recipe.of(structure=structure, **usual | settings), seed)


def forward(layers, x, linear=False):
    outputs = [x]
    for layer in layers:
        z = outputs[-1] @ layer[:-1] + layer[-1]
        outputs.append(z if linear and layer is layers[-1] else 1 / (1 + np.exp(-z)))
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
    y, linear = problem.y, not problem.classes
    if linear:
        y = (y - y[problem.train].mean()) / y[problem.train].std()
    steps = [np.zeros_like(layer) for layer in layers]
    for order in orders:
        squares = 0.0
        for row in order[problem.train[order]]:
            outputs = forward(layers, problem.x[row], linear)
            miss = target(y[row], len(outputs[-1])) - outputs[-1]
            squares += weights[row] * (miss**2).mean()
            slope = 1 if linear or recipe.options.loss == "entropy" else outputs[-1] * (1 - outputs[-1])
            delta = weights[row] * miss * slope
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
