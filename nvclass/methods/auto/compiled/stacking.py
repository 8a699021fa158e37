"""Newton's method for the weights of a few terms, under Gaussian priors."""

import numpy as np

from nvclass.data import Array
from nvclass.jit import kernel
from nvclass.methods.auto.compiled.cholesky import factor, substitute
from nvclass.methods.auto.compiled.loss import covariance, expect
from nvclass.methods.auto.compiled.vectors import add, dot


@kernel
def fit_weights(
    terms: Array, base: Array, targets: Array, means: Array, precisions: Array
) -> tuple[Array, float]:
    """For the scores `base + weights @ terms`, shaped (outputs, rows). Also the loss, with the priors'."""
    count, weights, expected = len(terms), means.copy(), np.empty_like(base)
    slope, curvature = np.empty(count), np.empty((count, count))
    loss = _objective(weights, terms, base, targets, means, precisions, expected)
    for _ in range(30):
        for a in range(count):
            term = terms[a].ravel()
            slope[a] = dot(term, expected.ravel()) - dot(term, targets.ravel())
            slope[a] += precisions[a] * (weights[a] - means[a])
            for b in range(a + 1):
                curvature[a, b] = covariance(terms[a], terms[b], expected)
            curvature[a, a] += precisions[a]
        step = slope.copy()
        substitute(factor(curvature, 1e-9), step)
        if dot(step, slope) < 1e-2:
            break
        for halvings in range(30):
            trial = weights.copy()
            add(trial, -(0.5**halvings), step)
            lower = _objective(trial, terms, base, targets, means, precisions, expected)
            if lower <= loss:
                weights, loss = trial, lower
                break
        else:
            break
    return weights, loss


@kernel
def _objective(
    weights: Array,
    terms: Array,
    base: Array,
    targets: Array,
    means: Array,
    precisions: Array,
    expected: Array,
) -> float:
    scores, penalty = base.copy(), 0.0
    for a, weight in enumerate(weights):
        add(scores.ravel(), weight, terms[a].ravel())
        penalty += precisions[a] * (weight - means[a]) ** 2 / 2
    return expect(scores, targets, expected) + penalty
