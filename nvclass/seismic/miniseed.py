"""miniSEED files through ObsPy. A long file is read by the window, so its records' own times count."""

import glob
import io
import math
import os
import re
from bisect import bisect
from dataclasses import dataclass
from typing import Any, BinaryIO

from nvclass.seismic.record import UnusableError
from nvclass.seismic.trace import Trace, obspy_warnings

SMALL_BYTES = 2**17  # Such a file is quicker to read whole than to search.
DRIFT_SECONDS = 1800  # Over longer, counting samples from the start would move picks.
_START = re.compile(rb"[0-9 \0]{6}[DRQMV][ \0]")
_DAMAGED = "the miniSEED file is damaged or cut short"


@dataclass(frozen=True)
class RecordHeader:
    """The header of one of the file's records."""

    id: str
    start: float
    end: float
    size: int


def is_miniseed(head: bytes) -> bool:
    return bool(_START.match(head)) and b"\0" in head


def read_miniseed(path: str, start: float, end: float) -> list[Trace]:
    """At least the samples from `start` to `end`. If `end` comes first, samples may be left out."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size <= SMALL_BYTES:
            traces = _read(path, file)
            if end < start or all(trace.end - trace.start <= DRIFT_SECONDS for trace in traces):
                return traces
        if end < start:
            return _read(path, headonly=True)
        if part := _bisected(file, start, end):
            traces = _read(path, io.BytesIO(part))
            # Anything else may mean that the records are out of order, or of several channels.
            if len(traces) == 1 and traces[0].start <= start and end <= traces[0].end:
                return traces
    from obspy import UTCDateTime

    return _read(path, starttime=UTCDateTime(start), endtime=UTCDateTime(end))


def first_and_last(file: BinaryIO) -> tuple[RecordHeader, RecordHeader] | None:
    """None unless both are data records of one size."""
    first = _record_header(file, 0)
    last = first and _record_header(file, (file.seek(0, os.SEEK_END) // first.size - 1) * first.size)
    return (first, last) if first and last and first.size == last.size else None


def _record_header(file: BinaryIO, offset: int) -> RecordHeader | None:
    from obspy.io.mseed.util import get_record_information

    try:
        file.seek(offset)
        with obspy_warnings():
            found = get_record_information(io.BytesIO(file.read(256)))
        name = ".".join(found[code] for code in ("network", "station", "location", "channel"))
        return RecordHeader(
            name, found["starttime"].timestamp, found["endtime"].timestamp, found["record_length"]
        )
    except Exception:
        return None


def _bisected(file: BinaryIO, start: float, end: float) -> bytes:
    """The records of this window, if the file holds one channel in the order of time."""
    ends = first_and_last(file)
    if not ends or ends[0].id != ends[1].id:
        return b""
    size = ends[0].size
    offsets = range(0, file.seek(0, os.SEEK_END) - size + 1, size)

    def time(offset: int) -> float:
        header = _record_header(file, offset)
        return header.start if header else math.inf

    first, stop = max(0, bisect(offsets, start, key=time) - 1), bisect(offsets, end, key=time)
    file.seek(first * size)
    return file.read(max(0, stop - first) * size)


def _read(path: str, content: BinaryIO | None = None, **selection: Any) -> list[Trace]:
    """The format is always named: left to guess, ObsPy would try a pickle, which can run code."""
    import obspy

    with obspy_warnings() as caught:
        try:
            source = content or glob.escape(os.path.abspath(path))  # Neither a pattern nor an address.
            stream = obspy.read(source, "MSEED", check_compression=False, **selection)
        except Exception:
            raise UnusableError(_DAMAGED) from None
    complaints = [str(warning.message) for warning in caught if "MSEED" in warning.category.__name__]
    # libmseed gives this one fault no class of its own.
    if any("integrity" in complaint for complaint in complaints):
        raise UnusableError("the miniSEED file is damaged: its samples fail their integrity check")
    found = [(trace.id, trace.stats, trace.data) for trace in stream]
    return [
        Trace(name, s.starttime.timestamp, s.sampling_rate, s.npts, data, path, damaged=bool(complaints))
        for name, s, data in found
        if s.npts and data.dtype.kind in "if" and 0 < s.sampling_rate < math.inf
    ]
