"""The probability from which the Positive class is called, so as to catch a given share of it."""

import numpy as np

from nvclass.data import Array

SENSITIVITIES = (0.5, 0.8, 0.9, 0.95, 0.99)  # For the report's table of other thresholds.


def thresholds_for(held_out: Array, sensitivities: Array) -> Array:
    """From the probabilities that positives got while held out.

    A new positive falls below the k-th lowest of n with probability k / (n + 1).
    """
    if not len(held_out):
        return np.full(len(sensitivities), 0.5)
    ranks = np.floor((1 - sensitivities) * (len(held_out) + 1) + 1e-9).astype(int)
    return np.sort(held_out)[(ranks - 1).clip(0, len(held_out) - 1)]


def positives_needed(sensitivity: float) -> int:
    return int(np.ceil(sensitivity / (1 - sensitivity) - 1e-9))


def calls_at(probability: Array, positive: int, threshold: float | Array) -> Array:
    others = np.where(np.arange(probability.shape[1]) == positive, -1, probability).argmax(axis=1)
    return np.where(probability[:, positive] >= threshold * (1 - 1e-9), positive, others)
