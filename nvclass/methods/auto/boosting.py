"""A member of boosted oblivious trees, which finds sharp thresholds and rules that need several columns."""

import math

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.sample import Sample

CODES = 256
LARGE = 1200  # Rows, from which deeper trees and finer cuts pay.
MOST_TREES = 600
RATE = 0.15


def fit(sample: Sample, settings: Array, rng: np.random.Generator, _final: bool) -> Arrays:
    """A setting is the share of the trees that is used."""
    from nvclass.methods.auto.compiled.boost import add_trees

    columns = sample.best_columns()
    x = sample.inputs.robust[:, columns]
    (rows, width), outputs = x.shape, len(sample.present)
    low, unit = x.min(axis=0), np.maximum(np.ptp(x, axis=0), 1e-9) / (CODES - 1)
    codes = np.ascontiguousarray(np.rint((x - low) / unit).T, np.uint8)

    most = min(MOST_TREES, (7 if sample.classes else 30) * math.sqrt(rows))
    stops = np.ceil(settings * most)
    count, (depth, coarseness) = int(stops.max()), (6, 2) if rows > LARGE else (4, 4)
    draws = (count, depth, round(1.2 * math.sqrt(width)))
    chances = np.cumsum(np.sqrt(sample.emphasis[columns]))
    candidates = np.searchsorted(chances, chances[-1] * rng.random(draws))
    column, cut = np.zeros((2, count, depth), int)
    values = np.zeros((count, 2**depth, outputs), np.float32)
    targets, scores = sample.targets.T.copy(), np.repeat(sample.base[:, None], rows, axis=1)
    rate = RATE if sample.classes else RATE / 2
    add_trees(codes, targets, scores, rate, coarseness, candidates, rng.random(draws), column, cut, values)
    threshold = low[column] + (cut + 0.5) * unit[column]
    return {"column": columns[column], "threshold": threshold, "values": values, "stops": stops}


def evidence(arrays: Arrays, inputs: Inputs) -> Array:
    values, x = arrays["values"], np.ascontiguousarray(inputs.robust.T)
    count, leaves, outputs = values.shape
    leaf = np.zeros((count, x.shape[1]), np.uint8)
    for level, (column, threshold) in enumerate(zip(arrays["column"].T, arrays["threshold"].T, strict=True)):
        leaf |= (x[column] > threshold[:, None]).view(np.uint8) << level
    reached = values.reshape(-1, outputs).take(leaf + leaves * np.arange(count)[:, None], axis=0)
    sums = (np.arange(count) < arrays["stops"]) @ reached.reshape(count, -1).astype(float)
    return sums.reshape(len(sums), -1, outputs) / (3 if outputs > 1 else 1)
