"""One instrument's traces of one event: placing the picks, and measuring."""

import hashlib
import math
from dataclasses import dataclass, field, replace

import numpy as np

from nvclass.data import Array
from nvclass.seismic import picker, travel
from nvclass.seismic.channels import Instrument, is_accelerometer
from nvclass.seismic.features import measure
from nvclass.seismic.inventory import Inventory
from nvclass.seismic.options import FeatureOptions
from nvclass.seismic.record import AUTO_LONGEST, NOISE_GUARD, Record, Segment, UnusableError
from nvclass.seismic.response import ACCELERATION, VELOCITY, SensorResponse
from nvclass.seismic.trace import Trace

LONGEST_SEARCH = 3600  # Seconds, for P in a trace with no origin time.


@dataclass(frozen=True)
class Setup:
    """What all records of a run share."""

    options: FeatureOptions
    inventory: Inventory = field(default_factory=Inventory)
    missing_codes: tuple[str, ...] = ()
    keep_samples: bool = False

    def dip(self, traces: list[Trace], time: float) -> float:
        stated = self.inventory.find(traces[0].id, time).dip
        return traces[0].header.dip if math.isnan(stated) else stated


@dataclass(frozen=True)
class Timing:
    """What is known of a record's arrivals."""

    origin: float = math.nan
    p: float = math.nan
    s: float = math.nan
    p_source: str = ""
    s_source: str = ""
    distance_km: float = math.nan
    depth_km: float = math.nan
    next_origin: float = math.inf

    def with_picks(self, p: float, s: float, source: str) -> "Timing":
        """Picks that are there already stand."""
        found = self
        if math.isnan(self.p) and not math.isnan(p):
            found = replace(found, p=p, p_source=source)
        if math.isnan(self.s) and not math.isnan(s):
            found = replace(found, s=s, s_source=source)
        return found

    def lag(self, p: Array) -> Array:
        return travel.lag(p - self.origin, self.distance_km, self.depth_km)

    def search(self) -> tuple[float, float]:
        """The earliest and latest time of P."""
        if not math.isnan(self.p):
            return self.p, self.p
        if math.isnan(self.origin):
            return -math.inf, math.inf
        earliest, latest = (self.origin + time for time in travel.p_range(self.distance_km, self.depth_km))
        if math.isnan(self.distance_km):  # Nothing else would tell this event's P from the next one's.
            latest = min(latest, self.next_origin)
        return earliest, min(latest, self.s) if self.s > earliest else latest

    def window(self, options: FeatureOptions) -> tuple[float, float]:
        """All that picking and measuring may look at."""
        earliest, latest = self.search()
        s = self.s if self.s > self.p else latest + 2 * float(np.nan_to_num(self.lag(np.array(latest))))
        before, after = margins(options)
        return earliest - before, s + after


def margins(options: FeatureOptions) -> tuple[float, float]:
    """The seconds that are needed before P and after S."""
    before = max(options.noise_window + NOISE_GUARD, picker.NOISE_SECONDS + picker.SETTLING_SECONDS)
    stated = [seconds for seconds in (options.p_window, options.s_window) if not isinstance(seconds, str)]
    return before + 1, max([AUTO_LONGEST, *stated]) + 1


@dataclass(frozen=True)
class RecordResult:
    """A skipped record has no values, and its one remark is the reason."""

    values: Array | None
    remarks: tuple[str, ...]
    station: str = ""
    files: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    rate: float = math.nan
    start: float = math.nan  # Of the trace.
    timing: Timing = Timing()
    corrected: bool = False
    has_ratio: bool = False
    sha256: str = ""  # Of the samples that were read.
    record: Record | None = None


def measure_instrument(
    channels: dict[str, list[Trace]],
    instrument: Instrument,
    timing: Timing,
    setup: Setup,
    start: float = math.nan,
) -> RecordResult:
    """`start` is that of the whole trace, if only a part was read. Raises UnusableError for a skip."""
    options, traces = setup.options, channels[instrument.main]
    start = traces[0].start if math.isnan(start) else start
    record = _record(traces, start)
    timing = _placed(timing, record, start)
    response, corrected, remarks = _response(traces[0], timing.p, setup)

    def ready(one: Record, response: SensorResponse | None, start: float) -> Record:
        p, s = (round(time - start, 5) for time in (timing.p, timing.s))
        return Record(one.segments, one.rate, p, s, response, timing.distance_km)

    record = ready(record, response, start)
    try:
        horizontals = [
            ready(_record(found, found[0].start), _response(found[0], timing.p, setup)[0], found[0].start)
            for name in instrument.horizontals
            if (found := channels.get(name))
        ]
    except UnusableError as fault:
        remarks.append(f"for a horizontal, {fault}")
    else:
        record = replace(record, horizontals=tuple(horizontals)) if len(horizontals) == 2 else record
    measured = measure(record, options)
    ids = instrument.ids[: measured.components]
    used = [trace for name in ids for trace in channels[name]]
    if any(trace.damaged for trace in used):
        remarks.append("part of the miniSEED file is damaged or cut short")
    digest = hashlib.sha256()
    for trace in used:
        digest.update(np.ascontiguousarray(trace.samples).data)
    return RecordResult(
        measured.values,
        (*remarks, *measured.remarks),
        files=tuple(dict.fromkeys(trace.path for trace in used)),
        channels=ids,
        rate=record.rate,
        start=start,
        timing=timing,
        corrected=corrected,
        has_ratio=measured.has_ratio,
        sha256=digest.hexdigest(),
        record=record if setup.keep_samples else None,
    )


def _record(traces: list[Trace], start: float) -> Record:
    rate = traces[0].rate
    if any(abs(trace.rate / rate - 1) > 1e-4 for trace in traces):
        raise UnusableError("the sampling rate changes within the record")
    return Record(
        tuple(Segment(round((trace.start - start) * rate), trace.samples) for trace in traces), rate
    )


def _placed(timing: Timing, record: Record, start: float) -> Timing:
    """With the picks that were missing, as far as an origin time or a distance allows."""
    if math.isnan(timing.origin) and math.isnan(timing.distance_km):
        return timing
    if math.isnan(timing.p):
        earliest, latest = timing.search()
        earliest, latest = max(earliest - start, 0), min(latest - start, record.length / record.rate)
        if latest - earliest > LONGEST_SEARCH:
            raise UnusableError("there is no P pick, and no origin_time to find it by in so long a trace")
        p = start + picker.pick_p(record, earliest, latest, lambda seconds: timing.lag(start + seconds))
        timing = timing.with_picks(p, math.nan, "automatic")
    source = (
        "origin time"
        if travel.is_proportional(timing.p - timing.origin, timing.distance_km, timing.depth_km)
        else "distance"
    )
    return timing.with_picks(math.nan, timing.p + float(timing.lag(np.array(timing.p))), source)


def _response(trace: Trace, time: float, setup: Setup) -> tuple[SensorResponse | None, bool, list[str]]:
    """What to divide the spectra by, whether that came from the inventory, and a remark."""
    stated = trace.header.motion
    if not stated and setup.options.response != "none":
        if response := setup.inventory.find(trace.id, time).response:
            return response, True, []
        if setup.options.response == "required":
            raise UnusableError(f"the inventory has no response for {trace.id} at that time")
    motion = stated or (ACCELERATION if is_accelerometer(trace.id) else VELOCITY)
    if motion == VELOCITY:
        return None, False, []
    kind = "acceleration" if motion == ACCELERATION else "displacement"
    return motion, False, [f"{trace.id.rpartition('.')[2] or 'the trace'} is {kind}, converted to velocity"]
