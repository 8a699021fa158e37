"""Method=mixture: the Gaussian mixture with the best BIC."""

from dataclasses import replace

import numpy as np

from nvclass.clustering.fitting import Fit, prior_scale, variance_floor
from nvclass.clustering.inputs import fit_inputs
from nvclass.clustering.models import MixtureModel
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.request import check_request
from nvclass.clustering.results import Candidate, MixtureResult
from nvclass.clustering.rows import canonical_order
from nvclass.clustering.search import SAMPLE_ROWS, Search
from nvclass.clustering.stability import Refit
from nvclass.clustering.starts import distinct, k_means, views_of
from nvclass.data import Array, Dataset
from nvclass.errors import RunError
from nvclass.execution.executor import Executor


def fit(data: Dataset, options: ClusterOptions, seed: int, executor: Executor) -> MixtureResult:
    counts = check_request(data, options)
    order = canonical_order(data.x)
    x = data.x[order]
    inputs = fit_inputs(x, data.features, options.scaling, options)
    search = Search.over(inputs.apply(x), options)
    if options.starts_from_labels and data.labels:
        fits = search.from_labels(data.labels.codes[order], executor)
    else:
        fits = search.run(counts, seed, executor)
    if not fits:
        raise RunError(
            "No mixture could be fitted: in each, a cluster had too few rows or collapsed onto tied values "
            "or dependent columns. Allow fewer Clusters or other Covariance models, or set Regularize=Yes."
        )
    model = MixtureModel(inputs, fits[0].mixture)
    if not options.starts_from_labels:
        sizes = model.assign(data).sizes(model.clusters)
        model = replace(model, mixture=model.mixture.take(np.lexsort([model.mixture.means[:, 0], -sizes])))
    rows = len(x)
    candidates = [
        Candidate(fit.model, fit.clusters, fit.loglik - rows * model.log_unit, search.parameters(fit), rows)
        for fit in fits
    ]
    coarse = _coarse_columns(x[:SAMPLE_ROWS], inputs.columns)
    return MixtureResult(
        model,
        model.assign(data),
        candidates[0],
        candidates,
        counts,
        search.models,
        fits[0].iterations,
        coarse,
    )


def _coarse_columns(x: Array, columns: Array) -> list[int]:
    steps = (np.diff(np.sort(x[:, columns], axis=0), axis=0) > 0).sum(axis=0)
    return columns[steps < 3].tolist() if len(x) >= 20 else []


def coordinates(found: MixtureResult, data: Dataset, rng: np.random.Generator) -> tuple[Array, Array]:
    return found.model.inputs.dithered(data.x, rng), np.empty((len(data.x), 0), int)


def refitter(found: MixtureResult, data: Dataset, labels: Array, options: ClusterOptions) -> Refit:
    """The chosen model, from fresh starts.

    A start from the present clusters would keep their accidents, and so flatter them. It counts only where
    it leads by more than the overfit that it brings along, as it does when the fresh starts have failed.
    """
    z, model = found.model.inputs.apply(data.x), found.chosen.model
    views, floor, prior = views_of(z), variance_floor(z), prior_scale(z)

    def refit(draw: Array, rng: np.random.Generator) -> Array:
        present = np.unique(labels[draw])
        warm = Fit(model, found.model.mixture.take(present), 0.0, 0)
        partitions = distinct([k_means(view[draw], len(present), rng) for view in views])
        # Repeated rows let a small cluster collapse, which says nothing of the others. The prior prevents it.
        for own_prior in [prior] if options.regularize else [None, prior]:
            search = Search.over(z[draw], options, False, floor, own_prior)
            fit = search.sample.resume(warm, options.max_cycles, 10 * search.rough)
            if fit.valid:
                fresh = search.best_of(model, [search.sample.partition(p, len(present)) for p in partitions])
                if fresh and fresh.loglik > fit.loglik - search.parameters(fit) / 2:
                    fit = fresh
                return fit.mixture.log_joint(z).argmax(axis=1)
        return np.zeros(len(z), int)

    return refit
