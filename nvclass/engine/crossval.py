"""The one cross-validation, nested whenever there is something to choose."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.engine.classifier import Classifier, joined, taken
from nvclass.engine.folds import Folds
from nvclass.engine.study import Study
from nvclass.engine.trials import Split, Trial, run_trials, taking_turns
from nvclass.errors import NvclassError
from nvclass.execution.executor import Executor
from nvclass.methods import load_method
from nvclass.methods.contract import Scores, class_priors
from nvclass.methods.discriminant import log_priors

REFERENCE_ROWS = 100
DONORS = 10


@dataclass(frozen=True)
class FoldResult:
    """What is kept of one candidate on one fold."""

    candidate: int
    inner_loss: tuple[float, float]
    failure: NvclassError | None = None
    scores: Scores | None = None
    lean: Array | None = None  # The class shares that this fold's model expects.
    trace: Arrays = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()
    constant: tuple[str, ...] = ()
    swapped_errors: Array | None = None  # For each feature, with its values swapped.


@dataclass(frozen=True)
class HeldOut:
    """Arrays run through every row for the first repeat, then for the next."""

    folds: Folds
    scores: Scores  # From each fold's own choice of candidate.
    lean: Array
    candidate_calls: Array  # (candidates, predictions); -1 where a candidate failed.
    kept: Sequence[FoldResult]  # The chosen results of the folds that were trained.
    failures: dict[int, NvclassError]

    @property
    def calls(self) -> Array:
        return self.scores.call.reshape(-1, self.folds.rows)

    def tally(self, name: str) -> Counter[str]:
        """In how many folds each of the `notes`, `selected` or `constant` occurs."""
        return Counter(item for result in self.kept for item in getattr(result, name))


def cross_validate(study: Study, folds: Folds, executor: Executor, importance: bool = False) -> HeldOut:
    count, rows = len(study.recipes), folds.rows
    parts, places, leans = [], [], []
    pending = np.arange(len(folds))
    if not importance and (updated := by_update(study, folds)):
        solved, scores, lean = updated
        parts, places, leans, pending = [scores], [solved], [lean], np.delete(pending, solved)
    blocks = study.blocks(len(pending) * count, executor.workers) if len(pending) else []
    shared = (study, folds, pending, importance)
    results = [r for block in executor.map(_run_block, shared, blocks, "Cross-validating") for r in block]

    kept, failures = [], {}
    calls = np.full((count, len(folds.order)), -1, np.int32)
    for start, fold in zip(range(0, len(results), count), pending.tolist(), strict=True):
        rivals = results[start : start + count]
        place = folds.repeat[fold] * rows + folds.test(fold)
        best = min(rivals, key=lambda rival: rival.inner_loss)
        if best.failure:
            raise best.failure
        for candidate, rival in enumerate(rivals):
            if rival.scores:
                calls[candidate, place] = rival.scores.call
            elif rival.failure:
                failures[candidate] = rival.failure
        assert best.scores and best.lean is not None
        kept.append(best)
        parts.append(best.scores)
        places.append(place)
        leans.append(np.broadcast_to(best.lean, best.scores.probability.shape))
    order = np.argsort(np.concatenate(places))
    scores = taken(joined(parts), order)
    calls = calls if count > 1 else scores.call[None]
    return HeldOut(folds, scores, np.concatenate(leans)[order], calls, kept, failures)


def can_update(study: Study, folds: Folds) -> bool:
    """Whether leaving a row out changes nothing but sums that a formula can correct."""
    recipe = study.recipes[0]
    return (
        (folds.scheme, recipe.transform, recipe.select) == ("loo", "none", "none")
        and not (study.nested or study.decisions.novelty or study.groups is not None)
        and load_method(recipe.method).leave_one_out is not None
        and study.complete
    )


def by_update(study: Study, folds: Folds) -> tuple[Array, Scores, Array] | None:
    """The rows whose leave-one-out scores need no refit, those scores, and the priors in them."""
    if not can_update(study, folds):
        return None
    recipe = study.recipes[0]
    problem = Split(study, np.ones(folds.rows, bool), np.arange(0)).prepared(recipe)[2]
    likelihood = load_method(recipe.method).leave_one_out(problem)  # type: ignore[misc]
    solved = np.flatnonzero(np.isfinite(likelihood).all(axis=1))
    if not len(solved):
        return None
    one_row = np.eye(study.classes, dtype=np.int16)
    priors = class_priors(recipe.priors, np.maximum(problem.counts - one_row, 0))[study.y[solved]]
    scores = Scores.from_logits(likelihood[solved] + log_priors(priors))
    return solved, Scores(scores.probability, scores.call, one_row[scores.call]), priors


def _run_block(shared: tuple[Study, Folds, Array, bool], trials: range) -> list[FoldResult]:
    study, folds, pending, importance = shared

    @cache
    def split(place: int) -> Split:
        return Split(study, folds.train(pending[place]), folds.test(pending[place]))

    places = [divmod(trial, len(study.recipes)) for trial in trials]
    trained = run_trials([(split(place), study.recipes[candidate]) for place, candidate in places])
    reference = study.x[np.random.default_rng(0).permutation(len(study.x))[:REFERENCE_ROWS]]
    with taking_turns(study):
        return [
            _test(trial, split(place), candidate, reference, importance)
            for (place, candidate), trial in zip(places, trained, strict=True)
        ]


def _test(trial: Trial, fold: Split, candidate: int, reference: Array, importance: bool) -> FoldResult:
    """The model's mean answer for the `reference` rows shows the class shares that it leans to."""
    classifier, recipe = trial.classifier, fold.study.recipes[candidate]
    if classifier is None:
        return FoldResult(candidate, trial.inner_loss, trial.failure)
    preparation, inputs, problem = fold.prepared(recipe)
    if load_method(recipe.method).weights_rows or fold.study.decisions.calibrate:
        both = classifier.classify_prepared(np.vstack([inputs, preparation.apply(reference)]))
        scores, lean = taken(both, np.arange(len(inputs))), both.probability[len(inputs) :].mean(axis=0)
    else:
        scores, lean = classifier.classify_prepared(inputs), problem.priors
    constant = (preparation.reach == 0) & (preparation.level[preparation.chosen] < 0)
    return FoldResult(
        candidate,
        trial.inner_loss,
        scores=scores,
        lean=lean,
        trace=classifier.fitted.trace,
        notes=classifier.fitted.notes,
        selected=problem.names if recipe.select != "none" else (),
        constant=tuple(problem.names[column] for column in constant.nonzero()[0]),
        swapped_errors=_swapped_errors(classifier, fold) if importance else None,
    )


def _swapped_errors(classifier: Classifier, split: Split) -> Array:
    """Held-out errors, averaged over draws, when each feature in turn takes a training row's value."""
    study = split.study
    rows = np.tile(split.test, DONORS)
    donors = np.random.default_rng([study.seed, 4, split.test[0]]).choice(
        np.flatnonzero(split.train), len(rows)
    )
    width, errors = study.x.shape[1], []
    for features in np.array_split(np.arange(width), min(width, 1 + len(rows) * width**2 // 2**20)):
        swapped = np.tile(study.x[rows], (len(features), 1, 1))
        swapped[np.arange(len(features)), :, features] = study.x[donors][:, features].T
        calls = classifier.classify(swapped.reshape(-1, width)).call.reshape(len(features), -1)
        errors.append((calls != study.y[rows]).sum(axis=1) / DONORS)
    return np.concatenate(errors)
