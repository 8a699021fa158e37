"""Everything that a regression finds: its held-out error, its error for unseen levels, and the model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array, Arrays, Dataset
from nvclass.engine.correlations import Correlations
from nvclass.engine.crossval import HeldOut, cross_validate
from nvclass.engine.evaluation import Evaluation
from nvclass.engine.extrapolation import extrapolation_limits
from nvclass.engine.folds import Folds, make_folds
from nvclass.engine.options import FoldOptions
from nvclass.engine.prediction_intervals import Intervals
from nvclass.engine.predictor import Predictor, TrackRecord
from nvclass.engine.ranges import EMPTY
from nvclass.engine.regression_scores import Score, score
from nvclass.engine.study import Study
from nvclass.engine.training import Trained, fit
from nvclass.errors import InputError
from nvclass.execution.executor import Executor
from nvclass.methods import load_method
from nvclass.prepare.scaling import rms

MOST_LEVELS = 15  # More are a rounded response rather than a calibration series, and not worth a fit each.
MOST_UPDATED_LEVELS = 50
LARGEST = 1e100  # Of a response. Beyond it, sums of squares may leave the range of floating point.


@dataclass(frozen=True)
class Level:
    value: float
    rows: int
    mean_prediction: float
    rmse: float


@dataclass(frozen=True)
class Regression:
    data: Dataset
    evaluation: Evaluation
    trained: Trained
    analysis: Any  # The textbook statistics of the fit to all rows, if its method has any.
    by_level: HeldOut | None
    coverage: float

    @property
    def study(self) -> Study:
        return self.evaluation.study

    @property
    def held_out(self) -> HeldOut:
        return self.evaluation.held_out

    @property
    def preselected(self) -> bool:
        """Whether the response had a say in the method's inputs or keys, which its own theory cannot know."""
        return len(self.study.recipes) > 1 or self.trained.recipe.select != "none"

    @cached_property
    def errors(self) -> Array:
        """(repeats, tested rows): true less predicted."""
        return self.study.y[self.held_out.rows] - self.held_out.decisions

    @cached_property
    def predicted(self) -> Array:
        """For each row of the table, the mean of its held-out predictions; NaN if it only trained."""
        predicted = np.full(len(self.study.y), np.nan)
        predicted[self.held_out.rows] = self.held_out.decisions.mean(axis=0)
        return predicted

    @cached_property
    def extras(self) -> Arrays:
        """For each row of the table, those of its first held-out prediction."""
        rows, table = self.held_out.rows, len(self.study.y)
        found = {}
        for name, extra in self.held_out.output.extras.items():
            found[name] = np.zeros((table, *extra.shape[1:]), extra.dtype)
            found[name][rows] = extra[: len(rows)]
        found["unusable"][np.isnan(self.predicted), 0] = EMPTY
        return found

    @cached_property
    def _groups(self) -> Array:
        rows, groups = self.held_out.rows, self.study.groups
        return rows if groups is None else groups[rows]

    @cached_property
    def score(self) -> Score:
        y, folds = self.study.y, self.held_out.folds
        guesses = np.empty(len(folds.order))
        for fold in range(len(folds)):
            guesses[folds.places(fold)] = y[folds.train(fold)].mean()
        return score(self.errors, y[folds.tested] - guesses.reshape(self.errors.shape), self._groups)

    @cached_property
    def intervals(self) -> Intervals:
        # The spreads of different methods are not on one scale.
        extras = self.held_out.output.extras if len({r.method for r in self.study.recipes}) == 1 else {}
        return replace(
            Intervals.measure(self.errors, extras, self._groups, self.coverage), own_mean=not self.preselected
        )

    @cached_property
    def levels(self) -> list[Level]:
        if self.by_level is None:
            return []
        y, predicted = self.study.y, self.by_level.decisions[0]
        parts = ((value, predicted[y == value]) for value in np.unique(y).tolist())
        return [Level(value, len(own), float(own.mean()), rms(own - value)) for value, own in parts]

    @cached_property
    def level_rmse(self) -> float | None:
        return rms(self.by_level.decisions - self.study.y) if self.by_level else None

    @cached_property
    def correlations(self) -> Correlations:
        return Correlations.of(self.data)

    @cached_property
    def fold_terms(self) -> list[frozenset[int]]:
        """The terms of each fold that chose the final candidate, where all had the same inputs."""
        folds = [fold for fold in self.held_out.kept if fold.candidate == self.trained.winner]
        return (
            []
            if self.trained.recipe.select != "none"
            else [frozenset(f.trace["terms"].tolist()) for f in folds]
        )

    def largest_errors(self, count: int) -> Array:
        """Rows of the table, the worst first."""
        rows = self.held_out.rows
        return rows[np.argsort(-np.abs(self.errors.mean(axis=0)), kind="stable")[:count]]

    @cached_property
    def predictor(self) -> Predictor:
        found, model = self.score, self.trained.model
        record = TrackRecord(
            found.rmse, self.level_rmse, found.interval, found.baseline_rmse, found.better_than_guessing
        )
        return Predictor(model, self.intervals, extrapolation_limits(self.study.x, model), record)


def regress(data: Dataset, evaluation: Evaluation, executor: Executor, coverage: float) -> Regression:
    """Train on all rows. Then, in a calibration series, refit the winner without each level."""
    study = evaluation.study
    trained, by_level = fit(study, executor), None
    recipe, analysis = trained.recipe, trained.model.fitted.analysis
    if folds := level_folds(study):
        if analysis and recipe.select == "none":  # Otherwise each fold has inputs of its own.
            recipe = replace(recipe, options=analysis.settled)
        by_level = cross_validate(
            replace(study, recipes=[recipe]), folds, executor, title="Leaving each level out"
        )
    return Regression(data, evaluation, trained, analysis, by_level, coverage)


def level_folds(study: Study) -> Folds | None:
    """A fold for each value of the response, if most rows share theirs."""
    _, level, counts = np.unique(study.y, return_inverse=True, return_counts=True)
    quick = all(load_method(recipe.method).updater for recipe in study.recipes)
    if not 3 <= len(counts) <= (MOST_UPDATED_LEVELS if quick else MOST_LEVELS):
        return None
    if counts[counts > 1].sum() < 0.75 * len(level):
        return None
    return make_folds(FoldOptions(scheme="loo"), None, [level], len(level), 0)


def check_response(data: Dataset) -> None:
    y, name, file = data.response, data.label_name, data.source.name
    assert y is not None
    if len(y) < 3:
        raise InputError(f"A regression needs at least 3 rows, but there are {len(y)}.", "Add rows.", file)
    if y.min() == y.max():
        cause = f"The response {name!r} is {y[0]:g} in every row, so there is nothing to explain."
        raise InputError(cause, "Name another with LabelColumn=.", file)
    if not 1 / LARGEST <= (size := np.abs(y).max()) <= LARGEST:
        cause = f"The values of {name!r} reach {size:.3g}, too far from 1 to compute with."
        raise InputError(cause, "Give the column in other units.", file)
