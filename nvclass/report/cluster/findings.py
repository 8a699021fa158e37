"""What every method's report opens with: whether the clusters are real, and what sets them apart."""

import math
from typing import Any

import numpy as np

from nvclass.clustering.analysis import Analysis
from nvclass.clustering.profiles import Profile, Trait
from nvclass.clustering.results import Result
from nvclass.clustering.separation import LEAST_ROWS
from nvclass.clustering.stability import RESAMPLES, STABLE, UNSTABLE
from nvclass.data import Feature
from nvclass.report.cells import NAME, shortened
from nvclass.report.cluster.account import cluster_names
from nvclass.report.document import Block, Cell, Section, Table
from nvclass.wording import counted, listed, percent

FEW_ROWS = 25  # In a cluster. Only a wide gap shows beside so few.
MOST_PROFILES = 20
FULL_SHADE = 2.0  # In deviations.
METHODS = (
    "Clusters were taken as separate groups where the density of rows has a significant valley along their "
    "leave-one-out discriminant. Stability is the mean Jaccard overlap with the most similar cluster in "
    f"{RESAMPLES} bootstrap samples (Hennig 2007)."
)


def conclusion(analysis: Analysis[Result]) -> list[Block]:
    found = analysis.found
    sizes, rows = found.assignment.sizes(found.model.clusters), counted(len(found.assignment.labels), "row")
    if len(sizes) == 1:
        asked = ", as was asked" if len(found.counts) == 1 else ": no separate groups were found"
        return [f"The {rows} form a single cluster{asked}."]
    columns: dict[str, list[Any]] = {"Cluster": list(range(1, len(sizes) + 1)), "Rows": sizes.tolist()}
    if not analysis.separate:
        verdict = (
            f"No separate groups were found among the {rows}. No clear gap parts the {len(sizes)} clusters, "
            "so they may be only slices of one cloud."
        )
        if (second := np.sort(sizes)[-2]) < LEAST_ROWS:
            verdict += f" A cluster needs {LEAST_ROWS} rows to count as a group."
        elif second < FEW_ROWS:
            verdict += " With so few rows, only a wide gap would show."
    elif analysis.group_count == len(sizes):
        verdict = f"The {rows} fall into {len(sizes)} separate groups."
    else:
        members = (np.flatnonzero(analysis.groups == group) + 1 for group in range(analysis.group_count))
        joined = [f"clusters {_and(list(map(str, numbers)))}" for numbers in members if len(numbers) > 1]
        verdict = (
            f"The {rows} fall into at least {analysis.group_count} separate groups. There are {len(sizes)} "
            f"clusters, but no clear gap parts {', or '.join(joined)}."
        )
        columns["Group"] = (analysis.groups + 1).tolist()
    columns["Stability"] = [f"{value:.2f}" for value in analysis.stability]
    columns["What sets it apart"] = list(map(in_words, analysis.traits))
    table = Table(list(columns), list(zip(*columns.values(), strict=True)))
    return [verdict, table, _stability(analysis)]


def _stability(analysis: Analysis[Result]) -> str:
    text = f"Stability runs from 0 to 1: above {STABLE}, a cluster comes back when the rows are resampled."
    if weak := [str(k + 1) for k in np.flatnonzero(analysis.stability < UNSTABLE)]:
        text += f" Do not rely on {'clusters' if len(weak) > 1 else 'cluster'} {_and(weak)}."
    elif not analysis.separate:
        text += " A slice of one cloud can be stable too."
    return text


def _and(items: list[str]) -> str:
    return f"{listed(items[:-1], 30)} and {items[-1]}" if len(items) > 1 else items[0]


def in_words(traits: list[Trait]) -> str:
    """`high in oleic; low in linolenic and palmitic; 90% region=south`."""
    phrases: dict[str, list[str]] = {}
    for trait in traits:
        name = shortened(trait.feature.name, NAME)
        if trait.feature.levels:
            phrases.setdefault(f"{trait.mean:.0%}", []).append(
                shortened(_name(trait.feature, trait.level), NAME)
            )
        else:
            phrases.setdefault("high in" if trait.contrast > 0 else "low in", []).append(name)
    return "; ".join(f"{how} {_and(names)}" for how, names in phrases.items()) or "near the average"


def _name(feature: Feature, level: int) -> str:
    return f"{feature.name}={feature.levels[level]}" if feature.levels else feature.name


def profile_section(analysis: Analysis[Result]) -> Section:
    shown, names = analysis.profiles[:MOST_PROFILES], cluster_names(len(analysis.stability))
    rows = [
        [_name(p.feature, level), *(_cell(p, mean) for mean in (*means, p.overall[level]))]
        for p in shown
        for level, means in enumerate(p.means)
    ]
    scores = np.vstack([p.scores for p in shown])
    caption = "Means in the file's units, and shares of each category"
    if not any(p.feature.levels for p in shown):
        caption = "Means, in the file's units"
    if len(names) == 1:
        blocks: list[Block] = [Table(("", "All rows"), [row[:2] for row in rows], f"{caption}.")]
    else:
        shade = np.column_stack([scores / FULL_SHADE, np.zeros(len(rows))])
        caption += ". The columns that best tell the clusters apart come first."
        key = "Blue is above the mean of all rows, and orange below."
        blocks = [Table(("", *names, "All rows"), rows, caption, 3 * MOST_PROFILES, shade, "profiles", key)]
    spreads = [
        [p.feature.name, *(_cell(p, d) for d in p.deviations)] for p in shown if p.deviations is not None
    ]
    if spreads:
        blocks.append(Table(("", *names), spreads, "Standard deviations."))
    if more := len(analysis.profiles) - len(shown):
        blocks.append(f"The JSON output has the other {counted(more, 'column')}.")
    return Section("What sets the clusters apart" if len(names) > 1 else "The columns", blocks)


def _cell(profile: Profile, value: float) -> Cell:
    """To about a hundredth of the spread within clusters: further digits are noise."""
    if np.isnan(value):
        return None
    if profile.deviations is None:
        return percent(value)
    spread = np.fmax.reduce(profile.deviations)
    return (
        f"{value:.{max(0, 2 - math.floor(math.log10(3 * spread)))}f}" if 1e-4 < spread < 1e9 else float(value)
    )


def fields(analysis: Analysis[Result]) -> dict[str, Any]:
    def figures(profile: Profile) -> dict[str, Any]:
        if profile.feature.levels:
            return {"shares": dict(zip(profile.feature.levels, profile.means, strict=True))}
        return {"mean": profile.means[0], "deviation": profile.deviations}

    return {
        "separate": analysis.separate,
        "groups": analysis.groups + 1,
        "stability": analysis.stability,
        "descriptions": list(map(in_words, analysis.traits)),
        "profiles": {profile.feature.name: figures(profile) for profile in analysis.profiles},
    }
