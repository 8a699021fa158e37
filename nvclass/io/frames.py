"""Arrays and data frames as a Dataset, for the Python interface."""

from dataclasses import replace
from typing import Any

import numpy as np

from nvclass.data import Dataset, Feature, Layout
from nvclass.errors import InputError
from nvclass.io import assemble
from nvclass.io.cells import encode
from nvclass.io.columns import Table, numbered
from nvclass.io.frame_table import read_columns
from nvclass.io.options import ReadOptions
from nvclass.io.table import open_table, with_cell_rules
from nvclass.io.vectors import vectors_of


def from_arrays(x: Any, layout: Layout | None = None) -> Dataset:
    """Every column is a feature; text columns are categories. With a `layout`, columns are matched to it."""
    if not hasattr(x, "columns") or not len(x.columns):
        return _from_matrix(x, layout)
    if len(set(x.columns)) < len(x.columns):
        raise InputError("The data frame repeats a column name.", "Give each column its own.")
    if layout:
        return _matched(open_table(x, ReadOptions(), layout), layout)
    columns = [x[name] for name in x.columns]
    named = list(x.columns) != list(range(len(columns)))  # pandas numbers columns that have no names.
    names = list(map(str, x.columns)) if named else numbered(len(columns))
    table = read_columns(names, columns, ReadOptions(), None)
    table.categorical = {
        j for j, column in enumerate(columns) if str(column.dtype).lower().startswith("categor")
    }
    return replace(_all_features(table), named=named)


def _from_matrix(given: Any, layout: Layout | None) -> Dataset:
    x = np.asarray(given)
    if x.ndim != 2 or not x.size or x.dtype.kind == "c":
        cause = f"X must be a table of real numbers, but it is {x.dtype} with shape {x.shape}."
        raise InputError(cause, "Give a row for each sample and a column for each feature.")
    if layout and x.shape[1] != len(layout.features):
        raise InputError(f"X has {x.shape[1]} features, but the model has {len(layout.features)}.")
    features = layout.features if layout else tuple(map(Feature, numbered(x.shape[1])))
    coded = layout and (layout.origin.missing_codes or (layout.origin.sentinels and layout.origin.ranges))
    if x.dtype.kind not in "biuf" or coded or any(feature.levels for feature in features):
        table = read_columns([feature.name for feature in features], list(x.T), ReadOptions(), layout)
        data = (
            _matched(with_cell_rules(table, ReadOptions(), layout), layout)
            if layout
            else _all_features(table)
        )
        return replace(data, named=False)
    x = np.ascontiguousarray(x, float)
    if np.isinf(x).any():
        row, column = np.argwhere(np.isinf(x))[0] + 1
        raise InputError(f"X holds infinity in row {row}, column {column}.", "Use NaN for a missing value.")
    return Dataset(x, features, np.arange(1, len(x) + 1), named=False)


def _matched(table: Table, layout: Layout) -> Dataset:
    return replace(vectors_of(table, layout), labels=None, response=None, label_name=None)


def _all_features(table: Table) -> Dataset:
    def is_worded(j: int) -> bool:
        return bool(np.isinf(table.values(j)).any() and not np.isfinite(table.values(j)).any())

    columns = range(len(table.names))
    categories = {j: encode(table.cells(j)) for j in columns if j in table.categorical or is_worded(j)}
    table.sentinels = False  # As for an array, numbers are taken as given.
    return assemble.dataset(table, columns, categories)
