"""Settings that give a table's columns their roles."""

import re
from dataclasses import dataclass

from nvclass.errors import require
from nvclass.keys import COLUMN, COLUMNS, TEXT, Kind, key, list_of


def _sides(renaming: str) -> tuple[str, str]:
    """Spaces mark the arrow where a label holds one itself, as in `>50K > rich`."""
    spaced = re.split(r"\s[-=]?>\s", renaming)
    old, new = (side.strip(" \"'") for side in (spaced if len(spaced) > 1 else re.split("[-=]?>", renaming)))
    require(old and new)
    return old, new


RENAMINGS = list_of(
    Kind("old > new", lambda text: " > ".join(_sides(text))), "a list such as [quarry blast > explosion]"
)
LABELS = list_of(TEXT, "a list of labels, such as [earthquake, explosion]")


# fmt: off
@dataclass(frozen=True)
class ColumnOptions:
    label: str | None = key(
        "LabelColumn", COLUMN, None,
        "The class (or, for regress, the response), or none. By default a column named class, label, "
        "target or type, else the last.")
    relabel: tuple[str, ...] = key("Relabel", RENAMINGS, (), "Renames classes, and so merges them.")
    classes: tuple[str, ...] = key("Classes", LABELS, (), "Keeps only these classes, after Relabel.")
    id: str | None = key("IdColumn", COLUMN, None, "Names the rows in reports; never a feature.")
    group: tuple[str, ...] | None = key(
        "GroupColumn", COLUMNS, None,
        "Each value of the first is held out together, and no training row shares a value of the others "
        "with a held-out row. By default the rows of one sample, subject or event, and copies of a row; "
        "none turns that off.")
    time: str | None = key(
        "TimeColumn", COLUMN, None, "Numbers or dates that order the rows, for Validation=forward.")
    features: tuple[str, ...] | None = key(
        "Features", COLUMNS, None, "Use only these columns. 900..950 is a run of columns.")
    ignore: tuple[str, ...] = key("Ignore", COLUMNS, (), "Leave these columns, or runs of columns, out.")
    categorical: tuple[str, ...] = key(
        "Categorical", COLUMNS, (), "Columns that hold categories, even where they look like numbers.")

    @property
    def renames(self) -> tuple[tuple[str, str], ...]:
        return tuple(map(_sides, self.relabel))
# fmt: on
