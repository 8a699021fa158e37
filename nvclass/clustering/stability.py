"""How well each cluster comes back when the rows are resampled (Hennig 2007)."""

from collections.abc import Callable

import numpy as np

from nvclass.data import Array

RESAMPLES = 20
STABLE, UNSTABLE = 0.75, 0.6  # Hennig's bounds.

# Fits the same number of clusters to the drawn rows, and gives every row its cluster.
Refit = Callable[[Array, np.random.Generator], Array]


def stability(labels: Array, clusters: int, refit: Refit, rng: np.random.Generator) -> Array:
    """Each cluster's mean Jaccard overlap with the most similar cluster of a bootstrap sample."""
    total = np.zeros(clusters)
    for _ in range(RESAMPLES):
        again = refit(rng.integers(len(labels), size=len(labels)), rng)
        both = np.bincount(labels * clusters + again, minlength=clusters**2).reshape(clusters, clusters)
        either = both.sum(axis=1)[:, None] + both.sum(axis=0) - both
        total += (both / np.maximum(either, 1)).max(axis=1)
    return total / RESAMPLES
