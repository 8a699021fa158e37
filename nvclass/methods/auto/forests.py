"""Members made of extremely randomised trees, which cut along the columns or across them."""

import math
from collections.abc import Iterator

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods import trees
from nvclass.methods.auto.sample import Inputs, Sample

TREES = 300
INNER_TREES = 40
FEWEST_TREES = 60
ROWS_IN_ALL_TREES = 1_500_000  # Bounds the model's size: large tables get fewer trees.
DIRECTIONS = 200
FLOOR = 0.03  # Added to shares before the logarithm, since a class that no tree chose is not impossible.


def fit_upright(sample: Sample, _settings: object, rng: np.random.Generator, final: bool) -> Iterator[Arrays]:
    yield _grow(sample, sample.inputs.plain, rng, final)


def fit_oblique(sample: Sample, _settings: object, rng: np.random.Generator, final: bool) -> Iterator[Arrays]:
    directions = _directions(sample, rng)
    yield _grow(sample, sample.inputs.tamed @ directions, rng, final) | {"directions": directions}


def evidence(arrays: Arrays, inputs: Inputs) -> Array:
    x = inputs.tamed @ arrays["directions"] if "directions" in arrays else inputs.plain
    return np.log((trees.mean_leaves(arrays, x) + FLOOR) / (arrays["base"] + FLOOR)) / 4


def _grow(sample: Sample, x: Array, rng: np.random.Generator, final: bool) -> Arrays:
    count = min(TREES, max(FEWEST_TREES, ROWS_IN_ALL_TREES // len(x))) if final else INNER_TREES
    draws, tries = np.ones((count, len(x)), bool), math.ceil(math.sqrt(x.shape[1]))
    forest = trees.grow(x, sample.y, sample.classes, draws, rng, tries=tries, random_cuts=True)
    return forest.arrays | {"base": sample.shares}


def _directions(sample: Sample, rng: np.random.Generator) -> Array:
    """(columns, directions). Each mixes a few columns: half as a principal axis, half as a discriminant."""
    x = sample.inputs.tamed
    width = x.shape[1]
    sizes = rng.integers(1, min(width, 4) + 1, size=(DIRECTIONS, 1))
    picked = rng.random((DIRECTIONS, width)).argsort(axis=1)[:, : sizes.max()]
    used = np.arange(picked.shape[1]) < sizes
    pairs, both_used = (picked[:, :, None], picked[:, None, :]), used[:, :, None] & used[:, None, :]

    axes = np.linalg.eigh((x.T @ x)[pairs] * both_used)[1][:, :, ::-1]
    principal = axes[np.arange(DIRECTIONS), :, rng.integers(sizes[:, 0])]

    first = rng.integers(sample.classes, size=DIRECTIONS)
    second = (first + rng.integers(1, sample.classes, size=DIRECTIONS)) % sample.classes
    gaps = np.take_along_axis(sample.means[first] - sample.means[second], picked, axis=1) * used
    within = sample.within[pairs] * both_used + 0.02 * np.eye(picked.shape[1])
    discriminant = np.linalg.solve(within, gaps[:, :, None])[:, :, 0]

    directions = np.zeros((DIRECTIONS, width))
    mixes = np.where(np.arange(DIRECTIONS)[:, None] % 2, principal, discriminant)
    np.put_along_axis(directions, picked, mixes * used, axis=1)
    return directions.T
