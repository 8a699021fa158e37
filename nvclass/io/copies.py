"""Rows that repeat another, and whether chance explains them."""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.io.identifiers import AGREEMENT, agreement

# Fewer copies move the error by too little to give up plain leave-one-out. They are only noted.
LEAST_SHARE = 0.01
SIGNIFICANCE = 1e-3
COLUMNS_COMPARED = 30


def first_occurrences(data: Dataset) -> Array | None:
    """For each row, the first row with the same features and response. None if all rows differ."""
    for columns in (data.x[:, :3], data.x):  # A few columns tell most tables' rows apart.
        keys = _hashes(columns) if data.response is None else _hashes(columns) + _bits(data.response)
        if np.diff(np.sort(keys)).all():
            return None
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def find_copies(data: Dataset) -> Array | None:
    """Like `first_occurrences`, but None also where chance explains the equal rows."""
    original = first_occurrences(data)
    if original is None:
        return None
    rows = np.arange(len(original))
    firsts = original == rows
    if len(data.features) > 1:  # Rows in which nothing was detected are equal without being copies.
        original = np.where((data.x > np.fmin.reduce(data.x)).any(axis=1), original, rows)
    repeats = original != rows
    if repeats.sum() < LEAST_SHARE * len(rows):
        return None
    if data.labels and agreement(data.labels.codes + 1, rows[repeats], original[repeats]) < AGREEMENT:
        return None
    distinct = data.x[firsts]
    if data.response is not None:
        distinct = np.column_stack([distinct, data.response[firsts]])
    # Chance makes near misses as well as equal rows, even among correlated columns. Copying makes none.
    copied = len(np.unique(original[repeats]))
    if not all(_exceeds_chance(copied, misses) for misses in accumulate(_near_misses(distinct))):
        return None
    return (
        original if _exceeds_chance(int(repeats.sum()), _ties_if_independent(distinct, len(rows))) else None
    )


def _ties_if_independent(distinct: Array, rows: int) -> float:
    """The expected number of pairs of equal rows, from how often each column ties."""
    expected, pairs = rows * (rows - 1) / 2, len(distinct) * (len(distinct) - 1) / 2
    for column in distinct.T:
        counts = np.unique(column, return_counts=True)[1]
        expected *= ((counts * (counts - 1)).sum() / 2 + 1) / (pairs + 1)
    return float(expected)


def _near_misses(distinct: Array) -> Iterator[int]:
    """For each column, the pairs of rows that differ only there, by the least step that it is written to."""
    keys, weights = _hashes(distinct), _weights(distinct.shape[1])
    for j in np.unique(np.linspace(0, distinct.shape[1] - 1, COLUMNS_COMPARED).astype(int)):
        values, ranks = np.unique(distinct[:, j], return_inverse=True)
        steps = np.diff(values)
        if len(steps):
            # With a fixed number of significant digits, the least step grows with the values.
            ratios = steps / np.roll(steps, 1), steps / np.fmin.reduce(steps)
            least = np.isclose(ratios[0], 1) | np.isclose(ratios[1], 1)
            others = keys - _bits(distinct[:, j]) * weights[j]
            order = np.lexsort((ranks, others))
            adjacent = (np.diff(others[order]) == 0) & (np.diff(ranks[order]) == 1)
            yield int(least[ranks[order[:-1]][adjacent]].sum())


def _exceeds_chance(count: int, expected: float) -> bool:
    """By the Chernoff bound on the tail of a Poisson count."""
    if count <= expected:
        return False
    return expected == 0 or count * (1 + math.log(expected / count)) - expected < math.log(SIGNIFICANCE)


def _hashes(x: Array) -> Array:
    """64 bits a row, in which a chance match is too rare to matter."""
    weights, keys = _weights(x.shape[1]), np.empty(len(x), np.uint64)
    for start in range(0, len(x), 4096):
        bits = _bits(x[start : start + 4096])
        bits *= weights
        keys[start : start + 4096] = bits.sum(axis=1)
    return keys


def _bits(values: Array) -> Array:
    bits = (values + 0.0).view(np.uint64)  # Adding zero makes -0 into 0.
    bits ^= bits >> 32
    return bits


def _weights(count: int) -> Array:
    return np.random.default_rng(0).integers(2**63, size=count, dtype=np.uint64) * 2 + 1
