"""New vectors, read to match the table that a model was trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nvclass.data import Array, Coded, Dataset, Feature, Layout
from nvclass.io import assemble
from nvclass.io.cells import BLANK, MISSING_WORDS, TRUTH, encode, in_order, loose
from nvclass.io.column_lookup import find_column
from nvclass.io.columns import Table
from nvclass.io.groups import with_groups_like
from nvclass.io.header import LABEL_NAMES
from nvclass.io.labels import relabelled
from nvclass.io.matching import Positions, match_columns, respell
from nvclass.io.measurements import Measurements
from nvclass.io.options import ReadOptions
from nvclass.io.roles import is_identifier_name
from nvclass.io.table import TableSource, open_table
from nvclass.wording import listed, named, quoted


def load_vectors(
    path: TableSource,
    read: ReadOptions,
    layout: Layout,
    id_column: str | None = None,
    carried: Sequence[str] = (),
) -> Dataset:
    return vectors_of(open_table(path, read, layout), layout, id_column, read.missing, carried)


def vectors_of(
    table: Table,
    layout: Layout,
    id_column: str | None = None,
    missing: str = "impute",
    carried: Sequence[str] = (),
) -> Dataset:
    """The `carried` columns that the table has are kept as text."""
    identifier = None if id_column is None else find_column(table, "IdColumn", id_column)
    at = match_columns(table, layout, identifier)
    used = {at.get(feature.name) for feature in layout.features}
    free = [j for j in range(len(table.names)) if j not in used and j != identifier]
    label = _label_column(table, layout, at, free)
    if identifier is None:
        like_ids = (j for j in free if j != label and is_identifier_name(table, j))
        identifier = at.get(layout.origin.id_name or "", next(like_ids, None))
    spare = [j for j in range(len(table.names)) if j not in used and j != label]
    kept = {name: table.names.index(name) for name in carried if name in table.names}
    worded = [at.get(feature.name) for feature in layout.features if feature.levels]
    groups = [at[name] for name, _ in layout.origin.groups if at.get(name) in spare]
    table.as_text.update(j for j in (label, identifier, *worded, *groups, *kept.values()) if j is not None)
    data = replace(_features(table, layout, at), carried={name: table.text(j) for name, j in kept.items()})
    if identifier is not None:
        data = replace(data, ids=table.text(identifier))
        table.decisions["Identifier"] = table.names[identifier]
    if label is not None:
        data = _with_label(data, table, label, layout)
    data = with_groups_like(data, table, layout.origin.groups, spare)
    heeded = {*kept, *data.group_names}
    if unused := [table.names[j] for j in spare if j != identifier and table.names[j] not in heeded]:
        table.decisions["Not used"] = listed(unused)
    data = assemble.settle_missing(data, table, missing, keep_place=True)
    return assemble.finish(data, table)


def _label_column(table: Table, layout: Layout, at: Positions, free: list[int]) -> int | None:
    if layout.label_name is None:
        return None
    if layout.label_name in at:
        return at[layout.label_name]
    others = [j for j in free if j not in at.values() and not layout.numeric_label]
    for j in others:
        if table.names[j].lower() in LABEL_NAMES and respell(encode(table.cells(j)).names, layout.classes):
            return j
    return table.label if table.label in free else None


def _features(table: Table, layout: Layout, at: Positions) -> Dataset:
    measured, ranges = Measurements(table), {one.name: one for one in layout.origin.ranges}

    def values(feature: Feature) -> Array:
        column, trained = at.get(feature.name), ranges.get(feature.name)
        if column is None:
            return np.zeros(table.rows)
        if feature.levels is not None:
            return _levels(table, feature.name, feature.levels, column)
        if trained and (trained.low, trained.high) == (0, 1) and _holds_truth_words(table, column):
            return _levels(table, feature.name, ("0", "1"), column)
        return measured.new(column, feature.name, trained)

    columns = [values(feature) for feature in layout.features]
    return assemble.with_features(table, layout.features, columns, measured, layout.origin)


def _holds_truth_words(table: Table, column: int) -> bool:
    words = np.flatnonzero(np.isinf(table.values(column))).tolist()
    if not words or not np.isin(table.values(column)[np.isfinite(table.values(column))], (0, 1)).all():
        return False
    cells = table.cells(column)
    return all(loose(word) in TRUTH for word in {cells[row] for row in words})


def _levels(table: Table, name: str, levels: tuple[str, ...], column: int) -> Array:
    coded = encode(table.cells(column), {*BLANK}.difference(levels).union(table.style.missing_codes))
    meant, level = respell(coded.names, levels), {n: i for i, n in enumerate(levels)}
    if unseen := [n for n in coded.names if n not in meant and n.lower() not in MISSING_WORDS]:
        found = f"Column {quoted(name)} holds {named(unseen)}"
        table.notes.append(f"{found}, not seen in training and treated as missing.")
    return np.array([*(level[meant[n]] if n in meant else np.nan for n in coded.names), np.nan])[coded.codes]


def _with_label(data: Dataset, table: Table, column: int, layout: Layout) -> Dataset:
    name = table.names[column]
    if layout.numeric_label:
        response = assemble.response(table, column)
        if np.isnan(response).all():
            return data
        data = replace(data, response=response, label_name=name)
    else:
        found = relabelled(assemble.read_labels(table, column), layout.origin.relabel)
        meant = respell(found.names, layout.classes)
        spelled = [meant.get(n, None if n.lower() in MISSING_WORDS else n) for n in found.names]
        names = in_order({n for n in spelled if n is not None})
        if not names:
            return data
        position = {n: code for code, n in enumerate(names)}
        codes = np.array([*(-1 if n is None else position[n] for n in spelled), -1])[found.codes]
        data = replace(data, labels=Coded(names, codes), label_name=name)
    table.decisions["Label"] = name
    return data
