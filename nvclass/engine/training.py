"""Training the one model that is kept."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nvclass.data import Array
from nvclass.engine.crossval import run_folds
from nvclass.engine.model import Model, input_centres
from nvclass.engine.split import Split
from nvclass.engine.study import Study
from nvclass.engine.trials import Trial
from nvclass.execution.executor import Executor
from nvclass.methods.recipe import Recipe


@dataclass(frozen=True)
class Trained:
    model: Model
    recipe: Recipe
    rows: Array  # Indices of the training rows.
    winner: int
    trials: list[Trial]


@dataclass(frozen=True)
class _OneSplit:
    study: Study
    mask: Array

    def __len__(self) -> int:
        return 1

    def maker(self) -> Callable[[int], Split]:
        return lambda _: Split(self.study, self.mask, np.arange(0))


def fit(study: Study, executor: Executor, mask: Array | None = None) -> Trained:
    """Among alternatives, the winner is chosen just as it is inside each fold of a cross-validation."""
    mask = np.ones(len(study.y), bool) if mask is None else mask
    trials = run_folds(study, _OneSplit(study, mask), _completed, executor, "Training")
    winner = min(range(len(trials)), key=lambda candidate: trials[candidate].inner_loss)
    if failure := trials[winner].failure:
        raise failure
    model = trials[winner].model
    assert model
    return Trained(model, study.recipes[winner], np.flatnonzero(mask), winner, trials)


def _completed(trial: Trial, split: Split, candidate: int) -> Trial:
    if trial.model is None:
        return trial
    centres = input_centres(split.prepared(split.study.recipes[candidate])[2])
    model = replace(trial.model, rows=int(split.train.sum()), ranges=split.ranges, centres=centres)
    return replace(trial, model=model)
