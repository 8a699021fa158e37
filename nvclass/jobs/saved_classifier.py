"""A classifier's decisions into its model file, and its calls for new rows."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import numpy as np

from nvclass.data import Dataset
from nvclass.engine.accuracy import Accuracy
from nvclass.engine.calls import Calls, Rule
from nvclass.engine.target import Classes
from nvclass.explain.boundary import distances
from nvclass.io.model import SavedModel
from nvclass.jobs import saved_model
from nvclass.jobs.outcome import Outcome
from nvclass.report.classification.calls import call_columns
from nvclass.report.classification.new_rows import NewRowsView, model_section, track_record
from nvclass.report.records import described

if TYPE_CHECKING:  # Applying a model need not load what trains one.
    from nvclass.engine.folds import Folds
    from nvclass.engine.study import Study
    from nvclass.engine.training import Trained


def rule_of(study: Study) -> Rule:
    assert isinstance(study.target, Classes)
    chosen = study.decisions
    return Rule(
        chosen.calibrated, chosen.min_confidence, study.positive, chosen.sensitivity, study.target.priors
    )


def as_model(
    study: Study, trained: Trained, data: Dataset, measured: tuple[Accuracy, Folds] | None = None
) -> SavedModel:
    rule = replace(rule_of(study), priors=trained.recipe.priors, chosen_classes=data.chosen_classes)
    header = {name: value for name, value in asdict(rule).items() if name != "calibrated"}
    if measured:
        header["validation"] = track_record(*measured)
    return saved_model.as_saved(trained, data, study.training.explain, **header)


def calls_for(saved: SavedModel, data: Dataset, row: int | None = None, training: bool = False) -> Calls:
    """For every row of a table, or the one that was held out of it. A `training` table is scored whole."""
    header, model = saved.header, saved_model.restore(saved)
    rows = np.arange(len(data.x)) if row is None else np.array([row])
    scores = saved_model.answer(saved, model, data.x if row is None else data.x[rows])
    if (distance := distances(model, scores)) is not None:
        scores.extras["distance"] = distance
    priors = header.get("priors", "data")
    rule = Rule(
        model.calibration is not None,
        float(header["min_confidence"]),
        header.get("positive"),
        header.get("sensitivity"),
        priors if isinstance(priors, str) else tuple(priors),
        bool(header.get("chosen_classes")),
    )
    shared = saved_model.shared_rows(saved, data) if data.labels and row is None and not training else None
    return Calls(data, rows, saved.layout.classes, [scores], rule, unscored=shared)


def apply(saved: SavedModel, data: Dataset) -> Outcome:
    return outcome_of(saved, calls_for(saved, data))


def outcome_of(saved: SavedModel, calls: Calls) -> Outcome:
    data, examples = calls.data, saved_model.examples(saved)
    view = NewRowsView(calls, examples)
    remembered = {"model_validation": saved.header["validation"]} if "validation" in saved.header else {}
    return Outcome(
        f"Classification of {data.source.short_name}",
        lambda: view.conclusion(saved.header.get("validation")),
        lambda: [*view.sections(), model_section(saved.header)],
        lambda: {"data": described(data, calls.classes)} | remembered | view.json(),
        call_columns(calls, examples),
        notes=view.notes(),
        effective={"MinConfidence": calls.rule.min_confidence, "Explain": bool(saved.header.get("explain"))},
    )
