"""What a table's data rows are like, so that a header stands out."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from nvclass.io.cells import any_number, is_gap, is_number, is_word
from nvclass.io.rows import Row, filled_width, is_sentence, usual_width

LABEL_NAMES = ("class", "label", "target", "type")
TOP_ROWS = 100  # The header is looked for among so many.


class Body:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.span = usual_width(rows)
        self.rows = [row.cells for row in rows if len(row.cells) == self.span]
        self.width = max(map(filled_width, self.rows))
        late = self.rows[min(len(self.rows) // 2, TOP_ROWS) :][: max(8, min(40, 20_000 // self.span))]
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
