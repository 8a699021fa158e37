"""Finding the columns that name a sample, subject or event with several rows."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nvclass.data import Array, Coded, Dataset
from nvclass.io import column_names
from nvclass.io.cells import BLANK, encode, has_fractions
from nvclass.io.columns import Table
from nvclass.io.copies import find_copies
from nvclass.io.identifiers import (
    AGREEMENT,
    LEAST_VALUES,
    agreement,
    are_alike,
    count_values,
    has_many_values,
    names_samples,
    sharing,
)
from nvclass.wording import quoted

EDGE_COLUMNS = 25  # In a wide table, identifiers stand at either end.
SCREENED_ROWS = 500
UNKNOWN = ("NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null", "None", "-")  # These name no sample.
_PART = re.compile(r"\d+|[^\W\d_]+")  # Of a name such as S1-rep2.csv.
_JOINTS = "-_ .#/()"
PARTS_TRIED = (-1, -2, -3, 0, 1)


@dataclass(frozen=True)
class GroupColumn:
    column: int
    values: Coded  # For every row of the table, also those that the data leave out.
    unit: str | None = None
    measured: bool = False  # A property of the sample, such as an event's latitude, which stays a feature.
    by_stem: bool = False  # The cells differ, but only as replicates' names do.

    def codes(self, data: Dataset) -> Array:
        return self.values.codes[data.row_numbers - 1]


def read_group_column(table: Table, column: int, gaps: Sequence[str] = UNKNOWN) -> GroupColumn:
    """Names that differ only in case are one, spelled as the first in order is."""
    values = encode(table.cells(column), (*BLANK, *table.style.missing_codes, *gaps))
    spellings = {name.casefold(): name for name in reversed(values.names)}
    if len(spellings) < len(values.names):
        values = encode([spellings[name.casefold()] if name else "" for name in values.text()])
    return GroupColumn(column, values)


def find_group_columns(table: Table, data: Dataset, candidates: Collection[int]) -> list[GroupColumn]:
    """The most certain come first."""
    numeric = {feature.name for feature in data.features if not feature.levels}
    texts = [j for j in candidates if table.names[j] not in numeric and np.isinf(table.values(j)).any()]
    named = [j for j in candidates if _is_named(table.names[j]) or j in table.unnamed]
    repeating = [read_group_column(table, j) for j in sorted({*named, *texts}) if _repeats(table, j)]
    found = sorted(
        (_with_unit(table, data, one) for one in repeating if _groups_rows(table, data, one)),
        key=lambda one: (
            not one.unit,
            not column_names.thing(table.names[one.column]),
            -len(one.values.names),
        ),
    )
    # Beside a known identifier, numbers that repeat with it are properties of the sample.
    if _target(data) is None or len(data.x) <= LEAST_VALUES or any(_agrees(data, one) for one in found):
        return found
    others = _numbered_samples(table, data, set(candidates).difference(named, texts))
    return [
        *(others or _stems(table, data, {*texts, *named}.difference(one.column for one in found))),
        *found,
    ]


def named_by_user(table: Table, data: Dataset, column: int) -> GroupColumn:
    """A column of GroupColumn, which may name samples, but also stations or folds."""
    one = read_group_column(table, column, gaps=())
    if (empty := one.codes(data) < 0).any():
        cause = f"The group column {quoted(table.names[column])} is empty here."
        remedy = "Give every row a group, or remove GroupColumn."
        raise table.error(cause, remedy, data.row_numbers[empty.argmax()] - 1)
    if not _repeats(table, column) and _target(data) is not None and (stems := _stems(table, data, [column])):
        return stems[0]
    is_thing = column_names.thing(table.names[column]) or _groups_rows(table, data, one)
    return _with_unit(table, data, one) if is_thing else one


def unheeded(table: Table, data: Dataset, columns: Collection[int]) -> Iterator[str]:
    """Notes on identifiers that repeat but group no rows, such as those of stations."""
    for j in columns:
        if table.names[j] not in data.group_names and _repeats(table, j):
            codes = read_group_column(table, j).codes(data)
            if 2 < count_values(codes) < np.count_nonzero(codes >= 0):
                remedy = "If such rows are not independent, name it in GroupColumn=."
                yield f"Values of {quoted(table.names[j])} repeat. {remedy}"


def _target(data: Dataset) -> Array | None:
    """Classes as integers, or a response as floats. Rows without a label count as one more class."""
    if data.labels:
        return data.labels.codes + 1
    return None if data.response is None else np.nan_to_num(data.response)


def _agrees(data: Dataset, one: GroupColumn, least: float = AGREEMENT) -> bool:
    target = _target(data)
    return target is None or agreement(target, *sharing(one.codes(data))) >= least


def _with_unit(table: Table, data: Dataset, one: GroupColumn) -> GroupColumn:
    """Event or sample, if each value has one label, but for a few mistaken classes."""
    if one.measured or not _agrees(data, one, AGREEMENT if data.response is None else 1):
        return one
    return replace(one, unit=column_names.thing(table.names[one.column]) or "sample")


def _is_named(name: str) -> bool:
    return column_names.is_identifier(name) or bool(column_names.thing(name))


def _repeats(table: Table, column: int) -> bool:
    return len(set(table.cells(column))) < table.rows


def _place(data: Dataset, name: str) -> int | None:
    return data.feature_names.index(name) if name in data.feature_names else None


def _groups_rows(table: Table, data: Dataset, one: GroupColumn) -> bool:
    """The plainer the name, the less its values have to show."""
    name, target, codes = table.names[one.column], _target(data), one.codes(data)
    values, own = count_values(codes), _place(data, name)
    if not 2 < values < np.count_nonzero(codes >= 0):
        return False
    if own is not None and has_fractions(data.x[:, own]):
        return False
    agrees = target is not None and _agrees(data, one)
    if agrees and data.labels and values <= len(data.labels.names):
        return False  # Another spelling of the label.
    if column_names.is_numbered_thing(name) or name.lower() == "id":
        return True
    if column_names.thing(name):  # `animal` may also hold cat and dog.
        numbered = all(any(map(str.isdigit, value)) for value in one.values.names)
        return values >= 5 and (agrees or numbered or has_many_values(codes))
    if target is None:
        return False
    if _is_named(name) or one.column in table.unnamed:
        # Row numbers repeat too, where two tables were stacked.
        return (
            agrees and values >= 5 and (name.lower().endswith("id") or are_alike(codes, data.x, target, own))
        )
    return names_samples(codes, data, target, False, own)


def _numbered_samples(table: Table, data: Dataset, candidates: Collection[int]) -> list[GroupColumn]:
    """The column of numbers that names samples, if any: whole numbers before others, then the finest."""
    only = data.features[0].name if len(data.features) == 1 else None
    edges = [j for j in sorted(candidates) if min(j, len(table.names) - 1 - j) < EDGE_COLUMNS]
    rows, target = np.arange(len(data.x)), np.asarray(_target(data))
    likely = list(_screened(table, data, target, [j for j in edges if table.names[j] != only]))
    if likely and (original := find_copies(data)) is not None:  # Every column repeats with a copied row.
        rows = rows[original == rows]
    found = []
    for j in likely:
        values = table.values(j)[data.row_numbers[rows] - 1]
        codes, measured = _ranks(values), has_fractions(values)
        # Measurements repeat too, as a quarry's latitude does, but then many other values stand alone.
        alone = np.count_nonzero(np.bincount(codes[codes >= 0]) == 1) / len(codes)
        if alone <= (0.1 if measured else 0.3):
            distinct = data if len(rows) == len(data.x) else replace(data, x=data.x[rows])
            if names_samples(codes, distinct, target[rows], True, _place(data, table.names[j])):
                found.append((measured, -codes.max(), j))
    return [
        _with_unit(table, data, replace(read_group_column(table, j), measured=measured))
        for measured, _, j in sorted(found)[:1]
    ]


def _screened(table: Table, data: Dataset, target: Array, columns: list[int]) -> Iterator[int]:
    """The first rows clear nearly every column, so that a large table is not scanned."""
    rows = np.random.default_rng(0).permutation(min(len(target), SCREENED_ROWS))
    places, labels = data.row_numbers[rows] - 1, target[rows]
    for j in columns:
        head = table.values(j)[places]
        order = np.argsort(head)
        same = np.flatnonzero(np.diff(head[order]) == 0)
        if len(same) < len(head) / 8 and has_fractions(head):
            continue
        if len(same) < 20 or agreement(labels, order[same], order[same + 1]) > AGREEMENT - 0.2:
            yield j


def _stems(table: Table, data: Dataset, candidates: Collection[int]) -> list[GroupColumn]:
    """A column that names the samples, although a sample's cells are not all the same."""
    target = np.asarray(_target(data))
    readings: list[Callable[[Sequence[str]], list[str]]] = [_filled_down]
    readings += [partial(_without_part, place) for place in PARTS_TRIED]
    for j in sorted(candidates):
        if table.names[j] in data.feature_names and not _is_named(table.names[j]):
            continue
        head = table.text(j)[:SCREENED_ROWS]
        for reading in readings:
            stems = reading(head)
            if len(set(stems)) >= LEAST_VALUES and len(set(stems)) < len(set(head)):
                one = GroupColumn(j, encode(reading(table.text(j))), by_stem=True)
                codes = one.codes(data)
                if names_samples(codes, data, target, False, None) and are_alike(codes, data.x, target, None):
                    return [_with_unit(table, data, one)]
    return []


def _filled_down(cells: Sequence[str]) -> list[str]:
    """A sample's name may stand only in its first row."""
    return [
        cells[row] for row in np.maximum.accumulate([row if cell else 0 for row, cell in enumerate(cells)])
    ]


def _without_part(place: int, cells: Sequence[str]) -> list[str]:
    """One part of a name may count the replicates: S1_2, S1b, rep2_S1, S1_2_raw.csv, 1.2."""

    def stem(cell: str) -> str:
        parts = list(_PART.finditer(cell[:200]))
        if len(parts) < max(2, place + 1, -place):
            return cell
        start, end = parts[place].span()
        return "".join([cell[:start].rstrip(_JOINTS), cell[end:]]).strip(_JOINTS)

    return list(map(stem, cells))


def _ranks(values: Array) -> Array:
    return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])
