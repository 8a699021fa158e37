"""TYPE=1_1 on a catalogue: measure its events as the model's were, and give a line for each."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nvclass.data import Coded, Dataset, Grouping
from nvclass.engine.calls import Calls
from nvclass.errors import InputError, SettingError
from nvclass.io.frame_table import read_columns
from nvclass.io.model import SavedModel
from nvclass.io.options import ReadOptions
from nvclass.io.vectors import vectors_of
from nvclass.jobs.context import Context
from nvclass.jobs.features import load_survey, skipped_fields, survey_preview
from nvclass.jobs.outcome import Outcome, Preview
from nvclass.jobs.saved_classifier import calls_for, outcome_of
from nvclass.report import features as report
from nvclass.seismic import measured_with
from nvclass.seismic.batch import RecordBatch, Survey, measure_all
from nvclass.seismic.columns import MEASURED_WITH
from nvclass.seismic.files import named_by
from nvclass.seismic.options import ArchiveOptions
from nvclass.seismic.station import Setup
from nvclass.seismic.table import feature_table
from nvclass.wording import counted


def measure(context: Context, saved: SavedModel) -> RecordBatch:
    return measure_all(*_load(context, saved), context.executor)


def preview(context: Context, saved: SavedModel) -> Preview:
    survey, setup = _load(context, saved)
    work = f"The run measures and classifies {counted(len(survey.tasks), 'event')}."
    return survey_preview(survey, setup, work, {})


def _load(context: Context, saved: SavedModel) -> tuple[Survey, Setup]:
    if saved.kind != "classifier" or "waveforms" not in saved.header:
        cause = f"{saved.source.name} is not a classifier that remembers how its waveforms were measured."
        remedy = f"Train one on a table from TYPE=features, with its column {MEASURED_WITH}."
        raise SettingError("Waveforms", cause, remedy)
    try:
        trained = saved.header["waveforms"]
        options = replace(measured_with.parsed(trained[MEASURED_WITH]), response=trained["response"])
        remembered = trained["inventory"] and Path(trained["inventory"])
    except (ValueError, KeyError, TypeError, AttributeError):
        cause = "The model's features were measured in a way that this version does not know."
        raise InputError(cause, "Measure and train again.", saved.source.name) from None
    inventory = context.options(ArchiveOptions).inventory
    if remembered and not inventory:
        if not named_by(remembered):
            cause = f"The model's features were measured with the inventory {remembered}, which is not there."
            raise SettingError("Inventory", cause, "Name the station metadata in Inventory=.")
        inventory = remembered
    return load_survey(context, replace(options, catalog=context.run.test_file), inventory, "TestVector")


def classify(batch: RecordBatch, saved: SavedModel, read: ReadOptions) -> Outcome:
    survey = batch.survey
    if survey.tasks:
        calls = calls_for(saved, _dataset(batch, saved, read))
        outcome, columns = outcome_of(saved, calls), _lines(batch, calls)
    else:  # A quiet hour is no error.
        names = ["event_id", "predicted", *(f"probability_{name}" for name in saved.layout.classes)]
        columns = {name: [] for name in (*names, "stations", "station_codes", "reason")}
        empty: dict[str, Any] = {"predictions": [], "events": {"predictions": []}}
        outcome = Outcome(
            f"Classification of {survey.source.name}", ["There are no events."], (), lambda: empty
        )
    inventory = {"Inventory": batch.setup.inventory.path} if batch.setup.inventory.path else {}
    return replace(
        outcome,
        sections=lambda: [*outcome.all_sections(), *report.record_sections(batch)],
        fields=lambda: outcome.fields() | {"skipped": skipped_fields(batch)},
        columns=columns,
        notes=[*report.skip_notes(batch), *outcome.notes],
        sources=batch.sources,
        effective=inventory | dict(outcome.effective),
    )


def _dataset(batch: RecordBatch, saved: SavedModel, read: ReadOptions) -> Dataset:
    """Read as the table would be. An event with no record gets an empty row, which has no call."""
    survey, found = batch.survey, feature_table(batch)
    rows = np.array([*(row for row, _ in batch.kept), *batch.unmeasured])
    order = np.argsort(rows, kind="stable")
    columns = {}
    for feature in saved.layout.features:
        if feature.name in found or not batch.kept:
            cells = found.get(feature.name, [])
            blank = np.nan if isinstance(cells, np.ndarray) else ""
            columns[feature.name] = np.array([*cells, *[blank] * len(batch.unmeasured)])[order]
    if saved.layout.label_name and saved.layout.label_name not in survey.carried:
        columns[saved.layout.label_name] = np.array(survey.labels)[rows[order]]
    table = read_columns(list(columns), list(columns.values()), ReadOptions(), saved.layout)
    table.file, table.sentinels = survey.source.name, False
    data = vectors_of(table, saved.layout, missing=read.missing)
    events = Coded(tuple(survey.event_ids), rows[order][data.row_numbers - 1])
    names = [
        *(batch.name(row, result) for row, result in batch.kept),
        *(survey.names[r] for r in batch.unmeasured),
    ]
    ids = [names[place] for place in order[data.row_numbers - 1]]
    return replace(data, ids=ids, groupings=(Grouping("event_id", events, "event"),), source=survey.source)


def _lines(batch: RecordBatch, calls: Calls) -> dict[str, Any]:
    events = calls.by_group
    assert events and calls.grouping and calls.data.ids
    codes: list[list[str]] = [[] for _ in events.rows]
    for row in np.flatnonzero(calls.usable).tolist():
        codes[calls.membership[1][row]].append(calls.data.ids[row].rpartition(" ")[2])
    reasons = report.unmeasured_reasons(batch)
    return {
        "event_id": events.data.ids,
        "predicted": events.predicted,
        **{f"probability_{name}": p for name, p in zip(events.classes, events.probability.T, strict=True)},
        "stations": events.members,
        "station_codes": list(map(" ".join, codes)),
        "reason": [reasons.get(row, reason) for row, reason in enumerate(events.reasons.text())],
    }
