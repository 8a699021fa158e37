"""What the linear and the quadratic discriminant share: usable columns, class means and priors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.keys import choice, either, key, number
from nvclass.methods.contract import NEVER, Problem
from nvclass.methods.covariance import SINGULAR, Covariance, estimate
from nvclass.prepare.scaling import mean_and_deviation, varying
from nvclass.prepare.selection import class_means

FLAT = 1e-3  # The deviation assumed within classes, beside 1 overall, where the rows show none.


# fmt: off
@dataclass(frozen=True)
class Options:
    shrinkage: float | str = key(
        "Shrinkage", either(number(0, 1), choice("auto")), 0.0,
        "Pull the covariance toward its diagonal: 0 not at all, 1 fully.")
# fmt: on


@dataclass(frozen=True)
class Frame:
    """The training rows in standard units, without constant or dependent columns."""

    columns: Array
    centre: Array
    unit: Array
    z: Array
    y: Array
    counts: Array
    means: Array
    residuals: Array
    notes: tuple[str, ...]

    @classmethod
    def of(cls, problem: Problem) -> "Frame":
        z, y = problem.training
        low, high = z.min(axis=0), z.max(axis=0)
        columns = np.flatnonzero(varying(low, high))
        z = z if len(columns) == z.shape[1] else z[:, columns]
        centre, unit = mean_and_deviation(z, np.maximum(high, -low)[columns])
        z -= centre
        z /= unit
        notes: tuple[str, ...] = ()
        if dependent := _dependencies(z):
            notes = (_explain(dependent, [problem.names[column] for column in columns]),)
            kept = np.delete(np.arange(len(columns)), list(dependent))
            columns, centre, unit, z = columns[kept], centre[kept], unit[kept], z[:, kept]
        means = class_means(z, y, problem.classes)
        return cls(columns, centre, unit, z, y, problem.counts, means, z - means.T.take(y, axis=1).T, notes)

    @property
    def freedom(self) -> int:
        return len(self.y) - int(np.count_nonzero(self.counts))

    def pooled(self, shrinkage: float | str) -> Covariance:
        return estimate(self.residuals, self.freedom, shrinkage, FLAT)

    def pieces(self, rows: Array, shrinkage: float | str) -> Iterator[Array]:
        """These rows, as many at a time as keeps the update formulas' arrays small."""
        width = len(self.columns)
        step = max(1, 2**18 // (width * (len(self.counts) + width * (shrinkage != 0))))
        return (rows[start : start + step] for start in range(0, len(rows), step))


def log_priors(priors: Array) -> Array:
    return np.where(priors > 0, np.log(np.maximum(priors, 1e-300)), NEVER)


def _dependencies(z: Array) -> dict[int, Array]:
    """Each column that earlier ones determine, with those columns."""
    rows, width = z.shape
    if width < 2 or rows <= width + 1:  # With so few rows any column would seem to depend on the others.
        return {}
    correlation = z.T @ z / rows
    if np.linalg.eigvalsh(correlation)[0] > SINGULAR:
        return {}
    dependent, left = {}, correlation.copy()
    kept: list[int] = []
    for column in range(width):
        if left[column, column] > SINGULAR:
            left -= np.outer(left[column], left[column] / left[column, column])
            kept.append(column)
        else:
            weights = np.linalg.solve(correlation[np.ix_(kept, kept)], correlation[kept, column])
            dependent[column] = np.array(kept)[np.abs(weights) > 1e-3]
    return dependent


def _explain(dependent: dict[int, Array], names: list[str]) -> str:
    shown = "; ".join(
        f"{names[column]} is a linear combination of {', '.join(names[part] for part in parts[:8])}"
        for column, parts in list(dependent.items())[:5]
    )
    more = f"; and so for {len(dependent) - 5} more" if len(dependent) > 5 else ""
    return (
        f"Some columns are dependent: {shown}{more}. The covariance would be singular, so it is "
        "regularised by leaving each such column out, which loses no information."
    )


def singular_note(subject: str, too_few_rows: bool) -> str:
    cause = "there are too few rows for so many columns"
    if not too_few_rows:
        cause = "a column, or a combination of columns, does not vary within a class"
    return (
        f"{subject} is singular, because {cause}. It is regularised by shrinking it toward its diagonal, "
        "as Shrinkage=auto does. Select=forward would use fewer columns."
    )
