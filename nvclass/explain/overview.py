"""What do the samples look like? Descriptions of the table itself, which make no claim about new rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.prepare.preparation import Preparation, fit_preparation
from nvclass.prepare.selection import class_means

MOST_ROWS = 2000
LEADING = 4
LEAST_CURVE = 20  # Columns.


@dataclass(frozen=True)
class Leading:
    """A numeric feature on which the classes differ most."""

    column: int
    explained: float  # The share of its variance that lies between the classes.
    quartiles: Array  # (classes, 3).


@dataclass(frozen=True)
class Overview:
    data: Dataset
    rows: Array  # Evenly spaced ones stand for a large table.
    y: Array

    @classmethod
    def of(cls, data: Dataset) -> "Overview":
        assert data.labels
        rows = np.argsort(data.labels.codes, kind="stable")[:: 1 + (len(data.x) - 1) // MOST_ROWS]
        return cls(data, rows, data.labels.codes[rows].astype(int))

    @property
    def numeric(self) -> list[int]:
        return [column for column, feature in enumerate(self.data.features) if feature.levels is None]

    @cached_property
    def _preparation(self) -> Preparation:
        return fit_preparation(self.data.x[self.rows], self.data.features)

    def _standardised(self, rows: Array) -> Array:
        return self._preparation.apply(self.data.x[rows])

    @cached_property
    def _numbers(self) -> Array:
        """The standardised numeric columns."""
        return self._standardised(self.rows)[:, self._preparation.level < 0]

    def leading(self) -> list[Leading]:
        z, classes, found = self._numbers, len(self.data.layout.classes), []
        explained = np.bincount(self.y, minlength=classes) @ class_means(z, self.y, classes) ** 2 / len(z)
        for place in np.argsort(-explained.round(12), kind="stable")[:LEADING].tolist():
            column = self.numeric[place]
            values = self.data.x[:, column]
            labels = np.where(np.isnan(values), -1, self.data.labels.codes if self.data.labels else -1)
            quartiles = np.array([_quartiles(values[labels == label]) for label in range(classes)])
            found.append(Leading(column, float(explained[place]), quartiles))
        return found

    def components(self, rows: Array) -> Array:
        """These rows' scores on the first two principal components."""
        z = self._standardised(self.rows)
        centre = z.mean(axis=0)
        z -= centre
        wide = z.shape[1] > len(z)
        axes = np.linalg.eigh(z @ z.T if wide else z.T @ z)[1]
        axes = z.T @ axes[:, :-3:-1] if wide else axes[:, :-3:-1]
        axes = axes / np.linalg.norm(axes, axis=0).clip(1e-300)
        return (self._standardised(rows) - centre) @ axes

    def is_spectrum(self) -> bool:
        """Whether neighbouring columns move together, as along a curve."""
        if len(self.numeric) < LEAST_CURVE:
            return False
        z = self._numbers
        return bool(np.median((z[:, 1:] * z[:, :-1]).mean(axis=0)) > 0.9)

    def mean_curves(self) -> tuple[Array, Array]:
        """(classes, numeric columns): the means and the deviations."""
        x, classes = self.data.x[self.rows][:, self.numeric], len(self.data.layout.classes)
        present = class_means(~np.isnan(x) * 1.0, self.y, classes)
        present[present == 0] = np.nan
        means = class_means(np.nan_to_num(x), self.y, classes) / present
        return means, np.sqrt(class_means(np.nan_to_num((x - means[self.y]) ** 2), self.y, classes) / present)


def _quartiles(values: Array) -> Array:
    if not len(values):
        return np.full(3, np.nan)
    return np.interp(np.array([0.25, 0.5, 0.75]) * (len(values) - 1), np.arange(len(values)), np.sort(values))
