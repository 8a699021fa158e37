"""Pictures of a batch of waveforms."""

from functools import partial
from itertools import zip_longest

import numpy as np

from nvclass.report.document import Band, Line, Mark, Plot, Points
from nvclass.seismic.batch import RecordBatch
from nvclass.seismic.features import band_name
from nvclass.seismic.record import place_windows
from nvclass.seismic.spectrum import without_drift
from nvclass.seismic.station import RecordResult

PLOTTED = 8
PLOT_POINTS = 1500
CLASSES_DRAWN = 6


def ratio_plots(batch: RecordBatch) -> list[Plot]:
    """P/S against distance, for each band that was measured, the highest first."""
    return [
        Plot(
            f"ps_distance_{band_name(band)}",
            f"P/S at {band} Hz against distance, with each class's running median.",
            partial(_ratio_marks, batch, name),
            "Distance (km)",
            f"log10 P/S, {band} Hz",
            log_x=True,
            height=3.4,
        )
        for band in reversed(batch.setup.options.bands)
        if not np.isnan(batch.values[name := f"log_ps_{band_name(band)}"]).all()
    ]


def _ratio_marks(batch: RecordBatch, name: str) -> list[Mark]:
    distances, ratios = 10 ** batch.values["log_distance"], batch.values[name]
    labels = np.array([label or "no class" for label in batch.of_kept(batch.survey.labels)])
    names, counts = np.unique(labels, return_counts=True)
    marks: list[Mark] = []
    for series, label in enumerate(sorted(names[np.argsort(-counts, kind="stable")][:CLASSES_DRAWN])):
        rows = np.flatnonzero((labels == label) & np.isfinite(ratios + distances))
        rows = rows[np.argsort(distances[rows])]
        marks.append(Points(distances[rows], ratios[rows], str(label), series))
        if len(rows) >= 20:
            parts = np.array_split(rows, min(6, len(rows) // 10))
            x, y = ([float(np.median(values[part])) for part in parts] for values in (distances, ratios))
            marks.append(Line(x, y, series=series))
    return marks


def waveform_plots(batch: RecordBatch) -> list[Plot]:
    """The first records of each class in turn, of different events while there are any."""
    survey, by_class, seen = batch.survey, dict[str, list[tuple[bool, int]]](), set()
    for place, (row, _) in enumerate(batch.kept):
        by_class.setdefault(survey.labels[row], []).append((row in seen, place))
        seen.add(row)
    turns = zip_longest(*(sorted(places)[:PLOTTED] for places in by_class.values()))
    plots = []
    for place in sorted([one[1] for turn in turns for one in turn if one][:PLOTTED]):
        row, result = batch.kept[place]
        about = [batch.name(row, result), survey.event_ids[row] if survey.lines else "", survey.labels[row]]
        caption = f"{', '.join(filter(None, about))}. P pick: {result.timing.p_source}."
        x_label = "Seconds into the trace" if survey.lines else "Seconds after the origin"
        marks, number = partial(_waveform_marks, batch, row, result), row if survey.lines else place
        plots.append(Plot(f"waveform_{number + 1}", caption, marks, x_label, "Amplitude", height=2))
    return plots


def _waveform_marks(batch: RecordBatch, row: int, result: RecordResult) -> list[Mark]:
    if not (record := batch.record(row, result)):
        return []
    windows = place_windows(record, batch.setup.options)
    zero = 0 if batch.survey.lines else result.timing.origin - result.start
    named = [("Noise", windows.noise, None), ("P", windows.p, 0), ("S", windows.s, 1)]
    placed = [
        (name, window, series) for name, window, series in named if window and window.start < record.length
    ]
    first, last = placed[0][1].start, min(placed[-1][1].stop, record.length)
    margin = (last - first) // 5
    shown = range(max(0, first - margin), min(record.length, last + margin, first + 10**7))
    samples, step = record.cut(shown), -(-2 * len(shown) // PLOT_POINTS)
    if np.isfinite(samples).all():  # A microseism would hide the onset.
        samples = without_drift(samples, record.rate, batch.setup.options.span[0])
    # Each stretch is drawn from its least to its greatest sample, so that thinning hides no peak.
    starts = np.arange(0, len(samples), step)
    extremes = np.column_stack([np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)])
    trace = Line(np.repeat(shown.start + starts, 2) / record.rate - zero, extremes.ravel(), series=None)
    bands = [
        Band(
            window.start / record.rate - zero,
            min(window.stop, record.length) / record.rate - zero,
            name,
            series,
        )
        for name, window, series in placed
    ]
    return [*bands, trace]
