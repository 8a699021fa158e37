"""The data and the candidates of one run, and how much work they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nvclass.data import Array, Feature
from nvclass.engine.folds import Folds, make_folds
from nvclass.engine.options import DecisionOptions, FoldOptions
from nvclass.methods import load_method
from nvclass.methods.contract import Shape, class_priors
from nvclass.methods.recipe import Recipe
from nvclass.prepare.preparation import encoded_columns

BLOCK_SECONDS = 0.5
BLOCK_CELLS = 2**23  # Each fit in a block holds its own prepared copy of the table.
LANES = 16


@dataclass(frozen=True)
class Study:
    x: Array
    features: tuple[Feature, ...]
    y: Array
    classes: int
    groups: Array | None
    recipes: Sequence[Recipe]
    decisions: DecisionOptions = DecisionOptions()  # noqa: RUF009
    seed: int = 0

    @property
    def nested(self) -> bool:
        """Whether anything is chosen or fitted on inner folds."""
        return len(self.recipes) > 1 or self.decisions.calibrate

    @property
    def weighted(self) -> bool:
        return any(r.priors != "data" and load_method(r.method).weights_rows for r in self.recipes)

    @property
    def common_priors(self) -> str | tuple[float, ...]:
        """The priors that errors are weighed by, so that candidates compete on one measure."""
        return self.recipes[0].priors if len({recipe.priors for recipe in self.recipes}) == 1 else "data"

    def fold_options(self, given: FoldOptions) -> FoldOptions:
        return replace(given, scheme=given.scheme or ("rebalanced" if self.weighted else "loo"))

    def folds(self, options: FoldOptions) -> Folds:
        return make_folds(options, self.y, self.groups, len(self.y), self.seed)

    def permuted(self, number: int) -> "Study":
        """Whole groups trade labels; a group with several labels shuffles its own."""
        rng = np.random.default_rng([self.seed, 3, number])
        if self.groups is None:
            return replace(self, y=rng.permutation(self.y))
        _, first, member = np.unique(self.groups, return_index=True, return_inverse=True)
        label = self.y[first]
        pure = np.bincount(member, self.y != label[member]) == 0
        label[pure] = rng.permutation(label[pure])
        shuffled = np.empty_like(self.y)
        shuffled[np.argsort(member, kind="stable")] = self.y[np.lexsort((rng.random(len(member)), member))]
        return replace(self, y=np.where(pure[member], label[member], shuffled))

    @property
    def fits_per_trial(self) -> int:
        return 1 + self.decisions.inner_folds * self.nested

    @cached_property
    def complete(self) -> bool:
        return not np.isnan(self.x).any()

    @cached_property
    def width(self) -> int:
        return len(encoded_columns(self.features)[0])

    def trial_seconds(self) -> float:
        """A rough one-core time for one candidate on one fold, with its inner folds."""
        total, cells = 0.0, len(self.y) * self.width
        for recipe in self.recipes:
            shape = Shape(len(self.y), min(recipe.max_features or self.width, self.width), self.classes)
            total += load_method(recipe.method).seconds(recipe, shape) + 1.5e-4 + 2e-8 * cells
            total += (recipe.transform == "power") * (5e-4 + 3e-7 * cells)
            total += (recipe.select != "none") * (3e-4 + 2e-8 * cells)
        return total / len(self.recipes) * self.fits_per_trial

    def blocks(self, trials: int, workers: int) -> list[range]:
        """Stretches of trials that are worth a worker's while, fill the kernel's lanes and fit in memory."""
        batch = max(load_method(recipe.method).batch for recipe in self.recipes)
        size = max(BLOCK_SECONDS / self.trial_seconds(), batch * len(self.recipes) / self.fits_per_trial)
        size = min(size, BLOCK_CELLS / (len(self.y) * self.width * self.fits_per_trial))
        count = math.ceil(trials / max(size, 1))
        if workers > 1 and count < 8 * workers:  # With few blocks, even shares matter more than full lanes.
            step = math.ceil(trials / (math.ceil(count / workers) * workers))
        elif (step := math.ceil(trials / count)) > LANES and batch > 1:
            step = math.ceil(step / LANES) * LANES
        return [range(start, min(start + step, trials)) for start in range(0, trials, step)]


def error_weights(priors: str | tuple[float, ...], y: Array, classes: int) -> Array:
    """What an error costs in each row, with a mean of 1."""
    if priors == "data":
        return np.ones(len(y))
    counts = np.bincount(y, minlength=classes)
    return (class_priors(priors, counts) * len(y) / np.maximum(counts, 1))[y]
