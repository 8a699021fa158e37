"""Training rows as the members see them, with the statistics that several members share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nvclass.data import Array
from nvclass.methods.auto.inputs import Inputs

MOST_COLUMNS = 500
MOST_CONTRASTS = 6
PAIR_ROWS = 4000


@dataclass(frozen=True)
class Sample:
    inputs: Inputs
    y: Array  # Positions in `present`, or the standardised response.
    present: Array  # The numbers of the classes that occur. A response is output 0.
    classes: int  # 0 for a response.

    @classmethod
    def of(cls, inputs: Inputs, y: Array, classify: bool) -> "Sample":
        if not classify:
            return cls(inputs, y, np.zeros(1, int), 0)
        counts = np.bincount(y)
        present = np.flatnonzero(counts)
        return cls(inputs, np.searchsorted(present, y), present, len(present))

    @cached_property
    def targets(self) -> Array:
        """(rows, outputs): 0 or 1 for each class, or the response."""
        return (self.y[:, None] == np.arange(self.classes)) * 1.0 if self.classes else self.y[:, None]

    @cached_property
    def average(self) -> Array:
        """The class shares, or the mean response."""
        return self.targets.mean(axis=0)

    @cached_property
    def centred(self) -> Array:
        return self.targets - self.average

    @cached_property
    def base(self) -> Array:
        """The score of each output before any evidence."""
        return np.log(self.average) if self.classes else self.average

    @cached_property
    def contrasts(self) -> Array:
        """A few mixtures of the targets, which stand for all of them in judging the columns."""
        if self.classes <= MOST_CONTRASTS:
            return self.centred[:, 1:] if self.classes == 2 else self.centred
        return self.centred @ np.random.default_rng(0).normal(size=(self.classes, MOST_CONTRASTS))

    @cached_property
    def relevance(self) -> Array:
        """The share of the targets' variance that each column explains beyond chance, alone or in a pair."""
        z = self.inputs.robust - self.inputs.robust.mean(axis=0)
        rows, squares = len(z), np.einsum("ij,ij->j", z, z) + 1e-9
        explained = np.square(self.centred.T @ z).sum(axis=0) / squares / np.square(self.centred).sum()
        relevance = np.maximum(explained - 1 / rows, 0)
        best = np.argsort(-explained, kind="stable")[:MOST_COLUMNS]
        step = -(-rows // PAIR_ROWS)
        relevance[best] += _paired(z[::step, best], self.contrasts[::step])
        return relevance

    @cached_property
    def emphasis(self) -> Array:
        """Relevance with a mean of 1, of which a third is shared equally, since it may miss a column."""
        return (2 * self.relevance / mean + 1) / 3 if (mean := self.relevance.mean()) else self.relevance + 1

    def best_columns(self, most: int = MOST_COLUMNS) -> Array:
        width = self.inputs.robust.shape[1]
        return np.arange(width) if width <= most else np.argsort(-self.relevance, kind="stable")[:most]

    def class_means(self, x: Array) -> Array:
        return self.targets.T @ x / (len(x) * self.average[:, None])


def learnable(x: Array, y: Array) -> bool:
    return bool((y != y[0]).any() and (x != x[0]).any())


def _paired(z: Array, contrasts: Array) -> Array:
    """Each column's most telling product with another or itself, less the most that chance would give."""
    z, contrasts = z.astype(np.float32), contrasts.astype(np.float32)
    squares, best = z * z, np.zeros(z.shape[1])
    for target in contrasts.T:
        variances = (squares.T * target**2) @ squares + 1e-9
        best = np.maximum(best, (np.square((z.T * target) @ z) / variances).max(axis=0))
    return np.maximum(best - 2 * np.log(z.shape[1] ** 2 * contrasts.shape[1]) - 2, 0) / len(z)


def principal_axes(x: Array) -> tuple[Array, Array]:
    """Sums of squares in rising order and their unit axes as columns, without those that are zero."""
    wide = x.shape[1] > len(x)
    squares, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    kept = squares > 1e-13 * squares[-1]
    squares, axes = squares[kept], axes[:, kept]
    return squares, x.T @ axes / np.sqrt(squares) if wide else axes


def softened(log_odds: Array, knee: float) -> Array:
    """Gaps below the best class grow logarithmically past `knee`, so one wild row cannot set a weight."""
    return -np.log1p((log_odds.max(axis=-1, keepdims=True) - log_odds) / knee)
