"""The one place where classifiers are trained: a batch of candidates on folds, inner folds included."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nvclass.data import Array, rows_of
from nvclass.engine.calibration import fit_calibration
from nvclass.engine.classifier import ONLY_CLASS, Classifier
from nvclass.engine.novelty import fit_novelty
from nvclass.engine.study import Study, error_weights
from nvclass.errors import NvclassError
from nvclass.methods import load_method
from nvclass.methods.contract import Fitted, Problem
from nvclass.methods.recipe import Recipe
from nvclass.prepare.partition import stratified_parts
from nvclass.prepare.preparation import Preparation, fit_preparation

Prepared = tuple[Preparation, Array, Problem]
SMALL_CELLS = 50_000
_TURN = threading.Lock()


@dataclass
class Split:
    """Training rows, with what the candidates on them can share."""

    study: Study
    train: Array
    test: Array
    _prepared: dict[Any, Prepared] = field(default_factory=dict)
    _inner: list["Split"] | None = None

    def prepared(self, recipe: Recipe) -> Prepared:
        """The preparation, the test rows' inputs, and the problem, in which held-out rows are blank."""
        study, drop_first = self.study, load_method(recipe.method).drops_level
        method = load_method(recipe.method)
        key = (
            recipe.scaling,
            recipe.transform,
            recipe.select,
            recipe.max_features,
            recipe.min_correlation,
            recipe.spectral,
            method.scaled,
            method.keeps_gaps,
            drop_first,
        )
        if key not in self._prepared:
            # A split without test rows trains the model that is kept, which may meet any vector.
            complete = study.complete and len(self.test) > 0
            training = rows_of(study.x, self.train)
            preparation = fit_preparation(
                training,
                study.features,
                recipe if method.scaled else replace(recipe, scaling=False),
                study.y[self.train],
                drop_first,
                complete,
                method.keeps_gaps,
            )
            x, y = preparation.apply(study.x), np.where(self.train, study.y, -1)
            test_inputs = x[self.test]
            x[~self.train] = 0
            names = preparation.names(study.features)
            problem = Problem(
                x,
                y,
                self.train,
                study.classes,
                recipe,
                study.seed,
                names,
                study.groups,
                preparation.level[preparation.chosen] < 0,
            )
            self._prepared[key] = preparation, test_inputs, problem
        preparation, test_inputs, problem = self._prepared[key]
        return (
            preparation,
            test_inputs,
            problem if problem.recipe is recipe else replace(problem, recipe=recipe),
        )

    def inner(self) -> list["Split"]:
        """They depend on the training rows alone."""
        if self._inner is None:
            study, rows = self.study, np.flatnonzero(self.train)
            groups = None if study.groups is None else study.groups[rows]
            part = np.full(len(self.train), -1)
            rng = np.random.default_rng([study.seed, 2])
            part[rows] = stratified_parts(study.y[rows], groups, study.decisions.inner_folds, rng)
            parts = range(part.max() + 1 if part.max() > 0 else 0)  # One row or group cannot be split.
            self._inner = [Split(study, self.train & (part != p), np.flatnonzero(part == p)) for p in parts]
        return self._inner


@dataclass(frozen=True)
class Trial:
    """One candidate trained on one split. With `failure`, there is no classifier."""

    classifier: Classifier | None
    failure: NvclassError | None = None
    inner_calls: Array | None = None  # For each training row, from the inner folds.
    inner_loss: tuple[float, float] = (np.inf, np.inf)  # Errors, then the Brier score to break ties.


def taking_turns(study: Study) -> AbstractContextManager[Any]:
    """For steps on small arrays. Threads that run them at once spend their time passing the GIL around."""
    return _TURN if study.x.size < SMALL_CELLS else nullcontext()


def run_trials(work: Sequence[tuple[Split, Recipe]]) -> list[Trial]:
    study = work[0][0].study

    def splits(split: Split) -> list[Split]:
        return [split, *split.inner()] if study.nested else [split]

    with taking_turns(study):
        prepared = [one.prepared(recipe) for split, recipe in work for one in splits(split)]
    results, trials = iter(_fit(prepared, tolerant=len(study.recipes) > 1)), []
    with taking_turns(study):
        for split, recipe in work:
            try:
                trials.append(_finish(split, recipe, [next(results) for _ in splits(split)]))
            except NvclassError as failure:
                if len(study.recipes) == 1:
                    raise
                trials.append(Trial(None, failure))
    return trials


def _fit(prepared: Sequence[Prepared], tolerant: bool) -> list[Classifier | NvclassError]:
    fitted: list[Any] = [None] * len(prepared)
    by_method: dict[str, list[int]] = {}
    for index, (_, _, problem) in enumerate(prepared):
        if len(present := problem.counts.nonzero()[0]) == 1:
            fitted[index] = Fitted({ONLY_CLASS: present[0]})
        else:
            by_method.setdefault(problem.recipe.method, []).append(index)
    for method, places in by_method.items():
        results = _fit_batch(method, [prepared[index][2] for index in places], tolerant)
        for index, result in zip(places, results, strict=True):
            fitted[index] = result
    return [
        result
        if isinstance(result, NvclassError)
        else Classifier(p.recipe.method, p.classes, preparation, result)
        for (preparation, _, p), result in zip(prepared, fitted, strict=True)
    ]


def _fit_batch(method: str, problems: list[Problem], tolerant: bool) -> Sequence[Fitted | NvclassError]:
    """Among alternatives, one that cannot be trained must not stop the others."""
    try:
        return load_method(method).fit(problems)
    except NvclassError as failure:
        if not tolerant:
            raise
        if len(problems) == 1:
            return [failure]
    half = len(problems) // 2
    return [*_fit_batch(method, problems[:half], True), *_fit_batch(method, problems[half:], True)]


def _finish(split: Split, recipe: Recipe, results: list[Any]) -> Trial:
    for result in results:
        if isinstance(result, NvclassError):
            raise result
    study, (classifier, *inner) = split.study, results
    if study.decisions.novelty:
        inputs = split.prepared(recipe)[2].x[split.train]
        classifier = replace(classifier, novelty=fit_novelty(inputs, study.y[split.train]))
    if not inner:
        return Trial(classifier, inner_loss=(0.0, 0.0))
    probability, calls = np.zeros((len(study.y), study.classes)), np.zeros(len(study.y), int)
    for part, model in zip(split.inner(), inner, strict=True):
        scores = model.classify_prepared(part.prepared(recipe)[1])
        probability[part.test], calls[part.test] = scores.probability, scores.call
    probability, calls, y = probability[split.train], calls[split.train], study.y[split.train]
    if study.decisions.calibrate:
        calibration = fit_calibration(probability, y, error_weights(recipe.priors, y, study.classes))
        classifier = replace(classifier, calibration=calibration)
    weights = error_weights(study.common_priors, y, study.classes)
    brier = weights @ np.square(probability - np.eye(study.classes)[y]).sum(axis=1)
    return Trial(classifier, None, calls, (round(float(weights @ (calls != y)), 9), round(float(brier), 9)))
