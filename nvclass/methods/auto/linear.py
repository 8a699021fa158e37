"""A member that is linear in all the columns as they stand: a discriminant, or ridge regression.

Pulling in tails or leaving out columns would keep large, correlated bands from cancelling over a faint one.
"""

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.sample import Sample, principal_axes, softened

LEAST_VARIANCE = 1e-6


def fit(sample: Sample, settings: Array, *_: object) -> Arrays:
    centre, deviation = sample.inputs.plain.mean(axis=0), sample.inputs.plain.std(axis=0)
    scale = 1 / np.where(deviation > 1e-9, deviation, np.inf)
    x = (sample.inputs.plain - centre) * scale
    if sample.classes:
        means = sample.class_means(x)
        weights = ridge_weights(x - means[sample.y], means.T, settings)
        offsets = -(means.T * weights).sum(axis=1, keepdims=True) / 2
    else:
        weights, offsets = ridge_weights(x, x.T @ sample.centred / len(x), settings), np.zeros(1)
    return {"centre": centre, "weights": weights * scale[:, None], "offsets": offsets}


def ridge_weights(x: Array, moments: Array, ridges: Array) -> Array:
    """Solve (covariance + ridge) weights = moments, for ridges (settings, 1) in mean variances."""
    squares, axes = principal_axes(x)
    variances = squares / len(x)
    added = ridges[:, :, None] * max(variances.sum() / x.shape[1], LEAST_VARIANCE)
    along = axes.T @ moments
    return axes @ (along / (variances[:, None] + added)) + (moments - axes @ along) / added


def evidence(arrays: Arrays, inputs: Inputs) -> Array:
    x = inputs.plain - arrays["centre"] if "centre" in arrays else inputs.robust  # Format 1 has none.
    scores = x @ arrays["weights"] + arrays["offsets"]
    return 0.75 * softened(scores, knee=3) if scores.shape[-1] > 1 else scores
