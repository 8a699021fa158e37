"""What the report says of a two-step clustering."""

import numpy as np

from nvclass.clustering.analysis import Analysis
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.profiles import importance
from nvclass.clustering.results import TwoStepResult
from nvclass.data import Dataset
from nvclass.report.cluster import account
from nvclass.report.cluster.plots import cluster_plot, criterion_plot
from nvclass.report.document import Block, Cell, Section, Table
from nvclass.wording import counted

MOST_RANKED = 20


def describe(data: Dataset, options: ClusterOptions, analysis: Analysis[TwoStepResult]) -> account.Account:
    found, model = analysis.found, analysis.found.model
    outliers = int((found.assignment.labels < 0).sum())
    summary = f"Two-step clustering found {counted(model.clusters, 'cluster')}."
    if options.outliers:
        summary += f" It left out {counted(outliers, 'outlier')}."
    notes = [*account.table_notes(data, found, model.inputs), *account.search_notes(found, options)]
    if found.by_rule != model.clusters:
        notes.append(
            f"The two-stage rule alone gives {found.by_rule} clusters, but a single Gaussian has a better "
            f"BIC than mixtures started from them, so they only slice one cloud. Clusters={found.by_rule} "
            "shows them."
        )
    if model.clusters > 1 and analysis.profiles[0].feature.levels:
        notes.append(
            "Categorical columns tend to outweigh numeric ones in this method, and will be split on even if "
            "they are unrelated to the rest. Compare with a run that ignores them."
        )
    numeric = account.inputs_phrase(model.inputs, "standardised numeric column")
    methods = (
        f"{counted(len(data.x), 'row')} were clustered by the two-step method (Chiu and others 2001) with "
        f"the log-likelihood distance, on {numeric} "
        f"and {counted(len(model.categories.columns), 'categorical column')}; "
        f"{account.choice_phrase(found, options)}. Each row was then given to its closest cluster."
    )
    fields = {
        "components": None if model.inputs.loadings is None else model.inputs.width,
        "outliers": outliers,
        "distance_ratios": found.ratios,
    }
    return account.Account(
        summary,
        cluster_plot(data, model.inputs, found.assignment.labels),
        lambda: [*([_importance(analysis)] if model.clusters > 1 else []), _search(options, found)],
        notes,
        methods,
        lambda: fields | {"importance": importance(analysis.profiles)},
    )


def _importance(analysis: Analysis[TwoStepResult]) -> Section:
    ranked = importance(analysis.profiles)
    rows, shade = [(name, f"{value:.3f}") for name, value in ranked.items()], np.array([[*ranked.values()]]).T
    blocks: list[Block] = [
        "Importance is -log p as a share of its largest value, from an F test across the clusters, or from "
        "chi-square for a category. The clusters were made from these columns, so it ranks them and tests "
        "nothing.",
        Table(("Column", "Importance"), rows, limit=MOST_RANKED, shade=shade, name="importance"),
    ]
    return Section("Predictor importance", blocks)


def _search(options: ClusterOptions, found: TwoStepResult) -> Section:
    name = options.criterion.upper()
    values = [candidate.criterion(options.criterion) for candidate in found.candidates]
    rows: list[tuple[Cell, ...]] = [(1, f"{values[0]:.3f}", None, None, None)]
    for j, change in enumerate(np.diff(values).tolist(), 1):
        relative = f"{change / (values[1] - values[0]):.3f}" if values[1] != values[0] else None
        ratio = f"{found.ratios[j]:.3f}" if found.ratios[j] < 1e6 else "infinite"
        rows.append((j + 1, f"{values[j]:.3f}", f"{change:.3f}", relative, ratio))
    text = (
        f"As in SPSS, a smaller {name} is better, and it is that of the standardised columns. The number of "
        "clusters is at most the one after which the ratio of changes falls below 0.04. Up to there, the "
        "largest ratio of merge distances decides; if the runner-up is within 15%, the larger number wins."
    )
    if found.preclusters < found.chosen.rows:
        text += f" The rows were first gathered into {counted(found.preclusters, 'pre-cluster')}."
    header = ("Clusters", name, "Change", "Ratio of changes", "Ratio of distances")
    plot = criterion_plot(found, options.criterion, "smaller")
    return Section("The number of clusters", [text, *plot, Table(header, rows)])
