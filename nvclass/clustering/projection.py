"""The two inputs on which a picture best shows the clusters."""

from collections.abc import Sequence

import numpy as np

from nvclass.clustering.gaussians import Gaussians
from nvclass.data import Array

CANDIDATES = 20
ELLIPSE_RADIUS = 2.4477  # Holds 95% of a Gaussian in two dimensions.


def telling_pair(z: Array, labels: Array) -> list[int]:
    """The pair of columns with the least Wilks' lambda, among the columns that do best alone."""
    if z.shape[1] <= 2 or labels.min() == labels.max():
        return list(range(min(z.shape[1], 2)))
    centred, residuals = z - z.mean(axis=0), z.copy()
    for k in np.unique(labels):
        residuals[labels == k] -= z[labels == k].mean(axis=0)
    alone = (residuals**2).sum(axis=0) / ((centred**2).sum(axis=0) + 1e-300)
    best = np.argsort(alone.round(9), kind="stable")[:CANDIDATES]

    def areas(values: Array) -> Array:
        scatter = values[:, best].T @ values[:, best]
        # The small surplus keeps a pair of dependent columns from scoring 0 / 0.
        return 1.0001 * np.outer(np.diag(scatter), np.diag(scatter)) - scatter**2 + 1e-300

    wilks = areas(residuals) / areas(centred) + 2 * np.eye(len(best))
    return sorted(best[list(np.unravel_index(wilks.round(9).argmin(), wilks.shape))].tolist())


def ellipses(mixture: Gaussians, pair: Sequence[int]) -> Array:
    """Each Gaussian's outline on two inputs, shaped (clusters, points, 2)."""
    angles = np.linspace(0, 2 * np.pi, 100)
    circle = ELLIPSE_RADIUS * np.array([np.cos(angles), np.sin(angles)])
    variances, axes = np.linalg.eigh(mixture.covariances[:, pair][:, :, pair])
    return mixture.means[:, None, pair] + (axes * np.sqrt(variances.clip(0))[:, None] @ circle).transpose(
        0, 2, 1
    )
