"""How networks of one shape lie in memory, and so which code is compiled for them.

Vectors are used in one of two ways. *In lanes*, a block holds a network in each lane, and every
number of a network is a vector. *Across units*, a block holds one network, and a vector holds
neighbouring units of a layer. Either way a network is a column of numbered slots:

    settings | work space | upper layers | first layer | as many velocities as weights, if needed

A row is a record of slots too: its weight, its class or standardised response, its inputs, a few zeros.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from nvclass.data import Array

ETA, MOMENTUM, SHRINK, LEAST_SLOPE = range(4)  # A network's settings.
ROW_WEIGHT, LABEL, INPUTS = range(3)  # A record.
PADDING_BIAS = -1e6  # The bias of units that only fill up a vector: they stay at 0 and learn nothing.


@dataclass(frozen=True)
class Plan:
    """The count of inputs is left out, so that other tables and selections reuse the compiled code."""

    units: tuple[int, ...]  # Of the hidden layers and the output layer.
    linear: bool  # The output is a number, not a logistic unit.
    across: bool
    alone: bool  # One small network, across units, without Momentum or Decay: see `team.Alone`.
    velocity: bool  # For Momentum.
    decay: bool
    width: int  # Floats in a register.
    registers: int

    @property
    def lanes(self) -> int:
        """Networks in a block."""
        return 1 if self.across else self.width

    @property
    def span(self) -> int:
        """Slots in a vector."""
        return self.width // self.lanes

    @property
    def depth(self) -> int:
        """Rows that share one pass over the first layer. Momentum needs a pass for each."""
        return 1 if self.velocity else 2 if self.decay or self.alone or self.registers <= 16 else 3

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """(j, k) where the pass sums row k without row j's update. A negative j is in the group before."""
        return [(j, k) for k in range(self.depth) for j in range(-self.depth if self.alone else 0, k)]

    @property
    def waiting(self) -> str:
        """The part from which a pass takes its deltas, and where it leaves its sums."""
        return "ahead" if self.alone else "deltas0"

    def record(self, inputs: int) -> int:
        """Slots in a record."""
        step = self.span if self.across else 2
        return INPUTS + -(-inputs // step) * step

    def padded(self, slots: int) -> int:
        return -(-slots // self.span) * self.span

    @cached_property
    def sizes(self) -> list[int]:
        return [self.padded(count) for count in self.units]

    @cached_property
    def starts(self) -> dict[str, int]:
        """The first slot of each part of a column."""
        parts = {
            "settings": 4,
            "error": 1,
            "rates": self.depth * self.span,
            "overlaps": len(self.pairs),
        }
        parts["deltas0"] = self.depth * self.sizes[0]  # They take the place of the sums that they come from.
        parts["ahead"] = parts["deltas0"] if self.alone else 0
        parts |= {f"outputs{layer}": size for layer, size in enumerate(self.sizes)}
        parts |= {f"deltas{layer}": size for layer, size in enumerate(self.sizes) if layer}
        parts |= {f"biases{layer}": size for layer, size in enumerate(self.sizes)}
        for layer in range(1, len(self.units)):
            parts[f"weights{layer}"] = self.units[layer] * self.sizes[layer - 1]
        return dict(
            zip([*parts, "weights0"], accumulate(map(self.padded, parts.values()), initial=0), strict=True)
        )

    def slots(self, inputs: int) -> int:
        end = self.starts["weights0"] + inputs * self.sizes[0]
        return end + self.velocity * (end - self.starts["biases0"])

    def blank_column(self, inputs: int) -> Array:
        column = np.zeros(self.slots(inputs), np.float32)
        for layer, count in enumerate(self.units[:-1] if self.linear else self.units):
            start = self.starts[f"biases{layer}"]
            column[start + count : start + self.sizes[layer]] = PADDING_BIAS
        return column

    def weight_views(self, columns: Array, inputs: int) -> list[tuple[Array, Array]]:
        """Within `columns` (..., slots), each layer's weights (..., inputs, units) and biases."""
        views = []
        for layer, (below, count) in enumerate(pairwise((inputs, *self.units))):
            shape = (count, self.sizes[layer - 1]) if layer else (below, self.sizes[0])
            start, biases = self.starts[f"weights{layer}"], self.starts[f"biases{layer}"]
            matrix = columns[..., start : start + math.prod(shape)].reshape(*columns.shape[:-1], *shape)
            weights = matrix[..., :below].swapaxes(-1, -2) if layer else matrix[..., :count]
            views.append((weights, columns[..., biases : biases + count]))
        return views
