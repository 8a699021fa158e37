"""TYPE=1_2, 2_1 and 2_2: train a classifier, and test it on new rows or on held-out ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from nvclass import progress
from nvclass.engine.accuracy import Accuracy
from nvclass.engine.calls import Calls
from nvclass.engine.comparison import Comparison
from nvclass.engine.model import taken
from nvclass.engine.training import Trained, fit
from nvclass.explain.rows import Examples, explain_fold
from nvclass.jobs import saved_model
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import Outcome, Preview
from nvclass.jobs.plan import Plan, make_plan
from nvclass.jobs.saved_classifier import as_model, calls_for, rule_of
from nvclass.methods import load_method
from nvclass.report import candidates
from nvclass.report.classification.calls import call_columns, call_records, call_table, decision_rule
from nvclass.report.classification.cautions import giveaways
from nvclass.report.classification.model import ModelView
from nvclass.report.classification.new_rows import NewRowsView
from nvclass.report.classification.plots import score_plot
from nvclass.report.classification.validation import ValidationView
from nvclass.report.document import Block, Section
from nvclass.report.explanations import explanation_section
from nvclass.report.methods import method_sections
from nvclass.report.procedure import method_name
from nvclass.report.records import described
from nvclass.report.selection import selection_section
from nvclass.seismic.columns import measurement_summary
from nvclass.wording import counted, listed, percent


def preview(context: Context) -> Preview:
    plan = make_plan(context)
    data, study = plan.data, plan.study
    tables = [data, *filter(None, [context.test_vectors(data)])]
    sizes = [f"{name}: {n:,}" for name, n in zip(data.layout.classes, np.bincount(study.y), strict=True)]
    how = f"by {plan.folds.description}" if plan.validates and plan.folds else "once"
    work = (
        f"There are {counted(len(data.x), 'row')} ({listed(sizes)}) with "
        f"{counted(len(data.features), 'feature')}. The run trains {method_name(study)} {how}."
    )
    notes = [*giveaways(data), *_notes(context, plan), *tables[-1].notes]
    notes += filter(None, [plan.advice(context.workers)])
    sources = [table.source for table in tables]
    return Preview(work, plan.seconds(), sources, notes, plan.effective, plan.runs * len(study.recipes))


def run(context: Context) -> Outcome:
    plan = make_plan(context)
    if advice := plan.advice(context.executor.workers):
        progress.say(advice)
    mode = {"1_2": _train_on_all, "2_1": _hold_one_out, "2_2": _cross_validate}[context.run.type]
    outcome, data = mode(context, plan), plan.data
    return replace(
        outcome,
        fields=lambda: {"data": described(data)} | outcome.fields(),
        notes=[*outcome.notes, *_notes(context, plan)],
        sources=[data.source, *outcome.sources],
        effective=plan.effective,
    )


def _notes(context: Context, plan: Plan) -> list[str]:
    notes = list(plan.data.notes)
    if plan.folds and plan.folds.scheme == "rebalanced" and not context.given("Validation"):
        cause = "Priors weights the classes" if plan.study.weighted else "probabilities are calibrated"
        notes.append(
            f"Validation is rebalanced, because {cause}: each fold also drops a row of every other class, so "
            "that the class shares cannot reveal the held-out label."
        )
    if not plan.validates and context.settings.value("Validation") in ("kfold", "forward") and plan.folds:
        notes.append("TYPE=2_1 holds out one row, so the given Validation does not apply.")
    return notes


def _cross_validate(context: Context, plan: Plan) -> Outcome:
    study, data, explain = plan.study, plan.data, plan.study.training.explain
    evaluation = plan.evaluate(context.executor, explain_fold if explain else None)
    held_out, count = evaluation.held_out, len(evaluation.held_out.rows)
    repeats = [
        taken(held_out.output, slice(r * count, (r + 1) * count)) for r in range(held_out.folds.repeats)
    ]
    calls = Calls(data, held_out.rows, data.layout.classes, repeats, rule_of(study), held_out=True)
    examples = Examples.of(data) if explain else None
    trained = fit(study, context.executor) if _needs_final_model(context, plan) else None
    model = trained and ModelView(trained, data)
    view = ValidationView(evaluation, calls, trained, examples)
    winner, selected = trained.winner if trained else 0, held_out.tally("selected")
    notes = [*view.cautions, *view.notes()]
    notes += [note for note in model.notes() if note not in held_out.tally("notes")] if model else []

    def sections() -> list[Section]:
        found = list(view.sections())
        if model:
            found += [
                selection_section(model.trained, data, selected, len(held_out.folds)),
                model.boundary_section(),
            ]
        traces = [fold.trace for fold in held_out.kept if fold.candidate == winner]
        return found + method_sections(study.recipes[winner], data, trained, traces)

    def fields() -> dict[str, Any]:
        found = view.json() | (model.json() if model else {})
        if selected:
            found.setdefault("selection", {})["chosen_in_folds"] = dict(selected.most_common())
        return found | {"predictions": lambda: call_records(calls, examples)}

    saving = trained and "ResNetFName" in context.outputs
    return Outcome(
        f"Cross-validation of {data.source.short_name}",
        view.conclusion,
        sections,
        fields,
        call_columns(calls, examples),
        as_model(study, trained, data, (view.leading, held_out.folds)) if trained and saving else None,
        notes,
        closing=lambda: [view.methods(measurement_summary(data))],
    )


def _needs_final_model(context: Context, plan: Plan) -> bool:
    """Whether one more fit, on all rows, is to be saved or has anything to add to the JSON or a report."""
    study, recipe = plan.study, plan.study.recipes[0]
    method = load_method(recipe.method)
    if (
        study.nested
        or "ResNetFName" in context.outputs
        or recipe.select != "none"
        or recipe.transform == "log"
    ):
        return True
    if method.leave_one_out or (method.is_linear(recipe) and study.classes == 2):
        return True
    return context.reports and (method.shows_model or study.width == 2)


def _hold_one_out(context: Context, plan: Plan) -> Outcome:
    data, study = plan.data, plan.study
    assert plan.folds
    row = int(np.flatnonzero(data.row_numbers == context.run.held_out)[0])
    trained = fit(study, context.executor, plan.folds.train(plan.folds.holding(row)))
    saved = as_model(study, trained, data)
    calls, examples = calls_for(saved, replace(data, groupings=()), row), saved_model.examples(saved)
    verdict = f", which is {'wrong' if calls.wrong[0] else 'right'}" if calls.answered[0] else ""
    conclusion: list[Block] = [
        f"Row {data.row_name(row)} is called {calls.predicted.text()[0]}{verdict}.",
        call_table(calls, np.array([0])),
        decision_rule(calls),
        f"Trained {method_name(study, trained.recipe)} on {len(trained.rows):,} of the other rows.",
    ]
    fields = {"errors": int(calls.wrong[0]), "predictions": lambda: call_records(calls, examples)}
    why = [explanation_section(calls.scores.extras, data, calls.rows, examples, calls.classes)]
    title = f"Row {data.row_name(row)} of {data.source.short_name}"
    outcome = Outcome(title, conclusion, why, lambda: fields, call_columns(calls, examples))
    return _with_model(outcome, plan, trained, data.x[[row]])


def _train_on_all(context: Context, plan: Plan) -> Outcome:
    data, study = plan.data, plan.study
    vectors = context.test_vectors(data)
    trained = fit(study, context.executor)
    saved = as_model(study, trained, data)
    own = replace(saved, header=saved.header | {"explain": study.training.explain and not vectors})
    fitted, examples = calls_for(own, data, training=True), saved_model.examples(saved)
    errors = int(fitted.wrong.sum())
    summary = (
        f"Trained {method_name(study, trained.recipe)} on {counted(len(data.x), 'row')}. It gets {errors:,} "
        f"of those wrong ({percent(errors / len(data.x))}), which is optimistic: cross-validation "
        "(TYPE=2_2) estimates the error on new rows."
    )
    title, fields = f"Training on {data.source.short_name}", {"training_errors": errors, "predictions": []}
    if not vectors:
        outcome = Outcome(
            title,
            lambda: [summary, score_plot(Accuracy(fitted))],
            (),
            lambda: fields,
            call_columns(fitted, examples),
            saved,
        )
        return _with_model(outcome, plan, trained)
    view = NewRowsView(calls_for(saved, vectors), examples)
    outcome = Outcome(
        title,
        lambda: [*view.conclusion(), summary],
        view.sections,
        lambda: fields | view.json(),
        call_columns(view.calls, examples),
        saved,
        [*view.notes(), *(f"{vectors.source.name}: {note}" for note in vectors.notes)],
        [vectors.source],
    )
    return _with_model(outcome, plan, trained, vectors.x)


def _with_model(outcome: Outcome, plan: Plan, trained: Trained, vectors: Any = None) -> Outcome:
    """Add what there is to say about the one trained classifier, and how it was chosen."""
    study, data, model = plan.study, plan.data, ModelView(trained, plan.data, vectors)
    compared = Comparison.on_inner_folds(study, trained) if len(study.recipes) > 1 else None
    cautions = [*trained.model.fitted.alarms, *giveaways(data)]
    chosen = [candidates.chosen_line(compared, trained.winner)] if compared else []

    def sections() -> list[Section]:
        table = [candidates.candidates_section(compared)] if compared else []
        found = [*table, *outcome.all_sections(), selection_section(trained, data), model.boundary_section()]
        return found + method_sections(trained.recipe, data, trained, [])

    def fields() -> dict[str, Any]:
        table = {"candidates": candidates.candidate_records(compared, trained.winner)} if compared else {}
        return table | model.json() | outcome.fields()

    return replace(
        outcome,
        conclusion=lambda: [*cautions, *outcome.whole_conclusion(), *chosen],
        sections=sections,
        fields=fields,
        notes=[
            *cautions,
            *model.notes(),
            *outcome.notes,
            *(candidates.failures(compared) if compared else []),
        ],
    )
