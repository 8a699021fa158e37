"""From a table to a fitted model, or to the reason why there can be none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Dataset, Feature
from nvclass.errors import InputError, SettingError
from nvclass.methods.polynomial.diagnostics import Diagnostics, diagnose
from nvclass.methods.polynomial.factor import Factor
from nvclass.methods.polynomial.solve import Solution, solve
from nvclass.methods.polynomial.stepwise import Selection, select
from nvclass.methods.polynomial.terms import Term, all_terms, count_terms, term_name
from nvclass.prepare.options import PrepareOptions
from nvclass.prepare.preparation import Preparation, encoded_columns, fit_preparation
from nvclass.regression.options import RegressOptions

MOST_TERMS = 3000
LARGEST_POWER = 100  # Of ten. Beyond it, squares and coefficients leave the range of floating point.


@dataclass(frozen=True)
class Fit:
    data: Dataset
    options: RegressOptions
    preparation: Preparation
    x: Array  # Imputed, with categories as 0/1 columns.
    y: Array
    factor: Factor
    selection: Selection
    solution: Solution
    diagnostics: Diagnostics
    columns: tuple[str, ...]

    def name(self, place: int) -> str:
        """Of a candidate term."""
        return term_name(self.factor.basis.terms[place], self.columns)

    @property
    def names(self) -> list[str]:
        """Of the terms in the model."""
        return [term_name(term, self.columns) for term in self.solution.terms]

    @property
    def dropped(self) -> list[str]:
        return [self.name(step.term) for step in self.selection.steps if not step.entered]

    @property
    def dependent(self) -> list[int]:
        """Candidates that earlier ones determine. They matter only where selection starts from them all."""
        if self.options.stepwise in ("forward", "both"):
            return []
        return np.setdiff1d(np.arange(len(self.factor.basis.terms)), self.factor.independent).tolist()


def prepare(x: Array, features: Sequence[Feature]) -> Preparation:
    return fit_preparation(x, features, PrepareOptions(scaling=False), drop_first=True)


def fit(data: Dataset, options: RegressOptions) -> Fit:
    terms, y = candidate_terms(data, options), data.response
    assert y is not None
    preparation = prepare(data.x, data.features)
    x, columns = preparation.apply(data.x), preparation.names(data.features)
    factor = Factor.of(x, y, terms)
    selection = select(factor, options)
    solution = solve(factor, selection.chosen)
    diagnostics = diagnose(solution, x, y)
    return Fit(data, options, preparation, x, y, factor, selection, solution, diagnostics, columns)


def candidate_terms(data: Dataset, options: RegressOptions) -> tuple[Term, ...]:
    """Raises if these rows and settings cannot give a model."""
    _check_values(data, options.degree)
    if options.stepwise == "both" and options.p_enter > options.p_remove:
        cause = f"PEnter is above PRemove ({options.p_remove:g}), so a term could enter and leave for ever."
        raise SettingError("PEnter", cause, "Lower PEnter, or raise PRemove.")
    source, level = encoded_columns(data.features, drop_first=True)
    indicators = Counter(source[level >= 0].tolist())
    count = count_terms(int(np.sum(level < 0)), list(indicators.values()), options.degree)
    if count > MOST_TERMS:
        cause = (
            f"Degree={options.degree} makes {count:,} terms of these columns; the limit is {MOST_TERMS:,}."
        )
        raise SettingError("Degree", cause, "Lower Degree, or choose fewer columns with Features=.")
    category = [column if column in indicators else None for column in source.tolist()]
    terms = all_terms(category, options.degree)
    if len(terms) >= len(data.x) and options.stepwise in ("backward", "none"):
        _refuse_saturated(data, terms, options)
    return terms


def _check_values(data: Dataset, degree: int) -> None:
    y, file = data.response, data.source.name
    assert y is not None
    if len(y) < 3:
        raise InputError(f"A regression needs at least 3 rows, but there are {len(y)}.", "Add rows.", file)
    if y.min() == y.max():
        cause = f"The response {data.label_name!r} is {y[0]:g} in every row, so there is nothing to explain."
        raise InputError(cause, "Name another with LabelColumn=.", file)
    sizes = [np.abs(y).max(), *np.fmax.reduce(np.abs(data.x), axis=0)]
    powers = [1, *[degree] * len(data.features)]
    for name, size, power in zip([data.label_name, *data.feature_names], sizes, powers, strict=True):
        if size > 0 and abs(np.log10(size)) * power > LARGEST_POWER:
            cause = (
                f"The values of {name!r} reach {size:.3g}, too far from 1 to compute with at Degree={degree}."
            )
            raise InputError(cause, "Give the column in other units.", file)


def _refuse_saturated(data: Dataset, terms: tuple[Term, ...], options: RegressOptions) -> None:
    """Enough of the terms may be redundant, such as the square of a 0/1 column, for the rest to be tested."""
    x = prepare(data.x, data.features).apply(data.x)
    if len(Factor.of(x, np.zeros(len(x)), terms).independent) < len(np.unique(x, axis=0)):
        return
    cause = (
        f"Degree={options.degree} makes {len(terms):,} terms with the constant, but there are only "
        f"{len(x):,} rows. Such a model can fit anything, so Stepwise={options.stepwise} cannot test it."
    )
    lower = "lower Degree, " * (options.degree > 1)
    remedy = f"Set Stepwise=forward, which adds terms one by one, {lower}or choose columns with Features=."
    raise SettingError("Degree" if options.degree > 1 else "Stepwise", cause, remedy)
