"""The features of one record. Whatever cannot be measured is NaN, with a remark that says why."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.seismic.columns import AMPLITUDES
from nvclass.seismic.options import FeatureOptions
from nvclass.seismic.phase import Phase, below_nyquist
from nvclass.seismic.quality import sound_samples
from nvclass.seismic.record import Record, UnusableError, Windows, place_windows
from nvclass.seismic.travel import KM_A_SECOND_OF_LAG


def band_name(band: str) -> str:
    return f"{band.replace('-', '_')}hz"


def column_names(options: FeatureOptions) -> list[str]:
    """In the order of `Measurement.values`."""
    bands = list(map(band_name, options.bands))
    return [
        *AMPLITUDES,
        *(f"log_ps_{band}" for band in bands),
        *(f"{phase}_share_{band}" for phase in "ps" for band in bands),
        "complexity",
        *(f"{phase}_{name}" for name in ("spectral_ratio", "centroid_hz") for phase in "ps"),
        *(f"{phase}_over_noise_{band}" for phase in "ps" for band in bands),
        *(f"hv_log_ps_{band}" for band in bands),
        "log_distance",
        "snr_p",
        "snr_s",
    ]


@dataclass(frozen=True)
class Measurement:
    values: Array
    remarks: tuple[str, ...]
    components: int
    has_ratio: bool  # Of P to S, in some band.


def measure(record: Record, options: FeatureOptions) -> Measurement:
    """Raises UnusableError if the record is to be skipped."""
    windows = place_windows(record, options)
    p, s, remarks = _phases(record, windows, options)
    noise = _noise(record, windows.noise, options, remarks)
    snr = [_snr(phase, noise, options) for phase in (p, s)]
    if isinstance(options.min_snr, str):
        prominence = [one for phase in (p, s) if (one := _prominence(phase, noise, options)) is not None]
        # Real noise swells and fades, so one of the phases must do better than chance alone would ask.
        if prominence and (prominence[0] < 1 or max(prominence) < 2):
            raise UnusableError(f"the {'P' if p.seconds else 'S'} window holds no signal above the noise")
    elif snr[0] < options.min_snr:
        raise UnusableError(f"the P signal-to-noise ratio, {snr[0]:.3g}, is below MinSNR")

    (low, high), split = options.span, options.split_hz
    log_ps = _log_ratios(p.bands, s.bands)
    horizontal = [
        ratio - vertical
        for ratio, vertical in zip(_horizontal(record, options, remarks), log_ps, strict=True)
    ]
    distance = record.distance_km if record.distance_km >= 0 else (record.s - record.p) * KM_A_SECOND_OF_LAG
    values = [
        p.log_amplitude(),
        s.log_amplitude(),
        *log_ps,
        *(power / phase.power(low, high) for phase in (p, s) for power in phase.bands),
        p.complexity(),
        *(math.sqrt(phase.power(split, high) / phase.power(low, split)) for phase in (p, s)),
        p.centroid(),
        s.centroid(),
        *(value for phase in (p, s) for value in _centred(_log_ratios(phase.bands, noise.bands))),
        *horizontal,
        math.log10(max(distance, 1)),
        *snr,
    ]
    components = 3 if any(map(math.isfinite, horizontal)) else 1
    return Measurement(np.array(values), tuple(remarks), components, any(map(math.isfinite, log_ps)))


def _log_ratios(powers: Sequence[float], others: Sequence[float]) -> list[float]:
    """Of amplitudes."""
    return [(math.log10(power) - math.log10(other)) / 2 for power, other in zip(powers, others, strict=True)]


def _centred(values: list[float]) -> list[float]:
    """Without their mean, which is the event's size."""
    known = list(filter(math.isfinite, values))
    mean = sum(known) / len(known) if len(known) > 1 else math.nan
    return [value - mean for value in values]


def _phases(record: Record, windows: Windows, options: FeatureOptions) -> tuple[Phase, Phase, list[str]]:
    samples, remarks = {}, []
    for name, window in (("P", windows.p), ("S", windows.s)):
        if window is None:
            remarks.append(f"there is no {name} pick")
            continue
        try:
            samples[name] = sound_samples(record, window)
        except UnusableError as fault:
            remarks.append(f"the {name} window {fault}")
    p, s = (Phase(samples.get(name), record, options) for name in "PS")
    low, high = options.span
    if any(phase.seconds and not phase.holds_a_period(low) for phase in (p, s)):
        remarks.append(f"a window is shorter than one period at {low:g} Hz")
    if not below_nyquist(high, record.rate):
        remarks.append(f"Bands reach above the Nyquist frequency of {record.rate / 2:g} Hz")
    if not any(map(math.isfinite, p.bands + s.bands)):
        raise UnusableError(", and ".join(remarks) or "the windows hold no power in Bands")
    if windows.p_cut:
        remarks.append("the P window is cut short at the S pick")
    return p, s, remarks


def _noise(record: Record, window: range, options: FeatureOptions, remarks: list[str]) -> Phase:
    samples = None
    if len(window) * options.span[0] < record.rate:
        remarks.append("there is too little before P to measure the noise")
    else:
        try:
            samples = sound_samples(record, window)
        except UnusableError as fault:
            remarks.append(f"the noise window {fault}")
    return Phase(samples, record, options)


def _snr(phase: Phase, noise: Phase, options: FeatureOptions) -> float:
    """Unlike a feature, it may make do with the bands that the record resolves."""
    bands = [band for band, a, b in zip(options.edges, phase.bands, noise.bands, strict=True) if a + b > 0]
    if not bands:
        return math.nan
    low, high = min(band[0] for band in bands), max(band[1] for band in bands)
    return math.sqrt(phase.power(low, high) / noise.power(low, high))


def _prominence(phase: Phase, noise: Phase, options: FeatureOptions) -> float | None:
    """The power in the best band, or in all together, over the most that steady noise has by chance."""
    bands = zip(options.edges, phase.bands, noise.bands, strict=True)
    ratios = [(high - low, power / quiet) for (low, high), power, quiet in bands if power + quiet > 0]
    if not ratios:
        return None
    whole = sum(width for width, _ in ratios)
    ratios.append((whole, sum(width * ratio for width, ratio in ratios) / whole))
    # A power's relative variance is one over the bandwidth times the window's length.
    spread = 1 / phase.seconds + 1 / noise.seconds
    return max(ratio / (1.3 + 7 * math.sqrt(spread / width)) for width, ratio in ratios)


def _horizontal(record: Record, options: FeatureOptions, remarks: list[str]) -> list[float]:
    """log P/S in the summed power of the two horizontals, which does not depend on their azimuths."""
    if record.horizontals:
        with suppress(UnusableError):
            first, second = (
                _phases(one, place_windows(one, options), options)[:2] for one in record.horizontals
            )
            p, s = (np.add(a.bands, b.bands).tolist() for a, b in zip(first, second, strict=True))
            if any(map(math.isfinite, ratios := _log_ratios(p, s))):
                return ratios
        remarks.append("the horizontals cannot be measured")
    return [math.nan] * len(options.bands)
