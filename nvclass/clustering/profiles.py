"""What each column looks like in each cluster, and how much it tells them apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Dataset, Feature

NOTABLE = 0.5  # In deviations of the column.
MOST_TRAITS = 3


@dataclass(frozen=True)
class Profile:
    """From the cells that are present, in the file's units. A category is a 0/1 column for each level."""

    feature: Feature
    sizes: Array  # (clusters,)
    means: Array  # (levels, clusters); a numeric column has one level.
    overall: Array  # (levels,)
    scores: Array  # The means, in deviations of the whole column from `overall`.
    deviations: Array | None = None  # (clusters,), for a numeric column.

    @property
    def explained(self) -> float:
        """The share of the column's variance that lies between the clusters; of its most telling level."""
        return float((self.scores**2 @ self.sizes).max() / max(self.sizes.sum(), 1))

    @property
    def contrasts(self) -> Array:
        """Each cluster against all the other rows, in deviations."""
        return self.scores * self.sizes.sum() / np.maximum(self.sizes.sum() - self.sizes, 1)


@dataclass(frozen=True)
class Trait:
    """One thing that sets a cluster apart."""

    feature: Feature
    level: int
    contrast: float
    mean: float


def profiles(data: Dataset, columns: Array, labels: Array, clusters: int) -> list[Profile]:
    """The column that best tells the clusters apart comes first."""
    found, assigned = [], labels >= 0
    with np.errstate(divide="ignore", invalid="ignore"):  # A cluster may have no value.
        for column in columns:
            feature, values = data.features[column], np.ascontiguousarray(data.x[:, column])
            present = assigned & ~np.isnan(values)
            rows = slice(None) if present.all() else present
            found.append(
                (_categorical if feature.levels else _numeric)(feature, values[rows], labels[rows], clusters)
            )
    return sorted(found, key=lambda profile: -round(profile.explained, 9))


def traits(found: Sequence[Profile]) -> list[list[Trait]]:
    """For each cluster, the columns in which it differs most from the other rows."""
    contrasts = [profile.contrasts for profile in found]
    # Of a category, only the level that the cluster has most in excess says anything.
    levels = np.array([contrast.argmax(axis=0) for contrast in contrasts])
    best = np.array([contrast.max(axis=0) for contrast in contrasts])
    leading = np.argsort(-np.abs(best).round(9), axis=0, kind="stable")[:MOST_TRAITS]
    return [
        [
            Trait(found[j].feature, levels[j, k], float(best[j, k]), float(found[j].means[levels[j, k], k]))
            for j in columns
            if abs(best[j, k]) >= NOTABLE
        ]
        for k, columns in enumerate(leading.T)
    ]


def _numeric(feature: Feature, values: Array, labels: Array, clusters: int) -> Profile:
    unit = np.abs(values).max(initial=1e-300)
    values = values / unit
    sizes = np.bincount(labels, minlength=clusters)
    sums = np.bincount(labels, values, clusters)
    means, overall = sums / sizes, sums.sum() / sizes.sum()
    within = np.bincount(labels, (values - means[labels]) ** 2, clusters)
    offsets = np.where(sizes > 0, means - overall, 0)
    deviation = np.sqrt((within.sum() + offsets**2 @ sizes) / sizes.sum())
    scores = offsets / deviation if deviation > 0 else np.zeros(clusters)
    deviations = np.sqrt(within / np.maximum(sizes - 1, 0)) * unit
    return Profile(feature, sizes, means[None] * unit, np.array([overall * unit]), scores[None], deviations)


def _categorical(feature: Feature, values: Array, labels: Array, clusters: int) -> Profile:
    cells = len(feature.levels or ()) * clusters
    table = np.bincount(values.astype(int) * clusters + labels, minlength=cells).reshape(-1, clusters)
    sizes, overall = table.sum(axis=0), table.sum(axis=1, keepdims=True) / len(values)
    scores = np.nan_to_num((table / sizes - overall) / np.sqrt(overall * (1 - overall)))
    return Profile(feature, sizes, table / sizes, overall[:, 0], scores)


def importance(found: Sequence[Profile]) -> dict[str, float]:
    """SPSS's predictor importance, largest first: -log p, as a share of its largest value."""
    strength = np.array([abs((_chi_square if p.feature.levels else _f_test)(p)) for p in found])
    strength /= strength.max() or 1
    return {found[j].feature.name: float(strength[j]) for j in np.argsort(-strength.round(9), kind="stable")}


def _f_test(profile: Profile) -> float:
    from scipy.special import betainc, betaln

    rows, groups = profile.sizes.sum(), np.count_nonzero(profile.sizes)
    if not 1 < groups < rows:
        return 0.0
    a, b, share = (rows - groups) / 2, (groups - 1) / 2, max(1 - profile.explained, 1e-16)
    if (p := betainc(a, b, share)) > 1e-290:
        return math.log(p)
    # The tail's leading term: p itself underflows on a large table.
    return a * math.log(share) + (b - 1) * math.log1p(-share) - math.log(a) - betaln(a, b)


def _chi_square(profile: Profile) -> float:
    from scipy.special import gammaincc

    a = (np.count_nonzero(profile.sizes) - 1) * (np.count_nonzero(profile.overall) - 1) / 2
    if a <= 0 or not profile.sizes.any():
        return 0.0
    half = (1 - profile.overall) @ profile.scores**2 @ profile.sizes / 2
    p = gammaincc(a, half)
    return math.log(p) if p > 1e-290 else (a - 1) * math.log(half) - half - math.lgamma(a)
