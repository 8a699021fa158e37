"""A first settings file for a table."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nvclass.data import Dataset
from nvclass.errors import InputError, InputErrors
from nvclass.io.column_lookup import find_columns
from nvclass.io.column_options import ColumnOptions
from nvclass.io.columns import Table
from nvclass.io.dataset import dataset_of
from nvclass.io.label_guess import Candidate, describe_label, is_certain, label_candidates
from nvclass.io.options import ReadOptions
from nvclass.io.roles import BOOKKEEPING, IGNORED, Roles
from nvclass.io.table import open_table, sheet_names
from nvclass.jobs.runner import check_job
from nvclass.jobs.starter import Starter, spelled
from nvclass.methods import METHODS, load_method
from nvclass.seismic.columns import CONVENTIONS
from nvclass.settings.parse import Parsed
from nvclass.wording import counted, listed, quoted

# Method=auto refits several methods for each held-out row or group. Beyond these sizes that takes minutes.
LOO_FOLDS, LOO_CELLS = 300, 60_000
MOST_LISTED = 6
JOBS = {
    "2_2": "2_2 estimates the error on held-out rows. 1_2 only trains, and cluster needs no label.",
    "regress": "The label is a number, so this is a regression. If the numbers are classes, set TYPE=2_2.",
}


@dataclass(frozen=True)
class Draft:
    text: str
    remarks: list[str]  # What the user should know before running it.


def starter_settings(table: Path, settings_file: Path, given: Parsed) -> Draft:
    """The settings are checked as a run would check them, so that a file that cannot run is not written."""
    if str(table) == "-":
        raise InputError("A settings file cannot name standard input.", "Save the table to a file first.")
    if not os.path.exists(table):
        raise InputError("There is no such file.", "Check its name.", table)
    try:
        starter = Starter(table, settings_file, given)
        remarks = [] if starter.job in ("1_1", "features") else _for_table(starter)
        _outputs(starter)
        check_job(starter.settings())
    except InputError as error:
        if "=" not in str(error):
            raise
        hint = InputError("No file was written.", "Give init a key as --set Key=Value.")
        raise InputErrors([error, hint]) from None
    return Draft(starter.text(), remarks)


def _for_table(starter: Starter) -> list[str]:
    _choose_sheet(starter)
    read = starter.settings().options(ReadOptions)
    remarks = _choose_label(starter, open_table(starter.table, read))
    kind = {"regress": "response", "cluster": "named", "screen": "named"}.get(starter.job, "class")
    table, columns = open_table(starter.table, read), starter.settings().options(ColumnOptions)
    data, roles = dataset_of(table, columns, kind, CONVENTIONS, read.missing)
    size = f"{starter.table.name}: {counted(len(data.x), 'row')}, {counted(len(data.features), 'feature')}"
    classes = f", classes {listed([quoted(name) for name in data.labels.names])}" if data.labels else ""
    starter.heading = f"{size}{classes}."
    starter.comment(*_left_out(table, data, roles))
    if kind != "named":
        _choose_method(starter)
    elif starter.job == "cluster" and any(feature.levels for feature in data.features):
        starter.set("Method", "twostep", "This method takes categories as well as numbers.")
    if starter.job in ("2_2", "regress"):
        _choose_validation(starter, data)
    return [starter.heading, *remarks]


def _choose_sheet(starter: Starter) -> None:
    """The one with the most numbers."""
    sheets = sheet_names(starter.table)
    if len(sheets) < 2 or starter.has("Sheet"):
        return
    read, numbers = starter.settings().options(ReadOptions), dict.fromkeys(sheets, 0)
    for sheet in sheets:
        with suppress(InputError):
            table = open_table(starter.table, replace(read, sheet=sheet))
            numbers[sheet] = sum(int(np.isfinite(table.values(j)).sum()) for j in range(len(table.names)))
    best = max(sheets, key=numbers.__getitem__)
    others = listed([quoted(sheet) for sheet in sheets if sheet != best])
    starter.set("Sheet", spelled(best), f"This sheet holds the most numbers. Others: {others}.")


def _choose_label(starter: Starter, table: Table) -> list[str]:
    """Sets LabelColumn and TYPE, where the user has not."""
    columns, job = starter.settings().options(ColumnOptions), starter.job if starter.has("TYPE") else None
    if job in ("cluster", "screen"):
        return []
    if (columns.label or "").lower() == "none" and columns.label not in table.names:
        starter.set_job("cluster", "With no label, nvclass looks for groups of similar rows.")
        return []
    wants_classes = job not in (None, "regress") or columns.relabel or columns.classes
    remarks = []
    if columns.label:
        label = describe_label(table, find_columns(table, "LabelColumn", [columns.label])[0])
    else:
        label, *others = _candidates(table, columns, job == "regress", bool(wants_classes))
        sure = is_certain(table, label.column)
        guess = f"The label is a guess: {_described(table, label)}. Change LabelColumn if that is wrong."
        remarks = [] if sure else [guess]
        starter.set("LabelColumn", _column(table, label.column), *remarks)
        for other in [] if sure else others[:MOST_LISTED]:
            needs = "" if other.is_class == label.is_class else f", with TYPE={_job_for(other)}"
            starter.suggest("LabelColumn", _column(table, other.column), _kind(other) + needs)
    if job is None:
        job = "2_2" if wants_classes else _job_for(label)
        starter.set_job(job, JOBS[job])
    return remarks


def _candidates(table: Table, columns: ColumnOptions, number: bool, classes: bool) -> list[Candidate]:
    groups = [name for name in columns.group or () if name.lower() != "none"]
    keys: dict[str, Sequence[str | None] | None] = {"IdColumn": [columns.id], "TimeColumn": [columns.time]}
    keys |= {"GroupColumn": groups, "Features": columns.features, "Ignore": columns.ignore}
    taken = {j for key, names in keys.items() for j in find_columns(table, key, names)}
    known = CONVENTIONS.left_out(table.names)
    taken |= {j for j, name in enumerate(table.names) if known.get(name) == BOOKKEEPING}
    found = label_candidates(table, taken)
    if number:
        numeric = [replace(one, is_class=False) for one in found if not one.is_text]
        last = max((one.column for one in numeric), default=0)
        found = sorted(numeric, key=lambda one: (not is_certain(table, one.column), one.column != last))
    elif classes:
        found = [one for one in found if one.is_class]
    if not found:
        cause = f"No column looks like {'a number to predict' if number else 'a label'}."
        raise table.error(cause, "Name one with LabelColumn=, or look for groups with TYPE=cluster.")
    return found


def _job_for(label: Candidate) -> str:
    return "2_2" if label.is_class else "regress"


def _described(table: Table, label: Candidate) -> str:
    name = quoted(table.names[label.column]) if table.named else f"column {label.column + 1}"
    return f"{name}, {_kind(label)}"


def _kind(label: Candidate) -> str:
    return counted(label.values, "class", "classes") if label.is_class else "a number"


def _column(table: Table, column: int) -> str:
    """By name, or by number where a settings file could not spell the name."""
    name = table.names[column]
    spellable = table.named and name.isprintable() and '"' not in name and name.lower() != "none"
    return spelled(name) if spellable else str(column + 1)


def _left_out(table: Table, data: Dataset, roles: Roles) -> Iterator[str]:
    reasons: dict[str, list[str]] = {}
    naming = {} if roles.id is None else {roles.id: "names the rows"}
    for j, reason in (naming | roles.left_out).items():
        reasons.setdefault("set in Ignore" if reason == IGNORED else reason, []).append(
            quoted(table.names[j])
        )
    for reason, names in reasons.items():
        yield f"Not a feature: {listed(names, 20)} ({reason})."
    lines: dict[str, list[int]] = {}
    for skipped in data.skipped:
        lines.setdefault(skipped.reason, []).append(skipped.line)
    for reason, numbers in lines.items():
        yield f"Not a row: line {listed(numbers)} ({reason})."
    for together in data.giveaways[:MOST_LISTED]:
        found = " with ".join(map(quoted, together))
        yield f"{found} nearly gives the label away. If new rows will not have it, add it to Ignore."


def _choose_method(starter: Starter) -> None:
    """auto, unless the user set keys that only another method reads."""
    if starter.has("Method"):
        return
    unused = {}
    for method in ("auto", *METHODS):
        if load_method(method).predict if starter.job == "regress" else load_method(method).score:
            unused[method] = starter.unused(Method=method)
            if not unused[method]:
                break
    method = min(unused, key=lambda name: len(unused[name]))
    reason = (
        "auto weighs several methods." if method == "auto" else "This method reads the keys that you set."
    )
    starter.set("Method", method, f"{reason} `nvclass keys Method` lists them all.")


def _choose_validation(starter: Starter, data: Dataset) -> None:
    folds = len(data.groups.names) if data.groups else len(data.x)
    if data.groupings and not starter.has("GroupColumn"):
        together = (
            f"Rows that share their {quoted(data.group_names[0])}" if data.group_names else "Copies of a row"
        )
        starter.comment(f"{together} are held out together. GroupColumn=none would part them.")
    if any(map(starter.has, ("Validation", "Folds", "TimeColumn"))):
        return
    if starter.has("Repeats"):
        starter.set("Validation", "kfold", "Leave-one-out has no folds to redraw.")
    elif folds > LOO_FOLDS or (folds > 20 and folds * len(data.features) > LOO_CELLS):
        starter.set("Validation", "kfold", "Leave-one-out would be slow on a table of this size.")
    if "fold" in data.origin.columns and not starter.has("GroupColumn"):
        starter.comment("To use this table's own folds, put this in place of any Validation.")
        starter.suggest("GroupColumn", "fold")


def _outputs(starter: Starter) -> None:
    stem = starter.file.stem
    reports = spelled((f"{stem}.report.txt", f"{stem}.report.html"))
    starter.set("ReportFName", reports, "The report, as text and as a page with plots.")
    if starter.job in ("1_2", "2_2", "regress", "cluster"):
        model = f"{stem}.model.npz"
        use = f"nvclass predict {spelled(os.fspath(starter.file.with_name(model)))} new.csv"
        starter.set("ResNetFName", spelled(model), f"The model, trained on all rows. For new rows: {use}")
