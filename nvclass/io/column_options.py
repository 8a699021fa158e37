"""Settings that give a table's columns their roles."""

from dataclasses import dataclass

from nvclass.keys import COLUMN, COLUMNS, key


# fmt: off
@dataclass(frozen=True)
class ColumnOptions:
    label: str | None = key(
        "LabelColumn", COLUMN, None,
        "The class (or, for regress, the response), or none. By default a column named class, label, "
        "target or type, else the last.")
    id: str | None = key("IdColumn", COLUMN, None, "Names the rows in reports; never a feature.")
    group: str | None = key(
        "GroupColumn", COLUMN, None,
        "Rows that share a value are held out together. By default event_id, if its values repeat; "
        "none turns that off.")
    time: str | None = key("TimeColumn", COLUMN, None, "Orders the rows for Validation=forward.")
    features: tuple[str, ...] | None = key("Features", COLUMNS, None, "Use only these columns.")
    ignore: tuple[str, ...] = key("Ignore", COLUMNS, (), "Leave these columns out.")
    categorical: tuple[str, ...] = key(
        "Categorical", COLUMNS, (), "Columns that hold categories, even where they look like numbers.")
# fmt: on
