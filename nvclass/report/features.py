"""What the report says of a batch of waveforms."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nvclass.data import Array
from nvclass.report.document import Block, Cell, Facts, Section, Table
from nvclass.report.feature_plots import ratio_plots, waveform_plots
from nvclass.seismic.batch import RecordBatch
from nvclass.seismic.columns import is_default_feature, summary
from nvclass.seismic.event import iso
from nvclass.seismic.phase import below_nyquist
from nvclass.version import __version__
from nvclass.wording import counted, listed

WEAK_SNR = 2


def conclusion(batch: RecordBatch, table: Path | None) -> list[Block]:
    survey, results = batch.survey, [result for _, result in batch.kept]
    features = sum(is_default_feature(name) and not np.isnan(v).all() for name, v in batch.values.items())
    text = f"Measured {features} features for {len(results):,} of {counted(len(batch.results), 'record')}"
    if survey.lines is None:
        events = len(survey.tasks)
        text += f", from {events - len(batch.unmeasured):,} of {counted(events, 'event')}"
    counts = {
        "Records skipped": len(batch.skipped),
        "Without a P/S ratio": sum(not result.has_ratio for result in results),
        "On three components": sum(len(result.channels) == 3 for result in results),
        "Corrected for the response": sum(result.corrected for result in results),
    }
    facts: list[tuple[str, Cell]] = [
        *((name, count) for name, count in counts.items() if count),
        ("P picks", _tally(Counter(result.timing.p_source for result in results))),
        ("S picks", _tally(Counter(result.timing.s_source or "none" for result in results))),
    ]
    if classes := Counter(filter(None, batch.of_kept(survey.labels))):
        facts.append(("Records by class", _tally(classes)))
    facts.append(("Table", str(table or "not saved; name a file in ResultFile=")))
    return [f"{text}.", Facts(facts), *ratio_plots(batch)[:1]]


def _tally(counts: Counter[str]) -> str:
    return listed([f"{name} {count:,}" for name, count in sorted(counts.items())])


def unmeasured_reasons(batch: RecordBatch) -> dict[int, str]:
    """The commonest reason for each row that gave no record."""
    reasons: dict[int, Counter[str]] = {row: Counter() for row in batch.unmeasured}
    for row, result in batch.skipped:
        if row in reasons:
            reasons[row][result.remarks[0]] += 1
    return {row: counts.most_common(1)[0][0] for row, counts in reasons.items()}


def skip_notes(batch: RecordBatch) -> list[str]:
    found = list(batch.survey.notes)
    if len(batch.skipped) > 3:
        reasons = Counter(result.remarks[0] for _, result in batch.skipped).most_common()
        why = "; ".join(f"in {count:,}, {reason}" for reason, count in reasons[:3])
        found.append(
            f"Skipped {counted(len(batch.skipped), 'record')}: {why}. The report and the JSON list them."
        )
    else:
        found += [f"Skipped {batch.name(row, result)}: {result.remarks[0]}." for row, result in batch.skipped]
    return found


def notes(batch: RecordBatch) -> list[str]:
    options, found = batch.setup.options, skip_notes(batch)
    if batch.survey.lines is None and batch.unmeasured:
        events = [batch.survey.names[row] for row in batch.unmeasured]
        found.append(f"No record could be measured for {counted(len(events), 'event')}: {listed(events)}.")
    remarks = Counter(remark for _, result in batch.kept for remark in result.remarks)
    found += [f"In {counted(count, 'record')}, {remark}." for remark, count in remarks.most_common(8)]
    slowest = min(result.rate for _, result in batch.kept)
    if not below_nyquist(options.span[1], slowest):
        found.append(
            "Shares, complexity, spectral ratios and centroids need all of Bands, so that they mean the same "
            f"at every sampling rate. To have them for every record, end Bands by {0.4 * slowest:g} Hz."
        )
    if weak := int(np.sum(batch.values["snr_p"] < WEAK_SNR)):
        found.append(
            f"In {counted(weak, 'record')}, P is less than {WEAK_SNR} times the noise, so its features "
            f"partly measure noise. MinSNR={WEAK_SNR} skips such records."
        )
    unplaced = sorted({result.station for _, result in batch.kept if np.isnan(result.timing.distance_km)})
    if unplaced and batch.setup.inventory.source:
        found.append(f"For want of a place, the S-P time gives the distance at {listed(unplaced)}.")
    return found


def sections(batch: RecordBatch) -> list[Section]:
    return [
        Section("Features", [*_features(batch), *ratio_plots(batch)[1:]]),
        *record_sections(batch),
    ]


def record_sections(batch: RecordBatch) -> list[Section]:
    lines, sections = batch.survey.lines, []
    remarked = [(row, result) for row, result in batch.kept if result.remarks]
    for title, results in (("Skipped records", batch.skipped), ("Records kept with a remark", remarked)):
        rows: list[list[Cell]] = [
            [*([lines[row]] if lines else []), batch.name(row, result), "; ".join(result.remarks)]
            for row, result in results
        ]
        if rows:
            header = [*(["Index line"] if lines else []), "Record", "Why"]
            sections.append(Section(title, [Table(header, rows, limit=2000)]))
    return [*sections, Section("Waveforms", waveform_plots(batch))]


def methods(batch: RecordBatch, columns: Mapping[str, Any]) -> Section:
    survey = batch.survey
    events = dict(zip(batch.of_kept(survey.event_ids), batch.of_kept(survey.labels), strict=True))
    text = summary(columns)
    if "" not in events:
        classes = Counter(filter(None, events.values()))
        text += (
            f" The records are of {counted(len(events), 'event')}{f' ({_tally(classes)})' if classes else ''}"
        )
        if survey.lines is None:
            times = [result.timing.origin for _, result in batch.kept]
            text += f", from {iso(min(times))[:10]} to {iso(max(times))[:10]}"
        text += "."
    if not np.isnan(distances := 10 ** batch.values["log_distance"]).all():
        text += f" Distances were {np.nanmin(distances):,.0f} to {np.nanmax(distances):,.0f} km."
    return Section("Methods", [f"{text} The software was nvclass {__version__}."])


def _features(batch: RecordBatch) -> list[Block]:
    options, classes = batch.setup.options, np.array(batch.of_kept(batch.survey.labels))
    shown = sorted(set(classes.tolist()) - {""})[:4] if len(set(classes)) > 1 else []
    rows = [
        [
            name,
            int(np.isnan(values).sum()),
            *_summary(values),
            *(_summary(values[classes == c])[1] for c in shown),
        ]
        for name, values in batch.values.items()
    ]
    header = ["Column", "Empty", "Least", "Median", "Greatest", *(f"Median, {name}" for name in shown)]
    low, high = options.span
    return [
        "log_ps is log10 of the ratio of P to S root-mean-square amplitude in a band, on the vertical. "
        "hv_log_ps is that on the horizontals, less that on the vertical. over_noise is the shape of a "
        f"phase's spectrum against the noise's, in which the instrument cancels. From {low:g} to {high:g} Hz "
        "come a band's share of the energy; complexity, the energy of the P window's second half over its "
        f"first; the amplitude above {options.split_hz:.4g} Hz over that below; and the mean frequency. "
        "log_distance lets a classifier allow for the path. It describes where events happen and not their "
        "source, so it can also teach a classifier that a quarry is always at one distance.",
        "The rest are not features unless Features= names them. log_p and log_s are log10 peak-to-peak "
        "amplitudes in the file's units. snr_p and snr_s are amplitudes over the noise before P.",
        Table(header, rows),
    ]


def _summary(values: Array) -> list[Cell]:
    known = values[~np.isnan(values)]
    return [float(f"{v:.4g}") for v in np.quantile(known, [0, 0.5, 1])] if len(known) else [None] * 3
