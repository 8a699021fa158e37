"""The compiled training against plain NumPy and against finite differences."""

import os
import platform
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nvclass.methods import network
from nvclass.methods.network import kernel, pool, training
from nvclass.methods.network.structure import starting_weights
from tests.network import plain


@pytest.fixture(params=["lanes", "across"])
def layout(request, monkeypatch):
    choose = training.choose_plan
    across = request.param == "across"
    monkeypatch.setattr(training, "choose_plan", lambda problem: replace(choose(problem), across=across))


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


CASES = {
    "study": ((18, 9, 1), {"loops": 3, "eta": 0.7}),
    "file order": ((1, 9, 1), {"shuffle": False, "rows": 40, "init": "Random", "widrow": True}),
    "weighted entropy": ((33, 9, 1), {"loss": "entropy", "priors": (0.9, 0.1), "held": range(9)}),
    "tolerance": ((5, 9, 1), {"tolerance": 0.06, "max_cycles": 60, "loops": 3}),
    "several legs": ((3, 9, 1), {"rows": 4201, "max_cycles": 2, "eta": 0.02}),
    "two hidden": ((7, 11, 5, 3), {}),
    "momentum": ((7, 11, 5, 3), {"momentum": 0.6, "decay": 0.01, "held": range(5, 15), "loops": 3}),
    "momentum alone": ((7, 11, 5, 3), {"momentum": 0.8}),
    "decay alone": ((7, 11, 5, 3), {"decay": 0.02, "shuffle": False}),
    "response": ((6, 9, 1), {"classes": 0, "eta": 0.05, "decay": 0.01, "loops": 3, "held": range(7)}),
    "wide": ((17, 230, 35), {"rows": 301, "max_cycles": 2, "eta": 0.05, "sigma": 0.1}),
}


@pytest.mark.parametrize("case", CASES)
def test_training_equals_plain_backpropagation(case, layout):
    structure, settings = CASES[case]
    check_against_plain(plain.make_problem(structure, **settings))


@pytest.mark.parametrize("loss", ["squared", "entropy"])
def test_one_update_follows_the_gradient(loss, layout):
    problem = plain.make_problem((7, 11, 5, 3), rows=4, held=(0, 1, 3), max_cycles=1, loss=loss, sigma=0.8)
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


@pytest.mark.parametrize("features", ["", "+avx,+avx2,+fma"])
def test_other_processors(features):
    if features and (platform.machine() != "x86_64" or kernel.processor()[0] < 8):
        pytest.skip("needs AVX2")
    script = """
from tests.network.test_backprop import check_against_plain, kernel, plain
check_against_plain(plain.make_problem((18, 9, 1), loops=3))
check_against_plain(plain.make_problem((7, 21, 11), held=()))
print(kernel.processor()[0])
"""
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | target,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.stdout.strip() == ("8" if features else "4"), done.stderr
