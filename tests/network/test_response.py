"""Networks for a response: the median, and defaults that suit any table."""

import numpy as np
import pytest

from nvclass.methods import network
from nvclass.methods.contract import Problem
from nvclass.methods.recipe import Recipe
from tests.network import plain


def fit(x, y, **keys):
    return network.fit([Problem(x, y, np.ones(len(y), bool), 0, Recipe.of(**keys))])[0]


def curved(rows, noise, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 6))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] / 2 + x[:, 3] + noise * rng.normal(size=rows)


def test_the_answer_is_the_median_network_in_the_files_units():
    problem = plain.make_problem((6, 12, 1), classes=0, eta=0.05, decay=0.01, loops=5)
    arrays, y = network.fit([problem])[0].arrays, problem.y[problem.train]
    each = [
        plain.forward(layers, problem.x, True)[-1]
        for layers in zip(arrays["layer0"], arrays["layer1"], strict=True)
    ]
    expected = y.mean() + y.std() * np.median(each, axis=0)[:, 0]
    np.testing.assert_allclose(network.predict(arrays, problem.x).value, expected, rtol=1e-12)


@pytest.mark.parametrize("unit", [1e-200, 1e9])
def test_the_defaults_learn_a_curve_in_any_unit(unit):
    x, y = curved(1300, 0.1)
    model = fit(x[:300], (y[:300] + 1000) * unit)
    errors = network.predict(model.arrays, x[300:]).value / unit - 1000 - y[300:]
    assert errors.std() < 0.35  # The best plane leaves 0.8.
    assert not model.alarms


def test_noisier_rows_get_more_decay():
    x, y = curved(100, 0)
    clean, noisy = (fit(x, x[:, 0] + share * y, max_cycles=1).trace["decay"] for share in (0.01, 100))
    assert clean < noisy / 100


@pytest.mark.parametrize(("columns", "keys"), [(400, {}), (5, {"structure": ("auto", 300, "auto")})])
def test_the_defaults_settle_with_outliers_and_wide_layers(columns, keys):
    rng = np.random.default_rng(0)
    common = rng.standard_t(2, size=(150, 1))
    x = common / common.std() + 0.05 * rng.normal(size=(150, columns))
    assert fit(x, common[:, 0], max_cycles=200, **keys).trace["error"] < 0.1


def test_a_constant_response_is_predicted_exactly():
    x, _ = curved(20, 0)
    assert network.predict(fit(x, np.full(20, 2.5)).arrays, x).value.tolist() == [2.5] * 20


def test_unscaled_inputs_are_reported_as_nothing_learned():
    x, y = curved(50, 0.1)
    assert "Nothing was learned" in fit(x + 1e6, y).alarms[0]
