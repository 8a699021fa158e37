"""What every method must do, for each target that it has."""

from dataclasses import replace

import numpy as np
import pytest

from nvclass.data import Feature
from nvclass.engine import study as studies
from nvclass.engine.crossval import cross_validate
from nvclass.engine.options import DecisionOptions, FoldOptions, TrainingOptions
from nvclass.engine.study import Study
from nvclass.engine.target import Classes, Response
from nvclass.execution.executor import Executor, Threads
from nvclass.methods import methods_for
from nvclass.methods.recipe import Recipe
from tests.support import blobs, probabilities

CASES = [(method, classes) for classes in (True, False) for method in methods_for(classes)]
every_target = pytest.mark.parametrize(("method", "classes"), CASES)
classifiers = pytest.mark.parametrize("method", methods_for(classes=True))


def response(x):
    return 10 + 3 * x[:, 0] - x[:, 2] + 0.3 * np.random.default_rng(1).normal(size=len(x))


def small_study(method, classes, **recipe):
    x, y = blobs((14, 12, 10), gap=2)
    target = Classes(np.unique(y, return_inverse=True)[1], 3) if classes else Response(response(x))
    x[3, 1] = np.nan
    return Study(x, tuple(map(Feature, "uvw")), target, [Recipe.of(method, trees=20, **recipe)])


def figures(output):
    return output.probability if hasattr(output, "probability") else output.value


@every_target
def test_batches_and_workers_change_nothing(method, classes, monkeypatch):
    study = small_study(method, classes, loops=3)
    folds = study.folds(FoldOptions("kfold", 5))
    batched = cross_validate(study, folds, Executor()).output
    monkeypatch.setattr(studies, "BLOCK_CELLS", 1)
    assert np.array_equal(figures(batched), figures(cross_validate(study, folds, Threads(2)).output))
    if classes:
        assert (batched.call == study.y).mean() > 0.6
    else:
        assert np.std(batched.value - study.y) < 0.7 * np.std(study.y)


@every_target
def test_held_out_rows_cannot_reach_their_fold(method, classes):
    study = small_study(method, classes, select="forward", transform="power")
    study = replace(study, training=TrainingOptions(2), decisions=DecisionOptions(calibrate=classes))
    folds = study.folds(FoldOptions("kfold", 3))
    row, *others = folds.test(0)
    x, y = study.x.copy(), study.y.copy()
    x[others] += 50
    y[folds.test(0)] = (y[folds.test(0)] + 1) % 3
    changed = replace(study, x=x, target=replace(study.target, y=y))
    before, after = (figures(cross_validate(one, folds, Executor()).output) for one in (study, changed))
    assert np.array_equal(before[row], after[row])


@every_target
def test_a_saved_model_predicts_the_same_alone_and_in_a_batch(run, table, method, classes):
    x, y = blobs([15, 15, 12], gap=2)
    y = y if classes else response(x)
    file = table(x, y, colour=np.resize(["red", "green", "blue", "red"], len(y)))
    keys = {"Method": method, "Trees": 20, "Loop": 3, "Transform": "power"}
    keys |= {"TYPE": "1_2", "Novelty": "Yes"} if classes else {"TYPE": "regress", "Folds": 2}
    trained = run(PatternFile=file, TestVector=file, ResNetFName="m.npz", **keys).json["predictions"]
    assert run(TYPE="1_1", NetworkFile="m.npz", TestVector=file).json["predictions"] == trained
    [alone] = run(TYPE="1_1", NetworkFile="m.npz", TestVector=table(x[:1], y[:1], colour=["red"])).json[
        "predictions"
    ]
    assert alone == {
        name: pytest.approx(v, rel=1e-9) if isinstance(v, float) else v for name, v in trained[0].items()
    }


@classifiers
def test_holding_one_out_is_a_row_of_leave_one_out(run, table, method):
    keys = {"PatternFile": table(*blobs([7, 6], gap=2)), "Method": method, "Loop": 3, "Trees": 20}
    every, one = run(TYPE="2_2", **keys).json, run(TYPE="2_1", NumberVector=9, **keys).json
    assert one["predictions"][0]["votes"] == every["predictions"][8]["votes"]
    np.testing.assert_allclose(probabilities(one)[0], probabilities(every)[8], atol=1e-9)


@classifiers
@pytest.mark.parametrize("sizes", [[6, 6, 1], [5, 1]])
def test_a_class_without_training_rows_is_never_called(run, table, method, sizes):
    result = run(TYPE="2_2", PatternFile=table(*blobs(sizes, gap=5)), Method=method, Trees=20).json
    assert result["predictions"][-1]["predicted"] != result["predictions"][-1]["true"]
    assert any("cannot get it right" in note for note in result["notes"])
