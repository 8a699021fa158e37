"""Model files, CSV output and the limits."""

import csv
import io
import json
import zipfile

import numpy as np
import pytest

from nvclass.data import Coded
from nvclass.errors import InputError
from nvclass.io import limits
from nvclass.io.model import HEADER, SavedModel, load_model, model_bytes
from nvclass.io.output import csv_chunks, write_atomic


@pytest.fixture
def model(load):
    layout = load("id;site;a;class / 1;n;0,5;x / 2;n;1;y", missing_codes=("-9",)).layout
    return SavedModel("classifier", layout, {"method": "lda"}, {"w": np.arange(6.0).reshape(2, 3)})


def rezipped(content, name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return buffer.getvalue()


def test_model_round_trip(model, write):
    path = write(model_bytes(model), "m.npz")
    again = load_model(path)
    assert (again.layout, again.header) == (model.layout, model.header)
    assert again.arrays["w"].tolist() == np.load(path)["w"].tolist() == [[0, 1, 2], [3, 4, 5]]


def test_bad_models(model, write):
    content, pickled = model_bytes(model), io.BytesIO()
    np.save(pickled, np.full((2, 3), None))
    for bad, message in [
        (content[:-40], "damaged or cut short"),
        (content.replace(np.float64(5).tobytes(), np.float64(6).tobytes()), "damaged"),
        (rezipped(content, HEADER, lambda h: json.dumps(json.loads(h) | {"format": 99})), "newer nvclass"),
        (rezipped(content, "w.npy", lambda _: pickled.getvalue()), "damaged"),
        (
            rezipped(content, "w.npy", lambda w: w.replace(b"(2, 3), }         ", b"(2, 3000000000), }")),
            "damaged",
        ),
        (b"a,b\n1,2\n", "not an nvclass model"),
    ]:
        with pytest.raises(InputError, match=message):
            load_model(write(bad, "m.npz"))


def test_csv_cannot_hold_a_formula():
    cells = ["=1+1", "+1", "-1", "-2+3", "@SUM(A1)", "\t=x", 'a,"b"', "a;=b", None]
    content = b"".join(csv_chunks({"=h": cells, "c": Coded(("+x",), np.zeros(9, int))})).decode()
    header, *rows = csv.reader(io.StringIO(content))
    assert (header, rows[0][1]) == (["'=h", "c"], "'+x")
    expected = ["'=1+1", "+1", "-1", "'-2+3", "'@SUM(A1)", "'\t'=x", 'a,"b"', "a;'=b", ""]
    assert [row[0] for row in rows] == expected


def test_csv_numbers_keep_every_digit():
    values = np.array([0.1 + 0.2, 1e-300, -5, np.inf, np.nan])
    rows = [
        line.split(",") for line in b"".join(csv_chunks({"v": values, "n": np.arange(5)})).decode().split()
    ]
    assert [float(row[0]) for row in rows[1:5]] == values[:4].tolist()
    assert rows[5] == ["", "4"]


def test_a_failed_write_keeps_the_old_file(write):
    def chunks():
        yield b"new"
        raise KeyboardInterrupt

    path = write("old")
    with pytest.raises(KeyboardInterrupt):
        write_atomic(path, chunks())
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "content", ["1 1:1 / 2 999999999:1", "999999999999 2 1 / 1 2 / 1", "1," * 200_000 + "1"]
)
def test_huge_declarations_are_refused(load, content):
    with pytest.raises(InputError, match="which is the limit"):
        load(content)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "CELLS", "COLUMNS"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="which is the limit"):
        load("a,class / 1,x / 2,y")


def test_one_far_cell_in_a_workbook_is_refused(load, tmp_path):
    import openpyxl
    import pandas as pd

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD4000"] = 1, 2
    book.save(tmp_path / "far.xlsx")
    pd.DataFrame([[1]]).to_excel(tmp_path / "one.ods", engine="odf")
    repeat = b'<table:table-row table:number-rows-repeated="20000000">'
    ods = rezipped(
        (tmp_path / "one.ods").read_bytes(), "content.xml", lambda x: x.replace(b"<table:table-row>", repeat)
    )
    for content in tmp_path / "far.xlsx", ods:
        with pytest.raises(InputError, match="cells in a sheet"):
            load(content)
