"""Choosing features by how well they separate the classes, or follow the response."""

import numpy as np

from nvclass.data import Array
from nvclass.prepare.options import PrepareOptions
from nvclass.prepare.scaling import standardise

P_ENTER = 0.05
MODERATE, SPECIFIC = 0.5, 0.7
_USED_UP = 1e-9  # Of a column's variance: what is left once the chosen columns explain it.


def class_means(x: Array, y: Array, classes: int) -> Array:
    """(classes, columns); 0 for a class without rows."""
    members = y == np.arange(classes)[:, None]
    return members @ x / np.maximum(members.sum(axis=1), 1)[:, None]


def class_correlations(x: Array, y: Array, classes: int) -> Array:
    """(columns, classes): Pearson's r of each column with membership of each class; 0 where undefined."""
    counts = np.bincount(y, minlength=classes)
    r = class_means(standardise(x), y, classes).T * np.sqrt(counts / np.maximum(len(y) - counts, 1))
    return r.clip(-1, 1)


def select(x: Array, y: Array, options: PrepareOptions) -> tuple[Array, Array]:
    """The chosen columns, best first, and a row of statistics for each. A float `y` is a response."""
    response = y.dtype.kind == "f"
    y = standardise(y[:, None]) if response else np.unique(y, return_inverse=True)[1]
    if options.select == "forward":
        return _forward(standardise(x), y, options.max_features)
    r = standardise(x).T @ y / len(y) if response else class_correlations(x, y, y.max() + 1)
    strength = np.abs(r).max(axis=1)
    order = np.argsort(-strength.round(12), kind="stable")
    count = max(1, int((strength >= least_correlation(options)).sum()))
    chosen = order[:count][: options.max_features]
    return chosen, strength[chosen, None]


def least_correlation(options: PrepareOptions) -> float:
    if options.min_correlation is not None:
        return options.min_correlation
    return 0.0 if options.max_features else MODERATE


class _Remainder:
    """The sums of squares that the chosen columns leave unexplained: a Cholesky factor, grown by steps."""

    def __init__(self, centred: Array, steps: int) -> None:
        self.centred, self.factor = centred, np.zeros((steps, centred.shape[1]))
        self.left = np.einsum("ij,ij->j", centred, centred)

    def enter(self, step: int, column: int) -> None:
        earlier = self.factor[:step]
        products = self.centred[:, column] @ self.centred - earlier[:, column] @ earlier
        self.factor[step] = products / np.sqrt(self.left[column])
        self.left -= self.factor[step] ** 2


def _forward(x: Array, y: Array, most: int | None) -> tuple[Array, Array]:
    """Statistics: Wilks' lambda, squared Mahalanobis distance (two classes), F to enter, and its p."""
    from scipy.special import fdtrc

    # A response takes one degree of freedom, as two classes do. F is then its partial correlation's.
    rows, counts = len(y), np.bincount(y) if y.ndim == 1 else None
    classes = 2 if counts is None else len(counts)
    explained = y @ (y.T @ x) / rows if counts is None else class_means(x, y, classes)[y]
    steps = max(1, min(most or x.shape[1], x.shape[1], rows - classes - 1))
    within, total = _Remainder(x - explained, steps), _Remainder(x, steps)
    chosen: list[int] = []
    path, wilks = [], 1.0
    for step in range(steps):
        usable = total.left > _USED_UP * rows
        partial = np.where(usable, within.left / np.where(usable, total.left, 1), 2).clip(1e-300)
        best = int(partial.round(12).argmin())
        ratio, freedom = min(float(partial[best]), 1.0), max(rows - classes - step, 1)
        f = (1 / ratio - 1) * freedom / max(classes - 1, 1)
        p = float(fdtrc(max(classes - 1, 1), freedom, f))
        if chosen and (not usable[best] or (most is None and p > P_ENTER)):
            break
        wilks = max(wilks * ratio, 1e-300)
        distance = (
            (1 / wilks - 1) * (rows * (rows - 2) / counts.prod())
            if counts is not None and classes == 2
            else np.nan
        )
        chosen.append(best)
        path.append((wilks, distance, f, p))
        if within.left[best] <= _USED_UP * rows:  # It separates the classes perfectly.
            break
        within.enter(step, best)
        total.enter(step, best)
    return np.array(chosen), np.array(path)
