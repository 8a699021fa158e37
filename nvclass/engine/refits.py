"""The whole procedure rerun on variants of the table: shuffled labels, a feature less, or fewer rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nvclass.data import Array
from nvclass.engine.crossval import HeldOut, cross_validate, run_folds
from nvclass.engine.folds import Folds
from nvclass.engine.leave_one_out import by_formula, has_formula
from nvclass.engine.options import FoldOptions
from nvclass.engine.split import Split
from nvclass.engine.study import Study
from nvclass.engine.trials import Trial
from nvclass.errors import NvclassError
from nvclass.execution.executor import Executor
from nvclass.prepare.partition import stratified_parts

FORMULAS_A_BLOCK = 50
CURVE_EIGHTHS = (1, 2, 4, 6, 8)


@dataclass(frozen=True)
class Variants:
    """`count` variants of a study, each with about as many folds as `folds`."""

    study: Study
    folds: Folds
    count: int

    def variant(self, number: int) -> tuple[Study, Folds]:
        raise NotImplementedError

    def __len__(self) -> int:
        return self.count * len(self.folds)

    def maker(self) -> Callable[[int], Split]:
        variant = cache(self.variant)

        def split(place: int) -> Split:
            number, fold = divmod(place, len(self.folds))
            study, folds = variant(number)
            return Split(study, self.train(folds, fold, number), folds.test(fold))

        return split

    def train(self, folds: Folds, fold: int, number: int) -> Array:
        return folds.train(fold)

    def fold_losses(self, executor: Executor, title: str) -> Array:
        """(variants, folds, 2): the chosen candidate's summed loss, and its number of training rows."""
        found = np.array(run_folds(self.study, self, _losses, executor, title))
        found = found.reshape(self.count, len(self.folds), len(self.study.recipes), 4)
        chosen = np.lexsort((found[..., 3], found[..., 2]))[..., :1, None]
        return np.take_along_axis(found[..., :2], chosen, axis=2)[:, :, 0]

    def figures(self, executor: Executor, title: str) -> Array:
        """Each variant's error rate, weighted by any priors, or its RMSE."""
        if has_formula(self.study, self.folds):
            starts = range(0, self.count, FORMULAS_A_BLOCK)
            blocks = [range(start, min(start + FORMULAS_A_BLOCK, self.count)) for start in starts]
            return np.concatenate(executor.map(_by_formula, self, blocks, title))
        losses = self.fold_losses(executor, title)[..., 0]
        return self.study.target.figure(losses.sum(axis=1) / len(self.folds.order))


def _losses(trial: Trial, split: Split, candidate: int) -> tuple[float, ...]:
    target, model = split.study.target, trial.model
    decisions = np.full(len(split.test), np.nan)
    if model:
        inputs = split.test_inputs(split.study.recipes[candidate], model)
        decisions = target.decision(model.answer_prepared(inputs))
    return target.loss(decisions, split.test).sum(), split.train.sum(), *trial.inner_loss


def _by_formula(variants: Variants, numbers: range) -> list[float]:
    figures = []
    for study, folds in map(variants.variant, numbers):
        solved = by_formula(study, folds, screened=False)
        if solved and len(solved[0]) == folds.rows:
            figures.append(float(study.target.loss(solved[1].call, solved[0]).mean()))
        else:
            figures.append(figure(study, cross_validate(study, folds, Executor())))
    return figures


def figure(study: Study, held_out: HeldOut) -> float:
    return float(study.target.figure(study.target.loss(held_out.decisions, held_out.rows).mean()))


def _for_errors_only(study: Study) -> Study:
    return replace(study, decisions=replace(study.decisions, novelty=False))


def _without_threshold(study: Study) -> Study:
    """A threshold trades errors for sensitivity, which would swamp what a feature or more rows add."""
    return replace(_for_errors_only(study), positive=None)


@dataclass(frozen=True)
class PermutationTest:
    observed: float
    shuffled: Array  # Error rates, weighted by the priors if there are any, or RMSEs.

    @property
    def as_good(self) -> int:
        return int((self.shuffled <= self.observed * (1 + 1e-12)).sum())

    @property
    def p(self) -> float:
        return (self.as_good + 1) / (len(self.shuffled) + 1)

    @property
    def significant(self) -> bool | None:
        """None if there were too few permutations for p to reach 0.05."""
        return self.p <= 0.05 if len(self.shuffled) >= 19 else None


@dataclass(frozen=True)
class _Shuffled(Variants):
    options: FoldOptions

    def variant(self, number: int) -> tuple[Study, Folds]:
        study = self.study.permuted(number)
        # Crossed folds differ in number from one shuffle to the next, so they stay as they are.
        return study, self.folds if self.folds.linked else study.folds(self.options)


def permutation_test(
    study: Study, options: FoldOptions, held_out: HeldOut, count: int, executor: Executor
) -> PermutationTest:
    shuffled = _Shuffled(_for_errors_only(study), held_out.folds, count, options)
    return PermutationTest(figure(study, held_out), shuffled.figures(executor, "Permuting labels"))


@dataclass(frozen=True)
class _WithoutFeature(Variants):
    def variant(self, number: int) -> tuple[Study, Folds]:
        """A constant column has no effect, and leaves a network its shape. The last may keep them all."""
        if number == len(self.study.features):
            return self.study, self.folds
        x, below = self.study.x.copy(order="K"), self.study.below_limit
        spectrum = [column for column, feature in enumerate(self.study.features) if feature.levels is None]
        if number in spectrum and len(spectrum) > 1 and any(r.spectral != "none" for r in self.study.recipes):
            place = spectrum.index(number)  # A constant would be a spike in the spectrum.
            x[:, number] = x[:, spectrum[place - 1 if place else 1]]
        else:
            x[:, number] = 0
        below = None if below is None else below & (np.arange(x.shape[1]) != number)
        return replace(self.study, x=x, below_limit=below), self.folds


def importance(study: Study, held_out: HeldOut, executor: Executor) -> dict[str, float]:
    """The rise in the error rate or the RMSE when each feature is left out, largest first."""
    width, redo = len(study.features), bool(study.decisions.sensitivity)
    without = _WithoutFeature(_without_threshold(study), held_out.folds, width + redo)
    figures = without.figures(executor, "Leaving each feature out")
    whole = figures[-1] if redo else figure(study, held_out)
    rises = np.where(np.abs(figures - whole) < 1e-12 * whole, 0, figures - whole)[:width]
    return {study.features[column].name: float(rises[column]) for column in np.argsort(-rises, kind="stable")}


@dataclass(frozen=True)
class LearningCurve:
    rows: Array  # The mean number of training rows at each size.
    figures: Array  # Error rates or RMSEs.
    half: int  # The place of half the rows, or else of the smallest size.
    falling: bool  # From there to all rows the error fell by a twentieth or more, and by more than noise.


@dataclass(frozen=True)
class _Thinned(Variants):
    eighths: int

    def variant(self, number: int) -> tuple[Study, Folds]:
        return self.study, self.folds

    def train(self, folds: Folds, fold: int, number: int) -> Array:
        """Whole samples, in the classes' proportions. A size's rows are among those of the next."""
        train, samples = folds.train(fold), self.study.samples
        rng = np.random.default_rng([self.study.seed, 6, fold])
        part = stratified_parts(
            self.study.target.strata[train], None if samples is None else samples[train], 8, rng
        )
        train[train] = np.array([0, 4, 2, 6, 1, 5, 3, 7])[part] < self.eighths
        return train


def curve_folds(study: Study, folds: Folds) -> Folds:
    """Ten folds, repeated on a small table, since the curve is read by its small differences."""
    if folds.scheme == "forward":
        return folds
    return study.folds(FoldOptions("kfold", min(10, study.units), int(np.clip(1000 // len(study.y), 1, 5))))


def learning_curve(study: Study, folds: Folds, executor: Executor) -> LearningCurve:
    folds, found = curve_folds(study, folds), {}
    for eighths in CURVE_EIGHTHS:
        if eighths >= 4 or study.units * eighths >= 8 * 3 * max(study.classes, 2):
            thinned = _Thinned(_without_threshold(study), folds, 1, eighths)
            try:
                found[eighths] = thinned.fold_losses(executor, "Training on fewer rows")[0]
            except NvclassError:  # A method may need more rows than a small size has.
                if eighths == 8:
                    raise
    losses, rows = np.array(list(found.values())).transpose(2, 0, 1)
    figures = study.target.figure(losses.sum(axis=1) / len(folds.order))
    half = list(found).index(4) if 4 in found else 0
    gains = losses[half] - losses[-1]
    beyond_noise = gains.mean() > gains.std(ddof=min(1, len(gains) - 1)) / np.sqrt(len(gains)) * 1.5
    falling = beyond_noise and figures[-1] < 0.95 * figures[half]
    return LearningCurve(rows.mean(axis=1).round().astype(int), figures, half, bool(falling))
