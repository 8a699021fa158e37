"""Rough times for one fit on one core, with its inner folds."""

from nvclass.methods.auto import kernels, sample
from nvclass.methods.contract import Shape
from nvclass.methods.recipe import Recipe


def kernel_seconds(_recipe: Recipe, shape: Shape) -> float:
    """A response has more settings, in double precision."""
    centres = min(shape.rows, kernels.INNER_ROWS)
    pair = 3e-10 * centres * (1 + shape.classes / 100 if shape.classes else 4)
    pair += 6e-10 * min(shape.inputs, kernels.MOST_COLUMNS)
    return 0.003 + _rows(shape) * (centres * pair + 1.5e-7 * shape.inputs)


def ensemble_seconds(recipe: Recipe, shape: Shape) -> float:
    width = min(shape.inputs, sample.MOST_COLUMNS)
    row = 1e-4 * (1 + width / 50 + (shape.classes / 15 if shape.classes else 2))
    row += 5e-10 * shape.inputs * min(shape.rows, shape.inputs)
    return 0.005 + 2 * kernel_seconds(recipe, shape) + _rows(shape) * row


def _rows(shape: Shape) -> float:
    """A large table uses fewer of its inner folds."""
    return min(shape.rows, 1500 + 0.45 * shape.rows)
