"""SAC files: the header through ObsPy, and as many of the samples as are needed."""

import math
import os
import re
from typing import Any

import numpy as np

from nvclass.seismic.record import UnusableError
from nvclass.seismic.response import ACCELERATION, DISPLACEMENT, VELOCITY
from nvclass.seismic.trace import Header, Trace, obspy_warnings

HEADER_BYTES = 632
_VERSIONS = [version.to_bytes(4, order) for version in (6, 7) for order in ("little", "big")]
_MARKERS = ("a", *(f"t{number}" for number in range(10)))
_TIMES = ("delta", "b", "e", "o", *_MARKERS)  # Version 7 repeats these after the samples, as doubles.
_MOTIONS = {"idisp": DISPLACEMENT, "ivel": VELOCITY, "iacc": ACCELERATION}
# A label may carry the onset before the phase, and the polarity and weight after it: IPU0.
_LABELS = {
    phase: re.compile(rf"(?i)[IE]?({names})[-+UDC_ ]?\d?")
    for phase, names in (("P", "P[GNB*]?"), ("S", "S[GNB*]?|LG"))
}


def is_sac(head: bytes) -> bool:
    return head[304:308] in _VERSIONS


def read_sac(path: str, start: float, end: float) -> list[Trace]:
    """The samples from `start` to `end`. If `end` comes first, the whole trace with no samples."""
    from obspy.io.sac import SACTrace

    try:
        with obspy_warnings(), open(path, "rb") as file:
            sac = SACTrace.read(file, headonly=True)
            if sac.leven is False or sac.iftype not in (None, "itime") or not sac.npts > 0 < sac.delta:
                return []
            order, size = "<" if sac.byteorder == "little" else ">", HEADER_BYTES + 4 * sac.npts
            if os.path.getsize(path) < size or (sac.nvhdr == 6 and os.path.getsize(path) > size):
                raise EOFError
            times = _times(sac, np.fromfile(path, f"{order}f8", len(_TIMES), offset=size).tolist())
            zero = sac.reftime.timestamp if sac.nzyear else 0.0
            begin, rate = zero + np.nan_to_num(times["b"]), _rate(times["delta"], exact=sac.nvhdr == 7)
            first, stop = (int(np.clip((time - begin) * rate, 0, sac.npts)) for time in (start, end))
            samples = np.fromfile(path, f"{order}f4", max(0, stop - first), offset=HEADER_BYTES + 4 * first)
            name = ".".join((getattr(sac, k) or "").strip() for k in ("knetwk", "kstnm", "khole", "kcmpnm"))
            header = _header(sac, {marker: zero + time for marker, time in times.items()})
    except Exception:
        raise UnusableError("the SAC file is damaged or cut short") from None
    if end < start:
        return [Trace(name, begin, rate, sac.npts, samples, path, header)]
    return [Trace(name, begin + first / rate, rate, len(samples), samples, path, header)]


def _number(value: float | None) -> float:
    """Through text, since single precision would turn 58.98 into 58.979999."""
    return math.nan if value is None else float(str(np.float32(value)))


def _times(sac: Any, footer: list[float]) -> dict[str, float]:
    times = {name: _number(getattr(sac, name)) for name in _TIMES}
    return times | {n: time for n, time in zip(_TIMES, footer, strict=False) if not math.isnan(times[n])}


def _rate(delta: float, exact: bool) -> float:
    """Either the rate or the interval is a round number, which single precision has blurred."""
    rate, interval = f"{1 / delta:.6g}", f"{delta:.6g}"
    if len(rate.strip("0.")) <= min(4, len(interval.strip("0."))):
        return float(rate)
    return 1 / (delta if exact or len(interval.strip("0.")) > 4 else float(interval))


def _header(sac: Any, times: dict[str, float]) -> Header:
    labels = {
        name: (getattr(sac, f"k{name}") or "").strip() for name in _MARKERS if math.isfinite(times[name])
    }

    def pick(phase: str, usual: str, other_phase: float = math.nan) -> float:
        """The usual marker is the analyst's. The others often hold times predicted from a model."""
        names = [name for name, label in labels.items() if _LABELS[phase].fullmatch(label)]
        labelled, own = min((times[name] for name in names), default=math.nan), times[usual]
        unlabelled = labels.get(usual) == "" and not abs(own - other_phase) < abs(own - labelled)
        return own if usual in names or unlabelled else labelled

    p = pick("P", "a")
    return Header(
        origin=times["o"],
        p=p,
        s=pick("S", "t0", p),
        distance_km=_number(sac.dist),
        latitude=_number(sac.stla),
        longitude=_number(sac.stlo),
        dip=_number(sac.cmpinc) - 90,
        motion=_MOTIONS.get(sac.idep),
    )
