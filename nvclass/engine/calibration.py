"""Platt scaling for any number of classes: one slope on the log scores, and a shift for each class."""

import numpy as np

from nvclass.data import Array
from nvclass.methods.contract import NEVER, Scores


def _logs(probability: Array) -> Array:
    return np.log(probability.clip(1e-12))


def calibrated(parameters: Array, probability: Array) -> Array:
    return Scores.from_logits(parameters[0] * _logs(probability) + parameters[1:]).probability


def fit_calibration(probability: Array, y: Array, weights: Array) -> Array:
    """From scores that the models gave to rows they had not seen."""
    from scipy.optimize import minimize

    present, y, counts = np.unique(y, return_inverse=True, return_counts=True)
    logs, weights = _logs(probability[:, present]), weights / weights.sum()
    # Platt's targets stop short of 1, so that a perfect record on few rows does not read as certainty.
    doubt = 1 / (counts[y, None] + 2)
    targets = np.where(y[:, None] == np.arange(len(present)), 1 - doubt, doubt / max(len(present) - 1, 1))

    def loss(parameters: Array) -> tuple[float, Array]:
        fitted = Scores.from_logits(parameters[0] * logs + parameters[1:]).probability
        slope = weights[:, None] * (fitted - targets)
        value = -float(weights @ (targets * np.log(fitted.clip(1e-300))).sum(axis=1))
        return value, np.append((slope * logs).sum(), slope.sum(axis=0))

    start = np.append(0.5, np.zeros(len(present)))
    bounds = [(0, 100)] + [(None, None)] * len(present)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    parameters = np.full(probability.shape[1] + 1, NEVER)
    parameters[0], parameters[1 + present] = best[0], best[1:]
    return parameters
