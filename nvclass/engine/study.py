"""The data and the candidates of one run, and how much work they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array, Dataset, Feature
from nvclass.engine.folds import CROSSED_PARTS, Folds, entangled, make_folds
from nvclass.engine.options import DecisionOptions, FoldOptions, TrainingOptions
from nvclass.engine.ranges import column_ranges
from nvclass.engine.target import Classes, Response, Target
from nvclass.methods import load_method
from nvclass.methods.contract import Shape
from nvclass.methods.recipe import Recipe
from nvclass.prepare.preparation import column_names, encoded_columns

BLOCK_SECONDS = 0.5
BLOCK_CELLS = 2**23  # Each fit in a block holds its own prepared copy of the table.
BLOCK_BYTES = 2**27  # And its model.
LANES = 16


@dataclass(frozen=True)
class Study:
    x: Array
    features: tuple[Feature, ...]
    target: Target
    recipes: Sequence[Recipe]
    groupings: tuple[Array, ...] = ()  # As in Dataset: folds hold out whole values of the first.
    training: TrainingOptions = TrainingOptions()  # noqa: RUF009
    decisions: DecisionOptions = DecisionOptions()  # noqa: RUF009
    seed: int = 0
    positive: int | None = None  # The number of the class that Positive names.
    times: Array | None = None
    below_limit: Array | None = None

    @classmethod
    def of(
        cls,
        data: Dataset,
        recipes: Sequence[Recipe],
        training: TrainingOptions = TrainingOptions(),  # noqa: B008
        decisions: DecisionOptions = DecisionOptions(),  # noqa: B008
        seed: int = 0,
    ) -> "Study":
        target: Target
        if data.response is not None:
            target = Response(data.response)
        else:
            assert data.labels
            priors = recipes[0].priors if len({recipe.priors for recipe in recipes}) == 1 else "data"
            target = Classes(data.labels.codes.astype(int), len(data.labels.names), priors)
        classes = data.layout.classes
        positive = classes.index(decisions.positive) if decisions.positive in classes else None
        groupings = tuple(grouping.values.codes.astype(int) for grouping in data.groupings)
        below = data.below_limit if data.below_limit is not None and data.below_limit.any() else None
        parts = (data.x, data.features, target, recipes, groupings, training, decisions, seed)
        return cls(*parts, positive, data.times, below)

    @property
    def y(self) -> Array:
        return self.target.y

    @property
    def classes(self) -> int:
        """0 for a response."""
        return self.target.classes

    @property
    def groups(self) -> Array | None:
        return self.groupings[0] if self.groupings else None

    @property
    def samples(self) -> Array | None:
        """The grouping whose rows are most alike: the events, when stations are held out."""
        return self.groupings[1] if len(self.groupings) > 1 else self.groups

    @property
    def units(self) -> int:
        return len(self.y) if self.groups is None else int(self.groups.max()) + 1

    @property
    def nested(self) -> bool:
        """Whether anything is chosen or fitted on inner folds."""
        return len(self.recipes) > 1 or self.decisions.calibrated or self.positive is not None

    @property
    def weighted(self) -> bool:
        weighing = (r.priors != "data" and load_method(r.method).weights_rows for r in self.recipes)
        return bool(self.classes) and any(weighing)

    @property
    def follows_shares(self) -> bool:
        """Whether the class shares of a fold's training rows could reveal the held-out class."""
        return self.weighted or self.decisions.calibrated

    def fold_options(self, given: FoldOptions) -> FoldOptions:
        usual = "rebalanced" if self.follows_shares else self.target.default_scheme(self.units)
        return replace(given, scheme=given.scheme or usual)

    def folds(self, options: FoldOptions) -> Folds:
        labels = self.y if self.classes else None
        return make_folds(options, labels, self.groupings, len(self.y), self.seed, self.times)

    def permuted(self, number: int) -> "Study":
        """Whole groups trade labels; a group with several labels shuffles its own."""
        rng, y = np.random.default_rng([self.seed, 3, number]), self.y
        if self.samples is None:
            return replace(self, target=replace(self.target, y=rng.permutation(y)))
        _, first, member = np.unique(self.samples, return_index=True, return_inverse=True)
        if not self.classes:  # Groups trade their means, and each shuffles its own departures from it.
            means = np.bincount(member, y) / np.bincount(member)
            moved = rng.permutation(means)[member] + _within(member, y - means[member], rng)
            return replace(self, target=replace(self.target, y=moved))
        label = y[first]
        pure = np.bincount(member, y != label[member]) == 0
        label[pure] = rng.permutation(label[pure])
        shuffled = _within(member, y, rng)
        return replace(self, target=replace(self.target, y=np.where(pure[member], label[member], shuffled)))

    @cached_property
    def fits_per_trial(self) -> int:
        inner = self.training.inner_folds * self.nested
        if inner and self.groups is not None and entangled(self.groups % inner, self.groupings):
            inner *= CROSSED_PARTS
        return 1 + inner

    @cached_property
    def complete(self) -> bool:
        return not np.isnan(self.x).any()

    @cached_property
    def extreme_rows(self) -> Array:
        """(2, features): a row with each column's least value, and one with its greatest."""
        if self.complete:
            return np.array([self.x.argmin(axis=0), self.x.argmax(axis=0)])
        return np.array([(self.x == end).argmax(axis=0) for end in column_ranges(self.x)])

    @cached_property
    def width(self) -> int:
        return len(self.encodings[False][0])

    @cached_property
    def encodings(self) -> list[tuple[Array, Array, tuple[str, ...]]]:
        """The encoded columns' sources, levels and names: of all, and without each category's first."""
        both = (encoded_columns(self.features, drop_first) for drop_first in (False, True))
        return [(*columns, tuple(column_names(self.features, *columns))) for columns in both]

    @cached_property
    def updaters(self) -> dict[Recipe, Any]:
        """Filled by the folds, which share them."""
        return {}

    def can_update(self, recipe: Recipe) -> bool:
        """Whether leaving rows out changes nothing in their preparation but the scale."""
        return recipe.transform == recipe.select == "none" and self.complete and self.below_limit is None

    def shape(self, recipe: Recipe) -> Shape:
        return Shape(len(self.y), min(recipe.max_features or self.width, self.width), self.classes)

    def trial_seconds(self) -> float:
        """A rough one-core time for one candidate on one fold, with its inner folds."""
        total, cells = 0.0, len(self.y) * self.width
        for recipe in self.recipes:
            total += load_method(recipe.method).seconds(recipe, self.shape(recipe)) + 1.5e-4 + 1e-8 * cells
            total += (recipe.transform == "power") * (5e-4 + 3e-7 * cells)
            total += (recipe.select != "none") * (3e-4 + 2e-8 * cells)
            total += (not self.complete) * (1e-4 + 3e-8 * cells)
            total += (recipe.spectral != "none") * 5e-8 * cells
        return total / len(self.recipes) * self.fits_per_trial

    def blocks(self, trials: int, workers: int) -> list[range]:
        """Stretches of trials that are worth a worker's while, fill the kernel's lanes and fit in memory."""
        batch = max(load_method(recipe.method).batch for recipe in self.recipes)
        size = max(BLOCK_SECONDS / self.trial_seconds(), batch * len(self.recipes) / self.fits_per_trial)
        size = min(size, BLOCK_CELLS / (len(self.y) * self.width * self.fits_per_trial))
        largest = max(load_method(r.method).model_bytes(r, self.shape(r)) for r in self.recipes)
        size = min(size, BLOCK_BYTES / max(largest * self.fits_per_trial, 1))
        count = math.ceil(trials / max(size, 1))
        if workers > 1 and count < 8 * workers:  # With few blocks, even shares matter more than full lanes.
            step = math.ceil(trials / (math.ceil(count / workers) * workers))
        elif (step := math.ceil(trials / count)) > LANES and batch > 1:
            step = math.ceil(step / LANES) * LANES
        return [range(start, min(start + step, trials)) for start in range(0, trials, step)]


def _within(member: Array, values: Array, rng: "np.random.Generator") -> Array:
    """The values shuffled inside each group."""
    shuffled = np.empty_like(values)
    shuffled[np.argsort(member, kind="stable")] = values[np.lexsort((rng.random(len(member)), member))]
    return shuffled
