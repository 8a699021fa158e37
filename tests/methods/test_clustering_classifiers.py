"""The two classifiers that cluster."""

import numpy as np
from scipy.stats import multivariate_normal

from tests.support import PATTERNS, blobs, probabilities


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
