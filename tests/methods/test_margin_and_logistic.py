import sys
import tracemalloc
import warnings

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from nvclass.methods import load_method, logistic, margin
from nvclass.methods.contract import Problem
from nvclass.methods.margin import boundaries, smo
from nvclass.methods.margin.kernel_rows import Points
from nvclass.methods.margin.training import Training, solve
from nvclass.methods.recipe import Recipe
from tests.support import PATTERNS, blobs, probabilities

MIDGES = {"PatternFile": PATTERNS / "midges.csv", "Method": "margin", "Cost": "hard", "Scaling": "No"}


def test_the_midges_have_the_exact_solution(run):
    result = run(TYPE="1_2", TestVector=PATTERNS / "midges_unknown.csv", **MIDGES)
    boundary, calls = result.json["boundary"], result.json["predictions"]
    assert [*boundary["weights"], boundary["intercept"]] == pytest.approx(
        [-300 / 19, 700 / 57, -145 / 57], rel=1e-9
    )
    assert boundary["margin"] == pytest.approx(0.0999846, abs=1e-7)
    assert boundary["support_rows"] == [1, 5, 15]
    assert [(call["predicted"], call["inside_margin"]) for call in calls] == [
        ("Af", True),
        ("Af", True),
        ("Apf", True),
    ]
    assert [call["distance"] for call in calls] == pytest.approx([0.0009, 0.0079, 0.0202], abs=5e-5)
    assert "wing = 1.285714 antenna + 0.207143" in result.report
    assert run(TYPE="2_2", **MIDGES).json["errors"] == 0


def test_overlapping_classes_have_no_hard_margin(run, table):
    result = run(TYPE="1_2", PatternFile=table(*blobs([30, 30], gap=0.5)), Method="margin", Cost="hard")
    assert result.status == 2
    assert "line 4: No separating plane exists" in result.stderr


def test_a_candidate_that_cannot_be_trained_does_not_stop_the_others(run, table):
    file = table(*blobs([15, 15], gap=0.2))
    result = run(TYPE="2_2", PatternFile=file, Method="margin", Cost="hard|1", Folds=3).json
    assert [candidate["errors"] for candidate in result["candidates"]] == [None, result["errors"]]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("sizes", [[30, 25], [20, 25, 20, 15]])
def test_soft_margins_agree_with_scikit_learn(run, table, kernel, sizes):
    x, y = blobs(sizes, 4, gap=2.5)
    x, file = x * 3 + 7, table(x * 3 + 7, y)
    keys = {"Method": "margin", "Kernel": kernel, "Cost": 0.5, "Gamma": 0.02, "Scaling": "No"}
    result = run(TYPE="1_2", PatternFile=file, TestVector=file, **keys).json
    reference = SVC(C=0.5, kernel=kernel, gamma=0.02, tol=1e-6).fit(x, y)
    assert [row["predicted"] for row in result["predictions"]] == reference.predict(x).tolist()
    if len(sizes) == 2:
        found = probabilities(result).clip(1e-9)
        np.testing.assert_allclose(
            np.log(found[:, 1] / found[:, 0]).clip(-8, 8) / 2,
            reference.decision_function(x).clip(-4, 4),
            atol=0.01,
        )


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_hard_margin_for_three_classes_has_no_row_inside(run, kernel):
    file = PATTERNS / "wine.csv"
    result = run(
        TYPE="1_2", PatternFile=file, TestVector=file, Method="margin", Cost="hard", Kernel=kernel
    ).json
    assert all(row["predicted"] == row["true"] for row in result["predictions"])
    assert not any(row["inside_margin"] for row in result["predictions"])


def problem_of(method, x, y, train=None, **keys):
    train = np.ones(len(y), bool) if train is None else train
    return Problem(x * train[:, None], np.where(train, y, -1), train, y.max() + 1, Recipe.of(method, **keys))


def overlapping(rows, columns, classes):
    rng = np.random.default_rng(0)
    y = np.append(
        np.arange(2 * classes) % classes, rng.integers(classes + 1, size=rows - 2 * classes) % classes
    )
    return rng.normal(size=(rows, columns)) + 2 * rng.normal(size=(classes, columns))[y] / columns**0.5, y


@pytest.mark.parametrize(
    ("rows", "columns", "gamma", "cost"),
    [(1500, 5, 0.3, 30), (700, 7, 0, 0.05), (150, 90, 0.01, 5), (150, 90, 0, 1),
     (600, 4, 0, 1000), (2000, 6, 0, 1)],
    ids=["shrinking", "plane", "wide", "wide plane", "hand-over", "interior"],
)  # fmt: skip
def test_each_route_to_a_margin_reaches_the_optimum(rows, columns, gamma, cost):
    data = Training.of(problem_of("margin", *overlapping(rows, columns, 2)))
    z, signs, costs = data.z, data.members(data.pairs[0])[1], cost * np.resize([1.0, 2.0], rows)
    found = solve(data, costs, gamma, 1e-6)
    duals, kernel = found.duals.sum(axis=0), rbf_kernel(z, gamma=gamma) if gamma else z @ z.T
    values = (kernel @ duals if gamma else z @ found.slopes[0]) + found.intercept[0]
    assert found.converged
    assert abs(duals.sum()) < 1e-6 * cost
    assert ((duals * signs >= 0) & (duals * signs <= costs * (1 + 1e-9))).all()
    square = duals @ kernel @ duals
    primal, dual = square / 2 + costs @ np.maximum(0, 1 - signs * values), duals @ signs - square / 2
    assert primal == pytest.approx(dual, rel=1e-5)  # They meet at the optimum only.


def test_a_cache_of_two_rows_changes_no_dual():
    x, y = overlapping(300, 4, 2)
    found = []
    for slots in (2, 300):
        state = smo.Duals(np.zeros(300), y - 1.0, y * 1.0, 2.0 * y - 1)
        assert smo._solve(Points.of(x, 0.5), state, 1e-3, 1e12, np.empty(slots * 300))
        found.append(state.value)
    np.testing.assert_allclose(*found, atol=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_class_scores_its_worst_pair_in_scikit_learn(monkeypatch, kernel):
    monkeypatch.setattr(boundaries, "CELLS_AT_ONCE", 1)
    x, y = overlapping(150, 4, 7)
    problem = problem_of("margin", x, y, y != 2, kernel=kernel, gamma=0.3, priors="equal")
    arrays = margin.fit([problem])[0].arrays
    scores = margin.score(arrays, x)
    reference = SVC(
        kernel=kernel, gamma=0.3, tol=1e-7, class_weight="balanced", decision_function_shape="ovo"
    )
    values = reference.fit(x[y != 2], y[y != 2]).decision_function(x)
    toward = np.full((150, 7, 7), np.inf)
    first, second = arrays["pairs"].T
    toward[:, first, second], toward[:, second, first], toward[:, 2] = values, -values, -np.inf
    np.testing.assert_allclose(scores.probability, softmax(toward.min(axis=2), axis=1), atol=3e-3)
    nearest = np.abs(values[np.arange(150), scores.extras["plane"]])
    np.testing.assert_allclose(np.abs(scores.extras["margin_value"]), nearest, atol=0.02)
    assert (arrays["pairs"][scores.extras["plane"]] == scores.call[:, None]).any(axis=1).all()


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_many_classes_need_no_cell_for_each_row_and_pair(kernel):
    x, y = overlapping(2000, 3, 100)
    problem = problem_of("margin", x, y, np.arange(2000) < 300, kernel=kernel)
    margin.fit([problem_of("margin", x[:200], y[:200] % 2, kernel=kernel)])  # Compiling takes memory too.
    tracemalloc.start()
    margin.score(margin.fit([problem])[0].arrays, x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * 8 * 2000 * 4950


@pytest.mark.parametrize("priors", ["data", "equal"])
@pytest.mark.parametrize(
    ("rows", "columns", "classes"),
    [(60, 3, 2), (60, 3, 3), (5000, 4, 3), (400, 5, 20), (200, 100, 2), (30, 150, 2), (40, 120, 4)],
)
def test_logistic_regression_agrees_with_scikit_learn(rows, columns, classes, priors):
    x, y = overlapping(rows + 50, columns, classes)
    x = x * np.resize([1, 5, 0.2], columns) + 3
    arrays = logistic.fit([problem_of("logistic", x[:rows], y[:rows], cost=0.3, priors=priors)])[0].arrays
    weight = "balanced" if priors == "equal" else None
    reference = LogisticRegression(C=0.3, tol=1e-12, solver="newton-cholesky", class_weight=weight)
    expected = reference.fit(x[:rows], y[:rows]).predict_proba(x)
    np.testing.assert_allclose(logistic.score(arrays, x).probability, expected, atol=1e-6, rtol=0)


def test_logistic_regression_converges_on_smooth_spectra_with_little_penalty():
    x, y = overlapping(120, 100, 3)
    x = x.cumsum(axis=1).cumsum(axis=1)
    fitted = logistic.fit([problem_of("logistic", x, y, cost=100.0)])[0]
    residuals = logistic.score(fitted.arrays, x).probability - np.eye(3)[y]
    np.testing.assert_allclose(x.T @ residuals, -fitted.arrays["weights"] / 100, atol=1e-5)
    assert not fitted.notes


@pytest.mark.parametrize("shape", [(40, 3, 3), (60, 45, 3), (12, 90, 2), (4100, 2, 2)])
def test_a_logistic_fit_is_the_same_in_any_batch(shape):
    x, y = overlapping(*shape)
    y[-1] = shape[2]  # A class that one fold lacks.
    costs, rows = (1e-3, 1.0, 1e7, 5.0), np.arange(len(y))[::-1]
    problems = [problem_of("logistic", x, y, rows != i, cost=cost) for i, cost in enumerate(costs)]
    for problem, together in zip(problems, logistic.fit(problems), strict=True):
        np.testing.assert_equal(logistic.fit([problem])[0].arrays, together.arrays)


@pytest.mark.parametrize("method", ["logistic", "margin", "forest"])
def test_a_fit_leaves_the_warning_filters_alone_and_needs_no_scikit_learn(monkeypatch, method):
    problem = problem_of(method, *overlapping(40, 3, 3))
    load_method(method).fit([problem])  # Libraries may add filters of their own as they load.
    for name in [name for name in sys.modules if name.startswith("sklearn")]:
        monkeypatch.setitem(sys.modules, name, None)
    warnings.resetwarnings()
    load_method(method).fit([problem])
    assert warnings.filters == []


@pytest.mark.parametrize("method", ["lda", "logistic", "margin"])
def test_the_boundary_in_the_files_units_gives_the_calls(run, table, method):
    x, y = blobs([25, 25], 4)
    x = x * [1, 1000, 0.001, 5] + [3, -2000, 1, 0]
    file = table(x, y)
    result = run(
        TYPE="1_2", PatternFile=file, TestVector=file, Method=method, Select="forward", MaxFeatures=3
    ).json
    values = x @ result["boundary"]["weights"] + result["boundary"]["intercept"]
    assert np.where(values > 0, "b", "a").tolist() == [row["predicted"] for row in result["predictions"]]
    assert result["boundary"]["weights"].count(0) == 1
