"""Linear discriminant analysis: normal classes that share one covariance."""

import numpy as np

from nvclass.data import Array
from nvclass.methods.contract import Fitted, Method, Problem, Shape, one_at_a_time
from nvclass.methods.covariance import without_each
from nvclass.methods.discriminant import Frame, Options, log_priors, singular_note
from nvclass.methods.linear import score
from nvclass.methods.recipe import Recipe


@one_at_a_time
def fit(problem: Problem) -> Fitted:
    frame = Frame.of(problem)
    covariance = frame.pooled(problem.options.shrinkage)
    slopes = covariance.solve(frame.means)
    weights, centre = np.zeros((problem.x.shape[1], problem.classes)), np.zeros(problem.x.shape[1])
    weights[frame.columns], centre[frame.columns] = (slopes / frame.unit).T, frame.centre
    intercept = log_priors(problem.priors) - np.einsum("kj,kj->k", slopes, frame.means) / 2
    notes = frame.notes
    if covariance.forced:
        notes += (singular_note("The pooled covariance", frame.freedom < len(frame.columns)),)
    arrays = {"weights": weights, "centre": centre, "intercept": intercept}
    return Fitted(arrays, {"shrinkage": np.array([covariance.shrinkage])}, notes)


def leave_one_out(problem: Problem) -> Array:
    frame, shrinkage = Frame.of(problem), problem.options.shrinkage
    likelihood = np.full((len(frame.y), problem.classes), np.nan)
    if not 0 < len(frame.columns) < frame.freedom - 1 or frame.pooled(shrinkage).forced:
        return likelihood
    scatter = frame.residuals.T @ frame.residuals
    for rows in frame.pieces(np.flatnonzero(frame.counts[frame.y] > 1), shrinkage):
        own, residuals = frame.y[rows], frame.residuals[rows]
        stretch = (frame.counts[own] / (frame.counts[own] - 1))[:, None]
        offsets = frame.z[rows, None] - frame.means
        offsets[np.arange(len(rows)), own] *= stretch  # Without the row, its class's mean moves away.
        distances, _ = without_each(
            scatter, residuals * np.sqrt(stretch), offsets, frame.freedom - 1, shrinkage
        )
        likelihood[rows] = -distances / 2
    return likelihood


def seconds(recipe: Recipe, shape: Shape) -> float:
    return 2e-4 + shape.rows * shape.inputs * (1e-8 + 3e-10 * min(shape.rows, shape.inputs))


METHOD = Method(
    "linear discriminant analysis",
    fit,
    seconds,
    score,
    options=Options,
    weights_rows=False,
    drops_level=True,
    shows_model=True,
    is_linear=lambda recipe: True,
    leave_one_out=leave_one_out,
)
