"""The ranges beyond which a prediction is an extrapolation."""

import numpy as np

from nvclass.data import Array
from nvclass.engine.model import Model
from nvclass.engine.ranges import column_ranges

MANY_FEATURES = 20
ORDINARY = 0.95


def extrapolation_limits(x: Array, model: Model) -> Array:
    """(2, features): the least and greatest values of the features in use, and NaN for the others.

    Among many features, most new rows pass some extreme by chance. The ranges then grow by as much as
    an ordinary training row passes the extremes of the other rows.
    """
    ranges = np.where(_used(model, x.shape[1]), column_ranges(x), np.nan)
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


def _used(model: Model, features: int) -> Array:
    """A method that ignores some of its inputs says which it uses. Spectral steps mix all the columns."""
    preparation, inputs = model.preparation, model.fitted.trace.get("used")
    if inputs is None or preparation.spectral != "none":
        return preparation.roles(features)[0]
    return np.isin(np.arange(features), preparation.source[preparation.chosen[inputs]])
