"""A real scheduler and two worker processes, on 127.0.0.1 only."""

import json
import socket
import subprocess
import sys

import pytest

from nvclass.engine import study
from nvclass.execution import cluster
from nvclass.terminal import Terminal
from tests.support import COMMAND, blobs

distributed = pytest.importorskip("distributed")
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOCAL, "--scheduler-file", "scheduler.json"]
        return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [
        start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".") for _ in range(2)
    ]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_cluster_gives_what_threads_give_until_its_scheduler_dies(run, table, dask, monkeypatch):
    address, (scheduler, *workers) = dask
    name = table(*blobs([40, 40]))
    monkeypatch.setattr(study, "BLOCK_SECONDS", 1e-9)  # Many blocks, so that a worker can die among them.
    jobs = [
        {"TYPE": "cluster", "Clusters": "1..2"},
        {"TYPE": "regress", "LabelColumn": "f1", "Degree": 2},
        {"TYPE": "2_2", "Method": "lda|qda", "Folds": 4, "Permutations": 9},
        {"TYPE": "2_2", "Loop": 5, "MaxLearnCycles": 50},
    ]
    for keys in jobs:
        expected = run(PatternFile=name, **keys).json["predictions"]
        assert run(PatternFile=name, Scheduler=address, **keys).json["predictions"] == expected

    with monkeypatch.context() as patch:
        patch.setattr(cluster, "__version__", "0.0.1")
        refused = run(PatternFile=name, Scheduler=address, **jobs[0])
    assert (refused.status, "Version mismatch" in refused.stderr) == (2, True)

    monkeypatch.setattr(Terminal, "advance", lambda *_: workers[0].kill())
    assert run(PatternFile=name, Scheduler=address, **jobs[-1]).json["predictions"] == expected
    assert workers[0].wait(10) == -9

    endless = [*COMMAND, "run", "job.inp", "--set", "MaxLearnCycles=99999999", "--set", "LearnTolerance=0"]
    with subprocess.Popen(endless, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "should take" in process.stderr.readline()
            scheduler.kill()
            lines = process.stderr.readlines()
            assert (process.wait(), len(lines), "connection was lost" in lines[-1]) == (1, 1, True)
        finally:
            process.kill()


def test_an_unreachable_scheduler_is_named(run, table, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = run(TYPE="2_2", PatternFile=table(*blobs([5, 5])), Scheduler=address)
    assert (result.status, f"line 3: No Dask scheduler answers at {address}" in result.stderr) == (2, True)
