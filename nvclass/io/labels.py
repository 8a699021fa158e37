"""A table's classes or response, and the rows that have none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nvclass.data import Coded, Dataset
from nvclass.errors import SettingError
from nvclass.io import assemble, limits
from nvclass.io.cells import has_fractions, in_order, is_number, loose, tidy
from nvclass.io.column_options import ColumnOptions
from nvclass.io.columns import Table
from nvclass.wording import listed, named, quoted


def with_label(data: Dataset, table: Table, column: int, kind: str, options: ColumnOptions) -> Dataset:
    name = table.names[column]
    if kind == "response":
        for key, value in (("Relabel", options.relabel), ("Classes", options.classes)):
            if value:
                raise SettingError(
                    key, f"{key} is for classes, but {quoted(name)} is a response.", "Remove it."
                )
        response = assemble.response(
            table, column, "The response must be a number; LabelColumn= names its column."
        )
        data, known = replace(data, response=response, label_name=name), ~np.isnan(response)
    else:
        labels = _read_classes(table, column, options.renames)
        data, known = replace(data, labels=labels, label_name=name), labels.codes >= 0
    if not known.all() and kind == "named":
        lines = listed(table.load()[~known].tolist())
        table.notes.append(f"Column {quoted(name)} gives no label on line {lines}.")
        data = data if known.any() else replace(data, labels=None, label_name=None)
    elif not known.any():
        raise table.error(f"The label column {quoted(name)} is empty.", "Name another with LabelColumn=.")
    elif not known.all():
        data = assemble.keep_rows(data, known, "no label")
    if data.labels and options.classes:
        wanted = [code for one in options.classes for code in _find_class(data.labels, one)]
        data = assemble.keep_rows(data, np.isin(data.labels.codes, wanted), "not in Classes")
    return data


def relabelled(labels: Coded, renames: Sequence[tuple[str, str]]) -> Coded:
    """Each label is renamed once, so that two may swap names. Case and spacing count only as tie-breakers."""
    exact, alike = dict(renames), {loose(old): new for old, new in renames}
    spelled = [exact.get(name, alike.get(loose(name), name)) for name in labels.names]
    names = in_order(set(spelled))
    position = {name: code for code, name in enumerate(names)}
    return Coded(names, np.array([*map(position.get, spelled), -1], np.intp)[labels.codes])


def check_classes(table: Table, labels: Coded, name: str, options: ColumnOptions) -> None:
    classes, rows = len(labels.names), len(labels.codes)
    if classes < 2:
        cause = f"The label column {quoted(name)} holds only one class, {quoted(labels.names[0])}."
        remedy = "If the class is another column, set LabelColumn=."
        if options.relabel or options.classes:
            remedy = "Change Relabel or Classes to leave more."
        raise table.error(cause, f"At least two are needed. {remedy}")
    many = classes > max(5, rows / 2)
    measured = all(map(is_number, labels.names)) and has_fractions(table.style.parse(labels.names))
    if classes > limits.LEVELS or (measured and options.label is None and (many or classes > 20)):
        cause = f"The label column {quoted(name)} has {classes:,} different values, too many for classes."
        raise table.error(cause, "Name the class with LabelColumn=, or predict a number with TYPE=regress.")
    if many:
        table.notes.append(
            f"{quoted(name)} has {classes} classes in {rows} rows. Is it the right LabelColumn?"
        )


def _read_classes(table: Table, column: int, renames: Sequence[tuple[str, str]]) -> Coded:
    labels = assemble.read_labels(table, column)
    spellings = {cell.lstrip() for cell in set(table.cells(column)) if tidy(cell)}
    if len(spellings) > len(set(map(tidy, spellings))):
        table.notes.append("Labels that differ only in the spacing around them are read as one class.")
    if not renames:
        return labels
    # One settings file may serve several catalogues, so a name that this one lacks is no error.
    present = set(map(loose, labels.names))
    if absent := [old for old, _ in renames if loose(old) not in present]:
        table.notes.append(
            f"Relabel names {named(absent)}, which no row has. The labels are {named(labels.names)}."
        )
    table.decisions["Renamed"] = listed([f"{old} > {new}" for old, new in renames])
    return relabelled(labels, renames)


def _find_class(labels: Coded, wanted: str) -> list[int]:
    if codes := [code for code, name in enumerate(labels.names) if loose(name) == loose(wanted)]:
        return [labels.names.index(wanted)] if wanted in labels.names else codes
    cause = f"Classes names {quoted(wanted)}, but no row has that label."
    raise SettingError("Classes", cause, f"The labels are {named(labels.names)}.")
