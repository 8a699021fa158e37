"""Method=binomial: a mixture of success rates, as in the two-coin problem."""

import math
from dataclasses import replace

import numpy as np

from nvclass.clustering.fitting import Fit, TiledRows
from nvclass.clustering.gaussians import Gaussians
from nvclass.clustering.models import BinomialModel
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.request import check_request, count_columns
from nvclass.clustering.results import BinomialResult, Candidate
from nvclass.clustering.stability import Refit
from nvclass.data import Array, Dataset
from nvclass.errors import RunError
from nvclass.execution.executor import Executor

TOLERANCE = 1e-14
REFIT_TOLERANCE = 1e-7
RANDOM_STARTS = 3
MOST_ITERATIONS = 100_000  # Each is kept for the report.


def fit(data: Dataset, options: ClusterOptions, seed: int, executor: Executor) -> BinomialResult:
    counts, columns = check_request(data, options), count_columns(data, options)
    observed = columns.apply(data)
    table, repeats = _distinct_rows(observed, options)
    coefficients = float(repeats @ [_log_choose(trials, successes) for successes, trials in table.x.tolist()])

    if options.start == "auto":
        starts = [_guesses(observed, clusters, seed) for clusters in counts]
    else:
        starts = [[_given_rates(data, observed, options)]]
    histories = [
        h for h in executor.map(_best_history, (table, options), starts, "Fitting mixtures") if len(h)
    ]
    if not histories:
        raise RunError("No mixture could be fitted: a cluster was left without rows. Ask for fewer Clusters.")
    candidates = []
    for history in histories:
        history[:, 0] += coefficients
        clusters = history.shape[1] // 2
        parameters = clusters + (0 if table.equal_weights else clusters - 1)
        candidates.append(Candidate("binomial", clusters, history[-1, 0], parameters, len(observed)))
    best = int(np.argmax([candidate.criterion(options.criterion) for candidate in candidates]))
    model = BinomialModel(columns, *histories[best][-1, 1:].reshape(2, -1))
    return BinomialResult(
        model, model.assign(data), candidates[best], candidates, counts, observed, histories[best]
    )


def coordinates(found: BinomialResult, data: Dataset, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each row's share of successes, spread over the width of one count."""
    successes, trials = found.model.counts.apply(data).T
    return ((successes + rng.random(len(trials))) / (trials + 1))[:, None], np.empty((len(trials), 0), int)


def refitter(found: BinomialResult, data: Dataset, labels: Array, options: ClusterOptions) -> Refit:
    model = found.model
    observed, rough = model.counts.apply(data), replace(options, tolerance=REFIT_TOLERANCE)

    def refit(draw: Array, rng: np.random.Generator) -> Array:
        starts = [model.rates, rng.uniform(0.01, 0.99, model.clusters)]
        history = _best_history((_distinct_rows(observed[draw], options)[0], rough), starts)
        if not len(history):
            return np.zeros(len(observed), int)
        return BinomialModel(model.counts, *history[-1, 1:].reshape(2, -1)).assign(data).labels

    return refit


def _distinct_rows(observed: Array, options: ClusterOptions) -> tuple[TiledRows, Array]:
    """Equal rows are visited once. A complex number sorts a pair far faster than unique(axis=0) does."""
    pairs, repeats = np.unique(observed.view(complex)[:, 0], return_counts=True)
    distinct = np.column_stack([pairs.real, pairs.imag])
    return TiledRows(distinct, np.zeros(2), options.mixing_weights == "equal", counts=repeats), repeats


def _log_choose(trials: float, successes: float) -> float:
    return math.lgamma(trials + 1) - math.lgamma(successes + 1) - math.lgamma(trials - successes + 1)


def _shrunk_rate(counts: Array) -> Array:
    """Never 0 or 1, from which EM could not move."""
    return (counts[..., 0] + 0.5) / (counts[..., 1] + 1)


def _given_rates(data: Dataset, observed: Array, options: ClusterOptions) -> Array:
    if options.starts_from_labels and data.labels:
        codes = data.labels.codes
        return _shrunk_rate(
            np.array([observed[codes == c].sum(axis=0) for c in np.unique(codes[codes >= 0])])
        )
    return np.array(options.start)


def _guesses(observed: Array, clusters: int, seed: int) -> list[Array]:
    """Rates spread over the rows' quantiles, over their range, and at random; highest first."""
    rates, places = _shrunk_rate(observed), (np.arange(clusters) + 0.5) / clusters
    low, high = rates.min(), rates.max()
    shares = [places, *np.random.default_rng([seed, clusters]).random((RANDOM_STARTS, clusters))]
    guesses = [np.quantile(rates, places), *(low + (high - low) * share for share in shares)]
    return [-np.sort(-guess) for guess in guesses]


def _best_history(shared: tuple[TiledRows, ClusterOptions], starts: list[Array]) -> Array:
    """Every iteration from the start that ends highest; none if all lose a cluster."""
    table, options = shared
    cycles = min(options.max_cycles, MOST_ITERATIONS)
    best = np.empty((0, 1))
    for rates in starts:
        clusters = len(rates)
        means = np.column_stack([rates, rates])
        start = Gaussians(np.full(clusters, 1 / clusters), means, np.zeros((clusters, 2, 2)), means * 0)
        history = np.empty((cycles + 1, 1 + 2 * clusters))
        tolerance = TOLERANCE if options.tolerance is None else options.tolerance
        found = table.resume(Fit("binomial", start, 0.0, 0), cycles, tolerance, history)
        if found.valid and (not len(best) or found.loglik > best[-1, 0] + 1e-9):
            best = history[: found.iterations + 1]
    return best
