"""Logarithms and power transforms. None depends on a column's units."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.prepare.scaling import mean_and_deviation

POWER_LIMIT = 3.0
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Transform:
    """Box-Cox on the `positive` columns (power 0 is the logarithm), and Yeo-Johnson on the others."""

    columns: Array
    positive: Array
    origin: Array
    unit: Array
    floor: Array  # Stands in for a later value that has no logarithm.
    power: Array

    def apply(self, x: Array) -> Array:
        """In place."""
        x[:, self.columns] = _raise(*self._logs(x[:, self.columns]), self.power)
        return x

    def _logs(self, values: Array) -> tuple[Array, Array]:
        values = (np.where(self.positive & (values <= 0), self.floor, values) - self.origin) / self.unit
        logs = np.log(np.where(self.positive, values, 1 + np.abs(values)))
        return np.where(values < 0, -1.0, 1.0), logs


def _raise(signs: Array, logs: Array, power: Array) -> Array:
    power = np.where(signs > 0, power, 2 - power)
    raised = np.expm1(np.minimum(power * logs, 200)) / np.where(power == 0, 1, power)
    return signs * np.where(power == 0, logs, raised)


def fit_transform(kind: str, x: Array, numeric: Array) -> Transform:
    low = x.min(axis=0)
    columns = np.flatnonzero(numeric & (low < x.max(axis=0)) & ((low > 0) | (kind == "power")))
    values, positive, zeros = x[:, columns], low[columns] > 0, np.zeros(len(columns))
    if kind == "log":
        return Transform(columns, positive, zeros, zeros + 1, low[columns] / 2, zeros)
    median, deviation = np.median(values, axis=0), mean_and_deviation(values)[1]
    origin, unit = np.where(positive, 0, median), np.where(positive, median, deviation)
    transform = Transform(columns, positive, origin, unit, low[columns] / 2, zeros)
    transform.power[:] = _likeliest_power(*transform._logs(values))
    return transform


def _likeliest_power(signs: Array, logs: Array) -> Array:
    """Golden-section search on the normal profile likelihood, for all columns at once."""
    stretch = (signs * logs).mean(axis=0)

    def likelihood(power: Array) -> Array:
        return power * stretch - np.log(_raise(signs, logs, power).var(axis=0) + 1e-300) / 2

    low, high = np.full(len(stretch), -POWER_LIMIT), np.full(len(stretch), POWER_LIMIT)
    best = low + _GOLDEN * (high - low)
    top = likelihood(best)
    for _ in range(20):
        probe = low + high - best
        value = likelihood(probe)
        better = value > top
        loser = np.where(better, best, probe)
        best, top = np.where(better, probe, best), np.maximum(value, top)
        low, high = np.where(loser < best, loser, low), np.where(loser < best, high, loser)
    return best
