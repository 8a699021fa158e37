"""A table reduced to a triangle by Householder QR. Every fit and selection step works from that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nvclass.data import Array
from nvclass.methods.polynomial.algebra import invert, lengths, triangle
from nvclass.methods.polynomial.terms import Basis, Term

EPSILON = float(np.finfo(float).eps)
DEPENDENT = 1e-10  # A column is dependent when the earlier ones leave less than this share of its length.


def independent_columns(upper: Array, noise: float) -> tuple[Array, Array | None]:
    """Columns that earlier ones do not explain and, unless that is all, orthonormal rows that span them."""
    rows, count = upper.shape
    least = DEPENDENT * lengths(upper) + noise
    if rows >= count and (np.abs(np.diagonal(upper)) > least).all():
        return np.arange(count), None
    # After one dependent column the diagonal no longer tells, so orthogonalise afresh.
    axes = np.empty((rows, rows))
    kept: list[int] = []
    for index, column in enumerate(upper.T):
        found = axes[: len(kept)]
        for _ in range(2):
            column = column - (found @ column) @ found
        if (length := np.linalg.norm(column)) > least[index]:
            axes[len(kept)] = column / length
            kept.append(index)
            if len(kept) == rows:
                break
    return np.array(kept), axes[: len(kept)]


@dataclass(frozen=True)
class Factor:
    """design = Q @ root and y - offset = Q @ effects + residuals, for some Q with orthonormal columns."""

    basis: Basis
    root: Array  # (rank, terms); upper triangular in the independent terms.
    independent: Array
    effects: Array
    offset: float
    rss: float
    rows: int
    noise: float  # The length of a column that holds only rounding error.
    least_variance: float  # Residuals below this are rounding error.

    @classmethod
    def of(cls, x: Array, y: Array, terms: tuple[Term, ...]) -> "Factor":
        basis, offset, count = Basis.around(x, terms), float(y.mean()), len(terms)
        upper = np.empty((0, count + 1))
        for rows in basis.chunks(len(x)):
            stacked = np.empty((len(upper) + len(y[rows]), count + 1), order="F")
            stacked[: len(upper)] = upper
            stacked[len(upper) :, :count] = basis.design(x[rows])
            stacked[len(upper) :, count] = y[rows] - offset
            upper = triangle(stacked)
        root, effects, rss = upper[:count, :count], upper[:count, count], float(np.sum(upper[count:] ** 2))

        # A column far from zero brings the rounding of its stored values, magnified by the centring.
        noise = np.sqrt(len(x)) * np.clip(8 * EPSILON * np.abs(basis.centre).max(initial=0), 1e-13, 1e-7)
        independent, axes = independent_columns(root, noise)
        if axes is not None:
            rss += float(np.sum((effects - (axes @ effects) @ axes) ** 2))
            root, effects = axes @ root, axes @ effects
            root[independent[:, None] > np.arange(count)] = 0
        least_variance = max((16 * EPSILON) ** 2 * float(y @ y), 1e-300)
        return cls(basis, root, independent, effects, offset, rss, len(x), noise, least_variance)

    @property
    def wide(self) -> bool:
        """Whether there are too many terms for the rows to test them all."""
        return len(self.basis.terms) >= self.rows

    @cached_property
    def raw_root(self) -> Array:
        """`root` for the terms as the file's units make them, without centring."""
        return self.root @ self.basis.expansion

    @cached_property
    def _inverse(self) -> Array:
        return invert(self.root[:, self.independent])

    def determined_by(self, place: int) -> list[int]:
        """The independent terms of which this dependent one is a weighted sum."""
        earlier = self.independent[self.independent < place]
        upper = self.raw_root[: len(earlier), earlier]
        parts = np.abs(invert(upper) @ self.raw_root[: len(earlier), place]) * lengths(upper)
        return earlier[parts > 1e-7 * parts.max() + self.noise].tolist()

    def without(self, x: Array, y: Array) -> "Factor | None":
        """The factor of the remaining rows, or None where taking these out would cost accuracy.

        With q these rows of Q, the rest has Gram matrix I - q'q = U'U, so its root is U @ root.
        """
        gram, pull, rss = np.eye(len(self.root)), np.zeros(len(self.root)), self.rss
        for rows in self.basis.chunks(len(x)):
            q = self.basis.design(x[rows])[:, self.independent] @ self._inverse
            residuals = y[rows] - self.offset - q @ self.effects
            gram -= q.T @ q
            pull -= residuals @ q
            rss -= float(residuals @ residuals)
        try:
            upper = np.linalg.cholesky(gram).T
        except np.linalg.LinAlgError:
            return None
        if np.diagonal(upper).min() < 0.05:
            return None
        shift = pull @ invert(upper)
        rss -= float(shift @ shift)
        if rss < 1e-3 * self.rss:
            return None
        effects = upper @ self.effects + shift
        return replace(self, root=upper @ self.root, effects=effects, rss=rss, rows=self.rows - len(x))
