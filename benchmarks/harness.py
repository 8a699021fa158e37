"""Times one case through the Python API and the command, beside its peers."""

import compileall
import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import nvclass


@dataclass(frozen=True)
class Case:
    """`write` makes the inputs and returns the settings. A peer returns CPU seconds, or None if absent."""

    name: str
    write: Callable[[Path], dict]
    peers: Mapping[str, Callable[[Path], float | None]] = field(default_factory=dict)
    api: Callable[[dict], object] = lambda keys: nvclass.run(keys)
    command: tuple[str, ...] = ("run", "case.inp", "--quiet")


@dataclass(frozen=True)
class Figures:
    api_seconds: float
    command_seconds: float
    peak_megabytes: float
    peer: str | None
    peer_seconds: float | None


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def best_of(measure, budget=1.5, most=5):
    """The least of several measurements: on a busy machine, noise only ever adds time."""
    deadline = time.monotonic() + budget
    results = [measure()]
    while results[0] is not None and len(results) < most and time.monotonic() < deadline:
        results.append(measure())
    return None if results[0] is None else min(results)


def whole_process(*arguments):
    """Wall seconds and peak megabytes of one nvclass command."""
    # A child's peak starts from its parent's size, so a small process in between does the measuring.
    script = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", script, sys.executable, "-m", "nvclass", *map(str, arguments)]
    return tuple(map(float, subprocess.check_output(command).split()))


def measure(case):
    compileall.compile_dir(Path(nvclass.__file__).parent, quiet=1)  # As pip does when it installs.
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        folder = Path(name)
        keys = {"Workers": 1} | case.write(folder)
        (folder / "case.inp").write_text("".join(f"{key}={value}\n" for key, value in keys.items()))
        # The first call pays for imports and compilation, so it seldom is the best.
        first = cpu_seconds(lambda: case.api(keys))
        api = min(first, best_of(lambda: cpu_seconds(lambda: case.api(keys))))
        command, peak = best_of(lambda: whole_process(*case.command))
        peers = {name: best_of(lambda peer=peer: peer(folder)) for name, peer in case.peers.items()}
    fastest = min((name for name in peers if peers[name] is not None), key=peers.get, default=None)
    return Figures(api, command, peak, fastest, peers.get(fastest))
