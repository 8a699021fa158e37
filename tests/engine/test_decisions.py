import numpy as np
import pytest
from sklearn.metrics import log_loss

from tests.support import blobs, probabilities


def test_calibration_mends_overconfidence(run, table):
    (x, y), (new, truth) = blobs([60, 60], 30, gap=1), blobs([300, 300], 30, gap=1, seed=1)
    keys = {
        "TYPE": "1_2",
        "PatternFile": table(x, y),
        "TestVector": table(new, truth, "new.csv"),
        "Method": "qda",
    }
    raw, calibrated = (
        log_loss(truth, probabilities(run(Calibrate=flag, **keys).json)) for flag in ("No", "Yes")
    )
    assert calibrated < np.log(2) + 0.05 < raw / 1.5  # There is almost nothing to learn: log 2 is a guess.


@pytest.mark.parametrize("calibrate", ["No", "Yes"])
@pytest.mark.parametrize("sizes", [[20, 14], [14, 12, 10]])
def test_each_call_follows_from_its_figures(run, table, calibrate, sizes):
    keys = {"Loop": 5, "MaxLearnCycles": 40, "Eta": 2, "Calibrate": calibrate, "MinConfidence": 0.7}
    result = run(TYPE="2_2", PatternFile=table(*blobs(sizes, gap=2)), **keys)
    rows = result.json["predictions"]
    for row in rows:
        votes, probability = row["votes"], row["probability"]
        assert sum(votes.values()) == 5
        assert row["decided_by"] == ("probability" if calibrate == "Yes" else "vote")
        call = max(votes, key=lambda name: (votes[name] * (calibrate == "No"), probability[name]))
        assert (row["leaning"], row["predicted"]) == (
            call,
            call if probability[call] >= 0.7 else "indeterminate",
        )
    assert (
        0
        < result.json["answered"]["rows"]
        == sum(row["predicted"] != "indeterminate" for row in rows)
        < len(rows)
    )
    assert "Error against the share answered" in result.report


def test_decisions_are_saved_with_the_model(run, table):
    x, y = blobs([80, 80], 2, gap=4)
    keys = {
        "Method": "lda",
        "Priors": "[0.99, 0.01]",
        "MinConfidence": 0.9,
        "Calibrate": "No",
        "Novelty": "Yes",
    }
    boundary = run(TYPE="1_2", PatternFile=table(x, y), ResNetFName="m.npz", **keys).json["boundary"]
    even = run(TYPE="1_2", PatternFile="table.csv", Method="lda").json["boundary"]
    assert boundary["intercept"] - even["intercept"] == pytest.approx(np.log(1 / 99))
    on_line = [1.5, -(boundary["intercept"] + 1.5 * boundary["weights"][0]) / boundary["weights"][1]]
    vectors = table([[4, 0], on_line, [40, -30]], name="new.csv")
    rows = run(TYPE="1_1", NetworkFile="m.npz", TestVector=vectors).json["predictions"]
    assert [(row["predicted"], row["novel"]) for row in rows] == [
        ("a", False),
        ("indeterminate", False),
        ("a", True),
    ]
    forced = run(TYPE="1_1", NetworkFile="m.npz", TestVector=vectors, MinConfidence=0).json
    assert forced["predictions"][1]["predicted"] != "indeterminate"


def test_novelty_seldom_marks_ordinary_vectors_even_from_few_rows(run, table):
    new = table(*blobs([200, 200], 18, seed=1), "new.csv")
    result = run(
        TYPE="1_2", PatternFile=table(*blobs([30, 20], 18)), TestVector=new, Method="lda", Novelty="Yes"
    )
    assert np.mean([row["novel"] for row in result.json["predictions"]]) < 0.03


def test_importance_finds_the_one_feature_that_matters(run, table):
    x, y = blobs([40, 40], 4, gap=0)
    x[40:, 2] += 8
    importance = run(TYPE="2_2", PatternFile=table(x, y), Method="lda", Importance="Yes").json["importance"]
    assert importance == pytest.approx({"f3": 0.5, "f1": 0, "f2": 0, "f4": 0}, abs=0.12)


def test_a_column_that_is_constant_in_one_fold_is_named_and_harmless(run, table):
    x, y = blobs([15, 15], gap=6)
    result = run(TYPE="2_2", PatternFile=table(x, y, level=[900] + [7.3] * 29)).json
    assert result["errors"] == 0
    assert any("without effect there: level" in note for note in result["notes"])


def test_a_noise_column_that_follows_another_has_no_importance(run, table):
    x, y = blobs([150, 150], 3, gap=0)
    x[150:, 0] += 2
    x[:, 2] = x[:, 1] + 0.01 * x[:, 2]
    importance = run(TYPE="2_2", PatternFile=table(x, y), Method="lda", Importance="Yes").json["importance"]
    assert max(importance["f2"], importance["f3"]) < 0.01 < 0.25 < importance["f1"]


def test_a_tiny_class_does_not_wreck_calibration(run, table):
    keys = {"Method": "logistic", "Priors": "equal", "Calibrate": "Yes"}
    for tiny in (1, 2):
        assert run(TYPE="2_2", PatternFile=table(*blobs([18, 17, tiny], gap=6)), **keys).json["errors"] <= 2


def test_min_confidence_calibrates_on_rebalanced_folds(run, table):
    result = run(
        TYPE="2_2", PatternFile=table(*blobs([20, 20], 10, gap=0)), Method="qda", MinConfidence=0.9
    ).json
    assert (result["settings"]["Calibrate"], result["validation"]["scheme"]) == (True, "rebalanced")
    assert result["answered"]["rows"] == 0
