"""TYPE=regress: a model of a number, its error on unseen rows, and its predictions."""

from nvclass import progress
from nvclass.engine.options import IntervalOptions
from nvclass.engine.regression import check_response, level_folds, regress
from nvclass.explain.rows import explain_fold
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import Outcome, Preview
from nvclass.jobs.plan import Plan, make_plan
from nvclass.jobs.saved_regression import as_model, predictions_for
from nvclass.report.procedure import method_name
from nvclass.report.regression.view import RegressionView
from nvclass.wording import counted


def preview(context: Context) -> Preview:
    plan = _plan(context)
    data, study = plan.data, plan.study
    assert plan.folds
    tables = [data, *filter(None, [context.test_vectors(data)])]
    work = (
        f"The run fits {method_name(study)} to {counted(len(data.x), 'row')}, with {plan.folds.description}."
    )
    seconds = plan.seconds() + (len(study.recipes) + len(level_folds(study) or ())) * study.trial_seconds()
    notes = [
        *(note for table in tables for note in table.notes),
        *filter(None, [plan.advice(context.workers)]),
    ]
    sources = [table.source for table in tables]
    return Preview(work, seconds, sources, notes, plan.effective, plan.runs * len(study.recipes))


def run(context: Context) -> Outcome:
    plan, executor = _plan(context), context.executor
    data, vectors = plan.data, context.test_vectors(plan.data)
    if advice := plan.advice(executor.workers):
        progress.say(advice)
    evaluation = plan.evaluate(executor, explain_fold if plan.study.training.explain else None)
    result = regress(data, evaluation, executor, context.options(IntervalOptions).coverage)
    view, saved = RegressionView.of(result), as_model(result)
    outcome = Outcome(
        f"Regression of {data.label_name}",
        view.conclusion,
        view.sections,
        view.fields,
        view.columns(),
        saved,
        view.notes(),
        [data.source],
        plan.effective,
        view.closing,
    )
    if not vectors:
        return outcome
    new = predictions_for(saved, vectors)
    answers = Outcome(
        "", lambda: list(new.conclusion()), new.sections, new.fields, new.columns(), notes=list(new.notes())
    )
    return outcome.with_vectors(answers, vectors)


def _plan(context: Context) -> Plan:
    plan = make_plan(context)
    check_response(plan.data)
    return plan
