"""Fitting a table to a page: long cells wrap, and columns that still do not fit go into further parts."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from nvclass.report.cells import CELL, NAME, cell_text, shortened, text_width
from nvclass.report.document import Table
from nvclass.wording import counted

GAP = 2
MOST_COLUMNS = 60
LONGEST_WORD = 30  # A longer one may be broken.
NARROWEST_PROSE = 20
_NUMERIC = re.compile(r"[<>]? ?[-+]?[\d.,]+(e[-+]?\d+)?%?\*{0,2} *")

Measure = Callable[[str], int]  # The width of a text, in characters.


@dataclass(frozen=True)
class TableColumn:
    place: int
    name: str
    cells: list[str]
    numeric: bool
    short: bool  # Its cells never wrap.
    least: int  # The width at which no word is broken.
    most: int  # The width at which nothing wraps.


def table_columns(table: Table, measure: Measure = text_width) -> list[TableColumn]:
    rows, columns = table.rows[: table.limit], []
    for place, heading in enumerate(table.header[:MOST_COLUMNS]):
        name = shortened(heading, NAME)
        cells = [cell_text(row[place], CELL) if place < len(row) else "" for row in rows]
        widest = max(map(measure, cells), default=0)
        numeric = widest <= LONGEST_WORD and all(_NUMERIC.fullmatch(cell) for cell in cells if cell)
        word = max(map(measure, " ".join([name, *cells]).split()), default=1)
        least = max(min(word, LONGEST_WORD), widest if numeric else min(widest, NARROWEST_PROSE))
        most = max(widest, measure(name), 1)
        columns.append(TableColumn(place, name, cells, numeric, widest <= least, least, most))
    return columns


def table_parts(table: Table, width: int, measure: Measure = text_width) -> list[list[TableColumn]]:
    """Runs of columns that fit in `width` characters, about equally wide and each led by the first column."""
    columns = table_columns(table, measure)
    parts = _split(columns, width)
    while 1 < len(parts) == len(narrower := _split(columns, width := width - GAP)) and width > 0:
        parts = narrower
    return parts


def _split(columns: list[TableColumn], width: int) -> list[list[TableColumn]]:
    first, *others = columns
    parts = [[first]]
    for column in others:
        if len(parts[-1]) > 1 and sum(c.least + GAP for c in (*parts[-1], column)) > width:
            parts.append([first])
        parts[-1].append(column)
    return parts


def column_widths(part: list[TableColumn], width: int) -> list[int]:
    """Spare room goes first to the columns that need the least of it to stop wrapping."""
    widths = [column.least for column in part]
    spare = max(0, width - sum(widths) - GAP * len(part))
    waiting = sorted(range(len(part)), key=lambda i: part[i].most - part[i].least)
    for served, i in enumerate(waiting):
        extra = min(part[i].most - part[i].least, spare // (len(part) - served))
        widths[i] += extra
        spare -= extra
    return widths


def left_out(table: Table) -> str:
    """A line about what was cut, or nothing."""
    rows, columns = len(table.rows) - table.limit, len(table.header) - MOST_COLUMNS
    cut = [f"{rows:,} more"] if rows > 0 else []
    cut += [counted(columns, "more column")] if columns > 0 else []
    return f"... and {', and '.join(cut)}" if cut else ""
