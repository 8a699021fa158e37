"""How long a clustering should take, without loading the code that does it."""

from dataclasses import dataclass

import numpy as np

from nvclass.clustering.gaussians import is_oriented, rows_needed
from nvclass.clustering.inputs import component_count, numeric_columns
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.request import check_request, models_for
from nvclass.data import Dataset

START = 0.6  # Seconds, to load the compiled code.


@dataclass(frozen=True)
class Cost:
    counts: range  # The numbers of clusters to try.
    columns: int  # The numeric ones.
    components: int  # 0 if the columns are used as they are.
    seconds: float  # On one core.
    pieces: int  # The most workers that could share them.
    quicker: str  # What would save time.


def estimate(data: Dataset, options: ClusterOptions) -> Cost:
    """Raises InputError if the settings do not suit the table."""
    counts, rows = check_request(data, options), len(data.x)
    columns = len(numeric_columns(data.x, data.features))
    components = 0 if options.method == "binomial" else component_count(options.components, rows, columns)
    width = components or columns
    seconds, pieces, quicker = START + 3e-7 * data.x.size + 4e-5 * columns, 1, "A narrower range of Clusters"
    seconds += sum(counts) * min(rows, 2000) * 2e-8 + 2e-5 * counts[-1] ** 2
    if options.method == "mixture":
        seconds += _mixture_seconds(rows, width, counts, options)
        pieces, quicker = len(counts), f"{quicker}, one Covariance model or Method=twostep"
    elif options.method == "twostep":
        cells = width + sum(len(feature.levels or ()) for feature in data.features)
        seconds += cells * (2.5e-9 * min(rows, 2000) ** 2 + rows * (1e-7 + 1e-8 * counts[-1]))
        quicker = "Fewer Features"
    else:
        seconds += sum(counts) * min(options.max_cycles, 1000) * min(rows, _distinct_counts(data)) * 1.5e-8
    return Cost(counts, columns, components, seconds, pieces, quicker)


def _mixture_seconds(rows: int, width: int, counts: range, options: ClusterOptions) -> float:
    """Starts are compared on a sample, and then one fit a model goes on with all the rows."""
    sample, seconds = min(rows, max(2000, 50 * width)), 0.0
    for model in models_for(options.covariance, width):
        allowed = (k for k in counts if rows >= rows_needed(model, k, width, options.regularize))
        gaussians = sum(k * (1 + k / 25) for k in allowed)  # More of them also converge more slowly.
        a_row, a_step = width + 4.0, 2 * width**2
        if is_oriented(model):
            a_row, a_step = a_row + width**2 / 10, 3 * width**3
        seconds += gaussians * ((5 * sample + 2 * rows) * a_row + 5 * a_step) * 6e-9
    return seconds


def _distinct_counts(data: Dataset) -> float:
    return float(np.prod(np.ptp(data.x, axis=0) + 1))
