"""Platt scaling for any number of classes: one slope on the log scores, and a shift for each class."""

import numpy as np

from nvclass.data import Array
from nvclass.methods.contract import NEVER, Scores

LEAST_ROWS = 3  # In each of two classes. With fewer, the scores stay as they are.
MOST_STEPS = 50
LUCK = 8  # The likelihood-ratio chi-square that a cautious slope puts down to chance.
LEAST_SLOPE = 1e-3  # Scores that showed no worth still decide between classes of equal size.


def _logs(probability: Array) -> Array:
    return np.log(probability.clip(1e-12))


def calibrated(parameters: Array, probability: Array) -> Array:
    return Scores.from_logits(parameters[0] * _logs(probability) + parameters[1:]).probability


def fit_calibration(probability: Array, y: Array, counts: Array, priors: Array, cautious: bool) -> Array:
    """From scores that models gave to rows they had not seen. `counts` are of all the training rows.

    Rows weigh the same, and the priors come in afterwards by Bayes' rule. As weights they would let one
    or two rows of a tiny class decide the slope.

    Confident calls come mostly from tables where the slope came out too steep by luck. `cautious` flattens
    it, the more the weaker the evidence, so that a bound on the probability also bounds the error.
    """
    present = np.flatnonzero(counts)
    parameters = np.full(len(counts) + 1, NEVER)
    parameters[0], parameters[1 + present] = 1, 0
    if (np.bincount(y) >= LEAST_ROWS).sum() < 2:
        return parameters
    logs, own, sizes = _logs(probability[:, present]), y[:, None] == present, counts[present]
    # Platt's targets stop short of 1, so that a perfect record on few rows does not read as certainty.
    doubt, others = 1 / (counts[y, None] + 2), sizes / (sizes.sum() - counts[y, None])
    targets = np.where(own, 1 - doubt, doubt * others)
    slope, shifts, loss = _newton(logs, targets, np.append(0.0, np.log(sizes)))
    evidence = 2 * (-targets.sum(axis=0) @ np.log(targets.mean(axis=0).clip(1e-300)) - loss)
    if cautious or slope < LEAST_SLOPE:
        slope = max(slope * (1 - LUCK / max(evidence, LUCK)), LEAST_SLOPE)
        shifts = _newton(logs, targets, np.append(slope, np.log(sizes)), fixed_slope=True)[1]
    parameters[0], parameters[1 + present] = slope, shifts + np.log(priors[present] / sizes)
    return parameters


def _newton(
    logs: Array, targets: Array, start: Array, fixed_slope: bool = False
) -> tuple[float, Array, float]:
    """The slope and shifts of least cross-entropy, and that loss."""
    logs = logs - logs.mean(axis=1, keepdims=True)

    def evaluate(parameters: Array) -> tuple[float, Array]:
        fitted = Scores.from_logits(parameters[0] * logs + parameters[1:]).probability
        return -float((targets * np.log(fitted.clip(1e-300))).sum()), fitted

    parameters, (loss, fitted) = start, evaluate(start)
    hessian = np.empty((len(start), len(start)))
    for _ in range(MOST_STEPS):
        misses, centred = fitted - targets, logs - (fitted * logs).sum(axis=1, keepdims=True)
        gradient = np.append(0 if fixed_slope else (misses * logs).sum(), misses.sum(axis=0))
        hessian[0, 0] = (fitted * centred**2).sum() + 1e-9
        hessian[0, 1:] = hessian[1:, 0] = 0 if fixed_slope else (fitted * centred).sum(axis=0)
        # Adding one number to every shift changes nothing, so that direction is pinned.
        hessian[1:, 1:] = np.diag(fitted.sum(axis=0) + 1e-9) - fitted.T @ fitted + 1
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < 1e-9:
            break
        while (trial := evaluate(parameters - step))[0] > loss and np.abs(step).max() > 1e-12:
            step /= 2
        parameters, (loss, fitted) = parameters - step, trial
    return float(parameters[0]), parameters[1:], loss
