"""What the report says of a Gaussian mixture."""

from nvclass.clustering.analysis import Analysis
from nvclass.clustering.gaussians import describe_model, is_oriented
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.results import MixtureResult
from nvclass.data import Array, Dataset
from nvclass.report.cluster import account
from nvclass.report.cluster.plots import cluster_plot, criterion_plot, input_names
from nvclass.report.document import Block, Cell, Facts, Section, Table
from nvclass.wording import counted, listed

MOST_COLUMNS_IN_MATRIX = 8
WEAK_LEAD = 6.0  # Kass and Raftery call a larger difference in BIC strong evidence.


def describe(data: Dataset, options: ClusterOptions, analysis: Analysis[MixtureResult]) -> account.Account:
    found, model = analysis.found, analysis.found.model
    notes = [
        *account.table_notes(data, found, model.inputs),
        *account.search_notes(found, options, found.iterations),
        *_column_notes(data, found),
    ]
    fields = {
        "features": [data.features[column].name for column in model.columns],
        "components": None if model.inputs.loadings is None else model.inputs.width,
        "weights": model.mixture.weights,
        "iterations": found.iterations,
    }
    return account.Account(
        _summary(options, found),
        cluster_plot(data, model.inputs, found.assignment.labels, model.mixture),
        lambda: [_search(options, found), _gaussians(data, options, found)],
        notes,
        _methods(options, found),
        lambda: fields | {"means": model.means, "covariances": model.covariances},
    )


def _summary(options: ClusterOptions, found: MixtureResult) -> str:
    chosen, criterion = found.chosen, options.criterion
    text = (
        f"The best mixture has {counted(chosen.clusters, 'Gaussian')} (covariance model {chosen.model}, "
        f"{criterion.upper()} {chosen.criterion(criterion):.2f})."
    )
    if rival := next((c for c in found.candidates if c.clusters != chosen.clusters), None):
        lead = chosen.criterion(criterion) - rival.criterion(criterion)
        text += f" The best with another number, {rival.clusters}, is {lead:.2f} lower"
        text += ", so the data hardly decide between them." if lead < WEAK_LEAD else "."
    return text


def _units(options: ClusterOptions, found: MixtureResult) -> str:
    transform = found.model.inputs.preparation.transform
    if found.model.inputs.loadings is not None:
        return "The log-likelihood, the criteria and the covariances are those of the components."
    if transform and len(transform.columns):
        units = f"describe the columns after Transform={options.transform}; do not compare across transforms"
    else:
        units = "are in the file's units"
    text = f"The log-likelihood, the criteria and the parameters {units}."
    if options.scaling:
        text += (
            " The covariance model holds for the scaled columns: a spherical cluster is round once they are "
            "scaled. Scaling=No applies it to the columns as they are, as mclust does."
        )
    return text


def _named_rows(names: list[str], values: Array) -> list[tuple[Cell, ...]]:
    return [(name, *row) for name, row in zip(names, values.tolist(), strict=True)]


def _gaussians(data: Dataset, options: ClusterOptions, found: MixtureResult) -> Section:
    model, chosen, names = found.model, found.chosen, input_names(data, found.model.inputs)
    facts: list[tuple[str, Cell]] = [
        ("Covariance model", f"{chosen.model} ({describe_model(chosen.model)})"),
        ("Weights", listed([f"{weight:.6g}" for weight in model.mixture.weights], 200)),
        ("Log-likelihood", f"{chosen.loglik:.4f}"),
        ("Free parameters", chosen.parameters),
        ("BIC", f"{chosen.criterion('bic'):.4f}"),
        ("AIC", f"{chosen.criterion('aic'):.4f}"),
        ("EM iterations", found.iterations),
    ]
    blocks: list[Block] = [Facts(facts), _units(options, found)]
    if is_oriented(chosen.model) and len(names) <= MOST_COLUMNS_IN_MATRIX:
        owners = ["all clusters"] if chosen.model == "EEE" else account.cluster_names(chosen.clusters)
        for owner, matrix in zip(owners, model.covariances, strict=False):
            blocks.append(Table(("", *names), _named_rows(names, matrix), f"Covariance of {owner.lower()}."))
    return Section("The Gaussians", [*blocks, "The JSON output has each Gaussian's mean and covariance."])


def _search(options: ClusterOptions, found: MixtureResult) -> Section:
    name = options.criterion.upper()
    values = {(c.model, c.clusters): f"{c.criterion(options.criterion):.1f}" for c in found.candidates}
    rows = [(model, *(values.get((model, count)) for count in found.counts)) for model in found.models]
    price = "ln(rows)" if options.criterion == "bic" else "2"
    text = f"{name} is twice the log-likelihood less {price} for each free parameter, so larger is better."
    if len(values) < len(found.models) * len(found.counts):
        text += (
            " An empty cell marks a fit that was refused because a cluster had too few rows for its "
            "covariance, or collapsed onto tied values or dependent columns."
        )
    table = Table(
        ("Model", *map(str, found.counts)), rows, f"{name} by covariance model and number of clusters."
    )
    return Section("The choice of model", [text, *criterion_plot(found, options.criterion, "larger"), table])


def _column_notes(data: Dataset, found: MixtureResult) -> list[str]:
    notes = []
    if found.model.inputs.loadings is None and (coarse := [data.features[j].name for j in found.coarse]):
        notes.append(
            f"Three values or fewer make up {listed(coarse)}, which no Gaussian describes well. If they are "
            "codes, list them in Categorical and use Method=twostep."
        )
    if len(found.counts) > 1 and all(candidate.clusters == 1 for candidate in found.candidates):
        notes.append(
            "No mixture of two or more Gaussians could be fitted, so groups may have been missed: there are "
            "too few different rows, or one lies extremely far out. Try Regularize=Yes or Method=twostep."
        )
    oriented = set(filter(is_oriented, found.models))
    if (
        oriented
        and found.counts[0] == 1
        and not oriented & {candidate.model for candidate in found.candidates}
    ):
        cause = (
            "there are too few rows"
            if len(data.x) <= found.model.inputs.width
            else "some columns follow from others"
        )
        notes.append(
            f"No model with correlated columns could be fitted, because {cause}. The others may need several "
            "clusters for one group. Leave out redundant columns, or set Regularize=Yes."
        )
    return notes


def _methods(options: ClusterOptions, found: MixtureResult) -> str:
    start = "the known classes" if options.starts_from_labels else "agglomerative and k-means partitions"
    prior = ", with a conjugate prior on the covariances" if options.regularize else ""
    inputs = account.inputs_phrase(found.model.inputs, "scaled column" if options.scaling else "column")
    return (
        f"Gaussian mixtures were fitted by EM to {counted(found.chosen.rows, 'row')} of {inputs}, from "
        f"{start}{prior}. The search covered {counted(len(found.models), 'covariance model')} of Celeux and "
        f"Govaert (1995), and {account.choice_phrase(found, options)}. "
        "Each row was given to its most probable cluster."
    )
