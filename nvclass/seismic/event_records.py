"""Measuring a catalogue's events: a record for each station that the archive has."""

import math
from dataclasses import dataclass, replace

from nvclass.progress import pulse
from nvclass.seismic import travel
from nvclass.seismic.channels import Instrument, by_channel, is_seismic, ranked
from nvclass.seismic.event import SAME_EVENT_SECONDS, Arrivals, Event, iso
from nvclass.seismic.options import FeatureOptions
from nvclass.seismic.record import UnusableError
from nvclass.seismic.station import RecordResult, Setup, Timing, margins, measure_instrument
from nvclass.seismic.trace import Trace, station_of
from nvclass.seismic.waveforms import format_of, read_traces
from nvclass.wording import listed

Channels = dict[str, list[Trace]]


@dataclass(frozen=True)
class Request:
    """All that a worker needs in order to measure one event."""

    event: Event
    files: list[str]
    next_origin: float = math.inf


def event_window(event: Event, options: FeatureOptions) -> tuple[float, float]:
    """Long enough for the farthest station that may be measured."""
    before, after = margins(options)
    latest_p = max(travel.latest_p(options.max_distance, event.depth_km), travel.UNKNOWN_SECONDS)
    return event.time - before, event.time + (2 * travel.VP_VS - 1) * latest_p + after


def measure_events(setup: Setup, requests: list[Request]) -> list[list[RecordResult]]:
    results = []
    for request in requests:
        results.append(_measure_event(request, setup))
        pulse(len(results) / len(requests))
    return results


def _measure_event(request: Request, setup: Setup) -> list[RecordResult]:
    event = request.event
    if not event.is_timed:
        return [RecordResult(None, ("the catalogue gives no origin time",))]
    stations, results = _read(request, setup)
    picked = {station: _own_arrivals(event, station, list(stations)) for station in stations}
    for station, channels in stations.items():
        result = _measure_station(request, event.arrivals.get(picked[station], Arrivals()), channels, setup)
        results.append(replace(result, station=station.strip(".")))
    if not results:
        return [RecordResult(None, (f"no trace covers its origin time, {iso(event.time)}",))]
    absent = [name for name, at in event.arrivals.items() if name not in picked.values() and at.p > -math.inf]
    reason = "the catalogue has a pick, but there is no trace"
    return results + [RecordResult(None, (reason,), station.strip(".")) for station in absent]


def _read(request: Request, setup: Setup) -> tuple[dict[str, Channels], list[RecordResult]]:
    """Each station's channels, and a result for each file that cannot be read."""
    traces, failures = [], []
    for path in request.files:
        try:
            if not (kind := format_of(path)):
                raise UnusableError("it is not miniSEED or SAC")
            traces += read_traces(path, kind, *event_window(request.event, setup.options))
        except UnusableError as reason:
            failures.append(RecordResult(None, (str(reason),), files=(path,)))
    stations: dict[str, Channels] = {}
    for name, found in by_channel(trace for trace in traces if is_seismic(trace.id)).items():
        stations.setdefault(station_of(name), {})[name] = found
    return stations, failures


def _own_arrivals(event: Event, station: str, stations: list[str]) -> str:
    """The catalogue's name for the station. Where either names no network, the code must be unique."""
    if station in event.arrivals:
        return station
    network, _, code = station.partition(".")
    namesakes = [name for name in event.arrivals if name.partition(".")[2] == code]
    unique = len(namesakes) == 1 == sum(name.partition(".")[2] == code for name in stations)
    return namesakes[0] if unique and not (network and namesakes[0].partition(".")[0]) else ""


def _measure_station(request: Request, arrivals: Arrivals, channels: Channels, setup: Setup) -> RecordResult:
    """With the best instrument that gives a P/S ratio: an accelerometer may stand in when clipped."""
    time = request.event.time
    instruments = ranked(channels, lambda name: setup.dip(channels[name], time), setup.options.span[1])
    results = []
    for instrument in instruments:
        results.append(_measure(request, arrivals, channels, instrument, setup))
        if results[-1].has_ratio:
            return results[-1]
    unoriented = RecordResult(None, (f"none of {listed(list(channels))} is known to be vertical",))
    return min(results, key=lambda result: result.values is None, default=unoriented)


def _measure(
    request: Request, arrivals: Arrivals, channels: Channels, instrument: Instrument, setup: Setup
) -> RecordResult:
    try:
        timing = _timing(request, arrivals, channels[instrument.main], setup)
        if timing.distance_km > setup.options.max_distance:
            raise UnusableError("the station is beyond MaxDistance")
        start, end = timing.window(setup.options)
        near = {
            name: [t for t in channels[name] if t.start < end and start < t.end] for name in instrument.ids
        }
        if not near[instrument.main]:
            raise UnusableError("the trace does not cover the time of P")
        return measure_instrument(near, instrument, timing, setup)
    except UnusableError as reason:
        return RecordResult(None, (str(reason),))


def _timing(request: Request, arrivals: Arrivals, traces: list[Trace], setup: Setup) -> Timing:
    event = request.event
    # A header that names another origin time belongs to another event.
    own = [trace.header for trace in traces if abs(trace.header.origin - event.time) < SAME_EVENT_SECONDS]
    places = setup.inventory.find(traces[0].id, event.time), traces[0].header
    distances = [
        *(travel.distance_km(event.latitude, event.longitude, at.latitude, at.longitude) for at in places),
        arrivals.distance_km,
        *(header.distance_km for header in own),
    ]
    distance = next(filter(math.isfinite, distances), math.nan)
    timing = Timing(
        event.time, distance_km=distance, depth_km=event.depth_km, next_origin=request.next_origin
    )
    earliest, latest = timing.search()
    timing = timing.with_picks(arrivals.p, arrivals.s, "catalogue")
    for header in (trace.header for trace in traces):
        if earliest <= header.p <= latest:
            timing = timing.with_picks(header.p, header.s, "SAC header")
    return timing
