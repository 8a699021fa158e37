"""A member of extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""

import math

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods import trees
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.sample import Sample

TREES = 200
INNER_TREES = 40
ROWS_IN_ALL_TREES = 1_000_000  # Bounds the model's size: large tables get fewer trees.
SMALLEST_SPLIT = 3
FLOOR = 0.03  # Added to shares before the logarithm, since a class that no tree chose is not impossible.


def fit(sample: Sample, _settings: Array, rng: np.random.Generator, final: bool) -> Arrays:
    columns = sample.best_columns()
    x, tries = sample.inputs.plain[:, columns], math.ceil(1.5 * math.sqrt(len(columns)))
    count = min(TREES, max(INNER_TREES, ROWS_IN_ALL_TREES // len(x))) if final else INNER_TREES
    draws = np.ones((count, len(x)), bool)
    forest = trees.grow(
        x, sample.y, sample.classes, draws, rng, tries=tries, random_cuts=True, smallest_split=SMALLEST_SPLIT
    )
    return forest.arrays | {"columns": columns, "base": sample.average}


def evidence(arrays: Arrays, inputs: Inputs) -> Array:
    # Format 1 had a second forest, on oblique directions.
    x = inputs.robust @ arrays["directions"] if "directions" in arrays else inputs.plain[:, arrays["columns"]]
    means, base = trees.mean_leaves(arrays, x), arrays["base"]
    return (np.log((means + FLOOR) / (base + FLOOR)) / 4 if len(base) > 1 else means - base)[None]
