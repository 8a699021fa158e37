"""A fitted Gaussian mixture, and what can be asked of one with NumPy alone."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from nvclass.data import Array, Arrays, prefixed

ROWS_AT_ONCE = 2**14


@cache
def free_parameters(model: str, clusters: int, columns: int, equal_weights: bool = False) -> int:
    copies = [{"I": 0, "E": 1, "V": clusters}[letter] for letter in model.ljust(3, "I")]
    covariance = copies[0] + copies[1] * (columns - 1) + copies[2] * columns * (columns - 1) // 2
    return covariance + clusters * columns + (0 if equal_weights else clusters - 1)


def least_rows(model: str, columns: int) -> float:
    """The smallest cluster allowed: the more of its covariance is its own, the more rows it needs."""
    if "V" not in model:
        return 0.5  # A shared covariance cannot shrink onto a few rows, so a lone outlier may stand apart.
    if model[2:] == "V" or model[1:] == "VE":  # Axes can turn to where a few rows happen to lie flat.
        return max(columns + 4, 1.5 * columns)
    return 5.0


def rows_needed(model: str, clusters: int, columns: int, regularize: bool) -> float:
    if regularize:
        return clusters
    spare = columns if is_oriented(model) else 1
    return max(clusters + spare, clusters * least_rows(model, columns) if clusters > 1 else 0)


def is_oriented(model: str) -> bool:
    """Whether the columns may be correlated within a cluster."""
    return model[2:] in ("E", "V")


def describe_model(model: str) -> str:
    if len(model) == 1:
        return "equal variances" if model == "E" else "unequal variances"
    form = "spherical" if model[1] == "I" else "diagonal" if model[2] == "I" else "ellipsoidal"
    aspects = zip(model, ("volume", "shape", "orientation"), strict=True)
    return ", ".join([form, *(f"{'equal' if c == 'E' else 'varying'} {a}" for c, a in aspects if c != "I")])


def posterior(log_joint: Array) -> tuple[Array, Array]:
    """Each row's cluster probabilities and its log density, from (rows, clusters) joint log densities."""
    top = log_joint.max(axis=1, keepdims=True)
    odds = np.exp(log_joint - top)
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, (top + np.log(total))[:, 0]


@dataclass(frozen=True)
class Gaussians:
    weights: Array  # (clusters,)
    means: Array  # (clusters, columns)
    axes: Array  # (clusters, axis, columns), orthonormal.
    variances: Array  # (clusters, axis)

    @classmethod
    def from_arrays(cls, arrays: Arrays, prefix: str = "") -> "Gaussians":
        """Raises ValueError for arrays that are no mixture."""
        parts = [arrays[prefix + name].astype(float) for name in ("weights", "means", "axes", "variances")]
        weights, means, axes, variances = parts
        clusters, columns = means.shape
        shapes = (weights.shape, axes.shape, variances.shape)
        if shapes != ((clusters,), (clusters, columns, columns), means.shape):
            raise ValueError("The mixture's arrays do not match.")
        if not (all(np.isfinite(part).all() for part in parts) and min(weights.min(), variances.min()) > 0):
            raise ValueError("The mixture's parameters are out of range.")
        return cls(*parts)

    def arrays(self, prefix: str = "") -> Arrays:
        return prefixed(prefix, vars(self))

    def take(self, clusters: Array) -> "Gaussians":
        return Gaussians(*(array[clusters] for array in vars(self).values()))

    @property
    def covariances(self) -> Array:
        return np.einsum("kai,ka,kaj->kij", self.axes, self.variances, self.axes)

    def log_joint(self, x: Array) -> Array:
        """ln(weight times density), shaped (rows, clusters)."""
        constants = np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=1)
        whiten = (self.axes / np.sqrt(self.variances)[:, :, None]).transpose(0, 2, 1)
        squares = np.empty((len(constants), len(x)))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(x), ROWS_AT_ONCE):
                rows = slice(start, start + ROWS_AT_ONCE)
                for k, mean in enumerate(self.means):
                    offsets = (x[rows] - mean) @ whiten[k]
                    squares[k, rows] = np.einsum("ij,ij->i", offsets, offsets)
        return constants - 0.5 * np.fmin(squares, 1e300).T
