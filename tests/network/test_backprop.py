"""The compiled training against plain NumPy and against finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from nvclass.methods import network
from nvclass.methods.network import kernel, pool, training
from nvclass.methods.network.rotation import Rotation
from nvclass.methods.network.structure import starting_weights
from tests.network import plain


def use(monkeypatch, layout, **changes):
    choose = training.choose_plan
    changes |= {"across": layout != "lanes", "alone": layout == "alone"}
    monkeypatch.setattr(training, "choose_plan", lambda problem: replace(choose(problem), **changes))


def orders(problem, loop):
    rows, stored = len(problem.y), pool._row_order(problem, loop)
    for cycle in range(problem.options.max_cycles):
        order = np.arange(rows, dtype=np.int32)
        if problem.options.shuffle:
            kernel.shuffle(order, rows, pool._order_seed(problem.seed), cycle)
        yield order if stored is None else stored[order]


def check_against_plain(problem):
    [fitted], recipe = network.fit([problem]), problem.recipe
    for loop in range(recipe.options.loops):
        layers = starting_weights(recipe.options, recipe.options.structure, problem.seed, loop)
        errors = plain.train(problem, layers, orders(problem, loop))
        for index, layer in enumerate(layers):
            np.testing.assert_allclose(fitted.arrays[f"layer{index}"][loop], layer, atol=5e-5)
        assert fitted.trace["cycles"][loop] == len(errors)
        assert fitted.trace["error"][loop] == pytest.approx(errors[-1], rel=1e-4)
        expected = [
            errors[cycle - 1] if cycle <= len(errors) else np.nan for cycle in fitted.trace["checkpoints"]
        ]
        np.testing.assert_allclose(fitted.trace["curve"][loop], expected, rtol=1e-4)


# Compiling takes most of the time, so cases share layer sizes where they can.
EVERY, BOTH = ("lanes", "across", "alone"), ("lanes", "across")
CASES = {
    "study": (EVERY, (18, 9, 1), {"loops": 3, "eta": 0.7}),
    "file order": (EVERY, (1, 9, 1), {"shuffle": False, "rows": 40, "init": "Random", "widrow": True}),
    "weighted entropy": (EVERY, (33, 9, 1), {"loss": "entropy", "priors": (0.9, 0.1), "held": range(9)}),
    "tolerance": (EVERY, (5, 9, 1), {"tolerance": 0.06, "max_cycles": 60, "loops": 3}),
    "several legs": (EVERY, (3, 9, 1), {"rows": 3101, "max_cycles": 2, "eta": 0.02}),
    "rotated": (EVERY, (90, 9, 1), {"max_cycles": 15, "loops": 3, "eta": 0.1, "sigma": 0.1}),
    "momentum": (BOTH, (7, 5, 4, 3), {"momentum": 0.6, "decay": 0.01, "held": range(5, 15), "loops": 3}),
    "rotated with momentum": (
        BOTH,
        (70, 5, 4, 3),
        {"max_cycles": 12, "momentum": 0.5, "decay": 0.01, "held": range(25)},
    ),
    "momentum alone": (["lanes"], (7, 12, 1), {"momentum": 0.8}),
    "response with decay": (
        BOTH,
        (6, 12, 1),
        {"classes": 0, "eta": 0.05, "decay": 0.05, "loops": 3, "held": range(7)},
    ),
    "wide": (["across"], (17, 230, 35), {"rows": 301, "max_cycles": 2, "eta": 0.05, "sigma": 0.1}),
}


@pytest.mark.parametrize(("case", "layout"), [(case, layout) for case in CASES for layout in CASES[case][0]])
def test_training_equals_plain_backpropagation(case, layout, monkeypatch):
    _, structure, settings = CASES[case]
    use(monkeypatch, layout)
    check_against_plain(
        plain.make_problem(structure, **settings | ({"loops": 1} if layout == "alone" else {}))
    )


@pytest.mark.parametrize(("layout", "width", "registers"), [("lanes", 16, 32), ("across", 4, 32)])
def test_other_processors_plans(layout, width, registers, monkeypatch):
    use(monkeypatch, layout, width=width, registers=registers)
    check_against_plain(plain.make_problem((7, 5, 3), loops=3))


def test_rotation_changes_nothing_with_repeated_rows(monkeypatch):
    use(monkeypatch, "lanes")
    problem = plain.make_problem((200, 9, 1), max_cycles=20, eta=0.05, sigma=0.1)
    problem.x[20:] = problem.x[4:21]
    assert Rotation.of(problem)
    check_against_plain(problem)


@pytest.mark.parametrize("loss", ["squared", "entropy"])
def test_one_update_follows_the_gradient(loss, monkeypatch):
    use(monkeypatch, "lanes")
    problem = plain.make_problem((7, 9, 1), rows=4, held=(0, 1, 3), max_cycles=1, loss=loss, sigma=0.8)
    [fitted] = network.fit([problem])
    layers = starting_weights(problem.options, problem.options.structure, 0, 0)
    for index, layer in enumerate(layers):
        moved, gradient = fitted.arrays[f"layer{index}"][0] - layer, np.zeros_like(layer)
        for place in np.ndindex(layer.shape):
            for step, sign in ((1e-6, 1), (-2e-6, -1), (1e-6, 0)):
                layer[place] += step
                gradient[place] += sign * plain.loss(layers, problem.x[2], problem.y[2], loss) / 2e-6
        assert np.abs(gradient).max() > 1e-3
        np.testing.assert_allclose(moved, -problem.options.eta * gradient, atol=1e-6)


def test_shuffles_are_uniform():
    order, seen = np.zeros(4, np.int32), []
    for cycle in range(4800):
        kernel.shuffle(order, 4, 7, cycle)
        seen.append(tuple(order))
    counts = np.unique(seen, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert ((counts - 200) ** 2 / 200).sum() < 50  # Chi-square with 23 degrees of freedom, p = 0.001.
