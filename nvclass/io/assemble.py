"""The last steps for patterns and vectors alike: the matrix, missing cells, and the rows that stay."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nvclass.data import Array, Coded, Dataset
from nvclass.io.cells import BLANK, MISSING_WORDS, encode, is_number
from nvclass.io.columns import Table
from nvclass.wording import counted, listed, quoted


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
    if 0 < len(words) < len(labels.names) and all(word.lower() in MISSING_WORDS for word in words):
        return encode(cells, missing.union(words))
    return labels


def settle_missing(data: Dataset, table: Table, policy: str) -> Dataset:
    """Apply Missing= to the features' empty cells, and say what was done."""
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
    if policy == "impute":
        table.decisions["Missing"] = f"{found}, imputed"
        table.notes.append(f"{found}: filled in from the training rows.")
        if (void := gaps.all(axis=1)).any():
            table.notes.append(f"No feature has a value in row {listed(data.row_numbers[void].tolist())}.")
        return data
    if rows.all():
        raise table.error(
            f"Every row has a missing cell ({where}).", "Set Missing=impute, or Ignore= a column."
        )
    table.decisions["Missing"] = f"{found}, dropped"
    table.notes.append(f"{found}: left out row {listed(data.row_numbers[rows].tolist())}.")
    return keep_rows(data, ~rows)


def keep_rows(data: Dataset, keep: Array) -> Dataset:
    def kept(coded: Coded) -> Coded:
        codes = coded.codes[keep]
        used = np.unique(codes[codes >= 0])
        names = tuple(coded.names[code] for code in used.tolist())
        return Coded(names, np.where(codes < 0, -1, np.searchsorted(used, codes)))

    return replace(
        data,
        x=data.x[keep],
        row_numbers=data.row_numbers[keep],
        labels=data.labels and kept(data.labels),
        groupings=tuple(replace(one, values=kept(one.values)) for one in data.groupings),
        lines=None if data.lines is None else data.lines[keep],
        times=None if data.times is None else data.times[keep],
        below_limit=None if data.below_limit is None else data.below_limit[keep],
        carried={
            name: [cells[row] for row in np.flatnonzero(keep).tolist()]
            for name, cells in data.carried.items()
        },
        response=None if data.response is None else data.response[keep],
        ids=None if data.ids is None else [data.ids[row] for row in np.flatnonzero(keep).tolist()],
    )
