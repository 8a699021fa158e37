"""The trained classifier itself, above all its boundary in the file's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.engine.classifier import Classifier
from nvclass.engine.training import Trained
from nvclass.methods import linear
from nvclass.methods.contract import Scores
from nvclass.prepare.selection import least_correlation
from nvclass.report.classification.boundary_map import boundary_map
from nvclass.report.document import Block, Cell, Facts, Section, Table, Verbatim
from nvclass.wording import listed

LONGEST_EQUATION = 8


def planes(classifier: Classifier) -> tuple[Array, Array] | None:
    """A linear method's weights (encoded columns, scores) and intercepts, with the scaling undone."""
    preparation, arrays = classifier.preparation, classifier.fitted.arrays
    if classifier.method not in ("lda", "logistic", "margin") or "weights" not in arrays:
        return None
    slopes, intercepts = linear.planes(arrays)
    weights = np.zeros((len(preparation.source), slopes.shape[1]))
    weights[preparation.chosen] = slopes / preparation.spread[:, None]
    return weights, intercepts - preparation.centre @ weights[preparation.chosen]


def _lengths(weights: Array) -> Array:
    return np.hypot.reduce(weights, axis=0, initial=0)


def distances(classifier: Classifier, scores: Scores) -> Array | None:
    """Each vector's distance to the plane that is nearest to changing its call."""
    if "plane" not in scores.extras or not (found := planes(classifier)):
        return None
    return np.abs(scores.extras["margin_value"]) / _lengths(found[0]).clip(1e-300)[scores.extras["plane"]]


@dataclass(frozen=True)
class ModelView:
    trained: Trained
    data: Dataset
    vectors: Array | None = None  # Test vectors, to draw.

    @property
    def classes(self) -> tuple[str, ...]:
        return self.data.layout.classes

    @property
    def classifier(self) -> Classifier:
        return self.trained.classifier

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return self.classifier.preparation.names(self.data.features)

    @cached_property
    def columns(self) -> list[str]:
        """The encoded columns, in the form in which the planes take them."""
        preparation = self.classifier.preparation
        names = preparation.encoded_names(self.data.features)
        for column in preparation.transform.columns if preparation.transform else ():
            names[column] = f"{self.trained.recipe.transform}({names[column]})"
        return names

    @cached_property
    def boundaries(self) -> list[tuple[int, int, Array, float]]:
        """For pairs of classes: the weights and intercept of a value that is positive for the second."""
        if not (found := planes(self.classifier)):
            return []
        weights, intercepts = found
        if "pairs" in (arrays := self.classifier.fitted.arrays):
            return [
                (a, b, w, i)
                for (a, b), w, i in zip(arrays["pairs"].tolist(), weights.T, intercepts, strict=True)
            ]
        return [(0, 1, weights[:, 1] - weights[:, 0], intercepts[1] - intercepts[0])] * (
            len(self.classes) == 2
        )

    @property
    def support(self) -> Array | None:
        return self.classifier.fitted.arrays.get("support") if self.classifier.method == "margin" else None

    def notes(self) -> list[str]:
        preparation, recipe = self.classifier.preparation, self.trained.recipe
        notes = list(self.classifier.fitted.notes)
        if recipe.transform == "log" and preparation.transform:
            kept = np.setdiff1d(np.flatnonzero(preparation.level < 0), preparation.transform.columns)
            if len(kept):
                names = listed([self.columns[column] for column in kept])
                notes.append(f"Transform=log leaves alone what is constant or not all positive: {names}.")
        if recipe.select == "correlation" and preparation.path[0, 0] < least_correlation(recipe):
            notes.append(
                f"No feature reaches |r| = {least_correlation(recipe):g}, so the strongest was kept."
            )
        return notes

    def json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if len(self.classes) == 2 and self.boundaries:
            _, second, weights, intercept = self.boundaries[0]
            boundary = {"features": self.columns, "weights": weights, "intercept": intercept}
            fields["boundary"] = boundary | {"positive": self.classes[second]}
            if self.support is not None:
                width = 2 / max(float(_lengths(weights)), 1e-300)
                fields["boundary"] |= {"margin": width, "support_rows": self.data.row_numbers[self.support]}
        if len(self.classifier.preparation.path):
            fields["selection"] = {"features": self.inputs}
        return fields

    def boundary_section(self) -> Section:
        blocks: list[Block] = []
        found, classes = planes(self.classifier), self.classes
        if len(classes) == 2 and self.boundaries:
            blocks += self._two_classes(*self.boundaries[0][2:])
        elif found and self.boundaries:
            names = [f"{classes[b]} / {classes[a]}" for a, b, _, _ in self.boundaries]
            caption = "A plane for each pair of classes, in the file's units, positive for the first named."
            blocks.append(self._weights(names, *found, caption))
        elif found:
            caption = "Each class's linear score, in the file's units. The highest score is the call."
            blocks.append(self._weights(classes, *found, caption))
        if self.support is not None:
            rows = listed([self.data.row_name(row) for row in self.support], 60)
            blocks.append(f"{len(self.support):,} support vectors: rows {rows}.")
        if (shrinkage := self.classifier.fitted.trace.get("shrinkage")) is not None and shrinkage.any():
            blocks.append(
                f"Shrinkage toward the diagonal: {listed([f'{share:.3g}' for share in shrinkage])}."
            )
        return Section(
            "The boundary, from all training rows",
            [*blocks, *boundary_map(self.trained, self.data, self.vectors)],
        )

    def _weights(self, names: Sequence[str], weights: Array, intercepts: Array, caption: str) -> Table:
        used = np.sort(self.classifier.preparation.chosen)
        header, rows = (
            ["", "constant", *(self.columns[c] for c in used)],
            np.vstack([intercepts, weights[used]]).T,
        )
        if self.support is not None:
            header, rows = (
                [*header, "margin width"],
                np.column_stack([rows, 2 / _lengths(weights).clip(1e-300)]),
            )
        grid: list[Any] = [header, *([name, *row] for name, row in zip(names, rows.tolist(), strict=True))]
        if len(grid) < len(header):
            grid = list(zip(*grid, strict=True))
        return Table(grid[0], grid[1:], caption)

    def _two_classes(self, weights: Array, intercept: float) -> list[Block]:
        used, (first, second) = np.flatnonzero(weights), self.classes
        meaning = "It is ±1 at the margin's edges." if self.support is not None else "It is the log odds."
        before = " before calibration" if self.classifier.calibration is not None else ""
        rule = f"In the file's units, this value is positive for {second} and negative for {first}{before}. "
        rule += meaning
        if len(used) > LONGEST_EQUATION:
            return [self._weights(["weight"], weights[:, None], np.array([intercept]), rule)]
        terms = "".join(f" {_signed(weights[column])} {self.columns[column]}" for column in used)
        blocks: list[Block] = [rule, Verbatim(f"{intercept:.7g}{terms}")]
        facts: list[tuple[str, Cell]] = []
        if len(used) == 2 and np.ptp(np.log10(np.abs(weights[used]))) < 300:
            across, up = used
            slope, height = -weights[across] / weights[up], _signed(-intercept / weights[up], 6)
            facts.append(("Line", f"{self.columns[up]} = {slope:.7g} {self.columns[across]} {height}"))
        if self.support is not None and len(used):
            facts.append(("Margin width", f"{2 / _lengths(weights):.5g}"))
        return [*blocks, Facts(facts)] if facts else blocks


def _signed(value: float, digits: int = 7) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}"
