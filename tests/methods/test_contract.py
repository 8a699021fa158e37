"""What every method must do."""

from dataclasses import replace

import numpy as np
import pytest

from nvclass.data import Feature
from nvclass.engine import study as studies
from nvclass.engine.crossval import cross_validate
from nvclass.engine.options import DecisionOptions, FoldOptions
from nvclass.engine.study import Study
from nvclass.engine.target import Classes
from nvclass.execution.executor import Executor, Threads
from nvclass.methods import methods_for
from nvclass.methods.recipe import Recipe
from tests.support import blobs, probabilities

pytestmark = pytest.mark.parametrize("method", methods_for(classes=True))


def small_study(method, sizes=(14, 12, 10), **recipe):
    x, y = blobs(sizes, gap=2)
    x[3, 1] = np.nan
    features, recipes = tuple(map(Feature, "uvw")), [Recipe.of(method=method, trees=20, **recipe)]
    return Study(x, features, Classes(np.unique(y, return_inverse=True)[1], len(sizes)), recipes)


def test_batches_and_workers_change_nothing(method, monkeypatch):
    study = small_study(method, loops=3)
    folds = study.folds(FoldOptions("kfold", 5))
    batched = cross_validate(study, folds, Executor()).output
    monkeypatch.setattr(studies, "BLOCK_CELLS", 1)
    apart = cross_validate(study, folds, Threads(2)).output
    assert np.array_equal(batched.probability, apart.probability)
    assert np.array_equal(batched.votes, apart.votes)
    assert (batched.call == study.y).mean() > 0.6


def test_held_out_rows_cannot_reach_their_fold(method):
    study = replace(small_study(method, select="forward", transform="power"), decisions=DecisionOptions(True))
    folds = study.folds(FoldOptions("kfold", 3))
    row, *others = folds.test(0)
    x, y = study.x.copy(), study.y.copy()
    x[others] += 50
    y[folds.test(0)] = (y[folds.test(0)] + 1) % 3
    before, after = (
        cross_validate(s, folds, Executor()).output
        for s in (study, replace(study, x=x, target=Classes(y, 3)))
    )
    assert np.array_equal(before.probability[row], after.probability[row])


def test_a_saved_model_predicts_the_same_alone_and_in_a_batch(run, table, method):
    x, y = blobs([15, 15, 12], gap=2)
    file = table(x, y, colour=np.resize(["red", "green", "blue", "red"], len(y)))
    keys = {"Method": method, "Trees": 20, "Loop": 3, "Novelty": "Yes", "Transform": "power"}
    trained = run(TYPE="1_2", PatternFile=file, TestVector=file, ResNetFName="m.npz", **keys).json
    assert run(TYPE="1_1", NetworkFile="m.npz", TestVector=file).json["predictions"] == trained["predictions"]
    alone = run(TYPE="1_1", NetworkFile="m.npz", TestVector=table(x[:1], y[:1], colour=["red"])).json
    assert alone["predictions"] == trained["predictions"][:1]


def test_holding_one_out_is_a_row_of_leave_one_out(run, table, method):
    keys = {"PatternFile": table(*blobs([7, 6], gap=2)), "Method": method, "Loop": 3, "Trees": 20}
    every, one = run(TYPE="2_2", **keys).json, run(TYPE="2_1", NumberVector=9, **keys).json
    assert one["predictions"][0]["votes"] == every["predictions"][8]["votes"]
    np.testing.assert_allclose(probabilities(one)[0], probabilities(every)[8], atol=1e-9)


@pytest.mark.parametrize("sizes", [[6, 6, 1], [5, 1]])
def test_a_class_without_training_rows_is_never_called(run, table, method, sizes):
    result = run(TYPE="2_2", PatternFile=table(*blobs(sizes, gap=5)), Method=method, Trees=20).json
    assert result["predictions"][-1]["predicted"] != result["predictions"][-1]["true"]
    assert any("leave-one-out cannot get it right" in note for note in result["notes"])
