"""One division of the rows into training and test, and the preparation that candidates on it share."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array, rows_of
from nvclass.engine.folds import crossed, unrelated
from nvclass.engine.model import Model
from nvclass.engine.ranges import column_ranges
from nvclass.engine.study import Study
from nvclass.methods import load_method
from nvclass.methods.contract import Problem
from nvclass.methods.recipe import Recipe
from nvclass.prepare.partition import stratified_parts
from nvclass.prepare.preparation import Preparation, fit_preparation

Prepared = tuple[Preparation, Array, Problem]


@dataclass
class Split:
    study: Study
    train: Array
    test: Array  # Empty for the model that is kept.
    _prepared: dict[Any, Prepared] = field(default_factory=dict)

    @classmethod
    def whole(cls, study: Study) -> "Split":
        return cls(study, np.ones(len(study.y), bool), np.arange(0))

    @cached_property
    def x(self) -> Array:
        """The table, with half the least positive training value in cells below an unstated limit."""
        x, below = self.study.x, self.study.below_limit
        if below is None:
            return x
        least = np.where(self.train[:, None] & ~below & (x > 0), x, np.inf).min(axis=0)
        return np.where(below, np.where(np.isfinite(least), least / 2, 0), x)

    @cached_property
    def ranges(self) -> Array:
        """Of the training rows. Only columns whose extremes are held out need another look."""
        rows, below = self.study.extreme_rows, self.study.below_limit
        ranges = self.x[rows, np.arange(rows.shape[1])]
        if (changed := ~self.train[rows].all(axis=0) | (below is not None)).any():
            ranges[:, changed] = column_ranges(rows_of(self.x[:, changed], self.train))
        return ranges

    def prepared(self, recipe: Recipe) -> Prepared:
        """The preparation, the test rows' inputs, and the problem, in which held-out rows are blank."""
        if (key := _steps(recipe)) not in self._prepared:
            study, method = self.study, load_method(recipe.method)
            source, level, names = study.encodings[method.drops_level]
            preparation = fit_preparation(
                rows_of(self.x, self.train),
                study.features,
                recipe if method.scaled else replace(recipe, scaling=False),
                study.y[self.train],
                method.drops_level,
                complete=study.complete and len(self.test) > 0,  # The model that is kept may meet any row.
                keeps_gaps=method.keeps_gaps,
                columns=(source, level),
            )
            x = preparation.apply(self.x)
            test_inputs = x[self.test]
            x[~self.train] = 0
            y = study.target.blank(self.train)
            names = names if recipe.select == "none" else tuple(names[j] for j in preparation.chosen.tolist())
            numeric, source = (
                preparation.level[preparation.chosen] < 0,
                preparation.source[preparation.chosen],
            )
            problem = Problem(
                x, y, self.train, study.classes, recipe, study.seed, names, study.samples, numeric, source
            )
            self._prepared[key] = preparation, test_inputs, problem
        preparation, test_inputs, problem = self._prepared[key]
        return (
            preparation,
            test_inputs,
            problem if problem.recipe is recipe else replace(problem, recipe=recipe),
        )

    def updated(self, recipe: Recipe) -> Model | None:
        """The model by its method's fast path, from one fit to all rows."""
        study, updater = self.study, load_method(recipe.method).updater
        if not (updater and study.can_update(recipe)):
            return None
        if recipe not in study.updaters:
            preparation, _, problem = Split.whole(study).prepared(recipe)
            study.updaters[recipe] = preparation, updater(problem)
        preparation, whole = study.updaters[recipe]
        fitted = whole.without(np.flatnonzero(~self.train))
        return fitted and Model(recipe.method, study.classes, preparation, fitted)

    def test_inputs(self, recipe: Recipe, model: Model) -> Array:
        kept = self._prepared.get(_steps(recipe))
        return (
            kept[1] if kept and kept[0] is model.preparation else model.preparation.apply(self.x[self.test])
        )

    @cached_property
    def inner(self) -> list["Split"]:
        """They depend on the training rows alone."""
        study, rows = self.study, np.flatnonzero(self.train)
        groupings, strata = [values[rows] for values in study.groupings], study.target.strata[rows]
        rng = np.random.default_rng([study.seed, 2])
        part = stratified_parts(strata, groupings[0] if groupings else None, study.training.inner_folds, rng)
        part = crossed(part, strata, groupings, study.seed)
        tests = (rows[part == number] for number in range(part.max() + 1))
        splits = (Split(study, self.train & unrelated(t, len(study.y), study.groupings), t) for t in tests)
        return [split for split in splits if len(split.test) and split.train.any()]


def _steps(recipe: Recipe) -> tuple[Any, ...]:
    method = load_method(recipe.method)
    selection = (recipe.select, recipe.max_features, recipe.min_correlation)
    scaling = method.scaled and recipe.scaling
    return scaling, recipe.transform, recipe.spectral, selection, method.drops_level, method.keeps_gaps
