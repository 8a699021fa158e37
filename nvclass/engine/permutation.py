"""The permutation test: the whole procedure, choices included, rerun on shuffled labels."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nvclass.data import Array
from nvclass.engine.crossval import HeldOut, can_update, cross_validate
from nvclass.engine.folds import Folds
from nvclass.engine.options import FoldOptions
from nvclass.engine.study import Study, error_weights
from nvclass.engine.trials import Split, run_trials, taking_turns
from nvclass.execution.executor import Executor

UPDATES_A_BLOCK = 50


@dataclass(frozen=True)
class PermutationTest:
    observed: float
    shuffled: Array  # Error rates, weighted by the priors if there are any.

    @property
    def as_good(self) -> int:
        return int((self.shuffled <= self.observed + 1e-12).sum())

    @property
    def p(self) -> float:
        return (self.as_good + 1) / (len(self.shuffled) + 1)


def permutation_test(
    study: Study, options: FoldOptions, held_out: HeldOut, count: int, executor: Executor
) -> PermutationTest:
    study = replace(study, decisions=replace(study.decisions, novelty=False))
    folds, title = held_out.folds, "Permuting labels"
    if can_update(study, folds):
        blocks = [
            range(start, min(start + UPDATES_A_BLOCK, count)) for start in range(0, count, UPDATES_A_BLOCK)
        ]
        rates = np.concatenate(executor.map(_whole_runs, (study, folds), blocks, title))
    else:
        # Trials of different permutations share blocks, and so the kernel's lanes.
        blocks = study.blocks(count * len(folds) * len(study.recipes), executor.workers)
        losses = np.concatenate(executor.map(_trials, (study, options, len(folds)), blocks, title))
        losses = losses.reshape(count, len(folds), len(study.recipes), 3)
        chosen = np.lexsort((losses[..., 2], losses[..., 1]))[..., :1]
        rates = np.take_along_axis(losses[..., 0], chosen, axis=2).sum(axis=(1, 2)) / len(folds.order)
    return PermutationTest(_rate(study, held_out), rates)


def _rate(study: Study, held_out: HeldOut) -> float:
    weights = error_weights(study.common_priors, study.y, study.classes)
    return float(np.mean((held_out.calls != study.y) * weights))


def _whole_runs(shared: tuple[Study, Folds], numbers: range) -> Array:
    study, folds = shared
    return np.array([_rate(s, cross_validate(s, folds, Executor())) for s in map(study.permuted, numbers)])


def _trials(shared: tuple[Study, FoldOptions, int], trials: range) -> Array:
    """For each trial: its held-out loss, and its two inner losses."""
    study, options, fold_count = shared

    @cache
    def shuffle(number: int) -> tuple[Study, Folds, Array]:
        permuted = study.permuted(number)
        return (
            permuted,
            permuted.folds(options),
            error_weights(study.common_priors, permuted.y, study.classes),
        )

    @cache
    def split(place: int) -> Split:
        (permuted, folds, _), fold = shuffle(place // fold_count), place % fold_count
        return Split(permuted, folds.train(fold), folds.test(fold))

    places = [divmod(trial, len(study.recipes)) for trial in trials]
    work = [(split(place), study.recipes[candidate]) for place, candidate in places]
    trained, losses = run_trials(work), []
    with taking_turns(study):
        for (place, _), (fold, recipe), trial in zip(places, work, trained, strict=True):
            model, inputs = trial.classifier, fold.prepared(recipe)[1]
            calls = model.classify_prepared(inputs).call if model else -1
            weights = shuffle(place // fold_count)[2][fold.test]
            losses.append((weights @ (calls != fold.study.y[fold.test]), *trial.inner_loss))
    return np.array(losses)
