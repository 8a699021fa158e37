"""A table after reading: numbers for the numerical code, and names for the report."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
Arrays = dict[str, Array]


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """Arrays named as one part of a model."""
    return {prefix + name: np.asarray(array) for name, array in arrays.items()}


def part_of(arrays: Arrays, prefix: str) -> Arrays:
    """The inverse of `prefixed`."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def rows_of(x: Array, mask: Array) -> Array:
    """`x[mask]`, stored column by column: NumPy is several times as fast along the long axis."""
    return x.T.compress(mask, axis=1).T


@dataclass(frozen=True)
class Feature:
    """An input column. A categorical one has its sorted levels."""

    name: str
    levels: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Coded:
    """A text column as sorted names and a code a row; -1 marks an empty cell."""

    names: tuple[str, ...]
    codes: Array

    def text(self) -> list[str | None]:
        names = (*self.names, None)
        return [names[code] for code in self.codes.tolist()]


Column = Array | Coded | Sequence[Any]  # Of results. NaN and None are empty cells.


@dataclass(frozen=True)
class Source:
    """Where a table came from and how it was read, for the report."""

    name: str = "array"
    sha256: str = ""
    decisions: tuple[tuple[str, str], ...] = ()

    @property
    def short_name(self) -> str:
        """Without its folders, for titles."""
        return os.path.basename(self.name)


class Range(NamedTuple):
    """A numeric column's values in the training table."""

    name: str
    low: float
    high: float
    least_positive: float  # 0 if there is none.


@dataclass(frozen=True)
class Origin:
    """How the training file was written, which settles what a short file of vectors leaves open."""

    columns: tuple[str, ...] = ()  # All of them in order, for vectors that come without a header.
    id_name: str | None = None
    missing_codes: tuple[str, ...] = ()
    decimal: str | None = None  # "." or ",", if the file showed one.
    below_limit: str = "half"
    sentinels: bool = True
    ranges: tuple[Range, ...] = ()
    groups: tuple[tuple[str, str | None], ...] = ()  # The name and unit of each column that grouped the rows.
    relabel: tuple[tuple[str, str], ...] = ()  # Old name, new name.


@dataclass(frozen=True)
class Layout:
    """What a model remembers of its training table, so that new vectors are read the same way."""

    features: tuple[Feature, ...]
    classes: tuple[str, ...] = ()
    label_name: str | None = None
    named: bool = True
    numeric_label: bool = False  # The label column is a regression's response.
    origin: Origin = Origin()


@dataclass(frozen=True)
class Grouping:
    """Rows that share a value depend on each other. Every row has a value."""

    name: str | None  # The column; None for copies of a row.
    values: Coded
    unit: str | None = None  # "event" or "sample" where a value names one thing that has one label.


@dataclass(frozen=True)
class Skipped:
    """A line of the table's body that gave no row."""

    line: int
    reason: str


@dataclass(frozen=True)
class Conventions:
    """What a field of work knows about column names, which the reader does not."""

    left_out: Callable[[Sequence[str]], Mapping[str, str]] = lambda names: {}  # The reason for each name.
    carried: tuple[str, ...] = ()  # Columns to keep as text in `Dataset.carried`.
    optional: Callable[[str], bool] = lambda name: False  # Columns that are often empty, and need no note.


@dataclass(frozen=True)
class Dataset:
    """`x` is (rows, features) float64: NaN where missing, and level numbers in categorical columns."""

    x: Array
    features: tuple[Feature, ...]
    row_numbers: Array  # From 1, skipping the header; dropped rows leave gaps.
    labels: Coded | None = None
    response: Array | None = None
    label_name: str | None = None
    ids: Sequence[str] | None = None
    # Folds hold out values of the first. No training row shares a value of the others with a held-out row.
    groupings: tuple[Grouping, ...] = ()
    named: bool = True  # False when the file had no header, so columns can only match by position.
    source: Source = field(default_factory=Source)
    notes: tuple[str, ...] = ()
    origin: Origin = Origin()
    lines: Array | None = None  # Each row's line or sheet row, as an editor shows it.
    skipped: tuple[Skipped, ...] = ()
    times: Array | None = None  # Numbers that order the rows, from TimeColumn.
    # True where a cell was below an unstated limit. `x` has half its column's least positive value there.
    below_limit: Array | None = None
    chosen_classes: bool = False  # The key Classes picked them.
    giveaways: tuple[tuple[str, ...], ...] = ()  # Features that give the label away, alone or together.
    carried: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def groups(self) -> Coded | None:
        return self.groupings[0].values if self.groupings else None

    @property
    def samples(self) -> Grouping | None:
        """The first column that names events or samples."""
        return next((one for one in self.groupings if one.name is not None and one.unit), None)

    @property
    def group_names(self) -> list[str]:
        return list(dict.fromkeys(one.name for one in self.groupings if one.name is not None))

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def layout(self) -> Layout:
        classes = self.labels.names if self.labels else ()
        numeric_label = self.response is not None
        return Layout(self.features, classes, self.label_name, self.named, numeric_label, self.origin)

    def row_name(self, index: int | np.integer[Any]) -> str:
        """A row as reports name it: its number, then its identifier and its line, as in `5 (S5, line 6)`."""
        number = self.row_numbers[index]
        about = [] if self.ids is None else [self.ids[int(index)]]
        if self.lines is not None and self.lines[index] != number:
            about.append(f"line {self.lines[index]}")
        return f"{number} ({', '.join(filter(None, about))})" if any(about) else str(number)
