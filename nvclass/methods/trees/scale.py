"""Trees compare in single precision, so each column is first put on a scale where that loses nothing."""

import numpy as np

from nvclass.data import Array, Arrays

LARGEST = 1e30


def robust_scale(x: Array) -> Arrays:
    """A centre and spread that keep a column's detail in single precision, whatever its units or outliers."""
    centre = np.sort(x, axis=0)[(len(x) - 1) // 2].copy()
    gaps = np.sort(np.abs(x / 2 - centre / 2), axis=0)
    middle = np.minimum((len(x) + (gaps == 0).sum(axis=0)) // 2, len(x) - 1)
    spread = gaps[middle, np.arange(x.shape[1])]
    return {"centre": centre, "spread": np.where(spread > 0, spread, 1.0)}


def rescaled(scale: Arrays, x: Array) -> Array:
    """Deviations from the median, in units of the median deviation that is not zero."""
    with np.errstate(over="ignore"):
        z = x - scale["centre"]
        z /= scale["spread"]
        z /= 2
    return np.clip(z, -LARGEST, LARGEST, out=z)
