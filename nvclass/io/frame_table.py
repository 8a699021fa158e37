"""A data frame as a table, read like the CSV file that it would be saved as. pandas is never imported."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from nvclass.data import Array, Layout
from nvclass.errors import InputError
from nvclass.io import grid
from nvclass.io.columns import Block, Table, numbered
from nvclass.io.header import column_names
from nvclass.io.options import ReadOptions
from nvclass.io.rows import Row

NAME = "the data frame"


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...


def read_frame(frame: Any, read: ReadOptions, layout: Layout | None) -> Table:
    labels = list(frame.columns)
    if not labels:
        raise InputError("The data frame has no columns.", "Check that it is the right one.")
    columns = (
        [column for _, column in frame.items()] if hasattr(frame, "items") else [frame[n] for n in labels]
    )
    names = [" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in labels]
    wanted = {feature.name for feature in layout.features} if layout else set()
    # pandas numbers columns that have no names. The numbers are then positions, whatever their order.
    if set(labels) == set(range(len(labels))) and not wanted <= set(names):
        columns = [columns[labels.index(j)] for j in range(len(labels))]
        return replace(read_columns(numbered(len(labels)), columns, read, layout), named=False)
    index = getattr(frame, "index", None)
    if index is not None and (layout is None or layout.named) and _names_rows(index):
        levels = [j for j, name in enumerate(index.names) if name is None or str(name) not in names]
        names = ["" if index.names[j] is None else str(index.names[j]) for j in levels] + names
        columns = [index.get_level_values(j).to_series() for j in levels] + columns
    return read_columns(names, columns, read, layout)


def _names_rows(index: Any) -> bool:
    return any(name is not None for name in index.names) or not np.array_equal(index, np.arange(len(index)))


def read_columns(
    names: Sequence[str],
    columns: Sequence[Any],
    read: ReadOptions,
    layout: Layout | None,
) -> Table:
    """Each column is a series or an array."""
    numbers = {j: _numbers(c) for j, c in enumerate(columns) if getattr(c.dtype, "kind", "O") in "iuf"}
    text = {j: _text(column) for j, column in enumerate(columns) if j not in numbers}
    lines = np.arange(1, len(columns[0]) + 1)
    # Only numbers that are held as text have a decimal mark to find.
    sample = grid.sample_of(
        Row(n, list(cells)) for n, cells in enumerate(zip(*text.values(), strict=True), 1)
    )
    style, decimal = grid.number_style(NAME, sample, read, layout, ",")

    def blocks(as_text: Collection[int]) -> Iterator[Block]:
        spelled = {
            j: [c.replace(".", style.decimal) for c in _text(columns[j])] for j in as_text if j in numbers
        }
        rest = [values for j, values in numbers.items() if j not in spelled]
        yield Block(lines, text | spelled, np.array(rest).T if rest else None)

    def digest() -> str:
        content = hashlib.sha256(repr((names, text)).encode())
        for values in numbers.values():
            content.update(np.ascontiguousarray(values).data)
        return content.hexdigest()

    distinct, unnamed, _ = column_names(names, len(names))
    table = Table(NAME, distinct, blocks, style, decimal, unnamed=unnamed, as_text=set(text))
    return replace(table, sha256=digest, decisions={"Format": "data frame"})


def _numbers(column: Any) -> Array:
    nullable = not isinstance(column.dtype, np.dtype)
    return column.to_numpy(float, na_value=np.nan) if nullable else np.asarray(column, float)


def _text(column: Any) -> list[str]:
    if hasattr(column, "isna"):
        cells, gaps = column.astype(str).tolist(), column.isna().tolist()
    else:
        cells = np.asarray(column).tolist()
        gaps = [cell is None or str(cell) in ("nan", "<NA>", "NaT") for cell in cells]
    return ["" if gap else str(cell) for cell, gap in zip(cells, gaps, strict=True)]
