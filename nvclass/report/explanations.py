"""Explain=Yes in the CSV, the JSON and the report, for either target."""

from collections.abc import Sequence
from typing import Any

from nvclass.data import Array, Arrays, Dataset
from nvclass.explain.rows import Examples
from nvclass.report.document import Cell, Section, Table

LEADING = 3
MOST_LISTED = 50


def _reasons(extras: Arrays, data: Dataset, most: int | None = None) -> list[list[tuple[str, float]]]:
    """A row without an answer has no reasons."""
    names = [*data.feature_names, "(other features)"]
    features, effects = extras["reasons"][:, :most].tolist(), extras["effects"][:, :most].round(10).tolist()
    return [
        [] if unusable else [(names[column], effect) for column, effect in zip(row, values, strict=True)]
        for row, values, unusable in zip(features, effects, extras["unusable"][:, 0].tolist(), strict=True)
    ]


def _nearest(extras: Arrays, examples: Examples) -> list[list[dict[str, Any]]]:
    def record(place: int, distance: float) -> dict[str, Any]:
        name = examples.ids[place] if examples.ids else None
        return {"row": examples.rows[place], "id": name, "true": examples.true[place], "distance": distance}

    rows = zip(extras["nearest"].tolist(), extras["nearest_distances"].round(6).tolist(), strict=True)
    found = [list(map(record, places, distances)) for places, distances in rows]
    return [
        [] if unusable else one
        for one, unusable in zip(found, extras["unusable"][:, 0].tolist(), strict=True)
    ]


def explanation_fields(
    extras: Arrays, data: Dataset, examples: Examples | None, classes: Sequence[str] = ()
) -> dict[str, list[Any]]:
    """Columns for the JSON's `predictions`."""
    if "effects" not in extras:
        return {}
    reasons = [
        [{"feature": name, "effect": effect} for name, effect in row] for row in _reasons(extras, data)
    ]
    fields: dict[str, list[Any]] = {
        "reasons": reasons,
        "baseline": (extras["baseline"].round(8) + 0).tolist(),
    }
    if classes:
        fields["rival"] = [classes[rival] for rival in extras["rival"].tolist()]
    return fields | ({"nearest": _nearest(extras, examples)} if examples and "nearest" in extras else {})


def explanation_columns(extras: Arrays, data: Dataset, examples: Examples | None) -> dict[str, list[str]]:
    """The leading reasons and the nearest rows, as text."""
    if "effects" not in extras:
        return {}
    rows = _reasons(extras, data, LEADING)
    columns = {
        "reasons": [
            "; ".join(
                f"{name} {'+' if effect > 0 else ''}{_number(effect, 3)}" for name, effect in row if effect
            )
            for row in rows
        ]
    }
    if examples and "nearest" in extras:
        columns["nearest"] = ["; ".join(map(_example, row)) for row in _nearest(extras, examples)]
    return columns


def _number(value: float, digits: int) -> str:
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"


def _example(found: dict[str, Any]) -> str:
    true = found["true"]
    return (
        f"{found['id'] or 'row ' + str(found['row'])} ({true if isinstance(true, str) else _number(true, 4)})"
    )


def explanation_section(
    extras: Arrays,
    data: Dataset,
    rows: Array,
    examples: Examples | None,
    classes: Sequence[str] = (),
    order: Array | None = None,
) -> Section:
    """`extras` follow `rows`, which are indices into `data`; `order` puts the places of interest first."""
    title = "Why each call was made" if classes else "Why each value was predicted"
    if "effects" not in extras:
        return Section(title, [])
    places = slice(MOST_LISTED) if order is None else order[:MOST_LISTED]
    extras = {name: extra[places] for name, extra in extras.items()}
    columns: dict[str, Sequence[Cell]] = {"Row": [data.row_name(row) for row in rows[places]]}
    caption = "Each effect moves the prediction from that of the mean training row."
    if classes:
        columns["Against"] = [classes[rival] for rival in extras["rival"]]
        caption = (
            "Each effect adds to the log odds of the call against the next class; a positive one favours "
            "the call."
        )
    text = explanation_columns(extras, data, examples)
    columns["Leading features"] = text["reasons"]
    if "nearest" in text:
        columns["Most similar training rows"] = text["nearest"]
    body: list[Sequence[Cell]] = list(zip(*columns.values(), strict=True))
    caption += " ResultFile and the JSON have every row." if len(body) < len(rows) else ""
    return Section(title, [Table(list(columns), body, caption)])
