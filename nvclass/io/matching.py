"""Which columns of a new table are a model's features: by name, else by position."""

from collections.abc import Sequence

import numpy as np

from nvclass.data import Layout
from nvclass.io.cells import TRUTH, encode, has_fractions, loose
from nvclass.io.columns import Table
from nvclass.wording import counted, named

Positions = dict[str, int]  # A training column's name, and where it is in this table.


def match_columns(table: Table, layout: Layout, identifier: int | None) -> Positions:
    wanted = [feature.name for feature in layout.features]
    if table.sparse:
        return _by_index(table, layout)
    if table.named:
        at = _by_name(table.names, [*wanted, *layout.origin.columns, *filter(None, [layout.label_name])])
        absent = [name for name in wanted if name not in at]
        if not absent:
            table.decisions["Columns"] = "matched by name"
            return at
        if layout.named:
            cause = f"The model needs column {named(absent)}, which this table does not have."
            raise table.error(cause, f"Its columns are {named(table.names)}. Add or rename a column.")
        table.notes.append("The model was trained without a header, so columns are matched by position.")
    table.decisions["Columns"] = "matched by position"
    return _by_position(table, layout, identifier)


def _by_index(table: Table, layout: Layout) -> Positions:
    """LIBSVM counts from 1, and scikit-learn from 0. An index that never appears is a column of zeros."""
    wanted = [feature.name for feature in layout.features]
    found = {name: j for j, name in enumerate(table.names) if j != table.label}
    alike = not layout.named and layout.label_name in (None, *layout.origin.columns[-1:])
    if alike and ("x0" not in found or "x0" in layout.origin.columns or wanted[-1] in found):
        return {name: found[name] for name in wanted if name in found}
    if len(found) > len(wanted):
        cause = f"The model has {counted(len(wanted), 'feature')}, but the rows have {len(found)}."
        raise table.error(cause, f"Give only {named(wanted)}, in this order.")
    table.decisions["Columns"] = f"matched by position, from index {table.names[0][1:]}"
    return dict(zip(wanted, found.values(), strict=False))


def _by_name(names: Sequence[str], wanted: Sequence[str]) -> Positions:
    """Exact names first. Another case or spacing counts only where it can mean nothing else."""
    exact, known = {name: j for j, name in enumerate(names)}, set(wanted)
    at = {name: exact[name] for name in wanted if name in exact}
    unmatched = [name for name in dict.fromkeys(wanted) if name not in at]
    spare = [name for name in names if name not in known]
    alike = respell(spare, unmatched) if unmatched else {}
    meant = list(alike.values())
    return at | {name: exact[spelled] for spelled, name in alike.items() if meant.count(name) == 1}


def respell(found: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """The known name that each found one means: itself, or the only one like it, as 1 is for 1.0 and True."""

    def meaning(name: str) -> str | float:
        return TRUTH.get(loose(name), loose(name))

    alike: dict[str | float, list[str]] = {}
    for name in known:
        alike.setdefault(meaning(name), []).append(name)
    options = {name: alike.get(meaning(name), []) for name in found}
    return {n: n if n in like else like[0] for n, like in options.items() if n in like or len(like) == 1}


def _by_position(table: Table, layout: Layout, identifier: int | None) -> Positions:
    """The training file's columns or just its features, either with or without the label."""
    features, label = [feature.name for feature in layout.features], layout.label_name
    every = list(layout.origin.columns) if set(features) <= set(layout.origin.columns) else features
    orders = [every, [name for name in every if name != label], features, [*features, label or ""]]
    spans = [list(range(len(table.names)))]
    while len(spans[-1]) > 1 and len(spans) < 50 and _is_empty(table, spans[-1][-1]):  # Trailing separators?
        spans.append(spans[-1][:-1])
    spans = [spans[0], *spans[1:2], *spans[2:][-1:]]
    if identifier is not None:
        spans = [[j for j in span if j != identifier] for span in spans] + spans
    fits = [dict(zip(order, s, strict=True)) for s in spans for order in orders if len(order) == len(s)]
    fits = [at for at in fits if identifier not in map(at.get, features) or identifier is None]
    fits = [at for at in fits if "" not in at and (table.label is None or at.get(label or "") == table.label)]
    if not fits:
        cause = (
            f"The model has {counted(len(features), 'feature')}, but the rows have {len(table.names)} fields."
        )
        raise table.error(cause, f"Give {named(features)} in this order, or add a header that names them.", 0)
    if identifier is None and len(fits[0]) == len(every):
        fits = fits[:1]
    distinct = list({tuple(at[name] for name in features): at for at in reversed(fits)}.values())
    if len(distinct) > 1:
        distinct = [at for at in distinct if _is_plausible(table, layout, at)] or fits[:1]
    if len(distinct) > 1 or _may_be_shifted(table, layout, distinct[0]):
        cause = "Without a header, it is not clear which of these columns are the model's features."
        remedy = (
            f"Add a header that names {named(features)}. If a column numbers the rows, IdColumn= names it."
        )
        raise table.error(cause, remedy, 0)
    return distinct[0]


def _may_be_shifted(table: Table, layout: Layout, at: Positions) -> bool:
    """A row number and the features make as many columns as the features and a label."""
    label = at.get(layout.label_name or "")
    if label is None or table.label is not None:
        return False
    if layout.classes and not _has_classes(table, layout, label):
        return bool(np.isfinite(table.values(label)).any())
    ranges = [one for one in layout.origin.ranges if one.name in at]
    counts_up = table.rows > 2 and (np.diff(np.nan_to_num(table.values(0), posinf=0, neginf=0)) == 1).all()
    if not counts_up or [at[feature.name] for feature in layout.features] != list(range(label)):
        return False

    def inside(shift: int) -> int:
        columns = ((table.values(at[one.name] + shift), one) for one in ranges)
        return sum(
            int(np.count_nonzero((values >= one.low) & (values <= one.high))) for values, one in columns
        )

    return inside(1) > inside(0)


def _is_empty(table: Table, column: int) -> bool:
    return column in table.as_text and not any(map(str.strip, table.cells(column)))


def _is_plausible(table: Table, layout: Layout, at: Positions) -> bool:
    if any(np.isinf(table.values(at[f.name])).any() for f in layout.features if not f.levels):
        return False
    if layout.origin.id_name in at and has_fractions(table.values(at[layout.origin.id_name])):
        return False
    return (
        layout.label_name not in at
        or not layout.classes
        or _has_classes(table, layout, at[layout.label_name])
    )


def _has_classes(table: Table, layout: Layout, column: int) -> bool:
    labels = [name for name in encode(table.cells(column)).names if not table.style.is_missing(name)]
    return not labels or bool(respell(labels, [*layout.classes, *(old for old, _ in layout.origin.relabel)]))
