"""Scoring rows against the boundary of each pair of classes.

A boundary's value is positive toward the pair's second class, and ±1 at the edges of its margin.
Pairs grow as the square of the classes, so rows are taken a few at a time.
"""

import math

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.errors import require
from nvclass.methods.contract import NEVER, Scores

CELLS_AT_ONCE = 2**20


def score(arrays: Arrays, x: Array) -> Scores:
    """A class scores its worst value against any other, so one that wins all its pairs is the call."""
    pairs, count = arrays["pairs"], math.isqrt(2 * len(arrays["pairs"])) + 1
    present, upper = np.append(pairs[0, 0], pairs[: count - 1, 1]), ~np.tri(count, dtype=bool)
    require(1 < arrays["classes"] <= 100_000 and len(pairs) == upper.sum())
    pair_of = np.zeros((count, count), int)
    pair_of[upper] = pair_of.T[upper] = np.arange(len(pairs))
    worst, plane = np.full((len(x), int(arrays["classes"])), NEVER), np.empty(len(x), int)
    step = max(16, CELLS_AT_ONCE // max(len(pairs), len(arrays.get("vectors", ()))))
    for start in range(0, len(x), step):
        rows = slice(start, start + step)
        values = _values(arrays, x[rows], upper)
        least = _worst_values(values, count)
        called, others = least.argmax(axis=1)[:, None], np.arange(count - 1)
        own = pair_of[called, others + (others >= called)]
        toward = np.take_along_axis(values, own, axis=1) * np.where(others < called, 1, -1)
        worst[rows, present], plane[rows] = least, own[np.arange(len(own)), toward.argmin(axis=1)]
    return Scores.from_logits(worst, margin_value=worst.max(axis=1), plane=plane)


def _worst_values(values: Array, classes: int) -> Array:
    """(rows, classes). The pairs of a class with all later ones lie together."""
    starts = np.append(0, np.arange(classes - 1, 0, -1).cumsum())
    worst = np.full((len(values), classes), np.inf)
    worst[:, :-1] = -np.maximum.reduceat(values, starts[:-1], axis=1)
    for c in range(classes - 1):
        np.minimum(worst[:, c + 1 :], values[:, starts[c] : starts[c + 1]], out=worst[:, c + 1 :])
    return worst


def _values(arrays: Arrays, x: Array, upper: Array) -> Array:
    """(rows, pairs)."""
    x = x - arrays["centre"]
    if "weights" in arrays:
        values = x @ arrays["weights"]
    else:
        kernel = _rbf(x / arrays["unit"], arrays["vectors"], float(arrays["gamma"]))
        # Model files of format 1 have a column of duals for each pair.
        values = _by_class(arrays, kernel, upper) if "starts" in arrays else kernel @ arrays["duals"]
    values += arrays["intercept"]
    return values


def _by_class(arrays: Arrays, kernel: Array, upper: Array) -> Array:
    """Each class's support vectors, from `starts`, have a dual against every other class."""
    starts, (first, second) = arrays["starts"], np.nonzero(upper)
    require(len(starts) == len(upper) + 1)
    shares = np.empty((len(kernel), *upper.shape))
    for c, own in enumerate(map(slice, starts, starts[1:])):
        np.matmul(kernel[:, own], arrays["duals"][own], out=shares[:, c])
    shares = shares.reshape(len(kernel), -1)
    values = shares.take(first * len(upper) + second, axis=1)
    values += shares.take(second * len(upper) + first, axis=1)
    return values


def _rbf(a: Array, b: Array, gamma: float) -> Array:
    exponents = (2 * gamma * a) @ b.T
    exponents -= gamma * np.einsum("ij,ij->i", a, a)[:, None]
    exponents -= gamma * np.einsum("ij,ij->i", b, b)
    return np.exp(exponents.clip(-700, 0, out=exponents), out=exponents)
