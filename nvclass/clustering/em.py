"""The one EM loop, for Gaussian and for binomial mixtures.

Rows lie along the last axis, in tiles that fit the cache: `x` is (tile, column, row), `shares` is
(tile, cluster, row), and `counts` (tile, row) says how often each row occurs, 0 for padding.
A binomial table has the columns successes and trials, and its rates are `means[:, 0]`.
"""

import math

import numpy as np

from nvclass.clustering.covariance import IDENTITY, update_covariances
from nvclass.data import Array
from nvclass.jit import kernel

BINOMIAL = -1  # In place of a covariance model's letters.
VECTORISE = {"reassoc", "contract", "nsz"}


@kernel
def run_em(
    x: Array, counts: Array, shares: Array,
    weights: Array, means: Array, axes: Array, variances: Array,
    letters: Array, equal_weights: bool, least_rows: float, floor: Array, prior: Array, prior_rows: float,
    fresh: bool, iterations: int, enough: float, history: Array,
) -> tuple[float, int]:  # fmt: skip
    """Iterate until the gain is below `enough`. Returns the log-likelihood and the iterations made.

    A `fresh` fit starts from `shares`, any other from its parameters; both are updated in place.
    The log-likelihood is -inf once a cluster has fewer than `least_rows` or is thinner than `floor`.
    `history` takes the log-likelihood, weights and first means of as many iterations as it has rows.
    """
    clusters, columns = means.shape
    binomial, diagonal = letters[0] == BINOMIAL, letters[2] == IDENTITY
    sizes = np.empty(clusters)
    scatter = np.empty((clusters, columns, columns))
    work = np.empty((columns + 2, x.shape[2]))
    loglik = -math.inf
    for iteration in range(1 if fresh else 0, iterations + 1):
        if iteration > 0:
            _weighted_means(x, shares, sizes, means)
            rows = 0.0
            for k in range(clusters):
                rows += sizes[k]
            for k in range(clusters):
                if not sizes[k] >= least_rows:
                    return -math.inf, iteration
                weights[k] = 1 / clusters if equal_weights else sizes[k] / rows
            if binomial:
                for k in range(clusters):
                    means[k, 0] = min(max(means[k, 0] / means[k, 1], 1e-15), 1 - 1e-15)
            else:
                _weighted_scatter(x, shares, means, diagonal, scatter, work)
                if prior_rows > 0:
                    _add_prior(scatter, sizes, floor, prior, prior_rows)
                update_covariances(scatter, sizes, letters, axes, variances, fresh and iteration == 1, enough)
                if _collapsed(axes, variances, floor, 0.0 if prior_rows > 0 else 0.5):
                    return -math.inf, iteration

        before, loglik = loglik, 0.0
        for tile in range(len(x)):
            if binomial:
                _binomial_densities(x[tile], weights, means, shares[tile])
            else:
                _gaussian_densities(x[tile], weights, means, axes, variances, diagonal, shares[tile], work)
            loglik += _normalise(shares[tile], counts[tile], work)
        if not math.isfinite(loglik):
            return -math.inf, iteration
        if iteration < len(history):
            history[iteration, 0] = loglik
            for k in range(clusters):
                history[iteration, 1 + k] = weights[k]
                history[iteration, 1 + clusters + k] = means[k, 0]
        # Under a prior it is the posterior that rises, and the likelihood may settle from above.
        if (abs(loglik - before) if prior_rows > 0 else loglik - before) < enough:
            return loglik, iteration
    return loglik, iterations


@kernel(fastmath=VECTORISE)
def _weighted_means(x: Array, shares: Array, sizes: Array, means: Array) -> None:
    tiles, columns, width = x.shape
    for k in range(len(sizes)):
        sizes[k] = 0.0
        for i in range(columns):
            means[k, i] = 0.0
    for tile in range(tiles):
        for k in range(len(sizes)):
            total = 0.0
            for row in range(width):
                total += shares[tile, k, row]
            sizes[k] += total
            for i in range(columns):
                total = 0.0
                for row in range(width):
                    total += shares[tile, k, row] * x[tile, i, row]
                means[k, i] += total
    for k in range(len(sizes)):
        for i in range(columns):
            means[k, i] /= sizes[k]


@kernel(fastmath=VECTORISE)
def _weighted_scatter(
    x: Array, shares: Array, means: Array, diagonal: bool, scatter: Array, work: Array
) -> None:
    tiles, columns, width = x.shape
    for k in range(len(means)):
        for i in range(columns):
            for j in range(columns):
                scatter[k, i, j] = 0.0
    for tile in range(tiles):
        for k in range(len(means)):
            for i in range(columns):
                mean, total = means[k, i], 0.0
                for row in range(width):
                    offset = x[tile, i, row] - mean
                    work[i, row] = shares[tile, k, row] * offset
                    total += shares[tile, k, row] * offset * offset
                scatter[k, i, i] += total
                # Two sums to a pass halve the loads. An odd last column is simply summed twice.
                for j in range(0, 0 if diagonal else i, 2):
                    other = min(j + 1, i - 1)
                    total = second = 0.0
                    for row in range(width):
                        offset = x[tile, i, row] - mean
                        total += offset * work[j, row]
                        second += offset * work[other, row]
                    total += scatter[k, i, j]
                    second += scatter[k, i, other]
                    scatter[k, i, j] = scatter[k, j, i] = total
                    scatter[k, i, other] = scatter[k, other, i] = second


@kernel
def _add_prior(scatter: Array, sizes: Array, floor: Array, prior: Array, prior_rows: float) -> None:
    for k in range(len(sizes)):
        for i in range(len(floor)):
            scatter[k, i, i] += sizes[k] * floor[i]
            for j in range(len(floor)):
                scatter[k, i, j] += prior[i, j]
        sizes[k] += prior_rows


@kernel
def _collapsed(axes: Array, variances: Array, floor: Array, share: float) -> bool:
    """Whether any variance is below that `share` of the floor along its axis."""
    clusters, columns = variances.shape
    for k in range(clusters):
        for i in range(columns):
            least = 0.0
            for j in range(columns):
                least += axes[k, i, j] * axes[k, i, j] * floor[j]
            if not variances[k, i] > share * least:
                return True
    return False


@kernel(fastmath=VECTORISE)
def _gaussian_densities(
    x: Array, weights: Array, means: Array, axes: Array, variances: Array, diagonal: bool, out: Array,
    work: Array,
) -> None:  # fmt: skip
    columns, width = x.shape
    last = columns - 1
    for k in range(len(weights)):
        constant = math.log(weights[k])
        for i in range(columns):
            constant -= 0.5 * math.log(2 * math.pi * variances[k, i])
        for row in range(width):
            out[k, row] = constant
        for i in range(columns):
            mean, scale = means[k, i], -0.5 / variances[k, i]
            if diagonal:
                for row in range(width):
                    out[k, row] += scale * (x[i, row] - mean) ** 2
            else:
                for row in range(width):
                    work[i, row] = x[i, row] - mean
        for i in range(0 if diagonal else columns):
            scale = -0.5 / variances[k, i]
            # Four columns to a pass, since stores are what limits this loop.
            for j in range(0, columns, 4):
                j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
                a, b = axes[k, i, j], axes[k, i, j1] * (j + 1 <= last)
                c, d = axes[k, i, j2] * (j + 2 <= last), axes[k, i, j3] * (j + 3 <= last)
                carried = 1.0 if j else 0.0
                if j + 4 < columns:
                    for row in range(width):
                        along = a * work[j, row] + b * work[j1, row] + c * work[j2, row] + d * work[j3, row]
                        work[columns, row] = along + (work[columns, row] if carried else 0.0)
                else:
                    for row in range(width):
                        along = a * work[j, row] + b * work[j1, row] + c * work[j2, row] + d * work[j3, row]
                        out[k, row] += scale * (along + (work[columns, row] if carried else 0.0)) ** 2


@kernel
def _binomial_densities(x: Array, weights: Array, means: Array, out: Array) -> None:
    """Without the binomial coefficients, which are the same for every cluster."""
    for k in range(len(weights)):
        weight, success, failure = math.log(weights[k]), math.log(means[k, 0]), math.log1p(-means[k, 0])
        for row in range(x.shape[1]):
            out[k, row] = weight + x[0, row] * success + (x[1, row] - x[0, row]) * failure


@kernel(fastmath={"contract"})
def _normalise(shares: Array, counts: Array, work: Array) -> float:
    """Turn log densities into each cluster's share of each row, and return the log-likelihood."""
    clusters, width = shares.shape
    top, total = work[0], work[1]
    for row in range(width):
        top[row], total[row] = -math.inf, 0.0
    for k in range(clusters):
        for row in range(width):
            top[row] = shares[k, row] if shares[k, row] > top[row] else top[row]
    for k in range(clusters):
        for row in range(width):
            share = _exp_of_negative(shares[k, row] - top[row])
            shares[k, row] = share
            total[row] += share
    loglik, product = 0.0, 1.0
    for row in range(width):
        loglik += counts[row] * top[row]
        if counts[row] == 1 and product < 1e290:  # One logarithm then serves many rows.
            product *= total[row]
        elif counts[row] > 0:
            loglik += counts[row] * math.log(total[row])
    for row in range(width):
        total[row] = counts[row] / total[row]
    for k in range(clusters):
        for row in range(width):
            shares[k, row] *= total[row]
    return loglik + math.log(product)


@kernel(fastmath={"contract"}, forceinline=True)
def _exp_of_negative(value: float) -> float:
    """exp(value) within 1e-14, as a series for exp(value / 64) squared six times: this vectorises."""
    t = value / 64
    series = 1 / 720 + t * (1 / 5040 + t * (1 / 40320 + t * (1 / 362880 + t * (1 / 3628800))))
    series = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * series)))))
    return 0.0 if value < -40 else series**64
