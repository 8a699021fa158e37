"""Checkpoints: the same work resumes, and other work never does."""

import re
import subprocess
import sys

import numpy as np
import pytest

from nvclass.engine import study
from nvclass.execution import checkpoint
from nvclass.execution.checkpoint import Checkpointed
from nvclass.execution.executor import Executor
from tests.support import blobs

computed = []


def scaled(shared, block):
    computed.append(block)
    return shared * block


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    """A folder with three of five blocks done."""
    monkeypatch.setattr(checkpoint, "SAVE_EVERY", -1)
    blocks = Checkpointed(Executor(), tmp_path / "work").as_finished(scaled, np.ones(2), range(5), "")
    for _ in range(3):
        next(blocks)
    computed.clear()
    return tmp_path / "work"


@pytest.mark.parametrize(("shared", "recomputed"), [([1.0, 1.0], [3, 4]), ([1.0, 2.0], [0, 1, 2, 3, 4])])
def test_only_the_same_work_is_reused(interrupted, shared, recomputed):
    results = Checkpointed(Executor(), interrupted).map(scaled, np.array(shared), range(5), "")
    np.testing.assert_array_equal(results, np.outer(range(5), shared))
    assert computed == recomputed


def test_a_damaged_block_is_computed_again(interrupted):
    damaged = next(interrupted.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-9])
    results = Checkpointed(Executor(), interrupted).map(scaled, np.ones(2), range(5), "")
    np.testing.assert_array_equal(results, np.outer(range(5), [1, 1]))
    assert len(computed) == 3


KILLED_AFTER_ONE_BLOCK = """
import os, nvclass.cli, nvclass.engine.study as study, nvclass.execution.checkpoint as checkpoint
study.BLOCK_SECONDS = checkpoint.SAVE_EVERY = 1e-9
save = checkpoint.Checkpointed._save
checkpoint.Checkpointed._save = lambda *arguments: (save(*arguments), os.kill(os.getpid(), 9))
nvclass.cli.main()
"""


def test_a_killed_run_resumes_to_the_same_predictions(run, table, tmp_path, monkeypatch):
    keys = {"TYPE": "2_2", "PatternFile": table(*blobs([40, 40])), "Loop": 5, "MaxLearnCycles": 50}
    whole = run(**keys).json
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER_ONE_BLOCK, "run", "job.inp"]).returncode == -9
    monkeypatch.setattr(study, "BLOCK_SECONDS", 1e-9)
    resumed = run(**keys)
    assert re.search(r"Resuming from job.checkpoint: 1 of (?!1 )", resumed.stderr)
    assert resumed.json["predictions"] == whole["predictions"]
    assert not (tmp_path / "job.checkpoint").exists()
