"""Empty cells, which are filled, and which may themselves tell the class or the response."""

from collections.abc import Iterator

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.sample import Sample
from nvclass.methods.contract import Problem
from nvclass.wording import quoted

FEWEST_GAPS = 3
TELLING = 15.0  # Rows times a squared correlation: chi-squared, with p about 0.0001.


def fit_gaps(x: Array, numeric: Array) -> Arrays:
    """What fills each column's gaps, and the columns whose gaps become 0/1 inputs of their own."""
    gaps = np.isnan(x)
    present = np.maximum(len(x) - gaps.sum(axis=0), 1)
    fill = np.sort(x, axis=0)[(present - 1) // 2, np.arange(x.shape[1])]  # NaN sorts last.
    fill[~numeric] = np.nansum(x[:, ~numeric], axis=0) / present[~numeric]
    often = np.flatnonzero(len(x) - present >= FEWEST_GAPS).tolist()
    distinct = {gaps[:, column].tobytes(): column for column in reversed(often)}
    return {"fill": np.nan_to_num(fill), "gappy": np.array(sorted(distinct.values()), int)}


def gap_notes(problem: Problem, gaps: Array, gappy: Array, sample: Sample) -> Iterator[str]:
    """A cell may be empty because of the outcome, which a new row does not have yet."""
    marks, squares = gaps[:, gappy], np.square(sample.centred).sum(axis=0)
    statistics = np.square(sample.centred.T @ marks) / (np.outer(squares, marks.var(axis=0)) + 1e-12)
    target = "class" if problem.classes else "response"
    for column in gappy[statistics.max(axis=0) > TELLING + 2 * np.log(len(squares))].tolist():
        name = problem.names[column] if problem.names else f"column {column + 1}"
        name = name if problem.numeric is None or problem.numeric[column] else name.partition("=")[0]
        yield (
            f"Whether {quoted(name)} is empty tells the {target}, and the model uses that. If its cells were "
            "filled in or left empty after the outcome was known, this is a leak: add the column to Ignore."
        )
