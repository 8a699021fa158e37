"""What the report says of a binomial mixture."""

import numpy as np

from nvclass.clustering.analysis import Analysis
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.results import BinomialResult
from nvclass.data import Dataset
from nvclass.report.cluster import account
from nvclass.report.cluster.plots import criterion_plot, spread_plot
from nvclass.report.document import Block, Cell, Line, Plot, Section, Table
from nvclass.wording import counted, listed


def describe(data: Dataset, options: ClusterOptions, analysis: Analysis[BinomialResult]) -> account.Account:
    found = analysis.found
    model, chosen, (successes, trials) = found.model, found.chosen, found.counted.T
    rates, weights = [f"{rate:.6f}" for rate in model.rates], [f"{weight:.6f}" for weight in model.weights]
    summary = (
        f"The binomial mixture has {counted(chosen.clusters, 'cluster')}. Success rates: {listed(rates)}. "
        f"Weights: {listed(weights)}. The log-likelihood is {chosen.loglik:.6f}, after "
        f"{counted(found.iterations, 'iteration')}."
    )
    notes = account.search_notes(found, options, found.iterations)
    if chosen.parameters > (most := int(trials.max())):
        notes.append(
            f"Counts out of {most} cannot determine {counted(chosen.parameters, 'parameter')}: other rates "
            "fit exactly as well. Ask for fewer Clusters."
        )
    methods = (
        f"A mixture of binomial distributions was fitted by EM to {counted(len(data.x), 'count')}, with "
        f"{'equal' if options.mixing_weights == 'equal' else 'estimated'} weights; "
        f"{account.choice_phrase(found, options)}."
    )
    steps = [
        {"loglik": row[0], "weights": row[1 : 1 + chosen.clusters], "rates": row[1 + chosen.clusters :]}
        for row in found.history.tolist()
    ]
    fields = {
        "rates": model.rates,
        "weights": model.weights,
        "iterations": found.iterations,
        "history": steps,
    }
    picture = spread_plot("Share of successes", successes / trials.clip(1), found.assignment.labels)
    return account.Account(
        summary,
        [picture],
        lambda: [_iterations(options, found), _search(options, found)],
        notes,
        methods,
        lambda: fields,
    )


def _iterations(options: ClusterOptions, found: BinomialResult) -> Section:
    history, clusters = found.history, found.chosen.clusters
    numbers, steps = range(1, clusters + 1), np.arange(len(history))
    rates, weights = history[:, 1 + clusters :], history[:, 1 : 1 + clusters]
    learned = options.mixing_weights == "learn"
    header = ["Iteration", *(f"Rate {k}" for k in numbers), *(f"Weight {k}" for k in numbers if learned)]
    shown = np.hstack([rates, weights, history[:, :1]] if learned else [rates, history[:, :1]])
    rows: list[tuple[Cell, ...]] = [
        (step, *(f"{value:.6f}" for value in row)) for step, row in enumerate(shown.tolist())
    ]
    blocks: list[Block] = [
        "Each iteration shares every row among the clusters by its probability under the present rates, and "
        "then sets each rate to the cluster's share of successes over its share of trials. Iteration 0 is "
        "the start. The log-likelihood includes the binomial coefficients.",
        Plot(
            "rates", "The success rates at each iteration.",
            lambda: [Line(steps, rates[:, k - 1], f"Cluster {k}", k - 1) for k in numbers],
            "Iteration", "Success rate", height=3,
        ),
        Table([*header, "Log-likelihood"], rows, limit=1001),
    ]  # fmt: skip
    return Section("The iterations", blocks)


def _search(options: ClusterOptions, found: BinomialResult) -> Section:
    name = options.criterion.upper()
    rows = [
        (c.clusters, f"{c.loglik:.4f}", c.parameters, f"{c.criterion(options.criterion):.4f}")
        for c in found.candidates
    ]
    table = Table(("Clusters", "Log-likelihood", "Parameters", name), rows, f"A larger {name} is better.")
    return Section("The number of clusters", [*criterion_plot(found, options.criterion, "larger"), table])
