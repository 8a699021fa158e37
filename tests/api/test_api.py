import json
import os
import pickle
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import nvclass
from nvclass.estimators import (
    Classifier,
    MixtureClusterer,
    Regressor,
    TwoStepClusterer,
    VotingNetworkClassifier,
)
from nvclass.execution.executor import allowed_cores
from nvclass.methods import methods_for
from tests.support import PATTERNS, ROOT, blobs, probabilities

IRIS = PATTERNS / "iris.csv"


def test_run_returns_what_the_json_shows(run, tmp_path):
    printed = run(TYPE="2_2", PatternFile=IRIS, Method="lda|qda", Folds=3).json
    assert nvclass.run("job.inp") | {"timing": None} == printed | {"timing": None}
    (tmp_path / "job.report.txt").unlink()
    from_mapping = nvclass.run({"TYPE": "2_2", "PatternFile": IRIS, "Method": "lda|qda"}, Folds=3)
    assert from_mapping["predictions"] == printed["predictions"]
    assert [path.name for path in tmp_path.iterdir()] == ["job.inp"]
    with pytest.raises(nvclass.InputError, match="Did you mean Loop"):
        nvclass.run("job.inp", Lopo=3)


def test_the_estimator_the_model_and_the_settings_file_agree(run):
    keys = {"Loop": 3, "Seed": 4, "NetStructure": "[4,5,3]"}
    expected = probabilities(run(TYPE="1_2", PatternFile=IRIS, TestVector=IRIS, ResNetFName="m", **keys).json)
    frame, model = pd.read_csv(IRIS, comment="#"), nvclass.load_model("m")
    x = frame[model.features]
    for vectors in IRIS, frame.iloc[:, ::-1], x.to_numpy():
        np.testing.assert_array_equal(model.predict_proba(vectors), expected)
    estimator = VotingNetworkClassifier(5, loops=3, random_state=4).fit(x, frame["class"])
    np.testing.assert_allclose(estimator.predict_proba(x), expected, atol=1e-10)
    assert estimator.predict(x).tolist() == model.predict(x).tolist()


def test_a_frame_gives_its_files_result_which_prints_briefly_and_pickles():
    frame, keys = pd.read_csv(IRIS, comment="#"), {"Method": "lda", "TYPE": "2_2"}
    result = nvclass.run(PatternFile=frame, **keys)
    assert result["predictions"] == nvclass.run(PatternFile=IRIS, **keys)["predictions"]
    assert repr(result).startswith("3 of 150 wrong")
    assert len(repr(result)) < 1000
    assert (result.predictions["predicted"] != frame["class"]).sum() == 3
    assert pickle.loads(pickle.dumps(result)) == json.loads(json.dumps(result))
    assert "Confusion matrix" in result._repr_html_()
    tested = nvclass.run(keys, TYPE="1_2", PatternFile=frame[::2], TestVector=frame[1::2].iloc[:, ::-1])
    assert len(tested.predictions) == 75 > 20 * tested["errors"]


HOST = """
import sys, warnings, threadpoolctl, nvclass, nvclass.api

def threads():
    return {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

def spy(*arguments, real=nvclass.api.run_job, **keywords):
    finished = real(*arguments, **keywords)
    import scipy.linalg
    print(threads())
    return finished

nvclass.api.run_job = spy
nvclass.run(TYPE="1_2", PatternFile=sys.argv[1], Method="lda")
filters = list(warnings.filters)
nvclass.run(TYPE="1_2", PatternFile=sys.argv[1], Method="logistic")
print(threads(), filters == warnings.filters)
"""


def test_a_run_limits_every_blas_and_leaves_its_host_as_it_was():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", HOST, IRIS], env=environment, text=True)
    assert printed.splitlines() == ["{1}", "{1}", f"{ {min(2, allowed_cores())} } True"]


@pytest.mark.parametrize(
    "kind", [Classifier, Regressor, VotingNetworkClassifier, MixtureClusterer, TwoStepClusterer]
)
def test_scikit_learns_checks(kind):
    results = check_estimator(
        kind(n_clusters=3, covariance="EII") if kind is MixtureClusterer else kind(), on_skip=None
    )
    assert sum(result["status"] == "passed" for result in results) > 35


@pytest.mark.parametrize(("method", "classes"), [(m, c) for c in (True, False) for m in methods_for(c)])
def test_the_estimators_give_the_commands_answers_and_save_its_model(run, method, classes):
    x, y = blobs([16, 14, 12], gap=2)
    frame = pd.DataFrame(x.round(6), columns=list("uvw")).assign(
        site=np.resize(["n", "s", None, "e", "s"], 42)
    )
    frame.loc[4, "v"] = np.nan
    y = pd.Series(
        np.searchsorted(["a", "b", "c"], y) + 9 if classes else x @ [2, 0, 1] + x[:, 1] ** 2, name="y"
    )
    frame.assign(y=y).to_csv("t.csv", index=False)
    keys = {"TYPE": "1_2"} if classes else {"TYPE": "regress", "Folds": 2}
    expected = run(PatternFile="t.csv", TestVector="t.csv", Method=method, Trees=20, Seed=3, **keys).json
    fitted = (Classifier if classes else Regressor)(method, trees=20, random_state=3).fit(frame, y)
    fitted.save("m.npz")
    for result in expected, run(TYPE="1_1", NetworkFile="m.npz", TestVector="t.csv").json:
        answers = [row["predicted"] for row in result["predictions"]]
        assert fitted.predict(frame).tolist() == (
            list(map(int, answers)) if classes else pytest.approx(answers)
        )
        if classes:
            np.testing.assert_allclose(fitted.predict_proba(frame), probabilities(result), atol=1e-9)


def test_an_estimators_errors_name_its_parameters():
    x, y = blobs([10, 10])
    for estimator, message in (
        (Classifier(loops=2), "^loops cannot be '2'"),
        (Classifier(Eta=0.1), "Did you mean eta"),
        (Classifier("lda", priors=[1, 2, 3]), "^priors lists 3 shares"),
        (Classifier("polynomial"), "cannot predict classes"),
        (VotingNetworkClassifier(hidden=0), "^hidden cannot be"),
    ):
        with pytest.raises(ValueError, match=message):
            estimator.fit(x, y)


def test_pipelines_and_grid_searches():
    x, y = blobs([40, 40, 40], gap=6)
    for estimator, name, values, scoring in (
        (VotingNetworkClassifier(), "eta", [1e-9, 0.1], None),
        (Classifier("logistic", transform="power"), "cost", [1e-9, 1], "neg_log_loss"),
        (MixtureClusterer(), "n_clusters", [1, 3], None),
        (TwoStepClusterer(), "n_clusters", [2, 3], "adjusted_rand_score"),
    ):
        grid = {f"{type(estimator).__name__.lower()}__{name}": values}
        folds = [(np.arange(0, 120, 2), np.arange(1, 120, 2))]
        search = GridSearchCV(make_pipeline(StandardScaler(), estimator), grid, scoring=scoring, cv=folds)
        assert list(search.fit(x, y).best_params_.values()) == values[1:]


def test_two_step_takes_a_frame_with_categories():
    x, y = blobs([50, 30], 2, gap=3)
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "site": y})
    fitted = TwoStepClusterer().fit(frame)
    assert fitted.labels_.tolist() == fitted.predict(frame).tolist() == [0] * 50 + [1] * 30


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    for name in "configs", "patterns":
        shutil.copytree(ROOT / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "['setosa']" in capsys.readouterr().out


def test_parameters_follow_the_labels_as_given():
    x, y = blobs([30, 30], gap=0.5)
    numbered = Classifier("lda", priors=[0.999, 0.001]).fit(x, np.where(y == "a", "2", "10"))
    assert set(numbered.predict(x)) == {numbered.classes_[0]} == {"10"}
    groups = [None, *map(str, np.arange(59) // 2)]
    assert (
        Classifier("lda", positive=True, sensitivity=0.95).fit(x, y == "b", groups).predict(x)[30:].mean()
        > 0.9
    )
