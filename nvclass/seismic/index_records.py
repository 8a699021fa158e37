"""Measuring the records that an index names, one file at a time."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

import numpy as np

from nvclass.errors import InputError, SettingError
from nvclass.io.column_lookup import find_column
from nvclass.io.options import ReadOptions
from nvclass.io.table import Table, read_table
from nvclass.progress import pulse
from nvclass.seismic.channels import Instrument, by_channel, instrument_of, is_vertical
from nvclass.seismic.index import IndexRow, Pick
from nvclass.seismic.miniseed import DRIFT_SECONDS
from nvclass.seismic.record import UnusableError
from nvclass.seismic.station import RecordResult, Setup, Timing, measure_instrument
from nvclass.seismic.trace import Trace
from nvclass.seismic.waveforms import format_of, read_headers, read_traces
from nvclass.wording import listed

NO_CHANNEL = "..."


def measure_entries(setup: Setup, entries: list[IndexRow]) -> list[list[RecordResult]]:
    results: list[list[RecordResult]] = []
    for path, group in groupby(entries, lambda entry: entry.path):
        same_file = list(group)
        try:
            measure = _open(path, setup)
        except UnusableError as reason:
            results += [[RecordResult(None, (str(reason),))] for _ in same_file]
            continue
        for entry in same_file:
            try:
                results.append([measure(entry)])
            except UnusableError as reason:
                results.append([RecordResult(None, (str(reason),))])
        pulse(len(results) / len(entries))
    return results


def _open(path: str, setup: Setup) -> Callable[[IndexRow], RecordResult]:
    if not path:
        raise UnusableError("no file is named")
    if kind := format_of(path):
        channels = by_channel(read_headers(path, kind))
        return lambda entry: _measure_channel(channels, kind, entry, setup)
    try:
        table = read_table(path, ReadOptions(missing_codes=setup.missing_codes, sentinels=False))
    except InputError as error:
        raise UnusableError(f"it is not readable as miniSEED, SAC or a table: {_reason(error)}") from None
    return lambda entry: _measure_column(table, entry, setup)


def _reason(error: InputError) -> str:
    return (f"line {error.line}: " if error.line else "") + error.cause[:1].lower() + error.cause[1:-1]


def _measure_channel(
    channels: dict[str, list[Trace]], kind: str, entry: IndexRow, setup: Setup
) -> RecordResult:
    instrument, several = _choose(channels, entry, setup), len(channels) > 1
    first, end = channels[instrument.main][0], max(trace.end for trace in channels[instrument.main])
    timing = _timing(entry, first, (first.start,))
    traces = [trace for name in instrument.ids for trace in channels[name]]
    if any(len(trace.samples) < trace.count or trace.end - trace.start > DRIFT_SECONDS for trace in traces):
        start, stop = timing.window(setup.options)
        # By its records' own times, a long trace may end later than its count of samples says.
        start, stop = max(start, first.start), min(stop, end + 60)
        channels = by_channel(read_traces(entry.path, kind, start, stop)) if start < stop else {}
        if instrument.main not in channels:
            seconds = f"{timing.search()[0] - first.start:.6g} s"
            raise UnusableError(
                f"P, at {seconds}, is in a gap or outside the trace of {end - first.start:.6g} s"
            )
    try:
        result = measure_instrument(channels, instrument, timing, setup, first.start)
    except UnusableError as reason:
        raise UnusableError(f"on {first.id.rpartition('.')[2]}, {reason}" if several else reason) from None
    remarks = result.remarks
    if abs(entry.rate / first.rate - 1) > 1e-3:
        remarks += (f"sampling_hz differs from the file's {first.rate:g} Hz, which is used",)
    return replace(result, station=entry.station or first.id.split(".")[1], remarks=remarks)


def _choose(channels: dict[str, list[Trace]], entry: IndexRow, setup: Setup) -> Instrument:
    """The channel that the index names, or the only one, or the only vertical."""

    def dip(name: str) -> float:
        return setup.dip(channels[name], channels[name][0].start)

    ids = [name for name in channels if _is_named(name.upper(), entry, len(channels) == 1)]
    if not ids:
        asked = ".".join(filter(None, [entry.network, entry.station, entry.location, entry.channel]))
        raise UnusableError(f"the index names {asked}, but the file holds {listed(list(channels), 6)}")
    if len(ids) > 1:
        ids = [name for name in ids if is_vertical(name, dip)] or ids
    if len(ids) > 1:
        raise UnusableError(f"the file holds {listed(ids, 6)}; choose one with station, location and channel")
    return instrument_of(ids[0], channels, dip)


def _is_named(channel_id: str, entry: IndexRow, alone: bool) -> bool:
    """A code that a file leaves empty contradicts nothing."""
    network, station, *_, location, channel = channel_id.split(".")
    # The station may be written AAA, XX.AAA or XX_AAA, or with its location and channel.
    named = re.split(r"[._ ]", entry.station.upper())
    if entry.station and station and not (station in named or station == entry.station.upper()):
        return False
    asked_network = entry.network.upper() or (named[0] if named[1:2] == [station] else "")
    if asked_network and network and asked_network != network:
        return False
    # A spreadsheet turns 00 into 0, and -- is the empty code.
    if entry.location and entry.location.upper().zfill(2) != (location or "--").zfill(2):
        return False
    return channel_id.endswith(entry.channel.upper()) or (alone and not channel)


def _timing(entry: IndexRow, trace: Trace, starts: tuple[float, ...]) -> Timing:
    """`starts` is what the trace's first time may be, for timestamps."""

    def time(pick: Pick) -> float:
        if not pick.times or not math.isnan(pick.seconds):
            return trace.start + pick.seconds
        # Of the readings of a date such as 01/02/2024, only the one nearest the trace can be meant.
        offsets = (time - start for time in pick.times for start in starts)
        return trace.start + min(offsets, key=math.fabs, default=math.nan)

    header, origin = trace.header, time(entry.origin)
    timing = Timing(
        origin=header.origin if math.isnan(origin) else origin,
        distance_km=entry.distance_km if entry.distance_km >= 0 else header.distance_km,
    )
    return timing.with_picks(time(entry.p), time(entry.s), "index").with_picks(
        header.p, header.s, "SAC header"
    )


def _measure_column(table: Table, entry: IndexRow, setup: Setup) -> RecordResult:
    if math.isnan(entry.rate):
        raise UnusableError("it is not miniSEED or SAC, and plain samples need sampling_hz in the index")
    if not entry.column and len(table.names) > 1:
        raise UnusableError(f"the file has columns {listed(table.names, 6)}; name one under column")
    if not entry.start and any(pick.times and math.isnan(pick.seconds) for pick in (entry.p, entry.s)):
        raise UnusableError("timestamps for plain samples need a start_time column")
    try:
        samples = table.numbers(find_column(table, "column", entry.column) if entry.column else 0)
    except SettingError:
        raise UnusableError(f"the file has no such column, only {listed(table.names, 6)}") from None
    except InputError as error:
        raise UnusableError(_reason(error)) from None
    # The reader passes over blank lines, which would move every later sample in time.
    steps = np.diff(table.load())
    if len(steps) and steps.max() > steps.min():
        line = table.line(int(steps.argmax())) + 1
        raise UnusableError(f"line {line} is blank; remove it, or write NaN for a missing sample")
    trace = Trace(NO_CHANNEL, 0.0, entry.rate, len(samples), samples, entry.path)
    result = measure_instrument(
        {trace.id: [trace]}, Instrument(trace.id), _timing(entry, trace, entry.start), setup
    )
    return replace(result, station=entry.station)
