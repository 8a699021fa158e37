"""Stepwise polynomial regression by least squares."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array, Arrays, part_of, prefixed
from nvclass.errors import InputError, SettingError
from nvclass.methods.contract import Estimates, Fitted, Method, Outline, Problem, Shape, one_at_a_time
from nvclass.methods.polynomial.analysis import Analysis
from nvclass.methods.polynomial.equation import Polynomial
from nvclass.methods.polynomial.factor import Factor
from nvclass.methods.polynomial.options import Options
from nvclass.methods.polynomial.solve import Solution, solve
from nvclass.methods.polynomial.stepwise import select
from nvclass.methods.polynomial.terms import Term, all_terms, count_terms
from nvclass.methods.recipe import Recipe

MOST_TERMS = 3000
LARGEST_POWER = 100  # Of ten. Beyond it, squares and coefficients leave the range of floating point.


@one_at_a_time
def fit(problem: Problem) -> Fitted:
    if problem.train.all():
        return _analysed(problem, *_factored(problem, problem.x, problem.y))
    return _selected(*_factored(problem, *problem.training))


def _selected(factor: Factor, options: Options) -> Fitted:
    return _fitted(factor, solve(factor, select(factor, options).chosen))


def _analysed(problem: Problem, factor: Factor, options: Options) -> Fitted:
    """The fit to all rows, which is the one that is reported and saved."""
    x, y, selection = problem.x, problem.y, select(factor, options)
    solution = solve(factor, selection.chosen)
    fitted = _fitted(factor, solution)
    analysis = Analysis(options, problem.names, x, y, factor, selection, solution)
    arrays = fitted.arrays | {"most_leverage": np.array(analysis.diagnostics.leverage.max())}
    if analysis.full:
        arrays |= prefixed("full_", analysis.full.polynomial.arrays())
    used = np.isin(np.arange(x.shape[1]), [column for term in solution.terms for column in term])
    return Fitted(arrays, fitted.trace | {"used": used}, analysis=analysis)


def _fitted(factor: Factor, solution: Solution) -> Fitted:
    places = np.array([factor.basis.place[term] for term in solution.terms])
    return Fitted(solution.polynomial.arrays(), {"terms": places})


def predict(arrays: Arrays, x: Array) -> Estimates:
    """The mean response is the full model's, because a selected model's own interval is too narrow."""
    polynomial = Polynomial.from_arrays(arrays)
    value, leverage = polynomial.evaluate(x)
    extras = {
        "spread": polynomial.sigma * np.sqrt(1 + leverage),
        "freedom": np.full(len(x), polynomial.freedom),
        "remote": ~(leverage <= arrays.get("most_leverage", np.inf) * (1 + 1e-6)),
    }
    if "full_terms" in arrays:
        full = Polynomial.from_arrays(part_of(arrays, "full_"))
        extras["mean"], leverage = full.evaluate(x)
        extras["mean_spread"] = full.sigma * np.sqrt(leverage)
        extras["mean_freedom"] = np.full(len(x), full.freedom)
    return Estimates(value, extras)


@dataclass(frozen=True)
class Downdater:
    """Takes rows out of the whole table's QR factor, and selects again."""

    problem: Problem

    @cached_property
    def _whole(self) -> tuple[Factor, Options] | None:
        try:
            return _factored(self.problem, self.problem.x, self.problem.y)
        except InputError:  # `fit` raises it again, where one candidate may fail without stopping the rest.
            return None

    def without(self, rows: Array) -> Fitted | None:
        if self._whole is None:
            return None
        factor, options = self._whole
        if not len(rows):
            return _analysed(self.problem, factor, options)
        rest = factor.without(self.problem.x[rows], self.problem.y[rows])
        return _selected(rest, options) if rest else None


def _factored(problem: Problem, x: Array, y: Array) -> tuple[Factor, Options]:
    """The size of the whole table settles the kind of search, so that every fold makes the same one."""
    options, terms = problem.options, _terms(problem)
    _check_sizes(x, problem.names, options.degree)
    factor = Factor.of(x, y, terms)
    if len(terms) >= len(problem.x) and options.stepwise == "none":
        _refuse_saturated(factor, x, len(problem.x), options.degree)
    return factor, replace(options, stepwise=_search(options, len(terms), len(problem.x)))


def _search(options: Options, terms: int, rows: int) -> str:
    return "forward" if options.stepwise == "backward" and terms >= rows else options.stepwise


def _terms(problem: Problem) -> tuple[Term, ...]:
    category: list[int | None] = [None] * problem.x.shape[1]
    if problem.numeric is not None and problem.source is not None:
        pairs = zip(problem.numeric.tolist(), problem.source.tolist(), strict=True)
        category = [None if numeric else source for numeric, source in pairs]
    indicators = Counter(category)
    numeric = indicators.pop(None, 0)
    count = count_terms(numeric, list(indicators.values()), problem.options.degree)
    if error := _too_many(count, problem.options):
        raise error
    return all_terms(category, problem.options.degree)


def _too_many(count: int, options: Options) -> SettingError | None:
    if count <= MOST_TERMS:
        return None
    cause = f"Degree={options.degree} makes {count:,} terms of these columns; the limit is {MOST_TERMS:,}."
    remedy = "Lower Degree" if options.degree > 1 else "Set Method=pls"
    return SettingError("Degree", cause, f"{remedy}, or choose fewer columns with Features=.")


def _check_sizes(x: Array, names: Sequence[str], degree: int) -> None:
    sizes = np.maximum(x.max(axis=0), -x.min(axis=0))
    extreme = np.abs(np.log10(np.where(sizes > 0, sizes, 1))) * degree > LARGEST_POWER
    if extreme.any():
        name, size = names[int(extreme.argmax())], sizes[extreme.argmax()]
        cause = f"The values of {name!r} reach {size:.3g}, too far from 1 to compute with at Degree={degree}."
        raise InputError(cause, "Give the column in other units.")


def _refuse_saturated(factor: Factor, x: Array, rows: int, degree: int) -> None:
    """Enough of the terms may be redundant, such as the square of a 0/1 column, for the rest to be fitted."""
    if len(factor.independent) >= len(np.unique(x, axis=0)):
        cause = (
            f"Degree={degree} makes {len(factor.basis.terms):,} terms with the constant, but there are only "
            f"{rows:,} rows. With Stepwise=none, such a model would fit anything."
        )
        remedy = "Set Stepwise=forward, which adds terms one by one, or choose columns with Features=."
        raise SettingError("Stepwise", cause, remedy)


def _count(recipe: Recipe, outline: Outline) -> int:
    if outline.shape.inputs < outline.encoded:
        return count_terms(outline.shape.inputs, [], recipe.options.degree)
    indicators = [max(levels - 1, 1) for levels in outline.levels]
    return count_terms(outline.features - len(indicators), indicators, recipe.options.degree)


def check(recipe: Recipe, outline: Outline) -> Iterator[InputError]:
    options = recipe.options
    if options.stepwise == "both" and options.p_enter > options.p_remove:
        cause = f"PEnter is above PRemove ({options.p_remove:g}), so a term could enter and leave for ever."
        yield SettingError("PEnter", cause, "Lower PEnter, or raise PRemove.")
    if error := _too_many(_count(recipe, outline), options):
        yield error


def effective(recipe: Recipe, outline: Outline) -> dict[str, Any]:
    return {"Stepwise": _search(recipe.options, _count(recipe, outline), outline.shape.rows)}


def seconds(recipe: Recipe, shape: Shape) -> float:
    terms = min(count_terms(shape.inputs, [], recipe.options.degree), MOST_TERMS)
    return (
        4e-4 + 3e-5 * terms + 1e-9 * terms * min(terms, 300) ** 2 + 1e-10 * shape.rows * terms * (terms + 200)
    )


METHOD = Method(
    "a least-squares polynomial",
    fit,
    seconds,
    predict=predict,
    options=Options,
    check=check,
    effective=effective,
    describe=lambda recipe, shape: f"a least-squares polynomial of degree {recipe.options.degree}",
    drops_level=True,
    scaled=False,
    shows_model=True,
    updater=Downdater,
)
