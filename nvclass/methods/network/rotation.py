"""Training within the span of the training rows, for tables with more columns than rows.

Every update of the first layer is a multiple of a training row, and turning the inputs and the weights alike
changes no sum. So the same training can be done on as many inputs as there are rows.
"""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.methods.contract import Problem
from nvclass.methods.network.options import Options
from nvclass.methods.network.structure import layer_sizes


def pays(options: Options, rows: int, inputs: int, classes: int) -> bool:
    """Whether the training saved outweighs finding the basis. `options` has a number for MaxLearnCycles."""
    passes = int(options.max_cycles) * options.loops * layer_sizes(options, inputs, classes)[1]
    return inputs > 1.25 * rows + 8 and passes * (inputs - rows) > 2 * rows * inputs


@dataclass(frozen=True)
class Rotation:
    """With x x' = factor factor' for the training rows x, the orthonormal basis is factor^-1 x.

    One more input, always 0, starts at weight 1. It records what Decay does to weights outside the span.
    """

    problem: Problem
    factor: Array

    @classmethod
    def of(cls, problem: Problem) -> "Rotation | None":
        x, train = problem.x, problem.train
        if not pays(problem.options, int(train.sum()), x.shape[1], problem.classes):
            return None
        with np.errstate(all="ignore"):
            gram = x @ x.T if 2 * train.sum() > len(x) else (rows := x[train]) @ rows.T
        gram = gram[train].compress(train, axis=1) if len(gram) == len(x) else gram
        if not 0 < gram.trace() < 1e60:
            return None
        # Centred or repeated rows are dependent. This is far below what single precision can tell.
        gram.flat[:: len(gram) + 1] += 1e-13 * gram.trace()
        return cls(problem, np.linalg.cholesky(gram))

    @property
    def inputs(self) -> Array:
        rotated = np.zeros((len(self.problem.x), len(self.factor) + 1), np.float32)
        rotated[self.problem.train, :-1] = self.factor
        return rotated

    def apply(self, first_layer: Array) -> Array:
        """Starting weights, with the biases in the last row, for `inputs`."""
        within = np.linalg.solve(self.factor, (self.problem.x @ first_layer[:-1])[self.problem.train])
        return np.vstack([within, np.ones(first_layer.shape[1]), first_layer[-1]])

    def undo(self, start: Array, rotated_start: Array, trained: Array) -> Array:
        """The first layer for the table's own columns."""
        kept, amounts = trained[-2], np.zeros((len(self.problem.x), trained.shape[1]))
        amounts[self.problem.train] = np.linalg.solve(self.factor.T, trained[:-2] - kept * rotated_start[:-2])
        return np.vstack([kept * start[:-1] + self.problem.x.T @ amounts, trained[-1]])
