"""The textbook statistics of a least-squares fit to all rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from nvclass.data import Array
from nvclass.engine.regression import Regression
from nvclass.methods.polynomial.analysis import Analysis
from nvclass.report.document import Block, Cell, Facts, Mark, Plot, Points, Section, Table, Verbatim
from nvclass.report.regression import equation
from nvclass.report.regression.numbers import cell, diagonal, figure, p_cell, p_text
from nvclass.wording import counted, listed

INFLUENTIAL_ROWS = 20
_PLAIN = ("r2", "adjusted_r2", "f", "f_p", "aic", "bic", "durbin_watson", "condition", "rmse", "press_rmse")


def sections(result: Regression) -> list[Section]:
    parts = {
        "Coefficients": equation.coefficients(result),
        "Analysis of variance": _variance(result),
        "Selection": equation.selection(result),
        "Tests of the residuals": _residuals(result.analysis),
        "Influential rows": _influence(result),
    }
    return [Section(title, blocks) for title, part in parts.items() if (blocks := list(part))]


def _variance(result: Regression) -> Iterator[Block]:
    fit: Analysis = result.analysis
    found, rss, freedom = fit.diagnostics, fit.solution.rss, fit.solution.polynomial.freedom
    size, explained = len(fit.names) - 1, found.r2 * found.total_ss
    rows: list[list[Cell]] = [
        ["Model", size, explained, explained / size if size else None, cell(found.f), p_cell(found.f_p)],
        ["Residual", freedom, rss, rss / freedom, None, None],
        ["Total", len(fit.y) - 1, found.total_ss, None, None, None],
    ]
    if result.preselected:
        yield "Does any term matter? After a choice of features or settings, only Permutations can test that."
    elif fit.selects and not math.isnan((test := fit.overall).f):
        basis = "the full model, before any selection," if fit.full else "the best single term,"
        corrected = "" if fit.full else ", with Bonferroni's correction for the number of terms"
        yield f"Does any term matter? For {basis} F = {test.f:.4g} and {p_text(test.p)}{corrected}."
    caption = "The selected model's textbook F. Its p is too small, since it ignores the selection."
    header = ["Source", "Degrees of freedom", "Sum of squares", "Mean square", "F", "p"]
    yield Table(header, rows, caption if fit.selects or result.preselected else "")
    figures = {
        "R²": found.r2,
        "Adjusted R²": found.adjusted_r2,
        "In-sample RMSE": found.rmse,
        "PRESS RMSE (terms fixed)": found.press_rmse,
        "Residual standard deviation": fit.solution.polynomial.sigma,
        "AIC": found.aic,
        "BIC": found.bic,
        "Condition number": found.condition,
        "Condition number, scaled": found.scaled_condition,
    }
    yield Facts([(name, value if math.isfinite(value) else "undefined") for name, value in figures.items()])
    if math.isnan(found.press_rmse):
        yield "PRESS is undefined, since a row alone determines a coefficient; see Influential rows."
    if found.scaled_condition > 30:
        yield (
            "A condition number above 30, with columns scaled to length 1, means that terms can stand in "
            "for each other. Single coefficients are then hard to interpret, though predictions may still "
            "be good."
        )
    if result.data.groupings:
        yield "Standard errors, F and p treat every row as independent. The rows of a group may not be."


def _residuals(fit: Analysis) -> Iterator[Block]:
    found, white = fit.diagnostics, fit.diagnostics.white
    if not fit.solution.rss:
        return
    if white.freedom:
        a, b, c = white.coefficients
        yield "White's test regresses the squared residuals on the fitted values and their squares:"
        signed = [f"{'-' if value < 0 else '+'} {abs(value):.6g}" for value in (b, c)]
        yield Verbatim(f"residual^2 = {a:.6g} {signed[0]} fitted {signed[1]} fitted^2")
        yield (
            f"R² = {white.r2:.4g}, so n R² = {white.statistic:.4g} on {white.freedom} degrees of freedom, "
            f"{p_text(white.p)}. At the 5% level it finds {'' if white.p < 0.05 else 'no sign of '}"
            "unequal scatter."
        )
    else:
        yield "White's test needs more rows, or fitted values that vary."
    yield (
        f"Durbin-Watson is {found.durbin_watson:.4g}. Near 2, neighbouring rows have unrelated errors; "
        "near 0, they err alike. It depends on the order of the rows in the file."
    )

    def marks() -> list[Mark]:
        from scipy.special import ndtri

        ordered: Array = np.sort(found.studentised[np.isfinite(found.studentised)])
        expected = ndtri((np.arange(len(ordered)) + 0.5) / max(len(ordered), 1))
        return [diagonal(expected), Points(expected, ordered)] if len(ordered) else []

    caption = "Normal errors would lie near the line."
    yield Plot("normal", caption, marks, "Normal quantile", "Studentised residual", height=3)


def _influence(result: Regression) -> Iterator[Block]:
    fit: Analysis = result.analysis
    found, rule = fit.diagnostics, "Cook's distance above 4/n, a studentised residual beyond 3, or leverage 1"
    if not len(rows := found.influential()):
        yield f"No row has {rule}."
        return
    columns = ((fit.y, 6), (found.fitted, 6), (found.studentised, 3), (found.leverage, 3), (found.cook, 3))
    cells = [
        [result.data.row_name(row), *(cell(column[row], digits) for column, digits in columns)]
        for row in rows[:INFLUENTIAL_ROWS]
    ]
    more = f" These are the first {len(cells)} of {len(rows):,}." if len(rows) > len(cells) else ""
    yield (
        f"Rows with {rule}, the most influential first.{more} Check them for mistakes; "
        "influence alone is no reason to remove a row."
    )
    yield Table(["Row", "True", "Fitted", "Studentised residual", "Leverage", "Cook's distance"], cells)


def notes(result: Regression) -> Iterator[str]:
    fit: Analysis = result.analysis
    found, held_out = fit.diagnostics, result.score.rmse
    if fit.options.stepwise != result.trained.recipe.options.stepwise:
        yield (
            f"{counted(len(fit.factor.basis.terms), 'term')} are too many for {len(fit.y):,} rows to test "
            "together, so terms were added instead of removed. Method=pls or auto can use all the columns."
        )
    if not fit.solution.rss:
        yield (
            "The fit is exact, so there is no noise to test the terms against. "
            "Check that no column is computed from the response."
        )
    elif result.score.better_than_guessing and held_out > 1.5 * found.rmse:
        yield (
            f"The held-out error is {figure(held_out / found.rmse)} times the in-sample error, so R² "
            "and the p-values flatter this model. Fewer terms or more rows would narrow the gap."
        )
    if dependent := fit.dependent:
        reasons = "; ".join(_dependence(fit, place) for place in dependent[:5])
        yield (
            f"Left out {counted(len(dependent), 'term')} that these rows cannot tell from earlier ones: "
            f"{reasons}{'; and more' if len(dependent) > 5 else ''}. This costs the fit nothing. "
            "To keep a different column of a dependent set, name the one to leave out in Ignore=."
        )
    if found.white.p < 0.05:
        yield (
            f"By White's test, the scatter changes with the fitted value ({p_text(found.white.p)}), so "
            "standard errors are unreliable, and intervals hold only on average. A logarithm of the "
            "response may help."
        )
    if result.by_level and any(len(fold.trace["terms"]) < len(fit.names) for fold in result.by_level.kept):
        yield "Without some levels, the remaining rows could not fit every term, and fewer were used."


def _dependence(fit: Analysis, place: int) -> str:
    parts = [fit.name(other) for other in fit.factor.determined_by(place) if other]
    return f"{fit.name(place)} follows from {listed(parts, 5)}" if parts else f"{fit.name(place)} is constant"


def columns(fit: Analysis) -> dict[str, Array]:
    found = fit.diagnostics
    return {"fitted": found.fitted, "residual": found.residuals} | {
        name: getattr(found, name) for name in ("studentised", "leverage", "cook")
    }


def fields(result: Regression) -> dict[str, Any]:
    fit: Analysis = result.analysis
    found = fit.diagnostics
    terms = zip(fit.names, found.coefficients, found.se, found.t, found.p, strict=True)
    return {
        "terms": [dict(zip(("name", "coefficient", "se", "t", "p"), term, strict=True)) for term in terms],
        "dropped": fit.dropped,
        "dependent": [fit.name(place) for place in fit.dependent],
        "steps": [
            {"action": "add" if step.entered else "drop", "term": fit.name(step.term), "p": step.p}
            for step in fit.selection.steps
        ],
        **{name: getattr(found, name) for name in _PLAIN},
        "overall_test": None if result.preselected else vars(fit.overall),
        "sigma": fit.solution.polynomial.sigma,
        "white_p": found.white.p,
        "white": vars(found.white),
        "influential_rows": result.data.row_numbers[found.influential()],
    }
