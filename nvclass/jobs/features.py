"""TYPE=features: from an index of waveforms to a pattern file."""

import hashlib
import os
from typing import Any

import numpy as np

from nvclass.data import Source
from nvclass.errors import InputError, SettingError
from nvclass.io.options import ReadOptions
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import UNUSED, Columns, Outcome, Preview
from nvclass.report import features as report
from nvclass.report.records import records
from nvclass.seismic.batch import RECORDS_A_BLOCK, Batch, measure_all
from nvclass.seismic.features import SNR_NAMES
from nvclass.seismic.index import Index, read_index
from nvclass.seismic.options import FeatureOptions
from nvclass.wording import counted, listed

SECONDS_A_RECORD = 0.001


def run(context: Context) -> Outcome:
    options, index = _load(context)
    batch = measure_all(index, options, context.options(ReadOptions).missing_codes, context.executor)
    if not batch.kept:
        raise _nothing_measured(batch)
    columns = _columns(batch)
    return Outcome(
        title="Waveform features",
        conclusion=report.conclusion(batch, context.run.result_file),
        sections=report.sections(batch),
        fields=lambda: _fields(batch, columns),
        columns=columns,
        notes=[*index.notes, *report.notes(batch)],
        sources=[index.source, _waveform_source(batch)],
        effective={"SpectralSplit": options.split_hz, "Missing": UNUSED, "Seed": UNUSED},
    )


def preview(context: Context) -> Preview:
    options, index = _load(context)
    absent = [index.name(row) for row, entry in enumerate(index.entries) if not os.path.isfile(entry.path)]
    notes = [f"{counted(len(absent), 'record')} will be skipped, having no file: {listed(absent)}."]
    work = (
        f"The run measures {counted(len(index.entries), 'record')} in {counted(len(options.bands), 'band')}."
    )
    seconds = 0.5 + SECONDS_A_RECORD * len(index.entries)
    pieces = 1 + len(index.entries) // RECORDS_A_BLOCK
    return Preview(work, seconds, [index.source], index.notes + notes * bool(absent), pieces=pieces)


def _load(context: Context) -> tuple[FeatureOptions, Index]:
    options = context.options(FeatureOptions)
    assert options.index
    low, high = options.span
    if not low < options.split_hz < high:
        cause = f"SpectralSplit is {options.split_hz:g} Hz, outside Bands."
        raise SettingError("SpectralSplit", cause, f"Choose a frequency between {low:g} and {high:g} Hz.")
    index = read_index(options.index, context.options(ReadOptions))
    context.protect(sorted(filter(os.path.isfile, {entry.path for entry in index.entries})))
    return options, index


def _nothing_measured(batch: Batch) -> InputError:
    index, others = batch.index, len(batch.results) - 1
    cause = f"No record could be measured. For {index.name(0) or 'the first'}, {batch.results[0].remarks[0]}."
    reasons = list(dict.fromkeys(result.remarks[0] for result in batch.results))[1:]
    remedy = f"Other reasons: {'; '.join(reasons[:3])}." if reasons else "The rest are alike." * bool(others)
    return InputError(cause, remedy, index.source.name, index.lines[0])


def _columns(batch: Batch) -> Columns:
    """The readers know these names, and take none but the measurements as features."""
    index, kept = batch.index, batch.kept
    columns: dict[str, Any] = {}
    if "event_id" in index.text:
        columns["event_id"] = [index.text["event_id"][row] for row in kept]
    if any(stations := [batch.results[row].station for row in kept]):
        columns["station"] = stations
    if index.distances:
        columns["distance_km"] = np.array(index.distances)[kept]
    columns["file"] = [index.name(row) for row in kept]
    # Further digits are rounding error, which would differ between machines.
    rounded = np.array([[float(f"{value:.7g}") for value in row] for row in batch.values.tolist()])
    columns |= dict(zip(batch.names, rounded.T, strict=True))
    columns["class"] = batch.classes
    return columns


def _fields(batch: Batch, columns: Columns) -> dict[str, Any]:
    features = [name for name in batch.names if name not in SNR_NAMES]
    remarks = [batch.results[row].remarks for row in batch.kept]
    return {
        "data": {"rows": len(batch.kept), "features": features, "classes": sorted({*batch.classes} - {""})},
        "records": records({"row": np.add(batch.kept, 1), **columns, "remarks": remarks}),
        "skipped": [
            {"row": row + 1, "file": batch.index.name(row), "reason": batch.results[row].remarks[0]}
            for row in batch.skipped
        ],
    }


def _waveform_source(batch: Batch) -> Source:
    hashes = {
        entry.path: result.sha256 for entry, result in zip(batch.index.entries, batch.results, strict=True)
    }
    digests = [digest for digest in hashes.values() if digest]
    rates = sorted({batch.results[row].rate for row in batch.kept})
    decisions = (
        ("Sampling rates", f"{listed([f'{rate:g}' for rate in rates])} Hz"),
        ("Hash", "of the files' own hashes, joined in the order of the index"),
    )
    digest = hashlib.sha256("".join(digests).encode()).hexdigest()
    return Source(counted(len(digests), "waveform file"), digest, decisions)
