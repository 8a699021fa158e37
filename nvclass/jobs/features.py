"""TYPE=features: from a catalogue or an index of waveforms to a table of features."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from nvclass.errors import InputError, SettingError
from nvclass.io.options import ReadOptions
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import UNUSED, Columns, Outcome, Preview
from nvclass.report import features as report
from nvclass.report.records import records
from nvclass.seismic.batch import RecordBatch, Survey, catalog_survey, index_survey, measure_all
from nvclass.seismic.catalog import read_catalog
from nvclass.seismic.columns import is_default_feature
from nvclass.seismic.inventory import Inventory, read_inventory
from nvclass.seismic.options import ArchiveOptions, FeatureOptions
from nvclass.seismic.station import Setup
from nvclass.seismic.table import feature_table
from nvclass.wording import counted, listed


def run(context: Context) -> Outcome:
    survey, setup = _load(context)
    batch = measure_all(survey, setup, context.executor)
    if not batch.kept:
        raise _nothing_measured(batch)
    columns = feature_table(batch)
    return Outcome(
        title="Waveform features",
        conclusion=lambda: report.conclusion(batch, context.run.result_file),
        sections=lambda: report.sections(batch),
        fields=lambda: _fields(batch, columns),
        columns=columns,
        notes=report.notes(batch),
        sources=batch.sources,
        effective=_effective(setup.options),
        closing=lambda: [report.methods(batch, columns)],
    )


def preview(context: Context) -> Preview:
    survey, setup = _load(context)
    noun = "event" if setup.options.catalog else "record"
    work = (
        f"The run measures {counted(len(survey.tasks), noun)} in {counted(len(setup.options.bands), 'band')}."
    )
    return survey_preview(survey, setup, work, _effective(setup.options))


def survey_preview(survey: Survey, setup: Setup, work: str, effective: dict[str, Any]) -> Preview:
    notes, noun = list(survey.notes), "event" if survey.lines is None else "record"
    absent = [
        name
        for name, files in zip(survey.names, survey.files, strict=True)
        if not any(map(os.path.isfile, files))
    ]
    if absent:
        notes.append(f"{counted(len(absent), noun)} will be skipped, having no file: {listed(absent)}.")
    sources = [survey.source, *filter(None, [setup.inventory.source])]
    return Preview(work, survey.seconds, sources, notes, effective, len(survey.blocks))


def load_survey(
    context: Context, options: FeatureOptions, inventory: Path | None, key: str = "Catalog"
) -> tuple[Survey, Setup]:
    """`key` is the one that names the catalogue."""
    read, waveforms = context.options(ReadOptions), context.options(ArchiveOptions).waveforms
    if options.index:
        survey = index_survey(options.index, read)
    else:
        assert options.catalog and waveforms
        catalog = read_catalog(context.frames.get(key, options.catalog), read)
        survey = catalog_survey(catalog, waveforms, options)
    setup = Setup(options, read_inventory(inventory) if inventory else Inventory(), read.missing_codes)
    context.protect([*survey.inputs, *setup.inventory.files])
    return survey, setup


def _load(context: Context) -> tuple[Survey, Setup]:
    options, archive = context.options(FeatureOptions), context.options(ArchiveOptions)
    if options.catalog and options.index:
        raise SettingError("WaveformIndex", "Catalog and WaveformIndex are both set.", "Keep one.")
    if not options.index and not (options.catalog and archive.waveforms):
        cause = "TYPE=features needs Catalog and Waveforms, or else WaveformIndex."
        raise SettingError("TYPE", cause, f"Add a line {'Waveforms' if options.catalog else 'Catalog'}=...")
    if options.response == "required" and not archive.inventory:
        raise SettingError("Response", "Response=required needs Inventory.", "Add a line Inventory=...")
    low, high = options.span
    if not low < options.split_hz < high:
        cause = f"SpectralSplit is {options.split_hz:g} Hz, outside Bands."
        raise SettingError("SpectralSplit", cause, f"Choose a frequency between {low:g} and {high:g} Hz.")
    return load_survey(context, options, archive.inventory)


def _effective(options: FeatureOptions) -> dict[str, Any]:
    unused = ["Missing", "Seed", *(["Waveforms", "MaxDistance"] if options.index else [])]
    return {"SpectralSplit": options.split_hz} | dict.fromkeys(unused, UNUSED)


def _nothing_measured(batch: RecordBatch) -> InputError:
    survey = batch.survey
    if not batch.results:
        return InputError("The catalogue has no events.", " ".join(survey.notes), survey.source.name)
    row, first = batch.results[0]
    cause = f"No record could be measured. For {batch.name(row, first) or 'the first'}, {first.remarks[0]}."
    reasons = list(dict.fromkeys(result.remarks[0] for _, result in batch.results))[1:]
    remedy = [f"Other reasons: {'; '.join(reasons[:3])}."] if reasons else []
    line = survey.lines[row] if survey.lines else None
    return InputError(cause, " ".join([*remedy, *survey.notes]), survey.source.name, line)


def _fields(batch: RecordBatch, columns: Columns) -> dict[str, Any]:
    measured = [name for name, values in batch.values.items() if not np.isnan(values).all()]
    rows, results = zip(*batch.kept, strict=True)
    more: Columns = {
        "components": [len(r.channels) for r in results],
        "remarks": [r.remarks for r in results],
    }
    return {
        "data": {
            "rows": len(batch.kept),
            "features": list(filter(is_default_feature, measured)),
            "classes": sorted(set(batch.of_kept(batch.survey.labels)) - {""}),
        },
        "records": records({"row": np.add(rows, 1), **columns, **more}),
        "skipped": skipped_fields(batch),
    }


def skipped_fields(batch: RecordBatch) -> list[dict[str, Any]]:
    survey = batch.survey
    return [
        {
            "row": row + 1,
            "event_id": survey.event_ids[row] or None,
            "station": result.station or None,
            "file": survey.names[row] if survey.lines else " ".join(result.files) or None,
            "reason": result.remarks[0],
        }
        for row, result in batch.skipped
    ]
