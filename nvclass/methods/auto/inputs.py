"""Columns as the members see them. Nothing here looks at the classes or the response."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods import trees
from nvclass.methods.auto.curves import with_spectral_step

# A 0/1 column keeps this step however rare its ones are. Standardised, a rare level would swamp distances.
TWO_VALUED_STEP = 1.5
TAIL_START = 3  # Median deviations, or about two standard deviations of a normal column.


@dataclass(frozen=True)
class Inputs:
    plain: Array  # Only shifted and scaled.
    robust: Array  # With long tails pulled in, and standardised.

    @classmethod
    def of(cls, view: Arrays, x: Array) -> "Inputs":
        plain = trees.rescaled(view, completed(view, x)[:, view["columns"]])
        return cls(plain, (np.arcsinh(plain / TAIL_START) - view["mean"]) / view["deviation"])

    def rows(self, rows: Array) -> "Inputs":
        return Inputs(self.plain[rows], self.robust[rows])


def completed(view: Arrays, x: Array) -> Array:
    """Gaps filled, any spectral step taken, and the gaps' own columns appended."""
    gaps = np.isnan(x)
    return np.hstack([with_spectral_step(view, np.where(gaps, view["fill"], x)), gaps[:, view["gappy"]]])


def fit_scales(view: Arrays, x: Array) -> Arrays:
    """`view` with all else that `Inputs.of` needs. Constant columns are left out."""
    x = completed(view, x)
    scale = trees.robust_scale(x)
    z = np.arcsinh(trees.rescaled(scale, x) / TAIL_START)
    low, high = z.min(axis=0), z.max(axis=0)
    two_valued = ((z == low) | (z == high)).all(axis=0)
    scale["mean"] = z.mean(axis=0)
    scale["deviation"] = np.where(two_valued, (high - low) / TWO_VALUED_STEP, z.std(axis=0))
    columns = np.flatnonzero(high > low)
    return view | {name: values[columns] for name, values in scale.items()} | {"columns": columns}
