"""A table of training patterns as a Dataset."""

from dataclasses import replace

import numpy as np

from nvclass.data import Coded, Conventions, Dataset, Feature, Grouping, Origin
from nvclass.io import assemble, limits
from nvclass.io.cautions import cautions
from nvclass.io.cells import encode, has_fractions, is_number, tidy
from nvclass.io.column_options import ColumnOptions
from nvclass.io.columns import Table
from nvclass.io.options import ReadOptions
from nvclass.io.roles import Roles, assign_roles
from nvclass.io.table import open_table
from nvclass.io.text import FilePath
from nvclass.wording import counted, listed, named, quoted

# These reasons for leaving a column out are no surprise, and need no note.
_EXPECTED = ("Ignore", "identifier", "bookkeeping")


def load_patterns(
    path: FilePath,
    read: ReadOptions,
    columns: ColumnOptions,
    label: str = "class",
    conventions: Conventions = Conventions(),
) -> Dataset:
    """`label` is "class", "response" (a number), or "named" (a class, only if a column is so named)."""
    table = open_table(path, read)
    roles = assign_roles(table, columns, label)
    if not roles.features:
        found = f"The table has only {named(table.names)}, and none is left as a feature."
        raise table.error(found, "Check Separator=, or name the features with Features=.")
    _describe(table, roles)
    data = _with_label(_features(table, roles), table, roles.label, label)
    data = assemble.settle_missing(data, table, read.missing)
    if roles.group is not None and data.groups and (empty := data.groups.codes < 0).any():
        cause = f"The group column {quoted(table.names[roles.group])} is empty here."
        remedy = "Give every row a group, or set GroupColumn=none."
        raise table.error(cause, remedy, data.row_numbers[empty.argmax()] - 1)
    if data.labels and label == "class":
        _check_classes(table, data.labels, str(data.label_name), chosen=columns.label is not None)
    return replace(
        data, source=table.source, notes=(*table.notes, *cautions(data, supervised=label != "named"))
    )


def _features(table: Table, roles: Roles) -> Dataset:
    features, columns = [], []
    for j in roles.features:
        coded = roles.categories.get(j)
        features.append(Feature(table.names[j], coded.names if coded else None))
        columns.append(np.where(coded.codes < 0, np.nan, coded.codes) if coded else table.values(j))
    id_name = None if roles.id is None else table.names[roles.id]
    return Dataset(
        assemble.matrix(columns),
        tuple(features),
        np.arange(1, table.rows + 1),
        ids=None if roles.id is None else table.text(roles.id),
        groupings=()
        if roles.group is None
        else (Grouping(table.names[roles.group], encode(table.cells(roles.group)), "event"),),
        named=table.named,
        origin=Origin(tuple(table.names), id_name, table.style.missing_codes, table.decimal),
    )


def _with_label(data: Dataset, table: Table, column: int | None, kind: str) -> Dataset:
    if column is None:
        return data
    name = table.names[column]
    if kind == "response":
        response = table.numbers(column, "The response must be a number; LabelColumn= names its column.")
        data, known = replace(data, response=response, label_name=name), ~np.isnan(response)
    else:
        labels = assemble.read_labels(table, column)
        data, known = replace(data, labels=labels, label_name=name), labels.codes >= 0
        spellings = {cell.lstrip() for cell in set(table.cells(column)) if tidy(cell)}
        if len(spellings) > len(set(map(tidy, spellings))):
            table.notes.append("Labels that differ only in the spacing around them are read as one class.")
    if known.all():
        return data
    rows = listed(data.row_numbers[~known].tolist())
    if kind == "named":
        table.notes.append(f"Column {quoted(name)} gives no label for row {rows}.")
        return data if known.any() else replace(data, labels=None, label_name=None)
    if not known.any():
        raise table.error(f"The label column {quoted(name)} is empty.", "Name another with LabelColumn=.")
    table.notes.append(f"Left out {counted(int((~known).sum()), 'row')} with no label: row {rows}.")
    return assemble.keep_rows(data, known)


def _check_classes(table: Table, labels: Coded, name: str, chosen: bool) -> None:
    classes, rows = len(labels.names), len(labels.codes)
    if classes < 2:
        cause = f"The label column {quoted(name)} holds only one class, {quoted(labels.names[0])}."
        raise table.error(cause, "At least two are needed. If the class is another column, set LabelColumn=.")
    many = classes > max(5, rows / 2)
    measured = all(map(is_number, labels.names)) and has_fractions(table.style.parse(labels.names))
    if classes > limits.LEVELS or (measured and not chosen and (many or classes > 20)):
        cause = f"The label column {quoted(name)} has {classes:,} different values, too many for classes."
        raise table.error(cause, "Name the class with LabelColumn=, or predict a number with TYPE=regress.")
    if many:
        table.notes.append(
            f"{quoted(name)} has {classes} classes in {rows} rows. Is it the right LabelColumn?"
        )


def _describe(table: Table, roles: Roles) -> None:
    for role, column in (("Label", roles.label), ("Identifier", roles.id), ("Groups", roles.group)):
        if column is not None:
            table.decisions[role] = f"{table.names[column]} (column {column + 1})"
    table.decisions["Features"] = (
        f"{len(roles.features):,}: {listed([table.names[j] for j in roles.features])}"
    )
    if roles.categories:
        levels = [f"{table.names[j]} ({len(coded.names)})" for j, coded in roles.categories.items()]
        table.decisions["Categories"] = listed(levels)
    if roles.left_out:
        reasons = [f"{listed(names)} ({reason})" for reason, names in roles.left_out.items()]
        table.decisions["Not features"] = "; ".join(reasons)
    for reason, names in roles.left_out.items():
        if reason not in _EXPECTED:
            table.notes.append(f"Left out column {named(names)}: {reason}.")
