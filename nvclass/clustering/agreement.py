"""How well clusters agree with classes that played no part in finding them."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Coded

Match = list[str | None]  # Each cluster's class; empty when the training table had none.


@dataclass(frozen=True)
class Agreement:
    classes: tuple[str, ...]
    table: Array  # (1 + clusters, classes): outliers first. Rows without a class are left out.

    @classmethod
    def between(cls, labels: Array, clusters: int, truth: Coded | None) -> "Agreement | None":
        """None if no row has a class."""
        if truth is None or truth.codes.max() < 0:
            return None
        known, width = truth.codes >= 0, len(truth.names)
        cells = np.bincount(
            (labels[known] + 1) * width + truth.codes[known], minlength=(clusters + 1) * width
        )
        return cls(truth.names, cells.reshape(clusters + 1, width))

    @property
    def rows(self) -> int:
        return int(self.table.sum())

    @property
    def ari(self) -> float:
        """Hubert and Arabie's adjusted Rand index. Outliers count as one more cluster."""
        parts = self.table, self.table.sum(axis=1), self.table.sum(axis=0), self.table.sum()
        both, clusters, classes, every = (float((part * (part - 1.0)).sum()) for part in parts)
        chance = clusters * classes / max(every, 1)
        room = (clusters + classes) / 2 - chance
        return (both - chance) / room if room else 1.0

    def best_match(self) -> Match:
        """Each cluster's class, no class used twice, such that the most rows agree."""
        table = self.table[1:]
        clusters, classes = np.arange(len(table)), table.argmax(axis=1)
        if len(set(classes.tolist())) < len(table):  # Otherwise each can have its favourite.
            from scipy.optimize import linear_sum_assignment

            clusters, classes = linear_sum_assignment(table, maximize=True)
        pairs = {k: self.classes[c] for k, c in zip(clusters.tolist(), classes, strict=True) if table[k, c]}
        return [pairs.get(k) for k in range(len(table))]

    def correct(self, match: Match) -> int:
        place = {name: column for column, name in enumerate(self.classes)}
        return sum(int(self.table[k, place[name]]) for k, name in enumerate(match, 1) if name in place)
