"""The table of docs/network.md: each default of the network beside other values.

    python -m benchmarks.network_defaults FOLDER

FOLDER holds CSV tables with a `class` column and a `fold` column.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from nvclass.methods import network
from nvclass.methods.contract import Problem
from nvclass.methods.recipe import Recipe

CHANGES = [
    {},
    *({"eta": eta} for eta in (0.02, 0.1, 0.3, 0.7)),
    *({"structure": ("auto", hidden, "auto")} for hidden in (3, 6, 24)),
    *({"max_cycles": cycles} for cycles in (50, 100, 500, 2000)),
    *({"tolerance": tolerance} for tolerance in (0.0, 0.01, 0.05)),
    *({"sigma": sigma} for sigma in (0.1, 1.0)),
    *({"init": "Random", "constant": constant} for constant in (0.2, 0.5, 1.0)),
    {"widrow": True},
    {"loss": "entropy"},
    {"decay": 0.001},
]


def folds(path):
    """For each fold: the scaled table, its classes, and which rows are held out."""
    table = pd.read_csv(path)
    y, fold = pd.factorize(table.pop("class"), sort=True)[0], table.pop("fold").to_numpy()
    x = pd.get_dummies(table).astype(float)
    for number in np.unique(fold):
        train = x[fold != number]
        scaled = (x - train.mean()) / train.std(ddof=0).replace(0, 1)
        yield scaled.fillna(0).to_numpy(), y, fold == number


def errors(table, recipe):
    """Percent wrong: of one network (the mean over the loops), and of their vote."""
    problems = [
        Problem(x * ~held[:, None], np.where(held, -1, y), ~held, y.max() + 1, recipe) for x, y, held in table
    ]
    wrong = []
    for fitted, (x, y, held) in zip(network.fit(problems), table, strict=True):
        scores = network.score(fitted.arrays, x[held])
        alone = (scores.extras["loop_calls"] != y[held, None]).mean(axis=1)
        wrong.append(np.column_stack([alone, scores.call != y[held]]))
    return 100 * np.vstack(wrong).mean(axis=0)


if __name__ == "__main__":
    tables = [list(folds(path)) for path in sorted(Path(sys.argv[1]).glob("*.csv"))]
    for change in CHANGES:
        alone, voted = np.mean([errors(table, Recipe.of(loops=5, **change)) for table in tables], axis=0)
        print(f"| {change or 'defaults'} | {alone:.1f} | {voted:.1f} |", flush=True)
