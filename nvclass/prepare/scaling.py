"""The centre and spread of each column."""

import numpy as np

from nvclass.data import Array


def mean_and_deviation(x: Array, largest: Array | None = None) -> tuple[Array, Array]:
    """With divisor n. `largest` is each column's largest magnitude, if it is known."""
    unit = np.maximum(x.max(axis=0), -x.min(axis=0)) if largest is None else largest
    if unit.max(initial=1) > 1e100 or unit.min(initial=1, where=unit > 0) < 1e-100:  # Squares would not fit.
        unit = np.where(unit > 0, unit, 1)
        mean, deviation = mean_and_deviation(x / unit)
        return mean * unit, deviation * unit
    mean = x.sum(axis=0) / len(x)
    centred = x - mean
    return mean, np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(x))


def varying(low: Array, high: Array) -> Array:
    """Columns whose values differ by more than rounding."""
    return high / 2 - low / 2 > 1e-15 * np.abs(high)


def fit_scaling(kind: bool | str, x: Array, low: Array, high: Array) -> tuple[Array, Array]:
    if kind == "range":
        return low / 2 + high / 2, high / 2 - low / 2
    if not kind:
        return np.zeros(len(low)), np.ones(len(low))
    mean, deviation = mean_and_deviation(x, np.maximum(high, -low))
    if kind != "robust":
        return mean, deviation
    first, median, third = np.quantile(x, [0.25, 0.5, 0.75], axis=0)
    return median, np.where(third > first, third - first, deviation)


def standardise(x: Array) -> Array:
    """Mean 0 and deviation 1; a constant column becomes 0."""
    mean, deviation = mean_and_deviation(x)
    return (x - mean) / np.where(varying(x.min(axis=0), x.max(axis=0)), deviation, np.inf)


def rms(errors: Array) -> float:
    with np.errstate(over="ignore"):  # A wild extrapolation may be infinitely wrong.
        return float(np.sqrt(np.mean(errors**2)))
