"""A network's layer sizes and starting weights."""

import functools
from itertools import pairwise

import numpy as np

from nvclass.data import Array
from nvclass.errors import SettingError
from nvclass.methods.network.options import Options

MOST_WEIGHTS = 20_000_000
MOST_HIDDEN_LAYERS = 10  # Each is compiled separately, and logistic units pass no gradient through so many.


def layer_sizes(options: Options, inputs: int, classes: int) -> tuple[int, ...]:
    """Inputs, hidden units of each layer, outputs. The first is `inputs`, as selection changes it."""
    return _resolve(options.structure, inputs, classes)


@functools.lru_cache(maxsize=256)
def _resolve(structure: tuple[int | str, ...] | None, inputs: int, classes: int) -> tuple[int, ...]:
    outputs = classes if classes > 2 else 1
    usual = max(12, 2 * classes)
    structure = structure or ("auto", usual, "auto")
    example = f"such as [auto,{usual},auto]"
    if len(structure) < 3:
        cause = "NetStructure has no hidden layer."
        raise SettingError("NetStructure", cause, f"List inputs, hidden units and outputs, {example}.")
    _, *hidden, last = structure
    if len(hidden) > MOST_HIDDEN_LAYERS:
        cause = f"NetStructure has {len(hidden)} hidden layers, and the limit is {MOST_HIDDEN_LAYERS}."
        raise SettingError("NetStructure", cause, f"One or two are nearly always enough, {example}.")
    if "auto" in hidden:
        cause = "In NetStructure, auto can stand only for the first or the last number."
        raise SettingError("NetStructure", cause, f"Give each hidden layer a size, {example}.")
    if last not in ("auto", outputs, classes):
        target = f"the data has {classes} classes" if classes else "a response needs one output"
        cause = f"NetStructure ends in {last}, but {target}."
        raise SettingError("NetStructure", cause, f"End it in {outputs} or auto.")
    sizes = (inputs, *map(int, hidden), outputs if last == "auto" else int(last))
    if (weights := weight_count(sizes)) > MOST_WEIGHTS:
        cause = f"NetStructure asks for {weights:,} weights, and at most {MOST_WEIGHTS:,} can be trained."
        raise SettingError("NetStructure", cause, "Use smaller hidden layers.")
    return sizes


def weight_count(sizes: tuple[int, ...]) -> int:
    return sum((below + 1) * units for below, units in pairwise(sizes))


def too_large_for_lanes(weights: int, rows: int, inputs: int) -> bool:
    """Whether a block of such networks, each with its own table, would outgrow the caches."""
    return weights > 5000 or rows * inputs > 250_000


def starting_weights(options: Options, sizes: tuple[int, ...], seed: int, loop: int) -> list[Array]:
    """An (inputs + 1, units) matrix a layer, with the biases in its last row."""
    rng = np.random.default_rng([seed, loop, 0])
    layers = []
    for below, units in pairwise(sizes):
        if options.init == "Gauss":
            layers.append(options.alfa + float(options.sigma) * rng.standard_normal((below + 1, units)))
        else:
            layers.append(options.constant * rng.uniform(-1, 1, (below + 1, units)))
    if options.widrow:
        for layer in layers[:-1]:
            _spread_units(layer, rng)
    return layers


def _spread_units(layer: Array, rng: np.random.Generator) -> None:
    """Nguyen-Widrow: each unit's weights get the length 0.7 units^(1/inputs), and its bias lies within it."""
    weights, units = layer[:-1], layer.shape[1]
    length = 0.7 * units ** (1 / max(len(weights), 1))
    norms = np.linalg.norm(weights, axis=0)
    weights *= length / np.where(norms > 0, norms, 1)
    layer[-1] = rng.uniform(-length, length, units)
