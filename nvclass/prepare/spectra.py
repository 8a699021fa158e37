"""Steps for spectra. Each works along one row, so there is nothing to fit and nothing to leak."""

from functools import lru_cache

import numpy as np

from nvclass.data import Array

STEPS = ("none", "snv", "derivative", "both")
LEAST_COLUMNS = 5


def apply_spectral(kind: str, x: Array) -> Array:
    if kind in ("snv", "both"):
        x = standard_normal_variate(x)
    return derivative(x) if kind in ("derivative", "both") else x


def standard_normal_variate(x: Array) -> Array:
    """Each row gets mean 0 and deviation 1; a flat row becomes 0."""
    centred = x - x.mean(axis=1, keepdims=True)
    deviation = np.sqrt(np.square(centred).sum(axis=1, keepdims=True) / max(x.shape[1] - 1, 1))
    return centred / np.where(deviation > 1e-14 * np.abs(x).max(axis=1, keepdims=True), deviation, np.inf)


def window_for(columns: int) -> int:
    """An odd window of about a tenth of the spectrum, from 5 to 15 columns."""
    return min(max(columns // 10 | 1, LEAST_COLUMNS), 15)


def derivative(x: Array, order: int = 1, window: int | None = None) -> Array:
    """Savitzky and Golay's, from local quadratics. The ends use the first and last window's."""
    window = window or window_for(x.shape[1])
    weights, half = _weights(window, order), window // 2
    middle = np.lib.stride_tricks.sliding_window_view(x, window, axis=1) @ weights[half]
    return np.hstack([x[:, :window] @ weights[:half].T, middle, x[:, -window:] @ weights[half + 1 :].T])


@lru_cache(maxsize=16)
def _weights(window: int, order: int) -> Array:
    """(places, window): the derivative at each place of a window, from its values."""
    places = np.arange(window) - window // 2
    coefficients = np.linalg.pinv(np.vander(places, 3, increasing=True))
    return np.polynomial.polynomial.polyval(places, np.polynomial.polynomial.polyder(coefficients, order)).T
