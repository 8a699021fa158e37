"""The one cross-validation, nested whenever there is something to choose."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Protocol, TypeVar

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.engine.folds import Folds
from nvclass.engine.leave_one_out import by_formula
from nvclass.engine.model import Model, joined, taken
from nvclass.engine.split import Split
from nvclass.engine.study import Study
from nvclass.engine.trials import Trial, run_trials, taking_turns
from nvclass.errors import NvclassError
from nvclass.execution.executor import Executor
from nvclass.methods import load_method
from nvclass.methods.contract import class_priors
from nvclass.methods.recipe import Recipe

Kept = TypeVar("Kept")
Explainer = Callable[[Model, Split, Recipe, Any], Arrays]  # More extras for a fold's held-out rows.
REFERENCE_ROWS = 100


class Splits(Protocol):
    """Numbered splits, made where they are needed. They may belong to different variants of a study."""

    def __len__(self) -> int: ...

    def maker(self) -> Callable[[int], Split]: ...


def run_folds(
    study: Study, splits: Splits, keep: Callable[[Trial, Split, int], Kept], executor: Executor, title: str
) -> list[Kept]:
    """The one fold loop: what `keep` takes from each candidate on each split, split by split."""
    blocks = study.blocks(len(splits) * len(study.recipes), executor.workers) if len(splits) else []
    return [
        kept for block in executor.map(_run_block, (study, splits, keep), blocks, title) for kept in block
    ]


def _run_block(shared: tuple[Study, Splits, Callable[..., Kept]], trials: range) -> list[Kept]:
    study, splits, keep = shared
    split = cache(splits.maker())
    places = [divmod(trial, len(study.recipes)) for trial in trials]
    trained = run_trials([(split(place), study.recipes[candidate]) for place, candidate in places])
    with taking_turns(study):
        pairs = zip(places, trained, strict=True)
        return [keep(trial, split(place), candidate) for (place, candidate), trial in pairs]


@dataclass(frozen=True)
class FoldResult:
    """What is kept of one candidate on one fold."""

    candidate: int
    inner_loss: tuple[float, float]
    failure: NvclassError | None = None
    output: Any = None  # Scores or Estimates.
    trace: Arrays = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    alarms: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()
    constant: tuple[str, ...] = ()


@dataclass(frozen=True)
class HeldOut:
    """Arrays run through `folds.tested` for the first repeat, then for the next."""

    folds: Folds
    output: Any  # Scores or Estimates, from each fold's own choice of candidate.
    decisions: Array  # (repeats, tested rows): its calls or values.
    candidate_decisions: Array  # (candidates, repeats, tested rows); -1 or NaN where a candidate failed.
    kept: Sequence[FoldResult]  # The chosen results of the folds that were trained.
    failures: dict[int, NvclassError]

    @property
    def rows(self) -> Array:
        return self.folds.tested

    def tally(self, name: str) -> Counter[str]:
        """In how many folds each of the `notes`, `alarms`, `selected` or `constant` occurs."""
        return Counter(item for result in self.kept for item in getattr(result, name))


@dataclass(frozen=True)
class _Pending:
    study: Study
    folds: Folds
    numbers: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def maker(self) -> Callable[[int], Split]:
        folds, numbers = self.folds, self.numbers
        return lambda place: Split(self.study, folds.train(numbers[place]), folds.test(numbers[place]))


def cross_validate(
    study: Study,
    folds: Folds,
    executor: Executor,
    explainer: Explainer | None = None,
    title: str = "Cross-validating",
) -> HeldOut:
    count, pending = len(study.recipes), np.arange(len(folds))
    parts: list[Any] = []
    places, kept, failures = [], [], {}
    if not explainer and (solved := by_formula(study, folds)):
        places, parts, pending = [solved[0]], [solved[1]], np.delete(pending, solved[0])
    results = []
    if len(pending):
        reference = np.random.default_rng(0).permutation(len(study.x))[:REFERENCE_ROWS]
        results = run_folds(
            study, _Pending(study, folds, pending), _Tester(reference, explainer), executor, title
        )
    decisions = np.full((count, len(folds.order)), -1 if study.classes else np.nan)
    for start, fold in zip(range(0, len(results), count), pending.tolist(), strict=True):
        rivals, place = results[start : start + count], folds.places(fold)
        best = min(rivals, key=lambda rival: rival.inner_loss)
        if best.failure:
            raise best.failure
        for candidate, rival in enumerate(rivals if count > 1 else ()):
            if rival.failure:
                failures[candidate] = rival.failure
            else:
                decisions[candidate, place] = study.target.decision(rival.output)
        kept.append(best)
        parts.append(best.output)
        places.append(place)
    output = taken(joined(parts), np.argsort(np.concatenate(places)))
    own = study.target.decision(output).reshape(folds.repeats, -1)
    return HeldOut(
        folds, output, own, decisions.reshape(count, *own.shape) if count > 1 else own[None], kept, failures
    )


@dataclass(frozen=True)
class _Tester:
    reference: Array  # A model's mean answer for these rows shows the class shares that it expects.
    explainer: Explainer | None

    def __call__(self, trial: Trial, split: Split, candidate: int) -> FoldResult:
        study, model = split.study, trial.model
        if model is None:
            return FoldResult(candidate, trial.inner_loss, trial.failure)
        recipe, preparation = study.recipes[candidate], model.preparation
        model = replace(model, rows=int(split.train.sum()), ranges=split.ranges)
        output = model.screened(self._answer(model, split, recipe), split.x[split.test])
        if trial.thresholds is not None:
            output.extras["thresholds"] = np.tile(trial.thresholds, (len(split.test), 1))
        if self.explainer:
            output.extras.update(self.explainer(model, split, recipe, output))
        constant = np.flatnonzero((preparation.bound == 0) & (preparation.level[preparation.chosen] < 0))
        selects = recipe.select != "none"
        names = preparation.names(study.features) if selects or len(constant) else ()
        return FoldResult(
            candidate,
            trial.inner_loss,
            output=output,
            trace=model.fitted.trace,
            notes=model.fitted.notes,
            alarms=model.fitted.alarms,
            selected=names if selects else (),
            constant=tuple(names[column] for column in constant),
        )

    def _answer(self, model: Model, split: Split, recipe: Recipe) -> Any:
        study, inputs = split.study, split.test_inputs(recipe, model)
        if not study.classes:
            return model.answer_prepared(inputs)
        if load_method(recipe.method).weights_rows or study.decisions.calibrated:
            both = model.answer_prepared(
                np.vstack([inputs, model.preparation.apply(split.x[self.reference])])
            )
            scores, shares = taken(both, np.arange(len(inputs))), both.probability[len(inputs) :].mean(axis=0)
        else:
            counts = np.bincount(study.y[split.train], minlength=study.classes)
            scores, shares = model.answer_prepared(inputs), class_priors(recipe.priors, counts)
        return replace(scores, extras=scores.extras | {"shares": np.tile(shares, (len(inputs), 1))})
