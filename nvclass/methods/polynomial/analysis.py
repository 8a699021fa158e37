"""The fit on all rows, with the statistics that a report gives of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nvclass.data import Array
from nvclass.methods.polynomial.diagnostics import Diagnostics, diagnose, f_test
from nvclass.methods.polynomial.factor import Factor
from nvclass.methods.polynomial.options import Options
from nvclass.methods.polynomial.solve import Solution, solve
from nvclass.methods.polynomial.stepwise import Selection, best_single_term
from nvclass.methods.polynomial.terms import term_name


@dataclass(frozen=True)
class OverallTest:
    """Whether any term matters. It ignores the selection, so it holds its level."""

    kind: str  # "full model" or "best term".
    f: float
    p: float


@dataclass(frozen=True)
class Analysis:
    options: Options
    columns: tuple[str, ...]
    x: Array
    y: Array
    factor: Factor
    selection: Selection
    solution: Solution

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self.solution, self.x, self.y)

    @property
    def selects(self) -> bool:
        return self.options.stepwise != "none"

    @cached_property
    def full(self) -> Solution | None:
        """The model with every term, if the rows can give one."""
        if not self.selects:
            return self.solution
        return None if self.factor.wide else solve(self.factor, self.factor.independent)

    @cached_property
    def overall(self) -> OverallTest:
        if self.full is None:
            return OverallTest("best term", *best_single_term(self.factor))
        return OverallTest("full model", *f_test(self.full, self.diagnostics.total_ss))

    @property
    def settled(self) -> Options:
        """The options that fit these same terms to other rows."""
        return replace(self.options, fixed=tuple(self.selection.chosen.tolist()))

    def kept_shares(self, sets: Sequence[frozenset[int]]) -> list[float]:
        """For each term of the model, the share of these sets of places that hold it."""
        places = (self.factor.basis.place[term] for term in self.solution.terms)
        return [sum(place in one for one in sets) / len(sets) for place in places]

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
