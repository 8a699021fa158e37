"""A member that describes each class by a mean and a regularised covariance (Friedman 1989)."""

import math

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.linear import LEAST_VARIANCE
from nvclass.methods.auto.sample import Sample, principal_axes, softened

MOST_AXES = 60  # A covariance for each class in more directions is slow, and few tables could fix it.
MOST_CELLS = 400_000  # In the covariances of all classes.
FREEDOM = 8  # Of Student's t, whose tails forgive outliers.


def fit(sample: Sample, settings: Array, *_: object) -> Arrays:
    from nvclass.methods.auto.compiled.cholesky import whiten

    columns = sample.best_columns()
    x, most = sample.inputs.robust[:, columns], min(MOST_AXES, math.isqrt(MOST_CELLS // sample.classes))
    scales = np.sqrt(sample.emphasis[columns])  # So that the ridge falls hardest on idle columns.
    axes = scales[:, None] * (
        principal_axes(x * scales)[1][:, -most:] if len(columns) > most else np.eye(len(columns))
    )
    x, width = x @ axes, axes.shape[1]
    means, counts = sample.class_means(x), len(x) * sample.average[:, None, None]
    residuals = (x[sample.y == c] - mean for c, mean in enumerate(means))
    scatters = np.array([rows.T @ rows for rows in residuals])
    pooled = scatters.sum(axis=0) / len(x)
    borrowed = (
        settings[:, 1, None, None, None] * counts.mean() + 2
    )  # Rows imagined with the pooled covariance.
    covariances = (scatters + borrowed * pooled) / (counts + borrowed)
    for stack, ridge in zip(covariances, settings[:, 0], strict=True):
        whiten(stack, ridge * max(pooled.trace() / width, LEAST_VARIANCE))
    return {"columns": columns, "axes": axes, "means": means, "whiteners": covariances}


def evidence(arrays: Arrays, inputs: Inputs) -> Array:
    z = inputs.robust[:, arrays["columns"]] @ arrays["axes"]
    whiteners, squares = arrays["whiteners"], []
    for c, mean in enumerate(arrays["means"]):
        white = (z - mean) @ whiteners[..., c, :, :].mT
        squares.append(np.einsum("...j,...j->...", white, white))
    heights = np.log(whiteners.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)[..., None, :]
    densities = heights - (z.shape[1] + FREEDOM) / 2 * np.log1p(np.stack(squares, axis=-1) / FREEDOM)
    return 0.75 * softened(densities, knee=3)
