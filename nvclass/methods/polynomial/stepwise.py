"""Choosing terms by their p-values. A step is a rank-one update, whatever the number of rows."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr

from nvclass.data import Array
from nvclass.methods.polynomial.algebra import invert, lengths, less_outer, triangle
from nvclass.methods.polynomial.factor import DEPENDENT, Factor
from nvclass.methods.polynomial.options import Options


@dataclass(frozen=True)
class Step:
    entered: bool
    term: int
    p: float
    size: int  # Terms after the step, with the constant.
    rss: float


@dataclass(frozen=True)
class Selection:
    chosen: Array  # Places in the basis, ascending; the constant is always first.
    steps: tuple[Step, ...] = ()
    first_rss: float = np.nan
    undone: int = 0  # Last steps of a forward search that were taken back, and are not in `steps`.


def select(factor: Factor, options: Options) -> Selection:
    if options.fixed is not None:
        return Selection(np.array(options.fixed))
    if options.stepwise == "none":
        return Selection(factor.independent)
    if options.stepwise == "backward":
        # A test needs one residual degree of freedom, which a fold may have taken.
        return _backward(factor, factor.independent[: max(1, factor.rows - 1)], options.p_remove)
    selection = _forward(factor, options.p_enter, options.p_remove if options.stepwise == "both" else None)
    # With more terms than rows, the best of them passes its test at nearly every step.
    return _beyond_chance(factor, selection, options.p_enter) if factor.wide else selection


def best_single_term(factor: Factor) -> tuple[float, float]:
    """F for the term that explains most on its own, and Bonferroni's p for the best of all the terms."""
    remainder = _Remainder(factor, [0])
    gain = remainder.strongest()[1]
    rss = max(remainder.rss - gain, 0.0)
    p = _p_value(factor, gain, rss, 2) * (len(factor.basis.terms) - 1)
    return (gain * (factor.rows - 2) / rss if rss else np.nan), min(p, 1.0)


def _p_value(factor: Factor, gain: float, rss: float, size: int) -> float:
    """For a term that explains `gain` in a model of `size` terms that leaves `rss`."""
    freedom = factor.rows - size
    return float(2 * stdtr(freedom, -math.sqrt(gain / max(rss / freedom, factor.least_variance))))


def _backward(factor: Factor, chosen: Array, p_remove: float) -> Selection:
    """Column j of `duals` is orthogonal to every term but j, so y along it is what only j explains."""
    steps: list[Step] = []
    first_rss = None
    while True:
        size = len(chosen)
        upper = triangle(np.column_stack([factor.raw_root[:, chosen], factor.effects]))
        duals, effects = np.asfortranarray(invert(upper[:size, :size]).T), upper[:size, size]
        rss = factor.rss + float(np.sum(upper[size:] ** 2))
        first_rss = rss if first_rss is None else first_rss
        duals /= lengths(duals)
        duals[:, 0] = 0
        along, squares = effects @ duals, np.ones(size)
        barred = np.where(np.arange(size) > 0, 0.0, np.inf)
        # Start afresh when a dual has lost digits to cancellation, or most of the matrix is dead weight.
        while squares[squares.argmin()] > 1e-5 and 2 * size + 30 > len(chosen):
            weakest = int((along * along / squares + barred).argmin())
            if size == 1:
                return Selection(chosen[:1], tuple(steps), first_rss)
            dual = duals[:, weakest]
            direction = dual / math.sqrt(dual.dot(dual))
            effect = float(effects.dot(direction))
            if (p := _p_value(factor, effect**2, rss, size)) < p_remove:
                return Selection(_unbarred(chosen, barred), tuple(steps), first_rss)
            size, rss = size - 1, rss + effect**2
            steps.append(Step(False, int(chosen[weakest]), p, size, rss))
            overlaps = direction.dot(duals)
            duals = less_outer(duals, direction, overlaps)
            along -= effect * overlaps
            squares -= overlaps * overlaps
            barred[weakest], squares[weakest] = np.inf, 1.0
        chosen = _unbarred(chosen, barred)


def _unbarred(chosen: Array, barred: Array) -> Array:
    return np.append(0, chosen[barred == 0])


class _Remainder:
    """What the chosen terms leave unexplained of every term and, in the last column, of the response."""

    def __init__(self, factor: Factor, chosen: list[int]) -> None:
        self.matrix = np.asfortranarray(np.column_stack([factor.raw_root, factor.effects]))
        self.matrix[0] = 0  # The constant lies along the first axis.
        self.base_rss = factor.rss
        self.least = np.zeros(factor.root.shape[1])
        if len(factor.independent) < len(self.least):
            rounding = factor.noise * lengths(factor.basis.expansion[1:])
            self.least = DEPENDENT * lengths(self.matrix[:, :-1]) + rounding
        for term in chosen[1:]:
            self.enter(term)

    @property
    def rss(self) -> float:
        return self.base_rss + float(self.matrix[:, -1] @ self.matrix[:, -1])

    def enter(self, term: int) -> None:
        direction = self.matrix[:, term] / np.linalg.norm(self.matrix[:, term])
        self.matrix = less_outer(self.matrix, direction, direction @ self.matrix)
        self.matrix[:, term] = 0

    def strongest(self) -> tuple[int, float]:
        terms = self.matrix[:, :-1]
        left = lengths(terms)
        gains = (self.matrix[:, -1] @ terms / np.where(left > self.least, left, np.inf)) ** 2
        # Dependent terms tie, and rounding must not choose among them.
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        return best, float(gains[best])


def _forward(factor: Factor, p_enter: float, p_remove: float | None) -> Selection:
    chosen = [0]
    steps: list[Step] = []
    seen: set[tuple[int, ...]] = set()
    remainder = _Remainder(factor, chosen)
    first_rss = remainder.rss
    while len(chosen) < min(len(factor.independent), factor.rows - 1) and tuple(chosen) not in seen:
        seen.add(tuple(chosen))
        term, gain = remainder.strongest()
        if gain == 0:
            break
        remainder.enter(term)
        if (p := _p_value(factor, gain, remainder.rss, len(chosen) + 1)) >= p_enter:
            break
        chosen = sorted([*chosen, term])
        steps.append(Step(True, term, p, len(chosen), remainder.rss))
        if p_remove is not None and (pruned := _backward(factor, np.array(chosen), p_remove)).steps:
            steps += pruned.steps
            chosen = pruned.chosen.tolist()
            remainder = _Remainder(factor, chosen)
    return Selection(np.array(chosen), tuple(steps), first_rss)


def _beyond_chance(factor: Factor, selection: Selection, p_enter: float) -> Selection:
    """Cut a forward search back to its last model that the best of so many sets of terms cannot explain.

    The terms added since the last such model are tested together, with Bonferroni's correction for
    every set of that size. Terms that are weak alone but strong together thus stay.
    """
    taken, size, rss = 0, 1, selection.first_rss
    for number, step in enumerate(selection.steps, 1):
        if (added := step.size - size) > 0:
            freedom = factor.rows - step.size
            f = (rss - step.rss) / added / max(step.rss / freedom, factor.least_variance)
            sets = math.comb(len(factor.basis.terms) - size, added)
            if not fdtrc(added, freedom, f) < p_enter / min(sets, 1e300):
                continue
        taken, size, rss = number, step.size, step.rss
    steps, chosen = selection.steps[:taken], {0}
    for step in steps:
        chosen ^= {step.term}
    return Selection(np.array(sorted(chosen)), steps, selection.first_rss, len(selection.steps) - taken)
