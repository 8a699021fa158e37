"""Whether a column's values number the rows, or name the samples that the rows were measured on."""

import numpy as np

from nvclass.data import Array, Dataset

LEAST_ROWS = 8  # Of a counter. A shorter run of whole numbers may well be a measurement.
LEAST_VALUES = 8  # Of an identifier. Fewer are categories.
AGREEMENT = 0.8  # Allows for a mistyped label or name.
PAIRS_COMPARED = 1_000


def counters(x: Array, labels: Array | None) -> list[int]:
    """The columns that number the rows, in this order or in an earlier one."""
    if len(x) < LEAST_ROWS:
        return []
    # The first rows clear nearly every column, so that a large table is not scanned.
    head = x[:200]
    whole = np.flatnonzero(~(head > np.floor(head)).any(axis=0) & (head[1] != head[0]))
    return [j for j in whole.tolist() if _counts(head[:, j], labels, j, True) and _counts(x[:, j], labels, j)]


def _counts(column: Array, labels: Array | None, position: int, so_far: bool = False) -> bool:
    steps = np.diff(column)
    new_class = False if labels is None else np.diff(labels[: len(column)]) != 0
    if np.mean(steps == 1) > 0.75 and ((steps == 1) | new_class).all():  # It may start again with each class.
        return True
    gaps = np.diff(np.sort(column))
    if np.mean(steps == 1) > 0.75 and np.mean(gaps > 0) > 0.9:  # A few numbers may be mistyped or missing.
        return True
    if not gaps.all() or not (column == np.floor(column)).all():
        return False
    if so_far or (steps == steps[0]).all():
        return True
    # Measured values tie half as often as they differ by one, so 14 such gaps and no tie is 1 in 1,000.
    consecutive = np.count_nonzero(gaps == 1)
    if consecutive >= min(14, len(gaps)):
        return True
    return bool((steps > 0).all() and (position == 0 or 3 * consecutive >= len(gaps)))


def count_values(codes: Array) -> int:
    return int(np.count_nonzero(np.bincount(codes[codes >= 0])))


def has_many_values(codes: Array) -> bool:
    """More than categories have: each value has at most twice as many rows as there are values."""
    values = count_values(codes)
    return values >= LEAST_VALUES and 2 * values**2 >= int(np.count_nonzero(codes >= 0))


def sharing(codes: Array) -> tuple[Array, Array]:
    """Pairs of rows that share a value: each row with one other. Negative codes are gaps."""
    order = _order_by(codes)
    same = (np.diff(codes[order]) == 0) & (codes[order[1:]] >= 0)
    return order[:-1][same], order[1:][same]


def _order_by(*keys: Array) -> Array:
    """Ties in random order, since neighbours in a sorted table agree whatever their value."""
    shuffled = np.random.default_rng(0).permutation(len(keys[0]))
    return shuffled[np.lexsort([key[shuffled] for key in keys])]


def agreement(target: Array, first: Array, second: Array) -> float:
    """How well pairs of rows agree in class or response: 1 always, and 0 as any two rows do."""
    if not len(first):
        return 1.0
    if target.dtype.kind == "f":
        found, chance = np.mean((target[first] - target[second]) ** 2), 2 * np.var(target)
    else:
        shares = np.bincount(target) / len(target)
        found, chance = np.mean(target[first] != target[second]), 1 - shares @ shares
    return float(1 - found / chance) if chance else 1.0


def names_samples(codes: Array, data: Dataset, target: Array, numeric: bool, own: int | None) -> bool:
    """Many values, each on a few rows that agree in label and are more alike than chance.

    `codes` follow the order of the values, and `own` is the column's place among the features.
    """
    filled, values = codes[codes >= 0], count_values(codes)
    if not has_many_values(codes) or 2 * len(filled) < len(codes):
        return False
    first, second = sharing(codes)
    if len(first) < LEAST_VALUES:
        return False
    score = agreement(target, first, second)
    if np.bincount(filled).max() > len(filled) / 4:
        return False
    if score < AGREEMENT or len(first) * _variety(target) < 4:
        return False
    if target.dtype.kind != "f" and values < 2 * len(np.unique(target)):
        return False  # Another spelling of the label.
    if not numeric:
        return target.dtype.kind != "f" or score == 1 or are_alike(codes, data.x, target, own)
    # A measurement's neighbouring values agree nearly as well as its equal ones. An identifier's do not.
    each = np.unique(codes, return_index=True)[1][int(len(filled) < len(codes)) :]
    if target.dtype.kind == "f":
        erratic = agreement(target, each[:-1], each[1:]) < 0.4
        return (erratic or score == 1) and are_alike(codes, data.x, target, own)
    changes = int(np.count_nonzero(np.diff(target[each])))
    erratic = changes >= 3 * len(np.unique(target)) and agreement(target, each[:-1], each[1:]) < 0.4
    steps = np.diff(data.x[each, own]) if own is not None else np.ones(1)
    designed = steps[0] != 1 and np.allclose(steps, steps[0])  # Such as 20, 25 and 30 degrees.
    in_blocks = score == 1 and not designed and _in_blocks(codes, len(np.unique(target)))
    return erratic or in_blocks or are_alike(codes, data.x, target, own)


def _in_blocks(codes: Array, classes: int) -> bool:
    """Each value's rows stand together, and not just because the table is sorted by a measurement."""
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    if len(starts) > len(np.unique(codes)):
        return False
    steps, sizes = np.diff(codes[starts]), np.diff(starts, append=len(codes))
    unsorted = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) >= classes
    return bool(unsorted or np.bincount(sizes)[2:].max() >= 0.75 * len(sizes))


def _variety(target: Array) -> float:
    """The chance that two rows differ in label."""
    shares = np.unique(target, return_counts=True)[1] / len(target)
    return float(1 - shares @ shares)


def are_alike(codes: Array, x: Array, target: Array, own: int | None) -> bool:
    """Whether rows that share a value are closer than rows of one class with neighbouring values."""
    classes = np.zeros(len(codes)) if target.dtype.kind == "f" else target
    order = _order_by(codes, classes)
    order = order[codes[order] >= 0]
    pairs = np.flatnonzero(np.diff(classes[order]) == 0)
    same = codes[order[pairs]] == codes[order[pairs + 1]]
    within, between = (kind[:: len(kind) // PAIRS_COMPARED + 1] for kind in (pairs[same], pairs[~same]))
    columns = [j for j in range(0, x.shape[1], x.shape[1] // 100 + 1) if j != own]
    if not (len(within) and len(between) and columns):
        return False
    pairs = np.concatenate([within, between])
    gaps = np.nan_to_num(np.abs(x[order[pairs, None], columns] - x[order[pairs + 1, None], columns]))
    distances = (gaps / np.maximum(gaps.mean(axis=0), 1e-300)).sum(axis=1)
    # The Mann-Whitney statistic, as the chance that a pair within a value is the closer one.
    m, n = len(within), len(between)
    closer = (np.sign(distances[m:, None] - distances[:m]).mean() + 1) / 2
    return bool(closer > max(0.8, 0.5 + 3 * np.sqrt((m + n + 1) / (12 * m * n))))
