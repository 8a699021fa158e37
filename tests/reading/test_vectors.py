"""New vectors are matched to the training table."""

import numpy as np
import pytest

from nvclass.errors import InputError
from nvclass.io.options import ReadOptions
from nvclass.io.vectors import load_vectors

TRAIN = "ps,cx,type / 0.2,1.1,EQ / 0.9,0.3,EX"
WITH_ID = "id,ps,cx,type / 1,0.2,1.1,EQ / 2,0.9,0.3,EX"
MIXED = "site,a,class / n,1,1 / s,2,2 / n,3,2"


@pytest.mark.parametrize("training", [TRAIN, WITH_ID])
@pytest.mark.parametrize(
    "vectors",
    [
        "cx,note,ps / 2,odd,0.5",
        "CX;PS / 2;0,5",
        "0.5 2",
        "0.5,2",
        "0,5;2",
        "0.5,2,EX",
        "0,5 2 EX",
        "0.5\t2\t?",
    ],
)
def test_one_row(ask, training, vectors):
    assert ask(training, vectors).x.tolist() == [[0.5, 2]]


def test_no_header_with_the_identifier(ask):
    for vectors in "7,0.5,2", "7,0.5,2,EQ":
        data = ask(WITH_ID, vectors)
        assert (data.x.tolist(), data.ids) == ([[0.5, 2]], ["7"])
    assert ask(TRAIN, "ev 0.5 2", id_column="1").ids == ["ev"]


def test_a_last_empty_cell_is_a_gap_or_a_trailing_separator(ask):
    np.testing.assert_array_equal(ask(TRAIN, "0.5,").x, [[0.5, np.nan]])
    assert ask(TRAIN, "0.5,2,EQ,").x.tolist() == ask(TRAIN, "0.5,2,").x.tolist() == [[0.5, 2]]


def test_one_row_of_words(ask):
    training = "sky,wind,play / sun,low,yes / rain,low,no / sun,high,no"
    assert (
        ask(training, "rain,high").x.tolist() == ask(training, "wind,sky / high,rain").x.tolist() == [[0, 0]]
    )


@pytest.mark.parametrize(
    ("training", "vectors", "message"),
    [
        (TRAIN, "ps,note / 1,2", "needs column 'cx'"),
        (TRAIN, "u,v / 1,2", "needs column 'ps', 'cx'"),
        (TRAIN, "ps,cx", "no rows"),
        (TRAIN, "1 2 3 4", "2 features, but the rows have 4"),
        (TRAIN, "ps;cx / 1,234;2", "Decimal="),
        (TRAIN, "ps,cx / 1,high", "line 2: Column 'cx' holds 'high'"),
        ("a;b;class / 0,5;1;x / 1;2;y", "a;b / 1.234;2", "Decimal="),
        ("a,class / 0.5,1 / 1,5", "1,5", "one number or two cells"),
        ("id,a,b,class / 1,2,3,0 / 2,4,5,1", "5,6,1", "not clear"),
        ("Ra,ra,class / 1,2,x / 3,4,y", "Ra,RA2 / 1,2", "needs column 'ra'"),
    ],
)
def test_faults_are_named(ask, training, vectors, message):
    with pytest.raises(InputError, match=message):
        ask(training, vectors)


def test_the_model_remembers_how_its_table_was_written(ask, load):
    training = load("a;b;class / 0,5;-999;x / 1;2;y", missing_codes=("-999",))
    np.testing.assert_array_equal(ask(training, "1,234;-999").x, [[1.234, np.nan]])


def test_levels_and_classes_come_from_the_model(ask):
    data = ask(MIXED, "a,class,site / 1,2.0,s / 2,2.0,N / 3,,west")
    np.testing.assert_array_equal(data.x, [[1, 1], [0, 2], [np.nan, 3]])
    assert data.labels.text() == ["2", "2", None]
    assert "'west', not seen in training" in data.notes[0]


def test_rows_read_alone_as_in_a_batch(ask):
    rows = ["s;1,5;1", "n;NA;2", ";3;1", "n;2,5e3;2"]
    batch = ask(MIXED, " / ".join(["site;a;class", *rows])).x
    for header in "", "site;a;class / ":
        np.testing.assert_array_equal([ask(MIXED, header + row).x[0] for row in rows], batch)


def test_a_class_spelled_like_a_column_makes_no_header(ask):
    assert ask("a,b,class / 1.5,2,A / 3,4,B", "2.5,5,A / 4,5,B / 4,6,B").x.tolist() == [
        [2.5, 5],
        [4, 5],
        [4, 6],
    ]
    assert ask("a,class / 1.5,A / 3,B", "2.5,A / 4,B").x.tolist() == [[2.5], [4]]


@pytest.mark.parametrize(("labels", "kind"), [("AB", "class"), ("01", "class"), ("78", "response")])
def test_a_row_number_does_not_shift_the_columns(ask, load, labels, kind):
    training = load("a,b,y / 20.5,0,{} / 30,1,{}".format(*labels), kind)
    rows = "1,22,0 / 2,25.5,1 / 3,21,1"
    with pytest.raises(InputError, match=r"line 1: .*not clear.*IdColumn"):
        ask(training, rows)
    assert ask(training, rows, id_column="1").x.tolist() == [[22, 0], [25.5, 1], [21, 1]]


def test_true_and_false_are_one_and_zero(ask):
    rows = "wet / True / TRUE / 1 / false / 0"
    for training in "wet,class / True,A / False,B / True,B", "wet,class / 1,A / 0,B / 1,B":
        assert ask(training, rows).x.ravel().tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("header", ["850.0,900.0", "850,9e2"])
def test_numbers_name_columns_however_they_are_written(ask, load, header):
    training = load("900,850,class / 1.5,2,A / 3,4,B")
    assert ask(training, f"{header} / 5,6").x.tolist() == [[6, 5]]


def test_labels_are_renamed_as_in_training(ask, load):
    training = load("a,class / 1.5,quarry / 3,quake / 2,blast", relabel=("quarry > blast",))
    assert ask(training, "a,class / 1,quarry / 2,quake").labels.text() == ["blast", "quake"]


def test_columns_may_be_carried_as_text(load, write):
    path = write("ps,cx,window,other / 1,2,0.50,3", "new.csv")
    data = load_vectors(path, ReadOptions(), load(TRAIN).layout, carried=["window", "absent"])
    assert (data.carried, dict(data.source.decisions)["Not used"]) == ({"window": ["0.50"]}, "other")
