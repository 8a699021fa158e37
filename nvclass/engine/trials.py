"""The one place where models are trained: a batch of candidates on folds, inner folds included."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nvclass.data import Array
from nvclass.engine.calibration import calibrated, fit_calibration
from nvclass.engine.model import ONLY_CLASS, Model, joined
from nvclass.engine.novelty import fit_novelty
from nvclass.engine.split import Split
from nvclass.engine.study import Study
from nvclass.engine.threshold import SENSITIVITIES, thresholds_for
from nvclass.errors import NvclassError, SettingError
from nvclass.methods import load_method
from nvclass.methods.contract import Fitted, Problem, Scores, class_priors
from nvclass.methods.recipe import Recipe

SMALL_CELLS = 50_000
_TURN = threading.Lock()


@dataclass(frozen=True)
class Trial:
    """One candidate trained on one split. With `failure`, there is no model."""

    model: Model | None
    failure: NvclassError | None = None
    inner_loss: tuple[float, float] = (np.inf, np.inf)
    inner_rows: Array | None = None  # The training rows that the inner folds tested,
    inner_decisions: Array | None = None  # and their calls or values.
    thresholds: Array | None = None  # With Positive, for each of SENSITIVITIES.


def taking_turns(study: Study) -> AbstractContextManager[Any]:
    """For steps on small arrays. Threads that run them at once spend their time passing the GIL around."""
    return _TURN if study.x.size < SMALL_CELLS else nullcontext()


def run_trials(work: Sequence[tuple[Split, Recipe]]) -> list[Trial]:
    study = work[0][0].study

    def splits(split: Split) -> list[Split]:
        return [split, *split.inner] if study.nested else [split]

    if not all(split.train.any() for split, _ in work):
        cause = "A fold has no row to train on, since every other row shares a group with those held out."
        raise SettingError("GroupColumn", cause, "Name fewer columns in GroupColumn, or none.")
    results, trials = iter(_fit([(one, recipe) for split, recipe in work for one in splits(split)])), []
    with taking_turns(study):
        for split, recipe in work:
            models: list[Any] = [next(results) for _ in splits(split)]
            failure = next((one for one in models if isinstance(one, NvclassError)), None)
            trials.append(Trial(None, failure) if failure else _finish(split, recipe, *models))
    return trials


def _fit(work: Sequence[tuple[Split, Recipe]]) -> list[Model | NvclassError]:
    study, tolerant = work[0][0].study, len(work[0][0].study.recipes) > 1
    models: list[Any] = []
    by_method: dict[str, list[tuple[int, Problem]]] = {}
    with taking_turns(study):
        for index, (split, recipe) in enumerate(work):
            models.append(split.updated(recipe))
            if models[index]:
                continue
            preparation, _, problem = split.prepared(recipe)
            models[index] = Model(recipe.method, study.classes, preparation, Fitted({}))
            if study.classes and len(present := problem.counts.nonzero()[0]) == 1:
                models[index].fitted.arrays[ONLY_CLASS] = present[0]
            else:
                by_method.setdefault(recipe.method, []).append((index, problem))
    for method, batch in by_method.items():
        results = _fit_batch(method, [problem for _, problem in batch], tolerant)
        for (index, _), result in zip(batch, results, strict=True):
            models[index] = replace(models[index], fitted=result) if isinstance(result, Fitted) else result
    return models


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


def _finish(split: Split, recipe: Recipe, model: Model, *inner: Model) -> Trial:
    study = split.study
    if study.decisions.novelty:
        model = replace(model, novelty=fit_novelty(*split.prepared(recipe)[2].training))
    if not inner:
        return Trial(model, inner_loss=(0.0, 0.0))
    pairs = list(zip(split.inner, inner, strict=True))
    output = joined([one.answer_prepared(part.test_inputs(recipe, one)) for part, one in pairs])
    rows = np.concatenate([part.test for part in split.inner])
    trial = Trial(model, None, study.target.ranking(output, rows), rows, study.target.decision(output))
    if study.decisions.calibrated or study.positive is not None:
        return _with_decisions(trial, split, recipe, output)
    return trial


def _with_decisions(trial: Trial, split: Split, recipe: Recipe, scores: Scores) -> Trial:
    """Calibration and the threshold, from the inner folds' scores."""
    study, model, thresholds = split.study, trial.model, None
    assert model
    # A row whose class its inner model never saw says nothing about the scores.
    seen = np.concatenate([np.isin(study.y[part.test], study.y[part.train]) for part in split.inner])
    probability, y = scores.probability[seen], study.y[trial.inner_rows][seen]
    if study.decisions.calibrated:
        counts = np.bincount(study.y[split.train], minlength=study.classes)
        priors, cautious = class_priors(recipe.priors, counts), study.decisions.min_confidence > 0
        calibration = fit_calibration(probability, y, counts, priors, cautious)
        model, probability = replace(model, calibration=calibration), calibrated(calibration, probability)
    if (positive := study.positive) is not None:
        wanted = study.decisions.sensitivity
        found = thresholds_for(probability[y == positive, positive], np.array([*SENSITIVITIES, wanted or 0]))
        thresholds = found[:-1]
        model = replace(model, threshold=np.array([positive, found[-1]])) if wanted else model
    return replace(trial, model=model, thresholds=thresholds)
