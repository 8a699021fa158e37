"""No verdict on no data."""

import numpy as np
import pytest

from tests.support import PATTERNS, ROOT, blobs

NEW = "f1,f2,f3\n{}\n"


@pytest.fixture
def predict(run, cli, table, tmp_path):
    def call(lines, **keys):
        x, y = blobs([30, 30], gap=3)
        run(TYPE="1_2", PatternFile=table(x + 20, y), Method="lda", ResNetFName="m", **keys)
        (tmp_path / "new.csv").write_text(NEW.format("\n".join(lines)))
        return [line.split(",") for line in cli("predict", "m", "new.csv").stdout.splitlines()[1:]]

    return call


def test_empty_rows_and_other_units_are_indeterminate_with_the_reason(predict):
    rows = predict(["23,20,20", ",,", "230,200,200", "0.023,0.02,0.02", "23,20,20000", "26,,17"])
    assert [row[1] for row in rows] == ["a", *["indeterminate"] * 4, "a"]
    assert rows[1][2:] == ["", "", "no usable value"]
    assert rows[4][4].startswith("f3 is far outside")


def test_a_value_without_a_logarithm_gets_no_call(predict):
    rows = predict(["23,20,20", "23,0,20", "-1,20,20"], Transform="log")
    assert [row[1] for row in rows] == ["a", "indeterminate", "indeterminate"]
    assert "f2 is not positive" in rows[1][4]


@pytest.mark.parametrize("method", ["lda", "logistic"])
def test_a_held_out_row_in_other_units_is_marked_and_still_counted(run, table, method):
    x, y = blobs([20, 20], gap=4)
    x += 20
    x[7] *= 1000
    result = run(TYPE="2_2", PatternFile=table(x, y), Method=method).json
    assert [row["row"] for row in result["predictions"] if row["predicted"] == "indeterminate"] == [8]
    assert result["scored"] == np.sum(result["confusion"]["counts"]) == 40


def test_a_released_model_gives_no_call_for_an_empty_row(cli, tmp_path):
    folder = ROOT / "tests/released/format1"
    header, first = (folder / "vectors.csv").read_text().splitlines()[1:3]
    (tmp_path / "new.csv").write_text(f"{header}\n{first}\n{',' * header.count(',')}\n")
    assert "indeterminate" in cli("predict", folder / "lda.npz", "new.csv").stdout


def test_ordinary_rows_all_get_an_answer(run):
    result = run(TYPE="2_2", PatternFile=PATTERNS / "wine.csv", Method="qda", Folds=3).json
    assert "indeterminate" not in {row["predicted"] for row in result["predictions"]}


def test_a_limit_of_detection_comes_from_each_folds_training_rows(run, table):
    x, y = blobs([12, 12], 2, gap=1)
    cells = np.exp(x).astype(object)
    cells[:6, 1], cells[6, 1] = "<LOD", 1e-3
    keys = {"TYPE": "2_1", "NumberVector": 7, "Method": "lda"}
    held = run(PatternFile=table(cells, y), **keys).json
    cells[:6, 1] = min(cells[7:, 1]) / 2
    assert held["boundary"]["weights"] == pytest.approx(
        run(PatternFile=table(cells, y), **keys).json["boundary"]["weights"]
    )
