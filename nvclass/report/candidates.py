"""The comparison of alternatives, for either target."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nvclass.engine.comparison import Comparison
from nvclass.keys import show
from nvclass.report.document import Block, Cell, Line, Mark, Plot, Section, Table
from nvclass.report.refits import figure_name, figure_text, plotted

MOST_SWEEPS = 4


def spelled(compared: Comparison, candidate: int) -> str:
    return ", ".join(f"{name}={show(value)}" for name, value in compared.settings[candidate].items())


def chosen_line(compared: Comparison, winner: int) -> str:
    return f"Chosen on all rows, among {len(compared.settings):,} candidates: {spelled(compared, winner)}."


def nesting_lines(compared: Comparison, winner: int) -> list[str]:
    hindsight = figure_text(compared.study, compared.figures[compared.best])
    return [
        f"{chosen_line(compared, winner)} The choice was redone inside each fold, so the figure above is "
        f"the one to quote. The best in hindsight, {spelled(compared, compared.best)}, has an optimistic "
        f"{hindsight}."
    ]


def failures(compared: Comparison) -> list[str]:
    return [
        f"The candidate {spelled(compared, candidate)} could not always be trained: {failure}"
        for candidate, failure in list(compared.failures.items())[:10]
    ]


def candidate_records(compared: Comparison, winner: int) -> list[dict[str, Any]]:
    name, figures = ("errors", compared.errors) if compared.study.classes else ("rmse", compared.figures)
    found = []
    for candidate, settings in enumerate(compared.settings):
        figure, p = (
            (None, None) if candidate in compared.failures else (figures[candidate], compared.p[candidate])
        )
        marks = {"best": candidate == compared.best, "chosen": candidate == winner}
        found.append({"settings": settings, name: figure, "p": p} | marks)
        if compared.chosen is not None:
            found[-1]["chosen_in_folds"] = int((compared.chosen == candidate).sum())
    return found


def candidates_section(compared: Comparison, *more: Block) -> Section:
    study, rows = compared.study, list[Sequence[Cell]]()
    for candidate in compared.order:
        figure, verdict = figure_text(study, compared.figures[candidate]), "not distinguishable"
        cells: list[Cell] = [
            figure,
            f"{compared.p[candidate]:.3f}",
            "worse" if compared.worse(candidate) else verdict,
        ]
        if candidate in compared.failures:
            cells = [None, None, "failed"]
        elif candidate == compared.best:
            cells[1:] = [None, "best (optimistic)"]
        chosen = [] if compared.chosen is None else [int((compared.chosen == candidate).sum())]
        rows.append([spelled(compared, candidate), *cells, *chosen])
    header = ["Candidate", figure_name(study), "p", "Against the best", "Chosen in folds"][: len(rows[0])]
    folds = f"{study.training.inner_folds} inner folds" if compared.chosen is None else "folds"
    caption = (
        f"All on the same {folds}. The best one's own score is optimistic, because it was picked for that "
        "score. p is from an exact paired sign test, corrected for the number of pairs of candidates."
    )
    if compared.chosen is not None:
        caption += " Later sections describe the one chosen on all rows, which is the one that is saved."
    return Section(
        "Candidates", [Table(header, rows, caption), *list(_sweeps(compared))[:MOST_SWEEPS], *more]
    )


def _sweeps(compared: Comparison) -> Iterator[Plot]:
    figures, y_label = plotted(compared.study, compared.figures)
    for name in dict.fromkeys(name for settings in compared.settings for name in settings):
        found: dict[str, list[float]] = {}
        for candidate, settings in enumerate(compared.settings):
            if name in settings and candidate not in compared.failures:
                found.setdefault(show(settings[name]), []).append(figures[candidate])

        def marks(found: dict[str, list[float]] = found) -> list[Mark]:
            x, columns = range(len(found)), list(found.values())
            lowest = Line(x, list(map(min, columns)), markers=True)
            if max(map(len, columns)) == 1:
                return [lowest]
            mean = Line(x, [float(np.mean(column)) for column in columns], "Mean", 1, markers=True)
            return [Line(x, lowest.y, "Lowest", markers=True), mean]

        if len(found) > 1:
            caption = f"The error against {name}, over the candidates."
            yield Plot(f"sweep-{name}", caption, marks, name, y_label, x_ticks=list(found), height=3)
