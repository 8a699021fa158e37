"""A catalogue that is a table with a row an event, such as a ComCat export."""

import math
import re
import time

from nvclass.data import Source
from nvclass.io.options import ReadOptions
from nvclass.io.table import TableSource, open_table
from nvclass.seismic.event import Event, iso
from nvclass.seismic.known_columns import EVENT_SPELLINGS, KnownColumns
from nvclass.wording import named, quoted

_CLOCK = {"year": (), "month": (), "day": (), "hour": (), "minute": ("min",), "second": ("sec", "seconds")}
_SPELLINGS = {
    **EVENT_SPELLINGS,
    "event_id": ("evid", "id", "sourceid", "publicid", "event"),
    "origin_time": (
        "origintimeutc", "sourceorigintime", "datetime", "datetimeutc", "time", "timeutc", "origin", "otime",
    ),
    "date": ("dateutc", "origindate"),
    "latitude": ("lat", "evla", "latitudedeg", "sourcelatitudedeg"),
    "longitude": ("lon", "long", "evlo", "longitudedeg", "sourcelongitudedeg"),
    "depth_km": ("depth", "evdp", "sourcedepthkm"),
    **_CLOCK,
}  # fmt: skip
_LIMITS = {"latitude": (-90, 90), "longitude": (-180, 360), "depth_km": (-10, 800)}


def read_event_table(source: TableSource, read: ReadOptions) -> tuple[list[Event], Source, list[str]]:
    sheet = KnownColumns(open_table(source, read), _SPELLINGS, _LIMITS)
    times = _origin_times(sheet)
    latitudes, longitudes, depths = (_within(sheet, name) for name in _LIMITS)
    ids, labels, others = sheet.text("event_id"), sheet.text("class"), sheet.others()
    events = [
        Event(
            ids[row] or iso(times[row]) or f"line {sheet.table.line(row)}",
            times[row],
            latitudes[row],
            longitudes[row],
            depths[row],
            labels[row],
            carried={name: cells[row] for name, cells in others.items()},
        )
        for row in range(sheet.table.rows)
    ]
    return events, sheet.table.source, sheet.notes


def _within(sheet: KnownColumns, name: str) -> list[float]:
    values, (low, high) = sheet.numbers(name), _LIMITS[name]
    for row, value in enumerate(values):
        if value < low or value > high:
            cause = f"The {name.removesuffix('_km')} is {value:g}, which is not from {low} to {high}."
            raise sheet.table.error(cause, "Give places in degrees, and depths in km.", row)
    return values


def _origin_times(sheet: KnownColumns) -> list[float]:
    """From one column, from a date and a time of day, or from six columns."""
    if sheet.at.keys() >= _CLOCK.keys() and "origin_time" not in sheet.at:
        parts = zip(*map(sheet.text, _CLOCK), strict=True)
        cells = [re.sub(r":(?=\d\b)", ":0", "{}-{}-{} {}:{}:{}".format(*row)) for row in parts]
    elif sheet.at.keys() & {"date", "origin_time"}:
        pairs = zip(sheet.text("date"), sheet.text("origin_time"), strict=True)
        cells = [_joined(date, clock) for date, clock in pairs]
    else:
        cause = "A catalogue needs a header with a column named origin_time or time."
        raise sheet.table.error(cause, f"This table has {named(sheet.table.names)}.")
    readings = sheet.times("origin_time", cells=cells)
    # A date such as 25/02/2024 shows which way round the others are.
    orders = {_day_leads(cell, r[0]) for cell, r in zip(cells, readings, strict=True) if len(r) == 1} - {None}
    for row, (cell, meanings) in enumerate(zip(cells, readings, strict=True)):
        if len(meanings) > 1:
            readings[row] = tuple(meaning for meaning in meanings if {_day_leads(cell, meaning)} == orders)
            if len(readings[row]) != 1:
                cause = f"In {quoted(cell)}, it is not clear which is the day and which the month."
                raise sheet.table.error(cause, "Write dates like 2020-08-04.", row)
    return [meanings[0] if meanings else math.nan for meanings in readings]


def _joined(date: str, clock: str) -> str:
    if not re.match(r"\d\d?:", clock):
        return clock or date
    return f"{re.sub(r'[T ]00:00:00$', '', date)} {clock}"  # A spreadsheet's dates are at midnight.


def _day_leads(cell: str, meaning: float) -> bool | None:
    """None where the date does not begin with two different small numbers."""
    match, utc = re.match(r"(\d\d?)\D(\d\d?)\D", cell), time.gmtime(meaning)
    if not match or int(match[1]) == int(match[2]):
        return None
    return {(utc.tm_mday, utc.tm_mon): True, (utc.tm_mon, utc.tm_mday): False}.get(
        (int(match[1]), int(match[2]))
    )
