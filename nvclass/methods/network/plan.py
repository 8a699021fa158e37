"""How networks of one shape lie in memory, and so which code is compiled for them.

Vectors are used in one of two ways. *In lanes*, a block holds a network in each lane, and every
number of a network is a vector. *Across units*, a block holds one network, and a vector holds
neighbouring units of a layer. Either way a network is a column of numbered slots:

    settings | work space | upper layers | first layer | as many velocities as weights, if needed

A pattern is a record of slots too: its weight, its class or standardised response, its inputs.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from nvclass.data import Array

ETA, MOMENTUM, SHRINK, LEAST_SLOPE = range(4)  # A network's settings.
ROW_WEIGHT, LABEL, INPUTS = range(3)  # A record.
SILENT = -1e6  # The bias of units that only fill up a vector: they stay at 0 and learn nothing.


@dataclass(frozen=True)
class Plan:
    """The count of inputs is left out, so that other tables and selections reuse the compiled code."""

    units: tuple[int, ...]  # Of the hidden layers and the output layer.
    linear: bool  # The output is a number, not a logistic unit.
    across: bool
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
        """Patterns that share one pass over the first layer. Momentum and Decay need a pass for each."""
        return 1 if self.velocity or self.decay else 3 if self.registers > 16 else 2

    def padded(self, slots: int) -> int:
        return -(-slots // self.span) * self.span

    @cached_property
    def sizes(self) -> list[int]:
        return [self.padded(count) for count in self.units]

    @cached_property
    def starts(self) -> dict[str, int]:
        """The first slot of each part of a column."""
        parts = {"settings": 4, "error": 1, "rate": 1, "overlaps": math.comb(self.depth, 2)}
        parts["deltas0"] = self.depth * self.sizes[0]  # They take the place of the sums that they come from.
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
            column[start + count : start + self.sizes[layer]] = SILENT
        return column

    def weight_slots(self, inputs: int) -> list[Array]:
        """For each layer, the slots of its (inputs + 1, units) matrix, the biases in the last row."""
        matrices = []
        for layer, (below, count) in enumerate(pairwise((inputs, *self.units))):
            source, unit = np.arange(below)[:, None], np.arange(count)
            place = source + unit * self.sizes[layer - 1] if layer else source * self.sizes[0] + unit
            biases = self.starts[f"biases{layer}"] + unit
            matrices.append(np.vstack([self.starts[f"weights{layer}"] + place, biases]))
        return matrices
