"""The numeric columns of a table, as a clustering method sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nvclass.clustering.options import MOST_COMPONENTS, WIDE, ClusterOptions
from nvclass.clustering.separation import dithered
from nvclass.data import Array, Arrays, Feature, part_of, prefixed
from nvclass.prepare.options import PrepareOptions
from nvclass.prepare.preparation import FARTHEST, Preparation, fit_preparation
from nvclass.prepare.scaling import mean_and_deviation, varying

ROWS_A_COMPONENT = 8
COMPONENT_ROWS = 1500  # With more columns than this, the components come from this many rows.


@dataclass(frozen=True)
class Inputs:
    """Prepared values are (value - centre) / spread, after imputing and any transform.

    With `loadings`, the method sees only their leading principal components.
    """

    columns: Array  # Of the table.
    preparation: Preparation
    loadings: Array | None = None  # (columns, components)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Inputs":
        return cls(
            arrays["columns"], Preparation.from_arrays(part_of(arrays, "prepare_")), arrays.get("loadings")
        )

    def arrays(self) -> Arrays:
        own = {"columns": self.columns} | ({} if self.loadings is None else {"loadings": self.loadings})
        return own | prefixed("prepare_", self.preparation.arrays())

    @property
    def width(self) -> int:
        return len(self.columns) if self.loadings is None else self.loadings.shape[1]

    @property
    def units(self) -> Array:
        """The size of each input's unit, in the file's units. A component has only its own."""
        return self.preparation.spread if self.loadings is None else np.ones(self.width)

    def apply(self, x: Array) -> Array:
        return self._project(self._prepare(x))

    def dithered(self, x: Array, rng: np.random.Generator) -> Array:
        return self._project(dithered(self._prepare(x), np.isnan(x)[:, self.columns], rng))

    def _prepare(self, x: Array) -> Array:
        return self.preparation.apply(x if len(self.columns) == x.shape[1] else x[:, self.columns])

    def _project(self, z: Array) -> Array:
        return z if self.loadings is None else z @ self.loadings

    def in_units(self, values: Array, places: list[int]) -> Array:
        """Some of the inputs, in the file's units unless they are components."""
        if self.loadings is not None:
            return values
        return values * self.preparation.spread[places] + self.preparation.centre[places]

    def restore(self, z: Array) -> Array:
        """From inputs back to the columns."""
        if self.loadings is not None:
            z = z @ np.linalg.pinv(self.loadings)
        return z * self.preparation.spread + self.preparation.centre


def informative(x: Array) -> Array:
    """Which columns hold more than one value."""
    return varying(np.fmin.reduce(x, axis=0), np.fmax.reduce(x, axis=0))


def numeric_columns(x: Array, features: Sequence[Feature]) -> Array:
    """Those that vary."""
    return np.flatnonzero(informative(x) & [feature.levels is None for feature in features])


def component_count(asked: int | str, rows: int, columns: int) -> int:
    """0 if the columns are to be used as they are."""
    if isinstance(asked, int):
        return min(asked, columns, rows - 1)
    if asked == "none" or columns <= WIDE:
        return 0
    return min(max(rows // ROWS_A_COMPONENT, 2), MOST_COMPONENTS, rows - 1)


def fit_inputs(
    x: Array, features: Sequence[Feature], scaling: bool | str, settings: ClusterOptions
) -> Inputs:
    """Any first part of the rows must be a fair sample."""
    columns = numeric_columns(x, features)
    numbers = x if len(columns) == x.shape[1] else x[:, columns]
    options = PrepareOptions(scaling=scaling, transform=settings.transform)
    preparation = fit_preparation(numbers, [features[column] for column in columns.tolist()], options)
    if not scaling and len(columns):
        # A shift and one common unit change no model, and they keep the arithmetic in range.
        mean, deviation = mean_and_deviation(preparation.apply(numbers))
        ones = np.ones(len(columns))
        preparation = replace(preparation, centre=mean, spread=deviation.max() * ones, bound=FARTHEST * ones)
    if not (count := component_count(settings.components, len(x), len(columns))):
        return Inputs(columns, preparation)
    sample = numbers if len(columns) <= COMPONENT_ROWS else numbers[:COMPONENT_ROWS]
    return Inputs(columns, preparation, _loadings(preparation.apply(sample), count))


def _loadings(z: Array, count: int) -> Array:
    """Of the leading principal components, in one unit that makes their average variance 1."""
    z -= z.mean(axis=0)
    wide = z.shape[1] > len(z)
    squares, vectors = np.linalg.eigh(z @ z.T if wide else z.T @ z)
    kept = np.flatnonzero(squares > 1e-10 * squares[-1])[::-1][:count]
    axes = z.T @ vectors[:, kept] / np.sqrt(squares[kept]) if wide else vectors[:, kept]
    signs = np.sign(axes[np.abs(axes).round(9).argmax(axis=0), np.arange(len(kept))])
    return axes * signs / np.sqrt(squares[kept].mean() / len(z))
