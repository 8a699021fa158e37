"""Reasons, similar rows, suspects, thresholds and the learning curve."""

import zipfile

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from tests.support import blobs


def one_decides(rows, width, seed=0):
    x = np.random.default_rng(seed).normal(size=(rows, width))
    x[:, 2] += np.where(np.arange(rows) % 2, 2.5, -2.5)
    return x, np.where(np.arange(rows) % 2, "b", "a")


@pytest.mark.parametrize("method", ["network", "lda", "forest", "auto"])
def test_the_deciding_feature_leads(run, table, method):
    files = {
        "PatternFile": table(*one_decides(120, 6)),
        "TestVector": table(*one_decides(60, 6, 1), "new.csv"),
    }
    rows = run(TYPE="1_2", Method=method, Explain="Yes", **files).json["predictions"]
    assert (
        np.mean([row["reasons"][0]["feature"] == "f3" and row["reasons"][0]["effect"] > 0 for row in rows])
        >= 0.9
    )


@pytest.mark.parametrize(("method", "sizes", "width"), [("lda", [50, 15], 4), ("logistic", [20, 20, 20], 70)])
def test_a_linear_methods_effects_add_up_to_the_held_out_log_odds(run, table, method, sizes, width):
    x, y = blobs(sizes, width, gap=1)
    file = table(x, y, colour=np.resize(["red", "green", "blue"], len(y)))
    for row in run(TYPE="2_2", PatternFile=file, Method=method, Explain="Yes", Folds=3, Cost=0.1).json[
        "predictions"
    ]:
        effects = [reason["effect"] for reason in row["reasons"]]
        odds = np.log(row["probability"][row["predicted"]] / row["probability"][row["rival"]])
        assert sum(effects) == pytest.approx(odds, abs=1e-5)
        assert np.abs(effects).tolist() == sorted(np.abs(effects), reverse=True)


def test_training_rows_are_saved_only_with_explain_and_predict_names_the_nearest(run, cli, table, tmp_path):
    (x, y), new = blobs([20, 20]), blobs([3, 3], seed=1)[0]
    for name in "Yes", "No":
        run(TYPE="1_2", PatternFile=table(x, y), Method="lda", Explain=name, ResNetFName=name)
        with zipfile.ZipFile(tmp_path / name) as archive:
            assert any(x[5, 1].tobytes() in archive.read(part) for part in archive.namelist()) == (
                name == "Yes"
            )
    file, scaler = table(new, name="new.csv"), StandardScaler().fit(x)
    expected = (
        NearestNeighbors(n_neighbors=3).fit(scaler.transform(x)).kneighbors(scaler.transform(new))[1] + 1
    )
    rows = run(TYPE="1_1", NetworkFile="Yes", TestVector=file).json["predictions"]
    assert [[one["row"] for one in row["nearest"]] for row in rows] == expected.tolist()
    assert cli("predict", "Yes", file).stdout.splitlines()[0].endswith("reasons,nearest")
    assert cli("predict", "No", file, "--set", "Explain=Yes").stdout.splitlines()[0].endswith("reasons")


def test_flipped_labels_are_the_first_suspects(run, table):
    x, y = blobs([50, 50], gap=2.5)
    flipped = [np.argmax(x[:, 0] - x[:, 1]), np.argmin(x[:, 0] - x[:, 1])]
    y[flipped] = y[flipped][::-1]
    suspects = run(TYPE="2_2", PatternFile=table(x, y), Method="lda").json["suspects"]
    assert {(one["row"] - 1, one["suggested"]) for one in suspects[:2]} == set(
        zip(flipped, "ab", strict=True)
    )


def test_the_threshold_is_saved_and_catches_its_share_of_new_positives(run, table):
    keys = {
        "PatternFile": table(*blobs([1200, 800], gap=1)),
        "Method": "lda",
        "Positive": "b",
        "Sensitivity": 0.9,
    }
    held_out = run(TYPE="2_2", Folds=5, ResNetFName="m", **keys).json["detection"]
    assert [one["sensitivity"] for one in held_out["others"]] == pytest.approx(
        [0.5, 0.8, 0.9, 0.95, 0.99], abs=0.04
    )
    new = run(
        TYPE="1_1", NetworkFile="m", TestVector=table(*blobs([900, 900], gap=1, seed=1), "new.csv")
    ).json
    assert new["per_class"]["b"]["recall"]["value"] == pytest.approx(0.9, abs=0.03)
    assert new["per_class"]["a"]["recall"]["value"] == pytest.approx(held_out["specificity"], abs=0.08)
    assert "Give one of 'a', 'b'" in run(TYPE="2_2", **keys | {"Positive": "c"}).stderr


@pytest.mark.parametrize(("rows", "width", "falling"), [(40, 30, True), (300, 2, False)])
def test_the_learning_curve_says_whether_more_rows_would_help(run, table, rows, width, falling):
    found = run(
        TYPE="2_2", PatternFile=table(*blobs([rows, rows], width, gap=2)), Method="lda", LearningCurve="Yes"
    )
    sizes = [point["rows"] for point in found.json["learning_curve"]]
    assert sizes == pytest.approx(1.8 * rows * np.array([1, 2, 4, 6, 8]) / 8, abs=2)
    assert (
        found.json["more_rows_would_help"] == ("More samples would probably help" in found.report) == falling
    )
