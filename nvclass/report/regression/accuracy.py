"""What held-out rows show, for any method."""

from collections.abc import Iterator

import numpy as np

from nvclass.engine.regression import Regression
from nvclass.report.document import Block, Cell, Facts, Line, Mark, Plot, Points, Table
from nvclass.report.regression.numbers import cell, diagonal, figure, p_cell
from nvclass.wording import percent

NAMED_POINTS = 3
LARGEST_ERRORS = 10
MATRIX_COLUMNS = 12


def picture(result: Regression) -> Plot:
    name, rows = result.data.label_name, result.held_out.rows

    def marks() -> list[Mark]:
        true = result.study.y[rows]
        label = f"held-out rows, RMSE {figure(result.score.rmse)}"
        return [diagonal(true, "exact"), Points(true, result.predicted[rows], label)]

    caption = "Each row as predicted by a model that had not seen it."
    return Plot("fitted", caption, marks, f"True {name}", f"Predicted {name}", height=3.6)


def held_out(result: Regression) -> Iterator[Block]:
    score, intervals, name = result.score, result.intervals, result.data.label_name
    facts: list[tuple[str, Cell]] = [("Mean absolute error", cell(score.mae, 4))]
    facts.append(("R² on held-out rows", cell(score.r2, 4)))
    wanted = f"{100 * intervals.coverage:g}%"
    if intervals.textbook_coverage is not None:
        facts.append((f"Inside textbook {wanted} intervals", percent(intervals.textbook_coverage)))
    elif not intervals.shaped:
        facts.append((f"A new row's {wanted} interval", f"± {figure(intervals.widening)}"))
    yield Facts(facts)
    true, predicted, worst = result.study.y, result.predicted, result.largest_errors(LARGEST_ERRORS)
    errors = true - predicted

    def marks() -> list[Mark]:
        named, rows = worst[:NAMED_POINTS], result.held_out.rows
        names = [result.data.row_name(row) for row in named]
        return [
            Line([predicted[rows].min(), predicted[rows].max()], [0, 0], series=None),
            Points(predicted[rows], errors[rows]),
            Points(predicted[named], errors[named], "largest errors", 1, names, ring=True),
        ]

    caption = "Held-out residuals. A curve means that the model misses a trend; a funnel, unequal scatter."
    yield Plot("residuals", caption, marks, f"Predicted {name}", "True less predicted")
    rows = [[result.data.row_name(r), cell(true[r]), cell(predicted[r]), cell(errors[r], 4)] for r in worst]
    yield Table(["Row", "True", "Predicted", "Residual"], rows, "The largest errors on held-out rows.")


def levels(result: Regression) -> Iterator[Block]:
    if not result.levels:
        return
    kept = "with the final terms fixed" if result.analysis else "with the final settings"
    yield (
        f"All rows that share a value of {result.data.label_name} are left out together, {kept}. "
        "The lowest and the highest value are then extrapolations."
    )
    rows = [[one.value, one.rows, cell(one.mean_prediction, 4), cell(one.rmse, 4)] for one in result.levels]
    yield Table([str(result.data.label_name), "Rows", "Mean prediction", "RMSE"], rows)


def correlations(result: Regression) -> Iterator[Block]:
    found = result.correlations
    shown = found.strongest(MATRIX_COLUMNS)
    names, own, matrix = (
        [found.names[c] for c in shown],
        found.matrix[shown, -1],
        found.matrix[shown][:, shown],
    )
    rows = [
        [name, _r(r), p_cell(p, 2), *map(_r, others)]
        for name, r, p, others in zip(names, own, found.p[shown], matrix, strict=True)
    ]
    caption = f"Pearson's r of each column with {found.names[-1]}, its p, and r with each other column."
    if len(shown) < found.total:
        caption += f" These are the {len(shown)} of {found.total:,} columns that follow it most closely."
    shade = np.nan_to_num(np.column_stack([own, np.zeros(len(own)), matrix]))
    yield Table(
        ["Column", found.names[-1], "p", *names],
        rows,
        caption,
        shade=shade,
        shade_key="Blue is positive, and orange negative.",
    )


def _r(value: float) -> Cell:
    return None if np.isnan(value) else f"{value:z.3f}"
