"""The tree grower, and Method=forest."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from nvclass.methods import forest, trees
from nvclass.methods.contract import Problem
from nvclass.methods.recipe import Recipe
from nvclass.methods.trees import growing, predict
from tests.support import blobs, probabilities


def problem_of(rows, classes, seed=0, columns=4):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)).astype(np.float32)
    signal = x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(size=rows) / 3
    return x, signal.argsort().argsort() * classes // rows if classes else signal


def grown(x, y, classes, count=30, **options):
    rng = np.random.default_rng(0)
    draws = trees.bootstrap(rng, count, np.ones(len(y)))
    return trees.grow(x, y, classes, draws, rng, **{"tries": 2} | options), draws


@pytest.mark.parametrize("classes", [0, 2, 7])
@pytest.mark.parametrize("rows", [300, 9000])
def test_a_tree_that_tries_every_column_is_scikit_learns(rows, classes):
    (x, y), (new, _) = problem_of(rows, classes), problem_of(200, classes, 1)
    x[:, 2] = x[:, 2].round(1)
    rng = np.random.default_rng(0)
    weights = rng.random((1, rows)) * (rng.random(rows) < 0.7)  # Uneven, so that no two cuts tie.
    ours = trees.grow(x, y, classes, weights, rng, tries=4, smallest_split=rows // 8)
    kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
    theirs = kind(min_samples_split=rows // 8, random_state=0).fit(x, y, weights[0])
    expected = theirs.predict_proba(new) if classes else theirs.predict(new)[:, None]
    np.testing.assert_allclose(trees.mean_leaves(ours.arrays, new), expected, atol=1e-12)
    np.testing.assert_allclose(ours.importance, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("classes", [0, 5])
def test_routes_and_parts_change_no_bit(monkeypatch, classes):
    x, y = problem_of(200, classes)
    answers = []
    for compiled, at_once in ((True, 500), (False, 10**5)):
        monkeypatch.setattr(predict, "_compiled_is_quicker", lambda *_, answer=compiled: answer)
        monkeypatch.setattr(growing, "ROWS_AT_ONCE", at_once)
        answers.append(trees.mean_leaves(grown(x, y, classes, smallest_split=6)[0].arrays, x[:50]))
    assert np.array_equal(*answers)


@pytest.mark.parametrize("classes", [0, 3])
def test_out_of_bag_answers_never_saw_their_row(classes):
    x, y = problem_of(60, classes)
    model, draws = grown(x, y, classes, count=5)
    answers = trees.out_of_bag(model.arrays, x, draws)
    assert np.isnan(answers[draws.all(axis=0)]).all()
    for row in np.flatnonzero(~draws.all(axis=0)):
        unseen = model.arrays | {"roots": model.arrays["roots"][draws[:, row] == 0]}
        assert np.array_equal(answers[row], trees.mean_leaves(unseen, x[[row]])[0])


def test_random_cuts_are_as_close_to_extra_trees_as_another_seed():
    (x, y), (new, _) = problem_of(150, 3), problem_of(200, 3, 1)
    ours = trees.grow(x, y, 3, np.ones((100, 150)), np.random.default_rng(0), tries=2, random_cuts=True)
    one, other = (ExtraTreesClassifier(random_state=s).fit(x, y).predict_proba(new) for s in (0, 1))
    assert np.abs(trees.mean_leaves(ours.arrays, new) - one).mean() < 1.15 * np.abs(other - one).mean()


def test_a_leaf_holds_only_its_own_classes():
    x, y = problem_of(2000, 200)
    arrays = grown(x.round(), y, 200, count=5)[0].arrays  # Equal rows make mixed leaves.
    assert 1000 < len(arrays["values"]) < 5 * 2000
    np.testing.assert_allclose(trees.mean_leaves(arrays, x).sum(axis=1), 1)


def test_rows_are_drawn_in_proportion_to_their_weights():
    draws = trees.bootstrap(np.random.default_rng(0), 4000, np.array([1.0, 0, 3, 4]))
    assert (draws.sum(axis=1) == 4).all()
    np.testing.assert_allclose(draws.mean(axis=0), [0.5, 0, 1.5, 2], atol=0.06)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("name", ["roots", "feature", "right", "leaf", "indptr", "indices", "outputs"])
def test_damaged_trees_are_refused(monkeypatch, compiled, name):
    monkeypatch.setattr(predict, "_compiled_is_quicker", lambda *_, answer=compiled: answer)
    x, y = problem_of(40, 3)
    arrays = grown(x, y, 3)[0].arrays
    with pytest.raises((ValueError, IndexError)):
        trees.mean_leaves(arrays | {name: arrays[name] + 10**6}, x)


def test_the_forest_is_as_close_to_scikit_learns_as_another_seed(run, table):
    (x, y), (new, truth) = blobs([50, 50, 50], 6), blobs([60, 60, 60], 6, seed=1)
    result = run(
        TYPE="1_2", Method="forest", PatternFile=table(x, y), TestVector=table(new, truth, "new.csv")
    )
    one, other = (RandomForestClassifier(200, random_state=s).fit(x, y).predict_proba(new) for s in (0, 1))
    assert np.abs(probabilities(result.json) - one).mean() < 1.25 * np.abs(other - one).mean()


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_a_response_in_any_units_is_predicted_as_well_as_by_scikit_learn(unit):
    (x, y), (new, truth) = problem_of(200, 0), problem_of(1000, 0, 1)
    problem = Problem(x.astype(float), (y + 1e6) * unit, np.ones(200, bool), 0, Recipe.of("forest"))
    ours = forest.predict(forest.fit([problem])[0].arrays, new).value / unit - 1e6
    theirs = RandomForestRegressor(50, random_state=0).fit(x, y).predict(new)
    assert np.std(ours - truth) < 1.05 * np.std(theirs - truth)
