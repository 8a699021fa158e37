"""Finding the table among a file's first rows: titles, the header, a row of units, then data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import NamedTuple

from nvclass.data import Layout
from nvclass.errors import InputError
from nvclass.io.cells import DATE, any_number, is_gap, is_number, is_word, loose, tidy
from nvclass.wording import counted, listed, quoted

LABEL_NAMES = ("class", "label", "target", "type")
TOP_ROWS = 100  # The header is looked for among so many.
_PROSE = re.compile(r"(?i)is|are|the|of|and|for|from|with|by|then|.*[:.,]")
_UNIT_SIGNS = ("-", "–", "—", "%", "°", "‰", "[-]", "(-)", "[%]", "(%)")
EMPTY = "empty"  # The reason for skipping such a line.


class Row(NamedTuple):
    line: int
    cells: list[str]
    hashed: bool = False  # It starts with #, so it may be a comment.

    @property
    def is_empty(self) -> bool:
        return not (self.hashed or self.cells[0].strip() or "".join(self.cells).strip())


@dataclass
class Top:
    width: int
    numeric: list[int]  # Columns that hold mostly numbers.
    new_rows: bool  # They are for a model to answer.
    first_line: int = 0  # Of the body.
    header: list[str] | None = None
    decisions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)

    def fits(self, cells: Sequence[str]) -> bool:
        numeric = (cells[j].strip() for j in self.numeric)
        return len(cells) >= self.width >= filled_width(cells) and all(
            is_number(c) or is_gap(c) for c in numeric
        )

    def is_comment(self, row: Row) -> bool:
        """A line that fits the table is data, even if it starts with #."""
        if not row.hashed:
            return False
        if not row.cells[0] or filled_width(row.cells) < 2 or not self.fits(row.cells):
            return True
        return row.cells[0].lstrip().startswith("# ") and not any(map(is_number, row.cells))


def is_remark(row: Row) -> bool:
    """Whether it looks like a comment before the table's shape is known."""
    return row.hashed and not (row.cells[0] and any(map(is_number, row.cells[1:])))


def likely_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not row.is_empty and not is_remark(row))


def filled_width(cells: Sequence[str]) -> int:
    return next((j + 1 for j in reversed(range(len(cells))) if cells[j].strip()), 0)


def is_sentence(cells: Sequence[str]) -> bool:
    """A title that spaces happen to cut into as many words as the table has columns."""
    return sum(bool(_PROSE.fullmatch(c)) and not c.endswith(".") and " " not in c for c in cells[:30]) > 1


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in rows that hold numbers. In a tie, that of the earlier row."""
    data = [row for row in rows if len(row.cells) > 1 and any(map(is_number, row.cells))]
    data = data if 4 * len(data) >= len(rows) else list(reversed(rows))
    return Counter(len(row.cells) for row in data).most_common(1)[0][0]


def ragged(file: str, row: Row, width: int) -> InputError:
    found = len(row.cells) if len(row.cells) < width else filled_width(row.cells)
    remedy = (
        "Look for a missing or extra separator; a cell that holds one needs quotes. "
        "If the file is misjudged, set Separator= or SkipLines=."
    )
    return InputError(f"Expected {counted(width, 'field')} but found {found}.", remedy, file, row.line)


class _Body:
    """What the data rows are like, so that other rows stand out."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.span = usual_width(rows)
        self.rows = [row.cells for row in rows if len(row.cells) == self.span]
        self.width = max(map(filled_width, self.rows))
        late = self.rows[min(len(self.rows) // 2, TOP_ROWS) :][:40]
        known = [[c for c in cells if c[:1] != "#" and not is_gap(c)] for cells in zip(*late, strict=True)]
        self.numeric = [
            j for j, cells in enumerate(known) if 2 * sum(map(is_number, cells)) >= len(cells) > 0
        ]
        self.worded = sorted({j for j, cells in enumerate(known) if cells}.difference(self.numeric))

    def is_data(self, cells: list[str]) -> bool:
        """Beyond doubt, unlike `Year,1992,,` above a header."""
        if len(cells) < self.width or any(is_word(cells[j]) for j in self.numeric):
            return False
        numbers = sum(is_number(cells[j]) for j in self.numeric)
        complete = numbers == len(self.numeric) > 0 and all(cells[j] for j in self.worded)
        return (
            complete or ((numbers > 0 or not self.numeric) and self.recurs(cells)) or 2 * numbers > self.width
        )

    def recurs(self, cells: list[str]) -> bool:
        """Whether a word of this row, such as a class, is also in another row's same column."""
        columns = [j for j in self.worded if j < len(cells) and is_word(cells[j])]
        return any(row[j] == cells[j] and row != cells for j in columns for row in self.rows)

    def is_heading(self, cells: list[str]) -> bool:
        """Words stand where the other rows have numbers."""
        if len(cells) < self.width or filled_width(cells) > self.span or is_sentence(cells):
            return False
        if not self.numeric:
            alone = len(self.rows) == 1 and not any(cell.lower() in LABEL_NAMES for cell in cells)
            return not alone and not self.recurs(cells) and not any(map(is_number, cells))
        if self.width == 2 and any(is_number(cells[j]) for j in self.worded):  # The title `Events, 1992`.
            return False
        above = [cells[j] for j in self.numeric]
        words, numbers = sum(map(is_word, above)), sum(map(is_number, above))
        if words and not numbers:
            return len(set(filter(is_word, above))) > 1 or not self.recurs(cells)
        return words > 0 and not self.recurs(cells) and (words > numbers or _rising(above))

    def is_numbered_heading(self, cells: list[str]) -> bool:
        """Columns named by wavelengths, years or a data frame's 0, 1, 2, which look like data."""
        if len(cells) < self.width or len(self.rows) < 2 or self.recurs(cells):
            return False
        if any(cell.lower() in (*LABEL_NAMES, "id") for cell in cells):
            return True
        above, others = [cells[j] for j in self.numeric], [row for row in self.rows if row is not cells]
        if len(others) < 4 or len(above) < 2 or not all(map(is_number, above)):
            return False
        if len(above) > 2 and [cell for cell in cells if cell] == list(
            map(str, range(sum(map(bool, cells))))
        ):
            return not all(row[j].isdigit() for row in others for j in self.numeric)
        # Each sign alone may be chance.
        own_word = any(cells[j] and min(Counter(row[j] for row in others).values()) > 1 for j in self.worded)
        series = _is_series(above) and not any(_is_series([row[j] for j in self.numeric]) for row in others)
        apart = all(_lies_apart(cells[j], [row[j] for row in others]) for j in self.numeric[:20])
        return own_word + series + apart > 1


def _lies_apart(cell: str, column: Sequence[str]) -> bool:
    values, value = [v for v in map(any_number, column) if v is not None], any_number(cell) or 0.0
    return bool(values) and not 3 * min(values) - 2 * max(values) <= value <= 3 * max(values) - 2 * min(
        values
    )


def _is_series(cells: Sequence[str]) -> bool:
    """In even steps, or in one direction for longer than chance allows."""
    values = [value for value in map(any_number, cells) if value is not None]
    even = len(values) > 2 and len({round(b - a, 6) for a, b in pairwise(values)}) == 1
    return (even or len(values) > 5) and _rising(cells)


def _rising(cells: Sequence[str]) -> bool:
    """Steadily up, or down, as the wavelengths of a spectrum."""
    values = [value for value in map(any_number, cells) if value is not None]
    return len(values) > 1 and {(a < b) - (a > b) for a, b in pairwise(values)} in ({1}, {-1})


def find_top(file: str, sample: list[Row], header: bool | str, fixed: bool, layout: Layout | None) -> Top:
    """`fixed`: SkipLines has removed the titles. `layout`: that of the model, if the rows are new."""
    body = _Body(list(likely_rows(sample)))
    top = Top(body.width, body.numeric, layout is not None)
    rows = [row for row in sample if not top.is_comment(row)] or list(likely_rows(sample))
    expected = [feature.name for feature in layout.features] if layout and layout.named else []
    first_data = next((i for i, row in enumerate(rows[:TOP_ROWS]) if body.is_data(row.cells)), TOP_ROWS)
    candidates = rows[:1] if fixed else rows[: min(first_data + 1, TOP_ROWS)]
    at = None if header is False else _header_position(candidates, body, expected, header is True)
    start = at + 1 if at is not None else 0 if fixed else _first_data(rows, body)
    if at is None and start and header is not False and _lacks_row_names(rows[start - 1], rows[start:], body):
        at = start - 1
        rows[at].cells.insert(0, "")
        top.notes.append("The header is one name short, as R writes it, so the first column names the rows.")
    titles, comment = rows[: start if at is None else at], _last_comment(sample, rows[0].line)
    top.first_line = rows[start if at is None else at].line
    if at is not None:
        if header == "auto" and not expected and not body.is_heading(rows[at].cells):
            top.notes.append(f"Line {rows[at].line} is read as the header. If it is data, set Header=No.")
        titles = rows[: _take_header(top, rows, at, body)]
    elif header is not False and comment and not titles and _is_commented_header(comment.cells, body):
        top.header, top.decisions["Header"] = comment.cells, f"the comment on line {comment.line}"
        top.first_line = comment.line + 1
    else:
        top.decisions["Header"] = "none; the columns are called x1, x2, ..."
    if titles:
        top.decisions["Skipped titles"] = f"line {listed([row.line for row in titles])}"
    if top.header:
        top.width = max(top.width, filled_width(top.header))
        top.header = top.header[: top.width]
    elif layout:  # The last cells of a few rows may be missing values, not trailing separators.
        top.width = body.span
    _refuse_lost_rows(file, titles, rows[start:], top)
    return top


def _take_header(top: Top, rows: list[Row], at: int, body: _Body) -> int:
    """Record the header, which may take two rows and have units below it, and return where it starts."""
    names, first, last = rows[at].cells, at, at
    # A cell merged downward repeats the name above it.
    below = [
        row._replace(
            cells=["" if cell == name else cell for cell, name in zip(row.cells, names, strict=False)]
        )
        for row in rows[at + 1 : min(len(rows) - 1, at + 3)]
    ]
    units = list(takewhile(lambda row: _is_units(row.cells, body), below))
    if units and (joined := _joined(names, units[0].cells, names)):
        names, last, units = joined, at + 1, units[1:]
    elif (
        at
        and rows[at - 1].line + 1 == rows[at].line
        and (joined := _joined(rows[at - 1].cells, names, names))
    ):
        names, first = joined, at - 1
    top.header = names
    top.decisions["Header"] = "line " + " and ".join(str(row.line) for row in rows[first : last + 1])
    top.skipped |= {row.line: f"units, {quoted(' '.join(row.cells).strip())}" for row in units}
    top.first_line = rows[last].line + 1
    return first


def _joined(upper: list[str], lower: list[str], alone: list[str]) -> list[str] | None:
    """Names from two rows, such as `Length left` and `Length right`, if they tell more columns apart."""
    if len(upper) != len(lower) or len(set(filter(None, upper))) < 2:
        return None
    spread: list[str] = []  # A heading stands over the empty cells to its right.
    for above, below in zip(upper, lower, strict=True):
        spread.append(above or (spread[-1] if spread and below else ""))
    count = Counter(spread)
    names = [
        above if above and count[above] == 1 else f"{above} {below}".strip()
        for above, below in zip(spread, lower, strict=True)
    ]
    return names if len(set(filter(None, names))) > len(set(filter(None, alone))) else None


def _last_comment(sample: Sequence[Row], before: int) -> Row | None:
    """The last comment above the rows may be their header. A column may itself be called #."""
    for line, (first, *others), _ in reversed([row for row in sample if row.line < before]):
        if any(map(is_word, [first, *others])):
            return Row(line, [first.lstrip("# \t") or first, *others] if first else others)
    return None


def _header_position(rows: Sequence[Row], body: _Body, expected: Sequence[str], sure: bool) -> int | None:
    known = set(map(loose, expected))
    for i, row in enumerate(rows if known else ()):
        found = [cell for cell in row.cells if loose(cell) in known]
        all_there = len(set(map(loose, found))) == len(known) and len(body.rows) > 1
        # A class may be spelled like a column, as A is like a. Its row has numbers as well.
        named = any(map(is_word, found)) and all(cell in found for cell in row.cells if is_number(cell))
        if len(row.cells) >= body.width and (
            named or (all_there and (len(known) > 1 or is_number(found[0])))
        ):
            return i
    headings = [i for i, row in enumerate(rows) if body.is_heading(row.cells)]
    if not body.numeric:  # Among words alone, only the first full row can be told from the data.
        full = [i for i, row in enumerate(rows) if filled_width(row.cells) >= body.width][:1]
        headings = [i for i in full if i in headings]
    # One word in a wide row is a title that a spreadsheet padded with separators.
    headings = [i for i in headings if 2 * sum(map(bool, rows[i].cells)) >= body.width]
    if headings:
        adjacent = [i for i in headings if rows[headings[-1]].line - rows[i].line <= headings[-1] - i]
        return max(adjacent, key=lambda i: _header_merit(rows[i].cells))
    start = _first_data(rows, body)
    return start if start < len(rows) and (sure or body.is_numbered_heading(rows[start].cells)) else None


def _header_merit(cells: list[str]) -> tuple[bool, int]:
    """Names are all different, unlike units or the headings of groups of columns. An index has none."""
    return any(cell.lower() in LABEL_NAMES for cell in cells), len({cells[0], *filter(None, cells)})


def _first_data(rows: Sequence[Row], body: _Body) -> int:
    def is_data(cells: list[str]) -> bool:
        padded_title = body.width > 1 and not any(cells[1:]) and is_word(cells[0])
        return len(cells) >= body.width >= filled_width(cells) and not padded_title and not is_sentence(cells)

    return next((i for i, row in enumerate(rows) if is_data(row.cells)), 0)


def _lacks_row_names(above: Row, rows: Sequence[Row], body: _Body) -> bool:
    """R's write.table gives the column of row names no header cell."""
    first = [row.cells[0] for row in rows]
    like_names = len(set(first)) == len(first) and all(c.isdigit() or not is_number(c) for c in first)
    short = len(above.cells) == body.width - 1 > 1
    return short and like_names and body.is_heading(["", *above.cells])


def _is_units(cells: list[str], body: _Body) -> bool:
    numeric = any(any(map(str.isdigit, cell)) and not is_word(cell) and cell != "1" for cell in cells)
    if len(cells) < body.width or numeric or body.recurs(cells):
        return False
    above = [cells[j] for j in body.numeric]
    units = sum(is_word(cell) or cell in _UNIT_SIGNS for cell in above)
    ruled = all(re.fullmatch(r":?[-=_]{2,}:?|", cell) for cell in cells)
    return ruled or units > above.count("1")


def _is_commented_header(cells: list[str], body: _Body) -> bool:
    fits = filled_width(cells) == body.width > 1 and body.is_heading(cells)
    return fits and not any(_PROSE.fullmatch(cell) and " " not in cell for cell in cells)


def _refuse_lost_rows(file: str, titles: Sequence[Row], data: Sequence[Row], top: Top) -> None:
    """With no header below it, a line of the wrong width may be a damaged row or header, not a title."""
    if top.header is not None:
        if lines := [
            row.line for row in titles if sum(map(is_number, row.cells)) > 1 and len(row.cells) >= top.width
        ]:
            top.notes.append(f"Line {listed(lines)} holds numbers, but is skipped as it is above the header.")
        return
    if not titles:
        return
    for row in titles:
        cells = [cell for cell in row.cells if cell]
        numbers = [is_number(cell) or bool(DATE.fullmatch(cell)) for cell in cells]
        if 2 * sum(numbers) + (not cells or numbers[0] or row.line + 1 == data[0].line) > len(cells):
            raise ragged(file, row, top.width)
    last = titles[-1]
    names = filled_width(last.cells)
    if names > 1 and last.line + 1 == data[0].line and not any(map(_PROSE.fullmatch, last.cells)):
        cause = f"Expected {names} fields, as on line {last.line}, but found {top.width}."
        remedy = (
            "Quote names that hold the separator, and numbers that hold a decimal comma. "
            f"If line {last.line} is a title, set SkipLines={last.line}."
        )
        raise InputError(cause, remedy, file, data[0].line)


def column_names(header: Sequence[str], width: int) -> tuple[list[str], list[int], list[str]]:
    """Distinct names, the columns that had none, and the names that were repeated."""
    given = [" ".join(tidy(cell).split()) for cell in [*header, *[""] * width][:width]]
    names: dict[str, None] = {}
    taken = set(given)
    for j, name in enumerate(given):
        if not name or name in names:
            name = f"{name} (column {j + 1})" if name else f"column {j + 1}"
            while name in taken:
                name += "'"
        names[name] = None
    repeated = [name for name, count in Counter(given).items() if name and count > 1]
    return list(names), [j for j, name in enumerate(given) if not name], repeated
