"""Each feature on its own: its correlation with each class, its moments, and its normality."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from nvclass.data import Array, Dataset
from nvclass.prepare.preparation import column_names, encode, encoded_columns
from nvclass.prepare.scaling import varying
from nvclass.prepare.selection import MODERATE, SPECIFIC

LEAST_FOR_NORMALITY = 5
LEVEL = 0.05  # Of the tests.
CELLS_AT_ONCE = 2**18
_QUANTILES = (0.319, 0.367, 0.422, 0.455, 0.501, 0.538, 0.573, 0.608, 0.645, 0.689, 0.743, 0.778, 0.823)
_TAILS = (0.999, 0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1)


@dataclass(frozen=True)
class Screening:
    """A category is a 0/1 feature for each level. Missing cells are left out, not filled."""

    names: list[str]
    source: Array  # Each feature's column of the table.
    level: Array  # -1 for a number.
    r: Array  # (features, classes)
    # count, mean, deviation, ks and p, each (features, classes + 1). The last column is for all rows.
    figures: dict[str, Array]

    @property
    def strength(self) -> Array:
        """Shaped like `r`: 2 for specific, 1 for moderate, and otherwise 0."""
        return np.digitize(np.abs(self.r), [MODERATE, SPECIFIC])

    @property
    def ranking(self) -> Array:
        """The features, the most correlated with any class first."""
        return np.argsort(-np.abs(self.r).max(axis=1), kind="stable")

    @property
    def chance(self) -> float:
        """The |r| that the best of so many unrelated features passes in at most one table of twenty."""
        freedom, classes = max(self.figures["count"].max() - 2, 1), self.r.shape[1]
        t = stdtrit(freedom, LEVEL / 2 / (len(self.r) if classes == 2 else self.r.size))
        return float(np.sqrt(t**2 / (t**2 + freedom)))


def screen(data: Dataset) -> Screening:
    assert data.labels
    source, level = encoded_columns(data.features)
    members = [np.flatnonzero(data.labels.codes == label) for label in range(len(data.labels.names))]
    step, blocks = max(CELLS_AT_ONCE // len(data.x), 1), []
    with np.errstate(divide="ignore", invalid="ignore"):  # A class may have too few values.
        for part in (slice(start, start + step) for start in range(0, len(source), step)):
            values = np.ascontiguousarray(encode(data.x, source[part], level[part]).T)
            samples = [*(values.take(rows, axis=1) for rows in members), values]
            blocks.append(np.stack([_figures(sample, level[part] < 0) for sample in samples], axis=-1))
        count, mean, deviation, ks = np.concatenate(blocks, axis=1)
        own, rows = count[:, :-1], count[:, -1:]
        shift = mean[:, :-1] / deviation[:, -1:] - mean[:, -1:] / deviation[:, -1:]
        r = shift * np.sqrt(own / (rows - own) * rows / (rows - 1))
        figures = {"count": count.astype(int), "mean": mean, "deviation": deviation, "ks": ks}
        figures["p"] = lilliefors_p(ks, count)
    r = np.where(np.isfinite(r), r, 0).clip(-1, 1)
    return Screening(column_names(data.features, source, level), source, level, r, figures)


def _figures(values: Array, numeric: Array) -> Array:
    """The count, mean, deviation and distance from normal of each row of `values`, which is overwritten."""
    if not values.shape[1]:
        values = np.full((len(values), 1), np.nan)
    values.sort(axis=1)  # NaN sorts last.
    empty = np.isnan(values)
    count = values.shape[1] - empty.sum(axis=1)
    low, high = values[:, 0].copy(), values[np.arange(len(values)), count - 1]
    unit = np.maximum(np.maximum(-low, high), 1e-300)  # Squares of extreme values would not fit.
    unit = 2.0 ** np.floor(np.log2(unit))  # A power of two costs no digit.
    values /= unit[:, None]
    values[empty] = 0
    mean = values.sum(axis=1) / count
    values -= mean[:, None]
    values[empty] = 0
    deviation = np.sqrt(np.einsum("ij,ij->i", values, values) / (count - 1)) * varying(low, high)
    values /= deviation[:, None]
    gaps = ndtr(values, out=values)
    gaps -= np.arange(values.shape[1]) / count[:, None]
    gaps[empty] = 0
    ks = np.maximum(gaps.max(axis=1), 1 / count - gaps.min(axis=1))
    tested = numeric & (count >= LEAST_FOR_NORMALITY) & (deviation > 0)
    return np.array([count, mean * unit, deviation * unit, np.where(tested, ks, np.nan)])


def lilliefors_p(distance: Array, count: Array) -> Array:
    """Dallal and Wilkinson's approximation below 0.1, and simulated quantiles, good to 0.02, above."""
    d, n = distance * np.maximum(count / 100, 1) ** 0.49, np.minimum(count, 100)
    exponent = -7.01256 * d**2 * (n + 2.78019) + 2.99587 * d * (n + 2.78019) ** 0.5
    p = np.exp(exponent - 0.122119 + 0.974598 / n**0.5 + 1.67997 / n)
    # In this form the statistic has nearly one distribution for every count.
    statistic = (distance * (count + 0.57) + 0.05) / count**0.5
    return np.where(p <= 0.1, p, np.interp(statistic, _QUANTILES, _TAILS))
