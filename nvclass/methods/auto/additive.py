"""A member that adds up a smooth curve for each column: a line and three steps."""

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.sample import Sample, softened

MOST_COLUMNS = 60
KNOT_QUANTILES = np.array([1 / 6, 1 / 2, 5 / 6])
TYPICAL_CURVATURE = 0.1  # Of the log loss in the log odds, p (1 - p).


def fit(sample: Sample, settings: Array, *_: object) -> Arrays:
    from nvclass.methods.auto.compiled.cholesky import solve
    from nvclass.methods.auto.compiled.logistic import fit_path

    columns, ridges = sample.best_columns(MOST_COLUMNS), settings[:, 0].copy()
    x = sample.inputs.robust[:, columns]
    knots = np.sort(x, axis=0)[(KNOT_QUANTILES * len(x)).astype(int)]
    # The ridge falls hardest on idle columns.
    scales = np.append(np.tile(np.sqrt(sample.emphasis[columns]), 1 + len(knots)), 1)[:, None]
    terms = np.ascontiguousarray(_expand(x, knots).T * scales)
    if sample.classes:
        base, curvature = (
            np.repeat(sample.base[:, None], len(x), axis=1),
            TYPICAL_CURVATURE * (terms @ terms.T),
        )
        weights = fit_path(terms, curvature, base, sample.targets.T.copy(), ridges).mT
    else:
        weights = solve(terms @ terms.T, ridges, terms @ sample.centred)
    return {"columns": columns, "knots": knots, "weights": weights * scales}


def evidence(arrays: Arrays, inputs: Inputs) -> Array:
    scores = _expand(inputs.robust[:, arrays["columns"]], arrays["knots"]) @ arrays["weights"]
    return 2 * softened(scores, knee=8) if scores.shape[-1] > 1 else scores


def _expand(x: Array, knots: Array) -> Array:
    steps = 0.6 * np.tanh(2 * (x[:, None, :] - knots)).reshape(len(x), -1)
    return np.hstack([0.5 * x, steps, np.full((len(x), 1), 5.0)])  # A large constant escapes the ridge.
