"""Pictures of clusters, and of the criterion that chose them."""

import numpy as np

from nvclass.clustering.gaussians import Gaussians
from nvclass.clustering.inputs import Inputs
from nvclass.clustering.projection import ellipses, telling_pair
from nvclass.clustering.results import Candidate, Result
from nvclass.data import Array, Dataset
from nvclass.report.cluster.account import cluster_names
from nvclass.report.document import Line, Mark, Plot, Points, Spread

MOST_POINTS = 2000
MOST_CURVES = 6


def criterion_plot(found: Result, criterion: str, better: str) -> list[Plot]:
    """A curve a model. Only the leading models are named, since fourteen colours cannot be told apart."""
    if len(found.counts) == 1:
        return []
    curves: dict[str, list[Candidate]] = {}
    for candidate in found.candidates:
        curves.setdefault(candidate.model, []).append(candidate)

    def marks() -> list[Mark]:
        lines: list[Mark] = []
        counts = range(min(c.clusters for c in found.candidates), found.counts[-1] + 1)
        for place, (model, candidates) in enumerate(curves.items()):
            values = {candidate.clusters: candidate.criterion(criterion) for candidate in candidates}
            named, y = place < MOST_CURVES, [values.get(count, np.nan) for count in counts]
            label = model if named and len(curves) > 1 else "Other models" if place == MOST_CURVES else ""
            lines.append(Line(counts, y, label, place if named else None, markers=named))
        chosen = found.chosen
        return [*lines, Points([chosen.clusters], [chosen.criterion(criterion)], "Chosen", None, ring=True)]

    name = criterion.upper()
    caption = f"{name} by number of clusters; {better} is better."
    return [Plot(criterion, caption, marks, "Clusters", name, height=3.4)]


def cluster_plot(
    data: Dataset, inputs: Inputs, labels: Array, mixture: Gaussians | None = None
) -> list[Plot]:
    """The rows on the two inputs that best tell the clusters apart, with a mixture's ellipses."""
    if not inputs.width:
        return []
    rows = np.unique(np.linspace(0, len(labels) - 1, MOST_POINTS).astype(int))
    z, labels = inputs.apply(data.x[rows]), labels[rows]
    pair, names = telling_pair(z, labels), input_names(data, inputs)
    some = f" ({len(rows):,} of the rows)" if len(rows) < len(data.x) else ""
    if len(pair) == 1:
        return [spread_plot(names[0], inputs.in_units(z, pair)[:, 0], labels, some)]

    def marks() -> list[Mark]:
        values = inputs.in_units(z[:, pair], pair)
        drawn: list[Mark] = []
        for k in np.unique(labels).tolist():
            x, y = values[labels == k].T
            drawn.append(Points(x, y, f"Cluster {k + 1}", k) if k >= 0 else Points(x, y, "Outliers", None))
        outlines = inputs.in_units(ellipses(mixture, pair), pair) if mixture else ()
        return [*drawn, *(Line(outline[:, 0], outline[:, 1], series=k) for k, outline in enumerate(outlines))]

    caption = "The rows"
    if inputs.width > 2:
        noun = "columns" if inputs.loadings is None else "components"
        several = labels.min() < labels.max()
        caption += (
            f" on the two {noun} that best part the clusters" if several else f" on the first two {noun}"
        )
    caption += f"{some}. Each ellipse holds 95% of its Gaussian." if mixture else f"{some}."
    return [Plot("clusters", caption, marks, names[pair[0]], names[pair[1]], height=3.6)]


def spread_plot(name: str, values: Array, labels: Array, remark: str = "") -> Plot:
    spread = Spread(name, values, labels, cluster_names(labels.max() + 1))
    caption = f"Each box holds the middle half of a cluster, and its whiskers the middle 95%{remark}."
    return Plot("clusters", caption, lambda: [spread])


def input_names(data: Dataset, inputs: Inputs) -> list[str]:
    if inputs.loadings is not None:
        return [f"Component {j + 1}" for j in range(inputs.width)]
    transformed = inputs.preparation.transform.columns if inputs.preparation.transform else ()
    names = (data.features[column].name for column in inputs.columns)
    return [f"{name} (transformed)" if j in transformed else name for j, name in enumerate(names)]
