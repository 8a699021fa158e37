"""One EM fit: lays a table out for the kernel, and sets the limits that keep clusters from collapsing."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from nvclass.clustering.em import BINOMIAL, run_em
from nvclass.clustering.gaussians import Gaussians, is_oriented, least_rows, rows_needed
from nvclass.data import Array

LANES = 32  # Vector loops run without a scalar remainder on a multiple of this.
TILE_ROWS = 256
NO_HISTORY = np.empty((0, 1))


@dataclass(frozen=True)
class Fit:
    model: str
    mixture: Gaussians
    loglik: float  # -inf if a cluster collapsed.
    iterations: int

    @property
    def clusters(self) -> int:
        return len(self.mixture.weights)

    @property
    def valid(self) -> bool:
        return self.loglik > -math.inf


def variance_floor(x: Array) -> Array:
    """The variance of each column's rounding error. A cluster much thinner than that sits on tied values."""
    ordered = np.sort(x, axis=0)
    gaps = np.diff(ordered, axis=0)
    distinct = gaps > 1e-12 * np.abs(ordered[1:])
    gaps = np.sort(np.where(distinct, gaps, np.inf), axis=0)
    # A low quantile of the gaps, since a few imputed or finer values would spoil their minimum.
    step = gaps[distinct.sum(axis=0) // 10, np.arange(x.shape[1])] if len(gaps) else np.inf
    variance = x.var(axis=0)
    return np.clip(step**2 / 12, 1e-13 * variance, variance / 10)


def prior_scale(x: Array) -> Array:
    """The rows' covariance, with a little of its diagonal to keep dependent columns from flattening it."""
    covariance = np.atleast_2d(np.cov(x, rowvar=False))
    return 0.99 * covariance + 0.01 * np.diag(np.diag(covariance))


@functools.cache
def _letters(model: str) -> Array:
    return np.array([BINOMIAL] * 3 if model == "binomial" else [*map("EVI".index, model.ljust(3, "I"))])


class TiledRows:
    """Rows ready for EM. For the model "binomial", the columns are successes and trials."""

    def __init__(
        self, x: Array, floor: Array, equal_weights: bool = False, prior: Array | None = None,
        counts: Array | None = None,
    ) -> None:  # fmt: skip
        self.x, self.floor, self.equal_weights = x, floor, equal_weights
        self.rows = len(x) if counts is None else int(counts.sum())
        tiles = math.ceil(len(x) / TILE_ROWS)
        self._shape = tiles, LANES * math.ceil(len(x) / tiles / LANES)
        self._x = self.tiled(x)
        self._counts = self.tiled((np.ones(len(x)) if counts is None else counts)[:, None])[:, 0].copy()
        self.regularize = prior is not None
        self._prior = np.zeros((0, 0)) if prior is None else prior

    def allows(self, model: str, clusters: int) -> bool:
        """False where there are too few rows for any start to succeed."""
        return self.rows >= rows_needed(model, clusters, self.x.shape[1], self.regularize)

    def tiled(self, values: Array) -> Array:
        padded = np.zeros((math.prod(self._shape), values.shape[1]))
        padded[: len(values)] = values
        return padded.reshape(*self._shape, -1).transpose(0, 2, 1).copy()

    def partition(self, labels: Array, clusters: int) -> Array:
        """A start that gives each row to one cluster."""
        return self.tiled(labels[:, None] == np.arange(clusters))

    def shares(self, fit: Fit) -> Array:
        """A start, for any model, from the memberships that a fit gives these rows."""
        shares = self._blank(fit.clusters)
        self._iterate(fit.model, fit.mixture, shares, False, 0, 0.0, NO_HISTORY)
        return shares

    def start(
        self, model: str, shares: Array, iterations: int, tolerance: float, history: Array = NO_HISTORY
    ) -> Fit:
        shape = shares.shape[1], self.x.shape[1]
        blank = Gaussians(np.empty(shape[0]), np.empty(shape), np.empty((*shape, shape[1])), np.empty(shape))
        return Fit(
            model, blank, *self._iterate(model, blank, shares.copy(), True, iterations, tolerance, history)
        )

    def resume(self, fit: Fit, iterations: int, tolerance: float, history: Array = NO_HISTORY) -> Fit:
        """Go on until the fit has had `iterations` in all."""
        if not fit.valid:
            return fit
        mixture = Gaussians(*(array.copy() for array in vars(fit.mixture).values()))
        left = max(iterations - fit.iterations, 0)
        loglik, made = self._iterate(
            fit.model, mixture, self._blank(fit.clusters), False, left, tolerance, history
        )
        return Fit(fit.model, mixture, loglik, fit.iterations + made)

    def _blank(self, clusters: int) -> Array:
        return np.empty((self._shape[0], clusters, self._shape[1]))

    def _iterate(
        self, model: str, mixture: Gaussians, shares: Array, fresh: bool, iterations: int, tolerance: float,
        history: Array,
    ) -> tuple[float, int]:  # fmt: skip
        clusters, columns = mixture.means.shape
        prior, prior_rows = self._prior, 0.0
        least = 1e-9 if model == "binomial" or clusters == 1 else least_rows(model, columns)
        if self.regularize:
            # The mode under Fraley and Raftery's inverse Wishart prior. A shared covariance counts it once.
            copies = 1 if "V" in model else clusters
            prior = prior / (clusters ** (2 / columns) * copies)
            prior_rows = (columns + 4 + (columns if is_oriented(model) else 0)) / copies
            least = 0.5
        return run_em(
            self._x, self._counts, shares, mixture.weights, mixture.means, mixture.axes, mixture.variances,
            _letters(model), self.equal_weights, float(least), self.floor, prior, prior_rows,
            fresh, iterations, float(tolerance * self.rows), history,
        )  # fmt: skip
