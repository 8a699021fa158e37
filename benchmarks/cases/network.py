"""Network training beside JAX, FANN and C. NVCLASS_BENCH_AVX2=1 turns AVX-512 off for both sides."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.cases.pls import write_curves
from benchmarks.harness import Case, cpu_seconds

PEERS = Path(__file__).parents[1] / "peers"
AVX2 = os.environ.get("NVCLASS_BENCH_AVX2") == "1"
if AVX2:
    if "numba" in sys.modules:
        raise RuntimeError("NVCLASS_BENCH_AVX2 must take effect before numba is imported.")
    os.environ["NUMBA_CPU_NAME"], os.environ["NUMBA_CPU_FEATURES"] = "x86-64-v3", "+avx,+avx2,+fma"
    os.environ["XLA_FLAGS"] = "--xla_cpu_max_isa=AVX2"
ETA = 0.7
SLICE = 3e8  # Weight updates that a peer is timed on.


@dataclass(frozen=True)
class Work:
    """`folds` 1 trains on all rows. JAX gets its best of `blocks`, the counts of networks in one call."""

    name: str
    rows: int
    sizes: tuple[int, ...]
    cycles: int
    folds: int
    loops: int
    blocks: tuple[int, ...]
    momentum: float = 0.0
    decay: float = 0.0

    @property
    def updates(self):
        return self.loops * self.cycles * self.rows * max(1, self.folds - 1)

    @property
    def weights(self):
        return int(np.dot(np.add(self.sizes[:-1], 1), self.sizes[1:]))

    def write(self, folder):
        """Overlapping Gaussian classes, standardised as nvclass will do in each fold."""
        rng, inputs, classes = np.random.default_rng(0), self.sizes[0], max(2, self.sizes[-1])
        y = rng.permutation(np.arange(self.rows) % classes)
        centres = rng.normal(size=(classes, inputs)) * (1 if classes > 3 else 1.8 / np.sqrt(inputs))
        x = centres[y] + rng.normal(size=(self.rows, inputs))
        table = np.column_stack([(x - x.mean(axis=0)) / x.std(axis=0), y])
        table.astype(np.float32).tofile(folder / "table.f32")
        np.savetxt(folder / "table.pat", table, fmt="%.5g")
        keys = {"TYPE": "2_2" if self.folds > 1 else "1_2", "PatternFile": "table.pat"}
        if 1 < self.folds < self.rows:
            keys |= {"Validation": "kfold", "Folds": self.folds}
        keys |= {"NetStructure": list(self.sizes), "Eta": ETA, "Momentum": self.momentum, "Decay": self.decay}
        return keys | {"MaxLearnCycles": self.cycles, "LearnTolerance": 0, "Loop": self.loops}

    def time(self, command, networks, share, folder):
        """A peer's CPU seconds for all the work, from a slice. Its start, reading and compiling are free."""
        cycles = int(np.clip(share * SLICE / (networks * self.rows * self.weights), 1, self.cycles))
        numbers = self.rows, cycles, networks, self.folds, ETA, self.momentum, self.decay, *self.sizes
        output = subprocess.check_output([*command, folder / "table.f32", *map(str, numbers)])
        return float(output.split()[-1]) * 1e-9 * self.updates

    def compiled(self, programs, share, folder):
        built = [[PEERS / "bin" / program] for program in programs if _build(program)]
        networks = min(self.folds * self.loops, 4)
        return min((self.time(command, networks, share, folder) for command in built), default=None)

    def jax(self, folder):
        command = [sys.executable, PEERS / "with_jax.py"]
        return (
            min(self.time(command, block, 1, folder) for block in self.blocks) if find_spec("jax") else None
        )

    def case(self):
        peers = {"C": partial(self.compiled, ["plain_avx2"] if AVX2 else ["plain", "plain_512"], 0.4)}
        if not self.decay:
            peers["FANN"] = partial(self.compiled, ["fann"], 0.1)
        return Case(f"network {self.name}", self.write, peers | ({"JAX": self.jax} if self.blocks else {}))


def _build(program):
    command = ["make", "-C", PEERS, f"bin/{program}"]
    return shutil.which("make") and subprocess.run(command, capture_output=True).returncode == 0


WORK = [
    Work("W1: the original study", 86, (18, 9, 1), 1950, 86, 5, (96, 144)),
    Work("W2: 60 columns", 208, (60, 12, 1), 300, 208, 5, (32, 208)),
    Work("W3: one larger network", 20_000, (16, 64, 26), 200, 1, 1, ()),
    Work("odd widths, 3 classes, Loop=1", 151, (13, 7, 3), 1000, 151, 1, (80, 160)),
    Work("26 classes", 1040, (16, 23, 26), 100, 10, 3, (32,)),
    Work("two hidden layers", 150, (21, 11, 5, 3), 300, 150, 3, (80, 160)),
    Work("Momentum and Decay", 86, (18, 9, 1), 500, 86, 5, (64, 144), momentum=0.5, decay=1e-4),
    Work("Momentum", 120, (11, 7, 1), 500, 120, 3, (96, 128), momentum=0.9),
    Work("Decay", 120, (25, 8, 1), 500, 120, 3, (64, 128), decay=1e-3),
    Work("300 columns", 120, (300, 10, 1), 200, 120, 1, (32, 128)),
    Work("1,500 columns", 120, (1500, 12, 1), 200, 120, 1, (16, 32, 128)),
    Work("one small network", 2000, (18, 9, 1), 2000, 1, 1, ()),
    Work("10 folds of 100,000 rows", 100_000, (18, 9, 1), 50, 10, 1, (10,)),
]


def _write_response(folder):
    keys = {"Method": "network", "Validation": "kfold", "Folds": 10, "Eta": 0.01, "MaxLearnCycles": 1000}
    return write_curves(folder, 300, 10) | keys


def _perceptron(folder):
    """The same eleven fits with an update a row, scaled up from three cycles of one."""
    from sklearn.neural_network import MLPRegressor

    table = np.loadtxt(folder / "table.csv", delimiter=",", skiprows=1)[:270]
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    settings = {"activation": "logistic", "solver": "sgd", "batch_size": 1, "momentum": 0, "max_iter": 3}
    model = MLPRegressor(hidden_layer_sizes=(12,), learning_rate_init=0.01, **settings)
    return cpu_seconds(lambda: model.fit(table[:, :-1], table[:, -1])) * 11 * 1000 / 3


CASES = [work.case() for work in WORK]
CASES.append(
    Case("network for a response, 300 x 10, 10 folds", _write_response, {"scikit-learn": _perceptron})
)
