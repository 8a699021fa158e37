"""What reaches a terminal or a file, when labels are hostile or the screen is narrow."""

import re

import numpy as np
import pytest

from nvclass import cli as command_line
from nvclass import terminal
from tests.support import blobs


@pytest.fixture
def screen(monkeypatch):
    """Standard output and error count as a terminal of 60 columns."""
    for module in terminal, command_line:
        monkeypatch.setattr(module, "is_terminal", lambda _: True)
    for name, value in {"COLUMNS": "60", "TERM": "xterm", "TTY_COMPATIBLE": "1", "FORCE_COLOR": "1"}.items():
        monkeypatch.setenv(name, value)


def test_escape_codes_stay_text(run, cli, table):
    x, _ = blobs([9, 9])
    labels, odd = np.repeat(["\x1b[2Jred", "b\x9b\x07"], 9), "kind\x1b]0;title\x07"
    name = table(x, labels, **{odd: ["u", "v"] * 9}, id=[f"\x1b[1m{i}" for i in range(18)])
    assert run(TYPE="1_2", PatternFile=name, Method="lda", ResNetFName="m").status == 0
    done = cli("predict", "m", table(x[:1], name="new.csv", **{odd: ["\x1b[31m"]}, id=["\x1b[1m"]))
    assert r"\x1b[2Jred" in done.stdout and "not seen in training" in done.stderr
    assert not re.search("[\x1b\x9b\x07]", done.stdout + done.stderr)


def test_a_huge_label_is_cut_short_in_reports(cli, tmp_path):
    rows = "".join(f"{i % 7}.5,{'a' * 20_000 if i % 2 else 'b'}\n" for i in range(40))
    (tmp_path / "t.csv").write_text(f"x,class\n{rows}")
    (tmp_path / "nvclass.inp").write_text("TYPE=2_2\nMethod=lda\nPatternFile=t.csv\n")
    assert len(cli("run").stdout) < 10_000
    assert (tmp_path / "nvclass.report.txt").stat().st_size < 40_000


def test_yaml_null_leaves_a_key_unset(cli, table, tmp_path):
    keys = f"TYPE: 2_2\nMethod: lda\nPatternFile: {table(*blobs([5, 5]))}\n"
    (tmp_path / "a.yaml").write_text(keys + "ResultFile: null\nPlotFolder: ~\nSeed:\n")
    assert cli("run", "a.yaml").status == 0
    assert {path.name for path in tmp_path.iterdir()} == {"a.yaml", "a.report.txt", "table.csv"}
    (tmp_path / "a.yaml").write_text(keys + "ResultFile: 'null'\n")
    assert cli("run", "a.yaml").status == 0
    assert (tmp_path / "null").exists()


def test_the_bar_is_cleared_before_the_result(screen, monkeypatch, capsys):
    monkeypatch.setattr(terminal, "BAR_DELAY", 0)
    shown = terminal.Terminal()
    shown.advance("Training", 3, 4)
    shown.show("6 of 172 wrong\n")
    out, err = capsys.readouterr()
    assert out == "6 of 172 wrong\n"
    assert "75%" in err and err.endswith("\x1b[2K")  # The code that erases a line.


def test_check_ends_with_its_verdict_and_lines_fit_the_terminal(screen, cli, table, tmp_path):
    (tmp_path / "nvclass.inp").write_text(f"TYPE=2_2\nMethod=lda\nPatternFile={table(*blobs([9, 9]))}\n")
    checked = cli("check").stdout
    assert checked.splitlines()[-1].startswith("The run should take")
    failed = cli("run", "--set", "Method=none").stderr
    assert failed.count("\n") > 1
    lines = (checked + cli("run").stdout + failed).splitlines()
    assert all(len(line) <= 60 or len(line.split()) <= 2 for line in lines)  # A hash stays whole.
