"""Neighbouring columns that form a curve, such as a spectrum, and the steps that may help to read it."""

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.prepare.spectra import STEPS, apply_spectral

FEWEST_COLUMNS = 20
CLOSE = 0.9  # The correlation of neighbours on a curve.
CLOSE_SHARE = 1 / 3  # The rest may be a baseline of noise.
LARGEST = 1e100  # Its square is finite.


def find_curve(x: Array, numeric: Array) -> Array | None:
    """The columns from the first pair of close neighbours to the last, if enough between them are close."""
    columns = np.flatnonzero(numeric)
    if len(columns) < FEWEST_COLUMNS:
        return None
    z = x[:, columns].clip(-LARGEST, LARGEST)
    z -= z.mean(axis=0)
    sizes = np.linalg.norm(z, axis=0)
    close = np.flatnonzero((z[:, :-1] * z[:, 1:]).sum(axis=0) > CLOSE * sizes[:-1] * sizes[1:])
    if len(close) < FEWEST_COLUMNS - 1 or len(close) < CLOSE_SHARE * (close[-1] - close[0]):
        return None
    return columns[close[0] : close[-1] + 2]


def with_spectral_step(view: Arrays, x: Array) -> Array:
    """Overwrites `x`."""
    if "curve" in view:
        curve = x[:, view["curve"]].clip(-LARGEST, LARGEST)
        x[:, view["curve"]] = apply_spectral(STEPS[int(view["step"])], curve)
    return x
