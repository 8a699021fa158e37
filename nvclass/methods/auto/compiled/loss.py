"""The loss that the members and their weights minimise."""

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel


@kernel(fastmath=True)
def expect(scores: Array, targets: Array, expected: Array) -> float:
    """Fill in the `expected` targets, and return the loss. All are shaped (outputs, rows).

    Several outputs are classes, with log odds and log loss. One is a response, with half the squared error.
    """
    outputs, rows = scores.shape
    loss = 0.0
    for i in range(rows):
        if outputs == 1:
            expected[0, i] = scores[0, i]
            loss += (scores[0, i] - targets[0, i]) ** 2 / 2
            continue
        top, total = scores[0, i], 0.0
        for k in range(outputs):
            top = max(top, scores[k, i])
        for k in range(outputs):
            gap = scores[k, i] - top
            expected[k, i] = 1.0 if gap == 0 else np.exp(gap) if gap > -30 else 0.0
            total += expected[k, i]
            loss -= targets[k, i] * gap
        for k in range(outputs):
            expected[k, i] /= total
        loss += np.log(total)
    return loss


@kernel(fastmath=True)
def covariance(first: Array, second: Array, expected: Array) -> float:
    """The loss's second derivative along two changes of the scores."""
    outputs, rows = first.shape
    total, first_mean, second_mean = 0.0, np.zeros(rows), np.zeros(rows)
    for k in range(outputs):
        for i in range(rows):
            share = expected[k, i] if outputs > 1 else 1.0
            total += share * first[k, i] * second[k, i]
            first_mean[i] += share * first[k, i]
            second_mean[i] += share * second[k, i]
    for i in range(rows if outputs > 1 else 0):
        total -= first_mean[i] * second_mean[i]
    return total
