"""The body of a regression's report."""

import math

import numpy as np

from nvclass.data import Array
from nvclass.methods.polynomial.diagnostics import correlations, information, rms
from nvclass.regression.fit import Fit
from nvclass.regression.heldout import HeldOut
from nvclass.report.document import Block, Cell, Facts, Line, Mark, Plot, Points, Section, Table
from nvclass.report.regression import equation, equation_digits, figure, scheme_remark
from nvclass.report.regression_predictions import diagonal
from nvclass.wording import percent

NAMED_POINTS = 5
INFLUENTIAL_ROWS = 20


def sections(fit: Fit, held_out: HeldOut, levels: HeldOut | None) -> list[Section]:
    parts = {
        "Correlations with the response": _correlations(fit),
        "Equation and coefficients": _coefficients(fit, held_out),
        "Analysis of variance": _variance(fit),
        "Selection": _selection(fit, held_out),
        "Held-out accuracy": _held_out(fit, held_out) + (_levels(fit, levels) if levels else []),
        "Residuals": _residuals(fit),
        "Influential rows": _influence(fit),
    }
    return [Section(title, blocks) for title, blocks in parts.items() if blocks]


def _cell(value: float, digits: int = 6) -> Cell:
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None


def _correlations(fit: Fit) -> list[Block]:
    present = np.where(np.isnan(fit.data.x)[:, fit.preparation.source], np.nan, fit.x)
    rows = zip(fit.columns, *correlations(present, fit.y), strict=True)
    return [Table(["Column", "Pearson r", "p"], [[name, _cell(r, 4), _cell(p, 3)] for name, r, p in rows])]


def _coefficients(fit: Fit, held_out: HeldOut) -> list[Block]:
    found, selects = fit.diagnostics, fit.options.stepwise != "none"
    kept = held_out.kept[[fit.factor.basis.place[term] for term in fit.solution.terms]]
    figures = zip(fit.names, found.coefficients, found.se, found.t, found.p, kept, strict=True)
    rows = [
        [name, _cell(value), _cell(se), _cell(t, 4), _cell(p, 3), *[percent(share)] * selects]
        for name, value, se, t, p, share in figures
    ]
    header = ["Term", "Coefficient", "Standard error", "t", "p", *["Folds that kept it"] * selects]
    blocks: list[Block] = [
        "The equation is in the file's units. Copy it with all its digits, since large terms may cancel.",
        equation(fit, equation_digits(fit)),
        Table(header, rows, limit=len(rows)),
    ]
    if bases := [f"{feature.name}={feature.levels[0]}" for feature in fit.data.features if feature.levels]:
        blocks.append(
            f"A category's term is 1 in its rows and 0 elsewhere. The baseline is {', '.join(bases)}."
        )
    if selects:
        blocks.append("The same rows chose the terms and tested them, so these p-values are too small.")
    return blocks


def _variance(fit: Fit) -> list[Block]:
    found, rss, freedom = fit.diagnostics, fit.solution.rss, fit.solution.polynomial.freedom
    size, explained = len(fit.names) - 1, found.r2 * found.total_ss
    rows: list[list[Cell]] = [
        ["Model", size, explained, explained / size if size else None, _cell(found.f), _cell(found.f_p, 3)],
        ["Residual", freedom, rss, rss / freedom, None, None],
        ["Total", len(fit.y) - 1, found.total_ss, None, None, None],
    ]
    figures = {
        "R²": found.r2,
        "Adjusted R²": found.adjusted_r2,
        "Residual standard deviation": fit.solution.polynomial.sigma,
        "AIC": found.aic,
        "BIC": found.bic,
        "Condition number": found.condition,
        "The same, with columns of length 1": found.scaled_condition,
    }
    return [
        Table(["Source", "Degrees of freedom", "Sum of squares", "Mean square", "F", "p"], rows),
        Facts([(name, value if math.isfinite(value) else "undefined") for name, value in figures.items()]),
        *[
            "With columns of length 1, a condition number above 30 means that terms can stand in for each "
            "other. Single coefficients are then hard to interpret, though predictions may still be good."
        ]
        * (found.scaled_condition > 30),
    ]


def _selection(fit: Fit, held_out: HeldOut) -> list[Block]:
    if fit.options.stepwise == "none":
        return []
    steps, total, rows = fit.selection.steps, fit.diagnostics.total_ss, len(fit.y)
    stability = f"Different sets of terms among the {len(held_out.folds):,} folds: {held_out.models:,}."
    if not steps:
        return [
            f"No term {'left' if fit.options.stepwise == 'backward' else 'entered'} the model. {stability}"
        ]

    def state(size: int, rss: float) -> list[Cell]:
        return [size - 1, max(0.0, 1 - rss / total), _cell(information(rss, rows, size)[0])]

    first = state(steps[0].size + (-1 if steps[0].entered else 1), fit.selection.first_rss)
    table: list[list[Cell]] = [[0, "start", None, None, *first]]
    for number, step in enumerate(steps, 1):
        action = "add" if step.entered else "drop"
        table.append([number, action, fit.name(step.term), _cell(step.p, 3), *state(step.size, step.rss)])

    def marks() -> list[Mark]:
        return [Line(range(len(table)), np.array([row[-1] for row in table], float), markers=len(table) < 50)]

    return [
        Table(["Step", "Action", "Term", "p", "Terms", "R²", "AIC"], table, limit=len(table)),
        stability,
        Plot(
            "selection",
            "AIC after each step of the selection; lower is better.",
            marks,
            "Step",
            "AIC",
            height=3,
        ),
    ]


def _held_out(fit: Fit, held_out: HeldOut) -> list[Block]:
    facts: list[tuple[str, Cell]] = [
        ("RMSE", _cell(held_out.rmse)),
        ("Mean absolute error", _cell(held_out.mae)),
        ("R² on held-out rows", _cell(1 - (held_out.rmse / fit.y.std()) * (held_out.rmse / fit.y.std()))),
    ]
    if not math.isnan(held_out.coverage):
        facts.append((f"Inside their {100 * fit.options.coverage:g}% intervals", percent(held_out.coverage)))

    def marks() -> list[Mark]:
        fitted = Points(fit.y, fit.diagnostics.fitted, "fitted on all rows")
        return [diagonal(fit.y), fitted, Points(fit.y, held_out.predicted[0], "held out", series=1)]

    name = fit.data.label_name
    caption = "Fitted and held-out values against observed. Exact predictions would lie on the line."
    plot = Plot("fitted", caption, marks, f"Observed {name}", f"Predicted {name}")
    return [scheme_remark(held_out), Facts(facts), plot]


def _levels(fit: Fit, levels: HeldOut) -> list[Block]:
    rows: list[list[Cell]] = []
    for fold in range(len(levels.folds)):
        test = levels.folds.test(fold)
        level, predicted = float(fit.y[test[0]]), levels.predicted[0, test]
        rows.append([level, len(test), _cell(predicted.mean(), 4), _cell(rms(predicted - level), 4)])
    return [
        "A held-out row still has its repeats among the training rows. Below, all rows of a level are left "
        f"out together, which gives an RMSE of {figure(levels.rmse)}. The lowest and the highest level are "
        "then extrapolations.",
        Table([str(fit.data.label_name), "Rows", "Mean prediction", "RMSE"], rows),
    ]


def _residuals(fit: Fit) -> list[Block]:
    found, white = fit.diagnostics, fit.diagnostics.white
    if not fit.solution.rss:
        return []
    test = "White's test needs more rows, or fitted values that vary."
    if white.freedom:
        test = (
            "White's test regresses the squared residuals on the fitted values and their squares: "
            f"n R² = {white.statistic:.4g} on {white.freedom} degrees of freedom, p = {white.p:.3g}. "
            f"At the 5% level it finds {'' if white.p < 0.05 else 'no sign of '}unequal scatter."
        )

    def marks() -> list[Mark]:
        worst = found.influential()[:NAMED_POINTS]
        names = [fit.data.row_name(row) for row in worst]
        ringed = Points(found.fitted[worst], found.residuals[worst], "most influential", 1, names, ring=True)
        zero = Line([found.fitted.min(), found.fitted.max()], [0, 0], series=None)
        return [zero, Points(found.fitted, found.residuals), *[ringed] * bool(names)]

    def quantile_marks() -> list[Mark]:
        from scipy.special import ndtri

        ordered: Array = np.sort(found.studentised[np.isfinite(found.studentised)])
        expected = ndtri((np.arange(len(ordered)) + 0.5) / max(len(ordered), 1))
        return [diagonal(expected), Points(expected, ordered)] if len(ordered) else []

    return [
        test,
        f"Durbin-Watson is {found.durbin_watson:.4g}. Near 2, neighbouring rows have unrelated errors; "
        "near 0, they err alike. It depends on the order of the rows in the file.",
        Plot("residuals", "Residuals against fitted values.", marks, "Fitted value", "Residual"),
        Plot("normal", "Normal errors would lie near the line.", quantile_marks, "Normal quantile",
             "Studentised residual", height=3),
    ]  # fmt: skip


def _influence(fit: Fit) -> list[Block]:
    found, rule = fit.diagnostics, "Cook's distance above 4/n, a studentised residual beyond 3, or leverage 1"
    if not len(rows := found.influential()):
        return [f"No row has {rule}."]
    columns = (fit.y, found.fitted, found.studentised, found.leverage, found.cook)
    cells = [
        [
            fit.data.row_name(row),
            *(_cell(column[row], digits) for column, digits in zip(columns, (6, 6, 3, 3, 3), strict=True)),
        ]
        for row in rows[:INFLUENTIAL_ROWS]
    ]
    more = f" These are the first {len(cells)} of {len(rows):,}." * (len(rows) > len(cells))
    return [
        f"Rows with {rule}, the most influential first.{more} Check them for mistakes; "
        "influence alone is no reason to remove a row.",
        Table(["Row", "Observed", "Fitted", "Studentised residual", "Leverage", "Cook's distance"], cells),
    ]
