"""Predictions for new rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array, Arrays, Dataset
from nvclass.engine.prediction_intervals import Intervals
from nvclass.engine.predictor import Predictions, Predictor, TrackRecord
from nvclass.engine.regression_scores import Score
from nvclass.explain.rows import Examples
from nvclass.report.document import Block, Cell, Mark, Plot, Points, Section, Table
from nvclass.report.explanations import explanation_columns, explanation_fields, explanation_section
from nvclass.report.records import described, predictions
from nvclass.report.regression.numbers import between, cell, diagonal, figure
from nvclass.wording import counted, listed, percent

ROWS_IN_CONCLUSION = 10
ROWS_IN_REPORT = 200


def row_columns(data: Dataset) -> dict[str, Any]:
    columns = {"row": data.row_numbers, "id": data.ids, "true": data.response}
    return {name: column for name, column in columns.items() if column is not None}


def row_fields(
    data: Dataset, columns: dict[str, Any], extras: Arrays, examples: Examples | None
) -> dict[str, Any]:
    return {
        "data": described(data) | {"response": data.label_name},
        "predictions": lambda: predictions(columns | explanation_fields(extras, data, examples)),
    }


@dataclass(frozen=True)
class PredictionsView:
    data: Dataset
    predictor: Predictor
    found: Predictions
    shared: Array  # True for a row that the model was trained on, or that is from a sample that it was.
    examples: Examples | None

    @cached_property
    def score(self) -> Score | None:
        return self.found.score(self.data, self.shared)

    @cached_property
    def _figures(self) -> dict[str, Any]:
        found = self.found
        flags = {"extrapolation": found.extrapolated, "imputed": found.imputed, "reason": found.reason}
        return row_columns(self.data) | {"predicted": found.values} | found.bounds | flags

    def columns(self) -> dict[str, Any]:
        return self._figures | explanation_columns(self.found.extras, self.data, self.examples)

    def fields(self) -> dict[str, Any]:
        fields = row_fields(self.data, self._figures, self.found.extras, self.examples)
        if score := self.score:
            fields |= {"test_rmse": score.rmse, "test_interval": score.interval, "scored": score.rows}
        if self.data.response is not None:
            fields["shared_rows"] = self.data.row_numbers[self.shared]
        return fields

    def conclusion(self) -> Iterator[Block]:
        found, rows = self.found, len(self.data.x)
        text = f"Predicted {self.data.label_name} for {counted(int(found.answered.sum()), 'new row')}"
        text += f"; extrapolations: {int((found.extrapolated & found.answered).sum()):,}."
        if unanswered := int((~found.answered).sum()):
            text += f" No prediction could be made for {counted(unanswered, 'row')}."
        if score := self.score:
            text += (
                f" Against the true values of {counted(score.rows, 'row')}, the RMSE is {figure(score.rmse)} "
                f"({between(score.interval)})."
            )
        if shared := int(self.shared.sum()):
            text += (
                f" Left out of the score: {counted(shared, 'row')}, which the model was trained on, or which "
                "come from a sample that it was trained on."
            )
        yield text
        if rows <= ROWS_IN_CONCLUSION:
            yield self._table()

    def sections(self) -> list[Section]:
        rows, found = len(self.data.x), self.found
        blocks: list[Block] = [self._table()] if rows > ROWS_IN_CONCLUSION else []
        if rows > ROWS_IN_REPORT:
            blocks.append(
                f"These are the first {ROWS_IN_REPORT} of {rows:,} rows. ResultFile holds them all."
            )
        blocks.append(
            "An interval is for one new observation from the same source as the training rows. It does not "
            "hold for an extrapolation."
        )
        if (true := self.data.response) is not None and (known := found.answered & ~np.isnan(true)).any():

            def marks() -> list[Mark]:
                kinds = {"within the training data": ~found.extrapolated, "extrapolated": found.extrapolated}
                points = [
                    Points(true[kind & known], found.values[kind & known], label, series)
                    for series, (label, kind) in enumerate(kinds.items())
                    if (kind & known).any()
                ]
                return [diagonal(true[known], "exact"), *points]

            name = self.data.label_name
            blocks.append(Plot("predicted", "The new rows.", marks, f"True {name}", f"Predicted {name}"))
        why = explanation_section(found.extras, self.data, np.arange(rows), self.examples)
        return [Section("Predictions", blocks), why]

    def _table(self) -> Table:
        data, found, level = self.data, self.found, f"{100 * self.predictor.intervals.coverage:g}%"
        kind = "cv_" if self.predictor.intervals.too_narrow else ""
        columns = {} if data.response is None else {"True": data.response}
        columns |= {"Predicted": found.values}
        columns |= {f"{end.title()} {level}": found.bounds[kind + end] for end in ("lower", "upper")}
        rows: list[list[Cell]] = [
            [data.row_name(row), *(cell(column[row]) for column in columns.values()), self._caution(row)]
            for row in range(min(len(data.x), ROWS_IN_REPORT))
        ]
        return Table(["Row", *columns, "Caution"], rows)

    def _caution(self, row: int) -> str:
        found = self.found
        if (code := found.reason.codes[row]) >= 0:
            return found.reason.names[code]
        cautions = ["imputed"] if found.imputed[row] else []
        if outside := [self.data.features[column].name for column in np.flatnonzero(found.outside[row])]:
            cautions.append(f"extrapolation in {listed(outside, 3)}")
        elif found.remote[row]:
            cautions.append("extrapolation: an unseen combination")
        return "; ".join(cautions)

    def notes(self) -> Iterator[str]:
        numbers, found = self.data.row_numbers, self.found
        if rows := numbers[found.extrapolated & found.answered].tolist():
            yield f"Outside the training data, where a model can be far wrong: new row {listed(rows)}."
        for code, reason in enumerate(found.reason.names[:5]):
            rows = numbers[found.reason.codes == code].tolist()
            yield f"No prediction for new row {listed(rows)}: {reason}."


def interval_notes(intervals: Intervals) -> Iterator[str]:
    if intervals.too_narrow:
        yield (
            f"The textbook {100 * intervals.coverage:g}% prediction intervals held only "
            f"{percent(intervals.textbook_coverage or 0)} of the held-out rows. Reports therefore show "
            f"cv_lower and cv_upper, which are {intervals.widening:.3g} times as wide."
        )


def track_record(record: TrackRecord) -> Iterator[str]:
    if record.cv_rmse is None:
        return
    interval = f" ({between(record.cv_interval)})" if record.cv_interval else ""
    text = f"When it was trained, the model had a cross-validated RMSE of {figure(record.cv_rmse)}{interval}"
    if record.level_rmse is not None:
        text += f", and of {figure(record.level_rmse)} for a value that it had not seen"
    if record.better_than_guessing is False:
        text += ". That was not clearly better than guessing the mean"
    yield f"{text}."
