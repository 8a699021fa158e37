"""What only a whole process shows: signals, imports, pipes, crowds and the examples."""

import functools
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support import COMMAND, PATTERNS, ROOT, blobs


def imports(*arguments, folder):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_help_and_import_load_nothing_heavy(tmp_path):
    for arguments in ("-m", "nvclass", "--help"), ("-c", "import nvclass"):
        loaded = imports(*arguments, folder=tmp_path)
        assert "nvclass" in loaded
        assert "numpy" not in loaded


@pytest.mark.parametrize("method", ["network", "lda", "qda", "margin", "forest", "mixture", "auto"])
def test_predicting_loads_neither_numba_nor_scikit_learn(run, table, tmp_path, method):
    assert run(TYPE="1_2", PatternFile=table(*blobs([9, 9])), Method=method, ResNetFName="m").status == 0
    loaded = imports("-m", "nvclass", "predict", "m", "table.csv", folder=tmp_path)
    assert "numpy" in loaded
    assert not loaded & {"numba", "sklearn", "scipy", "matplotlib"}


def test_predict_reads_a_pipe_and_prints_only_csv(run, tmp_path):
    assert run(TYPE="1_2", PatternFile=PATTERNS / "iris.csv", Method="lda", ResNetFName="m").status == 0
    done = subprocess.run(
        [*COMMAND, "predict", "m", "-"], cwd=tmp_path, input="5 3.4 1.5 0.2\n", capture_output=True, text=True
    )
    header, row = (line.split(",") for line in done.stdout.splitlines())
    assert (row[header.index("predicted")], done.stderr) == ("setosa", "")


def test_completion_offers_keys():
    shell = {"_NVCLASS_COMPLETE": "bash_complete", "COMP_WORDS": "nvclass run --set loo", "COMP_CWORD": "3"}
    assert subprocess.check_output(COMMAND, env=os.environ | shell, text=True) == "plain,Loop=\n"


def test_ctrl_c_leaves_earlier_files_whole(table, tmp_path):
    lines = f"TYPE=2_2\nPatternFile={table(*blobs([50, 50]))}\nMaxLearnCycles=99999999\nLearnTolerance=0\n"
    (tmp_path / "nvclass.inp").write_text(lines)
    (tmp_path / "nvclass.report.txt").write_text("earlier")
    # A test run in the background would hand down an ignored SIGINT.
    listening = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*COMMAND, "run"], cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=listening
    ) as process:
        try:
            assert "should take" in process.stderr.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), "Interrupted" in process.stderr.read()) == (130, True)
        finally:
            process.kill()
    assert (tmp_path / "nvclass.report.txt").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_crowd_in_one_folder_with_a_cold_cache_agrees(run, table, tmp_path):
    alone = run(TYPE="2_2", PatternFile=table(*blobs([9, 9])), ResultFile="rows.csv").json
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [*COMMAND, "run", "job.inp", "--json", "-"]
    crowd = [
        subprocess.Popen(command, cwd=tmp_path, env=cold, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        for _ in range(2)
    ]
    outputs = [process.communicate() for process in crowd]
    assert [json.loads(out)["predictions"] for out, _ in outputs] == [alone["predictions"]] * 2
    assert any(b"Compiling" in messages for _, messages in outputs)
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 19


def test_the_examples_run_and_write_only_what_git_ignores(cli, tmp_path):
    for name in "configs", "patterns":
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.report.txt"))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    # In this order train.inp comes before classify.inp, which reads its model.
    for example in sorted([*tmp_path.glob("configs/*.inp"), *tmp_path.glob("configs/*.yaml")], reverse=True):
        result = cli("run", example)
        assert result.status == 0, result.stderr
    assert before == {path: path.read_bytes() for path in before}
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path not in before]
    assert all(path.parent.name == "reports" or path.name.endswith(".report.txt") for path in written)
    assert {"*.report.txt", "/reports/"} <= set((ROOT / ".gitignore").read_text().split())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
def test_output_that_cannot_be_written_is_one_line_and_status_1(run, table, tmp_path):
    assert run(TYPE="1_2", PatternFile=table(*blobs([900, 900])), Method="lda", ResNetFName="m").status == 0
    nvclass = shlex.join(COMMAND)
    for command in (
        f"ulimit -f 8; PYTHONUNBUFFERED=1 {nvclass} predict m table.csv > calls.csv",  # As a disk that fills.
        f"{nvclass} predict m table.csv >&-",
        f"{nvclass} keys TYPE > /dev/full",
        f"{nvclass} --help > /dev/full",
    ):
        done = subprocess.run(["sh", "-c", command], cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
        assert done.stderr.startswith("Error: Standard output")


def test_a_result_sent_to_standard_output_is_appended(table, tmp_path):
    (tmp_path / "nvclass.inp").write_text(f"TYPE=2_2\nMethod=lda\nPatternFile={table(*blobs([9, 9]))}\n")
    (tmp_path / "log.txt").write_text("earlier\n")
    command = f"{shlex.join(COMMAND)} run -q --set ResultFile=/dev/stdout >> log.txt 2>&-"
    subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True)
    lines = (tmp_path / "log.txt").read_text().splitlines()
    assert (lines[0], "predicted" in lines[1], len(lines)) == ("earlier", True, 20)


def test_sigterm_during_a_write_leaves_no_part_file(table, tmp_path):
    (tmp_path / "nvclass.inp").write_text(f"TYPE=2_2\nMethod=lda\nPatternFile={table(*blobs([9, 9]))}\n")
    (tmp_path / "nvclass.report.txt").write_text("earlier")
    slow_disk = "import os, time; os.fsync = lambda _: (os.kill(os.getpid(), 15), time.sleep(60))"
    script = f"{slow_disk}; from nvclass.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "run"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Interrupted" in done.stderr) == (143, True)
    assert (tmp_path / "nvclass.report.txt").read_text() == "earlier"
    assert not list(tmp_path.glob(".*.part"))
