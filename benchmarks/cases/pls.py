"""Partial least squares by leave-one-out, beside scikit-learn's."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import Case, cpu_seconds


def write_curves(folder, rows, columns):
    """Noisy sums of eight peaks, and a response that depends on their heights."""
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, columns) - np.linspace(0, 1, 8)[:, None]) / 0.15) ** 2))
    heights = rng.normal(size=(rows, 8))
    table = pd.DataFrame(heights @ peaks + 0.1 * rng.normal(size=(rows, columns))).add_prefix("x")
    table["response"] = heights @ rng.normal(size=8) + 0.2 * rng.normal(size=rows)
    table.to_csv(folder / "table.csv", index=False, float_format="%.6g")
    return {"TYPE": "regress", "PatternFile": "table.csv"}


def _write(rows, columns, components, folder):
    return write_curves(folder, rows, columns) | {
        "Method": "pls",
        "Components": components,
        "Validation": "loo",
    }


def _peer(components, folder):
    """Scaled up from the first folds. To choose the count it tries only 1 to 10, on five inner folds."""
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.model_selection import GridSearchCV

    reading = cpu_seconds(lambda: pd.read_csv(folder / "table.csv"))
    table = pd.read_csv(folder / "table.csv").to_numpy()
    x, y = table[:, :-1], table[:, -1]
    model, folds = PLSRegression(components), 40
    if components == "auto":
        model, folds = (
            GridSearchCV(model, {"n_components": range(1, 11)}, scoring="neg_mean_squared_error"),
            2,
        )

    def work():
        for row in range(folds):
            model.fit(np.delete(x, row, axis=0), np.delete(y, row)).predict(x[row : row + 1])

    return reading + cpu_seconds(work) * len(y) / folds


CASES = [
    Case(
        f"pls, {rows:,} x {columns:,}, Components={components}, leave-one-out",
        partial(_write, rows, columns, components),
        {"scikit-learn": partial(_peer, components)},
    )
    for rows, columns in [(200, 100), (1000, 20), (80, 1000), (300, 1000)]
    for components in (8, "auto")
]
