"""Pearson's correlations among a table's columns and its response."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from nvclass.data import Array, Dataset
from nvclass.prepare.preparation import column_names, encode, encoded_columns

MOST_COLUMNS = 200


@dataclass(frozen=True)
class Correlations:
    """Each pair is taken on the rows that have both values. The response comes last."""

    names: list[str]
    matrix: Array
    p: Array  # Of each column's correlation with the response.
    total: int  # Columns in the table. Of more than MOST_COLUMNS, those nearest the response are kept.

    @classmethod
    def of(cls, data: Dataset) -> "Correlations":
        assert data.response is not None
        source, level = encoded_columns(data.features, drop_first=True)
        table = np.column_stack([encode(data.x, source, level), data.response])
        names, kept = column_names(data.features, source, level), np.arange(len(source))
        if len(kept) > MOST_COLUMNS:
            kept = _strongest(_pearson(table[:, :-1], table[:, -1:])[0][:, 0], MOST_COLUMNS)
            table = table[:, [*kept, -1]]
        matrix, counts = _pearson(table, table)
        r, freedom = matrix[-1, :-1], counts[-1, :-1] - 2
        with np.errstate(divide="ignore", invalid="ignore"):
            p = 2 * stdtr(freedom, -np.abs(r) * np.sqrt(freedom / (1 - r**2)))
        return cls([*(names[column] for column in kept), str(data.label_name)], matrix, p, len(source))

    def strongest(self, count: int) -> Array:
        return _strongest(self.matrix[-1, :-1], count)


def _strongest(r: Array, count: int) -> Array:
    """The places of the largest correlations, in the table's order."""
    return np.sort(np.argsort(-np.abs(r), kind="stable")[:count])


def _pearson(first: Array, second: Array) -> tuple[Array, Array]:
    """Between the columns of two tables, with the number of rows that each pair shares."""
    with np.errstate(divide="ignore", invalid="ignore"):
        (a, has_a), (b, has_b) = _centred(first), _centred(second)
        counts, sum_a, sum_b = has_a.T @ has_b, a.T @ has_b, has_a.T @ b
        squares_a, squares_b = (a * a).T @ has_b - sum_a**2 / counts, has_a.T @ (b * b) - sum_b**2 / counts
        r = (a.T @ b - sum_a * sum_b / counts) / np.sqrt(squares_a * squares_b)
    defined = (counts > 2) & (np.minimum(squares_a, squares_b) > 1e-12)
    return np.where(defined, np.clip(r, -1, 1), np.nan), counts


def _centred(table: Array) -> tuple[Array, Array]:
    """Columns of range 1 about their means, with 0 in the gaps; and 1 where there is a value."""
    present, low = ~np.isnan(table), np.fmin.reduce(table)
    scaled = np.nan_to_num((table - low) / (np.fmax.reduce(table) - low))
    return (scaled - scaled.sum(axis=0) / np.maximum(present.sum(axis=0), 1)) * present, present.astype(float)
