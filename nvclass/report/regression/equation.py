"""A polynomial's equation, its coefficients, and how its terms were chosen."""

from collections.abc import Iterator

import numpy as np

from nvclass.engine.regression import Regression
from nvclass.methods.polynomial.analysis import Analysis
from nvclass.methods.polynomial.diagnostics import information
from nvclass.report.document import Block, Cell, Line, Mark, Plot, Table, Verbatim
from nvclass.report.regression.numbers import cell, p_cell
from nvclass.wording import counted, listed, percent

SHORT_EQUATION = 6
WIDTH = 72
MOST_STEPS = 30
SEARCHES = {"backward": "Backward elimination", "forward": "Forward selection", "both": "Stepwise selection"}


def headline(result: Regression) -> Iterator[Block]:
    fit: Analysis = result.analysis
    size, candidates = len(fit.names) - 1, counted(len(fit.factor.basis.terms) - 1, "term")
    if search := SEARCHES.get(fit.options.stepwise):
        yield f"{search} kept {size:,} of {candidates} besides the constant."
    if size <= SHORT_EQUATION:
        yield _equation(fit, str(result.data.label_name))


def _equation(fit: Analysis, response: str) -> Verbatim:
    digits = _digits(fit)
    constant, *others = zip(fit.diagnostics.coefficients.tolist(), fit.names, strict=True)
    lines = [f"{response} = {constant[0]:.{digits}g}"]
    for value, name in others:
        piece = f" {'-' if value < 0 else '+'} {abs(value):.{digits}g} {name}"
        if len(lines[-1] + piece) > WIDTH:
            lines.append("   ")
        lines[-1] += piece
    return Verbatim("\n".join(lines))


def _digits(fit: Analysis) -> int:
    """Enough that the printed equation gives the fitted values, though large terms may cancel."""
    largest = np.abs(fit.x).max(axis=0)
    sizes = np.array([largest[list(term)].prod() for term in fit.solution.terms])
    tolerance = max(1e-3 * fit.diagnostics.rmse, 1e-9 * fit.y.std())
    cancelling = np.abs(fit.diagnostics.coefficients) @ sizes / tolerance
    return int(np.clip(np.ceil(np.log10(max(cancelling, 1))) + 1, 6, 17))


def coefficients(result: Regression) -> Iterator[Block]:
    fit: Analysis = result.analysis
    found, recipe = fit.diagnostics, result.trained.recipe
    if recipe.transform != "power" and recipe.spectral == "none":
        yield "The equation is in the file's units. Copy it with all its digits, since terms may cancel."
    else:
        yield "The equation holds for the transformed columns. Use the saved model to apply it to new rows."
    if len(fit.names) - 1 > SHORT_EQUATION:
        yield _equation(fit, str(result.data.label_name))
    header = ["Term", "Coefficient", "Standard error", "t", "p"]
    figures = zip(fit.names, found.coefficients, found.se, found.t, found.p, strict=True)
    rows = [[name, cell(value), cell(se), cell(t, 4), p_cell(p)] for name, value, se, t, p in figures]
    if (shares := result.fold_terms and fit.kept_shares(result.fold_terms)) and fit.selects:
        header.append("Folds that kept it")
        rows = [[*row, percent(share)] for row, share in zip(rows, shares, strict=True)]
    caption = "The same rows chose the terms and tested them, so these p-values are too small."
    yield Table(header, rows, caption if fit.selects or result.preselected else "")
    if bases := [f"{feature.name}={feature.levels[0]}" for feature in result.data.features if feature.levels]:
        yield f"A category's term is 1 in its rows and 0 elsewhere. The baseline is {listed(bases)}."


def selection(result: Regression) -> Iterator[Block]:
    fit: Analysis = result.analysis
    if not fit.selects:
        return
    if not fit.selection.steps:
        yield f"No term {'left' if fit.options.stepwise == 'backward' else 'entered'} the model."
    else:
        yield from _steps(fit)
    if undone := fit.selection.undone:
        yield (
            f"The search went on for {counted(undone, 'step')}, which were taken back: with more terms than "
            "rows, chance alone could explain as much."
        )
    if sets := result.fold_terms:
        yield f"Different sets of terms among the {len(sets):,} folds: {len(set(sets)):,}."


def _steps(fit: Analysis) -> Iterator[Block]:
    steps, total, rows = fit.selection.steps, fit.diagnostics.total_ss, len(fit.y)

    def state(size: int, rss: float) -> list[Cell]:
        return [size - 1, max(0.0, 1 - rss / total), cell(information(rss, rows, size)[0])]

    first = state(steps[0].size + (-1 if steps[0].entered else 1), fit.selection.first_rss)
    table: list[list[Cell]] = [[0, "start", None, None, *first]]
    for number, step in enumerate(steps, 1):
        action = "add" if step.entered else "drop"
        table.append([number, action, fit.name(step.term), p_cell(step.p), *state(step.size, step.rss)])

    def marks() -> list[Mark]:
        return [Line(range(len(table)), np.array([row[-1] for row in table], float), markers=len(table) < 50)]

    header = ["Step", "Action", "Term", "p", "Terms", "R²", "AIC"]
    if len(steps) > MOST_STEPS:
        caption = f"The start, and the last {MOST_STEPS} of {len(steps):,} steps. The JSON holds them all."
        yield Table(header, [table[0], *table[-MOST_STEPS:]], caption)
    else:
        yield Table(header, table)
    yield Plot("selection", "AIC after each step; lower is better.", marks, "Step", "AIC", height=3)


def rule(fit: Analysis) -> str:
    """For the methods paragraph."""
    options = fit.options
    enter, leave = f"entered at p < {options.p_enter:g}", f"left at p ≥ {options.p_remove:g}"
    rules = {"backward": leave, "forward": enter, "both": f"{enter} and {leave}"}[options.stepwise]
    return f"{SEARCHES[options.stepwise]} was repeated in each fold: terms {rules}."
