"""Intervals around predictions, as wide as the held-out errors show that they must be."""

import math
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.engine.regression_scores import effective_rows
from nvclass.methods.contract import Estimates
from nvclass.prepare.scaling import rms


@dataclass(frozen=True)
class Intervals:
    """A row's half-width is `widening` times its scale.

    The scale is 1 unless it is `shaped` by the method's `spread`. Where the method also gives `freedom`,
    the spread is a standard error, and the scale is the half-width of Student's textbook interval.
    """

    coverage: float
    widening: float
    shaped: bool
    rows: int
    textbook_coverage: float | None = None  # The share of held-out rows inside their textbook intervals.
    own_mean: bool = True  # Whether the method's own interval for the mean response holds.

    @classmethod
    def measure(cls, errors: Array, extras: Arrays, member: Array, coverage: float) -> "Intervals":
        """From held-out errors, (repeats, rows), with their extras and each row's group number."""
        shaped, textbook, rows = "spread" in extras, "freedom" in extras, errors.shape[1]
        scale = _scale(extras, coverage).reshape(errors.shape) if shaped else np.ones(errors.shape)
        tested = np.isfinite(errors) & np.isfinite(scale) & (scale > 0)
        if not tested.any():  # An exact fit.
            return cls(coverage, 1.0, shaped, rows)
        ratios = errors[tested] / scale[tested]
        first = tested.argmax(axis=0)[tested.any(axis=0)], np.flatnonzero(tested.any(axis=0))
        evidence = effective_rows(errors[first] / scale[first], member[first[1]])
        widening = _quantile(np.abs(ratios), evidence, coverage)
        if not textbook:
            return cls(coverage, widening, shaped, rows)
        return cls(coverage, max(widening, 1.0), shaped, rows, float(np.mean(np.abs(ratios) <= 1)))

    @property
    def too_narrow(self) -> bool:
        """The textbook intervals held fewer held-out rows than chance can explain."""
        chance = 2 * math.sqrt(self.coverage * (1 - self.coverage) / self.rows)
        held = self.textbook_coverage
        return held is not None and held < self.coverage - max(chance, 0.02)

    def around(self, estimates: Estimates) -> Arrays:
        """The result columns. Without a textbook interval, the held-out one stands in for it."""
        value, extras = estimates.value, estimates.extras
        scale = _scale(extras, self.coverage) if self.shaped else np.ones(len(value))
        held_out = self.widening * scale
        plain = scale if self.shaped and "freedom" in extras else held_out
        # An interval for a new observation holds its mean more often still.
        mean, margin = value, held_out
        if self.own_mean and "mean" in extras:
            mean, margin = extras["mean"], _t(extras["mean_freedom"], self.coverage) * extras["mean_spread"]
        return {
            "lower": value - plain,
            "upper": value + plain,
            "cv_lower": value - held_out,
            "cv_upper": value + held_out,
            "mean_lower": np.minimum(mean - margin, value),
            "mean_upper": np.maximum(mean + margin, value),
        }


def _scale(extras: Arrays, coverage: float) -> Array:
    return extras["spread"] * (_t(extras["freedom"], coverage) if "freedom" in extras else 1)


def _t(freedom: Array, coverage: float) -> Array:
    from scipy.special import stdtrit

    distinct, place = np.unique(freedom, return_inverse=True)
    return stdtrit(distinct, (1 + coverage) / 2)[place]


def _quantile(sizes: Array, evidence: float, coverage: float) -> float:
    """Conformal prediction's rank. Where too few errors are known to reach it, they are taken as normal."""
    rank = math.ceil(round(len(sizes) * coverage * (1 + 1 / evidence), 9))
    if rank <= len(sizes):
        return float(np.partition(sizes, rank - 1)[rank - 1])
    return max(float(sizes.max()), float(_t(np.array([evidence]), coverage)[0]) * rms(sizes))
