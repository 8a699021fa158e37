"""Method=twostep: SPSS's clustering of numeric and categorical columns (Chiu and others 2001)."""

import math
from dataclasses import replace

import numpy as np

from nvclass.clustering.inputs import Inputs, fit_inputs, informative
from nvclass.clustering.models import Categories, TwoStepModel
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.request import check_request
from nvclass.clustering.results import Candidate, TwoStepResult
from nvclass.clustering.rows import canonical_order, snapped
from nvclass.clustering.search import Search
from nvclass.clustering.stability import Refit
from nvclass.clustering.summaries import Summaries
from nvclass.clustering.tree import Tree, precluster, single_rows
from nvclass.data import Array, Dataset
from nvclass.errors import SettingError
from nvclass.execution.executor import Executor
from nvclass.wording import counted

SMALL_CHANGE = 0.04
CLEAR_LEAD = 1.15
OUTLIER_GROUPS = 15
OUTLIER_SHARE = 0.25
REFIT_LEAVES = 48
CLOUD_ROWS = 3000
CLOUD_COLUMNS = 100
CLOUD_MODELS = ("EEI", "VVI", "EEE", "VVV")


def fit(data: Dataset, options: ClusterOptions, seed: int, executor: Executor) -> TwoStepResult:
    """Nothing here is random or shared out, so `seed` and `executor` change nothing."""
    counts = check_request(data, options)
    inputs, categories, z, levels = _prepare(data, options)
    leaves = precluster(z, levels, int(categories.level_counts.sum()))
    tree, outlier_distance = Tree.over(leaves), math.inf
    if options.outliers:
        tree = Tree.over(_without_strays(tree))
        outlier_distance = float(np.log(np.ptp(z, axis=0)).sum() + np.log(categories.level_counts).sum())
    if counts[0] > tree.most_clusters:
        cause = f"The rows can form only {counted(tree.most_clusters, 'different cluster')}, not {counts[0]}."
        raise SettingError("Clusters", cause, f"Ask for at most {tree.most_clusters}.")
    counts = range(counts[0], min(counts[-1], tree.most_clusters) + 1)

    each = 2 * leaves.numeric + int((categories.level_counts - 1).sum())
    rows = int(tree.leaves.counts.sum())
    shown = range(1, min(counts[-1] + 1, tree.most_clusters) + 1)
    candidates = [Candidate("twostep", j, -tree.cut(j).costs.sum(), j * each, rows) for j in shown]
    ratios = [math.nan] + [tree.distance(j) / max(tree.distance(j + 1), 1e-9) for j in shown[1:]]
    by_rule = clusters = choose_count([c.criterion(options.criterion) for c in candidates], ratios, counts)
    if counts[0] == 1 < clusters and not leaves.categorical and _is_one_cloud(z[:CLOUD_ROWS], tree, clusters):
        clusters = 1
    del z, levels

    model = TwoStepModel(inputs, categories, tree.cut(clusters), outlier_distance)
    assignment = model.assign(data)
    sizes = assignment.sizes(clusters)
    largest_first = np.argsort(-sizes, kind="stable")
    model = replace(model, summaries=replace(model.summaries, sums=model.summaries.sums[largest_first]))
    assignment = replace(assignment, labels=np.append(np.argsort(largest_first), -1)[assignment.labels])
    last = counts[-1]
    chosen = candidates[clusters - 1]
    return TwoStepResult(
        model, assignment, chosen, candidates[:last], counts, ratios[:last], by_rule, len(leaves.sums)
    )


def coordinates(found: TwoStepResult, data: Dataset, rng: np.random.Generator) -> tuple[Array, Array]:
    return found.model.inputs.dithered(data.x, rng), found.model.categories.apply(data.x)


def refitter(found: TwoStepResult, data: Dataset, labels: Array, options: ClusterOptions) -> Refit:
    """Only the last merges decide the clusters, so a resample starts from a few small groups of its rows."""
    model = found.model
    z, levels = snapped(model.inputs.apply(data.x)), model.categories.apply(data.x)
    rows = single_rows(z, levels, int(model.categories.level_counts.sum()))
    tree = Tree.over(rows)
    leaf = tree.labels(min(max(REFIT_LEAVES, 3 * model.clusters), tree.most_clusters))
    members = leaf == np.arange(leaf.max() + 1)[:, None]

    def refit(draw: Array, rng: np.random.Generator) -> Array:
        sums = (members * np.bincount(draw, minlength=len(z))) @ rows.sums
        merged = Tree.over(replace(rows, sums=sums[sums[:, 0] > 0]))
        return merged.cut(min(model.clusters, merged.most_clusters)).nearest(z, levels)[0]

    return refit


def _prepare(data: Dataset, options: ClusterOptions) -> tuple[Inputs, Categories, Array, Array]:
    """Also the standardised values and the levels, in an order that the file's order cannot change."""
    x = data.x[canonical_order(data.x)]
    inputs = fit_inputs(x, data.features, True, options)
    spread = inputs.preparation.spread * math.sqrt(len(x) / (len(x) - 1))  # SPSS divides by n - 1.
    inputs = replace(inputs, preparation=replace(inputs.preparation, spread=spread))
    level_counts = np.array([len(feature.levels or ()) for feature in data.features])
    columns = np.flatnonzero((level_counts > 0) & informative(x))
    commonest = [np.bincount(codes[~np.isnan(codes)].astype(int)).argmax() for codes in x[:, columns].T]
    categories = Categories(columns, level_counts[columns], np.array(commonest, int))
    return inputs, categories, snapped(inputs.apply(x)), categories.apply(x)


def choose_count(criteria: list[float], ratios: list[float], counts: range) -> int:
    """The two-stage rule. Both lists start at one cluster, and a smaller criterion is better."""
    gains = -np.diff(criteria)
    if len(counts) == 1 or gains[0] <= 0:
        return counts[0]
    estimate = next((j for j in counts[:-1] if gains[j - 1] < SMALL_CHANGE * gains[0]), counts[-1])
    first, *others = sorted(range(max(counts[0], 2), estimate + 1), key=lambda j: -ratios[j - 1])
    if not others or ratios[first - 1] > CLEAR_LEAD * ratios[others[0] - 1]:
        return first
    return max(first, others[0])


def _without_strays(tree: Tree) -> Summaries:
    """Leaves in small branches do not shape the clusters, though their rows may join one in the end."""
    labels = tree.labels(min(OUTLIER_GROUPS, tree.most_clusters))
    sizes = np.bincount(labels, tree.leaves.counts)
    return replace(tree.leaves, sums=tree.leaves.sums[sizes[labels] >= OUTLIER_SHARE * sizes.mean()])


def _is_one_cloud(z: Array, tree: Tree, clusters: int) -> bool:
    """Whether a single Gaussian has a better BIC than any mixture started from the clusters.

    The two-stage rule scores hard partitions, and slicing a large enough cloud always improves that score.
    """
    if z.shape[1] > CLOUD_COLUMNS or not informative(z).all():
        return False
    search = Search.over(z, ClusterOptions(covariance=CLOUD_MODELS), thorough=False)
    single = search.run([1], 0, Executor())
    for count in {2, clusters}:
        start = search.sample.partition(tree.cut(count).nearest(z)[0], count)
        fits = [
            search.best_of(model, [start]) for model in search.models if search.table.allows(model, count)
        ]
        # If even the first model collapses, the clusters are sets of tied values, which no cloud has.
        if not (single and fits and fits[0]) or any(
            f and search.merit(f) > search.merit(single[0]) for f in fits
        ):
            return False
    return True
