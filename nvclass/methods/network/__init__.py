"""Backpropagation networks that vote, or give their median. Only `fit` loads numba."""

from collections.abc import Iterator, Sequence
from typing import Any

from nvclass.errors import InputError, SettingError
from nvclass.methods import pls
from nvclass.methods.contract import Fitted, Method, Outline, Problem, Shape
from nvclass.methods.network import rotation
from nvclass.methods.network.defaults import for_shape
from nvclass.methods.network.options import Options
from nvclass.methods.network.structure import layer_sizes, too_large_for_lanes, weight_count
from nvclass.methods.network.voting import predict, score
from nvclass.methods.recipe import Recipe
from nvclass.wording import counted

MOST_NETWORKS = 10**8
MOST_MODEL_WEIGHTS = 100_000_000  # Of all loops together: 400 MB.


def fit(problems: Sequence[Problem]) -> list[Fitted]:
    from nvclass.methods.network.training import fit_batch

    return fit_batch(problems)


def seconds(recipe: Recipe, shape: Shape) -> float:
    """Assumes that no network stops early."""
    options, (rows, inputs) = for_shape(recipe, shape).options, (shape.rows, shape.inputs)
    fixed = 1e-4 + 3e-8 * options.loops * weight_count(layer_sizes(options, inputs, shape.classes))
    if options.decay == "auto":
        fixed += pls.seconds(Recipe.of("pls"), shape)
    if rotation.pays(options, rows, inputs, shape.classes):
        fixed, inputs = fixed + 1e-10 * rows**2 * inputs, rows
    weights = weight_count(layer_sizes(options, inputs, shape.classes))
    waiting = 3e-8 if too_large_for_lanes(weights, rows, inputs) else 5e-9
    update = waiting + weights * (2e-10 if weights > 30_000 else 6e-11)  # Beyond the caches, or within.
    return fixed + options.loops * (options.max_cycles + 10) * rows * update * (2 if options.momentum else 1)


def model_bytes(recipe: Recipe, shape: Shape) -> float:
    return 4 * recipe.options.loops * weight_count(layer_sizes(recipe.options, shape.inputs, shape.classes))


def check(recipe: Recipe, outline: Outline) -> Iterator[InputError]:
    structure, inputs = recipe.options.structure, outline.shape.inputs
    if structure and structure[0] not in ("auto", inputs, outline.encoded, outline.features):
        found = counted(outline.features, "feature")
        if outline.encoded != outline.features:
            found += f" ({outline.encoded} inputs, with categories as 0/1 columns)"
        cause = f"NetStructure has {structure[0]} inputs, but {outline.table} has {found}."
        yield SettingError("NetStructure", cause, f"Make its first number {inputs}, or auto.")
    if recipe.options.loss == "entropy" and not outline.shape.classes:
        yield SettingError("Loss", "Loss=entropy is for classes, and this is a response.", "Leave Loss out.")
    try:
        weights = weight_count(layer_sizes(recipe.options, inputs, outline.shape.classes))
    except InputError as error:
        yield error
        return
    if (loops := recipe.options.loops) * weights > MOST_MODEL_WEIGHTS:
        cause = (
            f"{loops:,} networks of {weights:,} weights make {loops * weights:,}, "
            f"and a model can hold at most {MOST_MODEL_WEIGHTS:,}."
        )
        most = (MOST_MODEL_WEIGHTS // weights - 1) | 1
        yield SettingError("Loop", cause, f"Set Loop to {most} or less, or make NetStructure smaller.")
    if outline.fits * recipe.options.loops > MOST_NETWORKS:
        cause = f"The run would train more than {MOST_NETWORKS:,} networks, which is the limit."
        yield SettingError(
            "Loop", cause, "Use Validation=kfold, or fewer loops, alternatives or Permutations."
        )


def effective(recipe: Recipe, outline: Outline) -> dict[str, Any]:
    sizes = layer_sizes(recipe.options, outline.shape.inputs, outline.shape.classes)
    fixed = recipe.select == "none" or (recipe.max_features and not recipe.min_correlation)
    used = for_shape(recipe, outline.shape).used() if fixed or outline.shape.classes else []
    chosen = {key.name: value for key, value in used if key.default == "auto"}
    return chosen | {"NetStructure": sizes if fixed else recipe.options.structure and ("auto", *sizes[1:])}


def describe(recipe: Recipe, shape: Shape) -> str:
    loops = recipe.options.loops
    joined = "a vote" if shape.classes else "the median"
    return f"{joined} of {loops} backpropagation networks" if loops > 1 else "a backpropagation network"


METHOD = Method(
    "a vote of backpropagation networks",
    fit,
    seconds,
    score,
    predict,
    options=Options,
    check=check,
    effective=effective,
    describe=describe,
    batch=32,
    model_bytes=model_bytes,
)
