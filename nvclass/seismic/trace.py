"""A stretch of one channel, whatever file it came from, and careful use of ObsPy."""

import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec

from nvclass.data import Array
from nvclass.errors import InputError
from nvclass.seismic.response import SensorResponse

# libmseed reports through one global hook, and the filters of `warnings` are global too.
_OBSPY_LOCK = threading.Lock()


@dataclass(frozen=True)
class Header:
    """What a SAC file says beside its samples. Times are seconds since 1970, here and everywhere."""

    origin: float = math.nan
    p: float = math.nan
    s: float = math.nan
    distance_km: float = math.nan
    latitude: float = math.nan
    longitude: float = math.nan
    dip: float = math.nan
    motion: SensorResponse | None = None  # Set if the samples are ground motion already.


@dataclass(frozen=True)
class Trace:
    """Evenly spaced samples with no gap. Where only headers were read, `samples` is empty."""

    id: str  # Network.station.location.channel
    start: float
    rate: float
    count: int
    samples: Array
    path: str
    header: Header = Header()
    damaged: bool = False  # Another part of its file could not be read.

    @property
    def end(self) -> float:
        return self.start + self.count / self.rate


def station_of(channel_id: str) -> str:
    return channel_id.rsplit(".", 2)[0]


def need_obspy(task: str) -> None:
    if not find_spec("obspy"):
        raise InputError(f"Reading {task} needs ObsPy.", "In nvclass's folder, run pip install '.[seismic]'.")


@contextmanager
def obspy_warnings() -> Iterator[list[warnings.WarningMessage]]:
    """Collect what ObsPy would print. Its readers raise many kinds of error, plain Exception among them."""
    with _OBSPY_LOCK, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught
