"""Time whole commands against a user's script: python -m benchmarks.whole_commands [WORD ...]

Both start Python, read the table and cross-validate, on one core. The figures are CPU seconds, the best of
a few runs. Words choose the cases whose name holds one of them. The output is a Markdown table.
"""

import compileall
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import nvclass
from benchmarks.harness import best_of
from benchmarks.peers import classify
from benchmarks.peers.classify import FOREST, LINEAR, LOGISTIC, PLAIN, RBF
from benchmarks.tables import write_classes

# Keys, (rows, columns, classes), folds (0 is leave-one-out) and peers.
CASES = [
    ({"Method": "logistic"}, (300, 10, 2), 0, [PLAIN, *LOGISTIC]),
    ({"Method": "logistic"}, (400, 13, 3), 0, [PLAIN, *LOGISTIC]),
    ({"Method": "logistic"}, (60_000, 18, 2), 10, [PLAIN, *LOGISTIC]),
    ({"Method": "logistic"}, (60_000, 18, 4), 10, [PLAIN, *LOGISTIC]),
    ({"Method": "forest"}, (300, 10, 2), 10, FOREST),
    ({"Method": "forest"}, (5000, 18, 2), 2, FOREST),
    ({"Method": "margin"}, (300, 13, 3), 0, LINEAR),
    ({"Method": "margin"}, (10_000, 18, 2), 5, LINEAR),
    ({"Method": "margin", "Kernel": "rbf"}, (300, 13, 3), 0, RBF),
    ({"Method": "margin", "Kernel": "rbf"}, (10_000, 18, 2), 5, RBF),
]


def timed(*arguments):
    """The CPU seconds of a Python process, and what it printed."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.check_output([sys.executable, *map(str, arguments)])
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, printed


def compare(name, keys, shape, folds, peers, folder):
    settings = {"TYPE": "2_2", "Workers": 1} | write_classes(folder, *shape) | keys
    settings |= {"Folds": folds} if folds else {"Validation": "loo"}
    (folder / "case.inp").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    command = ("-m", "nvclass", "run", folder / "case.inp", "--quiet")
    error = json.loads(timed(*command, "--json", "-")[1])["error_rate"]  # This run also compiles.
    ours = best_of(lambda: timed(*command))[0]
    for peer in peers:
        theirs, printed = best_of(lambda p=peer: timed(classify.__file__, p, folder / "table.csv", folds))
        figures = f"{theirs:.2f} | {float(printed):.3f} | {theirs / ours:.1f}"
        print(f"| {name} | {ours:.2f} | {error:.3f} | {peer} | {figures} |", flush=True)


def main(words):
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    compileall.compile_dir(Path(nvclass.__file__).parent, quiet=1)  # As pip has done for the peers.
    print("| Case | Command, s | Error | Peer | Script, s | Error | Script / command |")
    print("|---|--:|--:|---|--:|--:|--:|")
    for keys, shape, folds, peers in CASES:
        scheme = f"{folds} folds" if folds else "leave-one-out"
        name = f"{' '.join(keys.values())}, {shape[0]:,} x {shape[1]}, {shape[2]} classes, {scheme}"
        if not words or any(word in name for word in words):
            with tempfile.TemporaryDirectory() as folder:
                compare(name, keys, shape, folds, peers, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
