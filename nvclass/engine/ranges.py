"""No verdict on no data: rows with nothing usable, or absurdly far outside the training range."""

from collections.abc import Sequence

import numpy as np

from nvclass.data import Array, Coded, Feature
from nvclass.prepare.preparation import Preparation

USABLE, EMPTY, FAR, NO_LOGARITHM = range(4)
FAR_ALONE, FAR_TOGETHER = 200, 4  # In widths of the training range: for one column, and for half of them.
DEVIATIONS = 3
FEW_ROWS = 10  # The range of fewer rows is too narrow to go by as it is.


def column_ranges(x: Array) -> Array:
    """(2, features): the least and greatest values; NaN for an empty column."""
    return np.array([np.fmin.reduce(x), np.fmax.reduce(x)])


def assumed_ranges(preparation: Preparation, features: int) -> Array:
    """For a model of format 1, which kept none: a few deviations about each standardised column's mean."""
    ranges = np.full((2, features), np.nan)
    if not preparation.transform:
        ends = preparation.centre + np.outer([-DEVIATIONS, DEVIATIONS], preparation.spread)
        ranges[:, preparation.source[preparation.chosen]] = ends
    return ranges


def unusable(x: Array, ranges: Array, rows: int, used: Array, numeric: Array, logged: Array) -> Array:
    """(rows, 2): why each row gets no answer, if it gets none, and the column that shows it.

    `ranges` is from `rows` training rows, and may differ from row to row. The masks mark the columns
    that the model uses, those that hold numbers, and those that it takes the logarithm of.
    """
    found = np.zeros((len(x), 2), np.int32)
    low, high = ranges
    with np.errstate(all="ignore"):
        odd = np.flatnonzero(~((x >= low) & (x <= high)).all(axis=1))
        if not len(odd):
            return found
        low, high = (np.broadcast_to(end, x.shape)[odd] if end.ndim > 1 else end for end in ranges)
        x, judged = x[odd], used & numeric & (high > low)
        beyond = np.maximum(x - high, low - x) / (high - low)
        # A positive quantity in a larger unit is near 0, which only a ratio shows to be far.
        smaller = np.log(low / x) / np.maximum(np.log(high / low), 0.4)
        smaller = np.where((low > 0) & (x > 0), smaller, 0)
        beyond = np.nan_to_num(np.where(judged, np.maximum(beyond, smaller), 0)) * min(rows / FEW_ROWS, 1)
    present, far = ~np.isnan(x), (beyond > FAR_TOGETHER).sum(axis=1)
    together = (far >= 2) & (2 * far >= (present & judged).sum(axis=1))
    for cause, marked, strength in (
        (FAR, together | (beyond > FAR_ALONE).any(axis=1), beyond),
        (NO_LOGARITHM, (negative := (x <= 0) & logged & used).any(axis=1), negative),
        (EMPTY, ~(present & used).any(axis=1) & used.any(), 0 * present),
    ):
        found[odd[marked], 0], found[odd[marked], 1] = cause, strength[marked].argmax(axis=1)
    return found


def reasons(found: Array, features: Sequence[Feature]) -> Coded:
    """What `unusable` found, in words; no text for a row that has an answer."""
    codes, marked = np.full(len(found), -1), np.flatnonzero(found[:, 0])
    kinds, codes[marked] = np.unique(found[marked] @ [len(features), 1], return_inverse=True)
    words = {
        EMPTY: "no usable value",
        FAR: "{} is far outside its training range: check the units",
        NO_LOGARITHM: "{} is not positive and has no logarithm",
    }
    return Coded(
        tuple(
            words[cause].format(features[column].name)
            for cause, column in (divmod(kind, len(features)) for kind in kinds.tolist())
        ),
        codes,
    )
