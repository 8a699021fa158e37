"""Quadratic discriminant analysis: normal classes, each with its own covariance."""

import numpy as np

from nvclass.data import Array, Arrays, rows_of
from nvclass.methods import lda
from nvclass.methods.contract import Fitted, Method, Problem, Scores, Shape, one_at_a_time
from nvclass.methods.covariance import Covariance, estimate, without_each
from nvclass.methods.discriminant import FLAT, Frame, Options, log_priors, singular_note
from nvclass.methods.recipe import Recipe


def _covariances(frame: Frame, shrinkage: float | str) -> list[Covariance]:
    squares = np.einsum("ij,ij->j", frame.residuals, frame.residuals)
    pooled = np.sqrt(squares / max(frame.freedom, 1)).clip(FLAT)
    return [
        estimate(rows_of(frame.residuals, frame.y == label), count - 1, shrinkage, pooled)
        for label, count in enumerate(frame.counts.tolist())
    ]


def _log_density(covariance: Covariance, offsets: Array) -> Array:
    return -(covariance.distances(offsets) + covariance.log_determinant) / 2


@one_at_a_time
def fit(problem: Problem) -> Fitted:
    frame = Frame.of(problem)
    covariances = _covariances(frame, problem.options.shrinkage)
    arrays = {"columns": frame.columns, "centre": frame.centre, "unit": frame.unit, "means": frame.means}
    arrays["log_priors"] = log_priors(problem.priors)
    for label, covariance in enumerate(covariances):
        arrays |= covariance.arrays(f"class{label}_")
    forced = [count for count, c in zip(frame.counts, covariances, strict=True) if count and c.forced]
    notes = frame.notes
    if forced:
        notes += (singular_note("A class's covariance", min(forced) <= len(frame.columns)),)
    return Fitted(arrays, {"shrinkage": np.array([c.shrinkage for c in covariances])}, notes)


def score(arrays: Arrays, x: Array) -> Scores:
    z = (x[:, arrays["columns"]] - arrays["centre"]) / arrays["unit"]
    densities = [
        _log_density(Covariance.from_arrays(arrays, f"class{label}_"), z - mean)
        for label, mean in enumerate(arrays["means"])
    ]
    return Scores.from_logits(np.column_stack(densities) + arrays["log_priors"])


def leave_one_out(problem: Problem) -> Array:
    frame, shrinkage = Frame.of(problem), problem.options.shrinkage
    covariances = _covariances(frame, shrinkage)
    # A column that is flat in a class borrows the pooled deviation, which every row changes.
    flat = any(
        np.ptp(frame.z[frame.y == label], axis=0).min(initial=1) < FLAT for label in np.unique(frame.y)
    )
    if flat or not 0 < len(frame.columns) < len(frame.y) - 2:
        return np.full((len(frame.y), problem.classes), np.nan)
    likelihood = np.column_stack(
        [_log_density(c, frame.z - m) for c, m in zip(covariances, frame.means, strict=True)]
    )
    for label, count in enumerate(frame.counts.tolist()):
        members = np.flatnonzero(frame.y == label)
        if covariances[label].forced or count <= len(frame.columns) + 2:
            likelihood[members] = np.nan
            continue
        scatter, stretch = frame.residuals[members].T @ frame.residuals[members], count / (count - 1)
        for rows in frame.pieces(members, shrinkage):
            residuals = frame.residuals[rows]
            offsets = stretch * residuals[:, None]
            distances, sizes = without_each(
                scatter, np.sqrt(stretch) * residuals, offsets, count - 2, shrinkage
            )
            likelihood[rows, label] = -(distances[:, 0] + sizes) / 2
    return likelihood


def seconds(recipe: Recipe, shape: Shape) -> float:
    return lda.seconds(recipe, shape) + shape.classes * (1e-4 + 2e-9 * min(shape.rows, shape.inputs) ** 3)


METHOD = Method(
    "quadratic discriminant analysis",
    fit,
    seconds,
    score,
    options=Options,
    weights_rows=False,
    drops_level=True,
    shows_model=True,
    leave_one_out=leave_one_out,
)
