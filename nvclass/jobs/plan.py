"""What a classification run will do: its candidates, checked against the data, its folds and its cost."""

from dataclasses import dataclass, replace
from typing import Any

from nvclass.data import Dataset
from nvclass.engine.crossval import can_update
from nvclass.engine.folds import Folds
from nvclass.engine.options import CheckOptions, DecisionOptions, FoldOptions
from nvclass.engine.study import Study
from nvclass.errors import InputError, SettingError, raise_all
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import UNUSED
from nvclass.keys import as_alternatives
from nvclass.methods import load_method
from nvclass.methods.contract import Outline, Shape
from nvclass.methods.recipe import Recipe
from nvclass.wording import counted, duration, listed

LONG_SECONDS = 15


@dataclass(frozen=True)
class Plan:
    data: Dataset
    study: Study
    fold_options: FoldOptions
    folds: Folds | None  # Only for TYPE=2_1 and 2_2.
    checks: CheckOptions
    runs: int  # Training sets: one, or one for each fold of each permutation.
    effective: dict[str, Any]
    notes: list[str]

    @property
    def fits(self) -> int:
        return self.runs * len(self.study.recipes) * self.study.fits_per_trial

    def seconds(self) -> float:
        study = self.study
        if self.runs > 1 and self.folds and not self.checks.importance and can_update(study, self.folds):
            return 10 * study.trial_seconds() * (1 + self.checks.permutations)
        return self.runs * len(study.recipes) * study.trial_seconds()

    def advice(self, workers: int) -> str | None:
        """For a long run: its time, and a cheaper way."""
        seconds = self.seconds() / min(workers, self.runs * len(self.study.recipes))
        if seconds < LONG_SECONDS:
            return None
        text = f"This run makes {counted(self.fits, 'fit')} and should take {duration(seconds)}"
        text += "."
        if self.runs > 1 and self.folds and len(self.folds) > 20:
            quick = duration(seconds * 10 / len(self.folds))
            return f"{text} Validation=kfold with Folds=10 would take {quick}."
        if self.checks.permutations > 99:
            quick = duration(seconds * 100 / (1 + self.checks.permutations))
            return f"{text} Permutations=99 would take {quick}."
        fewer = "alternatives" if len(self.study.recipes) > 1 else "rows or features"
        return f"{text} Fewer {fewer} would be quicker."


def make_plan(context: Context) -> Plan:
    job, data = context.run.type, context.patterns(check=False)
    assert data.labels
    recipes, groups = (
        context.settings.recipes,
        data.groups.codes.astype(int) if data.groups else None,
    )
    y, classes, decisions = data.labels.codes.astype(int), data.labels.names, context.options(DecisionOptions)
    study = Study(data.x, data.features, y, len(classes), groups, recipes, decisions, context.seed)
    checks, given = context.options(CheckOptions), context.options(FoldOptions)
    errors = [
        *context.miscounts(data.source.name, len(data.features), len(y)),
        *_mismatches(study, data, checks),
    ]
    if job == "2_1" and context.run.held_out not in data.row_numbers:
        cause = f"NumberVector is {context.run.held_out}, but {data.source.name} has no such usable row."
        errors.append(SettingError("NumberVector", cause, f"Give a row from 1 to {data.row_numbers[-1]}."))
    raise_all(list({str(error): error for error in errors}.values()))

    effective, notes = _effective(study) | {"GroupColumn": next(iter(data.group_names), None)}, []
    if job == "2_1" and given.scheme == "kfold":
        given = replace(given, scheme=None)
        effective["Folds"] = UNUSED
        notes.append("TYPE=2_1 holds out one pattern, so Validation=kfold does not apply.")
    options = study.fold_options(given)
    folds = None if job == "1_2" else study.folds(options)
    if folds:
        effective["Validation"] = options.scheme
        if options.scheme == "loo" or job == "2_1":
            effective["Repeats"] = UNUSED
        if options.scheme != given.scheme and study.weighted:
            notes.append(
                "Validation is rebalanced, because Priors weights the classes: each fold also drops a row of "
                "every other class, so that the weights cannot reveal the held-out label."
            )
    runs = len(folds) * (1 + checks.permutations) if folds and job == "2_2" else 1
    plan = Plan(data, study, options, folds, checks, runs, effective, [*data.notes, *notes])
    raise_all([e for r in recipes for e in load_method(r.method).check(r, _outline(plan, r))][:1])
    effective |= as_alternatives(
        item for r in recipes for item in load_method(r.method).effective(r, _outline(plan, r)).items()
    )
    return plan


def _outline(plan: Plan, recipe: Recipe) -> Outline:
    study = plan.study
    shape = Shape(len(study.y), min(recipe.max_features or study.width, study.width), study.classes)
    return Outline(
        shape, len(study.features), study.width, plan.data.source.name, plan.fits, plan.checks.permutations
    )


def _mismatches(study: Study, data: Dataset, checks: CheckOptions) -> list[InputError]:
    errors: list[InputError] = []
    for recipe in study.recipes:
        if isinstance(recipe.priors, tuple) and len(recipe.priors) != study.classes:
            cause = f"Priors lists {len(recipe.priors)} shares, but there are {study.classes} classes."
            errors.append(
                SettingError("Priors", cause, f"Give one for each of {listed(data.layout.classes)}.")
            )
        shape = Shape(len(study.y), min(recipe.max_features or study.width, study.width), study.classes)
        errors += load_method(recipe.method).check(
            recipe, Outline(shape, len(study.features), study.width, data.source.name)
        )
    return errors


def _effective(study: Study) -> dict[str, Any]:
    effective: dict[str, Any] = {}
    if not study.nested:
        effective["InnerFolds"] = UNUSED
    if not any(recipe.select == "correlation" for recipe in study.recipes):
        effective["MinCorrelation"] = UNUSED
    return effective | {"NDATA": len(study.features), "NPATTERN": len(study.y)}
