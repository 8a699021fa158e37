"""A Gaussian mixture for each class, chosen by BIC, and Bayes' rule (Fraley and Raftery 2002)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nvclass.clustering.gaussians import Gaussians, posterior
from nvclass.clustering.options import CLUSTERS, COVARIANCE, MODELS, ONE_COLUMN_MODELS, ClusterOptions
from nvclass.clustering.rows import canonical_order
from nvclass.data import Array, Arrays
from nvclass.execution.executor import Executor
from nvclass.keys import FLAG, key
from nvclass.methods.contract import NEVER, Fitted, Method, Problem, Scores, Shape, one_at_a_time
from nvclass.methods.recipe import Recipe
from nvclass.prepare.scaling import mean_and_deviation, varying

if TYPE_CHECKING:
    from nvclass.clustering.fitting import Fit

MODEL_NAMES = MODELS + ONE_COLUMN_MODELS
MOST_COMPONENTS = 3
ROWS_FOR_EACH = 10
TOLERANCE = 1e-6


# fmt: off
@dataclass(frozen=True)
class Options:
    clusters: range | str = key(
        "Clusters", CLUSTERS, "auto",
        "Gaussian components for each class, or a range for BIC to choose from. auto: 1..3, with at "
        "least 10 rows for each.")
    covariance: str | tuple[str, ...] = key(
        "Covariance", COVARIANCE, "auto",
        "The covariance models for BIC to choose from, by mclust's names. auto: all.")
    regularize: bool = key(
        "Regularize", FLAG, False, "Put a weak conjugate prior on the covariances.")
# fmt: on


def _fit_one(problem: Problem) -> Fitted:
    from nvclass.clustering.fitting import prior_scale, variance_floor

    x, y = problem.training
    columns = np.flatnonzero(varying(x.min(axis=0), x.max(axis=0)))
    centre, deviation = mean_and_deviation(x[:, columns])
    unit = deviation.max(initial=1e-300)  # One unit for all columns changes no model.
    arrays = {"priors": problem.priors, "columns": columns, "centre": centre, "unit": np.array(unit)}
    trace = {name: np.zeros(problem.classes, int) for name in ("components", "model", "regularized")}
    if not len(columns):
        return Fitted(arrays, trace)

    z = (x[:, columns] - centre) / unit
    groups = {label: z[y == label] for label in np.flatnonzero(problem.counts).tolist()}
    floor = variance_floor(z)
    pooled = prior_scale(np.concatenate([rows - rows.mean(axis=0) for rows in groups.values()]))
    notes = set()
    for label, rows in groups.items():
        counts = _component_counts(problem.recipe, len(rows))
        fit, regularized = _fit_class(rows[canonical_order(rows)], problem, counts, floor, pooled)
        arrays |= fit.mixture.arrays(f"class{label}_")
        trace["components"][label], trace["model"][label] = fit.clusters, MODEL_NAMES.index(fit.model)
        trace["regularized"][label] = regularized
        if regularized and not problem.options.regularize:
            notes.add("A class had too few rows or too little spread for its mixture, and was regularised.")
        if fit.clusters < counts[0]:
            notes.add("A class had too few different rows for Clusters, and was given fewer components.")
    return Fitted(arrays, trace, tuple(sorted(notes)))


def _component_counts(recipe: Recipe, rows: int) -> range:
    if isinstance(recipe.options.clusters, range):
        return recipe.options.clusters
    return range(1, min(max(rows // ROWS_FOR_EACH, 1), MOST_COMPONENTS) + 1)


def _fit_class(
    rows: Array, problem: Problem, counts: range, floor: Array, pooled: Array
) -> tuple["Fit", bool]:
    """The best mixture, and whether it has a prior. Every class must get one, however few its rows."""
    from nvclass.clustering.search import Search

    options = ClusterOptions(covariance=problem.options.covariance, tolerance=TOLERANCE)

    def search(counts: range, prior: Array | None) -> list["Fit"]:
        return Search.over(rows, options, False, floor, prior).run(counts, problem.seed, Executor())

    # A column that is constant in the class would leave it nothing but the spherical models.
    plain = not problem.options.regularize and (rows.var(axis=0) > floor / 2).all()
    if plain and (fits := search(counts, None)):
        return fits[0], False
    return (search(counts, pooled) or search(range(1, counts[0]), pooled))[0], True


fit = one_at_a_time(_fit_one)


def score(arrays: Arrays, x: Array) -> Scores:
    z = (x[:, arrays["columns"]] - arrays["centre"]) / arrays["unit"]
    logits = np.full((len(x), len(arrays["priors"])), NEVER)
    for label in np.flatnonzero(arrays["priors"]):
        logits[:, label] = np.log(arrays["priors"][label])
        if z.shape[1]:
            density = posterior(Gaussians.from_arrays(arrays, f"class{label}_").log_joint(z))[1]
            logits[:, label] += density
    return Scores.from_logits(logits)


def seconds(recipe: Recipe, shape: Shape) -> float:
    counts = _component_counts(recipe, shape.rows // shape.classes)
    models = len(MODELS if recipe.options.covariance == "auto" else np.atleast_1d(recipe.options.covariance))
    components = models * sum(counts)
    work = (shape.rows + 10 * shape.classes * shape.inputs) * (shape.inputs + 4) ** 2
    return 1e-3 + components * (3e-5 * shape.classes + 2e-9 * work)


METHOD = Method(
    "a Gaussian mixture for each class",
    fit,
    seconds,
    score,
    options=Options,
    weights_rows=False,
    drops_level=True,
    shows_model=True,
)
