"""What is predicted: classes or a response. A target owns its strata and its loss."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array
from nvclass.methods.contract import Estimates, Scores, class_priors

Priors = str | tuple[float, ...]
MOST_FOR_LOO = 100  # Rows or groups of a response. With more, ten folds give much the same figure.


@dataclass(frozen=True)
class Classes:
    y: Array
    classes: int
    priors: Priors = "data"  # What errors are weighed by, so that candidates compete on one measure.

    @property
    def strata(self) -> Array:
        return self.y

    @cached_property
    def weights(self) -> Array:
        return error_weights(self.priors, self.y, self.classes)

    def blank(self, train: Array) -> Array:
        return np.where(train, self.y, -1)

    def default_scheme(self, units: int) -> str:
        return "loo"

    def decision(self, scores: Scores) -> Array:
        return scores.call

    def loss(self, calls: Array, rows: Array) -> Array:
        """For each row; the last axis of `calls` follows `rows`."""
        return (calls != self.y[rows]) * self.weights[rows]

    def figure(self, mean_loss: Any) -> Any:
        """The error rate."""
        return mean_loss

    def ranking(self, scores: Scores, rows: Array) -> tuple[float, float]:
        """Candidates compete on their errors, and the Brier score breaks ties."""
        y = self.y[rows]
        weights = error_weights(self.priors, y, self.classes)
        brier = weights @ squared_misses(scores.probability, y)
        return round(float(weights @ (scores.call != y)), 9), round(float(brier), 9)


@dataclass(frozen=True)
class Response:
    y: Array
    classes = 0

    @property
    def strata(self) -> Array:
        return np.zeros(len(self.y), int)

    def blank(self, train: Array) -> Array:
        return np.where(train, self.y, 0.0)

    def default_scheme(self, units: int) -> str:
        return "loo" if units <= MOST_FOR_LOO else "kfold"

    def decision(self, estimates: Estimates) -> Array:
        return estimates.value

    def loss(self, values: Array, rows: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.square(values - self.y[rows])

    def figure(self, mean_loss: Any) -> Any:
        """The root mean squared error."""
        return np.sqrt(mean_loss)

    def ranking(self, estimates: Estimates, rows: Array) -> tuple[float, float]:
        """Rounded, so that of two candidates with one model the first listed wins."""
        total = np.nan_to_num(self.loss(estimates.value, rows).sum(), nan=1e300, posinf=1e300)
        return float(f"{total:.9g}"), 0.0


Target = Classes | Response


def error_weights(priors: Priors, y: Array, classes: int) -> Array:
    """What an error costs in each row, with a mean of 1."""
    if priors == "data":
        return np.ones(len(y))
    counts = np.bincount(y, minlength=classes)
    return (class_priors(priors, counts) * len(y) / np.maximum(counts, 1))[y]


def squared_misses(probability: Array, y: Array) -> Array:
    """Each row's squared distance from certainty in its true class, which the model may not know."""
    known = y < probability.shape[1]
    own = probability[np.arange(len(y)), y * known] * known
    return np.einsum("ij,ij->i", probability, probability) - 2 * own + 1
