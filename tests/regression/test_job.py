"""TYPE=regress through the command."""

import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from nvclass.io.model import load_model, model_bytes

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RNG = np.random.default_rng(5)
A, B, NOISE = RNG.normal(size=(3, 40))
Y = 1 + 2 * A - B + 0.1 * NOISE


def names(done):
    return [term["name"] for term in done.json["regression"]["terms"]]


def test_saved_model_predicts_with_intervals_and_flags(run, cli, table):
    close = A + 0.2 * B
    new = table("new.csv", b=[0.1, 0, -1, np.nan], a=[0.1, 50, 1, np.median(close)])
    done = run(TYPE="regress", PatternFile=table(a=A, b=close, y=Y), TestVector=new, ResNetFName="m.npz")
    rows = list(csv.DictReader(io.StringIO(cli("predict", "m.npz", new).stdout)))
    assert [float(row["predicted"]) for row in rows] == [row["predicted"] for row in done.json["predictions"]]
    weights = np.linalg.lstsq(np.column_stack([np.ones(40), A, close]), Y)[0]
    assert float(rows[0]["predicted"]) == approx(weights @ [1, 0.1, 0.1])
    order = [
        float(rows[0][name]) for name in ("cv_lower", "lower", "mean_lower", "predicted", "upper", "cv_upper")
    ]
    assert order == sorted(order)
    # The third row is inside both ranges, but a and b have never been so far apart.
    assert [row["extrapolation"] for row in rows] == ["no", "yes", "yes", "no"]
    assert [row["imputed"] for row in rows] == ["no", "no", "no", "yes"]
    assert "extrapolation in a" in done.report and "an unseen combination" in done.report


def test_training_rows_are_not_extrapolations(run, table):
    file = table(a=A, b=B, y=Y)
    done = run(TYPE="regress", PatternFile=file, TestVector=file, Degree=3, Stepwise="none").json
    assert not any(row["extrapolation"] for row in done["predictions"])
    assert "test_rmse" not in done


def test_rows_shared_with_the_training_table_are_not_scored(run, table):
    old, new = (
        table(name, a=A[rows], b=B[rows], y=Y[rows])
        for name, rows in [("o.csv", slice(30)), ("n.csv", slice(25, 40))]
    )
    done = run(TYPE="regress", PatternFile=old, TestVector=new)
    errors = [row["true"] - row["predicted"] for row in done.json["predictions"]]
    assert done.json["test_rmse"] == approx(np.sqrt(np.mean(np.square(errors[5:]))))
    assert "Left out of the score: 5 rows" in done.report


def test_new_measurements_at_the_same_design_points_are_scored(run, table):
    x = np.arange(20)
    old, new = table(x=x, y=x + NOISE[:20]), table("new.csv", x=x, y=x + NOISE[20:])
    assert run(TYPE="regress", PatternFile=old, TestVector=new).json["scored"] == 20


def test_another_method_takes_its_intervals_from_its_held_out_errors(run, cli, table):
    file = table(a=A, b=B, y=Y)
    done = run(TYPE="regress", PatternFile=file, Method="pls", Coverage=0.8, ResNetFName="m.npz").json
    errors = sorted(abs(row["true"] - row["predicted"]) for row in done["predictions"])
    rows = list(
        csv.DictReader(io.StringIO(cli("predict", "m.npz", table("n.csv", a=[0, 9], b=[0, 0])).stdout))
    )
    # The 33rd of 40, since 0.8 of 41 is 32.8.
    assert float(rows[0]["upper"]) - float(rows[0]["predicted"]) == approx(errors[32])
    assert [row["extrapolation"] for row in rows] == ["no", "yes"]


def test_no_prediction_without_usable_values(run, table):
    new = table("new.csv", a=[0.1, np.nan, 1000], b=[0.1, np.nan, 2000])
    rows = run(TYPE="regress", PatternFile=table(a=A, b=B, y=Y), TestVector=new).json["predictions"]
    assert [row["predicted"] is None and row["upper"] is None for row in rows] == [False, True, True]
    assert not rows[0]["reason"] and "no usable value" in rows[1]["reason"] and "units" in rows[2]["reason"]


def test_degree_is_chosen_inside_the_folds_with_the_checks_of_a_classifier(run, table):
    file = table(a=A, b=B, y=A**2 + 0.1 * NOISE)
    keys = {"Degree": "1|2", "Stepwise": "none", "Validation": "kfold", "Folds": 3, "InnerFolds": 2}
    done = run(TYPE="regress", PatternFile=file, Permutations=19, Importance="Yes", **keys).json
    assert [(one["settings"], one["chosen_in_folds"]) for one in done["candidates"]] == [
        ({"Degree": 1}, 0),
        ({"Degree": 2}, 3),
    ]
    assert done["permutation_p"] == 0.05 and done["better_than_guessing"]
    assert done["importance"]["a"] > 0.5 and abs(done["importance"]["b"]) < 0.05
    low, high = done["regression"]["cv_interval"]
    assert low < 0.1 < high < done["regression"]["baseline_rmse"]


def test_after_feature_selection_no_textbook_claim_is_made_for_the_mean(run, table):
    file = table(a=A, b=B, c=NOISE[::-1], y=Y)
    done = run(TYPE="regress", PatternFile=file, TestVector=file, Select="forward", Folds=4).json
    assert done["regression"]["overall_test"] is None
    assert all(row["mean_upper"] == row["cv_upper"] for row in done["predictions"])


def test_a_transform_straightens_a_logarithm(run, table):
    file = table(a=np.exp(2 * A), y=A + 0.01 * NOISE)
    plain, logged = (run(TYPE="regress", PatternFile=file, Transform=kind).json for kind in ("none", "log"))
    assert logged["regression"]["cv_rmse"] < 0.02 and plain["regression"]["cv_rmse"] > 0.5
    assert logged["regression"]["terms"][1]["name"] == "log(a)"
    assert logged["regression"]["terms"][1]["coefficient"] == approx(0.5, abs=0.01)


def test_forward_validation_predicts_only_later_rows(run, table):
    file = table(day=np.arange(40)[::-1], a=A, b=B, y=Y)
    rows = run(
        TYPE="regress", PatternFile=file, TimeColumn="day", Validation="forward", Stepwise="none"
    ).json["predictions"]
    assert rows[-1]["predicted"] is None
    weights = np.linalg.lstsq(np.column_stack([np.ones(40), A, B])[27:], Y[27:])[0]
    assert rows[26]["predicted"] == approx(weights @ [1, A[26], B[26]])


def test_intervals_of_an_overfitted_model_are_widened_until_they_hold(run, table):
    x, y = np.random.default_rng(1).normal(size=(2, 40, 840))
    train, new = (
        {f"x{j}": x[j, rows] for j in range(36)} | {"y": y[0, rows]} for rows in (slice(40), slice(40, None))
    )
    done = run(TYPE="regress", PatternFile=table(**train), TestVector=table("new.csv", **new))
    rows = done.json["predictions"]
    assert np.mean([row["lower"] <= row["true"] <= row["upper"] for row in rows]) < 0.85
    assert np.mean([row["cv_lower"] <= row["true"] <= row["cv_upper"] for row in rows]) > 0.9
    assert "no better than guessing the mean" in done.report and not done.json["better_than_guessing"]
    assert "times as wide" in done.report


def test_the_printed_equation_gives_the_fitted_values(run, table):
    year = 2000 + 3 * A
    done = run(TYPE="regress", PatternFile=table(year=year, y=A**3 + 0.01 * NOISE), Degree=3, Stepwise="none")
    text = re.search(r"y = (.*?year\^3)", done.report)[1].replace(" - ", " -").replace(" + ", " ")
    printed = [float(word) for word in text.split() if "year" not in word]
    fitted = [row["fitted"] for row in done.json["predictions"]]
    assert np.polyval(np.array(printed[::-1], np.longdouble), year) == approx(fitted, abs=1e-4)


def test_categories_become_indicators(run, table):
    site = np.resize(["north", "south", "west"], 40)
    file = table(a=A, site=site, y=A + 3 * (site == "west") + A * (site == "south") + 0.01 * NOISE)
    terms = run(TYPE="regress", PatternFile=file, Degree=2, PRemove=0.001).json["regression"]["terms"]
    found = {term["name"]: term["coefficient"] for term in terms if term["name"] != "const"}
    assert found == approx({"a": 1, "site=west": 3, "a*site=south": 1}, abs=0.02)


def test_dependent_terms_are_explained(run, table):
    done = run(TYPE="regress", PatternFile=table(a=A, b=B, gap=A - B, flat=[7.3] * 40, y=Y))
    assert names(done) == ["const", "a", "b"]
    assert "gap follows from a, b; flat is constant" in done.report


def test_more_terms_than_rows_has_a_way_on(run, table):
    file = table(a=A[:9], b=B[:9], y=Y[:9])
    refused = run(TYPE="regress", PatternFile=file, Degree=3, Stepwise="none")
    assert refused.status == 2
    assert "10 terms" in refused.stderr and "Stepwise=forward" in refused.stderr
    done = run(TYPE="regress", PatternFile=file, Degree=3)
    assert {"a", "b"} <= set(names(done)) and done.json["settings"]["Stepwise"] == "forward"
    either = run(TYPE="regress", PatternFile=file, Degree="1|3", Stepwise="none")
    assert names(either) == ["const", "a", "b"] and "Degree=3 could not always be trained" in either.report


def test_large_tables_get_ten_folds_and_groups_stay_whole(run, table):
    rng = np.random.default_rng(0)
    # Each batch has its own level, which only its own rows can reveal.
    batch = np.arange(360) // 3
    file = table(
        x=rng.normal(size=360), code=[f"b{n}" for n in batch], batch=batch, y=rng.normal(size=120)[batch]
    )
    keys = {"TYPE": "regress", "PatternFile": file, "Categorical": "code", "Stepwise": "none"}
    by_row, by_batch = (
        run(**keys, Ignore="batch", GroupColumn="none").json,
        run(**keys, GroupColumn="batch").json,
    )
    assert by_batch["settings"]["Validation"] == "kfold" and by_batch["settings"]["Folds"] == 10
    assert by_row["regression"]["cv_rmse"] < 0.4 < 0.8 < by_batch["regression"]["cv_rmse"]


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        ({"a": A, "y": [2] * 40}, {}, "is 2 in every row"),
        ({"a": A[:2], "y": Y[:2]}, {}, "at least 3 rows"),
        ({"a": A * 1e200, "y": Y}, {}, "other units"),
        ({"a": A, "y": ["low", "high"] * 20}, {}, "must be a number"),
        ({"a": A, "y": Y}, {"Stepwise": "both", "PEnter": 0.2}, "PEnter is above PRemove"),
        ({f"x{j}": A + j for j in range(9)} | {"y": Y}, {"Degree": 9}, "48,620 terms"),
    ],
)
def test_refusals(run, table, columns, keys, message):
    done = run(TYPE="regress", PatternFile=table(**columns), **keys)
    assert done.status == 2 and message in done.stderr


@pytest.mark.parametrize("stepwise", ["backward", "both", "none"])
@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1, 2, 4], "y": [1, 3, 2]},
        {"a": [5] * 6, "y": [1, 3, 2, 5, 4, 4]},
        {"a": [0, 0, 0, 0, 0, 1], "y": [1, 3, 2, 5, 4, 40]},
        {"a": [1, 2, 3, 4, 5, 6], "y": [0, 0, 0, 0, 0, 1]},
        {"a": [1, np.nan, np.nan, np.nan, np.nan], "b": [1, 2, 3, 4, 5], "y": [2, 4, 6, 8, 10]},
    ],
)
def test_degenerate_tables_still_give_a_finite_error(run, cli, table, columns, stepwise):
    file = table(**columns)
    done = run(TYPE="regress", PatternFile=file, Stepwise=stepwise, ResNetFName="m.npz")
    assert done.json["regression"]["cv_rmse"] >= 0
    assert not re.search(r"\b(nan|inf)\b", done.report)
    predicted = [
        float(row["predicted"]) for row in csv.DictReader(io.StringIO(cli("predict", "m.npz", file).stdout))
    ]
    assert predicted == approx([row["fitted"] for row in done.json["predictions"]])


def test_a_model_whose_arrays_disagree_is_called_damaged(run, cli, table, tmp_path):
    file = table(a=A, b=B, y=Y)
    run(TYPE="regress", PatternFile=file, ResNetFName="m.npz")
    saved = load_model(tmp_path / "m.npz")
    broken = replace(saved, arrays=saved.arrays | {"method.terms": saved.arrays["method.terms"] + 9})
    (tmp_path / "m.npz").write_bytes(model_bytes(broken))
    assert "damaged" in cli("predict", "m.npz", file).stderr


def test_check_describes_the_work(run, cli, table):
    run(TYPE="regress", PatternFile=table(a=A, b=B, y=Y), Degree=2)
    assert "polynomial of degree 2 to 40 rows, with leave-one-out" in " ".join(
        cli("check", "job.inp").stdout.split()
    )


def test_plots(run, table, tmp_path):
    file = table(a=A, b=B, y=Y)
    assert run(TYPE="regress", PatternFile=file, TestVector=file, Degree=2, PlotFolder="plots").status == 0
    saved = {path.stem for path in (tmp_path / "plots").iterdir()}
    assert saved == {"fitted", "residuals", "normal", "selection", "predicted"}
