"""A line as cells, and the shape of the table that it may belong to."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nvclass.errors import InputError
from nvclass.io.cells import is_gap, is_number, is_word
from nvclass.wording import counted

PROSE = re.compile(r"(?i)is|are|the|of|and|for|from|with|by|then|.*[:.,]")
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
        return row.cells[0].lstrip().startswith("# ") and not self.numeric


def is_remark(row: Row) -> bool:
    """Whether it looks like a comment before the table's shape is known."""
    return row.hashed and not (row.cells[0] and any(map(is_number, row.cells[1:])))


def likely_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not row.is_empty and not is_remark(row))


def without_preamble(rows: list[Row]) -> list[Row]:
    """Leading lines with # are comments if a header follows them, or a row of another width."""
    plain = [row for row in rows if not row.hashed]
    if not any(is_number(cell) for row in plain for cell in row.cells):
        return rows
    first = plain[0]
    is_header = not any(map(is_number, first.cells)) and all(map(is_word, first.cells[1:-1]))
    width = 0 if is_header else len(first.cells)
    return [row for row in rows if row.line >= first.line or len(row.cells) == width]


def filled_width(cells: Sequence[str]) -> int:
    return next((j + 1 for j in reversed(range(len(cells))) if cells[j].strip()), 0)


def is_sentence(cells: Sequence[str]) -> bool:
    """A title that spaces happen to cut into as many words as the table has columns."""
    return sum(bool(PROSE.fullmatch(c)) and not c.endswith(".") and " " not in c for c in cells[:30]) > 1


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
