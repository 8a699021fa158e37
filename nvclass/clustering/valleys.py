"""Evidence that values on a line thin out between two peaks, which no single cloud does."""

import functools

import numpy as np

from nvclass.data import Array

SHALLOWEST = 0.75  # A valley's density as a share of the peaks'. With enough rows any ripple is significant.
_QUANTILES = np.array([0, 0.06, 0.2, 0.35, 0.5, 0.65, 0.8, 0.94, 1])
_BETWEEN = np.array([0.25, 0.5, 0.75])


def valley_strength(values: Array, left: Array, right: Array) -> float:
    """The z score of the clearest valley between the middles of `left` and `right`, two sets of the values.

    A stretch of the line is a valley if a stretch on each side of it is denser. Each comparison is a
    likelihood ratio test of equal densities, and the weaker of the two counts.
    """
    values = np.sort(values)
    ranks = [
        np.searchsorted(values, np.sort(part)[(_QUANTILES * (len(part) - 1)).round().astype(int)])
        for part in (left, right)
    ]
    start, end = (int(part[len(part) // 2]) for part in ranks)
    if start >= end:
        return 0.0
    widest = start + np.diff(values[start : end + 1]).argmax()
    between = (start + _BETWEEN * (end - start)).astype(int)
    edges = np.unique(np.concatenate([*ranks, between, [widest, widest + 1]]))
    low, high, first, second = _stretches(len(edges))
    counts = edges[high] - edges[low]
    widths = np.maximum(values[edges[high]] - values[edges[low]], 1e-12 * (values[-1] - values[0]))
    log_density = np.log(counts / widths)
    together = counts[first] + counts[second]
    own = counts * log_density
    deviance = own[first] + own[second] - together * np.log(together / (widths[first] + widths[second]))
    fall = log_density[second] - log_density[first]
    before, after = np.zeros((2, len(counts)))
    np.maximum.at(before, second, deviance * (fall < np.log(SHALLOWEST)))
    np.maximum.at(after, first, deviance * (-fall < np.log(SHALLOWEST)))
    inside = (edges[low] >= start) & (edges[high] <= end)
    return float(np.sqrt(2 * np.minimum(before, after)[inside].max(initial=0)))


@functools.cache
def _stretches(edges: int) -> tuple[Array, ...]:
    """The ends of every stretch, and every pair of stretches of which the first lies before the second."""
    low, high = np.triu_indices(edges, 1)
    return low, high, *np.nonzero(high[:, None] <= low)
