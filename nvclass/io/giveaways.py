"""Features that give the label away, alone or together, as if they had been set from it."""

from itertools import combinations

import numpy as np

from nvclass.data import Array, Dataset

SAMPLE_ROWS = 2_000
# Columns give the label away if they make at most this share of the mistakes of guessing the largest class.
NEARLY, FAR_AHEAD = 0.03, 0.15
LEAST_MISTAKES = 8  # With fewer to avoid, a good measurement may avoid them all.
COLUMNS_PAIRED, COLUMNS_IN_THREES = 20, 8


def find_giveaways(data: Dataset) -> tuple[tuple[str, ...], ...]:
    # Shuffled, or tied values in a table sorted by class would seem to tell the classes apart.
    rows = np.random.default_rng(0).choice(len(data.x), min(len(data.x), SAMPLE_ROWS), replace=False)
    x, names = data.x[rows].T, data.feature_names
    if data.labels is None:
        return () if data.response is None else tuple((names[j],) for j in _restating(x, data.response[rows]))
    y = data.labels.codes[rows]
    mistakes = len(y) - np.bincount(y).max()
    if mistakes < LEAST_MISTAKES:
        return ()
    classes = int(y.max()) + 1
    # Where the classes are well mixed along a column, the number of changes will do as its mistakes.
    errors = np.count_nonzero(np.diff(y[np.argsort(x, axis=1)], axis=1), axis=1).tolist()
    for j, changes in enumerate(errors):
        if 3 * changes <= len(y) + 3 * classes:
            errors[j] = _errors_alone(x[j], y, classes, bool(data.features[j].levels))
    allowed = NEARLY * mistakes
    best, second = sorted(errors)[:2] if len(errors) > 1 else (1, 0)
    if mistakes >= 50 and second >= 3 * best:  # Good measurements seldom stand so far above all others.
        allowed = max(allowed, min(best, FAR_AHEAD * mistakes))
    alone = [j for j, count in enumerate(errors) if count <= allowed]
    rest = [j for j in np.argsort(errors, kind="stable").tolist() if j not in alone]
    together = _together(x, y, rest, NEARLY * mistakes)
    return tuple(tuple(names[j] for j in found) for found in (*((j,) for j in alone), *together))


def _restating(x: Array, response: Array) -> list[int]:
    """Columns that are the response again, in other units."""
    if len(response) < LEAST_MISTAKES or len(x) < 2:
        return []
    with np.errstate(all="ignore"):
        x, y = x - x.mean(axis=1, keepdims=True), response - response.mean()
        explained = (x @ y) ** 2 / ((x * x).sum(axis=1) * (y @ y))
    return [int(j) for j in np.flatnonzero(explained > 1 - 1e-6)]


def _together(x: Array, y: Array, columns: list[int], allowed: float) -> list[tuple[int, ...]]:
    """Two or three columns of few values, each of whose combinations has one class."""
    most = max(2, 2 * (y.max() + 1))
    values = np.count_nonzero(np.diff(np.sort(x, axis=1), axis=1) > 0, axis=1) + 1
    few = [j for j in columns if values[j] <= most]
    codes = {j: np.unique(x[j], return_inverse=True)[1] for j in few[:COLUMNS_PAIRED]}
    for size, among in ((2, list(codes)), (3, list(codes)[:COLUMNS_IN_THREES])):
        for chosen in combinations(among, size):
            cells = np.ravel_multi_index([codes[j] for j in chosen], [most + 1] * size)
            if _errors_alone(cells, y, int(y.max()) + 1, categorical=True) <= allowed:
                return [tuple(sorted(chosen))]
    return []


def _errors_alone(column: Array, y: Array, classes: int, categorical: bool) -> int:
    """Mistakes of the best simple rule on one column: a class for each value, or for each range."""
    values, position = np.unique(column, return_inverse=True)
    counts = np.bincount(position * classes + y, minlength=len(values) * classes).reshape(-1, classes)
    if categorical or len(values) <= classes:
        return int(len(y) - counts.max(axis=1)[counts.sum(axis=1) > 1].sum())
    # Each class gets one range, in the order of the classes' median values.
    ranked = np.argsort((2 * counts.cumsum(axis=0) >= counts.sum(axis=0)).argmax(axis=0))
    right = np.zeros(len(values) + 1)
    for code in ranked:
        below = np.concatenate([[0], counts[:, code].cumsum()])
        right = below + np.maximum.accumulate(right - below)
    return int(len(y) - right[-1])
