"""A regression as it is saved, and its predictions for new rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nvclass.data import Array, Arrays, part_of, prefixed
from nvclass.methods.polynomial.equation import Polynomial
from nvclass.prepare.preparation import Preparation
from nvclass.regression.fit import Fit
from nvclass.regression.heldout import HeldOut

_PREPARATION = "prepare_"


@dataclass(frozen=True)
class Predictions:
    values: Array
    margin: Array  # Of the interval for a new observation.
    mean_margin: Array  # Of the interval for the mean response.
    outside: Array  # (rows, features): a column of the equation is beyond its training range.
    remote: Array  # The row has more leverage than any training row had.
    imputed: Array  # A column of the equation was empty, or held an unknown category.

    @property
    def extrapolated(self) -> Array:
        return self.outside.any(axis=1) | self.remote


@dataclass(frozen=True)
class Accuracy:
    """What the training run measured, so that it can be said wherever the model is used."""

    rows: int
    coverage: float
    widening: float
    cv_rmse: float | None
    cv_coverage: float | None
    level_rmse: float | None

    @property
    def too_narrow(self) -> bool:
        """The textbook intervals held fewer held-out rows than chance can explain."""
        chance = 2 * math.sqrt(self.coverage * (1 - self.coverage) / self.rows)
        return self.cv_coverage is not None and self.cv_coverage < self.coverage - max(chance, 0.02)


@dataclass(frozen=True)
class Model:
    preparation: Preparation
    polynomial: Polynomial
    ranges: Array  # (2, features): the least and greatest training values.
    most_leverage: float
    accuracy: Accuracy

    @classmethod
    def of(cls, fit: Fit, held_out: HeldOut, levels: HeldOut | None) -> "Model":
        ranges = np.array([np.fmin.reduce(fit.data.x), np.fmax.reduce(fit.data.x)])
        measured = (held_out.rmse, held_out.coverage, levels.rmse if levels else np.nan)
        accuracy = Accuracy(
            len(fit.y),
            fit.options.coverage,
            held_out.widening,
            *(value if np.isfinite(value) else None for value in measured),
        )
        most_leverage = float(fit.diagnostics.leverage.max())
        return cls(fit.preparation, fit.solution.polynomial, ranges, most_leverage, accuracy)

    def predict(self, x: Array) -> Predictions:
        polynomial, coverage = self.polynomial, self.accuracy.coverage
        values, leverage = polynomial.evaluate(self.preparation.apply(x))
        used = np.zeros(x.shape[1], bool)
        used[self.preparation.source[[term[0] for term in polynomial.basis.terms if len(term) == 1]]] = True
        leverage[~np.isfinite(leverage)] = np.nan
        return Predictions(
            np.where(np.isfinite(values), values, np.nan),
            polynomial.margin(1 + leverage, coverage),
            polynomial.margin(leverage, coverage),
            outside=used & ((x < self.ranges[0]) | (x > self.ranges[1])),
            remote=~(leverage <= self.most_leverage * (1 + 1e-6)),
            imputed=np.isnan(x[:, used]).sum(axis=1) > 0,
        )

    def header(self) -> dict[str, Any]:
        return {"accuracy": vars(self.accuracy), "most_leverage": self.most_leverage}

    def arrays(self) -> Arrays:
        preparation = prefixed(_PREPARATION, self.preparation.arrays())
        return preparation | self.polynomial.arrays() | {"ranges": self.ranges}

    @classmethod
    def load(cls, header: dict[str, Any], arrays: Arrays) -> "Model":
        preparation = Preparation.from_arrays(part_of(arrays, _PREPARATION))
        polynomial, accuracy = Polynomial.from_arrays(arrays), Accuracy(**header["accuracy"])
        return cls(preparation, polynomial, arrays["ranges"], float(header["most_leverage"]), accuracy)
