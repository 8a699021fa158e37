"""A training table as a Dataset."""

from dataclasses import replace

import numpy as np

from nvclass.data import Conventions, Dataset
from nvclass.io import assemble, limits
from nvclass.io.cautions import cautions
from nvclass.io.column_options import ColumnOptions
from nvclass.io.columns import Table
from nvclass.io.copies import find_copies, first_occurrences
from nvclass.io.giveaways import find_giveaways
from nvclass.io.group_columns import GroupColumn, find_group_columns, named_by_user, unheeded
from nvclass.io.groups import groupings
from nvclass.io.identifiers import counters
from nvclass.io.labels import check_classes, with_label
from nvclass.io.options import ReadOptions
from nvclass.io.roles import BOOKKEEPING, IDENTIFIER, IGNORED, NOT_MEASURED, RARE_TEXT, Roles, assign_roles
from nvclass.io.table import TableSource, open_table
from nvclass.io.times import read_times
from nvclass.wording import listed, named, quoted

COUNTER = "numbers the rows; Features= would include it"
GROUPS = "names the samples; Features= would include it"


def load_patterns(
    source: TableSource,
    read: ReadOptions,
    columns: ColumnOptions,
    label: str = "class",
    conventions: Conventions = Conventions(),
) -> Dataset:
    """`label` is "class", "response" (a number), or "named" (a class, only if a column is so named)."""
    return dataset_of(open_table(source, read), columns, label, conventions, read.missing)[0]


def dataset_of(
    table: Table, columns: ColumnOptions, label: str, conventions: Conventions, missing: str
) -> tuple[Dataset, Roles]:
    supervised = label != "named"
    roles = assign_roles(table, columns, label, conventions)
    _check_features(table, roles)
    data = assemble.dataset(table, roles.features, roles.categories)
    if roles.label is not None:
        data = with_label(data, table, roles.label, label, columns)
    if data.labels and supervised:
        check_classes(table, data.labels, str(data.label_name), columns)
    chosen = [named_by_user(table, data, j) for j in roles.groups]
    found = _find_groups(table, data, roles, chosen, conventions)
    data = _without(data, table, roles, {one.column: GROUPS for one in found if not one.measured})
    if label != "response":  # In a regression, a column that counts may be the design.
        data = _without(data, table, roles, dict.fromkeys(_counters(data, roles, [*chosen, *found]), COUNTER))
    _check_features(table, roles, levels=True)
    if roles.id is None:
        names = [one.column for one in chosen if one.unit] + [one.column for one in found if not one.measured]
        roles.id = next(iter(names + [j for j, reason in roles.left_out.items() if reason == COUNTER]), None)
    _describe(table, roles)
    data = assemble.settle_missing(data, table, missing)
    if roles.find_groups:
        data = replace(data, groupings=groupings(table, data, chosen, found, copies=True))
    data = _with_other_columns(data, table, roles, conventions)
    _describe_groups(table, data, roles, detected=roles.find_groups and not chosen)
    if supervised:
        data = replace(data, giveaways=find_giveaways(data))
    table.notes.extend(cautions(data, supervised))
    stems = [
        table.names[one.column] for one in (*chosen, *found) if one.by_stem
    ]  # New rows must show these anew.
    groups = {one.name: one.unit for one in data.groupings if one.name and one.name not in stems}
    origin = replace(data.origin, groups=tuple(groups.items()), relabel=columns.renames)
    return assemble.finish(replace(data, origin=origin, chosen_classes=bool(columns.classes)), table), roles


def _check_features(table: Table, roles: Roles, levels: bool = False) -> None:
    if not roles.features:
        found = f"The table has only {named(table.names)}, and none is left as a feature."
        raise table.error(found, "Check Separator=, or name the features with Features=.")
    for j in roles.features if levels else ():
        if j in roles.categories and (count := len(roles.categories[j].names)) > limits.LEVELS:
            cause = (
                f"Column {quoted(table.names[j])} has {count:,} categories; the limit is {limits.LEVELS:,}."
            )
            raise table.error(cause, "Leave it out with Ignore=, or name it in GroupColumn=.")


def _find_groups(
    table: Table, data: Dataset, roles: Roles, chosen: list[GroupColumn], conventions: Conventions
) -> list[GroupColumn]:
    """Also under GroupColumn=none, since a column that names the samples is never a feature."""
    if any(one.unit for one in chosen):
        return []
    taken, known = {roles.label, *roles.groups}, conventions.left_out(table.names)
    candidates = [j for j, name in enumerate(table.names) if j not in taken and name not in known]
    return find_group_columns(table, data, candidates)


def _counters(data: Dataset, roles: Roles, groups: list[GroupColumn]) -> list[int]:
    """A table's only feature is kept, since that can only be what the user means."""
    labels = data.labels.codes if data.labels else None
    found = set(counters(data.x, labels))
    # A column may also number the samples, or the rows as they were before some were copied.
    samples = next((one.codes(data) for one in groups if one.unit), None)
    if (codes := first_occurrences(data) if samples is None else samples) is not None:
        rows = np.sort(np.unique(codes, return_index=True)[1])
        more = counters(data.x[rows], None if labels is None else labels[rows])
        if more and (samples is not None or find_copies(data) is not None):
            found.update(more)
    numeric = [roles.features[i] for i in sorted(found) if not data.features[i].levels]
    return numeric if len(numeric) < len(data.features) else []


def _without(data: Dataset, table: Table, roles: Roles, reasons: dict[int, str]) -> Dataset:
    """Leave out features whose values show another role, unless a key asks for them."""
    roles.left_out |= {j: reason for j, reason in reasons.items() if roles.left_out.get(j) == RARE_TEXT}
    gone = {j: reason for j, reason in reasons.items() if j in roles.features and j not in roles.chosen}
    if not gone:
        return data
    keep = [i for i, j in enumerate(roles.features) if j not in gone]
    roles.features = [roles.features[i] for i in keep]
    roles.left_out |= gone
    names = {table.names[j] for j in gone}
    return replace(
        data,
        x=data.x.T[keep].T,
        features=tuple(data.features[i] for i in keep),
        below_limit=None if data.below_limit is None else data.below_limit[:, keep],
        origin=replace(data.origin, ranges=tuple(one for one in data.origin.ranges if one.name not in names)),
    )


def _with_other_columns(data: Dataset, table: Table, roles: Roles, conventions: Conventions) -> Dataset:
    rows = data.row_numbers - 1

    def text(column: int) -> list[str]:
        cells = table.text(column)
        return cells if len(rows) == len(cells) else [cells[row] for row in rows.tolist()]

    return replace(
        data,
        ids=None if roles.id is None else text(roles.id),
        times=None if roles.time is None else read_times(table, roles.time, rows),
        carried={name: text(table.names.index(name)) for name in conventions.carried if name in table.names},
        origin=replace(data.origin, id_name=None if roles.id is None else table.names[roles.id]),
    )


def _describe_groups(table: Table, data: Dataset, roles: Roles, detected: bool) -> None:
    if data.groupings:
        names = listed(list(dict.fromkeys(one.name or "copies of a row" for one in data.groupings)))
        table.decisions["Groups"] = f"{names}. GroupColumn=none would part them" if detected else names
    if detected:
        spare = [j for j, reason in roles.left_out.items() if reason == IDENTIFIER]
        table.notes.extend(unheeded(table, data, [j for j in (roles.id, *spare) if j is not None]))


def _describe(table: Table, roles: Roles) -> None:
    for role, column in (("Label", roles.label), ("Identifier", roles.id), ("Time", roles.time)):
        if column is not None:
            table.decisions[role] = f"{table.names[column]} (column {column + 1})"
    features = [table.names[j] for j in roles.features]
    table.decisions["Features"] = f"{len(features):,}: {listed(features)}"
    if levels := [
        f"{table.names[j]} ({len(c.names)})" for j, c in roles.categories.items() if j in roles.features
    ]:
        table.decisions["Categories"] = listed(levels)
    by_reason: dict[str, list[str]] = {}
    for j, reason in roles.left_out.items():
        by_reason.setdefault(reason, []).append(table.names[j])
    if by_reason:
        table.decisions["Not features"] = "; ".join(
            f"{listed(n)} ({reason})" for reason, n in by_reason.items()
        )
    for reason, names in by_reason.items():
        if reason not in (IGNORED, IDENTIFIER, BOOKKEEPING, NOT_MEASURED):  # These are no surprise.
            table.notes.append(f"Left out column {named(names)}: {reason}.")
