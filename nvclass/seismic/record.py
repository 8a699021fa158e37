"""One channel's samples with its picks, and the windows that are measured in it."""

import math
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.seismic.options import FeatureOptions
from nvclass.seismic.response import SensorResponse

AUTO_SHARE = 0.9  # Of the S-P time, so that a late S pick does not let S into the P window.
AUTO_LONGEST = 30.0
NOISE_GUARD = 0.5  # Seconds before the P pick, where an emergent onset may already have begun.


class UnusableError(Exception):
    """Why a record or a window cannot be measured, in words for the report."""


@dataclass(frozen=True)
class Segment:
    first: int  # The number of its first sample in the record.
    samples: Array


@dataclass(frozen=True)
class Record:
    """Picks are seconds after the first sample, or NaN. There are gaps between the segments."""

    segments: tuple[Segment, ...]
    rate: float
    p: float = math.nan
    s: float = math.nan
    response: SensorResponse | None = None
    distance_km: float = math.nan
    horizontals: tuple["Record", ...] = ()  # None or two.

    @property
    def length(self) -> int:
        return max(segment.first + len(segment.samples) for segment in self.segments)

    def sample_at(self, seconds: float) -> int:
        """The nearest sample. The nudge keeps rounding error from deciding a tie."""
        return math.floor(min(max(seconds * self.rate, -1e15), 1e15) + 0.501)

    def cut(self, window: range) -> Array:
        """NaN in gaps, and where overlapping segments disagree."""
        first, only = self.segments[0].first, self.segments[0].samples
        if len(self.segments) == 1 and first <= window.start <= window.stop <= first + len(only):
            return only[window.start - first : window.stop - first].astype(float)
        samples, seen = np.full(len(window), np.nan), np.zeros(len(window), bool)
        for segment in self.segments:
            start = max(window.start, segment.first)
            stop = min(window.stop, segment.first + len(segment.samples))
            if start < stop:
                place = slice(start - window.start, stop - window.start)
                part = segment.samples[start - segment.first : stop - segment.first]
                samples[place] = np.where(seen[place] & (samples[place] != part), np.nan, part)
                seen[place] = True
        return samples


@dataclass(frozen=True)
class Windows:
    """Sample numbers. Those of P and S may run off the end of the record."""

    noise: range
    p: range
    s: range | None
    p_cut: bool  # The S pick came before PWindow was over.


def place_windows(record: Record, options: FeatureOptions) -> Windows:
    _check_picks(record)
    lag = record.s - record.p
    if not isinstance(options.p_window, str):
        seconds = options.p_window
    elif math.isnan(lag):
        raise UnusableError("there is no S pick; set PWindow in seconds to measure P alone")
    else:
        seconds = min(AUTO_SHARE * lag, AUTO_LONGEST)
    start = record.sample_at(record.p)
    noise_end = start - record.sample_at(NOISE_GUARD)
    noise = range(max(0, noise_end - record.sample_at(options.noise_window)), max(0, noise_end))
    p = range(start, start + record.sample_at(seconds))
    if math.isnan(lag):
        return Windows(noise, p, None, False)
    s_start = record.sample_at(record.s)
    before_s = range(start, min(p.stop, s_start))
    s_length = len(before_s) if isinstance(options.s_window, str) else record.sample_at(options.s_window)
    return Windows(noise, before_s, range(s_start, s_start + s_length), len(p) > len(before_s) + 1)


def _check_picks(record: Record) -> None:
    if math.isnan(record.p):
        raise UnusableError("there is no P pick")
    if not 0 <= record.sample_at(record.p) < record.length:
        duration = record.length / record.rate
        raise UnusableError(f"the P pick, at {record.p:.6g} s, is outside the trace of {duration:.6g} s")
    if record.s <= record.p:
        raise UnusableError(f"the S pick, at {record.s:.6g} s, is not after the P pick, at {record.p:.6g} s")
