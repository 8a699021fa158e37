"""Marking vectors that lie outside every training class, by Mahalanobis distance."""

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.covariance import Covariance, estimate
from nvclass.prepare.scaling import mean_and_deviation

PARTS = 5
KNOWN_SHARE = 0.99


def fit_novelty(x: Array, y: Array) -> Arrays:
    from scipy.special import chdtri

    centre, unit = mean_and_deviation(x)
    unit[unit == 0] = 1
    z = (x - centre) / unit
    arrays, means, limits = {"centre": centre, "unit": unit}, [], []
    for index, label in enumerate(np.unique(y).tolist()):
        members = z[y == label]
        # Rows that a covariance was fitted to look too close, so the limit comes from rows held out.
        part, distances = np.arange(len(members)) % PARTS, [np.zeros(1)]
        for held in range(min(PARTS, len(members)) if len(members) > 2 else 0):
            mean, covariance = _describe(members[part != held])
            distances.append(covariance.distances(members[part == held] - mean))
        mean, covariance = _describe(members)
        arrays |= covariance.arrays(f"class{index}_")
        means.append(mean)
        limits.append(max(np.quantile(np.concatenate(distances), KNOWN_SHARE), chdtri(z.shape[1], 0.001)))
    return arrays | {"means": np.array(means), "limits": np.array(limits)}


def _describe(members: Array) -> tuple[Array, Covariance]:
    mean = members.mean(axis=0)
    return mean, estimate(members - mean, len(members) - 1, "auto", 0.5)


def strangeness(arrays: Arrays, x: Array) -> Array:
    """The distance to the nearest class, as a multiple of that class's limit. Above 1 is novel."""
    z = (x - arrays["centre"]) / arrays["unit"]
    ratios = [
        Covariance.from_arrays(arrays, f"class{index}_").distances(z - mean) / limit
        for index, (mean, limit) in enumerate(zip(arrays["means"], arrays["limits"], strict=True))
    ]
    return np.sqrt(np.nan_to_num(np.min(ratios, axis=0), nan=np.inf, posinf=np.inf).clip(0))
