"""A linear classifier's planes in the file's units, and any classifier's boundary over two features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.engine.model import Model
from nvclass.methods import linear, load_method
from nvclass.methods.contract import Scores

if TYPE_CHECKING:  # Applying a model need not load what trains one.
    from nvclass.engine.training import Trained

GRID = 150


@dataclass(frozen=True)
class Boundary:
    columns: list[str]  # The encoded columns, in the form in which the planes take them.
    used: Array  # Those that selection kept.
    weights: Array  # (columns, planes).
    intercepts: Array
    pairs: Array | None  # Each plane is positive for the second of its classes. None: a score a class.
    support: Array | None  # A margin's support vectors, as rows of the table.

    @property
    def widths(self) -> Array:
        """Of the margins."""
        return 2 / _lengths(self.weights)


def boundary(trained: Trained, data: Dataset) -> Boundary | None:
    model, recipe, arrays = trained.model, trained.recipe, trained.model.fitted.arrays
    if not (load_method(recipe.method).is_linear(recipe) and "weights" in arrays):
        return None
    (weights, intercepts), pairs = _planes(model), arrays.get("pairs")
    if pairs is None and model.classes == 2:
        weights, intercepts, pairs = np.diff(weights), np.diff(intercepts), np.array([[0, 1]])
    names, used = column_forms(trained, data), np.sort(model.preparation.chosen)
    return Boundary(names, used, weights, intercepts, pairs, arrays.get("support"))


def column_forms(trained: Trained, data: Dataset) -> list[str]:
    preparation, recipe = trained.model.preparation, trained.recipe
    names = preparation.encoded_names(data.features)
    if recipe.spectral != "none":
        step = "derivative(snv({}))" if recipe.spectral == "both" else recipe.spectral + "({})"
        names = [
            step.format(name) if level < 0 else name
            for name, level in zip(names, preparation.level, strict=True)
        ]
    for column in preparation.transform.columns if preparation.transform else ():
        names[column] = f"{recipe.transform}({names[column]})"
    return names


def _planes(model: Model) -> tuple[Array, Array]:
    """With the scaling undone."""
    preparation = model.preparation
    slopes, intercepts = linear.planes(model.fitted.arrays)
    weights = np.zeros((len(preparation.source), slopes.shape[1]))
    weights[preparation.chosen] = slopes / preparation.spread[:, None]
    return weights, intercepts - preparation.centre @ weights[preparation.chosen]


def _lengths(weights: Array) -> Array:
    return np.hypot.reduce(weights, axis=0, initial=0).clip(1e-300)


def distances(model: Model, scores: Scores) -> Array | None:
    """For a linear margin: each row's distance to the plane that is nearest to changing its call."""
    if "plane" not in scores.extras or "weights" not in model.fitted.arrays:
        return None
    return np.abs(scores.extras["margin_value"]) / _lengths(_planes(model)[0])[scores.extras["plane"]]


def two_features(model: Model) -> list[int]:
    """The table's columns, if the model has just two inputs and both are numbers that vary."""
    preparation = model.preparation
    pair = preparation.source[preparation.chosen].tolist()
    drawable = (
        len(pair) == 2 and (preparation.level[preparation.chosen] < 0).all() and preparation.bound.all()
    )
    return pair if drawable and preparation.spectral == "none" else []


def score_grid(model: Model, points: Array, width: int) -> tuple[Array, Array, Scores]:
    """The axes of a grid around these values of the two features, and the scores on it."""
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    across, up = np.linspace(low - (high - low) / 20, high + (high - low) / 20, GRID).T
    grid = np.full((GRID**2, width), np.nan)
    grid[:, two_features(model)] = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    return across, up, model.answer(grid)
