"""Automatic P picks: a trigger on energy against the noise, then the onset by Akaike's criterion.

ObsPy's `aic_simple` is the same criterion (Maeda 1985), but takes over a second to import.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from nvclass.data import Array
from nvclass.seismic.quality import without_flat_stretches
from nvclass.seismic.record import Record, UnusableError

BANDS = ((2, 5), (5, 16))  # Each is measured against its own noise, so a quiet band is not drowned.
NOISE_SECONDS, LEAST_NOISE_SECONDS, SETTLING_SECONDS = 20, 2, 1
# Times the power of the noise: in P's first second, in each of the next two, and where S should be.
ONSET, SUSTAINED, AT_S = 4, 1.5, 1.7


def pick_p(record: Record, earliest: float, latest: float, lag: Callable[[Array], Array]) -> float:
    """Times are seconds into the record. `lag` gives the S-P time that goes with each time of P."""
    second = round(record.rate)
    if record.rate < 4 * BANDS[0][0]:
        raise UnusableError(
            f"there is no P pick, and {record.rate:g} samples a second are too few to pick one"
        )
    first = max(0, record.sample_at(earliest - NOISE_SECONDS - SETTLING_SECONDS))
    stop = min(record.length, record.sample_at(latest + 2 * float(np.nan_to_num(lag(np.array(latest)))) + 5))
    samples = without_flat_stretches(record.cut(range(first, max(first, stop))), record.rate)
    sound = np.flatnonzero(np.isfinite(samples))
    # A trace may begin as late as the origin, and then its first seconds must serve as the noise.
    least = (SETTLING_SECONDS + LEAST_NOISE_SECONDS) * second
    begin = max(record.sample_at(earliest) - first, sound[least] if len(sound) > least else len(samples))
    starts = np.arange(begin, min(record.sample_at(latest) - first, len(samples) - 3 * second))
    if not len(starts):
        raise UnusableError("there is no P pick, and the trace does not cover the time when P could arrive")
    energy = _energy(samples, sound, record.rate, sound[sound < begin][SETTLING_SECONDS * second :])
    total = np.concatenate(([0], np.cumsum(energy)))
    level = (total[second:] - total[:-second]) / second  # Of the second that starts at each sample.
    starts = starts[level[starts] > ONSET]
    starts = starts[np.minimum(level[starts + second], level[starts + 2 * second]) > SUSTAINED]
    # A burst of noise is over by the time that S would come. The trigger is up to a second before P.
    lags = (np.nan_to_num(lag((first + starts + second) / record.rate)) * record.rate).astype(int)
    s_starts = np.clip(starts + lags, 0, len(energy) - 2 * second)
    s_stops = np.minimum(s_starts + np.maximum(2 * second, 0.9 * lags).astype(int), len(energy))
    starts = starts[total[s_stops] - total[s_starts] > AT_S * (s_stops - s_starts)]
    if not len(starts):
        raise UnusableError("there is no P pick, and no onset stands above the noise")
    onset = _onset(energy, begin - 2 * second, starts[0] + 3 * second // 2)
    onset = _onset(energy, max(0, onset - 2 * second), onset + second // 2)
    missing = np.isnan(samples[begin - second : max(onset, begin)])
    if onset <= begin or missing[-second:].any() or missing.sum() > second:
        raise UnusableError("there is no P pick, and the signal begins too early or in a gap")
    return (first + onset) / record.rate


def _energy(samples: Array, sound: Array, rate: float, noise: Array) -> Array:
    """Squared amplitude in units of the noise, after causal filters, which put nothing before an onset."""
    filled = (
        samples if len(sound) == len(samples) else np.interp(np.arange(len(samples)), sound, samples[sound])
    )
    filled = filled / np.abs(filled).max()
    filled -= np.linspace(filled[0], filled[-1], len(filled))
    size = 1024 * (int(len(filled) + 2 * rate) // 1024 + 1)  # With room for the filters to ring out.
    power = np.fft.irfft(np.fft.rfft(filled, size) * _filters(size, rate))[:, : len(filled)] ** 2
    return (1 / len(power) / np.maximum(power[:, noise].mean(axis=1), 1e-20)) @ power


@lru_cache(32)
def _filters(size: int, rate: float) -> Array:
    """For each band that the rate allows: two high-pass filters and a low-pass, by the bilinear transform."""
    edges = np.array([(low / rate, min(high / rate, 0.45)) for low, high in BANDS if low < 0.35 * rate])
    above, below = 1j * np.tan(np.pi * np.fft.rfftfreq(size)) / np.tan(np.pi * edges.T[:, :, None])
    return (above**2 / _butterworth(above)) ** 2 / _butterworth(below)


def _butterworth(s: Array) -> Array:
    return s * (s + np.sqrt(2)) + 1


def _onset(energy: Array, start: int, stop: int) -> int:
    """Where a split into a quiet and a loud part fits best."""
    total = np.cumsum(energy[start:stop] + 1e-9)
    before = np.arange(5, len(total) - 2)
    after = len(total) - before
    quiet, loud = total[before - 1] / before, (total[-1] - total[before - 1]) / after
    criterion = before * np.log(quiet) + after * np.log(np.maximum(loud, quiet))
    return int(start + before[criterion.argmin()])
