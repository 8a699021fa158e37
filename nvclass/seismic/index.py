"""The WaveformIndex table: which files to read, and what is known of each record."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

from nvclass.data import Source
from nvclass.io.cells import BLANK
from nvclass.io.options import ReadOptions
from nvclass.io.table import Table, open_table
from nvclass.io.timestamps import readings
from nvclass.wording import listed, named, quoted

# Each column's name, and its other spellings once case, spaces and punctuation are gone.
_SPELLINGS = {
    "file": ("filename", "filepath", "path"),
    "p_s": ("psec", "pseconds", "ppicks"),
    "s_s": ("ssec", "sseconds", "spicks"),
    "p_time": ("ptimeutc",),
    "s_time": ("stimeutc",),
    "start_time": ("starttimeutc",),
    "event_id": ("event", "evid"),
    "station": ("sta",),
    "channel": ("chan", "cha"),
    "distance_km": ("distkm",),
    "class": ("label", "target", "type", "eventtype"),
    "column": (),
    "sampling_hz": ("samplingrate", "samplerate", "samplingratehz", "sampleratehz"),
}
_NUMBERS = ("p_s", "s_s", "distance_km", "sampling_hz")


@dataclass(frozen=True)
class Pick:
    seconds: float = math.nan  # Into the trace.
    times: tuple[float, ...] = ()  # What its timestamp may mean.


@dataclass(frozen=True)
class Entry:
    """All that a worker needs in order to read one record."""

    path: str
    p: Pick = Pick()
    s: Pick = Pick()
    station: str = ""
    channel: str = ""
    column: str = ""
    rate: float = math.nan
    start: tuple[float, ...] = ()


@dataclass(frozen=True)
class Index:
    entries: list[Entry]
    text: dict[str, list[str]]  # The known text columns that the table has.
    distances: list[float] | None
    lines: list[int]
    source: Source
    notes: list[str]

    def name(self, row: int) -> str:
        """The file, with what picks this record out of it."""
        entry = self.entries[row]
        part = entry.column or entry.channel
        return self.text["file"][row] + (f" [{part}]" if part else "")


def read_index(path: Path, read: ReadOptions) -> Index:
    table = open_table(path, read)
    at = _find_columns(table)
    table.as_text.update(column for name, column in at.items() if name not in _NUMBERS)
    numbers = {name: table.numbers(at[name], _remedy(name)).tolist() for name in _NUMBERS if name in at}
    text = {name: _text(table, column) for name, column in at.items() if name not in _NUMBERS}
    for row, rate in enumerate(numbers.get("sampling_hz", ())):
        if rate <= 0:
            raise table.error(f"The sampling rate is {rate:g}.", "Give the samples a second.", row)

    def number(name: str, row: int) -> float:
        return numbers[name][row] if name in numbers else math.nan

    def word(name: str, row: int) -> str:
        return text[name][row] if name in text else ""

    def times(name: str, row: int) -> tuple[float, ...]:
        return _timestamp(table, name, word(name, row), row)

    entries = []
    for row in range(table.rows):
        file = _locate(path.parent, word("file", row))
        p, s = (Pick(number(f"{phase}_s", row), times(f"{phase}_time", row)) for phase in "ps")
        station, channel, column = (word(name, row) for name in ("station", "channel", "column"))
        rate = number("sampling_hz", row)
        # A start time matters only for timestamps on plain samples, which have a stated rate.
        start = times("start_time", row) if (p.times or s.times) and rate > 0 else ()
        entries.append(Entry(file, p, s, station, channel, column, rate, start))

    table.decisions["Columns"] = listed([table.names[column] for column in at.values()], len(at))
    if unused := [name for column, name in enumerate(table.names) if column not in at.values()]:
        table.decisions["Not used"] = listed(unused)
    lines = [table.line(row) for row in range(table.rows)]
    return Index(entries, text, numbers.get("distance_km"), lines, table.source, table.notes)


def _find_columns(table: Table) -> dict[str, int]:
    bare = [re.sub(r"[\W_]", "", name.casefold()) for name in table.names]
    at = {}
    for name, others in _SPELLINGS.items():
        for spelling in (name.replace("_", ""), *others):
            found = [column for column, text in enumerate(bare) if re.fullmatch(_twin(spelling), text)]
            if len(found) > 1:
                cause = f"Columns {named([table.names[column] for column in found])} both stand for {name}."
                raise table.error(cause, "Remove or rename one.")
            if found:
                at[name] = found[0]
                break
    if "file" not in at:
        cause = "A waveform index needs a header with a column named file."
        raise table.error(cause, f"This table has {named(table.names)}.")
    return at


def _twin(spelling: str) -> str:
    """The reader tells a repeated name apart by adding its column number."""
    return rf"{spelling}(column\d+)?"


def _remedy(name: str) -> str:
    return f"A timestamp belongs in a column named {name[0]}_time." if name in ("p_s", "s_s") else ""


def _text(table: Table, column: int) -> list[str]:
    missing = (*BLANK, *table.style.missing_codes)
    return ["" if cell in missing else cell for cell in table.text(column)]


def _timestamp(table: Table, name: str, cell: str, row: int) -> tuple[float, ...]:
    if table.style.is_missing(cell):
        return ()
    if times := readings(cell):
        return times
    cause = f"Column {name} holds {quoted(cell)}, which is not a date with a time to the second."
    remedy = "Write it like 2020-08-04T16:57:16.61, in UTC, or give seconds into the trace in p_s and s_s."
    raise table.error(cause, remedy, row)


def _locate(folder: Path, name: str) -> str:
    """Beside the index. The name is taken as it stands: it is no pattern and no address."""
    if not name:
        return ""
    return os.path.abspath(os.path.join(folder, os.path.expanduser(name.replace("\\", "/"))))
