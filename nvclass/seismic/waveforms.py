"""Telling the waveform formats apart by their content."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager

from nvclass.seismic.miniseed import is_miniseed, read_miniseed
from nvclass.seismic.record import UnusableError
from nvclass.seismic.sac import is_sac, read_sac
from nvclass.seismic.trace import Trace, need_obspy


@contextmanager
def readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnusableError(f"the file cannot be read: {error.strerror or error}") from None


def format_of(path: str) -> str | None:
    """miniSEED, SAC or None."""
    if not os.path.isfile(path):
        raise UnusableError("this is not a file" if os.path.exists(path) else "there is no such file")
    with readable(), open(path, "rb", buffering=0) as file:
        head = file.read(308)
    if head.startswith(b"MS\x03"):
        raise UnusableError("it is miniSEED 3, which ObsPy cannot read; convert it to miniSEED 2")
    if kind := "miniSEED" if is_miniseed(head) else "SAC" if is_sac(head) else None:
        need_obspy("miniSEED or SAC")
    return kind


def read_traces(path: str, kind: str, start: float, end: float) -> list[Trace]:
    """The traces that reach into this window, with at least their samples within it."""
    with readable():
        traces = (read_sac if kind == "SAC" else read_miniseed)(path, start, end)
    return [trace for trace in traces if trace.count and trace.start < end and start < trace.end]


def read_headers(path: str, kind: str) -> list[Trace]:
    """Every trace, perhaps without its samples."""
    with readable():
        traces = (read_sac if kind == "SAC" else read_miniseed)(path, math.inf, -math.inf)
    if not traces:
        raise UnusableError(f"the {kind} file holds no evenly spaced samples")
    return traces
