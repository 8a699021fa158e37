"""Settings for TYPE=features."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from nvclass.keys import INPUT_FILE, TEXT, Kind, choice, either, key, list_of, number

HERTZ = number(1e-4, 1e7)
SECONDS = Kind("a number of seconds above 0", number(0, 1e6, strict=True).parse)
_BANDS_EXPECTED = "bands in Hz above 0, such as [1-2, 2-4], or their edges, such as [1, 2, 4]"


def _parse_bands(text: str) -> tuple[str, ...]:
    items = [_frequencies(item) for item in list_of(TEXT, "").parse(re.sub(r"(?i)hz", "", text))]
    if all(len(item) == 1 for item in items):
        items = [low + high for low, high in pairwise(items)]
    if not items or any(len(item) != 2 or item[0] >= item[1] for item in items):
        raise ValueError
    return tuple(dict.fromkeys(f"{low:.8g}-{high:.8g}" for low, high in items))


def _frequencies(item: str) -> list[float]:
    """Of 2, 1-2, 1..2 or [1, 2]."""
    ends = item[1:-1].split(",") if item.startswith("[") else re.split(r"\.\.|to|[-–—:]", item)
    return [HERTZ.parse(end.strip()) for end in ends]


# fmt: off
@dataclass(frozen=True)
class FeatureOptions:
    catalog: Path | None = key(
        "Catalog", INPUT_FILE, None,
        "The events: QuakeML, Nordic, or a table of origin times with optional places and classes. "
        "A file, folder or pattern. Their traces are found in Waveforms.", aliases=("Catalogue",))
    index: Path | None = key(
        "WaveformIndex", INPUT_FILE, None,
        "Instead of Catalog, a table with a row a record: file, the picks p_s and s_s (seconds into the "
        "trace) or p_time and s_time, and optionally event_id, station, channel, distance_km and class. "
        "Plain columns of samples need sampling_hz, and column if the file has several.")
    bands: tuple[str, ...] = key(
        "Bands", Kind(_BANDS_EXPECTED, _parse_bands), ("1-2", "2-4", "4-8", "8-16"),
        "Frequency bands in Hz. Each gives a P/S ratio and each phase's share of energy.")
    p_window: float | str = key(
        "PWindow", either(choice("auto"), SECONDS), "auto",
        "Seconds measured from the P pick, never past the S pick. auto: 90% of the S-P time, up to 30 s.")
    s_window: float | str = key(
        "SWindow", either(choice("auto"), SECONDS), "auto",
        "Seconds measured from the S pick. auto: as long as the P window.")
    noise_window: float = key(
        "NoiseWindow", SECONDS, 10.0,
        "Most seconds of noise to measure. The window ends half a second before the P pick.")
    min_snr: float | str = key(
        "MinSNR", either(choice("auto"), number(0)), "auto",
        "Skip records whose P amplitude is less than this many times the noise. auto: those whose P "
        "cannot be told from noise. Records with no noise window are kept.")
    split: float | None = key(
        "SpectralSplit", HERTZ, None,
        "The frequency between low and high in the spectral ratio. "
        "By default the geometric middle of Bands.")
    max_distance: float = key(
        "MaxDistance", number(1, 10_000), 1000.0, "With Catalog, skip stations more than this many km away.")
    response: str = key(
        "Response", choice("auto", "required", "none"), "auto",
        "auto: correct for the instrument where Inventory has its response. "
        "required: also skip the other records. none: take the traces as they are.")
# fmt: on

    @cached_property
    def edges(self) -> list[tuple[float, float]]:
        return [(float(low), float(high)) for low, high in (band.split("-") for band in self.bands)]

    @cached_property
    def span(self) -> tuple[float, float]:
        """From the lowest edge of Bands to the highest."""
        return min(low for low, _ in self.edges), max(high for _, high in self.edges)

    @property
    def split_hz(self) -> float:
        return self.split or math.sqrt(math.prod(self.span))


# fmt: off
@dataclass(frozen=True)
class ArchiveOptions:
    """Where the traces are. TYPE=1_1 reads these too."""

    waveforms: Path | None = key(
        "Waveforms", INPUT_FILE, None,
        "miniSEED or SAC files for a catalogue's events: a folder, a pattern or an SDS root. "
        "With TYPE=1_1, TestVector is then a catalogue.")
    inventory: Path | None = key(
        "Inventory", INPUT_FILE, None,
        "Stations' places and responses, such as StationXML: a file, folder or pattern.")
# fmt: on
