"""Method=auto, and the two classifiers that cluster."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

from tests.support import PATTERNS, blobs, probabilities


def rings(rows, seed, noise_columns=0):
    """No plane separates these two classes."""
    x = np.random.default_rng(seed).normal(size=(rows, 2 + noise_columns))
    return x, np.where(np.hypot(x[:, 0], x[:, 1]) < 1.18, "inner", "outer")


def test_auto_beats_a_forest_on_a_curved_boundary_among_noise(run, table):
    (x, y), (new, truth) = rings(200, 0, 8), rings(1000, 1, 8)
    result = run(TYPE="1_2", Method="auto", PatternFile=table(x, y), TestVector=table(new, truth, "new.csv"))
    forest = RandomForestClassifier(random_state=0).fit(x, y)
    assert result.json["error_rate"] < 1 - forest.score(new, truth)
    assert log_loss(truth, probabilities(result.json)) < log_loss(truth, forest.predict_proba(new))
    assert "What was combined" in result.report


def test_auto_finds_nothing_in_noise(run, table):
    tables = (table(*blobs([30, 30], 10, gap=0, seed=seed)) for seed in range(8))
    errors = [run(TYPE="2_2", Method="auto", Folds=3, PatternFile=name).json["error_rate"] for name in tables]
    assert np.mean(errors) == pytest.approx(0.5, abs=0.06)


def test_one_gaussian_a_class_is_bayes_rule(run, table):
    x, y = blobs([30, 50], 2)
    keys = {"Method": "mixture", "Clusters": 1, "Covariance": "VVV"}
    result = run(TYPE="1_2", PatternFile=table(x, y), TestVector="table.csv", **keys).json
    joint = np.column_stack(
        [
            len(p) * multivariate_normal(p.mean(axis=0), np.cov(p.T, bias=True)).pdf(x)
            for p in (x[:30], x[30:])
        ]
    )
    np.testing.assert_allclose(probabilities(result), joint / joint.sum(axis=1, keepdims=True), atol=1e-6)


def test_a_mixture_follows_a_class_that_lies_in_two_places(run, table):
    x = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[4, 4], [-4, -4], [4, -4], [0, 0]], 30, 0)
    result = run(TYPE="2_2", Method="mixture", Folds=5, PatternFile=table(x, np.repeat(list("aaab"), 30)))
    assert result.json["errors"] <= 3


def test_the_hierarchy_splits_setosa_off_first(run):
    result = run(TYPE="2_2", Method="hierarchy", Folds=5, PatternFile=PATTERNS / "iris.csv")
    tree = result.report.split("The hierarchy")[1]
    assert tree.index("setosa") < min(tree.index("versicolor"), tree.index("virginica"))
    assert result.json["error_rate"] < 0.1
