"""Permutations, importance and the learning curve, for either target."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nvclass.data import Array
from nvclass.engine.evaluation import Evaluation
from nvclass.engine.refits import LearningCurve
from nvclass.engine.study import Study
from nvclass.engine.target import Classes
from nvclass.report.document import Bars, Line, Plot, Section, Table
from nvclass.wording import percent

MOST_LISTED = 30


def figure_name(study: Study) -> str:
    if not isinstance(study.target, Classes):
        return "RMSE"
    return "Error" if study.target.priors == "data" else "Error at the Priors"


def figure_text(study: Study, figure: float) -> str:
    return percent(figure) if study.classes else f"{figure:.4g}"


def plotted(study: Study, figures: Array) -> tuple[Array, str]:
    """Figures as an axis shows them, and its label."""
    return (100 * figures, f"{figure_name(study)}, %") if study.classes else (figures, "RMSE")


def refit_lines(evaluation: Evaluation) -> Iterator[str]:
    """For the conclusion."""
    study = evaluation.study
    if test := evaluation.permutation:
        shuffled, figure = ("labels", "error") if study.classes else ("responses", "RMSE")
        yield (
            f"Permutation test: p = {test.p:.3g}. Of {len(test.shuffled):,} runs on shuffled {shuffled}, "
            f"{test.as_good:,} did as well; their mean {figure} was "
            f"{figure_text(study, test.shuffled.mean())}."
        )
    if curve := evaluation.learning_curve:
        yield _reading(study, curve)


def _reading(study: Study, curve: LearningCurve) -> str:
    before, after = (figure_text(study, curve.figures[place]) for place in (curve.half, -1))
    change = (
        f"from {curve.rows[curve.half]:,} training rows to {curve.rows[-1]:,}, the "
        f"{'error' if study.classes else 'RMSE'} goes from {before} to {after}"
    )
    if curve.falling:
        return f"More samples would probably help: {change}."
    return f"There is no clear sign that more samples of this kind would help: {change}."


def refit_fields(evaluation: Evaluation) -> dict[str, Any]:
    fields: dict[str, Any] = {"permutation_p": evaluation.permutation and evaluation.permutation.p}
    folds, study = evaluation.held_out.folds, evaluation.study
    fields["validation"] = {"scheme": folds.scheme, "folds": len(folds), "nested": study.nested}
    if evaluation.importance:
        fields["importance"] = evaluation.importance
    if curve := evaluation.learning_curve:
        name, points = "error_rate" if study.classes else "rmse", zip(curve.rows, curve.figures, strict=True)
        fields["learning_curve"] = [{"rows": rows, name: figure} for rows, figure in points]
        fields["more_rows_would_help"] = curve.falling
    return fields


def refit_sections(evaluation: Evaluation) -> Iterator[Section]:
    study = evaluation.study
    plain = " The calls are made without the threshold." if study.decisions.sensitivity else ""
    if curve := evaluation.learning_curve:
        rows = [(int(n), figure_text(study, one)) for n, one in zip(curve.rows, curve.figures, strict=True)]
        figures, y_label = plotted(study, curve.figures)
        caption = (
            "The whole procedure on part of each fold's training rows, tested on the same held-out "
            f"rows.{plain}"
        )
        line, table = (
            Line(curve.rows, figures, markers=True),
            Table(["Training rows", figure_name(study)], rows, caption),
        )
        plot = Plot(
            "learning-curve", caption, lambda: [line], "Training rows", y_label, height=3, as_text=table
        )
        yield Section("Would more samples help?", [plot])
    if evaluation.importance:
        names = list(evaluation.importance)
        rises = plotted(study, np.array(list(evaluation.importance.values())))[0]
        rise, form = ("Rise in error, points", "+.1f") if study.classes else ("Rise in RMSE", "+.3g")
        caption = (
            "The rise in the held-out error when everything is refitted without the feature. Features that "
            f"carry the same information stand in for each other, so each may seem unimportant.{plain}"
        )
        cells = [(name, format(value, form)) for name, value in zip(names, rises, strict=True)]
        bars, table = (
            Bars(names[:MOST_LISTED], rises[:MOST_LISTED]),
            Table(["Feature", rise], cells, caption, MOST_LISTED),
        )
        yield Section(
            "Feature importance", [Plot("importance", caption, lambda: [bars], rise, as_text=table)]
        )
