"""The numerical parts of Method=auto, against NumPy and scikit-learn."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel

from nvclass.methods.auto import kernels, linear
from nvclass.methods.auto.compiled import cholesky, logistic, stacking
from nvclass.methods.auto.curves import find_curve
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.sample import Sample


def sample(x, y):
    return Sample.of(Inputs(x, x), y, y.dtype != float)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 7, 8, 9, 13, 42])
def test_ridge_systems_of_every_padding_are_solved(size):
    x, targets = np.hsplit(np.random.default_rng(size).normal(size=(size, size + 2)), [size])
    matrix = x @ x.T
    expected = np.linalg.solve(matrix + 0.3 * np.eye(size), targets)
    for precision, tolerance in ((np.float64, 1e-10), (np.float32, 1e-3)):
        solved = cholesky.solve(matrix.astype(precision), np.array([0.3]), targets.copy())
        np.testing.assert_allclose(solved[0], expected, atol=tolerance)
    cholesky.whiten(stack := matrix[None].copy(), 0.3)
    np.testing.assert_allclose(
        stack[0], np.linalg.inv(np.linalg.cholesky(matrix + 0.3 * np.eye(size))), atol=1e-10
    )


@pytest.mark.parametrize("centres", [200, 60], ids=["exact", "fewer centres than rows"])
def test_the_gaussian_member_is_kernel_ridge_regression(monkeypatch, centres):
    monkeypatch.setattr(kernels, "MOST_CENTRES", centres)
    rng = np.random.default_rng(0)
    x, new = rng.uniform(-1, 1, (2, 200, 2))
    y = np.sin(3 * x[:, 0]) + rng.normal(0, 0.1, 200)
    model = kernels.fit_gaussian(sample(x, y), np.array([[2, 0.002]]), rng, True)
    gram, cross = (rbf_kernel(rows, x, gamma=1 / (2 * x.var(axis=0).sum())) + 1 for rows in (x, new))
    expected = KernelRidge(0.002, kernel="precomputed").fit(gram, y - y.mean()).predict(cross)
    answers = kernels.evidence(model, Inputs(new, new))[0, :, 0]
    np.testing.assert_allclose(answers, expected, atol=1e-8 if centres == 200 else 0.01)


@pytest.mark.parametrize("width", [4, 90])
def test_the_linear_member_is_ridge_regression(width):
    x = np.random.default_rng(1).normal(size=(30, width))
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), x[:, 0] - x[:, 1] ** 2
    model = linear.fit(sample(x, y), np.array([[0.1]]))
    np.testing.assert_allclose(model["weights"][0, :, 0], Ridge(0.1 * 30).fit(x, y).coef_, atol=1e-10)


def test_for_classes_it_is_the_linear_discriminant():
    y = np.arange(90) % 3
    x = np.random.default_rng(2).normal(size=(90, 3)) + np.eye(3)[y]
    calls = linear.evidence(linear.fit(sample(x, y), np.array([[1e-9]])), Inputs(x, x))[0].argmax(axis=1)
    assert (calls == LinearDiscriminantAnalysis().fit(x, y).predict(x)).all()


def test_the_logistic_path_ends_near_scikit_learns_fit():
    y = np.arange(150) % 3
    x = np.random.default_rng(3).normal(size=(150, 5)) + np.eye(5)[y]
    arguments = x.T.copy(), 0.1 * x.T @ x, np.zeros((3, 150)), np.eye(3)[y].T.copy(), np.array([20.0, 2.0])
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(x, y).predict_proba(x)
    np.testing.assert_allclose(softmax(x @ logistic.fit_path(*arguments)[1].T, axis=1), expected, atol=0.02)


def test_the_weights_of_two_classes_are_logistic_regression():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(400, 3))
    y = (x @ [1, 0.5, 0] + rng.logistic(size=400) > 0).astype(int)
    terms = np.ascontiguousarray(x.T[:, None, :] * np.array([[0], [1]]))
    weights, _ = stacking.fit_weights(
        terms, np.zeros((2, 400)), np.eye(2)[y].T.copy(), np.zeros(3), np.full(3, 4.0)
    )
    expected = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-8).fit(x, y).coef_[0]
    np.testing.assert_allclose(weights, expected, atol=0.02)


def test_a_curve_is_found_between_other_columns_and_not_in_noise():
    rng, numeric = np.random.default_rng(5), np.ones(45, bool)
    x = rng.normal(size=(50, 45))
    assert find_curve(x, numeric) is None
    x[:, 2:42] = 5 * rng.normal(size=(50, 1)) + x[:, 2:42].cumsum(axis=1)
    assert find_curve(x, numeric).tolist() == list(range(2, 42))
