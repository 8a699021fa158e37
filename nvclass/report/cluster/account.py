"""What a method's module says of its result, and the wording that the methods share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nvclass.clustering.inputs import Inputs
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.results import Result
from nvclass.data import Dataset
from nvclass.report.document import Plot, Section
from nvclass.version import __version__
from nvclass.wording import counted, listed

FEW_ROWS = 5


@dataclass(frozen=True)
class Account:
    summary: str  # How the method came to its clusters.
    picture: Sequence[Plot]
    sections: Callable[[], Sequence[Section]]
    notes: Sequence[str]
    methods: str
    fields: Callable[[], dict[str, Any]]  # Added to the JSON's `cluster`.


def cluster_names(clusters: int) -> list[str]:
    return [f"Cluster {k + 1}" for k in range(clusters)]


def methods_section(*sentences: str) -> Section:
    return Section("Methods", [" ".join([*sentences, f"The analysis used nvclass {__version__}."])])


def choice_phrase(found: Result, options: ClusterOptions) -> str:
    if len(found.counts) == 1:
        return f"the number of clusters was fixed at {found.counts[0]}"
    return f"{options.criterion.upper()} chose among {found.counts[0]} to {found.counts[-1]} clusters"


def component_notes(columns: int, components: int) -> list[str]:
    if not components:
        return []
    return [
        f"The {counted(columns, 'numeric column')} are clustered on their first "
        f"{counted(components, 'principal component')}. Components sets the number, or none."
    ]


def search_notes(found: Result, options: ClusterOptions, iterations: int = 0) -> list[str]:
    notes = []
    if len(found.counts) > 2 and found.chosen.clusters == found.counts[-1] > 3:
        notes.append(
            f"The choice of {found.chosen.clusters} clusters is the most that were tried. There may be more, "
            "or the groups may not have the shape that this method assumes. Clusters sets the range."
        )
    if iterations >= options.max_cycles and found.chosen.clusters > 1:
        stopped = f"EM stopped at MaxLearnCycles={options.max_cycles}"
        notes.append(f"{stopped}, before it had converged. Raise it to see where the fit ends.")
    return notes


def inputs_phrase(inputs: Inputs, noun: str) -> str:
    columns = counted(len(inputs.columns), noun)
    return (
        columns
        if inputs.loadings is None
        else f"the first {counted(inputs.width, 'principal component')} of {columns}"
    )


def table_notes(data: Dataset, found: Result, inputs: Inputs) -> list[str]:
    notes, used = (
        component_notes(len(inputs.columns), 0 if inputs.loadings is None else inputs.width),
        set(found.model.columns.tolist()),
    )
    if idle := [name for column, name in enumerate(data.feature_names) if column not in used]:
        notes.append(f"Left out for holding a single value: {listed(idle)}.")
    for k in np.flatnonzero(found.assignment.sizes(found.chosen.clusters) < min(FEW_ROWS, len(data.x) / 10)):
        rows = [data.row_name(row) for row in np.flatnonzero(found.assignment.labels == k)]
        if rows:
            few = f"Cluster {k + 1} has only {counted(len(rows), 'row')}: {listed(rows)}."
            notes.append(f"{few} So few are more likely outliers or slips than a group.")
        else:
            notes.append(f"No row is closest to cluster {k + 1}, so there are fewer groups than clusters.")
    return notes
