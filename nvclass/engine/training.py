"""Training the one classifier that is kept."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.engine.classifier import Classifier
from nvclass.engine.study import Study
from nvclass.engine.trials import Split, Trial, run_trials
from nvclass.execution.executor import Executor
from nvclass.methods.recipe import Recipe


@dataclass(frozen=True)
class Trained:
    classifier: Classifier
    recipe: Recipe
    rows: Array  # Indices of the training rows.
    winner: int
    trials: list[Trial]


def train(study: Study, executor: Executor, mask: Array | None = None) -> Trained:
    """Among alternatives, the winner is chosen just as it is inside each fold of a cross-validation."""
    mask = np.ones(len(study.y), bool) if mask is None else mask
    blocks = study.blocks(len(study.recipes), executor.workers)
    trials = [trial for block in executor.map(_train, (study, mask), blocks, "Training") for trial in block]
    winner = min(range(len(trials)), key=lambda candidate: trials[candidate].inner_loss)
    if failure := trials[winner].failure:
        raise failure
    classifier = trials[winner].classifier
    assert classifier
    return Trained(classifier, study.recipes[winner], np.flatnonzero(mask), winner, trials)


def _train(shared: tuple[Study, Array], candidates: range) -> list[Trial]:
    study, mask = shared
    split = Split(study, mask, np.arange(0))
    return run_trials([(split, study.recipes[candidate]) for candidate in candidates])
