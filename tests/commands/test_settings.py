"""Settings files as people type them, right and wrong."""

import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nvclass.settings.schema import spellings
from tests.support import PATTERNS, ROOT, blobs

STUDY = """\
TYPE=2_2
NDATA=18
NPATTERN=86
PatternFile=norv18.pat
NetStructure=[18,9,1]
WidrowInit=No
Shuffle=Yes
Scaling=Yes
Eta=0.7
MaxLearnCycles=1950
Loop=5
"""
PLAIN = "TYPE=2_2\nPatternFile=my data/table.csv\nMethod=margin\nCost=0.7\nFeatures=[f1, f3]\nScaling=No\n"


def test_the_original_study_runs_as_written(cli, tmp_path):
    shutil.copy(PATTERNS / "generated18.pat", tmp_path / "norv18.pat")
    (tmp_path / "nvclass.inp").write_text(STUDY)
    result = cli("run", "--json", "-").json
    assert [sum(row["votes"].values()) for row in result["predictions"]] == [5] * 86
    assert result["errors"] < 20
    report = (tmp_path / "nvclass.report.txt").read_text()
    assert report.split("\n")[3].startswith(f"{result['errors']} of 86 wrong")


def test_default_networks_match_the_published_discriminant_on_istanbul(run, shared):
    assert run(TYPE="2_2", PatternFile=shared / "data/seismic/istanbul.csv", Loop=5).json["errors"] <= 7


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.inp", PLAIN.replace("\n", "\r\n").replace("/", "\\"), "utf-16"),
        ("a.inp", "# Настройки для проверки\n" + PLAIN.replace("\n", "\r"), "cp1251"),
        ("a.inp", PLAIN.lower().replace("=", " = ").replace("0.7", "0,7  # half"), "utf-8-sig"),
        ("a.inp", PLAIN.replace("my data/table.csv", '"my data/table.csv"').replace("=No", "=0"), "utf-8"),
        ("a.yaml", PLAIN.replace("=", ": "), "utf-8"),
        ("a.yml", PLAIN.replace("=", ": ").replace("[f1, f3]", "\n  - f1\n  - 3"), "utf-8"),
    ],
)
def test_spellings_of_one_run(cli, table, tmp_path, name, text, encoding):
    (tmp_path / "my data").mkdir()
    table(*blobs([9, 9]), "my data/table.csv")
    (tmp_path / "plain.inp").write_text(PLAIN)
    (tmp_path / name).write_bytes(text.encode(encoding))
    plain, spelled = (cli("run", file, "--json", "-").json for file in ("plain.inp", name))
    assert spelled["predictions"] == plain["predictions"]
    assert (spelled["settings"]["Cost"], spelled["data"]["features"]) == (0.7, ["f1", "f3"])


def test_all_mistakes_come_at_once_with_their_lines(cli, tmp_path):
    (tmp_path / "a.inp").write_text(
        "TYPE=2_2\nPatternFile=absent.csv\nLopo=5\nLoop=4\nEta=nan\nEta=1\nSeed 3\n"
    )
    result = cli("run", "a.inp")
    expected = ["no such file", "Did you mean Loop?", "odd number", "above 0", "set twice", "Key=Value"]
    assert (result.status, result.stdout) == (2, "")
    for number, (line, words) in enumerate(zip(result.stderr.splitlines(), expected, strict=True), 2):
        assert line.startswith(f"Error: a.inp, line {number}: ")
        assert words in line


def test_counts_that_disagree_with_the_data_give_both_numbers(run, table):
    result = run(TYPE="2_2", PatternFile=table(*blobs([5, 5])), NDATA=4, NPATTERN=11, NetStructure="[5,2,3]")
    assert result.status == 2
    for words in (
        "line 3: NDATA is 4, but table.csv has 3",
        "line 4: NPATTERN is 11, but table.csv has 10",
        "line 5: NetStructure has 5 inputs, but table.csv has 3",
        "line 5: NetStructure ends in 3, but the data has 2",
    ):
        assert words in result.stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"TYPE": "2_1", "NumberVector": 11}, "from 1 to 10"),
        ({"NetStructure": "[3,99999,99999,1]"}, "weights"),
        ({"Loop": 9999, "Permutations": 99999}, "limit"),
        ({"Folds": 11}, "only 10 rows"),
        ({"Priors": "[1,2,3]"}, "2 classes"),
        ({"Seed": "1|2"}, "alternatives"),
        ({"ResultFile": "a.csv", "ReportFName": "a.csv"}, "both name"),
        ({"ResultFile": "table.csv/inside"}, "not a folder"),
    ],
)
def test_refusals(run, table, keys, words):
    result = run(**{"TYPE": "2_2", "PatternFile": table(*blobs([5, 5])), **keys})
    assert result.status == 2
    assert words in result.stderr


@pytest.mark.parametrize("key", ["ResultFile", "ReportFName", "ResNetFName"])
@pytest.mark.parametrize("target", ["table.csv", "./link.csv", "job.inp"])
def test_no_output_replaces_an_input(run, table, tmp_path, key, target):
    name = table(*blobs([5, 5]))
    (tmp_path / "link.csv").symlink_to(name)
    before = (tmp_path / name).read_bytes()
    result = run(TYPE="1_2", Method="lda", PatternFile=name, **{key: target})
    assert (result.status, (tmp_path / name).read_bytes()) == (2, before)
    assert "would overwrite the input" in result.stderr


def test_set_overrides_and_its_paths_start_from_the_working_folder(cli, table, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.inp").write_text("TYPE=2_2\nPatternFile=absent.csv\nMethod=qda\nEta=0.3\n")
    overrides = "--set", f"patternfile={table(*blobs([9, 9]))}", "--set", "Method=lda"
    result = cli("run", "sub/a.inp", *overrides, "--json", "-").json
    assert (result["settings"]["Method"], result["notes"]) == ("lda", ["This run does not use Eta."])
    assert cli("run", "sub/a.inp", *overrides, "--quiet").stdout == ""
    assert (tmp_path / "sub/a.report.txt").exists()


def test_check_writes_nothing_and_warns_of_a_long_run(cli, table, tmp_path):
    (tmp_path / "a.inp").write_text(f"TYPE=2_2\nPatternFile={table(*blobs([900, 900]))}\nLoop=999\n")
    result = cli("check", "a.inp")
    assert "1,800 rows (a: 900, b: 900)" in result.stdout
    assert "Validation=kfold with Folds=10 would take" in " ".join(result.stdout.split())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.inp", "table.csv"]


def test_yaml_bombs_are_refused(cli, tmp_path):
    lines = ["a0: &a0 [x, x]", *(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]" for i in range(30))]
    (tmp_path / "a.yaml").write_text("\n".join(lines))
    result = cli("run", "a.yaml")
    assert (result.status, "YAML aliases" in result.stderr) == (2, True)


def test_the_reference_page_is_what_keys_prints(cli):
    assert (ROOT / "docs/keys.md").read_text(encoding="utf-8").endswith(cli("keys").stdout)
    assert "InitWeigthFunc" in cli("keys", "initweightfunc").stdout
    assert cli("keys", "Lopo").status == 2


VALUES = [
    "1",
    "0",
    "3",
    "-1",
    "0,5",
    "1e999",
    "auto",
    "Yes",
    "[]",
    "[1,2]",
    "lda|qda",
    "f1",
    "none",
    "2..3",
    '"',
]
LINES = st.tuples(
    st.sampled_from(sorted(set(dict(spellings()).values()) - {"TYPE", "PatternFile", "Scheduler"})),
    st.sampled_from(VALUES),
)
REUSED = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


@REUSED
@given(st.sampled_from(["1_2", "2_2", "screen", "cluster", "regress"]), st.lists(LINES, max_size=3))
def test_any_keys_give_a_result_or_a_message(run, table, job, lines):
    x, y = blobs([6, 6])
    keys = {"TYPE": job, "PatternFile": table(x, None if job == "regress" else y)}
    result = run(**keys | ({"Method": "lda"} if "_" in job else {}) | dict(lines) | {"PlotFormat": "svg"})
    assert result.status == 0 or (result.status == 2 and result.stderr.startswith("Error: "))


@REUSED
@given(st.sampled_from(["a.inp", "a.yaml"]), st.binary(max_size=40), st.integers(0, len(PLAIN)))
def test_any_bytes_give_a_message(cli, tmp_path, name, noise, place):
    text = (PLAIN if name == "a.inp" else PLAIN.replace("=", ": ")).encode()
    (tmp_path / name).write_bytes(text[:place] + noise + text[place:])
    result = cli("run", name)
    assert (result.status, result.stderr[:7]) == (2, "Error: ")
