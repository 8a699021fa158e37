"""One window of a record, and its power in bands. Every figure of a missing or unsound window is NaN."""

import math

from nvclass.data import Array
from nvclass.seismic.options import FeatureOptions
from nvclass.seismic.record import Record
from nvclass.seismic.spectrum import Spectrum, without_drift


def below_nyquist(frequency: float, rate: float) -> bool:
    return frequency <= rate / 2 * (1 + 1e-6)  # A stated rate of 40 may be stored as 39.999999.


class Phase:
    def __init__(self, samples: Array | None, record: Record, options: FeatureOptions) -> None:
        self.record, self.span = record, options.span
        self.seconds = 0.0 if samples is None else len(samples) / record.rate
        self.samples, self._powers = samples, dict[tuple[float, float], float]()
        if samples is not None:
            self.level = without_drift(samples, record.rate, self.span[0])
            # Long enough to keep neighbouring bands apart, and no longer, since it weakens the onset.
            self.spectrum = self._spectrum(self.level, min(1.25 / self.span[0], self.seconds / 4))
        self.bands = [
            self.power(*band) if self.holds_a_period(band[0]) else math.nan for band in options.edges
        ]

    def holds_a_period(self, hertz: float) -> bool:
        return self.seconds * hertz >= 1 - 1e-9

    def covers(self, low: float, high: float) -> bool:
        """A short window still gives a wide range's power, most of which is in the octave at its top."""
        return below_nyquist(high, self.record.rate) and self.holds_a_period(max(low, high / 2))

    def log_amplitude(self) -> float:
        return math.nan if self.samples is None else math.log10(self.samples.max() - self.samples.min())

    def power(self, low: float, high: float) -> float:
        if (low, high) not in self._powers:
            power = self.spectrum.power(low, high) if self.covers(low, high) else math.nan
            self._powers[low, high] = power if power > 0 else math.nan
        return self._powers[low, high]

    def centroid(self) -> float:
        return self.spectrum.centroid(*self.span) if self.covers(*self.span) else math.nan

    def complexity(self) -> float:
        if not self.covers(*self.span):
            return math.nan
        middle = (len(self.level) + 1) // 2
        # One wide band needs hardly any taper.
        early, late = (
            self._spectrum(half, self.seconds / 100) for half in (self.level[:middle], self.level[middle:])
        )
        return late.power(*self.span) / (early.power(*self.span) or math.nan)

    def _spectrum(self, samples: Array, ramp_seconds: float) -> Spectrum:
        return Spectrum(samples, self.record.rate, ramp_seconds, self.record.response, self.span[0])
