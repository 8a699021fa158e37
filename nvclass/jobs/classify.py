"""TYPE=1_2, 2_1 and 2_2: train a classifier, and test it on new vectors or on held-out patterns."""

from dataclasses import replace
from typing import Any

import numpy as np

from nvclass import progress
from nvclass.data import Arrays
from nvclass.engine.classifier import ONLY_CLASS
from nvclass.engine.crossval import cross_validate
from nvclass.engine.permutation import permutation_test
from nvclass.engine.training import train
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import Outcome, Preview
from nvclass.jobs.plan import Plan, make_plan
from nvclass.jobs.saved_classifier import answer, as_model
from nvclass.methods import load_method
from nvclass.methods.recipe import Recipe
from nvclass.report.classification.candidates import Comparison
from nvclass.report.classification.model import ModelView
from nvclass.report.classification.selection import selection_section
from nvclass.report.classification.validation import ValidationView
from nvclass.report.classification.vectors import VectorsView
from nvclass.report.classification.wording import method_name
from nvclass.report.document import Block, Section
from nvclass.report.methods import MethodView, describe_method
from nvclass.report.records import described
from nvclass.wording import counted, listed, percent

NOTHING_LEARNED = "Nothing was learned"


def preview(context: Context) -> Preview:
    plan = make_plan(context)
    data, recipes = plan.data, plan.study.recipes
    tables = [data, *filter(None, [context.test_vectors(data.layout)])]
    sizes = [f"{name}: {n:,}" for name, n in zip(data.layout.classes, np.bincount(plan.study.y), strict=True)]
    how = f"by {plan.folds.description}" if plan.runs > 1 and plan.folds else "once"
    work = (
        f"There are {counted(len(data.x), 'pattern')} ({listed(sizes)}) with "
        f"{counted(len(data.features), 'feature')}. The run trains {method_name(recipes)} {how}."
    )
    notes = [*plan.notes, *tables[-1].notes, *filter(None, [plan.advice(context.workers)])]
    sources = [table.source for table in tables]
    return Preview(work, plan.seconds(), sources, notes, plan.effective, plan.runs * len(recipes))


def run(context: Context) -> Outcome:
    plan = make_plan(context)
    if advice := plan.advice(context.executor.workers):
        progress.say(advice)
    mode = {"1_2": _train_on_all, "2_1": _hold_one_out, "2_2": _cross_validate}[context.run.type]
    outcome, data = mode(context, plan), plan.data
    alarms = [note for note in outcome.notes if note.startswith(NOTHING_LEARNED)]
    return replace(
        outcome,
        conclusion=[*alarms, *outcome.conclusion],
        fields=lambda: {"data": described(data)} | outcome.fields(),
        notes=[*outcome.notes, *plan.notes],
        sources=[data.source, *outcome.sources],
        effective=plan.effective,
    )


def _cross_validate(context: Context, plan: Plan) -> Outcome:
    study, data, executor, checks = plan.study, plan.data, context.executor, plan.checks
    assert plan.folds
    held_out, test = cross_validate(study, plan.folds, executor, checks.importance), None
    if checks.permutations:
        test = permutation_test(study, plan.fold_options, held_out, checks.permutations, executor)
    view = ValidationView(study, data, held_out, test)
    best = view.comparison.best if view.comparison else 0
    recipe, model, notes = study.recipes[best], None, list(view.notes())
    if _describes_all_rows(context, plan, recipe):
        model = ModelView(train(replace(study, recipes=[recipe]), executor), data)
        in_folds = held_out.tally("notes")
        notes += [note for note in model.notes() if note not in in_folds]
    selected = held_out.tally("selected")

    def sections() -> list[Section]:
        found = list(view.sections())
        if model:
            found += [selection_section(model, selected, len(held_out.folds)), model.boundary_section()]
        traces = [fold.trace for fold in held_out.kept if fold.candidate == best]
        return found + _method_sections(recipe, data.layout.classes, model, traces)

    def fields() -> dict[str, Any]:
        found = view.json() | (model.json() if model else {})
        if selected:
            found.setdefault("selection", {})["chosen_in_folds"] = dict(selected.most_common())
        return found | {"predictions": view.answers.json}

    title, columns = f"Cross-validation of {data.source.name}", view.answers.columns()
    return Outcome(title, view.conclusion(), sections, fields, columns, notes=notes, closing=[view.methods()])


def _describes_all_rows(context: Context, plan: Plan, recipe: Recipe) -> bool:
    """Whether one more fit, on all rows, has anything to add to the JSON or to a report."""
    shown = load_method(recipe.method).shows_model and getattr(recipe.options, "kernel", "linear") == "linear"
    if recipe.select != "none" or recipe.transform == "log" or recipe.method in ("lda", "qda"):
        return True
    if shown and plan.study.classes == 2 and recipe.method in ("logistic", "margin"):
        return True
    return bool(context.outputs.keys() & {"ReportFName", "PlotFolder"}) and (shown or plan.study.width == 2)


def _hold_one_out(context: Context, plan: Plan) -> Outcome:
    data = plan.data
    assert plan.folds
    row = int(np.flatnonzero(data.row_numbers == context.run.held_out)[0])
    trained = train(plan.study, context.executor, plan.folds.train(plan.folds.holding(row)))
    answers = answer(trained.classifier, data.layout.classes, data, plan.study.decisions.min_confidence, row)
    verdict = f", which is {'wrong' if answers.wrong[0] else 'right'}" if answers.answered[0] else ""
    conclusion: list[Block] = [
        f"Pattern {data.row_name(row)} is called {answers.predicted.text()[0]}{verdict}.",
        answers.table(np.array([0])),
        answers.rule,
        f"Trained {method_name([trained.recipe])} on {len(trained.rows):,} of the other patterns.",
    ]
    fields = {"errors": int(answers.wrong[0]), "predictions": answers.json}
    title = f"Pattern {data.row_name(row)} of {data.source.name}"
    outcome = Outcome(title, conclusion, (), lambda: fields, answers.columns())
    return _with_model(outcome, plan, ModelView(trained, data, data.x[[row]]))


def _train_on_all(context: Context, plan: Plan) -> Outcome:
    data, classes, least = plan.data, plan.data.layout.classes, plan.study.decisions.min_confidence
    vectors = context.test_vectors(data.layout)
    trained = train(plan.study, context.executor)
    fitted = answer(trained.classifier, classes, data, least)
    errors = int(fitted.wrong.sum())
    summary = (
        f"Trained {method_name([trained.recipe])} on {counted(len(data.x), 'pattern')}. It gets {errors:,} "
        f"of those wrong ({percent(errors / len(data.x))}), which is optimistic: TYPE=2_2 estimates the "
        "error on new patterns."
    )
    title, model = f"Training on {data.source.name}", as_model(trained, data, least)
    fields: dict[str, Any] = {"training_errors": errors, "predictions": []}
    if not vectors:
        outcome = Outcome(title, [summary], (), lambda: fields, fitted.columns(), model)
        return _with_model(outcome, plan, ModelView(trained, data))
    view = VectorsView(answer(trained.classifier, classes, vectors, least))
    outcome = Outcome(
        title,
        [*view.conclusion(), summary],
        view.sections,
        lambda: fields | view.json(),
        view.answers.columns(),
        model,
        [*view.notes(), *(f"{vectors.source.name}: {note}" for note in vectors.notes)],
        [vectors.source],
    )
    return _with_model(outcome, plan, ModelView(trained, data, vectors.x))


def _with_model(outcome: Outcome, plan: Plan, model: ModelView) -> Outcome:
    """Add what there is to say about the one trained classifier, and how it was chosen."""
    trained = model.trained

    def sections() -> list[Section]:
        method = _method_sections(trained.recipe, model.classes, model, [])
        return [*outcome.all_sections(), selection_section(model), model.boundary_section(), *method]

    def fields() -> dict[str, Any]:
        return model.json() | outcome.fields()

    notes = [*model.notes(), *outcome.notes]
    if len(trained.trials) == 1:
        return replace(outcome, sections=sections, fields=fields, notes=notes)
    compared = Comparison.on_inner_folds(plan.study, trained)
    table = Section("Candidates", compared.blocks(f"{plan.study.decisions.inner_folds} inner folds"))
    return replace(
        outcome,
        conclusion=[
            *outcome.conclusion,
            f"Chosen among {len(trained.trials)} candidates: {compared.best_name}.",
        ],
        sections=lambda: [table, *sections()],
        fields=lambda: {"candidates": compared.json()} | fields(),
        notes=[*notes, *compared.notes()],
    )


def _method_sections(
    recipe: Recipe, classes: tuple[str, ...], model: ModelView | None, fold_traces: list[Arrays]
) -> list[Section]:
    traces = list(filter(None, fold_traces))
    if model is None or ONLY_CLASS in (fitted := model.classifier.fitted).arrays:
        return describe_method(MethodView(recipe, classes, (), None, traces)) if traces else []
    return describe_method(MethodView(recipe, classes, model.inputs, fitted, traces or [fitted.trace]))
