"""TYPE=regress: a stepwise polynomial, its error on unseen rows, and predictions."""

from dataclasses import replace
from typing import Any

import numpy as np

from nvclass.data import Dataset
from nvclass.engine.folds import Folds
from nvclass.engine.options import FoldOptions
from nvclass.io.model import SavedModel
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import UNUSED, Outcome, Preview
from nvclass.methods.polynomial.diagnostics import rms
from nvclass.regression.fit import Fit, candidate_terms, fit
from nvclass.regression.heldout import HeldOut, default_folds, fold_seconds, hold_out, level_folds
from nvclass.regression.model import Model
from nvclass.regression.options import RegressOptions
from nvclass.report import regression as summary
from nvclass.report import regression_predictions as predictions_report
from nvclass.report.document import Section
from nvclass.report.records import described, predictions
from nvclass.report.regression_sections import sections
from nvclass.wording import counted


def run(context: Context) -> Outcome:
    data, vectors, folds = _load(context)
    fitted = fit(data, context.options(RegressOptions))
    held_out = hold_out(fitted, folds, context.executor)
    by_level = level_folds(fitted.y)
    levels = None if by_level is None else hold_out(fitted, by_level, context.executor, fixed_terms=True)
    model = Model.of(fitted, held_out, levels)
    columns = _training_columns(fitted, held_out)
    outcome = Outcome(
        title=f"Regression of {data.label_name}",
        conclusion=summary.conclusion(fitted, held_out, levels),
        sections=sections(fitted, held_out, levels),
        fields=lambda: _row_fields(data, columns) | {"regression": _regression(fitted, held_out, levels)},
        columns=columns,
        model=SavedModel("regression", data.layout, model.header(), model.arrays()),
        notes=[
            *data.notes,
            *summary.notes(fitted, held_out, levels),
            *predictions_report.interval_notes(model.accuracy),
        ],
        sources=[data.source],
        effective=_effective(data, folds),
        closing=[summary.methods(fitted, held_out)],
    )
    return outcome.with_vectors(_predict(model, vectors), vectors) if vectors else outcome


def apply(saved: SavedModel, data: Dataset) -> Outcome:
    model = Model.load(saved.header, saved.arrays)
    outcome = _predict(model, replace(data, label_name=saved.layout.label_name))
    record = Section("The model's accuracy", predictions_report.track_record(model.accuracy))
    notes = [*outcome.notes, *predictions_report.interval_notes(model.accuracy)]
    return replace(outcome, sections=[*outcome.all_sections(), record], notes=notes)


def preview(context: Context) -> Preview:
    data, vectors, folds = _load(context)
    terms, rows = len(candidate_terms(data, context.options(RegressOptions))), len(data.x)
    rows_factored = rows if np.isnan(data.x).any() else len(folds.order) / len(folds)
    seconds = 0.3 + 2 * fold_seconds(terms, rows) + len(folds) * fold_seconds(terms, rows_factored)
    work = f"The run fits up to {counted(terms, 'term')} to {counted(rows, 'row')}, with {folds.description}."
    tables = [data] if vectors is None else [data, vectors]
    notes = [note for table in tables for note in table.notes]
    return Preview(
        work, seconds, [table.source for table in tables], notes, _effective(data, folds), pieces=len(folds)
    )


def _load(context: Context) -> tuple[Dataset, Dataset | None, Folds]:
    data = context.patterns("response")
    folds = default_folds(data, context.options(FoldOptions), context.seed)
    return data, context.test_vectors(data.layout), folds


def _effective(data: Dataset, folds: Folds) -> dict[str, Any]:
    count = len(folds) // folds.repeats if folds.scheme == "kfold" else UNUSED
    return {
        "GroupColumn": next(iter(data.group_names), None),
        "Validation": folds.scheme,
        "Folds": count,
        "Repeats": UNUSED if count is UNUSED else folds.repeats,
    }


def _predict(model: Model, data: Dataset) -> Outcome:
    found = model.predict(data.x)
    columns = _row_columns(data) | {
        "predicted": found.values,
        "lower": found.values - found.margin,
        "upper": found.values + found.margin,
        "cv_lower": found.values - model.accuracy.widening * found.margin,
        "cv_upper": found.values + model.accuracy.widening * found.margin,
        "mean_lower": found.values - found.mean_margin,
        "mean_upper": found.values + found.mean_margin,
        "extrapolation": found.extrapolated,
        "imputed": found.imputed,
    }
    errors = np.empty(0) if data.response is None else data.response - found.values
    errors = errors[np.isfinite(errors)]
    scores = {"test_rmse": rms(errors)} if len(errors) else {}
    return Outcome(
        title=f"Predictions of {data.label_name}",
        conclusion=predictions_report.conclusion(data, found, model.accuracy, scores.get("test_rmse")),
        sections=predictions_report.sections(data, found, model.accuracy),
        fields=lambda: _row_fields(data, columns) | scores,
        columns=columns,
        notes=predictions_report.notes(data, found),
    )


def _row_columns(data: Dataset) -> dict[str, Any]:
    columns = {"row": data.row_numbers, "id": data.ids, "true": data.response}
    return {name: column for name, column in columns.items() if column is not None}


def _training_columns(fitted: Fit, held_out: HeldOut) -> dict[str, Any]:
    found = fitted.diagnostics
    return _row_columns(fitted.data) | {
        "predicted": held_out.predicted.mean(axis=0),
        "fitted": found.fitted,
        "residual": found.residuals,
        "studentised": found.studentised,
        "leverage": found.leverage,
        "cook": found.cook,
    }


def _row_fields(data: Dataset, columns: dict[str, Any]) -> dict[str, Any]:
    table = described(data) | {"response": data.label_name}
    return {"data": table, "predictions": lambda: predictions(columns)}


def _regression(fitted: Fit, held_out: HeldOut, levels: HeldOut | None) -> dict[str, Any]:
    found = fitted.diagnostics
    terms = zip(fitted.names, found.coefficients, found.se, found.t, found.p, strict=True)
    plain = (
        "r2",
        "adjusted_r2",
        "f",
        "f_p",
        "aic",
        "bic",
        "durbin_watson",
        "condition",
        "rmse",
        "press_rmse",
    )
    return {
        "terms": [dict(zip(("name", "coefficient", "se", "t", "p"), term, strict=True)) for term in terms],
        "dropped": fitted.dropped,
        "dependent": [fitted.name(place) for place in fitted.dependent],
        "steps": [
            {"action": "add" if step.entered else "drop", "term": fitted.name(step.term), "p": step.p}
            for step in fitted.selection.steps
        ],
        **{name: getattr(found, name) for name in plain},
        "sigma": fitted.solution.polynomial.sigma,
        "white_p": found.white.p,
        "cv_rmse": held_out.rmse,
        "cv_mae": held_out.mae,
        "cv_coverage": held_out.coverage,
        "level_rmse": levels.rmse if levels else None,
        "influential_rows": fitted.data.row_numbers[found.influential()],
    }
