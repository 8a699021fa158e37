"""What the samples look like."""

from typing import Any

import numpy as np

from nvclass.engine.calls import Calls
from nvclass.explain.overview import MOST_ROWS, Overview
from nvclass.report.cells import cell_text
from nvclass.report.document import Block, Line, Mark, Plot, Points, Ribbon, Section, Spread, Table

MOST_CLASSES = 12


def overview_fields(overview: Overview) -> dict[str, Any]:
    data = overview.data
    return {
        "leading_features": [
            {
                "feature": data.features[one.column].name,
                "between_classes": one.explained,
                "quartiles": dict(zip(data.layout.classes, one.quartiles, strict=True)),
            }
            for one in overview.leading()
        ]
    }


def overview_section(overview: Overview, calls: Calls) -> Section:
    data, classes, blocks = overview.data, calls.classes, list[Block]()
    if len(classes) > MOST_CLASSES:
        return Section("What the samples look like", [])
    if leading := overview.leading():
        names = [data.features[one.column].name for one in leading]
        rows = [
            [name, *(_spread_text(*one.quartiles[label]) for one in leading)]
            for label, name in enumerate(classes)
        ]
        caption = "The median and the middle half, for the features on which the classes differ most."
        spreads = [
            Spread(name, data.x[overview.rows, one.column], overview.y, classes)
            for name, one in zip(names, leading, strict=True)
        ]
        table = Table(["Class", *names], rows, caption)
        caption = "The features on which the classes differ most. A box holds the middle half of a class."
        blocks.append(Plot("spread", caption, lambda: spreads, as_text=table))
    if len(data.features) > 2:
        caption = (
            "The first two principal components of the standardised features. Classes may part in others."
        )
        blocks.append(
            Plot("components", caption, lambda: _components(overview, calls), "Component 1", "Component 2")
        )
    if overview.is_spectrum():
        ends = " to ".join(data.features[overview.numeric[end]].name for end in (0, -1))
        caption = "Each class's mean curve, with a band of one deviation."
        blocks.append(Plot("curves", caption, lambda: _curves(overview), f"Columns {ends}", "Value"))
    return Section("What the samples look like", blocks)


def _spread_text(low: float, median: float, high: float) -> str:
    rounded = (cell_text(float(f"{value:.4g}")) for value in (median, low, high))
    return "" if np.isnan(median) else "{} ({} to {})".format(*rounded)


def _components(overview: Overview, calls: Calls) -> list[Mark]:
    assert calls.truth
    places = np.arange(len(calls.rows))[:: 1 + (len(calls.rows) - 1) // MOST_ROWS]
    scores, y, wrong = (
        overview.components(calls.rows[places]),
        calls.truth.codes[places],
        calls.wrong[places],
    )
    marks: list[Mark] = [
        Points(scores[y == label, 0], scores[y == label, 1], name, label)
        for label, name in enumerate(calls.classes)
    ]
    return (
        [*marks, Points(scores[wrong, 0], scores[wrong, 1], "Called wrongly", ring=True)]
        if wrong.any()
        else marks
    )


def _curves(overview: Overview) -> list[Mark]:
    try:  # Columns named by wavelength give the axis.
        across = np.array([float(overview.data.features[column].name) for column in overview.numeric])
    except ValueError:
        across = np.arange(1, len(overview.numeric) + 1)
    marks: list[Mark] = []
    for label, (name, mean, spread) in enumerate(
        zip(overview.data.layout.classes, *overview.mean_curves(), strict=True)
    ):
        marks += [Ribbon(across, mean - spread, mean + spread, name, label), Line(across, mean, name, label)]
    return marks
