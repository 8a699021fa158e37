"""A window's power in any band, from one Fourier transform."""

import math
from functools import lru_cache

import numpy as np

from nvclass.data import Array
from nvclass.seismic.response import SensorResponse

BASIS_CELLS = 2**17


def without_drift(samples: Array, rate: float, lowest: float) -> Array:
    """Less the straight line and all that is slower than half of `lowest`, such as the ocean microseism.

    The slow part is a sum of cosines, as if the window were mirrored, so its ends make no step.
    """
    count = len(samples)
    terms = min(int(lowest * count / rate) + 1, count)
    level, line = samples - samples[0], _line(count)
    level -= line * (line @ level)
    if terms * count <= BASIS_CELLS:  # A transform of an awkward length takes several times as long.
        cosines = _cosines(count, terms)
        return level - (cosines @ level) @ cosines
    transform = np.fft.rfft(np.concatenate((level, level[::-1])))
    return level - np.fft.irfft(transform[:terms], 2 * count)[:count]


@lru_cache(8)
def _line(count: int) -> Array:
    return np.arange((1 - count) / 2, count / 2) / math.sqrt(count * (count**2 - 1) / 12)


@lru_cache(8)
def _cosines(count: int, terms: int) -> Array:
    """The first rows of the orthonormal cosine transform, by Chebyshev's recurrence."""
    rows, twice = np.empty((terms + 1, count)), 2 * np.cos(np.arange(0.5, count) * (np.pi / count))
    rows[0], rows[1] = math.sqrt(2 / count), twice / math.sqrt(2 * count)
    for k in range(2, terms):
        np.subtract(twice * rows[k - 1], rows[k - 2], out=rows[k])
    rows[0] = math.sqrt(1 / count)
    return rows[:terms]


@lru_cache(256)
def _ramp(rise: float) -> Array:
    return 0.5 - 0.5 * np.cos(np.pi * np.arange(0.5, rise) / rise)


@lru_cache(256)
def _correction(response: SensorResponse, size: int, rate: float, lowest: float) -> Array:
    """Held level below the bands, where a seismometer may record nothing."""
    return 1 / response.power(np.maximum(np.fft.rfftfreq(size, 1 / rate), 0.9 * lowest))


class Spectrum:
    """Scaled so that a sine of amplitude A has power A²/2, whatever the rate and the window's length."""

    def __init__(
        self, samples: Array, rate: float, ramp_seconds: float, response: SensorResponse | None, lowest: float
    ) -> None:
        count, ramp = len(samples), _ramp(ramp_seconds * rate)
        tapered = samples.copy()
        tapered[: len(ramp)] *= ramp
        tapered[count - len(ramp) :] *= ramp[::-1]
        # Padding makes the steps in frequency fine enough that band edges can fall anywhere.
        size = 1 << (2 * count - 1).bit_length()
        self.step = rate / size
        self.scale = 2 / (size * (count - 2 * len(ramp) + 2 * float(ramp @ ramp)))
        self.density = np.abs(np.fft.rfft(tapered, size)) ** 2
        if response:
            self.density *= _correction(response, size, rate, lowest)

    def power(self, low: float, high: float) -> float:
        return self._integral(self.density, low, high)

    def centroid(self, low: float, high: float) -> float:
        moments = self.density * np.arange(len(self.density))
        return self.step * self._integral(moments, low, high) / (self.power(low, high) or np.nan)

    def _integral(self, values: Array, low: float, high: float) -> float:
        """Value k stands for the frequencies within half a step of k steps."""
        start, stop = low / self.step + 0.5, high / self.step + 0.5
        first, last = int(start), int(stop)
        ends = values.item(last) * (stop - last) - values.item(first) * (start - first)
        return self.scale * (float(np.add.reduce(values[first:last])) + ends)
