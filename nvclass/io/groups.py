"""Which rows depend on each other: those of one sample, subject or event, and copies of a row."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nvclass.data import Array, Coded, Dataset, Grouping
from nvclass.io import column_names
from nvclass.io.cells import BLANK, encode, has_fractions, loose
from nvclass.io.columns import Table
from nvclass.io.copies import find_copies
from nvclass.io.identifiers import AGREEMENT, agreement, are_alike, names_samples, sharing
from nvclass.wording import quoted

EDGE_COLUMNS = 25  # In a wide table, identifiers stand at either end.
SCREENED_ROWS = 500
UNKNOWN = ("NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null", "None", "-")  # These name no sample.
NESTED = 0.9  # Two columns are joined if that keeps this share of the coarser one's values apart.


@dataclass(frozen=True)
class GroupColumn:
    column: int
    unit: str | None
    measured: bool = False  # A property of the sample, such as an event's latitude, which stays a feature.


def find_group_columns(table: Table, data: Dataset, candidates: Collection[int]) -> list[GroupColumn]:
    """The columns that name a sample, subject or event with several rows, the most certain first."""
    target = _target(data)
    numeric, found = {feature.name for feature in data.features if not feature.levels}, []
    for j in candidates:
        judged = target is not None and table.names[j] not in numeric
        if (_is_named(table, j) or (judged and np.isinf(table.values(j)).any())) and _repeats(table, j):
            codes = _codes(table, data, j)
            if _groups_rows(table, data, j, codes):
                agrees = target is None or agreement(target, *sharing(codes)) >= AGREEMENT
                found.append((not agrees, not column_names.thing(table.names[j]), -codes.max(), j))
    columns = [GroupColumn(j, _unit(table, data, j)) for *_, j in sorted(found)]
    # Beside a known identifier, numbers that repeat with it are properties of the sample.
    if target is None or any(not disagrees for disagrees, *_ in found):
        return columns
    return [*_numbered_samples(table, data, candidates), *columns]


def named_by_user(table: Table, data: Dataset, column: int) -> GroupColumn:
    """A column of GroupColumn, which may name samples, but also stations or folds."""
    codes = _values(table, data, column, ()).codes
    if (codes < 0).any():
        cause = f"The group column {quoted(table.names[column])} is empty here."
        remedy = "Give every row a group, or set GroupColumn=none."
        raise table.error(cause, remedy, data.row_numbers[(codes < 0).argmax()] - 1)
    is_thing = column_names.thing(table.names[column]) or _groups_rows(table, data, column, codes)
    return GroupColumn(column, _unit(table, data, column) if is_thing else None)


def groupings(
    table: Table, data: Dataset, chosen: Sequence[GroupColumn], found: Sequence[GroupColumn], copies: bool
) -> tuple[Grouping, ...]:
    """The user's columns come first. Without any, the first grouping holds every dependence together."""
    listed = [_grouping(table, data, one, ()) for one in chosen]
    further, joined = [], None
    for one in found:
        grouping = _grouping(table, data, one, UNKNOWN)
        codes = grouping.values.codes
        wider = codes if joined is None else _join(joined, codes)
        if joined is not None and _count(wider) == _count(joined) == _count(codes):
            continue  # Another name for the same things, such as an event's origin time.
        if joined is None or _count(wider) >= NESTED * min(_count(joined), _count(codes)):
            further.append(grouping)
            joined = wider
    original = find_copies(data) if copies else None
    if original is not None and not held_together(original, (*listed, *further)):
        further.append(Grouping(None, _named_by_first_row(data, original)))
        joined = original if joined is None else _join(joined, original)
    if listed or joined is None:
        return (*listed, *further)
    further.sort(key=lambda one: len(one.values.names) != _count(joined))
    if len(further[0].values.names) == _count(joined):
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
    known = [GroupColumn(places[loose(name)], unit) for name, unit in trained if loose(name) in places]
    known = [replace(one, unit=one.unit and _unit(table, data, one.column) and one.unit) for one in known]
    rest = [j for j in spare if j not in {one.column for one in known}]
    found = [] if any(one.unit for one in known) else find_group_columns(table, data, rest)
    labelled = data.labels is not None or data.response is not None  # Copies matter only to a score.
    return replace(data, groupings=groupings(table, data, known, found, labelled))


def unheeded(table: Table, data: Dataset, columns: Collection[int]) -> Iterator[str]:
    """Notes on identifiers that repeat but group no rows, such as those of stations."""
    for j in columns:
        if table.names[j] not in data.group_names and _repeats(table, j):
            codes = _codes(table, data, j)
            if 2 < _count(codes) < np.count_nonzero(codes >= 0):
                remedy = "If such rows are not independent, name it in GroupColumn=."
                yield f"Values of {quoted(table.names[j])} repeat. {remedy}"


def _target(data: Dataset) -> Array | None:
    """Classes as integers, or a response as floats. Rows without a label count as one more class."""
    if data.labels:
        return data.labels.codes + 1
    return None if data.response is None else np.nan_to_num(data.response)


def _unit(table: Table, data: Dataset, column: int) -> str | None:
    """Event or sample, if each value of the column has one label, but for a few mistakes."""
    target = _target(data)
    least = 1 if data.response is not None else AGREEMENT
    if target is not None and agreement(target, *sharing(_codes(table, data, column))) < least:
        return None
    return column_names.thing(table.names[column]) or "sample"


def _is_named(table: Table, column: int) -> bool:
    name = table.names[column]
    return column in table.unnamed or column_names.is_identifier(name) or bool(column_names.thing(name))


def _repeats(table: Table, column: int) -> bool:
    return len(set(table.cells(column))) < table.rows


def _groups_rows(table: Table, data: Dataset, column: int, codes: Array) -> bool:
    name, target, values = table.names[column], _target(data), _count(codes)
    if not 2 < values < np.count_nonzero(codes >= 0):
        return False
    own = data.feature_names.index(name) if name in data.feature_names else None
    if own is not None and not data.features[own].levels and has_fractions(data.x[:, own]):
        return False
    agrees = target is not None and agreement(target, *sharing(codes)) >= AGREEMENT
    if agrees and data.labels and values <= len(data.labels.names):
        return False  # Another spelling of the label.
    if (
        column_names.is_numbered_thing(name)
        or name.lower() == "id"
        or (column_names.thing(name) and values >= 5)
    ):
        return True
    if _is_named(table, column):
        if not agrees or values < 5:
            return False
        # Row numbers repeat too, where two tables were stacked.
        return name.lower().endswith("id") or are_alike(codes, data.x, np.asarray(target), own)
    return target is not None and names_samples(codes, data, target, False, own)


def _numbered_samples(table: Table, data: Dataset, candidates: Collection[int]) -> list[GroupColumn]:
    """The column of numbers that names samples, if any: whole numbers before others, then the finest."""
    edges = [j for j in candidates if min(j, len(table.names) - 1 - j) < EDGE_COLUMNS]
    only = data.features[0].name if len(data.features) == 1 else None
    unknown = [j for j in edges if not _is_named(table, j) and table.names[j] != only]
    likely = [j for j in unknown if _may_name_samples(table, data, j)]
    if not likely:
        return []
    rows, target = np.arange(len(data.x)), _target(data)
    assert target is not None
    if (original := find_copies(data)) is not None:  # Every column repeats with a copied row.
        rows = rows[original == rows]
    distinct, found = replace(data, x=data.x[rows]), []
    for j in likely:
        values, name = table.values(j)[data.row_numbers[rows] - 1], table.names[j]
        codes, own = _ranks(values), data.feature_names.index(name) if name in data.feature_names else None
        # Measurements repeat too, as a quarry's latitude does, but then many other values stand alone.
        alone = np.count_nonzero(np.bincount(codes[codes >= 0]) == 1) / len(codes)
        few_alone = alone <= (0.1 if has_fractions(values) else 0.3)
        if few_alone and names_samples(codes, distinct, target[rows], True, own):
            found.append((has_fractions(values), -codes.max(), j))
    return [
        GroupColumn(j, None if measured else _unit(table, data, j), measured)
        for measured, _, j in sorted(found)[:1]
    ]


def _may_name_samples(table: Table, data: Dataset, column: int) -> bool:
    """The first rows clear nearly every column, so that a large table is not scanned."""
    head = table.values(column)[data.row_numbers[:SCREENED_ROWS] - 1]
    if np.isinf(head).any() or (len(np.unique(head)) > 7 / 8 * len(head) and has_fractions(head)):
        return False
    first, second = sharing(_ranks(head))
    target = data.labels.codes + 1 if data.labels else data.response
    return len(first) < 20 or agreement(np.asarray(target)[: len(head)], first, second) > AGREEMENT - 0.2


def _ranks(values: Array) -> Array:
    return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])


def _values(table: Table, data: Dataset, column: int, gaps: Collection[str]) -> Coded:
    coded = encode(table.cells(column), (*BLANK, *table.style.missing_codes, *gaps))
    return Coded(coded.names, coded.codes[data.row_numbers - 1])


def _codes(table: Table, data: Dataset, column: int) -> Array:
    return _values(table, data, column, UNKNOWN).codes


def _count(codes: Array) -> int:
    return int(np.count_nonzero(np.bincount(codes[codes >= 0])))


def _grouping(table: Table, data: Dataset, source: GroupColumn, gaps: Collection[str]) -> Grouping:
    """A row with an empty cell is a group of its own."""
    values = _values(table, data, source.column, gaps)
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
