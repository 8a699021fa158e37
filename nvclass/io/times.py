"""A column of numbers or dates, as numbers that order the rows."""

import re

import numpy as np

from nvclass.data import Array
from nvclass.io.cells import encode
from nvclass.io.columns import Table
from nvclass.io.timestamps import readings
from nvclass.wording import quoted

_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)(.*)")
_REMEDY = "Write a number or a date such as 2024-03-31 in every row, or name another TimeColumn."


def read_times(table: Table, column: int, rows: Array) -> Array:
    """For the table's `rows`, counted from 0. Dates become seconds since 1970."""
    times = table.values(column)[rows]
    if np.isinf(times).any():
        cells = encode(table.cells(column))
        order = _day_first(table, column, cells.names)
        times = np.array([*(_seconds(name, order) for name in cells.names), np.nan])[cells.codes[rows]]
    if np.isnan(times).any():
        row = int(rows[np.isnan(times).argmax()])
        cell = table.cells(column)[row].strip()
        found = f"holds {quoted(cell)}, which is not a date" if cell else "is empty here"
        raise table.error(f"The time column {quoted(table.names[column])} {found}.", _REMEDY, row)
    return times


def _day_first(table: Table, column: int, cells: tuple[str, ...]) -> bool:
    """One date such as 31/03/2024 settles the whole column. Dots are only written day first."""
    dates = [match for match in map(_YEAR_LAST.fullmatch, cells) if match]
    if any(int(date[1]) > 12 or date[2] == "." for date in dates):
        return True
    if any(int(date[3]) > 12 for date in dates) or 1 in (len({date[i] for date in dates}) for i in (1, 3)):
        return False
    if dates:
        cause = (
            f"In {quoted(table.names[column])}, {quoted(dates[0][0])} may have the day or the month first."
        )
        raise table.error(cause, _REMEDY)
    return False


def _seconds(cell: str, day_first: bool) -> float:
    if date := _YEAR_LAST.fullmatch(cell):
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        century = "" if len(date[4]) == 4 else "20" if int(date[4]) < 69 else "19"
        cell = f"{century}{date[4]}-{month}-{day}{date[5]}"
    elif re.fullmatch(r"\d{4}-\d\d", cell):
        cell += "-01"
    elif re.match(r"\d\d?:", cell):
        cell = f"1970-01-01 {cell}"
    with_seconds = re.sub(r"(?<![\d:+-])(\d\d?:\d\d)(?![\d:])", r"\1:00", cell)
    return next(iter(readings(with_seconds) or readings(f"{cell} 00:00:00")), np.nan)
