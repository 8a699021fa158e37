"""Method=auto and Method=kernel, on kinds of table whose truth is known."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

from nvclass.methods import load_method
from nvclass.methods.contract import Problem
from nvclass.methods.recipe import Recipe
from tests.support import blobs, probabilities

BOTH = pytest.mark.parametrize("method", ["auto", "kernel"])


def fit(x, y, method="auto", **problem):
    classes = 0 if y.dtype == float else int(y.max()) + 1
    y = y.astype(int) if classes else y
    return load_method(method).fit(
        [Problem(x, y, np.ones(len(y), bool), classes, Recipe.of(method), **problem)]
    )[0]


def error(x, y, rows, method="auto"):
    """The share wrong or the RMSE on the later rows, and the model of the first `rows`."""
    model, new = fit(x[:rows], y[:rows], method), load_method(method)
    if y.dtype == float:
        return np.sqrt(np.mean((new.predict(model.arrays, x[rows:]).value - y[rows:]) ** 2)), model
    return np.mean(new.score(model.arrays, x[rows:]).call != y[rows:]), model


def band(columns, centre, width):
    return np.exp(-0.5 * ((np.arange(columns) - centre) / width) ** 2)


def test_it_beats_a_forest_on_a_curved_boundary_among_noise(run, table):
    x = np.random.default_rng(0).normal(size=(1200, 10))
    y = np.where(np.hypot(x[:, 0], x[:, 1]) < 1.18, "inner", "outer")
    (x, new), (y, truth) = np.split(x, [200]), np.split(y, [200])
    result = run(TYPE="1_2", Method="auto", PatternFile=table(x, y), TestVector=table(new, truth, "new.csv"))
    forest = RandomForestClassifier(50, random_state=0).fit(x, y)
    assert result.json["error_rate"] < 1 - forest.score(new, truth)
    assert log_loss(truth, probabilities(result.json)) < log_loss(truth, forest.predict_proba(new))
    assert "What was combined" in result.report


def test_it_finds_two_columns_that_matter_only_together():
    x = np.random.default_rng(1).uniform(size=(900, 50))
    assert error(x, (x[:, 7] > 0.5) ^ (x[:, 31] > 0.5), 300)[0] < 0.07


def test_it_finds_a_faint_band_under_large_ones():
    rng = np.random.default_rng(2)
    y, large = rng.integers(2, size=300), [band(700, centre, 60) for centre in range(50, 700, 80)]
    x = rng.normal(size=(300, len(large))) @ large + np.outer(0.01 * y, band(700, 333, 15))
    assert error(x + rng.normal(0, 0.002, x.shape), y, 80)[0] < 0.03


def test_gaps_that_tell_the_class_are_used_and_named(run, table):
    rng = np.random.default_rng(3)
    y, x = np.repeat([0, 1], 60), rng.poisson(2, (120, 3)).astype(str)
    x[rng.random(120) < np.where(y, 0.9, 0.05), 1] = ""
    x[rng.random(120) < 0.3, 2] = ""
    result = run(TYPE="2_2", Method="auto", Folds=3, PatternFile=table(x, np.where(y, "ill", "well")))
    assert result.json["error_rate"] < 0.15
    assert "Whether 'f2' is empty tells the class" in result.report
    assert "Whether 'f3'" not in result.report


def test_on_noise_it_is_at_chance_and_says_so():
    """Wide tables tempt a choice of columns to leak into the inner folds, which would show as confidence."""
    errors, losses = [], []
    for seed, width in enumerate([5, 5, 40, 40, 200, 600]):
        x, y = np.random.default_rng(seed).normal(size=(260, width)), np.arange(260) % 2
        scores = load_method("auto").score(fit(x[:60], y[:60]).arrays, x[60:])
        errors.append(np.mean(scores.call != y[60:]))
        losses.append(log_loss(y[60:], scores.probability))
    assert np.mean(errors) == pytest.approx(0.5, abs=0.04)
    assert np.mean(losses) < np.log(2) + 0.08


def test_inner_folds_keep_groups_whole():
    rng, group = np.random.default_rng(4), np.repeat(np.arange(30), 4)
    x, y = rng.normal(size=(30, 8))[group] + rng.normal(0, 0.01, (120, 8)), group % 2
    errors = [fit(x, y, groups=groups).trace["errors"].min() for groups in (group, None)]
    assert errors[0] > 0.25 > 0.05 > errors[1]


@BOTH
def test_on_a_response_of_noise_it_stays_near_the_mean(method):
    ratios = []
    for seed in range(5):
        table = np.random.default_rng(seed).normal(size=(460, 9))
        x, y = table[:, 1:], table[:, 0]
        ratios.append(error(x, y, 60, method)[0] / np.sqrt(np.mean((y[60:] - y[:60].mean()) ** 2)))
    assert 0.995 < np.mean(ratios) < 1.05


@BOTH
@pytest.mark.parametrize("unit", [1e-150, 1, 1e150])
def test_a_smooth_surface_is_fitted_nearly_to_its_noise_in_any_units(method, unit):
    rng = np.random.default_rng(5)
    x = rng.uniform(-2, 2, (450, 2))
    y = np.sin(2 * x[:, 0]) * x[:, 1] + rng.normal(0, 0.1, 450)
    assert error(x * unit, y * unit, 150, method)[0] < 0.135 * unit


def test_a_straight_line_is_followed_beyond_the_training_rows():
    x = np.random.default_rng(6).normal(size=(40, 3))
    model, far = fit(x, x @ [2, -1, 0] + 5), np.array([[10.0, -10, 3]])
    assert load_method("auto").predict(model.arrays, far).value == pytest.approx([35], rel=1e-3)


def test_errors_that_multiply_get_the_logarithm_and_a_spread():
    rng = np.random.default_rng(7)
    x = rng.normal(size=(1150, 3))
    y = np.exp(x @ [0.8, 0.5, 0] + rng.normal(0, 0.4, 1150))
    estimates = load_method("auto").predict(fit(x[:150], y[:150]).arrays, x[150:])
    np.testing.assert_allclose(estimates.extras["spread"], estimates.value)
    assert np.mean(y[150:] / estimates.value) == pytest.approx(1, abs=0.08)
    assert not fit(x[:150], 8 + 2 * x[:150, 0] + rng.normal(0, 0.3, 150)).trace["logarithm"]


def test_scattered_spectra_get_a_spectral_step(run, table):
    rng = np.random.default_rng(8)
    y = rng.uniform(-1, 1, 60)
    pure = band(60, 20, 6) + np.outer(1 + y / 2, band(60, 40, 6))
    x = pure * rng.lognormal(0, 0.5, (60, 1)) + rng.normal(size=(60, 1)) + rng.normal(0, 1e-4, (60, 60))
    result = run(TYPE="regress", Method="auto", Folds=3, PatternFile=table(x, y))
    assert result.json["regression"]["cv_rmse"] < 0.01
    assert "standardised each row" in result.report


@BOTH
@pytest.mark.parametrize(
    "y", [[0, 1], [0, 0, 1], [0, 1, 2, 2], [1.0, 2.0], [3.0, 3.0, 3.0], [1.0, 2.0, 2.0, 9.0]]
)
@pytest.mark.parametrize("column", [[1, 2, 3, 4], [5, 5, 5, 5], [np.nan] * 4, [1, np.nan, 1e300, -1e300]])
def test_tiny_and_odd_tables_give_finite_answers(method, y, column):
    x, y = np.array(column, float)[: len(y), None], np.array(y)
    for groups in (None, np.zeros(len(y), int)):
        arrays, new = fit(x, y, method, groups=groups).arrays, np.array([[np.nan], [2], [1e300]])
        answer = load_method(method).predict if y.dtype == float else load_method(method).score
        assert np.isfinite(next(iter(vars(answer(arrays, new)).values()))).all()


def test_kernel_classifies_and_reports_its_setting(run, table):
    result = run(TYPE="2_2", Method="kernel", Folds=3, PatternFile=table(*blobs([20, 20, 20], gap=4)))
    assert result.json["error_rate"] < 0.05
    assert "narrowness" in result.report
