"""The error on rows that the model has not seen."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nvclass.data import Array, Dataset, Feature
from nvclass.engine.folds import Folds, make_folds
from nvclass.engine.options import FoldOptions
from nvclass.execution.executor import Executor
from nvclass.methods.polynomial.diagnostics import rms
from nvclass.methods.polynomial.factor import Factor
from nvclass.methods.polynomial.solve import solve
from nvclass.methods.polynomial.stepwise import select
from nvclass.progress import pulse
from nvclass.regression.fit import Fit, prepare
from nvclass.regression.options import RegressOptions

MOST_FOR_LOO = 100  # Rows or groups. With more, ten folds give much the same figure for far less work.
MOST_LEVELS = 50
BLOCK_SECONDS = 0.1


@dataclass(frozen=True)
class HeldOut:
    folds: Folds
    predicted: Array  # (repeats, rows).
    rmse: float
    mae: float
    coverage: float  # The share of rows inside their prediction intervals.
    widening: float  # What the intervals must be multiplied by to hold their share; at least 1.
    kept: Array  # For each candidate term, the share of folds whose model has it.
    models: int  # Different sets of terms among the folds.


@dataclass(frozen=True)
class _Task:
    x: Array  # As read if any cell is missing, else as prepared.
    features: tuple[Feature, ...] | None  # Only if each fold must impute for itself.
    y: Array
    whole: Factor
    options: RegressOptions
    folds: Folds
    fixed: Array | None  # The terms, if they are not to be chosen again.


def default_folds(data: Dataset, options: FoldOptions, seed: int) -> Folds:
    groups = data.groups.codes if data.groups else None
    units = len(data.groups.names) if data.groups else len(data.x)
    if options.scheme is None:
        options = replace(options, scheme="loo" if units <= MOST_FOR_LOO else "kfold")
    return make_folds(options, None, groups, len(data.x), seed)


def level_folds(y: Array) -> Folds | None:
    """A fold for each value of the response, if most rows share theirs, as in a calibration series."""
    counts = np.unique(y, return_counts=True)[1]
    if not 3 <= len(counts) <= MOST_LEVELS or counts[counts > 1].sum() < 0.75 * len(y):
        return None
    return make_folds(FoldOptions(scheme="loo"), None, y, len(y), 0)


def fold_seconds(terms: int, rows_factored: float) -> float:
    """A rough cost, for sizing blocks and for `nvclass check`."""
    size = min(terms, 300)
    return 4e-4 + 3e-5 * terms + 1e-9 * terms * size**2 + 1e-10 * rows_factored * terms * (terms + 200)


def hold_out(fit: Fit, folds: Folds, executor: Executor, fixed_terms: bool = False) -> HeldOut:
    """Imputation, and unless `fixed_terms` the selection, see only each fold's training rows."""
    data, terms = fit.data, len(fit.factor.basis.terms)
    x, features = (data.x, data.features) if np.isnan(data.x).any() else (fit.x, None)
    task = _Task(
        x, features, fit.y, fit.factor, fit.options, folds, fit.selection.chosen if fixed_terms else None
    )
    rows_factored = len(x) if features else len(folds.order) / len(folds)
    size = max(1, int(BLOCK_SECONDS / fold_seconds(terms, rows_factored)))
    blocks = [(start, min(start + size, len(folds))) for start in range(0, len(folds), size)]
    title = "Leaving each level out" if fixed_terms else "Cross-validating"
    results = [result for block in executor.map(_run_block, task, blocks, title) for result in block]

    predicted, margin = np.empty((2, folds.repeats, len(x)))
    for fold, (values, margins, _) in enumerate(results):
        place = folds.repeat[fold], folds.test(fold)
        predicted[place], margin[place] = values, margins
    errors, tested = np.abs(predicted - fit.y), np.isfinite(margin) & (margin > 0)
    coverage, widening = _interval_record(errors[tested] / margin[tested], fit.options.coverage)
    models = [chosen for _, _, chosen in results]
    kept = np.bincount(np.concatenate(models), minlength=terms) / len(folds)
    distinct = len({chosen.tobytes() for chosen in models})
    return HeldOut(folds, predicted, rms(errors), float(errors.mean()), coverage, widening, kept, distinct)


def _interval_record(ratios: Array, wanted: float) -> tuple[float, float]:
    """`ratios` are errors over half-widths. The rank is that of conformal prediction."""
    if not len(ratios):
        return np.nan, 1.0
    rank = min(math.ceil((len(ratios) + 1) * wanted), len(ratios))
    return float(np.mean(ratios <= 1)), max(1.0, float(np.sort(ratios)[rank - 1]))


def _run_block(task: _Task, block: tuple[int, int]) -> list[tuple[Array, Array, Array]]:
    results = []
    for fold in range(*block):
        factor, x_test = _training_factor(task, fold)
        solution = solve(factor, select(factor, task.options).chosen if task.fixed is None else task.fixed)
        predicted, leverage = solution.polynomial.evaluate(x_test)
        margin = solution.polynomial.margin(1 + leverage, task.options.coverage)
        results.append((predicted, margin, np.array([factor.basis.place[term] for term in solution.terms])))
        pulse(len(results) / (block[1] - block[0]))
    return results


def _training_factor(task: _Task, fold: int) -> tuple[Factor, Array]:
    """With the fold's test rows, prepared to match."""
    test = task.folds.test(fold)
    if task.features is None and (factor := task.whole.without(task.x[test], task.y[test])):
        return factor, task.x[test]
    train = task.folds.train(fold)
    x_train, x_test = task.x[train], task.x[test]
    if task.features is not None:
        preparation = prepare(x_train, task.features)
        x_train, x_test = preparation.apply(x_train), preparation.apply(x_test)
    return Factor.of(x_train, task.y[train], task.whole.basis.terms), x_test
