"""Leave-one-out without refitting, for methods that have a formula for it."""

import numpy as np

from nvclass.data import Array
from nvclass.engine.folds import Folds
from nvclass.engine.ranges import column_ranges, unusable
from nvclass.engine.split import Split
from nvclass.engine.study import Study
from nvclass.methods import load_method
from nvclass.methods.contract import Scores, class_priors
from nvclass.methods.discriminant import log_priors


def has_formula(study: Study, folds: Folds) -> bool:
    recipe = study.recipes[0]
    return (
        folds.scheme == "loo"
        and not (study.nested or study.decisions.novelty or study.groupings)
        and load_method(recipe.method).leave_one_out is not None
        and study.can_update(recipe)
    )


def by_formula(study: Study, folds: Folds, screened: bool = True) -> tuple[Array, Scores] | None:
    """The rows whose scores need no refit, and those scores, with the extra `unusable` if `screened`."""
    recipe, formula = study.recipes[0], load_method(study.recipes[0].method).leave_one_out
    if not (formula and has_formula(study, folds)):
        return None
    preparation, _, problem = Split.whole(study).prepared(recipe)
    likelihood = formula(problem)
    solved = np.flatnonzero(np.isfinite(likelihood).all(axis=1))
    if not len(solved):
        return None
    one_row = np.eye(study.classes, dtype=np.int16)
    priors = class_priors(recipe.priors, np.maximum(problem.counts - one_row, 0))[study.y[solved]]
    scores = Scores.from_logits(likelihood[solved] + log_priors(priors))
    extras = {"shares": priors}
    if screened:
        extras["unusable"] = _unusable(study, preparation.roles(len(study.features)))[solved]
    return solved, Scores(scores.probability, scores.call, one_row[scores.call], extras)


def _unusable(study: Study, roles: tuple[Array, Array, Array]) -> Array:
    """Only a row that holds a column's least or greatest value can lie outside the range of the others."""
    x, columns, ends = study.x, np.arange(len(study.features)), study.extreme_rows
    others = x.copy(order="K")
    others[ends, columns] = np.nan
    rows, found = np.flatnonzero(np.bincount(ends.ravel())), np.zeros((len(x), 2), np.int32)
    ranges = np.where(
        ends[:, None] == rows[:, None], column_ranges(others)[:, None], x[ends, columns][:, None]
    )
    found[rows] = unusable(x[rows], ranges, len(x) - 1, *roles)
    return found
