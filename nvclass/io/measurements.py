"""Cells among numbers that are no plain measurements: beyond a laboratory's limit, or a code for none."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from nvclass.data import Array, Range
from nvclass.io.columns import Table, number_text
from nvclass.wording import counted, listed, quoted

SENTINELS = frozenset(
    (-99, -99.9, -99.99, -999, -999.25, -999.9, -999.99, -9999, -9999.9, -99999, -999999, -12345,
     999, 999.9, 9999, 9999.9, 99999, 999999)
)  # fmt: skip
FAR = 5  # A code lies this many widths of its column's range beyond that range.


class Measurements:
    """Settles one table's numeric columns, and counts what it changed."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.ranges: list[Range] = []
        self._unstated: dict[str, Array] = {}
        self._counts: dict[str, Counter[str]] = {}  # For each finding, the cells in each column.

    def training(self, column: int, remedy: str = "") -> Array:
        name, values = self.table.names[column], self.table.numbers(column, remedy)
        low, high = _ends(values)
        if self.table.sentinels and (low in SENTINELS or high in SENTINELS):
            values = self._without_sentinels(name, values, *_ends(values[~np.isin(values, list(SENTINELS))]))
            low, high = _ends(values)
        least = low if low > 0 else _least_positive(values)
        if low <= high:
            self.ranges.append(Range(name, low, high, least))
        return self._with_limits(column, name, values, least)

    def new(self, column: int, name: str, trained: Range | None) -> Array:
        """Judged by the training table alone, so that a row reads the same in any batch."""
        values = self.table.numbers(column)
        if trained and self.table.sentinels and _may_hold_sentinel(*_ends(values)):
            values = self._without_sentinels(name, values, trained.low, trained.high)
        return self._with_limits(column, name, values, trained.least_positive if trained else 0)

    def unstated(self, names: Sequence[str]) -> Array | None:
        """(rows, names): the cells that were given half the least positive value."""
        if not self._unstated:
            return None
        return np.array([self._unstated.get(name, np.zeros(self.table.rows, bool)) for name in names]).T

    def describe(self, heading: str = "Cells") -> None:
        found = []
        for finding, counts in self._counts.items():
            where = listed([f"{name} {count:,}" for name, count in counts.items()])
            found.append(f"{counted(counts.total(), 'cell')} {finding} ({where})")
        if found:
            self.table.decisions[heading] = "; ".join(found)
            self.table.notes += [f"{text}." for text in found]

    def _count(self, finding: str, name: str, cells: Array) -> None:
        if cells.any():
            self._counts.setdefault(finding, Counter())[name] = int(cells.sum())

    def _without_sentinels(self, name: str, values: Array, low: float, high: float) -> Array:
        """`low` and `high` bound the real measurements."""
        margin = FAR * (high - low)
        # In a column that is never negative, a negative code needs no margin.
        floor, ceiling = 0 if low >= 0 else low - margin, high + margin
        if low < high and (far := (values < floor) | (values > ceiling)).any():
            for code in sorted(SENTINELS.intersection(values[far].tolist())):
                finding = f"of {number_text(float(code))}, far from all other values, read as missing"
                self._count(f"{finding} unless Sentinels=No", name, values == code)
                values = np.where(values == code, np.nan, values)
        return values

    def _with_limits(self, column: int, name: str, values: Array, least: float) -> Array:
        table = self.table
        if column not in table.censored:
            return values
        below, above = table.censored[column]
        self._count("above a limit, read as the limit", name, above)
        if table.below_limit == "error" and below.any():
            row = int(below.argmax())
            cause = f"Column {quoted(name)} holds {quoted(table.text(column)[row])}, which is below a limit."
            raise table.error(cause, "Give a number, or set BelowLimit=half or missing.", row)
        unstated = below & np.isnan(values)
        lost = below if table.below_limit == "missing" else unstated & (least == 0)
        self._count("below a limit, read as missing", name, lost)
        self._count("below a limit, read as half the limit", name, below & ~unstated & ~lost)
        if (halved := unstated & ~lost).any():
            self._count(
                "below an unstated limit, read as half the least positive training value", name, halved
            )
            self._unstated[name] = halved
        return np.where(lost, np.nan, np.where(halved, least / 2, values))


def _may_hold_sentinel(low: float, high: float) -> bool:
    return low <= -99 or high >= 999


def _ends(values: Array) -> tuple[float, float]:
    return float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf))


def _least_positive(values: Array) -> float:
    """0 if there is none."""
    # As unsigned integers, positive floats keep their order and come before NaN and negative ones.
    # Subtracting 1 sends zero to the end. This is several times as fast as a mask.
    least = float(values[(values.view(np.uint64) - np.uint64(1)).argmin()])
    return least if least > 0 else 0.0
