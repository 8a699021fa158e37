"""What the columns of a table of waveform features mean to the other jobs."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from nvclass.data import Conventions, Dataset
from nvclass.errors import InputError
from nvclass.keys import show
from nvclass.seismic import measured_with
from nvclass.wording import counted, listed

MEASURED_WITH, CORRECTED = "measured_with", "corrected"
AMPLITUDES = ("log_p", "log_s")
# What every table says of its records. Other columns before the features come from the user's own files.
RECORD_COLUMNS = (
    "station", "channel", "components", "distance_km", "file", "p_s", "s_s", "p_time", "s_time",
    "p_pick", "s_pick", "response", "inventory", MEASURED_WITH,
)  # fmt: skip
_EXPECTED = {
    *RECORD_COLUMNS, *AMPLITUDES, "origin_time", "latitude", "longitude", "depth_km", "magnitude",
    "network", "location", "origin_s", "start_time", "sampling_hz",
}  # fmt: skip
_IN_ANY_TABLE = re.compile(r"(?i)station|distance_km|snr.*")
_FEATURE = re.compile(
    r"((hv_)?log_ps|[ps]_share|[ps]_over_noise)_[\d._e+]+hz|complexity|[ps]_(spectral_ratio|centroid_hz)|log_distance"
)
BOOKKEEPING = "bookkeeping"  # The reader makes no note of this reason.
_RAW = "depends on gain and units; Features= would include it"
_CARRIED = "not measured from the waveforms; Features= would include it"


def is_default_feature(name: str) -> bool:
    return bool(_FEATURE.fullmatch(name))


def _left_out(names: Sequence[str]) -> dict[str, str]:
    """A catalogue's depth or place would give the class away, since analysts fix them for explosions."""
    reasons = {name: BOOKKEEPING for name in names if _IN_ANY_TABLE.fullmatch(name)}
    if MEASURED_WITH in names:
        others = [name for name in names if name != "event_id" and not is_default_feature(name)]
        return {name: BOOKKEEPING if name in _EXPECTED else _CARRIED for name in others} | reasons
    if {"snr_p", "p_centroid_hz", *AMPLITUDES} <= set(names):  # Ours too, but from before that column.
        reasons |= dict.fromkeys(AMPLITUDES, _RAW)
    return reasons


CONVENTIONS = Conventions(
    _left_out,
    (MEASURED_WITH, "response", "inventory", "station", "components", "p_pick", "s_pick"),
    is_default_feature,
)


def provenance(data: Dataset) -> dict[str, Any]:
    """What a model trained on this table must remember of how it was measured, for its header."""
    texts = [text for text in dict.fromkeys(data.carried.get(MEASURED_WITH, ())) if text]
    if not texts:
        return {}
    for other in texts[1:]:
        if difference := _difference(texts[0], other):
            cause = "Some rows were measured with {}, and others with {}.".format(*difference)
            raise InputError(cause, "Measure them all with the same settings.", data.source.name)
    corrected = {cell == CORRECTED for cell in data.carried.get("response", [""])}
    inventories = [name for name in data.carried.get("inventory", ()) if name]
    return {
        "waveforms": {
            MEASURED_WITH: texts[0],
            "response": "auto" if len(corrected) > 1 else "required" if True in corrected else "none",
            "inventory": inventories[-1] if inventories else None,
        }
    }


def check_measured_alike(header: Mapping[str, Any], data: Dataset) -> list[str]:
    """Refuse new rows that were measured unlike the model's, whose `header` this is. Returns notes."""
    if not (trained := header.get("waveforms")):
        return []
    if not (new := provenance(data).get("waveforms")):
        return [
            f"{data.source.name} has no column {MEASURED_WITH}, so its features may be unlike the model's."
        ]
    if difference := _difference(new[MEASURED_WITH], trained[MEASURED_WITH]):
        cause = "These features were measured with {}, but the model's with {}.".format(*difference)
        remedy = "Measure them again in the model's way, or give predict the catalogue and Waveforms=."
        raise InputError(cause, remedy, data.source.name)
    if trained["response"] == "none" != new["response"]:
        cause = "These features are corrected for the instruments' responses, but the model's are not."
        raise InputError(cause, "Measure them again with Response=none.", data.source.name)
    if trained["response"] == "required" != new["response"]:
        cause = "The model's features are corrected for the instruments' responses, but not all of these are."
        raise InputError(cause, "Measure them again with Inventory= and Response=required.", data.source.name)
    return []


def _difference(text: str, other: str) -> tuple[str, ...]:
    first, second = measured_with.shaping(text), measured_with.shaping(other)
    if first == second:
        return ()
    return tuple(" ".join(part for part in a if part not in b) for a, b in ((first, second), (second, first)))


def measurement_summary(data: Dataset) -> str:
    """How the features were measured, for the methods paragraph; empty for any other table."""
    return summary(data.carried)


def summary(columns: Mapping[str, Sequence[str]]) -> str:
    try:
        options = measured_with.parsed(columns[MEASURED_WITH][0])
    except (KeyError, ValueError):
        return ""

    def tally(name: str) -> Counter[str]:
        return Counter(filter(None, columns.get(name, ())))

    def sources(name: str) -> str:
        return listed([f"{source} {count:,}" for source, count in tally(name).most_common()]) or "none"

    p_window = "90% of the S-P time, up to 30" if options.p_window == "auto" else show(options.p_window)
    s_window = "as long" if options.s_window == "auto" else f"{show(options.s_window)} s"
    stations = sorted(tally("station"))
    where = f" from {counted(len(stations), 'station')} ({listed(stations, 12)})" if stations else ""
    sentences = [
        f"Features were measured on {counted(len(columns[MEASURED_WITH]), 'record')}{where}.",
        f"Of those records, {tally('components')['3']:,} had three components, and "
        f"{tally('response')[CORRECTED]:,} were corrected for the instrument's response.",
        f"The bands were {listed(options.bands, 20)} Hz.",
        f"The P window was {p_window} s, the S window {s_window}, and the noise window up to "
        f"{options.noise_window:g} s before P.",
        f"P picks by source: {sources('p_pick')}. S picks: {sources('s_pick')}.",
    ]
    if options.min_snr == "auto":
        sentences.append("Records whose P could not be told from noise were left out.")
    elif options.min_snr:
        sentences.append(f"Records whose P was below {show(options.min_snr)} times the noise were left out.")
    return " ".join(sentences)
