"""Columns as the JSON gives them: an object for each row."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from nvclass.data import Coded, Column, Dataset


def described(data: Dataset, classes: Sequence[str] | None = None) -> dict[str, Any]:
    """The JSON's `data`."""
    classes = data.layout.classes if classes is None else classes
    return {
        "rows": len(data.x),
        "features": data.feature_names,
        "classes": classes,
        "label": data.label_name,
        "groups": data.group_names,
        "skipped": [vars(line) for line in data.skipped],
    }


def records(columns: Mapping[str, Column]) -> list[dict[str, Any]]:
    # No Python code runs for a row, which matters with a million of them.
    rows = zip(*map(_cells, columns.values()), strict=True)
    return list(map(dict, map(zip, repeat(tuple(columns)), rows)))


def predictions(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Scripts may count on `id` and `true`, so they are null where the table has none."""
    blank = [None] * len(columns["row"])
    return records({"row": blank, "id": blank, "true": blank, **columns})


def _cells(column: Column) -> Sequence[Any]:
    if isinstance(column, Coded):
        return column.text()
    if not isinstance(column, np.ndarray):
        return column
    if column.dtype.kind == "f" and not (finite := np.isfinite(column)).all():
        column = np.where(finite, column.astype(object), np.array(None))
    return column.tolist()
