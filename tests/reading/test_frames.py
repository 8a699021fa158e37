"""A data frame reads like the CSV file that it would be saved as."""

import numpy as np
import pandas as pd
import pytest

from nvclass.errors import InputError
from nvclass.io.frames import from_arrays
from nvclass.io.options import ReadOptions
from nvclass.io.vectors import load_vectors

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "a": [np.nan, *RANDOM.normal(size=11)],
        850: RANDOM.integers(9, size=12),
        "count": pd.array([1, None, 3] * 4, "Int64"),
        "rock": ["tuff", None, "slate", "tuff"] * 3,
        "site": pd.Categorical(list("nnssse") * 2),
        "wet": [True, False, False] * 4,
        "dry": pd.array([True, None, False, True] * 3, "boolean"),
        "Pb": ["<0.1", 0.4, 2, 1.5] * 3,
        "day": pd.date_range("2024-01-01", periods=12),
        "class": [1.0, 2.0] * 5 + [np.nan, 2.0],
    }
)
INDEXES = {
    "default": FRAME.index,
    "names": pd.Index([f"s{i}" for i in range(12)]),
    "filtered": pd.Index(range(3, 39, 3)),
    "large": pd.Index(np.arange(12) + 2**60, name="sample_id"),
    "events": pd.MultiIndex.from_product([list("uvwx"), list("pqr")], names=["event_id", "station"]),
}


@pytest.mark.parametrize("index", INDEXES)
def test_same_as_csv(load, index):
    frame = FRAME.set_axis(INDEXES[index])
    saved, given = load(frame.to_csv(index=index != "default")), load(frame)
    np.testing.assert_array_equal(given.x, saved.x)
    assert (given.layout, given.ids, given.labels.text()) == (saved.layout, saved.ids, saved.labels.text())
    assert (given.group_names, given.row_numbers.tolist()) == (saved.group_names, saved.row_numbers.tolist())
    assert given.feature_names[-8:] == ["a", "850", "count", "rock", "site", "wet", "dry", "Pb"]
    new = load_vectors(frame.iloc[:, ::-1], ReadOptions(), saved.layout)
    np.testing.assert_array_equal(new.x[saved.row_numbers - 1], saved.x)


def test_the_frame_is_left_alone_and_hashed(load):
    frame = pd.DataFrame({"a": [1.5, -999, 3, 2], "class": list("ABAB")})
    assert np.isnan(load(frame).x[1, 0]) and frame.a[1] == -999
    assert load(frame).source == load(frame.copy()).source != load(frame.assign(a=frame.a + 1)).source


@pytest.mark.parametrize("names", [[400, 450, 500], [0, 1, 2], [400.0, 450.5, 500.0]])
def test_numbers_name_columns(load, names):
    x = np.random.default_rng(1).normal(size=(8, 3))
    frame = pd.DataFrame(x, columns=names)
    for training in from_arrays(frame), load(frame.assign(label=list("AB") * 4)):
        np.testing.assert_array_equal(from_arrays(frame[names[::-1]], training.layout).x, x)


def test_columns_without_names_match_by_position(load):
    layout = load("a,b,class / 1.5,2,A / 3,4,B").layout
    assert from_arrays(pd.DataFrame([[5, 6]]), layout).x.tolist() == [[5, 6]]
    with pytest.raises(InputError, match="needs column 'a', 'b'"):
        from_arrays(pd.DataFrame([[5, 6]], columns=[400, 450]), layout)


def test_arrays_and_frames():
    frame = pd.DataFrame({"a": [1.5, np.nan, 3], "site": ["n", None, "s"], "k": pd.Categorical([5, 7, 5])})
    data = from_arrays(frame)
    np.testing.assert_array_equal(data.x, [[1.5, 0, 0], [np.nan, np.nan, 1], [3, 1, 0]])
    assert data.features[1].levels == ("n", "s")
    np.testing.assert_array_equal(from_arrays(frame[["k", "site", "a"]], layout=data.layout).x, data.x)
    assert from_arrays([[2, "s", 7]], layout=data.layout).x.tolist() == [[2, 1, 1]]
    for x, message in ([1, 2], "shape"), ([[np.inf]], "infinity"), (frame[:0], "no rows"):
        with pytest.raises(InputError, match=message):
            from_arrays(x)
