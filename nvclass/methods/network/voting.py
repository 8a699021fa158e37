"""Answers from trained networks, in NumPy alone.

A model's arrays are `layer0`, `layer1`, ..., each (voters, inputs + 1, units) with the biases in the last
row, and `voters`, which loops they came from. For classes, `present` tells which had training rows. For a
response, `response_scale` is the mean and the deviation that turn an output into the file's units.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.errors import RunError
from nvclass.methods.contract import Estimates, Scores

CHUNK = 100_000  # Unit outputs held at a time.
CHUNK_WEIGHTS = 2**22  # Weights held in double precision at a time.


def score(arrays: Arrays, x: Array) -> Scores:
    voters, present = arrays["voters"].astype(bool), arrays["present"].astype(bool)
    rows, classes = len(x), len(present)
    probability, call = np.empty((classes, rows)), np.empty(rows, np.intp)
    votes = np.empty((classes, rows), np.int32)
    loop_calls = np.full((len(voters), rows), -1, np.int16)
    for part, sums in _in_chunks(arrays, x):
        answers = _vote(class_logits(sums), present)
        probability[:, part], call[part], votes[:, part], loop_calls[voters, part] = answers
    return Scores(probability.T, call, votes.T, {"loop_calls": loop_calls.T})


def predict(arrays: Arrays, x: Array) -> Estimates:
    mean, deviation = arrays["response_scale"]
    value = np.empty(len(x))
    for part, sums in _in_chunks(arrays, x):
        value[part] = mean + deviation * _median(sums[:, 0])
    return Estimates(value)


def _in_chunks(arrays: Arrays, x: Array) -> Iterator[tuple[slice, Array]]:
    """Stretches of rows, with their `output_sums`."""
    layers = [arrays[f"layer{index}"] for index in range(len(arrays) - 2)]
    voters = len(layers[0])
    if not arrays["voters"].any():
        raise RunError(
            "Training diverged: every network ended with infinite or undefined weights. "
            "Lower Eta (and Momentum or Decay, if set), and use Scaling=Yes."
        )
    step = max(16, CHUNK // (voters * max(layer.shape[2] for layer in layers)))
    together = max(1, CHUNK_WEIGHTS // sum(layer[0].size for layer in layers))
    groups = [[layer[first : first + together] for layer in layers] for first in range(0, voters, together)]
    for start in range(0, len(x), step):
        part = slice(start, start + step)
        yield part, np.concatenate([output_sums(group, x[part].T) for group in groups])


def output_sums(layers: Sequence[Array], columns: Array) -> Array:
    """The output units' sums in double precision, shaped (voters, outputs, rows)."""
    z = columns.clip(-1e100, 1e100)  # Units are saturated long before sums overflow.
    for index, layer in enumerate(layers):
        z = layer[..., :-1, :].astype(float).swapaxes(-1, -2) @ (_logistic(z) if index else z)
        z += layer[..., -1, :, None]
    return z


def class_logits(sums: Array) -> Array:
    """A lone output z stands for (-z, z)."""
    return np.concatenate([-sums, sums], axis=-2) if sums.shape[-2] == 1 else sums


def _median(values: Array) -> Array:
    """Along the first axis. np.median takes many times as long on so few values."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _logistic(z: Array) -> Array:
    odds = np.maximum(z, -700)
    np.exp(np.negative(odds, out=odds), out=odds)
    odds += 1
    return np.reciprocal(odds, out=odds)


def _vote(logits: Array, present: Array) -> tuple[Array, Array, Array, Array]:
    """Probability, call, votes and each network's call, with the rows along the last axis."""
    classes = len(present)
    if logits.shape[1] != classes or np.isnan(logits).any():
        raise ValueError("The network's weights do not fit its classes.")
    outputs = _logistic(logits)
    if not present.all():
        logits[:, ~present], outputs[:, ~present] = -np.inf, 0
    calls = logits[:, 1] > logits[:, 0] if classes == 2 else logits.argmax(axis=1)
    votes = (calls[:, None] == np.arange(classes)[:, None]).sum(axis=0)
    totals = outputs.sum(axis=0)
    probability = totals / totals.sum(axis=0)
    if classes == 2:
        median = _median(outputs / (outputs[:, :1] + outputs[:, 1:]))
        # Only after a network has failed can the vote tie. The mean then decides, so it is reported.
        probability = np.where(votes[0] == votes[1], probability, median)
    return probability, np.where(votes == votes.max(axis=0), totals, -1).argmax(axis=0), votes, calls
