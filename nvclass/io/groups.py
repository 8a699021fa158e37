"""Which rows depend on each other: those of one sample, subject or event, and copies of a row."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nvclass.data import Array, Coded, Dataset, Grouping
from nvclass.io.cells import loose
from nvclass.io.columns import Table
from nvclass.io.copies import find_copies
from nvclass.io.group_columns import GroupColumn, find_group_columns, read_group_column
from nvclass.io.identifiers import count_values

NESTED = 0.9  # Two columns are joined if that keeps this share of the coarser one's values apart.


def groupings(
    table: Table, data: Dataset, chosen: Sequence[GroupColumn], found: Sequence[GroupColumn], copies: bool
) -> tuple[Grouping, ...]:
    """The user's columns come first. Without any, the first grouping holds every dependence together."""
    listed = [_grouping(table, data, one) for one in chosen]
    further, joined = [], None
    for one in found:
        grouping = _grouping(table, data, one)
        codes = grouping.values.codes
        wider = codes if joined is None else _join(joined, codes)
        if joined is not None and count_values(wider) == count_values(joined) == count_values(codes):
            continue  # Another name for the same things, such as an event's origin time.
        if joined is None or count_values(wider) >= NESTED * min(count_values(joined), count_values(codes)):
            further.append(grouping)
            joined = wider
    original = find_copies(data) if copies else None
    if original is not None and not held_together(original, (*listed, *further)):
        further.append(Grouping(None, _named_by_first_row(data, original)))
        joined = original if joined is None else _join(joined, original)
    if listed or joined is None:
        return (*listed, *further)
    further.sort(key=lambda one: len(one.values.names) != count_values(joined))
    if len(further[0].values.names) == count_values(joined):
        return tuple(further)
    return (Grouping(further[0].name, _named_by_first_row(data, joined, further[0].values)), *further)


def held_together(original: Array, among: Sequence[Grouping]) -> bool:
    """Whether one of the groupings already keeps each row with its `original`."""
    return any((one.values.codes == one.values.codes[original]).all() for one in among)


def with_groups_like(
    data: Dataset, table: Table, trained: Sequence[tuple[str, str | None]], spare: Collection[int]
) -> Dataset:
    """New vectors with the groups of their training table, or with those that their `spare` columns show."""
    places = {loose(table.names[j]): j for j in spare}
    known = [
        replace(read_group_column(table, places[loose(name)]), unit=unit)
        for name, unit in trained
        if loose(name) in places
    ]
    rest = [j for j in spare if j not in {one.column for one in known}]
    found = [] if any(one.unit for one in known) else find_group_columns(table, data, rest)
    labelled = data.labels is not None or data.response is not None  # Copies matter only to a score.
    return replace(data, groupings=groupings(table, data, known, found, labelled))


def _grouping(table: Table, data: Dataset, source: GroupColumn) -> Grouping:
    """A row with an empty cell is a group of its own."""
    values = Coded(source.values.names, source.codes(data))
    empty = values.codes < 0
    used, codes = np.unique(values.codes[~empty], return_inverse=True)
    names = [values.names[code] for code in used.tolist()]
    every = np.empty(len(empty), np.intp)
    every[~empty], every[empty] = codes, len(names) + np.arange(empty.sum())
    names += [f"row {number} of {table.file}" for number in data.row_numbers[empty].tolist()]
    return Grouping(table.names[source.column], Coded(tuple(names), every), source.unit)


def _named_by_first_row(data: Dataset, codes: Array, names: Coded | None = None) -> Coded:
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    if names:
        return Coded(tuple(names.names[code] for code in names.codes[first].tolist()), inverse)
    return Coded(tuple(f"row {number}" for number in data.row_numbers[first].tolist()), inverse)


def _join(first: Array, second: Array) -> Array:
    """Codes under which rows are together if a chain of shared values in either column links them."""
    joined = first
    while True:
        before = joined
        for codes in (second, first):
            least = np.full(codes.max() + 1, joined.max())
            np.minimum.at(least, codes, joined)
            joined = least[codes]
        if (joined == before).all():
            return joined
