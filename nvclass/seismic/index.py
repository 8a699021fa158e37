"""The WaveformIndex table: which files to read, and what is known of each record."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from nvclass.data import Source
from nvclass.io.options import ReadOptions
from nvclass.io.table import open_table
from nvclass.io.timestamps import readings
from nvclass.seismic.known_columns import EVENT_SPELLINGS, KnownColumns
from nvclass.wording import named

_SPELLINGS = {
    "file": ("filename", "filepath", "path"),
    "p_s": ("psec", "pseconds", "ppicks"),
    "s_s": ("ssec", "sseconds", "spicks"),
    "p_time": ("ptimeutc",),
    "s_time": ("stimeutc",),
    "origin_s": (),
    "origin_time": ("origintimeutc",),
    "start_time": ("starttimeutc",),
    "network": ("net",),
    "station": ("sta",),
    "location": ("loc", "locationcode"),
    "channel": ("chan", "cha"),
    "distance_km": ("distkm",),
    "column": (),
    "sampling_hz": ("samplingrate", "samplerate", "samplingratehz", "sampleratehz"),
    **EVENT_SPELLINGS,
}
_NUMBERS = ("p_s", "s_s", "origin_s", "distance_km", "sampling_hz")
_IN_SECONDS = ", or give seconds into the trace in p_s and s_s"


@dataclass(frozen=True)
class Pick:
    seconds: float = math.nan  # Into the trace.
    times: tuple[float, ...] = ()  # What its timestamp may mean.


@dataclass(frozen=True)
class IndexRow:
    """All that a worker needs in order to read one record."""

    path: str
    p: Pick
    s: Pick
    origin: Pick
    network: str
    station: str
    location: str
    channel: str
    column: str
    rate: float
    distance_km: float
    start: tuple[float, ...]


@dataclass(frozen=True)
class WaveformIndex:
    entries: list[IndexRow]
    names: list[str]  # Each file, with what picks the record out of it.
    event_ids: list[str]
    labels: list[str]
    carried: dict[str, list[str]]
    lines: list[int]
    source: Source
    notes: list[str]


def read_index(path: Path, read: ReadOptions) -> WaveformIndex:
    sheet = KnownColumns(table := open_table(path, read), _SPELLINGS, _NUMBERS)
    if "file" not in sheet.at:
        cause = "A waveform index needs a header with a column named file."
        raise table.error(cause, f"This table has {named(table.names)}.")
    rates, distances = sheet.numbers("sampling_hz"), sheet.numbers("distance_km")
    for row, rate in enumerate(rates):
        if rate <= 0:
            raise table.error(f"The sampling rate is {rate:g}.", "Give the samples a second.", row)
    p, s, origins = (_picks(sheet, name) for name in ("p", "s", "origin"))
    files, channels, columns = map(sheet.text, ("file", "channel", "column"))
    # A start time matters only for timestamps on plain samples, which have a stated rate.
    wanted = [
        cell if rate > 0 and (a.times or b.times) else ""
        for cell, rate, a, b in zip(sheet.text("start_time"), rates, p, s, strict=True)
    ]
    # A longer text is the name of a place, not SEED's code.
    locations = [code if len(code) <= 2 else "" for code in sheet.text("location")]
    paths = [_locate(path.parent, file) for file in files]
    codes = sheet.text("network"), sheet.text("station"), locations, channels
    entries = list(
        map(
            IndexRow,
            paths,
            p,
            s,
            origins,
            *codes,
            columns,
            rates,
            distances,
            sheet.times("start_time", cells=wanted),
        )
    )
    names = [
        f"{file} [{column or channel}]" if column or channel else file
        for file, column, channel in zip(files, columns, channels, strict=True)
    ]
    carried = sheet.others(
        also=("network", "location", "origin_s", "origin_time", "start_time", "sampling_hz")
    )
    lines = [table.line(row) for row in range(table.rows)]
    return WaveformIndex(
        entries, names, sheet.text("event_id"), sheet.text("class"), carried, lines, table.source, sheet.notes
    )


def _picks(sheet: KnownColumns, name: str) -> list[Pick]:
    seconds = sheet.numbers(f"{name}_s", f"A timestamp belongs in a column named {name}_time.")
    if name == "origin":  # It only helps, so one that is no more than a date is passed over.
        return list(map(Pick, seconds, map(readings, sheet.text("origin_time"))))
    return list(map(Pick, seconds, sheet.times(f"{name}_time", _IN_SECONDS)))


def _locate(folder: Path, name: str) -> str:
    """Beside the index. The name is taken as it stands: it is no pattern and no address."""
    if not name:
        return ""
    return os.path.abspath(os.path.join(folder, os.path.expanduser(name.replace("\\", "/"))))
