"""Which column is the label, which names the rows, and which are features."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np

from nvclass.data import Coded
from nvclass.errors import SettingError
from nvclass.io import limits
from nvclass.io.cells import BLANK, DATE, encode, has_fractions, is_number, loose
from nvclass.io.column_options import ColumnOptions
from nvclass.io.columns import Table
from nvclass.io.header import LABEL_NAMES
from nvclass.wording import named, quoted

_ID = re.compile(
    r"(?i:id|uid|uuid|identifier|evid|#|№|unnamed: \d+|\.\.\.1|rownames?|id[_ .].+|.+[_ .-]id)|.*[a-z]I[dD]"
)
# These name the rows only if no value repeats: `index` or `NO` may be a measurement.
_MAYBE_ID = re.compile(r"(?i)(.+[_ .])?(no|nr)\.?|index|idx|row|name|sample|case|record|event|obs|номер")
_EVENT = re.compile(r"(?i)event[_ .-]?id|evid")
_BOOKKEEPING = re.compile(r"(?i)file|station|distance_km|snr.*|fold")
_REMARKS = re.compile(r"(?i)(remark|comment|note|description)s?|примечани[ея]|bemerkung(en)?")
_DATES = re.compile(r"(?i)date|datetime|timestamp|datum|дата")  # A spreadsheet may store them as numbers.
_WITH_UNIT = re.compile(r"[<>≤≥~$€£(]?\s?[-+−]?[$€£]?(\d[\d.,' ]*)(\D{0,12})")
_AS_CATEGORIES = "If the column holds categories, name it in Categorical=; to leave it out, in Ignore=."


@dataclass
class Roles:
    label: int | None = None
    id: int | None = None
    group: int | None = None
    features: list[int] = field(default_factory=list)
    categories: dict[int, Coded] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # The names for each reason.


def find_column(table: Table, key: str, wanted: str) -> int:
    """By exact name first, since names may differ only in case; then by number, then loosely."""
    if wanted in table.names:
        return table.names.index(wanted)
    if re.fullmatch(r"[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(table.names):
        return int(wanted) - 1
    alike = [j for j, name in enumerate(table.names) if loose(name) == loose(wanted)]
    if len(alike) == 1:
        return alike[0]
    close = [table.names[j] for j in alike] or get_close_matches(wanted, table.names, 1)
    remedy = f"Did you mean {' or '.join(map(quoted, close))}?" if close else f"It has {named(table.names)}."
    raise SettingError(key, f"{key} names {quoted(wanted)}, but {table.file} has no such column.", remedy)


def is_identifier_name(table: Table, column: int) -> bool:
    return column in table.unnamed or bool(_ID.fullmatch(table.names[column]))


def assign_roles(table: Table, options: ColumnOptions, label: str) -> Roles:
    def find(key: str, names: tuple[str | None, ...] | None) -> list[int]:
        return list(dict.fromkeys(find_column(table, key, name) for name in names or () if name is not None))

    no_label = _is_none(table, options.label)
    no_group = _is_none(table, options.group)
    given = {
        "LabelColumn": [] if no_label else find("LabelColumn", (options.label,)),
        "IdColumn": find("IdColumn", (options.id,)),
        "GroupColumn": [] if no_group else find("GroupColumn", (options.group,)),
        "Features": find("Features", options.features),
    }
    ignored, categorical = find("Ignore", options.ignore), find("Categorical", options.categorical)
    _refuse_two_roles(table, given)
    single = {key: next(iter(columns), None) for key, columns in given.items()}
    roles = Roles(single["LabelColumn"], single["IdColumn"], single["GroupColumn"])
    if no_label and label != "named":
        raise SettingError(
            "LabelColumn", "This job needs a label, but LabelColumn is none.", "Name a column."
        )
    taken = {roles.id, roles.group, *given["Features"], *ignored}
    if roles.label is None and not no_label:
        roles.label = _default_label(table, [j for j in range(len(table.names)) if j not in taken], label)
    identifiers = [j for j in range(len(table.names)) if is_identifier_name(table, j)]
    table.as_text.update(
        j for j in (roles.label, roles.id, roles.group, *identifiers, *categorical) if j is not None
    )
    if _MAYBE_ID.fullmatch(table.names[0]):
        table.as_text.add(0)
    others = [j for j in range(len(table.names)) if j not in (roles.label, roles.id, roles.group)]
    for j in given["Features"] or others:
        if j in ignored:
            reason: str | None = "Ignore"
        else:
            reason = _consider(table, roles, j, bool(given["Features"]), j in categorical)
        if reason is None:
            roles.features.append(j)
        elif reason == "identifier" and roles.id is None:
            roles.id = j
        else:
            roles.left_out.setdefault(reason, []).append(table.names[j])
    if roles.id is None and given["Features"]:  # Choosing features must not cost the rows their names.
        roles.id = next((j for j in identifiers if j in others and j not in taken), None)
    if options.group is None and label != "named":
        # Ignore keeps a column out of the features. It does not make an event's records independent.
        heeded = [j for j in identifiers if j not in ignored or _EVENT.fullmatch(table.names[j])]
        roles.group = _repeated_events(table, roles, heeded)
    return roles


def _is_none(table: Table, name: str | None) -> bool:
    return (name or "").lower() == "none" and name not in table.names


def _repeated_events(table: Table, roles: Roles, identifiers: list[int]) -> int | None:
    """Records of one event on both sides of a fold would leak. Other identifiers may mean anything."""
    for j in identifiers:
        if j == roles.label or j in roles.features:
            continue
        name, coded = table.names[j], encode(table.cells(j))
        if not 2 < len(coded.names) < np.count_nonzero(coded.codes >= 0):
            continue
        if _EVENT.fullmatch(name):
            table.notes.append(
                f"Rows that share their {name} are held out together. GroupColumn=none would part them."
            )
            return j
        table.notes.append(
            f"Values of {quoted(name)} repeat. If such rows are not independent, name it in GroupColumn=."
        )
    return None


def _refuse_two_roles(table: Table, given: dict[str, list[int]]) -> None:
    seen: dict[int, str] = {}
    for key, columns in given.items():
        for j in columns:
            if j in seen and (seen[j], key) != ("IdColumn", "GroupColumn"):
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
        if not (margin or _ID.fullmatch(name) or name.lower() == "fold" or _REMARKS.fullmatch(name)):
            return j
    raise SettingError(
        "LabelColumn", f"No column of {table.file} is left for the label.", "Set LabelColumn=."
    )


def _consider(table: Table, roles: Roles, j: int, chosen: bool, categorical: bool) -> str | None:
    """Why the column is no feature, or None if it is one. A column of categories is added to `roles`."""
    name, by_default = table.names[j], not chosen and not categorical
    if by_default and _BOOKKEEPING.fullmatch(name):
        return "bookkeeping"
    if by_default and is_identifier_name(table, j):
        if has_fractions(table.style.parse(table.cells(j)[:200])):
            return "no name, or that of an identifier; Features= would include it"
        return "identifier" if 2 * sum(map(bool, table.cells(j))) > table.rows else "mostly empty"
    if by_default and _DATES.fullmatch(name) and j not in table.categorical:
        return "dates or times"
    declared = categorical or j in table.categorical
    if not declared:
        values = table.values(j)
        numbers, words = np.count_nonzero(np.isfinite(values)), np.count_nonzero(np.isinf(values))
        if not numbers and not words:
            return "empty"
        if by_default and words and _REMARKS.fullmatch(name):
            return "remarks"
        if numbers >= words:
            table.numbers(j, _AS_CATEGORIES)
            whole = by_default and _MAYBE_ID.fullmatch(name) and not has_fractions(values)
            return "identifier" if whole and len(np.unique(values)) == table.rows else None
    coded = encode(table.cells(j), (*BLANK, *table.style.missing_codes))
    if not coded.names:
        return "empty"
    if not declared and (reason := _judge_text(table, j, coded, chosen)):
        return reason
    if len(coded.names) > limits.LEVELS:
        cause = f"Column {quoted(name)} has {len(coded.names):,} categories; the limit is {limits.LEVELS:,}."
        raise table.error(cause, "Leave it out with Ignore=, or name it in GroupColumn=.")
    roles.categories[j] = coded
    return None


def _judge_text(table: Table, j: int, coded: Coded, chosen: bool) -> str | None:
    """Text may be categories, but also names, dates, or measurements that did not parse."""
    levels = [name for name in coded.names if not table.style.is_missing(name)]
    filled, some = np.count_nonzero(coded.codes >= 0), levels[:: len(levels) // 500 + 1]
    if all(DATE.fullmatch(level) for level in some):
        if not chosen:
            return "dates or times"
        table.numbers(j, _AS_CATEGORIES)
    with_unit = [match for match in map(_WITH_UNIT.fullmatch, some) if match]
    units = {match[2].strip() for match in with_unit}
    measured = any(re.search(r"\d[.,]\d", match[1]) for match in with_unit) or len(units) == 1 < len(some)
    if (any(map(is_number, some)) and 2 * len(with_unit) > len(some)) or (
        len(with_unit) == len(some) and measured
    ):
        table.numbers(j, f"Units belong in the header. {_AS_CATEGORIES}")
    if not chosen and len(coded.names) == table.rows > 1:
        return "identifier"
    if not chosen and len(levels) > max(20, filled / 2):
        return "text that seldom repeats"
    if np.isfinite(table.values(j)).any():
        table.numbers(j, _AS_CATEGORIES)
    return None
