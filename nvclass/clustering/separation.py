"""Whether clusters are separate groups, or slices of one cloud.

BIC describes a skewed, flat or long-tailed cloud with several Gaussians, so their number says nothing of
groups. A cluster is separate if the rows thin out between it and each larger cluster nearby.
"""

import math
from dataclasses import dataclass

import numpy as np

from nvclass.clustering.valleys import valley_strength
from nvclass.data import Array
from nvclass.prepare.selection import class_means

NEIGHBOURS = 4
LEAST_ROWS = 5
MOSTLY_DISTINCT = 0.9
RIDGE = 4.0
ASIDE = 2.0  # In deviations: a cluster farther than this from the line through two others is not on it.


def dithered(z: Array, missing: Array, rng: np.random.Generator) -> Array:
    """Without the gaps and spikes that come from rounding and from filling empty cells."""
    z = np.array(z, order="F")
    for j in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        z[missing[:, j], j] = rng.choice(z[~missing[:, j], j], missing[:, j].sum())
    distinct = 1 + np.count_nonzero(np.diff(np.sort(z, axis=0), axis=0), axis=0)
    for j in np.flatnonzero((distinct > 1) & (distinct < MOSTLY_DISTINCT * len(z))):
        values, places = np.unique(z[:, j], return_inverse=True)
        steps = np.diff(values)
        below, above = np.append(steps[0], steps), np.append(steps, steps[-1])
        # A step much wider than the one on the other side is a real gap.
        below, above = np.minimum(below, 2 * above), np.minimum(above, 2 * below)
        z[:, j] += rng.uniform(-below[places], above[places]) / 2
    return z


def separate_groups(z: Array, levels: Array, labels: Array, clusters: int, rng: np.random.Generator) -> Array:
    """Each cluster's group. Small clusters join larger ones, so that they cannot bridge a gap."""
    cloud = _Cloud.of(z, levels, labels, clusters, rng)
    sizes = np.bincount(labels, minlength=clusters)
    order = np.argsort(-sizes, kind="stable")
    founder = np.arange(clusters)
    for place, cluster in enumerate(order[1:].tolist(), 1):
        distances = ((cloud.centres[order[:place]] - cloud.centres[cluster]) ** 2).sum(axis=1)
        for other in order[np.argsort(distances, kind="stable")[:NEIGHBOURS]].tolist():
            if cloud.valley(cluster, other) < _threshold(sizes[cluster]):
                founder[cluster] = founder[other]
                break
    numbers = {first: number for number, first in enumerate(dict.fromkeys(founder.tolist()))}
    return np.array([numbers[first] for first in founder.tolist()])


def _threshold(rows: int) -> float:
    """A z score that allows for the search for a valley, which finds more by chance among more rows.

    It was set by simulation, so that about 2% of single clouds pass it.
    """
    return 2.75 + 0.2 * math.log(max(rows, 1))


@dataclass(frozen=True)
class _Cloud:
    z: Array
    levels: Array
    noise: Array  # Dithers the categories.
    shares: Array  # Of each level, in each cluster and then in all rows.
    labels: Array
    sphered: Array  # So that the average cluster is round, with deviation 1.
    centres: Array  # Of the clusters, sphered.

    @classmethod
    def of(cls, z: Array, levels: Array, labels: Array, clusters: int, rng: np.random.Generator) -> "_Cloud":
        means = class_means(z, labels, clusters)
        residuals = z - means[labels]
        within = residuals.T @ residuals / len(z)
        sphering = np.linalg.inv(np.linalg.cholesky(within + np.diag(np.diag(within) / 10 + 1e-12))).T
        counts = np.zeros((clusters + 1, levels.max(initial=0) + 1))
        np.add.at(counts, (labels[:, None], levels), 1)
        counts[-1] = counts.sum(axis=0)
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        return cls(
            z,
            levels,
            rng.random(levels.size).reshape(levels.shape),
            shares,
            labels,
            z @ sphering,
            means @ sphering,
        )

    def valley(self, a: int, b: int) -> float:
        rows = self._corridor(a, b)
        in_a, in_b = self.labels[rows] == a, self.labels[rows] == b
        if min(in_a.sum(), in_b.sum()) < LEAST_ROWS:
            return 0.0
        categories = _favours_second(self.levels[rows], in_a, in_b) + self.noise[rows]
        scores = _held_out_scores(np.hstack([self.z[rows], categories]), in_a, in_b)
        return valley_strength(scores, scores[in_a], scores[in_b])

    def _corridor(self, a: int, b: int) -> Array:
        """The rows along the line through two clusters, without other clusters to its sides.

        Taking only the two clusters' own rows would leave a waist where they meet. The corridor's walls are
        parallel to the line, so it has none. It also leaves out rows whose categories are mostly rare
        in both clusters.
        """
        offsets = self.centres - self.centres[a]
        line = offsets[b] / max(np.linalg.norm(offsets[b]), 1e-300)
        aside = offsets - np.outer(offsets @ line, line)
        aside = aside[(aside**2).sum(axis=1) > ASIDE**2]
        walls = aside @ self.centres[a] + (aside**2).sum(axis=1) / 2
        inside = (self.sphered @ aside.T < walls).all(axis=1)
        if self.levels.size:
            foreign = np.maximum(self.shares[a], self.shares[b]) < self.shares[-1] / 2
            inside &= foreign[self.levels].mean(axis=1) < 0.5
        return np.flatnonzero(inside)


def _favours_second(levels: Array, in_a: Array, in_b: Array) -> Array:
    """Whether each cell's category is commoner in the second cluster, among the other rows."""
    shares = [
        (np.bincount(levels[own].ravel(), minlength=levels.max(initial=0) + 1)[levels] - own[:, None])
        / (own.sum() - own[:, None])
        for own in (in_a, in_b)
    ]
    return shares[1] > shares[0]


def _held_out_scores(x: Array, in_a: Array, in_b: Array) -> Array:
    """Each row's place on the two clusters' discriminant, fitted without it so that it cannot open a gap."""
    pair = in_a | in_b
    x = x - x[pair].mean(axis=0)
    known, y = x[pair], in_b[pair] - in_b[pair].mean()
    scatter = known.T @ known
    within = np.diag(scatter) - (y @ known) ** 2 / (y @ y)
    ridge = RIDGE * x.shape[1] / len(known) * within + 1e-9 * np.diag(scatter) + 1e-30
    solved = known @ np.linalg.inv(scatter + np.diag(ridge))
    scores = x @ (y @ solved)
    leverage = np.einsum("ij,ij->i", solved, known)
    scores[pair] = (scores[pair] - leverage * y) / (1 - leverage)
    return scores
