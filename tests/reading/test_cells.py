"""A laboratory's limits, and codes that stand for no value."""

import numpy as np
import pytest

from nvclass.errors import InputError
from nvclass.io.frames import from_arrays
from nvclass.io.model import SavedModel, load_model, model_bytes

NAN = np.nan
LAB = "Pb,Zn,class / <0.05,<LOD,A / 0.4,8,B / < 0.1,n.d.,A / >20,6,B / 0.3,0,A / 0.5,,B"


def column(*cells):
    return "a,class" + "".join(f" / {cell},{'AB'[i % 2]}" for i, cell in enumerate(cells))


def test_limits_are_halved_and_counted(load):
    data = load(LAB)
    np.testing.assert_array_equal(data.x.T, [[0.025, 0.4, 0.05, 20, 0.3, 0.5], [3, 8, 3, 6, 0, NAN]])
    assert np.argwhere(data.below_limit).tolist() == [[0, 1], [2, 1]]
    said = dict(data.source.decisions)["Cells"]
    assert "2 cells below a limit, read as half the limit (Pb 2)" in said
    assert "1 cell above a limit" in said and "training value (Zn 2)" in said


@pytest.mark.parametrize(
    "cell", ["<LOD", "< lod", "<LOQ", "<DL", "n.d.", "ND", "BDL", "b.d.l.", "<4", "≤4", "<=4"]
)
def test_spellings_of_a_limit(load, cell):
    assert load(column(cell, cell, cell, 4, 9.5)).x.ravel().tolist() == [2, 2, 2, 4, 9.5]


def test_below_limit_key(load):
    data = load(LAB, below_limit="missing")
    assert (np.isnan(data.x).sum(axis=0).tolist(), data.below_limit) == ([2, 3], None)
    assert np.isnan(load(LAB, missing_codes=("<LOD",)).x[0, 1])
    with pytest.raises(InputError, match=r"line 2: Column 'Pb' holds '<0\.05'.*BelowLimit=half"):
        load(LAB, below_limit="error")


def test_limits_in_other_places(load):
    assert load("a;class / <0,5;A / 2;B").x.ravel().tolist() == [0.25, 2]
    assert load("a,y / 1,<0.5 / 2,3", "response").response.tolist() == [0.25, 3]
    assert load(column(*["<30", "30-40", ">40"] * 2)).features[0].levels == ("30-40", "<30", ">40")
    assert load("a,class / 1.5,<=50K / 2,ND").labels.names == ("<=50K", "ND")
    with pytest.raises(InputError, match="line 4: Column 'a' holds 'oops'"):
        load(column("<1", 2, "oops", 3))


def test_limits_in_a_large_file(load):
    cells = [f"{i % 97}.5" if i % 50 else ("<LOD", "<8")[i // 50 % 2] for i in range(1, 9000)]
    expected = [{"<LOD": 0.25, "<8": 4}.get(cell) or float(cell) for cell in cells]
    assert load(column(*cells)).x.ravel().tolist() == expected


def test_new_rows_use_the_training_values(load, ask, write):
    def saved(**keys):
        model = SavedModel("classifier", load(LAB, **keys).layout, {}, {})
        return load_model(write(model_bytes(model), "m.npz"))

    rows = "Pb,Zn / <0.2,<LOD / -999,0.1"
    np.testing.assert_array_equal(ask(saved(), rows).x, [[0.1, 3], [NAN, 0.1]])
    np.testing.assert_array_equal(
        ask(saved(below_limit="missing", sentinels=False), rows).x, [[NAN, NAN], [-999, 0.1]]
    )
    assert ask(saved(below_limit="missing"), rows, below_limit="half").x[0].tolist() == [0.1, 3]
    np.testing.assert_array_equal(from_arrays([[-999, 1]], saved().layout).x, [[NAN, 1]])


@pytest.mark.parametrize(
    ("cells", "missing"),
    [
        ((1.5, -999, 5, 3), [1]),
        ((-1.5, -9999, 5, -99), [1, 3]),
        ((1.5, 9999, 5, "-999.0"), [1, 3]),
        ((0, 40000, -999, 7), [2]),
        ((-1200, -999, 300, 5), []),
        ((-400, -999, 300, 5), []),
        ((100, 999, 640, 5), []),
        ((0, 999, 0, 999), []),
        ((1.5, -998, 5, 3), []),
    ],
)
def test_sentinels(load, cells, missing):
    data = load(column(*cells))
    assert np.flatnonzero(np.isnan(data.x)).tolist() == missing
    assert any("far from all other values" in note for note in data.notes) == bool(missing)
    assert load(column(*cells), sentinels=False).x.ravel().tolist() == list(map(float, cells))
