"""Partial least squares against scikit-learn's, and its own choice of the count."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from nvclass.methods import pls
from nvclass.methods.contract import Problem
from nvclass.methods.recipe import Recipe
from tests.support import blobs, probabilities


def spectra(rows, columns, peaks=4, noise=0.01, seed=0):
    """Overlapping peaks, and a response that depends on the height of each."""
    rng = np.random.default_rng(seed)
    shapes = np.exp(-(((np.linspace(0, 1, columns) - np.linspace(0.2, 0.8, peaks)[:, None]) / 0.2) ** 2))
    heights = rng.normal(size=(rows, peaks))
    x = 3 + heights @ shapes + noise * rng.normal(size=(rows, columns))
    return x, 50 + heights @ (-1.0) ** np.arange(peaks) + 0.05 * rng.normal(size=rows)


def fitted(x, y, rows, classes=0, groups=None, **keys):
    """On the first `rows` rows."""
    train = np.arange(len(y)) < rows
    blank = np.where(train, y, -1 if classes else 0)
    problem = Problem(x * train[:, None], blank, train, classes, Recipe.of("pls", **keys), groups=groups)
    return pls.fit([problem])[0]


@pytest.mark.parametrize(
    ("rows", "columns", "count"), [(200, 8, 1), (200, 8, 8), (40, 300, 3), (90, 100, 25)]
)
def test_a_response_agrees_with_scikit_learn(rows, columns, count):
    x, y = spectra(rows + 20, columns, noise=1e-4)
    theirs = PLSRegression(count, scale=False).fit(x[:rows], y[:rows]).predict(x[rows:])
    ours = pls.predict(fitted(x, y, rows, components=count).arrays, x[rows:]).value
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-8)


@pytest.mark.parametrize(("classes", "count"), [(2, 3), (4, 2), (4, 5)])
def test_classes_agree_with_a_discriminant_on_scikit_learns_scores(classes, count):
    x, _ = blobs([40] * classes, width=9)
    order = np.random.default_rng(0).permutation(len(x))
    x, y, priors = x[order], np.repeat(np.arange(classes), 40)[order], np.arange(1.0, classes + 1)
    reduced = PLSRegression(count, scale=False, tol=1e-28, max_iter=10_000).fit(
        x[:60], np.eye(classes)[y[:60]]
    )
    scores = reduced.transform(x)
    means = np.array([scores[:60][y[:60] == label].mean(axis=0) for label in range(classes)])
    pooled = np.cov((scores[:60] - means[y[:60]]).T, ddof=classes)
    odds = np.transpose([multivariate_normal(mean, pooled).pdf(scores[60:]) for mean in means]) * priors
    ours = pls.score(fitted(x, y, 60, classes, components=count, priors=tuple(priors)).arrays, x[60:])
    np.testing.assert_allclose(ours.probability, odds / odds.sum(axis=1, keepdims=True), atol=1e-8)


def test_each_set_of_training_rows_gets_its_own_model():
    x, y = spectra(50, 20)
    train = np.arange(50) % 3 != np.arange(3)[:, None]
    found = pls.decompose(x - 3, y[:, None], train, 5)
    ours = found.mean[..., None] + (found.scores * found.loadings).cumsum(axis=1)
    for fold, count in [(0, 1), (1, 3), (2, 5)]:
        theirs = PLSRegression(count, scale=False).fit(x[train[fold]], y[train[fold]]).predict(x)
        np.testing.assert_allclose(ours[fold, count - 1], theirs, rtol=0, atol=1e-8)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_components_beyond_the_rank_give_least_squares(unit):
    x, y = spectra(60, 3, noise=1)
    wider = np.column_stack([x, x @ [1, 2, 3], np.full(60, 0.1)]) * unit
    model = fitted(wider, y, 50, components=5)
    design = np.column_stack([np.ones(60), x])
    expected = design[50:] @ np.linalg.lstsq(design[:50], y[:50], rcond=None)[0]
    np.testing.assert_allclose(pls.predict(model.arrays, wider[50:]).value, expected, atol=1e-9)
    assert model.trace["components"] == 3


def test_the_chosen_count_is_near_the_true_one():
    x, y = spectra(400, 120, noise=0.05)
    model = fitted(x, y, 80)
    assert model.trace["components"] in (4, 5)
    assert np.std(pls.predict(model.arrays, x[80:]).value - y[80:]) < 0.1


def test_replicates_cannot_vouch_for_each_other():
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(20), 4)
    x, y = rng.normal(size=(20, 200))[groups] + 0.1 * rng.normal(size=(80, 200)), rng.normal(size=20)[groups]
    assert fitted(x, y, 80).trace["inner_rmse"].min() < 0.2 * y.std()
    assert fitted(x, y, 80, groups=groups).trace["inner_rmse"].min() > 0.9 * y.std()


def test_a_single_group_is_split_by_rows():
    x, y = spectra(60, 30)
    np.testing.assert_equal(fitted(x, y, 60, groups=np.zeros(60, int)).arrays, fitted(x, y, 60).arrays)


def test_wide_noise_gets_modest_probabilities():
    rng, y = np.random.default_rng(2), np.arange(240) % 2
    tables = rng.normal(size=(10, 240, 300))
    sureness = [pls.score(fitted(x, y, 40, 2).arrays, x[40:]).probability.max(axis=1) for x in tables]
    assert np.mean(sureness) < 0.62


def test_too_many_components_are_refused_with_the_limit(run, table):
    refused = run(TYPE="2_2", PatternFile=table(*blobs([10, 10])), Method="pls", Components=4)
    assert "Components is 4, but 20 rows of 3 inputs give at most 3" in refused.stderr


@pytest.mark.parametrize("scaling", [True, False])
def test_leave_one_out_agrees_with_scikit_learn(run, table, scaling):
    x, y = spectra(30, 40)
    x[7, 3] += 1e4
    keys = {"Method": "pls", "Components": 4, "Validation": "loo", "Scaling": scaling}
    result = run(TYPE="regress", PatternFile=table(x, response=y), **keys).json
    theirs = cross_val_predict(PLSRegression(4, scale=scaling), x, y, cv=LeaveOneOut())
    assert result["regression"]["cv_rmse"] == pytest.approx(np.sqrt(np.mean((theirs - y) ** 2)), rel=1e-9)


def test_leave_one_out_of_classes_equals_refitting(run, table, monkeypatch):
    file = table(*blobs([9, 8, 4], width=5), colour=np.resize(["red", "green", "blue", "red"], 21))
    keys = {"TYPE": "2_2", "PatternFile": file, "Method": "pls", "Components": 3, "Priors": "equal"}
    shared = probabilities(run(**keys).json)
    monkeypatch.setattr(pls._LeaveOneOut, "without", lambda *_: None)
    np.testing.assert_allclose(shared, probabilities(run(**keys).json), atol=1e-9)
