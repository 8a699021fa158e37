"""How often clusters are called separate, where the truth is known: python -m benchmarks.cluster_findings

Each line is 20 generated tables, two of each shape, clustered with the default settings.
"""

import sys

import numpy as np

from nvclass.clustering.analysis import analyse
from nvclass.clustering.options import ClusterOptions
from nvclass.execution.executor import Executor
from nvclass.io.frames import from_arrays

SHAPES = [(40, 2), (80, 1), (80, 4), (150, 2), (150, 8), (250, 3), (300, 5), (500, 1), (800, 2), (100, 200)]


def correlated(rng, shape):
    return 0.8 * rng.normal(size=(shape[0], 1)) + 0.6 * rng.normal(size=shape)


def apart(gap, share=0.5):
    """Two normal groups, `gap` deviations apart in up to 20 columns, and further in more."""

    def draw(rng, shape):
        x = rng.normal(size=shape)
        x[: int(share * len(x))] += gap / np.sqrt(min(shape[1], 20))
        return x

    return draw


TABLES = {
    "one cloud, lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "one cloud, uniform": lambda rng, shape: rng.random(shape),
    "one cloud, Student's t (3)": lambda rng, shape: rng.standard_t(3, shape),
    "one cloud, correlated lognormal": lambda rng, shape: np.exp(correlated(rng, shape)),
    "one cloud, gamma to one decimal": lambda rng, shape: rng.gamma(1.5, size=shape).round(1),
    "one cloud, Cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "one cloud, correlated counts": lambda rng, shape: rng.poisson(3 * np.exp(correlated(rng, shape) / 2)),
    "two groups, 4 deviations apart": apart(4),
    "two groups, 6 deviations apart": apart(6),
    "a tenth of the rows, 8 deviations apart": apart(8, 0.1),
}


def main(seed=0):
    print("| Tables | mixture: split | separate | twostep: split | separate |\n|---|--:|--:|--:|--:|")
    for name, draw in TABLES.items():
        rng = np.random.default_rng(int(seed))
        tables, cells = [from_arrays(draw(rng, shape).astype(float)) for shape in 2 * SHAPES], [name]
        for method in ("mixture", "twostep"):
            found = [analyse(data, ClusterOptions(method=method), 0, Executor()) for data in tables]
            cells += [sum(len(one.groups) > 1 for one in found), sum(one.separate for one in found)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
