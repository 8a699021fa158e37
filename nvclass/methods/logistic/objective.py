"""The penalised log loss of a batch of fits, and its derivatives.

Every array has a leading axis of fits, and no operation mixes them. Coefficients are shaped (fits,
classes - 1, columns) and give logits against the first class. The penalty is on each class's coefficients
less their mean over all classes, so it favours none.
"""

from typing import NamedTuple

import numpy as np

from nvclass.data import Array

CELLS_AT_ONCE = 40_000


class Batch(NamedTuple):
    z: Array  # (fits, columns, rows). The first column is all ones, for the intercept.
    member: Array  # (fits, classes, rows), True for a row's own class.
    weights: Array  # (fits, 1, rows).
    penalty: Array  # (fits, 1, columns).
    squares: Array  # Of each column, summed; shaped like `penalty`.

    @classmethod
    def of(cls, z: Array, y: Array, classes: int, weights: Array, penalty: Array) -> "Batch":
        """From columns of unit variance."""
        member, squares = y[:, None] == np.arange(classes)[:, None], np.full(penalty.shape, y.shape[1])
        return cls(z, member, weights[:, None], penalty[:, None], squares[:, None])

    def only(self, fits: Array) -> "Batch":
        return Batch(*(some(array, fits) for array in self))

    def thinned(self, step: int) -> "Batch":
        """Every `step`th row, standing for them all."""
        z, member, weights = (np.ascontiguousarray(array[:, :, ::step]) for array in self[:3])
        return Batch(z, member, weights * step, self.penalty, self.squares / step)

    def evaluate(self, coefficients: Array) -> tuple[Array, Array]:
        """The objective, and the probabilities (fits, classes, rows)."""
        logits = np.zeros(self.member.shape)
        np.matmul(coefficients, self.z, out=logits[:, 1:])
        logits -= logits.max(axis=1, keepdims=True)
        own = np.einsum("fcr,fcr->fr", logits, self.member)[:, None]
        odds = np.exp(np.maximum(logits, -200, out=logits), out=logits)  # Subnormal numbers are slow.
        total = odds.sum(axis=1, keepdims=True)
        odds /= total
        loss = dot(self.weights, np.log(total) - own)
        return loss + dot(coefficients, self._penalty_gradient(coefficients)) / 2, odds

    def gradient(self, coefficients: Array, probability: Array) -> Array:
        residuals = probability[:, 1:] - self.member[:, 1:]
        residuals *= self.weights
        return residuals @ self.z.swapaxes(1, 2) + self._penalty_gradient(coefficients)

    def hessian(self, probability: Array) -> Array:
        """(fits, coefficients, coefficients)."""
        p, (fits, columns, _) = probability[:, 1:], self.z.shape
        free, diagonal = p.shape[1], np.arange(columns)
        blocks = np.empty((fits, free, columns, free, columns))
        for c in range(free):
            own = (np.arange(c, free) == c)[:, None]
            part = self.grams((own - p[:, c:]) * (self.weights * p[:, c : c + 1]))
            part[:, :, diagonal, diagonal] += (own - 1 / (free + 1)) * self.penalty
            blocks[:, c:, :, c], blocks[:, c, :, c:] = part, part.swapaxes(1, 2)
        return blocks.reshape(fits, free * columns, -1)

    def hessian_times(self, probability: Array, weighted: Array, direction: Array) -> Array:
        """`weighted` is `probability` times the rows' weights. Both leave out the first class."""
        change = direction @ self.z
        change -= np.einsum("fcr,fcr->fr", change, probability)[:, None]
        change *= weighted
        return change @ self.z.swapaxes(1, 2) + self._penalty_gradient(direction)

    def grams(self, weights: Array) -> Array:
        """For each set of `weights` (fits, sets, rows), the columns' weighted sums of products."""
        (fits, sets, rows), columns = weights.shape, self.z.shape[1]
        total = np.zeros((fits, sets, columns, columns))
        step = max(256, CELLS_AT_ONCE // (min(sets, columns) * columns))
        for start in range(0, rows, step):
            z, w = self.z[:, :, start : start + step], weights[:, :, start : start + step]
            # Of three factors, two multiply cell by cell, which is slow. They are the smaller two.
            left, right = (w, _outer(z, z)) if sets > columns else (_outer(w, z), z)
            total += (left @ right.swapaxes(1, 2)).reshape(total.shape)
        return total

    def _penalty_gradient(self, coefficients: Array) -> Array:
        return self.penalty * (coefficients - coefficients.sum(axis=1, keepdims=True) / self.member.shape[1])


def some(array: Array, fits: Array) -> Array:
    """`array[fits]` for a mask, which copies nothing if it takes all."""
    return array if fits.all() else array[fits]


def dot(a: Array, b: Array) -> Array:
    """(fits, 1, 1)."""
    return a.reshape(len(a), 1, -1) @ b.reshape(len(b), -1, 1)


def _outer(a: Array, b: Array) -> Array:
    return (a[:, :, None] * b[:, None]).reshape(len(a), -1, a.shape[2])
