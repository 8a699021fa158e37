"""What a supervised run will do: its candidates, checked against the data, its folds and its cost."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from nvclass.data import Dataset
from nvclass.engine.checks import mismatches, outline
from nvclass.engine.crossval import Explainer
from nvclass.engine.evaluation import Evaluation, evaluate
from nvclass.engine.folds import Folds
from nvclass.engine.leave_one_out import has_formula
from nvclass.engine.options import CheckOptions, DecisionOptions, FoldOptions, TrainingOptions
from nvclass.engine.refits import curve_folds
from nvclass.engine.study import Study
from nvclass.errors import InputError, SettingError, raise_all
from nvclass.execution.executor import Executor
from nvclass.explain.reasons import MOST_NAMED, ORDERS
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import UNUSED
from nvclass.keys import as_alternatives
from nvclass.methods import load_method
from nvclass.progress import LONG_SECONDS
from nvclass.wording import counted, duration

MOST_FITS = 10**8
FORMULA_FITS = 10  # What a whole leave-one-out by formula costs.
SCORING_FITS = 0.1  # What scoring every row costs.
CURVE_FITS = 3  # What a learning curve's sizes cost together.


@dataclass(frozen=True)
class Plan:
    data: Dataset
    study: Study
    fold_options: FoldOptions
    folds: Folds | None  # None for TYPE=1_2.
    checks: CheckOptions
    validates: bool  # False if just one model is trained.

    def evaluate(self, executor: Executor, explainer: Explainer | None = None) -> Evaluation:
        assert self.folds
        return evaluate(self.study, self.fold_options, self.folds, self.checks, executor, explainer)

    @property
    def reruns(self) -> int:
        """Whole cross-validations."""
        return 1 + self.checks.permutations + self.checks.importance * len(self.study.features)

    @property
    def runs(self) -> int:
        """Training sets."""
        return len(self.folds) * self.reruns if self.folds and self.validates else 1

    @property
    def fits(self) -> int:
        return self.runs * len(self.study.recipes) * self.study.fits_per_trial

    def seconds(self) -> float:
        study, runs = self.study, float(self.runs)
        if self.folds and self.validates:
            if has_formula(study, self.folds):
                runs = FORMULA_FITS * self.reruns + len(self.folds) * study.training.explain
            if self.checks.learning_curve:
                runs += CURVE_FITS * len(curve_folds(study, self.folds))
        if study.training.explain:  # Each row is scored once for each feature in each order.
            runs += SCORING_FITS * ORDERS * 2 * min(len(study.features), MOST_NAMED) / study.fits_per_trial
        results = len(study.y) * (5e-6 + 2e-7 * study.classes) + 5e-5 * len(study.features)
        return runs * len(study.recipes) * study.trial_seconds() + results

    def advice(self, workers: int) -> str | None:
        """For a long run: its time, and a cheaper way."""
        seconds = self.seconds() / min(workers, self.runs * len(self.study.recipes))
        if seconds < LONG_SECONDS:
            return None
        text = f"This run makes {counted(self.fits, 'fit')} and should take {duration(seconds)}."
        if self.validates and self.folds and len(self.folds) > 20:
            quick = duration(seconds * 10 / len(self.folds))
            return f"{text} Validation=kfold with Folds=10 would take {quick}."
        if self.checks.permutations > 99:
            quick = duration(seconds * (self.reruns - self.checks.permutations + 99) / self.reruns)
            return f"{text} Permutations=99 would take {quick}."
        if self.checks.importance:
            return f"{text} Without Importance it would take {duration(seconds / self.reruns)}."
        fewer = "alternatives" if len(self.study.recipes) > 1 else "rows or features"
        return f"{text} Fewer {fewer} would be quicker."

    @property
    def effective(self) -> dict[str, Any]:
        """The keys whose value came from the data, and those that turned out not to apply."""
        study, names = self.study, self.data.group_names
        found: dict[str, Any] = {"NDATA": len(study.features), "NPATTERN": len(study.y)}
        found["GroupColumn"] = tuple(names) if len(names) > 1 else next(iter(names), None)
        idle = {
            "InnerFolds": not study.nested,
            "MinCorrelation": not any(recipe.select == "correlation" for recipe in study.recipes),
            "Scaling": not any(load_method(recipe.method).scaled for recipe in study.recipes),
            "Priors": not study.classes,
        }
        if study.classes:
            found["Calibrate"] = study.decisions.calibrated
        if self.folds:
            scheme = self.fold_options.scheme
            found |= {"Validation": scheme, "Folds": self.fold_options.folds}
            idle["Folds"] = scheme not in ("kfold", "forward")
            idle["Repeats"] = scheme in ("loo", "forward") or not self.validates
        own = (load_method(r.method).effective(r, outline(study, r, self.data)) for r in study.recipes)
        unused = {name: UNUSED for name, is_idle in idle.items() if is_idle}
        return found | unused | as_alternatives(item for keys in own for item in keys.items())


def make_plan(context: Context) -> Plan:
    job = context.run.type
    data = context.patterns("response" if job == "regress" else "class", check=False)
    training, decisions = context.options(TrainingOptions), context.options(DecisionOptions)
    study = Study.of(data, context.settings.recipes, training, decisions, context.seed)
    given = context.options(FoldOptions)
    if job == "2_1" and given.scheme in ("kfold", "forward"):
        given = replace(given, scheme=None)
    options, validates = study.fold_options(given), job in ("2_2", "regress")
    errors = [
        *context.miscounts(data.source.name, len(data.features), len(data.x)),
        *_no_such_row(context, data),
    ]
    folds = None
    try:
        folds = None if job == "1_2" else study.folds(options)
    except InputError as error:
        errors.append(error)
    plan = Plan(data, study, options, folds, context.options(CheckOptions), validates)
    errors += mismatches(study, data, plan.fits, plan.checks.permutations)
    if plan.fits > MOST_FITS:
        cause = f"The run would make more than {MOST_FITS:,} fits, which is the limit."
        errors.append(SettingError("Validation", cause, "Use kfold, or fewer alternatives or Permutations."))
    raise_all(list({str(error): error for error in errors}.values()))
    return plan


def _no_such_row(context: Context, data: Dataset) -> Iterator[InputError]:
    if context.run.type == "2_1" and context.run.held_out not in data.row_numbers:
        cause = f"NumberVector is {context.run.held_out}, but {data.source.name} has no such usable row."
        yield SettingError("NumberVector", cause, f"Give a row from 1 to {data.row_numbers[-1]}.")
