"""Fitted clusterings, which assign rows with NumPy alone."""

from dataclasses import dataclass

import numpy as np

from nvclass.clustering.gaussians import Gaussians, posterior
from nvclass.clustering.inputs import Inputs
from nvclass.clustering.summaries import Summaries
from nvclass.data import Array, Arrays, Dataset
from nvclass.errors import InputError

OUTLIER = -1


@dataclass(frozen=True)
class Assignment:
    labels: Array  # From 0, or OUTLIER. Users see them from 1.
    probability: Array | None = None  # (rows, clusters), for mixtures.
    log_density: Array | None = None  # For Gaussian mixtures, in the file's units.
    distance: Array | None = None  # For two-step.

    @property
    def uncertainty(self) -> Array | None:
        return None if self.probability is None else 1 - self.probability.max(axis=1)

    def sizes(self, clusters: int) -> Array:
        return np.bincount(self.labels + 1, minlength=clusters + 1)[1:]

    def without(self, rows: Array) -> "Assignment":
        """With no cluster and no figures for the rows of this mask."""
        figures = (self.probability, self.log_density, self.distance)
        blanked = [None if f is None else np.where(rows, np.nan, f.T).T for f in figures]
        return Assignment(np.where(rows, OUTLIER, self.labels), *blanked)


@dataclass(frozen=True)
class MixtureModel:
    inputs: Inputs
    mixture: Gaussians
    method = "mixture"

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "MixtureModel":
        return cls(Inputs.from_arrays(arrays), Gaussians.from_arrays(arrays))

    def arrays(self) -> Arrays:
        return self.inputs.arrays() | self.mixture.arrays()

    @property
    def clusters(self) -> int:
        return len(self.mixture.weights)

    @property
    def columns(self) -> Array:
        """Of the table, that take part."""
        return self.inputs.columns

    @property
    def means(self) -> Array:
        """In the file's units."""
        return self.inputs.restore(self.mixture.means)

    @property
    def covariances(self) -> Array:
        """In the file's units, or of the components."""
        spread = self.inputs.units
        with np.errstate(over="ignore"):
            return self.mixture.covariances * spread * spread[:, None]

    @property
    def log_unit(self) -> float:
        """What a row's log density loses on the way back to the file's units."""
        return float(np.log(self.inputs.units).sum())

    def assign(self, data: Dataset) -> Assignment:
        probability, log_density = posterior(self.mixture.log_joint(self.inputs.apply(data.x)))
        return Assignment(probability.argmax(axis=1), probability, log_density - self.log_unit)


@dataclass(frozen=True)
class Categories:
    """The categorical columns, with their levels numbered through all of them in turn."""

    columns: Array
    level_counts: Array
    commonest: Array  # Stands in for a missing level.

    def apply(self, x: Array) -> Array:
        codes = x[:, self.columns]
        first = np.cumsum(self.level_counts) - self.level_counts
        return np.where(np.isnan(codes), self.commonest, codes).astype(np.int64) + first


@dataclass(frozen=True)
class TwoStepModel:
    inputs: Inputs
    categories: Categories
    summaries: Summaries
    outlier_distance: float  # A row at this distance from every cluster is an outlier.
    method = "twostep"

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "TwoStepModel":
        inputs, categories = Inputs.from_arrays(arrays), Categories(*arrays["categories"])
        summaries = Summaries.from_arrays(arrays, inputs.width, len(categories.columns))
        return cls(inputs, categories, summaries, float(arrays["outlier_distance"]))

    def arrays(self) -> Arrays:
        categories = np.array([*vars(self.categories).values()], np.int64)
        own = {
            "categories": categories,
            "sums": self.summaries.sums,
            "outlier_distance": np.array(self.outlier_distance),
        }
        return self.inputs.arrays() | own

    @property
    def clusters(self) -> int:
        return len(self.summaries.sums)

    @property
    def columns(self) -> Array:
        return np.union1d(self.inputs.columns, self.categories.columns)

    def assign(self, data: Dataset) -> Assignment:
        labels, distance = self.summaries.nearest(self.inputs.apply(data.x), self.categories.apply(data.x))
        return Assignment(np.where(distance >= self.outlier_distance, OUTLIER, labels), distance=distance)


@dataclass(frozen=True)
class Counts:
    """Where a table keeps its successes, and its trials unless they are one number."""

    column: int
    trials_column: int = -1
    trials: int = 0

    def apply(self, data: Dataset) -> Array:
        """(rows, 2): successes and trials."""
        successes = data.x[:, self.column]
        trials = (
            data.x[:, self.trials_column] if self.trials_column >= 0 else np.full(len(data.x), self.trials)
        )
        counts = np.column_stack([successes, trials])
        whole = (counts == np.floor(counts)).all(axis=1) & (trials <= 1e9)
        if (bad := np.flatnonzero(~(whole & (successes >= 0) & (successes <= trials)))).size:
            row, name = data.row_name(bad[0]), data.features[self.column].name
            if np.isnan(counts[bad[0]]).any():
                raise InputError(
                    f"Row {row} has no count.", "Fill it in, or set Missing=drop.", data.source.name
                )
            cause = f"Row {row} has {name} = {successes[bad[0]]:g} of {trials[bad[0]]:g} trials."
            remedy = "A count is a whole number from 0 to Trials; correct one or the other."
            raise InputError(cause, remedy, data.source.name)
        return counts


@dataclass(frozen=True)
class BinomialModel:
    counts: Counts
    weights: Array
    rates: Array
    method = "binomial"
    inputs = None

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "BinomialModel":
        weights, rates = arrays["weights"], arrays["rates"]
        if not (
            rates.ndim == 1 and weights.shape == rates.shape and np.all(rates * (1 - rates) * weights > 0)
        ):
            raise ValueError("The mixture's parameters are out of range.")
        return cls(Counts(*arrays["counts"].tolist()), weights, rates)

    def arrays(self) -> Arrays:
        return {
            "counts": np.array([*vars(self.counts).values()]),
            "weights": self.weights,
            "rates": self.rates,
        }

    @property
    def clusters(self) -> int:
        return len(self.weights)

    @property
    def columns(self) -> Array:
        return np.array([column for column in (self.counts.column, self.counts.trials_column) if column >= 0])

    def assign(self, data: Dataset) -> Assignment:
        successes, trials = self.counts.apply(data).T[:, :, None]
        evidence = successes * np.log(self.rates) + (trials - successes) * np.log1p(-self.rates)
        probability, _ = posterior(np.log(self.weights) + evidence)
        return Assignment(probability.argmax(axis=1), probability)


ClusterModel = MixtureModel | TwoStepModel | BinomialModel
MODEL_TYPES: dict[str, type[ClusterModel]] = {
    "mixture": MixtureModel,
    "twostep": TwoStepModel,
    "binomial": BinomialModel,
}
