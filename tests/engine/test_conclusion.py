"""What the first screen says, and which rows and groups it counts."""

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from tests.support import blobs


def records(events, stations, gap=1.5, seed=0):
    """Every event at every station: rows, labels, and the two columns."""
    rng = np.random.default_rng(seed)
    event, station = np.divmod(np.arange(events * stations), stations)
    x = rng.normal(size=(events, 4))[event] + 0.3 * rng.normal(size=(len(event), 4))
    x[:, 0] += gap * (event % 2)
    return (
        x,
        np.where(event % 2, "blast", "quake"),
        {"event_id": [f"e{seed}_{e}" for e in event], "station": station},
    )


def test_noise_and_a_missed_class_are_said_first_and_in_the_methods(run, table):
    found = run(TYPE="2_2", PatternFile=table(*blobs([80, 15], gap=0)), Method="lda", Title="Quarry 7")
    assert found.json["better_than_guessing"] is False
    first, methods = found.report.split("Confusion matrix")[0], found.report.split("Methods paragraph")[1]
    for words in (
        "Quarry 7",
        "label 'class'",
        "no better than guessing",
        "mostly missed: 'b'",
        "Priors=equal",
        "balanced error",
    ):
        assert words in first
    assert "better than guessing" in methods
    assert "below a half for b" in methods


def test_ten_folds_without_an_error_beat_guessing(run, table):
    file = table(*blobs([40, 40], gap=9), part=np.arange(80) % 5)
    result = run(TYPE="2_2", PatternFile=file, Method="lda", GroupColumn="part").json
    assert (result["errors"], result["better_than_guessing"], "groups" in result) == (0, True, False)
    assert result["interval"][1] < 0.15


def test_holding_out_stations_keeps_events_whole_and_leads_with_them(run, table):
    x, y, columns = records(40, 5, gap=0)
    keys = {"Method": "margin", "Kernel": "rbf", "Gamma": 1, "GroupColumn": "station"}
    found = run(TYPE="2_2", PatternFile=table(x, y, **columns), **keys)
    result, events = found.json, found.json["events"]
    assert result["data"]["groups"] == ["station", "event_id"]
    assert result["error_rate"] > 0.35
    mean = (
        np.array([row["probability"]["blast"] for row in result["predictions"]]).reshape(40, 5).mean(axis=1)
    )
    assert [one["probability"]["blast"] for one in events["predictions"]] == pytest.approx(mean)
    assert events["errors"] == ((mean > 0.5) != np.arange(40) % 2).sum()
    assert f"{events['errors']} of 40 events wrong" in found.report[:200]


def test_a_test_files_interval_heeds_its_groups_and_each_gets_a_verdict(run, table):
    x, y, columns = records(30, 4)
    new, truth, new_columns = records(20, 6, seed=1)
    new = np.repeat(new[::6], 6, axis=0) + 1e-6 * new
    files = {"PatternFile": table(x, y, **columns), "TestVector": table(new, truth, "new.csv", **new_columns)}
    result = run(TYPE="1_2", Method="lda", **files).json
    assert result["errors"] == 6 * result["events"]["errors"] > 0
    assert result["interval"] == pytest.approx(proportion_confint(result["errors"] / 6, 20, method="wilson"))
    assert [row["group_predicted"] for row in result["predictions"][::6]] == [
        event["predicted"] for event in result["events"]["predictions"]
    ]


def test_rows_and_events_that_were_trained_on_are_not_scored(run, table):
    x, y, columns = records(30, 2)
    new, truth, new_columns = records(10, 2, seed=1)
    new[:2], truth[:2] = x[:2], y[:2]
    new_columns["event_id"][4:6] = columns["event_id"][4:6]
    file = table(new, truth, "new.csv", **new_columns)
    trained = run(
        TYPE="1_2", Method="lda", PatternFile=table(x, y, **columns), TestVector=file, ResNetFName="m"
    ).json
    for result in trained, run(TYPE="1_1", NetworkFile="m", TestVector=file).json:
        assert (result["shared_rows"], result["scored"], len(result["predictions"])) == ([1, 2, 5, 6], 16, 20)


def test_equal_rows_among_yes_no_columns_are_scored(run, table):
    x = np.random.default_rng(0).integers(2, size=(120, 3))
    y = np.where(x.sum(axis=1) + np.arange(120) % 2 > 2, "a", "b")
    files = {"PatternFile": table(x[:80], y[:80]), "TestVector": table(x[80:], y[80:], "new.csv")}
    assert run(TYPE="1_2", Method="lda", **files).json["scored"] == 40


def test_forward_validation_sees_a_drift_that_shuffled_folds_hide(run, table):
    x, y = blobs([60, 60], 2, gap=0)
    day = np.random.default_rng(1).permutation(120)
    x[:, 0] = 0.2 * x[:, 0] + (y == "b") * np.where(day < 100, 2, -2)
    keys = {"TYPE": "2_2", "PatternFile": table(x, y, day=day), "Method": "lda", "TimeColumn": "day"}
    result = run(Folds=4, **keys).json
    assert (result["validation"]["scheme"], result["data"]["features"]) == ("forward", ["f1", "f2"])
    assert [row["row"] - 1 for row in result["predictions"]] == np.flatnonzero(day >= 40).tolist()
    wrong = [row["row"] - 1 for row in result["predictions"] if row["predicted"] != row["true"]]
    assert wrong == np.flatnonzero((day >= 100) & (y == "b")).tolist()
    del keys["TimeColumn"]
    assert "TimeColumn=" in run(Validation="forward", **keys).stderr


def test_one_run_saves_the_model_that_training_would_with_its_error(run, table, tmp_path):
    x, y = blobs([20, 20], gap=1)
    keys = {"PatternFile": table(x, y), "Method": "lda|qda|logistic", "Folds": 4}
    validated, trained = (
        run(TYPE="2_2", ResNetFName="a", **keys).json,
        run(TYPE="1_2", ResNetFName="b", **keys).json,
    )
    assert [c["chosen"] for c in validated["candidates"]] == [c["best"] for c in trained["candidates"]]
    first, second = (
        run(TYPE="1_1", NetworkFile=name, TestVector=table(x + 0.1, name="new.csv")) for name in "ab"
    )
    assert first.json["predictions"] == second.json["predictions"]
    assert first.json["model_validation"]["error_rate"] == validated["error_rate"]


def test_classes_that_were_left_out_are_called_but_not_scored(run, table):
    files = {
        "PatternFile": table(*blobs([10, 10, 10], gap=9)),
        "TestVector": table(*blobs([5, 5, 5], gap=9, seed=1), "new.csv"),
    }
    result = run(TYPE="1_2", Method="lda", Classes="[a, b]", **files).json
    assert (result["errors"], result["scored"], len(result["predictions"])) == (0, 10, 15)


def test_class_shares_that_reveal_the_label_earn_no_verdict(run, table):
    file = table(np.full((41, 1), 7.3), ["a"] * 28 + ["b"] * 13)
    found = run(TYPE="2_2", PatternFile=file, Method="margin", Priors="equal", Validation="loo")
    assert found.json["better_than_guessing"] is False
    assert "reveal the held-out label" in found.report.split("Methods paragraph")[1]
