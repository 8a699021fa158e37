"""The columns that a key names: by name, by number, or as a run."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from nvclass.errors import SettingError
from nvclass.io.cells import any_number, loose
from nvclass.io.columns import Table
from nvclass.wording import named, quoted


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


def find_columns(
    table: Table, key: str, names: Sequence[str | None] | None, passing: set[int] | None = None
) -> list[int]:
    """A run passes over the columns in `passing`, which have another role."""
    found: list[int] = []
    for name in filter(None, names or ()):
        if key in ("Features", "Ignore", "Categorical") and _is_run(table, name):
            found += [j for j in _find_run(table, key, name) if j not in (passing or ())]
        else:
            found.append(find_column(table, key, name))
    return list(dict.fromkeys(found))


def _is_run(table: Table, wanted: str) -> bool:
    return ".." in wanted.strip(".") and loose(wanted) not in map(loose, table.names)


def _find_run(table: Table, key: str, wanted: str) -> list[int]:
    """`first..last`. Where columns are named by numbers, as in a spectrum, the ends may fall between two."""
    # A name may itself end in a dot, as `Temp.` does.
    splits = [
        (wanted[: dots.start()].strip(), wanted[dots.start() + 2 :].strip())
        for dots in re.finditer(r"(?=\.\.)", wanted)
    ]
    ends = max(splits, key=lambda pair: sum(end in table.names for end in pair))
    numbers = [number for number in map(any_number, ends) if number is not None]
    axis = {j: number for j, name in enumerate(table.names) if (number := any_number(name)) is not None}
    if len(numbers) == 2 and axis:
        inside = [j for j, number in axis.items() if min(numbers) <= number <= max(numbers)]
        if inside:
            return inside
    first, last = sorted(find_column(table, key, end) for end in ends)
    return list(range(first, last + 1))
