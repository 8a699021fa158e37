"""The search over covariance models and numbers of clusters.

Every model gets a few iterations from each start and goes on from the most promising. The leaders are then
restarted from their neighbours' solutions, and run to the full tolerance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nvclass import progress
from nvclass.clustering.fitting import Fit, TiledRows, prior_scale, variance_floor
from nvclass.clustering.gaussians import free_parameters
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.request import models_for
from nvclass.clustering.starts import Starts, distinct, removals, splits
from nvclass.data import Array
from nvclass.execution.executor import Executor

TOLERANCE = 1e-8
TABLE_TOLERANCE = 1e-5  # For each column. It ranks the models; those near the top go on to TOLERANCE.
SAMPLE_ROWS = 2000  # Starts are compared on this many rows.
TRIAL_ITERATIONS = 4
RANDOM_STARTS = 4
LEADERS = 4
CLOSE = 10.0  # In BIC.

Cell = tuple[str, int]


@dataclass(frozen=True)
class Search:
    """Any first part of the rows must be a fair sample. Unless `thorough`, only trees give starts."""

    table: TiledRows
    sample: TiledRows
    models: tuple[str, ...]
    options: ClusterOptions
    thorough: bool = True

    @classmethod
    def over(
        cls, x: Array, options: ClusterOptions, thorough: bool = True,
        floor: Array | None = None, prior: Array | None = None,
    ) -> "Search":  # fmt: skip
        """The variance floor, and the prior if one is asked for, come from `x` unless they are given."""
        prior = prior_scale(x) if prior is None and options.regularize else prior
        settings = variance_floor(x) if floor is None else floor, options.mixing_weights == "equal", prior
        table = TiledRows(x, *settings)
        size = max(SAMPLE_ROWS, 50 * x.shape[1])
        sample = table if len(x) <= 1.5 * size else TiledRows(x[:size], *settings)
        return cls(table, sample, models_for(options.covariance, x.shape[1]), options, thorough)

    @property
    def tolerance(self) -> float:
        return TOLERANCE if self.options.tolerance is None else self.options.tolerance

    @property
    def rough(self) -> float:
        return max(self.tolerance, TABLE_TOLERANCE * self.table.x.shape[1])

    def parameters(self, fit: Fit) -> int:
        return free_parameters(fit.model, fit.clusters, self.table.x.shape[1], self.table.equal_weights)

    def merit(self, fit: Fit) -> float:
        """BIC or AIC with mclust's sign: larger is better."""
        price = math.log(self.table.rows) if self.options.criterion == "bic" else 2
        return 2 * fit.loglik - price * self.parameters(fit)

    def ranked(self, fits: Sequence[Fit]) -> list[Fit]:
        """Best first. Models that coincide, as most do for one cluster, keep their order."""
        return sorted((fit for fit in fits if fit.valid), key=lambda fit: -round(self.merit(fit), 6))

    def run(self, counts: Sequence[int], seed: int, executor: Executor) -> list[Fit]:
        """The fits that did not collapse, best first."""
        starts = Starts(self.sample.x, seed) if max(counts) > 1 else None
        columns = executor.map(_fit_models, (self, starts), counts[::-1], "Fitting mixtures")
        cells = {(fit.model, fit.clusters): fit for column in columns[::-1] for fit in column}
        for _ in range(2 if self.thorough else 0):
            best = max(map(self.merit, cells.values()), default=0)
            improved = executor.map(_restart, self, self._restarts(cells), "Improving the best mixtures")
            cells |= {(fit.model, fit.clusters): fit for fit in improved}
            if all(self.merit(fit) < best + 1 for fit in improved):
                break
        return self._finish([*cells.values()], executor)

    def from_labels(self, labels: Array, executor: Executor) -> list[Fit]:
        shares = self.table.tiled(labels[:, None] == np.unique(labels[labels >= 0]))
        models = [model for model in self.models if self.table.allows(model, shares.shape[1])]
        return self.ranked(executor.map(_from_shares, (self, shares), models, "Fitting mixtures"))

    def best_of(
        self, model: str, starts: Sequence[Array], keep: int = 1, rival: Fit | None = None
    ) -> Fit | None:
        """The best fit to the sample from the `keep` most promising starts, or `rival` if none beats it."""
        cycles, rough = self.options.max_cycles, self.rough
        trials = [
            self.sample.start(model, shares, min(TRIAL_ITERATIONS, cycles), 10 * rough) for shares in starts
        ]
        finished = [rival] if rival and rival.valid else []
        keep += len(finished)
        for trial in sorted(trials, key=lambda fit: -round(fit.loglik, 6)):
            if len(finished) < keep and (fit := self.sample.resume(trial, cycles, rough)).valid:
                finished.append(fit)
        return max(finished, key=lambda fit: round(fit.loglik, 6), default=None)

    def on_all_rows(self, fit: Fit) -> Fit:
        if self.sample is self.table:
            return fit
        return self.table.resume(replace(fit, iterations=0), self.options.max_cycles, self.rough)

    def _restarts(self, cells: dict[Cell, Fit]) -> list[tuple[Fit, list[Array]]]:
        """For the leading models near the best number of clusters, partitions made from their neighbours."""
        ranked, x = self.ranked([*cells.values()]), self.sample.x
        blocks = []
        for clusters in range(max(ranked[0].clusters - 1, 2), ranked[0].clusters + 2) if ranked else ():
            fewer, same, more = (
                [fit for fit in ranked if fit.clusters == clusters + step] for step in (-1, 0, 1)
            )
            partitions = [fit.mixture.log_joint(x).argmax(axis=1) for fit in same[:LEADERS]]
            partitions += splits(x, fewer[0].mixture) if fewer else []
            partitions += removals(x, more[0].mixture) if more else []
            leading = {fit.model for fit in ranked[:2] + same[: LEADERS - 1]}
            partitions = distinct(partitions)
            blocks += [(fit, partitions) for fit in same if fit.model in leading]
        return blocks

    def _finish(self, fits: list[Fit], executor: Executor) -> list[Fit]:
        """Run the leaders to the full tolerance. One may yet collapse, and then the next take its place."""
        done: list[Fit] = []
        waiting = self.ranked(fits)
        while waiting:
            top = max(map(self.merit, [waiting[0], *self.ranked(done)[:1]]))
            close = sum(self.merit(fit) >= top - (CLOSE if self.thorough else 0) for fit in waiting)
            if not close:
                break
            done += executor.map(_converge, self, waiting[:close], "Finishing the best mixtures")
            waiting = waiting[close:]
        order = {(fit.model, fit.clusters): place for place, fit in enumerate(fits)}
        return self.ranked(sorted(done + waiting, key=lambda fit: order[fit.model, fit.clusters]))


def _fit_models(shared: tuple[Search, Starts | None], clusters: int) -> list[Fit]:
    search, starts = shared
    if clusters == 1 or starts is None:
        return _one_cluster(search)
    partitions = starts.partitions(clusters, RANDOM_STARTS if search.thorough else 0)
    shares = [search.sample.partition(labels, clusters) for labels in partitions]
    fits: list[Fit] = []
    for done, model in enumerate(search.models):
        progress.pulse(done / len(search.models))
        if not search.table.allows(model, clusters):
            continue
        # The best of the simpler models is often the best start for this one.
        earlier = [search.sample.shares(fit) for fit in search.ranked(fits)[:1] if search.thorough]
        if fit := search.best_of(model, shares + earlier):
            fits.append(search.on_all_rows(fit))
    return fits


def _one_cluster(search: Search) -> list[Fit]:
    """Equal and variable mean the same here, which leaves three different models."""
    everything = search.table.partition(np.zeros(search.table.rows, int), 1)
    alike = {model: model.replace("V", "E") for model in search.models if search.table.allows(model, 1)}
    fits = {name: search.table.start(name, everything, 1, 1e-13) for name in set(alike.values())}
    return [replace(fits[name], model=model) for model, name in alike.items()]


def _restart(search: Search, block: tuple[Fit, list[Array]]) -> Fit:
    fit, partitions = block
    found = search.best_of(fit.model, [search.sample.partition(p, fit.clusters) for p in partitions], keep=2)
    found = search.on_all_rows(found) if found else fit
    return found if found.loglik > fit.loglik + 1e-6 else fit


def _converge(search: Search, fit: Fit) -> Fit:
    return search.table.resume(fit, search.options.max_cycles, search.tolerance) if fit.clusters > 1 else fit


def _from_shares(shared: tuple[Search, Array], model: str) -> Fit:
    search, shares = shared
    return search.table.start(model, shares, search.options.max_cycles, search.tolerance)
