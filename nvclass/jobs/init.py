"""A first settings file for a table."""

import os
from pathlib import Path

from nvclass.data import Dataset
from nvclass.errors import InputError
from nvclass.io.column_options import ColumnOptions
from nvclass.io.dataset import load_patterns
from nvclass.io.options import ReadOptions
from nvclass.keys import keys_of, show
from nvclass.wording import counted, listed

# Method=auto refits several methods for each held-out row; beyond these sizes that takes minutes.
LOO_ROWS, LOO_CELLS = 100, 2_000


def starter_settings(table: Path, settings_file: Path, read: ReadOptions) -> str:
    """Reads the table as a run would, so that a file that cannot run is not written."""
    if str(table) == "-":
        raise InputError("A settings file cannot name standard input.", "Save the table to a file first.")
    data = load_patterns(table, read, ColumnOptions())
    assert data.labels
    classes = data.labels.names
    size = f"{counted(len(data.x), 'row')}, {counted(len(data.features), 'feature')}"
    lines = [
        _comment(f"{table.name}: {size}, classes {listed(classes)}."),
        "# `nvclass keys` explains every key.",
        "",
        "# 2_2 estimates the error on held-out rows. 1_2 trains on all rows, for new vectors.",
        "TYPE=2_2",
        f"PatternFile={_value(_relative(table, settings_file))}",
        *(
            f"{key.name}={_read_value(getattr(read, field))}"
            for field, key in keys_of(read)
            if getattr(read, field) != key.default
        ),
        f"LabelColumn={_column(data, str(data.label_name))}",
        "",
        "# auto weighs several methods. Others: network, lda, qda, logistic, margin, forest.",
        "Method=auto",
        *_validation(data),
        "",
        "# With TYPE=1_2: the vectors to classify, and the file for the model.",
        "# TestVector=new.csv",
        "# ResNetFName=model.npz",
    ]
    return "\n".join(lines) + "\n"


def _validation(data: Dataset) -> list[str]:
    lines = []
    if len(data.x) > LOO_ROWS or data.x.size > LOO_CELLS:
        lines += ["", "# Leave-one-out would be slow on a table of this size.", "Validation=kfold"]
    if data.groups:
        lines += [
            "",
            "# Records of one event are held out together.",
            f"GroupColumn={_column(data, data.group_names[0])}",
        ]
    if "fold" in data.origin.columns:
        lines += [
            "",
            "# To use this table's own folds, put this in place of any Validation.",
            "# GroupColumn=fold",
        ]
    return lines


def _relative(table: Path, settings_file: Path) -> str:
    folder, path = settings_file.parent.resolve(), table.parent.resolve() / table.name
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # On another Windows drive.
        return path.as_posix()


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)


def _value(text: str) -> str:
    plain = all(c.isalnum() or c in "._-/+" for c in text)
    return text if plain else f"'{text}'" if '"' in text else f'"{text}"'


def _read_value(value: object) -> str:
    return f"[{', '.join(map(_value, value))}]" if isinstance(value, tuple) else _value(show(value))


def _column(data: Dataset, name: str) -> str:
    """By name, or by number where a settings file could not spell the name."""
    spellable = data.named and name.isprintable() and '"' not in name and name.lower() != "none"
    return _value(name) if spellable else str(data.origin.columns.index(name) + 1)
