"""The trained classifier itself, above all its boundary in the file's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.engine.training import Trained
from nvclass.explain.boundary import Boundary, boundary
from nvclass.report.classification.boundary_map import boundary_map
from nvclass.report.document import Block, Cell, Facts, Section, Table, Verbatim
from nvclass.report.selection import preparation_notes
from nvclass.wording import listed

LONGEST_EQUATION = 8
MOST_WEIGHTS = 40  # Of the columns, and of the planes.


@dataclass(frozen=True)
class ModelView:
    trained: Trained
    data: Dataset
    vectors: Array | None = None  # New rows, to draw.

    @cached_property
    def boundary(self) -> Boundary | None:
        return boundary(self.trained, self.data)

    def notes(self) -> list[str]:
        return [*self.trained.model.fitted.notes, *preparation_notes(self.trained, self.data)]

    def json(self) -> dict[str, Any]:
        fields, model, classes = dict[str, Any](), self.trained.model, self.data.layout.classes
        if len(classes) == 2 and (found := self.boundary):
            plane = {
                "features": found.columns,
                "weights": found.weights[:, 0],
                "intercept": found.intercepts[0],
            }
            fields["boundary"] = plane | {"positive": classes[1]}
            if found.support is not None:
                fields["boundary"] |= {
                    "margin": found.widths[0],
                    "support_rows": self.data.row_numbers[found.support],
                }
        if len(model.preparation.path):
            fields["selection"] = {"features": model.preparation.names(self.data.features)}
        return fields if model.threshold is None else fields | {"threshold": model.threshold[1]}

    def boundary_section(self) -> Section:
        blocks, found, classes, fitted = (
            list[Block](),
            self.boundary,
            self.data.layout.classes,
            self.trained.model.fitted,
        )
        if found and len(classes) == 2:
            blocks += self._two_classes(found)
        elif found and found.pairs is not None:
            names = [
                f"{classes[second]} / {classes[first]}"
                for first, second in found.pairs[:MOST_WEIGHTS].tolist()
            ]
            caption = "A plane for each pair of classes, in the file's units, positive for the first named."
            blocks.append(_weights(found, names, caption))
        elif found:
            caption = "Each class's linear score, in the file's units. The highest score is the call."
            blocks.append(_weights(found, classes[:MOST_WEIGHTS], caption))
        if (support := fitted.arrays.get("support")) is not None:
            rows = listed([*map(self.data.row_name, support[:30]), *support[30:]], 30)
            blocks.append(f"{len(support):,} support vectors: rows {rows}.")
        if (shrinkage := fitted.trace.get("shrinkage")) is not None and shrinkage.any():
            blocks.append(
                f"Shrinkage toward the diagonal: {listed([f'{share:.3g}' for share in shrinkage])}."
            )
        return Section(
            "The boundary, from all training rows",
            [*blocks, *boundary_map(self.trained, self.data, self.vectors)],
        )

    def _two_classes(self, found: Boundary) -> list[Block]:
        weights, intercept, model = found.weights[:, 0], found.intercepts[0], self.trained.model
        used, (first, second) = np.flatnonzero(weights), self.data.layout.classes
        meaning = "It is ±1 at the margin's edges." if found.support is not None else "It is the log odds."
        moved = model.calibration is not None or model.threshold is not None
        before = " before calibration or a threshold moves the boundary" if moved else ""
        rule = (
            f"In the file's units, this value is positive for {second} and negative for {first}{before}. "
            f"{meaning}"
        )
        if len(used) > LONGEST_EQUATION:
            return [_weights(found, ["weight"], rule)]
        terms = "".join(f" {_signed(weights[column])} {found.columns[column]}" for column in used)
        blocks: list[Block] = [rule, Verbatim(f"{intercept:.7g}{terms}")]
        facts: list[tuple[str, Cell]] = []
        if len(used) == 2 and np.ptp(np.log10(np.abs(weights[used]))) < 300:
            across, up = used
            slope, height = -weights[across] / weights[up], _signed(-intercept / weights[up], 6)
            facts.append(("Line", f"{found.columns[up]} = {slope:.7g} {found.columns[across]} {height}"))
        if found.support is not None and len(used):
            facts.append(("Margin width", f"{found.widths[0]:.5g}"))
        return [*blocks, Facts(facts)] if facts else blocks


def _weights(found: Boundary, names: Sequence[str], caption: str) -> Table:
    """The first planes, a column each."""
    rows = [("constant", found.intercepts)]
    rows += [] if found.support is None else [("margin width", found.widths)]
    rows += [(found.columns[column], found.weights[column]) for column in found.used]
    if len(names) < len(found.intercepts):
        caption += f" These are the first {len(names)} of {len(found.intercepts):,}."
    return Table(
        ["", *names], [[name, *row[: len(names)].tolist()] for name, row in rows], caption, MOST_WEIGHTS
    )


def _signed(value: float, digits: int = 7) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}"
