"""Small simulations against a known truth. benchmarks/regression_intervals.py has the large ones."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

from benchmarks.regression_intervals import UNEQUAL, dataset, draw, inside, regression
from nvclass.engine.prediction_intervals import Intervals
from nvclass.engine.regression_scores import score
from nvclass.methods.contract import Estimates


def shared_errors(rng, sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return (rng.normal(size=len(groups)) + rng.normal(size=len(sizes))[groups]) / np.sqrt(2), groups


@pytest.mark.parametrize("sizes", [[1] * 8, [1] * 60, [10] * 6, UNEQUAL])
def test_both_intervals_hold_for_errors_of_known_size(sizes):
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(200):
        errors, groups = shared_errors(rng, sizes)
        low, high = score(errors[None], errors[None], groups).interval
        covered.append(low < 1 < high)
        widths.append(Intervals.measure(errors[None], {}, groups, 0.9).widening)
    assert np.mean(covered) > 0.93
    assert 0.89 < np.mean(2 * norm.cdf(widths) - 1) < 0.96


def test_a_spread_shapes_the_intervals():
    spread = np.tile([1.0, 10.0], 1000)
    errors = 3 * spread * np.random.default_rng(0).normal(size=2000)
    intervals = Intervals.measure(errors[None], {"spread": spread}, np.arange(2000), 0.95)
    bounds = intervals.around(Estimates(np.zeros(2), {"spread": spread[:2]}))
    assert bounds["upper"] == approx([3 * 1.96, 30 * 1.96], rel=0.05)


def test_a_close_fit_to_a_skewed_response_beats_the_mean():
    rng = np.random.default_rng(0)
    y = np.append(rng.normal(size=19), 60)
    assert score(rng.normal(size=(1, 20)), (y - y.mean())[None]).better_than_guessing


def test_a_gain_of_next_to_nothing_does_not_beat_the_mean():
    errors = np.random.default_rng(0).normal(size=(1, 50))
    assert not score(errors * (1 - 1e-9), errors).better_than_guessing


@pytest.mark.parametrize(("rows", "columns"), [(30, 8), (21, 60)])
def test_selection_on_noise_finds_nothing_and_the_mean_is_covered(rows, columns):
    rng, slopes, found = np.random.default_rng(0), np.zeros(columns), []
    new, means = draw(rng, [1] * 50, slopes)
    for _ in range(24):
        result = regression(draw(rng, [1] * rows, slopes)[0], scheme="kfold", stepwise="forward")
        assert len(result.analysis.names) <= 5
        covered = inside(result.predictor.predict(new), "mean_", means)
        found.append([covered, result.analysis.overall.p < 0.05, result.score.better_than_guessing])
    covered, significant, better = np.mean(found, axis=0)
    assert covered > 0.92 and significant <= 0.125 and better <= 0.05


def test_forward_selection_among_many_terms_keeps_the_real_ones():
    slopes = np.append([3.0, 3, 3], np.zeros(97))
    result = regression(draw(np.random.default_rng(0), [1] * 30, slopes)[0], scheme="kfold")
    assert result.analysis.names == ["const", "x0", "x1", "x2"]


def test_among_many_columns_only_a_real_excess_is_an_extrapolation():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 40))
    x[-1, 7] = 12
    y = x.sum(axis=1)
    found = regression(dataset(x[:100], y[:100]), scheme="kfold").predictor.predict(dataset(x[100:], y[100:]))
    assert found.outside[-1, 7] and found.outside.any(axis=1).mean() < 0.15
