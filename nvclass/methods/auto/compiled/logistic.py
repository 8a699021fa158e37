"""Multinomial logistic regression along a path of ridges, by preconditioned conjugate gradients."""

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel
from nvclass.methods.auto.compiled.cholesky import factor, substitute
from nvclass.methods.auto.compiled.loss import covariance, expect
from nvclass.methods.auto.compiled.vectors import add, dot

STEPS = 15
ENOUGH_GAIN = 2e-3  # As a share of the loss.


@kernel(fastmath=True)
def fit_path(terms: Array, curvature: Array, base: Array, targets: Array, ridges: Array) -> Array:
    """(ridges, classes, terms). `terms`, `base` and `targets` have a column a row.

    `curvature` approximates the loss's second derivative. Each fit starts from the last.
    """
    path = np.zeros((len(ridges), len(targets), len(terms)))
    scores, expected = base.copy(), np.empty_like(base)
    expect(scores, targets, expected)
    for r, ridge in enumerate(ridges):
        weights, cholesky = path[r], factor(curvature, ridge)
        if r:
            add(weights.ravel(), 1.0, path[r - 1].ravel())
        direction, last_slope, last_size = np.zeros_like(weights), np.zeros_like(weights), np.inf
        loss = expect(scores, targets, expected) + ridge / 2 * dot(weights.ravel(), weights.ravel())
        for step in range(STEPS):
            slope = _slope(terms, targets, expected, weights, ridge)
            steepest = slope.copy()
            for k in range(len(steepest)):
                substitute(cholesky, steepest[k])
            size = dot(steepest.ravel(), slope.ravel())
            if size < 1e-12:
                break
            kept = (size - dot(steepest.ravel(), last_slope.ravel())) / last_size if step else 0.0
            add(steepest.ravel(), max(kept, 0.0), direction.ravel())  # Polak and Ribière's rule.
            direction, last_slope, last_size = steepest, slope, size
            before = loss
            loss = _descend(direction, slope, terms, targets, ridge, loss, weights, scores, expected)
            if before - loss < ENOUGH_GAIN * loss:
                break
    return path


@kernel(fastmath=True)
def _slope(terms: Array, targets: Array, expected: Array, weights: Array, ridge: float) -> Array:
    slope = np.empty_like(weights)
    for k in range(len(weights)):
        residuals = expected[k].copy()
        add(residuals, -1.0, targets[k])
        for t in range(len(terms)):
            slope[k, t] = dot(residuals, terms[t]) + ridge * weights[k, t]
    return slope


@kernel(fastmath=True)
def _descend(
    direction: Array,
    slope: Array,
    terms: Array,
    targets: Array,
    ridge: float,
    loss: float,
    weights: Array,
    scores: Array,
    expected: Array,
) -> float:
    """Move the last three arrays by Newton's step along `direction`, halved until the loss falls."""
    change, flat = np.zeros_like(scores), direction.ravel()
    for k in range(len(weights)):
        for t in range(len(terms)):
            add(change[k], direction[k, t], terms[t])
    move = -dot(flat, slope.ravel()) / (covariance(change, change, expected) + ridge * dot(flat, flat))
    for halvings in range(20):
        add(weights.ravel(), move, flat)
        add(scores.ravel(), move, change.ravel())
        lower = expect(scores, targets, expected) + ridge / 2 * dot(weights.ravel(), weights.ravel())
        if lower <= loss:
            break
        move /= 2 if halvings else -2
    return lower
