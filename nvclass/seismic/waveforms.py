"""Reading a record: miniSEED or SAC through ObsPy, or a plain column of samples."""

import hashlib
import io
import math
import os
import re
import threading
import warnings
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import numpy as np

from nvclass.errors import InputError, SettingError
from nvclass.io import limits
from nvclass.io.options import ReadOptions
from nvclass.io.roles import find_column
from nvclass.io.table import Table, read_table
from nvclass.io.text import InputFile
from nvclass.seismic.index import Entry, Pick
from nvclass.seismic.record import Record, Segment, UnusableError
from nvclass.wording import listed

NEEDS_OBSPY = "reading miniSEED or SAC needs ObsPy; in nvclass's folder, run pip install '.[seismic]'"
_MINISEED = re.compile(rb"[0-9 \0]{6}[DRQMV][ \0]")
_SAC_VERSIONS = [version.to_bytes(4, order) for version in (6, 7) for order in ("little", "big")]
_SAC_PICKS = ("a", *(f"t{number}" for number in range(10)))
# libmseed reports through one global hook, and the filters of `warnings` are global too.
_OBSPY_LOCK = threading.Lock()


@dataclass(frozen=True)
class Reading:
    record: Record
    station: str = ""
    remarks: tuple[str, ...] = ()


@dataclass
class WaveformFile:
    """A file, read once however many records it holds."""

    sha256: str
    table: Table | None = None
    traces: list[Any] = field(default_factory=list)
    remarks: tuple[str, ...] = ()

    def reading(self, entry: Entry) -> Reading:
        if self.table is not None:
            return Reading(_plain_record(self.table, entry), entry.station)
        traces = _choose_channel(self.traces, entry)
        record, remarks = _seismic_record(traces, entry), self.remarks
        if abs(entry.rate / record.rate - 1) > 1e-3:
            remarks += (f"sampling_hz differs from the file's {record.rate:g} Hz, which is used",)
        return Reading(record, entry.station or traces[0].stats.station, remarks)


def open_waveforms(path: str, missing_codes: tuple[str, ...] = ()) -> WaveformFile:
    if not path:
        raise UnusableError("no file is named")
    if not os.path.isfile(path):
        raise UnusableError("this is not a file" if os.path.exists(path) else "there is no such file")
    try:
        file = InputFile(path)
        with file.open() as stream:
            content = stream.read(308)
            if kind := _seismic_format(content):
                limits.check(file.size, limits.WHOLE_FILE_BYTES, "bytes", path)
                content += stream.read()
        if kind:
            traces, remarks = _read_traces(content, kind)
            return WaveformFile(hashlib.sha256(content).hexdigest(), None, traces, remarks)
        table = read_table(path, ReadOptions(missing_codes=missing_codes))
        return WaveformFile(table.source.sha256, table)
    except InputError as error:
        raise UnusableError(f"it is not readable as miniSEED, SAC or a table: {_reason(error)}") from None


def _reason(error: InputError) -> str:
    return (f"line {error.line}: " if error.line else "") + error.cause[:1].lower() + error.cause[1:-1]


def _seismic_format(head: bytes) -> str | None:
    """ObsPy is never left to guess: among the formats it would try is a pickle, which can run code."""
    if _MINISEED.match(head) and b"\0" in head:
        return "miniSEED"
    return "SAC" if head[304:308] in _SAC_VERSIONS else None


def _read_traces(content: bytes, kind: str) -> tuple[list[Any], tuple[str, ...]]:
    with _OBSPY_LOCK, warnings.catch_warnings(record=True) as caught:
        if not find_spec("obspy"):
            raise UnusableError(NEEDS_OBSPY)
        warnings.simplefilter("always")
        # These are what obspy.read calls, after a search of its plug-ins that takes longer than they do.
        if kind == "SAC":
            from obspy.io.sac.core import _read_sac as read
        else:
            from obspy.io.mseed.core import _read_mseed as read
        try:
            traces = [trace for trace in read(io.BytesIO(content)) if _holds_samples(trace)]
        except Exception:  # ObsPy raises many kinds, plain Exception among them.
            raise UnusableError(f"the {kind} file is damaged or cut short") from None
    complaints = " ".join(str(w.message) for w in caught if "MSEED" in w.category.__name__)
    if "integrity" in complaints:
        raise UnusableError("the miniSEED file is damaged: its samples fail their integrity check")
    if not traces:
        raise UnusableError(f"the {kind} file holds no evenly spaced samples")
    return traces, ("part of the miniSEED file is damaged or cut short",) if complaints else ()


def _holds_samples(trace: Any) -> bool:
    sac = trace.stats.get("sac", {})
    evenly_in_time = sac.get("leven", 1) and sac.get("iftype", 1) == 1
    numeric = len(trace.data) and trace.data.dtype.kind in "if"
    return bool(numeric and evenly_in_time and 0 < trace.stats.sampling_rate < math.inf)


def _choose_channel(traces: list[Any], entry: Entry) -> list[Any]:
    """The segments of the channel that the index names, or of the only one, or of the only vertical."""
    ids = found = sorted({trace.id for trace in traces})
    if entry.channel:
        ids = [id for id in ids if id.upper().endswith(entry.channel.upper())]
    if entry.station and len({id.split(".")[1] for id in found}) > 1:
        ids = [id for id in ids if f".{entry.station.upper()}." in f".{id.upper()}"]
    if len(ids) > 1:
        ids = [id for id in ids if id.upper().endswith("Z")] or ids
    if len(ids) != 1:
        raise UnusableError(f"the file holds {listed(found, 6)}; choose one with station and channel columns")
    return sorted((trace for trace in traces if trace.id == ids[0]), key=lambda trace: trace.stats.starttime)


def _seismic_record(traces: list[Any], entry: Entry) -> Record:
    stats = traces[0].stats
    rate, start = float(stats.sampling_rate), stats.starttime.timestamp
    if any(abs(trace.stats.sampling_rate / rate - 1) > 1e-4 for trace in traces):
        raise UnusableError("the sampling rate changes within the file")
    segments = tuple(
        Segment(round((trace.stats.starttime.timestamp - start) * rate), trace.data) for trace in traces
    )
    p, s = _seconds(entry.p, (start,)), _seconds(entry.s, (start,))
    if sac := stats.get("sac"):
        p = _sac_pick(sac, "P", "a") if math.isnan(p) else p
        s = _sac_pick(sac, "S", "t0") if math.isnan(s) else s
    return Record(segments, rate, p, s)


def _sac_pick(sac: Any, phase: str, usual: str) -> float:
    """The first marker labelled as this phase, else the usual one unless it is labelled as another."""
    labels = {name: str(sac.get(f"k{name}", "")).strip() for name in _SAC_PICKS if name in sac}
    # A label may carry the onset before the phase, and the polarity and weight after it: IPU0.
    form = rf"(?i)[IE]?{phase}[GNB*]?[-+UDC_ ]?\d?"
    names = [name for name, label in labels.items() if re.fullmatch(form, label)]
    if not names and labels.get(usual) == "":
        names = [usual]
    # Through text, since the header's single precision would turn 58.98 into 58.979999.
    times = [float(str(np.float32(sac[name]))) - float(str(np.float32(sac.get("b", 0)))) for name in names]
    return min(filter(math.isfinite, times), default=math.nan)


def _seconds(pick: Pick, starts: tuple[float, ...]) -> float:
    """Of the readings of a date such as 01/02/2024, only the one nearest the trace can be meant."""
    if not pick.times or not math.isnan(pick.seconds):
        return pick.seconds
    if not starts:
        raise UnusableError("timestamps for plain samples need a start_time column")
    nearest = min((time - start for time in pick.times for start in starts), key=math.fabs)
    return round(nearest, 5)


def _plain_record(table: Table, entry: Entry) -> Record:
    if math.isnan(entry.rate):
        raise UnusableError("it is not miniSEED or SAC, and plain samples need sampling_hz in the index")
    if not entry.column and len(table.names) > 1:
        raise UnusableError(f"the file has columns {listed(table.names, 6)}; name one under column")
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
    p, s = _seconds(entry.p, entry.start), _seconds(entry.s, entry.start)
    return Record((Segment(0, samples),), entry.rate, p, s)
