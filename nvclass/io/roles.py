"""Which column is the label, which names the rows, and which are features, by their names and cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nvclass.data import Coded, Conventions
from nvclass.errors import SettingError
from nvclass.io import column_names
from nvclass.io.cells import BLANK, DATE, encode, has_fractions, is_number
from nvclass.io.column_lookup import find_columns
from nvclass.io.column_options import ColumnOptions
from nvclass.io.columns import Table
from nvclass.io.header import LABEL_NAMES
from nvclass.wording import quoted

IGNORED, IDENTIFIER, BOOKKEEPING, DATES = "Ignore", "identifier", "bookkeeping", "dates or times"
NOT_MEASURED = "not measured"
_WITH_UNIT = re.compile(r"[<>≤≥~$€£(]?\s?[-+−]?[$€£]?(\d[\d.,' ]*)(\D{0,12})")
_CODE = re.compile(r"[^\W\d_].*\d.*|\d+[-/_]?[^\W\d_]+[-/_]?\d.*")
_AS_CATEGORIES = "If the column holds categories, name it in Categorical=; to leave it out, in Ignore=."
RARE_TEXT = "text that seldom repeats"


@dataclass
class Roles:
    label: int | None = None
    id: int | None = None
    time: int | None = None
    groups: list[int] = field(default_factory=list)  # As GroupColumn names them.
    find_groups: bool = True
    chosen: set[int] = field(default_factory=set)  # Features that a key asks for.
    features: list[int] = field(default_factory=list)
    categories: dict[int, Coded] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)  # The reason for each.


def is_identifier_name(table: Table, column: int) -> bool:
    return column in table.unnamed or column_names.is_identifier(table.names[column])


def assign_roles(table: Table, options: ColumnOptions, label: str, conventions: Conventions) -> Roles:
    no_label, no_group = _is_none(table, [options.label]), _is_none(table, options.group or ())
    if no_label and label != "named":
        raise SettingError(
            "LabelColumn", "This job needs a label, but LabelColumn is none.", "Name a column."
        )
    given = {
        "LabelColumn": [] if no_label else find_columns(table, "LabelColumn", [options.label]),
        "IdColumn": find_columns(table, "IdColumn", [options.id]),
        "GroupColumn": [] if no_group else find_columns(table, "GroupColumn", options.group),
        "TimeColumn": find_columns(table, "TimeColumn", [options.time]),
    }
    taken = {j for columns in given.values() for j in columns}
    every = range(len(table.names))
    # A run of features passes over columns with another role, such as one that is named as a label.
    label_like = [] if options.label else [j for j in every if table.names[j].lower() in LABEL_NAMES[:3]]
    given["Features"] = wanted = find_columns(table, "Features", options.features, {*taken, *label_like})
    ignored = set(find_columns(table, "Ignore", options.ignore))
    categorical = set(find_columns(table, "Categorical", options.categorical))
    _refuse_two_roles(table, given)
    single = {key: next(iter(columns), None) for key, columns in given.items()}
    roles = Roles(single["LabelColumn"], single["IdColumn"], single["TimeColumn"], given["GroupColumn"])
    roles.find_groups, roles.chosen = not no_group, {*wanted, *categorical}
    if roles.label is None and not no_label:
        used = {*taken, *wanted, *ignored}
        roles.label = _default_label(table, [j for j in every if j not in used], label)
    identifiers = [j for j in every if is_identifier_name(table, j)]
    things = [j for j in every if column_names.thing(table.names[j]) or table.names[j] in conventions.carried]
    table.as_text.update(
        j for j in (roles.label, *taken, *identifiers, *things, *categorical) if j is not None
    )
    if column_names.is_serial(table.names[0]):
        table.as_text.add(0)
    others = [j for j in every if j != roles.label and j not in taken]
    by_convention = conventions.left_out(table.names)
    for j in wanted or others:
        reason = IGNORED if j in ignored else None if j in roles.chosen else by_convention.get(table.names[j])
        reason = reason or _consider(table, roles, j, bool(wanted), j in categorical)
        if reason == "empty" and conventions.optional(table.names[j]):
            reason = NOT_MEASURED
        if reason is None:
            roles.features.append(j)
        elif reason == IDENTIFIER and roles.id is None:
            roles.id = j
        else:
            roles.left_out[j] = reason
    if roles.id is None and wanted:  # Choosing features must not cost the rows their names.
        roles.id = next((j for j in identifiers if j in others and j not in {*wanted, *ignored}), None)
    return roles


def _is_none(table: Table, names: Sequence[str | None]) -> bool:
    return [(name or "").lower() for name in names] == ["none"] and names[0] not in table.names


def _refuse_two_roles(table: Table, given: dict[str, list[int]]) -> None:
    """One column may name the rows, group them and order them."""
    seen: dict[int, str] = {}
    for key, columns in given.items():
        for j in columns:
            if j in seen and (seen[j] == "LabelColumn" or key == "Features"):
                cause = f"Column {quoted(table.names[j])} is named by both {seen[j]} and {key}."
                raise SettingError(key, cause, "Give it one role.")
            seen[j] = key


def _default_label(table: Table, free: list[int], kind: str) -> int | None:
    if table.label in free and (kind != "named" or table.names[table.label] in LABEL_NAMES):
        return table.label
    for name in LABEL_NAMES:
        for j in free:
            if table.names[j].lower() == name and (kind != "response" or not np.isinf(table.values(j)).all()):
                return j
    if kind == "named":
        return None
    for j in reversed(free):
        name = table.names[j]
        margin = j in table.unnamed and 2 * table.text(j).count("") > table.rows  # Jottings beside the table.
        aside = column_names.meaning(name) in ("bookkeeping", "remarks")
        if not (margin or aside or column_names.is_identifier(name)):
            return j
    raise SettingError(
        "LabelColumn", f"No column of {table.file} is left for the label.", "Set LabelColumn=."
    )


def _consider(table: Table, roles: Roles, j: int, chosen: bool, categorical: bool) -> str | None:
    """Why the column is no feature, or None if it is one. A column of categories is added to `roles`."""
    name, by_default = table.names[j], not chosen and not categorical
    meaning = column_names.meaning(name) if by_default else None
    if meaning == "bookkeeping":
        return BOOKKEEPING
    if by_default and is_identifier_name(table, j):
        if has_fractions(table.style.parse(table.cells(j)[:200])):
            return "no name, or that of an identifier; Features= would include it"
        return IDENTIFIER if 2 * sum(map(bool, table.cells(j))) > table.rows else "mostly empty"
    if (by_default and j in table.dates) or (meaning == "date" and j not in table.categorical):
        return DATES
    declared = categorical or j in table.categorical
    if not declared and j not in table.strings:
        values = table.values(j)
        numbers = np.count_nonzero(np.isfinite(values))
        words = 0 if numbers == len(values) else np.count_nonzero(np.isinf(values))
        if not numbers and not words:
            return "empty"
        if words and meaning == "remarks":
            return "remarks"
        if by_default and words and numbers and _holds_codes(table, j):
            return IDENTIFIER
        if numbers >= words:
            if words:
                table.numbers(j, _AS_CATEGORIES)
            whole = (
                by_default
                and not values[0] % 1
                and column_names.is_serial(name)
                and not has_fractions(values)
            )
            return IDENTIFIER if whole and len(np.unique(values)) == table.rows else None
    coded = encode(table.cells(j), (*BLANK, *table.style.missing_codes))
    if not coded.names:
        return "empty"
    if not declared and (reason := _judge_text(table, j, coded, chosen)):
        return reason
    roles.categories[j] = coded
    return None


def _holds_codes(table: Table, j: int) -> bool:
    """Tickets such as 45543 and PC 9493. Measurements with a few mistyped cells must stay an error."""
    values, cells = table.values(j), encode(table.cells(j)).names
    if column_names.thing(table.names[j]):
        return len(cells) >= 5
    words = [cell for cell in cells if not is_number(cell) and not table.style.is_missing(cell)]
    codes = sum(bool(_CODE.fullmatch(word)) for word in words)
    return not has_fractions(values) and len(cells) >= 8 and codes >= max(3, len(words) / 2, len(cells) / 10)


def _judge_text(table: Table, j: int, coded: Coded, chosen: bool) -> str | None:
    """Text may be categories, but also names, dates, or measurements that did not parse."""
    sampled, filled = coded.names[:: len(coded.names) // 500 + 1], np.count_nonzero(coded.codes >= 0)
    some = [name for name in sampled if not table.style.is_missing(name)]
    if all(DATE.fullmatch(level) for level in some):
        if not chosen:
            return DATES
        table.numbers(j, _AS_CATEGORIES)
    if j not in table.strings and _have_units(some):
        table.numbers(j, f"Units belong in the header. {_AS_CATEGORIES}")
    if not chosen and len(coded.names) == table.rows > 1:
        return IDENTIFIER
    if not chosen and len(coded.names) > max(20, filled / 2):
        return RARE_TEXT
    if j not in table.strings and np.isfinite(table.values(j)).any():
        table.numbers(j, _AS_CATEGORIES)
    return None


def _have_units(cells: list[str]) -> bool:
    with_unit = [match for match in map(_WITH_UNIT.fullmatch, cells) if match]
    if any(map(is_number, cells)):
        return 2 * len(with_unit) > len(cells)
    one_unit = len({match[2].strip() for match in with_unit}) == 1 < len(cells)
    return len(with_unit) == len(cells) and (one_unit or any(re.search(r"\d[.,]\d", m[1]) for m in with_unit))
