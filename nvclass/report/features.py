"""What the report says of a batch of waveforms."""

from collections import Counter
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from nvclass.data import Array
from nvclass.report.document import Band, Block, Cell, Facts, Line, Mark, Plot, Section, Table
from nvclass.seismic.batch import Batch
from nvclass.seismic.features import SNR_NAMES
from nvclass.seismic.record import UnusableError, place_windows
from nvclass.wording import counted, listed

PLOTTED = 8
PLOT_POINTS = 1500
WEAK_SNR = 2


def conclusion(batch: Batch, table: Path | None) -> list[Block]:
    kept, features = len(batch.kept), batch.values[:, : -len(SNR_NAMES)]
    incomplete = int(np.isnan(features).any(axis=1).sum())
    text = f"Measured {features.shape[1]} features for {kept:,} of {counted(len(batch.results), 'record')}."
    facts: list[tuple[str, Cell]] = [("Skipped", len(batch.skipped)), ("With empty features", incomplete)]
    if classes := Counter(filter(None, batch.classes)):
        facts.append(("Classes", listed([f"{name} {count:,}" for name, count in sorted(classes.items())])))
    facts.append(("Table", str(table or "not saved; name a file in ResultFile=")))
    return [text, Facts(facts)]


def notes(batch: Batch) -> list[str]:
    found = []
    if batch.skipped:
        reasons = [f"{batch.index.name(row)} ({batch.results[row].remarks[0]})" for row in batch.skipped]
        found.append(f"Skipped {counted(len(reasons), 'record')}: {listed(reasons, 3)}.")
    remarks = Counter(remark for row in batch.kept for remark in batch.results[row].remarks)
    found += [f"In {counted(count, 'record')}, {remark}." for remark, count in remarks.most_common(8)]
    slowest = min(batch.results[row].rate for row in batch.kept)
    if any("Nyquist" in remark for remark in remarks):
        found.append(
            "Shares, complexity, spectral ratios and centroids need all of Bands, so that they mean the same "
            f"at every sampling rate. To have them for every record, end Bands by {0.4 * slowest:g} Hz."
        )
    if weak := int(np.sum(batch.values[:, batch.names.index("snr_p")] < WEAK_SNR)):
        found.append(
            f"In {counted(weak, 'record')}, P is less than {WEAK_SNR} times the noise, so its features "
            f"partly measure noise. MinSNR={WEAK_SNR} skips such records."
        )
    events = [batch.index.text["event_id"][row] for row in batch.kept if "event_id" in batch.index.text]
    if len(set(filter(None, events))) < len(list(filter(None, events))):
        found.append(
            "Some events have several records. Set GroupColumn=event_id when you classify this table."
        )
    return found


def sections(batch: Batch) -> list[Section]:
    return [*_quality(batch), Section("Features", _features(batch)), Section("Waveforms", _waveforms(batch))]


def _quality(batch: Batch) -> list[Section]:
    remarked = [row for row in batch.kept if batch.results[row].remarks]
    sections = []
    for title, rows in (("Skipped records", batch.skipped), ("Records kept with a remark", remarked)):
        cells: list[list[Cell]] = [
            [batch.index.lines[r], batch.index.name(r), "; ".join(batch.results[r].remarks)] for r in rows
        ]
        if cells:
            sections.append(Section(title, [Table(["Index line", "Record", "Why"], cells)]))
    return sections


def _features(batch: Batch) -> list[Block]:
    classes = np.array(batch.classes)
    shown = sorted(set(batch.classes) - {""})[:4]
    rows = [
        [
            name,
            int(np.isnan(values).sum()),
            *_summary(values),
            *(_summary(values[classes == c])[1] for c in shown),
        ]
        for name, values in zip(batch.names, batch.values.T, strict=True)
    ]
    header = ["Column", "Empty", "Least", "Median", "Greatest", *(f"Median, {name}" for name in shown)]
    low, high = batch.options.span
    return [
        "log_p and log_s are log10 peak-to-peak amplitudes in the file's units, so they depend on the "
        "instrument, the distance and the size of the event. log_ps is log10 of the ratio of P to S "
        f"root-mean-square amplitude in a band. The rest are measured from {low:g} to {high:g} Hz: a band's "
        "share of the energy; complexity, the energy of the P window's second half over its first; the "
        f"amplitude above {batch.options.split_hz:.4g} Hz over that below; and the mean frequency. "
        "snr_p and snr_s are amplitudes over the noise before P, and are not features.",
        Table(header, rows),
    ]


def _summary(values: Array) -> list[Cell]:
    known = values[~np.isnan(values)]
    return [float(f"{v:.4g}") for v in np.quantile(known, [0, 0.5, 1])] if len(known) else [None] * 3


def _waveforms(batch: Batch) -> list[Block]:
    """The first records of each class in turn."""
    by_class: dict[str, list[int]] = {}
    for row, name in zip(batch.kept, batch.classes, strict=True):
        by_class.setdefault(name, []).append(row)
    turns = zip_longest(*(rows[:PLOTTED] for rows in by_class.values()))
    chosen = sorted([row for turn in turns for row in turn if row is not None][:PLOTTED])
    blocks: list[Block] = [
        f"An HTML report draws {counted(len(chosen), 'record')} with the windows that were measured, "
        "so that the picks can be checked."
    ]
    for row in chosen:
        about = [batch.index.text[name][row] for name in ("event_id", "class") if name in batch.index.text]
        caption = ", ".join(filter(None, [batch.index.name(row), *about]))
        marks = partial(_waveform_marks, batch, row)
        blocks.append(
            Plot(f"waveform_{row + 1}", caption, marks, "Seconds into the trace", "Amplitude", height=2)
        )
    return blocks


def _waveform_marks(batch: Batch, row: int) -> list[Mark]:
    try:
        record = batch.record(row)
        windows = place_windows(record, batch.options)
    except UnusableError:  # The file has changed since it was measured.
        return []
    named = [("Noise", windows.noise, None), ("P", windows.p, 0), ("S", windows.s, 1)]
    placed = [
        (name, window, series) for name, window, series in named if window and window.start < record.length
    ]
    first, last = placed[0][1].start, min(placed[-1][1].stop, record.length)
    margin = (last - first) // 5
    shown = range(max(0, first - margin), min(record.length, last + margin, first + 10**7))
    samples, step = record.cut(shown), -(-2 * len(shown) // PLOT_POINTS)
    # Each stretch is drawn from its least to its greatest sample, so that thinning hides no peak.
    starts = np.arange(0, len(samples), step)
    extremes = np.column_stack([np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)])
    trace = Line(np.repeat(shown.start + starts, 2) / record.rate, extremes.ravel(), series=None)
    bands = [
        Band(window.start / record.rate, min(window.stop, record.length) / record.rate, name, series)
        for name, window, series in placed
    ]
    return [*bands, trace]
