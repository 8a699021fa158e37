"""On noise, every way of estimating the error must say so."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from tests.support import blobs, probabilities


def noise(table, sizes, width, seed):
    return table(*blobs(sizes, width, gap=0, seed=seed))


def test_class_weights_do_not_reveal_the_held_out_class(run, table):
    keys = {"TYPE": "2_2", "Method": "margin", "Cost": 0.001, "Priors": "equal"}
    results = [run(PatternFile=noise(table, [60, 25], 5, seed), **keys).json for seed in range(6)]
    assert np.mean([result["balanced_error"] for result in results]) == pytest.approx(0.5, abs=0.1)
    assert results[0]["settings"]["Validation"] == "rebalanced"
    assert "Validation is rebalanced" in " ".join(results[0]["notes"])


@pytest.mark.parametrize("method", ["lda", "qda", "logistic", "margin"])
@pytest.mark.parametrize("validation", ["loo", "kfold"])
def test_a_model_that_knows_only_class_shares_has_an_auc_of_a_half(run, table, method, validation):
    file = table(np.full((43, 1), 7.3), ["a"] * 28 + ["b"] * 15)
    assert run(TYPE="2_2", PatternFile=file, Method=method, Validation=validation).json["auc"] == 0.5


@pytest.mark.parametrize("select", ["forward", "correlation"])
def test_selection_inside_the_folds_finds_nothing_in_noise(run, table, select):
    keys = {"TYPE": "2_2", "Method": "lda", "Select": select, "MaxFeatures": 5}
    rates = [
        run(PatternFile=noise(table, [20, 20], 200, seed), **keys).json["error_rate"] for seed in range(12)
    ]
    assert np.mean(rates) == pytest.approx(0.5, abs=0.1)


def test_the_nested_error_is_honest_where_the_best_candidates_is_not(run, table):
    keys = {
        "TYPE": "2_2",
        "Method": "lda|qda",
        "Select": "correlation",
        "MaxFeatures": "1|3|6",
        "Folds": 5,
        "InnerFolds": 3,
    }
    results = [run(PatternFile=noise(table, [20, 20], 10, seed), **keys).json for seed in range(20)]
    nested = np.mean([result["error_rate"] for result in results])
    best = np.mean([min(c["errors"] for c in result["candidates"]) / 40 for result in results])
    assert nested == pytest.approx(0.5, abs=0.06)
    assert best < nested - 0.04


def test_groups_stop_meaningless_labels_from_scoring(run, table):
    rng, event = np.random.default_rng(0), np.repeat(np.arange(30), 3)
    file = table(rng.normal(size=(30, 8))[event] + 0.01 * rng.normal(size=(90, 8)), event % 2, shot=event)
    keys = {"TYPE": "2_2", "PatternFile": file, "Method": "margin", "Kernel": "rbf", "Cost": 100}
    assert run(Ignore="shot", GroupColumn="none", **keys).json["errors"] == 0
    grouped = run(GroupColumn="shot", **keys).json
    assert grouped["error_rate"] > 0.35
    assert grouped["groups"]["errors"] * 3 == pytest.approx(grouped["errors"], abs=3)


@pytest.mark.parametrize(
    "keys", [{"Method": "lda"}, {"Method": "lda|qda", "Folds": 3, "InnerFolds": 2}, {"MaxLearnCycles": 30}]
)
def test_a_real_difference_gets_the_smallest_p(run, table, keys):
    result = run(TYPE="2_2", PatternFile=table(*blobs([12, 12], gap=4)), Permutations=19, **keys).json
    assert result["permutation_p"] == 1 / 20


def test_p_values_on_noise_are_spread_evenly(run, table):
    keys = {"TYPE": "2_2", "Method": "lda", "Permutations": 19}
    p = np.array(
        [run(PatternFile=noise(table, [15, 15], 3, seed), **keys).json["permutation_p"] for seed in range(40)]
    )
    assert p.mean() == pytest.approx(0.55, abs=0.12)
    assert (p <= 0.1).mean() <= 0.2


def test_each_fold_takes_the_candidate_that_one_run_without_it_would(run, table):
    keys = {"PatternFile": table(*blobs([10, 10], gap=1)), "Method": "lda|qda|logistic", "Calibrate": "Yes"}
    every = run(TYPE="2_2", **keys).json
    assert sum(candidate["chosen_in_folds"] > 0 for candidate in every["candidates"]) > 1
    for row in (1, 7, 20):
        np.testing.assert_allclose(
            probabilities(run(TYPE="2_1", NumberVector=row, **keys).json)[0], probabilities(every)[row - 1]
        )


def test_training_saves_the_winner(run, table):
    x, y = blobs([60, 60], 2, gap=0)
    x[60:] *= 6
    file = table(x, y)
    chosen = run(TYPE="1_2", PatternFile=file, Method="lda|qda", ResNetFName="m.npz").json
    assert [(c["settings"], c["p"] < 0.05) for c in chosen["candidates"]] == [
        ({"Method": "lda"}, True),
        ({"Method": "qda"}, False),
    ]
    direct = run(TYPE="1_2", PatternFile=file, TestVector=file, Method="qda").json
    assert run(TYPE="1_1", NetworkFile="m.npz", TestVector=file).json["predictions"] == direct["predictions"]


def test_folds_by_a_column_match_scikit_learn(run, table):
    x, y = blobs([30, 30])
    part = np.arange(60) % 5
    result = run(TYPE="2_2", PatternFile=table(x, y, part=part), GroupColumn="part", Method="lda").json
    for fold in range(5):
        expected = LinearDiscriminantAnalysis().fit(x[part != fold], y[part != fold]).predict(x[part == fold])
        assert [row["predicted"] for row in result["predictions"][fold::5]] == expected.tolist()


def test_records_of_one_event_stay_together_by_default(run, table):
    rng = np.random.default_rng(0)
    events = np.repeat(np.arange(40), 3)
    x = rng.normal(size=(40, 8))[events] + 0.01 * rng.normal(size=(120, 8))
    name = table(x, np.where(events % 2, "a", "b"), event_id=events)
    keys = {"TYPE": "2_2", "PatternFile": name, "Method": "margin", "Kernel": "rbf", "Gamma": 1}
    together, parted = run(**keys).json, run(GroupColumn="none", **keys).json
    assert (together["settings"]["GroupColumn"], together["validation"]["folds"]) == ("event_id", 40)
    assert parted["error_rate"] == 0 < 0.35 < together["error_rate"]
    assert run(Ignore="[event_id]", **keys).json["validation"]["folds"] == 40


def test_permutations_find_a_response_that_differs_mostly_between_groups(run, table):
    rng, subject = np.random.default_rng(0), np.repeat(np.arange(15), 3)
    level = rng.normal(size=15)[subject]
    file = table(
        level[:, None] + 0.1 * rng.normal(size=(45, 2)), level + 0.05 * rng.normal(size=45), subject=subject
    )
    assert run(TYPE="regress", PatternFile=file, Permutations=19, Folds=5).json["permutation_p"] == 1 / 20
