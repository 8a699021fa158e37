"""A regression in use: the model, with its intervals and the limits of its training data."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Arrays, Coded, Dataset
from nvclass.engine.model import Model
from nvclass.engine.prediction_intervals import Intervals
from nvclass.engine.ranges import reasons
from nvclass.engine.regression_scores import Score, score
from nvclass.methods.contract import Estimates


@dataclass(frozen=True)
class Predictions:
    values: Array  # NaN where there is a `reason`.
    bounds: Arrays  # The ends of each kind of interval.
    outside: Array  # (rows, features): a column that the model uses is beyond its training range.
    remote: Array  # The method finds the row further out than any training row.
    imputed: Array  # A column that the model uses was empty, or held an unknown category.
    reason: Coded  # Why a row has no prediction.
    extras: Arrays

    @property
    def answered(self) -> Array:
        return ~np.isnan(self.values)

    @property
    def extrapolated(self) -> Array:
        return self.outside.any(axis=1) | self.remote

    def score(self, data: Dataset, shared: Array) -> Score | None:
        """On the rows with a true value, but for those `shared` with the training table."""
        if data.response is None:
            return None
        errors = data.response - self.values
        if not (scored := np.isfinite(errors) & ~shared).any():
            return None
        true, groups = data.response[scored], data.groups.codes[scored] if data.groups else None
        return score(errors[None, scored], true[None] - true.mean(), groups)


@dataclass(frozen=True)
class TrackRecord:
    """What the training run measured, so that it can be said wherever the model is used."""

    cv_rmse: float | None
    level_rmse: float | None
    cv_interval: tuple[float, float] | None = None
    baseline_rmse: float | None = None
    better_than_guessing: bool | None = None


@dataclass(frozen=True)
class Predictor:
    model: Model
    intervals: Intervals
    limits: Array  # As `extrapolation_limits` gives them.
    record: TrackRecord

    def predict(self, data: Dataset, estimates: Estimates | None = None) -> Predictions:
        """`estimates` are the model's own for these rows, if they are at hand."""
        x, estimates = data.x, estimates or self.model.answer(data.x)
        extras, unusable = estimates.extras, estimates.extras["unusable"]
        values = np.where(np.isfinite(estimates.value) & (unusable[:, 0] == 0), estimates.value, np.nan)
        with np.errstate(invalid="ignore", over="ignore"):
            bounds = self.intervals.around(Estimates(values, extras))
        return Predictions(
            values,
            {name: np.where(np.isfinite(bound), bound, np.nan) for name, bound in bounds.items()},
            outside=(x < self.limits[0]) | (x > self.limits[1]),
            remote=extras.get("remote", np.zeros(len(x), bool)),
            imputed=np.isnan(x) @ ~np.isnan(self.limits[0]),
            reason=reasons(unusable, data.features),
            extras=extras,
        )
