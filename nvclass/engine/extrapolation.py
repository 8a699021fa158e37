"""The ranges beyond which a prediction is an extrapolation."""

import numpy as np

from nvclass.data import Array

MANY_FEATURES = 20
ORDINARY = 0.95


def training_ranges(x: Array, used: Array) -> Array:
    """(2, features): the least and greatest values of the `used` features, and NaN for the others.

    Among many features, most new rows pass some extreme by chance. The ranges then grow by as much as
    an ordinary training row passes the extremes of the other rows.
    """
    ranges = np.where(used, [np.fmin.reduce(x), np.fmax.reduce(x)], np.nan)
    width = ranges[1] - ranges[0]
    if np.count_nonzero(width > 0) <= MANY_FEATURES:
        return ranges
    excess, columns = np.zeros(len(x)), np.flatnonzero(width > 0)
    for sign in (1, -1):
        values = np.nan_to_num(sign * x[:, columns], nan=-np.inf, neginf=-np.inf)
        second, first = np.partition(values, -2, axis=0)[-2:]
        rest = width[columns] - (first - second)
        passed = np.divide(first - second, rest, out=np.zeros(len(rest)), where=rest > 1e-9 * width[columns])
        np.maximum.at(excess, values.argmax(axis=0), passed)
    return ranges + np.outer([-1, 1], np.quantile(excess, ORDINARY) * width)
