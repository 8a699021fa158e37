"""A whole cluster analysis: the fit, whether its clusters are real, and what sets them apart.

A method is a module with `fit`, `coordinates` (the rows as numbers and category levels, in which to look
for gaps) and `refitter` (for resamples).
"""

from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType
from typing import Generic, TypeVar

import numpy as np

from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.profiles import Profile, Trait, profiles, traits
from nvclass.clustering.results import Result
from nvclass.clustering.rows import canonical_order
from nvclass.clustering.separation import separate_groups
from nvclass.clustering.stability import stability
from nvclass.data import Array, Dataset
from nvclass.execution.executor import Executor

GAP_ROWS = 20_000
GAP_CELLS = 4_000_000
RESAMPLED_ROWS = 500
RESAMPLED_FROM_EACH = 25

Found = TypeVar("Found", bound=Result)


@dataclass(frozen=True)
class Analysis(Generic[Found]):
    found: Found
    groups: Array  # Each cluster's group, from 0. No gap parts the clusters of one group.
    stability: Array
    profiles: list[Profile]  # Of the columns that took part, the most telling first.
    traits: list[list[Trait]]  # Of each cluster.

    @property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def separate(self) -> bool:
        return self.group_count > 1


def load_method(name: str) -> ModuleType:
    return import_module(f"nvclass.clustering.{name}")


def analyse(data: Dataset, options: ClusterOptions, seed: int, executor: Executor) -> Analysis[Result]:
    method = load_method(options.method)
    found: Result = method.fit(data, options, seed, executor)
    labels, clusters = found.assignment.labels, found.model.clusters
    described = profiles(data, found.model.columns, labels, clusters)
    if clusters == 1:
        return Analysis(found, np.zeros(1, int), np.ones(1), described, [[]])

    rng, order = np.random.default_rng(seed), canonical_order(data.x)
    order = order[labels[order] >= 0]
    cells = sum(len(feature.levels) if feature.levels else 1 for feature in data.features)
    rows = _independent(data, order)[: min(max(GAP_CELLS // cells, RESAMPLED_ROWS), GAP_ROWS)]
    z, levels = method.coordinates(found, _rows(data, rows), rng)
    groups = separate_groups(z, levels, labels[rows], clusters, rng)

    # A small cluster of a long table would be lost from a plain sample.
    extra = (order[labels[order] == cluster][:RESAMPLED_FROM_EACH] for cluster in range(clusters))
    rows = order[np.isin(order, np.concatenate([order[:RESAMPLED_ROWS], *extra]))]
    refit = method.refitter(found, _rows(data, rows), labels[rows], options)
    return Analysis(
        found, groups, stability(labels[rows], clusters, refit, rng), described, traits(described)
    )


def _rows(data: Dataset, rows: Array) -> Dataset:
    return replace(data, x=data.x[rows], row_numbers=data.row_numbers[rows], ids=None)


def _independent(data: Dataset, order: Array) -> Array:
    """One row for each sample, event or set of copies: replicates would pass for a peak of density."""
    for grouping in data.groupings:
        if grouping.unit or grouping.name is None:
            order = order[np.sort(np.unique(grouping.values.codes[order], return_index=True)[1])]
    return order
