"""Members made of extremely randomised trees, which cut along the columns or across them."""

import math

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods import trees
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.sample import Sample

TREES = 200
INNER_TREES = 40
ROWS_IN_ALL_TREES = 1_000_000  # Bounds the model's size: large tables get fewer trees.
SMALLEST_SPLIT = 4
MOST_DIRECTIONS = 200
MIXED = 4  # The most columns in a direction.
FLOOR = 0.03  # Added to shares before the logarithm, since a class that no tree chose is not impossible.


def fit_axis_aligned(sample: Sample, _settings: Array, rng: np.random.Generator, final: bool) -> Arrays:
    columns = sample.best_columns()
    tries = math.ceil(1.5 * math.sqrt(len(columns)))
    return _grow(sample, sample.inputs.plain[:, columns], tries, rng, final) | {"columns": columns}


def fit_oblique(sample: Sample, _settings: Array, rng: np.random.Generator, final: bool) -> Arrays:
    columns = sample.best_columns()
    x = sample.inputs.robust[:, columns]
    directions = _directions(sample, x, sample.emphasis[columns], rng)
    forest = _grow(sample, x @ directions, math.ceil(0.7 * math.sqrt(directions.shape[1])), rng, final)
    return forest | {"columns": columns, "directions": directions}


def evidence(arrays: Arrays, inputs: Inputs) -> Array:
    if "directions" in arrays:
        means = trees.mean_leaves(arrays, inputs.robust[:, arrays["columns"]] @ arrays["directions"])
    else:
        means = trees.mean_leaves(arrays, inputs.plain[:, arrays["columns"]])
    base = arrays["base"]
    return (np.log((means + FLOOR) / (base + FLOOR)) / 4 if len(base) > 1 else means - base)[None]


def _grow(sample: Sample, x: Array, tries: int, rng: np.random.Generator, final: bool) -> Arrays:
    count = min(TREES, max(INNER_TREES, ROWS_IN_ALL_TREES // len(x))) if final else INNER_TREES
    draws = np.ones((count, len(x)), bool)
    forest = trees.grow(
        x, sample.y, sample.classes, draws, rng, tries=tries, random_cuts=True, smallest_split=SMALLEST_SPLIT
    )
    return forest.arrays | {"base": sample.average}


def _directions(sample: Sample, x: Array, emphasis: Array, rng: np.random.Generator) -> Array:
    """(columns, directions). Each mixes a few columns: half as a principal axis, half as a discriminant."""
    width = x.shape[1]
    half, most = min(MOST_DIRECTIONS // 2, 5 * width), min(width, MIXED)
    sizes = rng.integers(1, most + 1, size=(2 * half, 1))
    picked = (rng.exponential(size=(2 * half, width)) / np.sqrt(emphasis)).argsort(axis=1)[:, :most]
    used = np.arange(most) < sizes
    pairs, both_used = (picked[:, :, None], picked[:, None, :]), used[:, :, None] & used[:, None, :]

    axes = np.linalg.eigh(((x.T @ x)[pairs] * both_used)[:half])[1][:, :, ::-1]
    principal = axes[np.arange(half), :, rng.integers(sizes[:half, 0])]

    means = sample.class_means(x)
    residuals = x - means[sample.y]
    first = rng.integers(sample.classes, size=(half, 1))
    second = (first + rng.integers(1, sample.classes, size=(half, 1))) % sample.classes
    gaps = (means[first, picked[half:]] - means[second, picked[half:]]) * used[half:]
    within = ((residuals.T @ residuals)[pairs] * both_used)[half:] / len(x) + 0.02 * np.eye(most)
    discriminant = np.linalg.solve(within, gaps[:, :, None])[:, :, 0]

    directions = np.zeros((2 * half, width))
    directions[np.arange(2 * half)[:, None], picked] = np.vstack([principal, discriminant]) * used
    return directions.T
