"""Partitions from which EM starts. None depends on the columns' units."""

import numpy as np

from nvclass.clustering.gaussians import Gaussians
from nvclass.clustering.rows import snapped
from nvclass.clustering.tree import Tree, single_rows
from nvclass.data import Array
from nvclass.prepare.scaling import standardise

TREE_ROWS = 500
LLOYD_STEPS = 5


def views_of(x: Array) -> tuple[Array, Array]:
    """The rows standardised, and half sphered (Scrucca and Raftery 2015).

    The second brings out groups that lie across the main direction of spread.
    """
    standard = snapped(standardise(x))
    left, singular, _ = np.linalg.svd(standard, full_matrices=False)
    sphered = left * np.sqrt(singular)
    return standard, sphered * np.sqrt(sphered.shape[1] / (sphered.var(axis=0).sum() or 1))


class Starts:
    """Cuts of agglomerative trees, and k-means from random seeds, in two views of the rows."""

    def __init__(self, x: Array, seed: int) -> None:
        self.views = views_of(x)
        self.trees = [Tree.over(single_rows(view[:TREE_ROWS])) for view in self.views]
        self.seed = seed

    def partitions(self, clusters: int, random: int) -> list[Array]:
        """Distinct labellings of the rows."""
        found = []
        for view, tree in zip(self.views, self.trees, strict=True):
            if clusters <= tree.most_clusters:
                whole = len(view) <= TREE_ROWS
                found.append(tree.labels(clusters) if whole else tree.cut(clusters).nearest(view)[0])
        if random:
            rng = np.random.default_rng([self.seed, clusters])
            found += [k_means(self.views[turn % 2], clusters, rng) for turn in range(random)]
        return distinct(found)


def distinct(partitions: list[Array]) -> list[Array]:
    """Without those that only renumber an earlier one."""
    unique: dict[bytes, Array] = {}
    for labels in partitions:
        first_row = (labels == np.arange(labels.max() + 1)[:, None]).argmax(axis=1)
        unique.setdefault(first_row[labels].tobytes(), labels)
    return list(unique.values())


def k_means(z: Array, clusters: int, rng: np.random.Generator) -> Array:
    """Seeded as in k-means++."""
    centres = np.empty((clusters, z.shape[1]))
    nearest = np.ones(len(z))
    for k, draw in enumerate(rng.random(clusters)):
        odds = np.cumsum(nearest)
        centres[k] = z[np.searchsorted(odds, draw * odds[-1])]
        squares = ((z - centres[k]) ** 2).sum(axis=1)
        nearest = np.minimum(nearest, squares) if k else squares
    for _ in range(LLOYD_STEPS):
        labels = ((centres**2).sum(axis=1) - 2 * z @ centres.T).argmin(axis=1)
        members = (labels == np.arange(clusters)[:, None]).astype(float)
        centres = members @ z / np.maximum(members.sum(axis=1), 1)[:, None]
    return labels


def splits(x: Array, mixture: Gaussians) -> list[Array]:
    """Partitions with one more cluster: each in turn is cut across its length, or loses its outer rows."""
    joint = mixture.log_joint(x)
    labels, found = joint.argmax(axis=1), []
    for k in range(len(mixture.weights)):
        rows = np.flatnonzero(labels == k)
        if len(rows) > 3:
            z = (x[rows] - mixture.means[k]) / np.maximum(x.std(axis=0), 1e-300)
            along = z @ np.linalg.eigh(z.T @ z)[1][:, -1]
            for leaving in (along * along[0] > 0, joint[rows, k] < np.quantile(joint[rows, k], 0.25)):
                found.append(labels.copy())
                found[-1][rows[leaving]] = len(mixture.weights)
    return found


def removals(x: Array, mixture: Gaussians) -> list[Array]:
    """Partitions with one cluster fewer: each in turn gives up its rows."""
    joint = mixture.log_joint(x)
    return [np.delete(joint, k, axis=1).argmax(axis=1) for k in range(len(mixture.weights))]
