"""A regression as the report, the JSON and the CSV give it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.engine.regression import Regression
from nvclass.explain.boundary import column_forms
from nvclass.explain.rows import Examples
from nvclass.report import candidates
from nvclass.report.document import Block, Section
from nvclass.report.explanations import explanation_columns, explanation_section
from nvclass.report.methods import method_sections
from nvclass.report.refits import refit_fields, refit_sections
from nvclass.report.regression import accuracy, equation, summary, textbook
from nvclass.report.regression.predictions import row_columns, row_fields
from nvclass.report.selection import selection_section


@dataclass(frozen=True)
class RegressionView:
    result: Regression

    @classmethod
    def of(cls, result: Regression) -> "RegressionView":
        """Terms are named after what they multiply, such as log(a)."""
        if fit := result.analysis:
            forms = column_forms(result.trained, result.data)
            columns = tuple(forms[column] for column in result.trained.model.preparation.chosen)
            if columns != fit.columns:
                return cls(replace(result, analysis=replace(fit, columns=columns)))
        return cls(result)

    def conclusion(self) -> list[Block]:
        result = self.result
        return summary.conclusion(result, list(equation.headline(result)) if result.analysis else [])

    def notes(self) -> list[str]:
        result = self.result
        own = textbook.notes(result) if result.analysis else ()
        return [*summary.cautions(result), *result.data.notes, *summary.notes(result), *own]

    def sections(self) -> list[Section]:
        result = self.result
        data, trained, held_out, compared = (
            result.data,
            result.trained,
            result.held_out,
            result.evaluation.comparison,
        )
        traces = [fold.trace for fold in held_out.kept if fold.candidate == trained.winner]
        worst = result.largest_errors(len(data.x))
        return [
            Section("Held-out errors", list(accuracy.held_out(result))),
            Section("Unseen levels", list(accuracy.levels(result))),
            *([candidates.candidates_section(compared)] if compared else []),
            *refit_sections(result.evaluation),
            explanation_section(result.extras, data, np.arange(len(data.x)), self._examples, order=worst),
            Section("Correlations", list(accuracy.correlations(result))),
            selection_section(trained, data, held_out.tally("selected"), len(held_out.folds)),
            *(textbook.sections(result) if result.analysis else []),
            *method_sections(trained.recipe, data, trained, traces),
        ]

    def closing(self) -> list[Section]:
        fit = self.result.analysis
        return [summary.methods(self.result, equation.rule(fit) if fit and fit.selects else "")]

    @cached_property
    def _examples(self) -> Examples | None:
        return Examples.of(self.result.data) if self.result.study.training.explain else None

    @cached_property
    def _figures(self) -> dict[str, Any]:
        result = self.result
        own = textbook.columns(result.analysis) if result.analysis else {}
        return row_columns(result.data) | {"predicted": result.predicted} | own

    def columns(self) -> dict[str, Any]:
        return self._figures | explanation_columns(self.result.extras, self.result.data, self._examples)

    def fields(self) -> dict[str, Any]:
        result = self.result
        score, correlations = result.score, result.correlations
        regression = {
            "method": result.trained.recipe.method,
            "cv_rmse": score.rmse,
            "cv_interval": score.interval,
            "baseline_rmse": score.baseline_rmse,
            "cv_mae": score.mae,
            "cv_r2": score.r2,
            "cv_coverage": result.intervals.textbook_coverage,
            "level_rmse": result.level_rmse,
            "correlations": {"columns": correlations.names, "matrix": correlations.matrix},
        } | (textbook.fields(result) if result.analysis else {})
        fields = {"regression": regression, "better_than_guessing": score.better_than_guessing}
        if compared := result.evaluation.comparison:
            fields["candidates"] = candidates.candidate_records(compared, result.trained.winner)
        if selected := result.held_out.tally("selected"):
            features = result.trained.model.preparation.names(result.data.features)
            fields["selection"] = {"features": features, "chosen_in_folds": dict(selected.most_common())}
        rows = row_fields(result.data, self._figures, result.extras, self._examples)
        return fields | refit_fields(result.evaluation) | rows
