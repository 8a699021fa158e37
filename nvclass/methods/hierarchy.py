"""A hierarchy of two-step clusterings, each of which splits one class off from those that remain.

At each level every remaining class proposes the inputs that correlate with it. The rows are clustered on
those, without their labels, and the class that its clusters separate best is split off.
"""

from dataclasses import dataclass

import numpy as np

from nvclass.clustering.rows import canonical_order, snapped
from nvclass.clustering.summaries import Summaries
from nvclass.data import Array, Arrays, prefixed
from nvclass.methods.contract import Fitted, Method, Problem, Scores, Shape, one_at_a_time
from nvclass.methods.recipe import Recipe
from nvclass.prepare.scaling import mean_and_deviation
from nvclass.prepare.selection import class_correlations

MIN_CORRELATION = 0.7
RELAXATION = 0.1
MOST_CLUSTERS = 8
CLUSTER_PRICE = 0.01  # In F1: what one more cluster must gain.
PRECLUSTERS = 256


@dataclass(frozen=True)
class Level:
    """Rows that fall in a `taken` cluster stop here. At the last level every cluster is taken."""

    target: int
    columns: Array
    correlations: Array
    threshold: float
    centre: Array
    spread: Array
    sums: Array
    counts: Array  # (clusters, classes) training rows.
    shares: Array  # (clusters, classes): the same, weighted by the priors and smoothed.
    taken: Array
    merit: float


def _fit_one(problem: Problem) -> Fitted:
    rows = np.flatnonzero(problem.train)
    rows = rows[canonical_order(problem.x[rows])]
    x, y = problem.x[rows], problem.y[rows]
    class_weights = np.bincount(y, problem.weights[rows], problem.classes) / np.maximum(problem.counts, 1)
    least = MIN_CORRELATION if problem.recipe.min_correlation is None else problem.recipe.min_correlation
    arrays: Arrays = {}
    targets: list[int] = []
    notes: tuple[str, ...] = ()
    while len(remaining := np.unique(y)) > 1:
        r = class_correlations(x, y, problem.classes)
        # Of two classes, each has the other's correlations, so one proposal serves both.
        proposers = remaining[: 1 if len(remaining) == 2 else None].tolist()
        proposals = [_propose(x, y, class_weights, c, r[:, c], least) for c in proposers]
        level = max(filter(None, proposals), key=lambda level: round(level.merit, 9), default=None)
        if level is None:
            notes = (
                "Clustering could not part some classes, so their rows all go to the likeliest of them.",
            )
            break
        arrays |= prefixed(f"level{len(targets)}_", vars(level))
        targets.append(level.target)
        x, y = x[y != level.target], y[y != level.target]
    arrays["rest"] = _smoothed(np.bincount(y, minlength=problem.classes) * class_weights, problem.counts > 0)
    order = np.array(targets + [-1] * (problem.classes - len(targets)))
    return Fitted(arrays | {"levels": np.array(len(targets))}, {"order": order}, notes)


def _propose(x: Array, y: Array, class_weights: Array, target: int, r: Array, least: float) -> Level | None:
    """The best cut of the tree on this class's inputs, or None if no cut gives it a cluster of its own."""
    from nvclass.clustering.tree import Tree, precluster

    strength = np.abs(r).round(12)
    if not strength.any():
        return None
    threshold = max(round(least - RELAXATION * max(np.ceil((least - strength.max()) / RELAXATION), 0), 12), 0)
    columns = np.flatnonzero((strength >= threshold) & (strength > 0))
    centre, spread = mean_and_deviation(x[:, columns])
    spread *= np.sqrt(len(x) / (len(x) - 1))
    z = (x[:, columns] - centre) / spread
    tree = Tree.over(precluster(snapped(z), capacity=PRECLUSTERS))
    classes, last = len(class_weights), len(np.unique(y)) == 2
    best = None
    for clusters in range(2, min(MOST_CLUSTERS, tree.most_clusters) + 1):
        if best and best.merit >= 1 - CLUSTER_PRICE * clusters:
            break
        summaries = tree.cut(clusters)
        counts = np.bincount(summaries.nearest(z)[0] * classes + y, minlength=clusters * classes)
        weighted = counts.reshape(clusters, classes) * class_weights
        own, everyone = weighted[:, target], weighted.sum(axis=1)
        taken = own > everyone / 2
        if not taken.any() or everyone[~taken].sum() == 0:
            continue
        right, wrong = own[taken].sum(), own[~taken].sum() + (everyone - own)[taken].sum()
        score = 1 - wrong / everyone.sum() if last else 2 * right / (2 * right + wrong)
        if best is None or score - CLUSTER_PRICE * clusters > best.merit + 1e-9:
            best = Level(
                target, columns, r[columns], threshold, centre, spread, summaries.sums,
                counts.reshape(clusters, classes), _smoothed(weighted, class_weights > 0), taken | last,
                score - CLUSTER_PRICE * clusters,
            )  # fmt: skip
    return best


def _smoothed(weighted: Array, present: Array) -> Array:
    """Class shares after one more row, spread over the classes, so that none is ever certain."""
    weighted = weighted + present / present.sum()
    return weighted / weighted.sum(axis=-1, keepdims=True)


fit = one_at_a_time(_fit_one)


def levels(arrays: Arrays) -> list[Arrays]:
    """Each level's arrays, under the names of Level's fields."""
    names = Level.__dataclass_fields__
    return [{name: arrays[f"level{i}_{name}"] for name in names} for i in range(int(arrays["levels"]))]


def score(arrays: Arrays, x: Array) -> Scores:
    probability = np.tile(arrays["rest"], (len(x), 1))
    waiting = np.arange(len(x))
    for level in levels(arrays):
        z = (x[np.ix_(waiting, level["columns"])] - level["centre"]) / level["spread"]
        cluster = Summaries.from_arrays(level, z.shape[1]).nearest(z)[0]
        stops = level["taken"].astype(bool)[cluster]
        probability[waiting[stops]] = level["shares"][cluster[stops]]
        waiting = waiting[~stops]
    return Scores.most_probable(probability)


def seconds(recipe: Recipe, shape: Shape) -> float:
    trees = shape.classes * (shape.classes + 1) / 2 - 2
    return max(trees, 1) * (1e-3 + 3e-8 * min(shape.rows, PRECLUSTERS) ** 2 + 1e-6 * shape.rows)


METHOD = Method(
    "a hierarchy of two-step clusterings",
    fit,
    seconds,
    score,
    effective=lambda recipe, outline: {"MinCorrelation": recipe.min_correlation},
    shows_model=True,
)
