"""An event of a catalogue."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

SAME_EVENT_SECONDS = 5  # Two solutions for one origin differ by less.


@dataclass(frozen=True)
class Arrivals:
    """What the catalogue knows of one station."""

    p: float = math.nan
    s: float = math.nan
    distance_km: float = math.nan


@dataclass(frozen=True)
class Event:
    id: str
    time: float  # NaN if it has no origin.
    latitude: float = math.nan
    longitude: float = math.nan
    depth_km: float = math.nan
    label: str = ""
    arrivals: dict[str, Arrivals] = field(default_factory=dict)  # By network.station.
    carried: dict[str, str] = field(default_factory=dict)

    @property
    def is_timed(self) -> bool:
        """Databases write the year 1 or 9999 for an unknown time."""
        return abs(self.time) < 1e10


def iso(time: float) -> str:
    """To the millisecond; empty for NaN."""
    if not -6e10 < time < 25e10:
        return ""
    return f"{(datetime(1970, 1, 1) + timedelta(seconds=round(time, 3))).isoformat('T', 'milliseconds')}Z"
