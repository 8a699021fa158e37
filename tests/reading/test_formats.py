"""Other tools' files."""

import numpy as np
import pytest

from nvclass.errors import InputError

SNNS = "SNNS pattern definition file V4.2 / generated at Mon Apr 25 18:08:50 1994 /  / No. of patterns : 2 / "
SNNS += "No. of input units : 2 / "
ARFF = "% about / @RELATION r / @attribute 'a b' REAL % note / @attribute k {3, 1} / "
ARFF += "@attribute c {x,'y, \\'z'} / @data / "


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("2 2 1 / 0.5 1 / -1 / 0 2 / 1", ["-1", "1"]),
        ("2 2 3 / 0.5 1 -1 -1 1 / 0 2 1 -1 -1", ["3", "1"]),
        (SNNS + "No. of output units : 2 / # in / 0.5 / 1 / # out / 0.1 0.9 / 0 2 0.9 0.1", ["2", "1"]),
        (SNNS + "No. of output units : 1 / No. of classes : 2 / 0.5 1 0 / eq / 0 2 1 / ex", ["eq", "ex"]),
        ("+1 1:0.5 2:1 # first / -1 qid:3 2:2", ["+1", "-1"]),
        ("a 0:.5 1:1 / b 1:2e0", ["a", "b"]),
    ],
)
def test_patterns(load, content, labels):
    data = load(content)
    assert (data.x.tolist(), data.labels.text()) == ([[0.5, 1], [0, 2]], labels)


def test_three_whole_numbers_are_not_always_fann(load):
    assert load("2 2 1 / 3 4 0 / 5 6 1").x.tolist() == [[2, 2], [3, 4], [5, 6]]


def test_arff(load):
    data = load(ARFF + "1.5, 1, x / % gone / ?,3,'y, \\'z', {2} / {0 4, 2 \"y, 'z\"} / {}")
    np.testing.assert_array_equal(data.x, [[1.5, 0], [np.nan, 1], [4, 1], [0, 1]])
    assert (data.feature_names, data.features[1].levels) == (["a b", "k"], ("1", "3"))
    assert data.labels.text() == ["x", "y, 'z", "y, 'z", "x"]
    assert any("weights" in note for note in data.notes)


def test_arff_types_hold(load):
    head = '@relation r / @attribute a real / @attribute code string / @attribute at date "yyyyMMdd" / '
    head += "@attribute q {'?',y} / @attribute class {none,1} / @data / "
    data = load(head + "0.5,010,20240110,'?',none / % gone / 2,017,20240111,?,1 / 1,024,20240112,y,1 / %")
    assert (data.feature_names, data.ids) == (["a", "q"], ["010", "017", "024"])
    np.testing.assert_array_equal(data.x[:, 1], [0, np.nan, 1])
    assert (data.labels.text(), [one.line for one in data.skipped]) == (["none", "1", "1"], [9])


@pytest.mark.parametrize(
    "training", ["a,b,class / 1.5,2,0 / 3,4,1", "1.5,2,0 / 3,4,1", "0 1:1.5 2:2 / 1 1:3"]
)
def test_libsvm_may_count_from_zero(ask, training):
    for rows in "0 0:5 1:6 / 1 1:7", "0 1:5 2:6 / 1 2:7":
        assert ask(training, rows).x.tolist() == [[5, 6], [0, 7]]


def test_vectors(ask):
    assert ask("1 1:1 3:2 / 2 2:5", "1 2:7").x.tolist() == [[0, 7, 0]]
    assert ask("2 2 1 / 0.5 1 / -1 / 0 2 / 1", SNNS + "1 2 / 3 4").x.tolist() == [[1, 2], [3, 4]]
    assert ask("a,b,class / 1,2,0 / 3,4,1", "1 2 1 / 5 6 / 1").labels.text() == ["1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2 1 / 0.5 1 / -1 / 0 2 / 1", "promises 3 patterns of 3 values, but 6"),
        ("2 2 1 / 0.5 1 / -1 / 0 x / 1", "line 4: 'x'"),
        ("2 1 2 / 5 / 1 0 / 6 / 1 1", "line 4: .*exactly one output"),
        (SNNS + "No. of variable input dimensions : 2 / 1 2", "vary in size"),
        ("1 1:1 / 2 1:2 / 1 1=3", "line 3: '1=3'"),
        ("1,2 1:1 / 2 1:2", "several labels"),
        (ARFF + "1,1,x / 1,2,x", "line 8: '2' is not a declared value"),
        (ARFF + "1,1", "line 7: Expected 3 fields"),
        ("@relation r / @attribute bag relational / @data", "line 2"),
    ],
)
def test_faults_are_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("name", "rows", "features", "classes"),
    [
        ("Raisin_Dataset.xlsx", 900, 7, 2),
        ("diabetes.train", 384, 8, 2),
        ("heart_scale", 270, 13, 2),
        ("labor.arff", 57, 16, 2),
        ("letters.pat", 26, 35, 26),
        ("spirals.pat", 194, 2, 2),
        ("weather.numeric.arff", 14, 4, 2),
        ("winequality-red.csv", 1599, 11, 6),
        ("xor.data", 4, 2, 2),
        ("xor.pat", 4, 2, 2),
    ],
)
def test_samples(load, shared, name, rows, features, classes):
    data = load(shared / "data/formats" / name)
    assert (*data.x.shape, len(data.labels.names)) == (rows, features, classes)


def test_libsvm_agrees_with_scikit_learn(load, tmp_path):
    from sklearn.datasets import dump_svmlight_file

    x = np.random.default_rng(0).integers(-2, 3, size=(30, 6)) / 4
    for zero_based in True, False:
        dump_svmlight_file(x, np.arange(30) % 3, str(tmp_path / "s"), zero_based=zero_based, comment="made")
        np.testing.assert_array_equal(load(tmp_path / "s").x, x)


def _spaced(values):
    return " ".join(map(str, values))


WRITERS = {
    "FANN": lambda x, y: [
        f"{len(x)} 13 3",
        *(f"{_spaced(r)}\n{_spaced(np.eye(3, dtype=int)[c])}" for r, c in zip(x, y, strict=True)),
    ],
    "SNNS": lambda x, y: [
        SNNS.replace("patterns : 2", f"patterns : {len(x)}").replace("units : 2", "units : 13"),
        "No. of output units : 3",
        *(
            f"# Input\n{_spaced(r[:7])}\n{_spaced(r[7:])}\n# Output\n{_spaced(np.eye(3)[c])}"
            for r, c in zip(x, y, strict=True)
        ),
    ],
    "ARFF": lambda x, y: [
        "@relation wine",
        *(f"@attribute f{j} numeric" for j in range(13)),
        "@attribute class {1,2,3}\n@data",
        *(",".join(map(str, [*r, c + 1])) for r, c in zip(x, y, strict=True)),
    ],
    "LIBSVM": lambda x, y: [
        f"{c + 1} {_spaced(f'{j}:{v}' for j, v in enumerate(r, 1))} " for r, c in zip(x, y, strict=True)
    ],
    "semicolons": lambda x, y: [
        ";".join(f'"column {j}"' for j in range(14)),
        *(";".join(map(str, [*r, c + 1])) for r, c in zip(x, y, strict=True)),
    ],
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_real_table_reads_the_same_in_each_format(load, name):
    from sklearn.datasets import load_wine

    x, y = load_wine(return_X_y=True)
    data = load("\n".join(WRITERS[name](x, y)) + "\n")
    np.testing.assert_array_equal(data.x, x)
    assert data.labels.text() == [str(label + 1) for label in y]
