"""`nvclass init` writes settings that run as they are."""

import json

import numpy as np
import openpyxl
import pytest

from nvclass.jobs import init
from tests.support import PATTERNS

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(400, 3)).round(3)


def rows(count, prefix=lambda i: ""):
    return "".join(
        f"{prefix(i)}{a + 9 * (i // 2 % 2):.3f},{b},{'AB'[i // 2 % 2]}\n"
        for i, (a, b, _) in enumerate(NOISE[:count])
    )


def active(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return dict(line.split("=", 1) for line in lines if line and line[0] != "#")


@pytest.fixture
def start(cli, tmp_path):
    """Run init on a table given as columns, and return the keys that it wrote."""

    def call(columns, *keys, header=True):
        lines = [columns] * header + list(zip(*columns.values(), strict=False))
        (tmp_path / "t.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
        (tmp_path / "nvclass.inp").unlink(missing_ok=True)
        done = cli("init", "t.csv", *(part for key in keys for part in ("--set", key)))
        assert done.status == 0, done.stderr
        return active(tmp_path / "nvclass.inp")

    return call


A, B, C = NOISE[:60].T
TWO, THREE = RNG.choice(["u", "v"], 60), RNG.integers(1, 4, 60)


@pytest.mark.parametrize("label", ["class", "kind | sort #2", '"a ""b"""', "none", "класс"])
def test_runs_unedited_from_another_folder(cli, tmp_path, label):
    (tmp_path / "jobs").mkdir()
    (tmp_path / "my #1 | data.csv").write_text(f"a,b,{label}\n{rows(16)}", encoding="utf-8")
    assert cli("init", "my #1 | data.csv", "-o", "jobs/a.inp", "--set", "MissingCodes=[-9, .]").status == 0
    fast = ("--set", "Method=lda", "--set", "ReportFName=r.txt")
    result = json.loads(cli("run", "jobs/a.inp", "--json", "-", *fast).stdout)
    assert (result["data"]["features"], result["errors"]) == (["a", "b"], 0)
    assert active(tmp_path / "jobs/a.inp")["MissingCodes"] == "[-9, .]"


def test_recommendations(start, tmp_path):
    assert start({"a": A, "b": B, "class": TWO}) == {
        "TYPE": "2_2",
        "PatternFile": "t.csv",
        "LabelColumn": "class",
        "Method": "auto",
        "ReportFName": "[nvclass.report.txt, nvclass.report.html]",
        "ResNetFName": "nvclass.model.npz",
    }
    assert "guess" not in (tmp_path / "nvclass.inp").read_text()
    long = {"fold": np.arange(400) % 5, "a": NOISE[:, 0], "class": np.arange(400) // 2 % 2}
    assert start(long)["Validation"] == "kfold"
    assert "# GroupColumn=fold" in (tmp_path / "nvclass.inp").read_text()
    assert "Validation" not in start({"event_id": np.arange(400) // 2} | long)  # 200 folds.
    assert "share their 'event_id'" in (tmp_path / "nvclass.inp").read_text()


def test_a_very_wide_table_gets_ten_folds(start, monkeypatch):
    monkeypatch.setattr(init, "LOO_CELLS", 100)
    assert start({"a": A, "b": B, "class": TWO})["Validation"] == "kfold"


@pytest.mark.parametrize(
    ("columns", "label", "job"),
    [
        ({"a": A, "diagnosis": TWO, "b": B, "port": THREE}, "diagnosis", "2_2"),
        ({"code": THREE, "a": A, "b": B}, "code", "2_2"),
        ({"a": A, "wood": TWO, "b": B}, "wood", "2_2"),
        ({"a": A, "sex": TWO, "b": B}, "b", "regress"),
        ({"a": A, "smoker": TWO, "children": THREE, "cost": B}, "cost", "regress"),
        ({"x": A, "y": B, "wood": TWO, "remarks": TWO}, "wood", "2_2"),
        ({"a": A, "ppm": np.tile([0, 20, 50, 150], 15)}, "ppm", "regress"),
        ({"target": A, "b": B, "type": TWO}, "target", "regress"),
    ],
)
def test_a_plausible_label_beats_the_last_column(start, columns, label, job):
    keys = start(columns)
    assert (keys["LabelColumn"], keys["TYPE"], keys["Method"]) == (label, job, "auto")


def test_a_guess_is_declared_with_the_alternatives_and_what_was_left_out(start, tmp_path):
    keys = start({"n": range(60), "k": THREE, "a": A, "day": ["2024-01-02"] * 60, "b": B}, header=False)
    text = (tmp_path / "nvclass.inp").read_text()
    assert keys["LabelColumn"] == "2"
    assert "is a guess: column 2, 3 classes" in text
    assert "# LabelColumn=5   # a number, with TYPE=regress" in text
    assert "'x1' (numbers the rows" in text and "'x4' (dates or times)" in text


def test_every_key_is_honoured(start, cli, tmp_path):
    columns = {"a": A, "b": B, "Run #": C, "k": THREE, "class": TWO}
    keys = start(columns, "labelcolumn=a", "Ignore=Run #", "Seed=4", "Degree=1", "ReportFName=r.txt")
    assert (keys["TYPE"], keys["LabelColumn"], keys["Ignore"], keys["Seed"]) == (
        "regress",
        "a",
        '["Run #"]',
        "4",
    )
    assert json.loads(cli("run", "--json", "-").stdout)["data"]["features"] == ["b", "k", "class"]
    assert start(columns, "TYPE=regress")["LabelColumn"] == "k"
    assert start(columns, "LabelColumn=k", "TYPE=1_2")["TYPE"] == "1_2"
    assert start(columns, "LabelColumn=none")["TYPE"] == "cluster"
    assert start(columns, "Eta=0.1|0.7")["Method"] == "network"
    assert start(columns, "Ignore=[class]")["LabelColumn"] == "k"
    assert cli("init", "t.csv", "-o", "../other.inp", "--set", "ResultFile=rows.csv").status == 0
    assert active(tmp_path.parent / "other.inp")["ResultFile"] == f"{tmp_path.name}/rows.csv"


def test_a_table_of_waveform_features(cli, tmp_path):
    assert cli("init", PATTERNS / "scandinavia.csv").status == 0
    assert active(tmp_path / "nvclass.inp")["LabelColumn"] == "class"


def test_the_sheet_with_the_data(cli, tmp_path):
    book = openpyxl.Workbook()
    for row in [("what", "mean", "sd"), ("a", 1.5, 2.5), ("b", 3.5, 4.5)]:
        book.active.append(row)
    sheet = book.create_sheet("All rows")
    for row in [("a", "class"), *zip(A.tolist(), TWO.tolist(), strict=True)]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert "60 rows" in cli("init", "t.xlsx").stderr
    assert active(tmp_path / "nvclass.inp")["Sheet"] == '"All rows"'


def test_a_bad_table_gets_no_settings_but_a_remedy_that_works(cli, tmp_path):
    (tmp_path / "t.csv").write_text(
        "a,b,c,class\n" + rows(16, lambda i: "lost," if i == 3 else f"{i % 5}.5,")
    )
    failed = cli("init", "t.csv")
    assert (failed.status, "Ignore=" in failed.stderr, "--set" in failed.stderr) == (2, True, True)
    assert not (tmp_path / "nvclass.inp").exists()
    assert cli("init", "t.csv", "--set", "Ignore=a").status == 0


@pytest.mark.parametrize(
    ("name", "label", "count", "never"),
    [
        ("titanic.csv", "Survived", 891, {"PassengerId", "Name", "Ticket"}),
        ("wdbc.data", "2", 569, {"x1"}),
        ("BreastTissue.xls", "Class", 106, {"Case #"}),
        ("shipwreck_glass.xlsx", "Origin", 172, {"Sample ID", "Replicate"}),
    ],
)
def test_tables_as_found(cli, tmp_path, shared, name, label, count, never):
    assert cli("init", shared / "data/as_found" / name).status == 0
    fast = ("--set", "Method=lda", "--set", "ReportFName=r.txt")
    result = json.loads(cli("run", "--json", "-", *fast).stdout)
    assert (active(tmp_path / "nvclass.inp")["LabelColumn"], len(result["predictions"])) == (label, count)
    assert not never & set(result["data"]["features"])
