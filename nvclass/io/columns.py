"""A table as named columns, whatever file it came from."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nvclass.data import Array, Source
from nvclass.errors import InputError
from nvclass.io import limits
from nvclass.io.cells import NumberStyle, is_number, tidied, tidy
from nvclass.wording import quoted


@dataclass(frozen=True)
class Block:
    """Consecutive rows: the line of each, some columns as text, and all the others as (rows, columns)."""

    lines: Array
    text: Mapping[int, Sequence[str]]
    numbers: Array | None = None


@dataclass(eq=False)
class Table:
    """Read on first use. A large file keeps only the numbers of its numeric columns, so asking for
    the text of one reads the file again, unless the column was in `as_text` from the start."""

    file: str
    names: list[str]
    blocks: Callable[[Collection[int]], Iterable[Block]]  # Given the columns that must come as text.
    style: NumberStyle = field(default_factory=NumberStyle)
    decimal: str | None = None  # The mark, if the file showed one or a key set it.
    named: bool = True
    unnamed: Collection[int] = ()  # Columns whose header cell is empty.
    categorical: Collection[int] = ()  # Declared so by the format.
    dates: Collection[int] = ()  # Likewise.
    strings: Collection[int] = ()  # Likewise: never numbers.
    label: int | None = None  # Likewise.
    below_limit: str = "half"
    sentinels: bool = True
    sparse: bool = False  # A column that the file never mentions holds zeros.
    as_text: set[int] = field(default_factory=set)
    sha256: Callable[[], str] = str
    decisions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)  # Why each other line of the body gave no row.
    censored: dict[int, tuple[Array, Array]] = field(default_factory=dict)  # Rows below and above a limit.
    _worded: dict[int, bool] = field(default_factory=dict)  # Known once `values` has seen the column.
    _lines: Array | None = None
    _numbers: dict[int, Array] = field(default_factory=dict)
    _text: dict[int, Sequence[str]] = field(default_factory=dict)

    @property
    def source(self) -> Source:
        return Source(self.file, self.sha256(), tuple(self.decisions.items()))

    @property
    def rows(self) -> int:
        return len(self.load())

    def line(self, row: int) -> int:
        return int(self.load()[row])

    def text(self, column: int) -> list[str]:
        return tidied(self.cells(column))

    def cells(self, column: int) -> Sequence[str]:
        """The column exactly as it is in the file."""
        self.as_text.add(column)
        self.load()
        if column not in self._text:
            self._read()
        return self._text[column]

    def values(self, column: int) -> Array:
        """NaN where a cell is missing or below an unstated limit, and infinity where it is no number."""
        if column not in self._worded:
            self.load()
            values = (
                self._numbers[column] if column in self._numbers else self.style.parse(self.cells(column))
            )
            if worded := bool(np.isinf(values).any()):
                values = self._with_limits(column, values)
                worded = bool(np.isinf(values).any())
            self._numbers[column], self._worded[column] = values, worded
        return self._numbers[column]

    def numbers(self, column: int, remedy: str = "") -> Array:
        """NaN where a cell is missing. Any other cell that is no number is an error."""
        values = self.values(column)
        if self._worded[column]:
            raise self._not_a_number(column, int(np.isinf(values).argmax()), remedy)
        return values

    def error(self, cause: str, remedy: str, row: int | None = None) -> InputError:
        return InputError(cause, remedy, self.file, None if row is None else self.line(row))

    def load(self) -> Array:
        return self._read() if self._lines is None else self._lines

    def _with_limits(self, column: int, parsed: Array) -> Array:
        if column not in self._text:  # One more reading serves all such columns.
            self.as_text.update(j for j, values in self._numbers.items() if np.isinf(values).any())
        cells, rows = self.cells(column), np.flatnonzero(np.isinf(parsed))
        words = [cells[row] for row in rows.tolist()]
        measured = np.isfinite(parsed).any()
        if not measured and not all(map(self.style.censored, words)):  # Categories such as <30, 30-40, >40.
            return parsed
        meaning = {word: self.style.censored(word) or (0, np.inf) for word in set(words)}
        side, values = np.zeros(len(parsed)), parsed.copy()
        side[rows], values[rows] = np.array([meaning[word] for word in words]).T
        self.censored[column] = side < 0, side > 0
        return values

    def _read(self) -> Array:
        lines, parts, rows = [], [], 0
        text: dict[int, list[str]] = {j: [] for j in self.as_text}
        numeric = [j for j in range(len(self.names)) if j not in text]
        for block in self.blocks(text.keys()):
            if len(block.lines):
                lines.append(block.lines)
                rows += len(block.lines)
                limits.check(rows * len(self.names), limits.CELLS, "cells", self.file)
                parts.append(self._split(block, numeric, text))
        if not rows:
            raise InputError("The table has no rows of data.", "Check that it is the right file.", self.file)
        self._text = dict(text)
        if self._lines is None:
            numbers = np.concatenate(parts, 1, np.empty((len(numeric), rows)))
            self._numbers = dict(zip(numeric, numbers, strict=True))
        self._lines = np.concatenate(lines)
        return self._lines

    def _split(self, block: Block, numeric: list[int], text: dict[int, list[str]]) -> Array:
        """Add the block's cells to the `text` columns, and return its `numeric` ones, a row each."""
        parsed = () if block.numbers is None else self.style.without_codes(block.numbers).T
        ready = dict(zip((j for j in range(len(self.names)) if j not in block.text), parsed, strict=True))
        for j, cells in text.items():
            cells.extend(block.text[j] if j in block.text else map(number_text, ready[j].tolist()))
        if list(ready) == numeric and numeric:
            return np.asarray(parsed)
        columns = [ready[j] if j in ready else self.style.parse(block.text[j]) for j in numeric]
        return np.array(columns, float).reshape(len(numeric), len(block.lines))

    def _not_a_number(self, column: int, row: int, remedy: str) -> InputError:
        cell = tidy(self.cells(column)[row])
        place = f"Column {quoted(self.names[column])} holds {quoted(cell)}"
        if self.style.number(cell) is not None or cell.lower().lstrip("+-") in ("inf", "infinity", "∞"):
            cause = f"{place}, which is not a finite number."
        elif is_number(cell):
            mark = "point" if self.style.decimal == "." else "comma"
            cause = f"{place}, but the table is read with a decimal {mark}."
            fix = "Use one decimal mark throughout."
            if replace(self.style, grouped=True).match(cell):
                fix += f" If the other marks thousands, set Decimal={mark}."
            return self.error(cause, fix if self.decimal else "Set Decimal=comma or Decimal=point.", row)
        else:
            cause = f"{place}, which is not a number."
        fix = f"Correct the cell, or list it in MissingCodes= if it means a missing value. {remedy}"
        return self.error(cause, fix.strip(), row)


def number_text(value: float) -> str:
    """A stored number as a spreadsheet shows it: 1, not 1.0."""
    return "" if value != value else repr(value).removesuffix(".0")


def numbered(count: int) -> list[str]:
    """Names for columns that have none."""
    return [f"x{j + 1}" for j in range(count)]
