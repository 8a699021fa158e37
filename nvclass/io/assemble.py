"""The last steps for training rows and new rows alike: the matrix, missing cells, and the rows that stay."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import starmap

import numpy as np

from nvclass.data import Array, Coded, Dataset, Feature, Origin, Skipped
from nvclass.io.cells import BLANK, MISSING_WORDS, encode, is_number
from nvclass.io.columns import Table
from nvclass.io.measurements import Measurements
from nvclass.io.rows import EMPTY
from nvclass.wording import counted, listed, quoted


def dataset(table: Table, columns: Sequence[int], categories: Mapping[int, Coded]) -> Dataset:
    """These columns of a training table as features."""
    measured, features, values = Measurements(table), [], []
    for j in columns:
        coded = categories.get(j)
        features.append(Feature(table.names[j], coded.names if coded else None))
        values.append(np.where(coded.codes < 0, np.nan, coded.codes) if coded else measured.training(j))
    origin = Origin(
        tuple(table.names),
        missing_codes=table.style.missing_codes,
        decimal=table.decimal,
        below_limit=table.below_limit,
        sentinels=table.sentinels,
        ranges=tuple(measured.ranges),
    )
    return with_features(table, tuple(features), values, measured, origin)


def with_features(
    table: Table,
    features: tuple[Feature, ...],
    values: Sequence[Array],
    measured: Measurements,
    origin: Origin,
) -> Dataset:
    measured.describe()
    return Dataset(
        matrix(values),
        features,
        np.arange(1, table.rows + 1),
        named=table.named,
        origin=origin,
        lines=table.load(),
        below_limit=measured.unstated([feature.name for feature in features]),
    )


def response(table: Table, column: int, remedy: str = "") -> Array:
    measured = Measurements(table)
    values = measured.training(column, remedy)
    measured.describe("Response")
    return values


def matrix(columns: Sequence[Array]) -> Array:
    """Stored column by column. Columns that already make up an array, in order, are not copied."""
    whole = columns[0].base
    if isinstance(whole, np.ndarray) and whole.shape == (len(columns), len(columns[0])):
        addresses = [[column.ctypes.data for column in side] for side in (columns, whole)]
        if addresses[0] == addresses[1] and whole.flags.c_contiguous:
            return whole.T
    return np.array(columns, float).T


def read_labels(table: Table, column: int) -> Coded:
    """NA is missing among numeric labels, and a class among words. A code such as 0 never removes a class."""
    cells = table.cells(column)
    missing = {*BLANK, *(code for code in table.style.missing_codes if not is_number(code))}
    labels = encode(cells, missing)
    words = [name for name in labels.names if not is_number(name)]
    numeric = 0 < len(words) < len(labels.names) and column not in table.categorical
    if numeric and all(word.lower() in MISSING_WORDS for word in words):
        return encode(cells, missing.union(words))
    return labels


def settle_missing(data: Dataset, table: Table, policy: str, keep_place: bool = False) -> Dataset:
    """Apply Missing= to the features' empty cells, and say what was done.

    With `keep_place`, a dropped row is emptied instead, so that it has a line in the output but no answer.
    """
    gaps = np.isnan(data.x)
    if not gaps.any():
        return data
    rows, counts = np.asarray(gaps.any(axis=1)), gaps.sum(axis=0)
    if policy == "error":
        row, column = divmod(int(gaps.argmax()), gaps.shape[1])
        cause = f"Column {quoted(data.features[column].name)} has a missing value."
        raise table.error(cause, "Fill it in, or set Missing=impute or drop.", data.row_numbers[row] - 1)
    where = listed([f"{f.name} {count:,}" for f, count in zip(data.features, counts, strict=True) if count])
    found = f"{counted(int(counts.sum()), 'missing cell')} in {counted(int(rows.sum()), 'row')} ({where})"
    lines = table.load()[data.row_numbers - 1]
    if policy == "impute":
        void = gaps.all(axis=1)
        table.decisions["Missing"] = f"{found}, imputed"
        if not keep_place or (rows & ~void).any():
            table.notes.append(f"{found}. For a model, they are filled in from the training rows.")
        if void.any() and not keep_place:  # For new rows, the answers say so.
            table.notes.append(f"No feature has a value on line {listed(lines[void].tolist())}.")
        return data
    table.decisions["Missing"] = f"{found}, dropped"
    if keep_place:
        table.notes.append(f"{found}: with Missing=drop, line {listed(lines[rows].tolist())} gets no answer.")
        below = None if data.below_limit is None else data.below_limit & ~rows[:, None]
        return replace(data, x=np.where(rows[:, None], np.nan, data.x), below_limit=below)
    if rows.all():
        raise table.error(
            f"Every row has a missing cell ({where}).", "Set Missing=impute, or Ignore= a column."
        )
    return keep_rows(data, ~rows, "a missing cell, with Missing=drop")


def keep_rows(data: Dataset, keep: Array, reason: str = "no label") -> Dataset:
    """The others are added to `skipped`."""

    def kept(coded: Coded) -> Coded:
        codes = coded.codes[keep]
        used = np.unique(codes[codes >= 0])
        names = tuple(coded.names[code] for code in used.tolist())
        return Coded(names, np.where(codes < 0, -1, np.searchsorted(used, codes)))

    rows = np.flatnonzero(keep).tolist()
    dropped = (data.row_numbers if data.lines is None else data.lines)[~keep].tolist()
    return replace(
        data,
        x=data.x[keep],
        row_numbers=data.row_numbers[keep],
        labels=data.labels and kept(data.labels),
        groupings=tuple(replace(one, values=kept(one.values)) for one in data.groupings),
        lines=None if data.lines is None else data.lines[keep],
        skipped=(*data.skipped, *(Skipped(line, reason) for line in dropped)),
        times=None if data.times is None else data.times[keep],
        below_limit=None if data.below_limit is None else data.below_limit[keep],
        carried={name: [cells[row] for row in rows] for name, cells in data.carried.items()},
        response=None if data.response is None else data.response[keep],
        ids=None if data.ids is None else [data.ids[row] for row in rows],
    )


def finish(data: Dataset, table: Table) -> Dataset:
    """Add the account of the reading, in which each line of the body is a row or has a reason."""
    skipped = sorted(table.skipped.items() | {(one.line, one.reason) for one in data.skipped})
    table.decisions["Rows"] = f"{len(data.x):,}"
    if skipped:
        table.decisions["Rows"] += f", and {counted(len(skipped), 'line')} skipped"
        reasons = [f"line {listed(lines, 50)} ({reason})" for reason, lines in _by_reason(skipped).items()]
        table.decisions["Skipped"] = "; ".join(reasons)
    notes = (*skip_notes(table, skipped), *table.notes)
    return replace(data, source=table.source, notes=notes, skipped=tuple(starmap(Skipped, skipped)))


def skip_notes(table: Table, skipped: Iterable[tuple[int, str]] | None = None) -> list[str]:
    """By default for the lines that the reader skipped."""
    return [
        f"Skipped {counted(len(lines), 'line')} of {table.file} ({reason}): line {listed(lines)}."
        for reason, lines in _by_reason(skipped or sorted(table.skipped.items())).items()
        if reason != EMPTY  # Nothing was lost.
    ]


def _by_reason(skipped: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    lines: dict[str, list[int]] = {}
    for line, reason in skipped:
        lines.setdefault(reason, []).append(line)
    return lines
