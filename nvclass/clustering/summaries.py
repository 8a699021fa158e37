"""Two-step clusters as sums over their rows, and the log-likelihood distance of a row from each."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Arrays

CELLS_AT_ONCE = 2**16


def _x_log_x(counts: Array) -> Array:
    return counts * np.log(np.maximum(counts, 1))


@dataclass(frozen=True)
class Summaries:
    """`sums` has a row a cluster: its count, the sums and sums of squares of z, and the level counts.

    z is the numeric columns, standardised. Levels are numbered through all categorical columns in turn.
    """

    sums: Array
    numeric: int
    categorical: int

    @classmethod
    def from_arrays(cls, arrays: Arrays, numeric: int, categorical: int = 0) -> "Summaries":
        """Raises ValueError for an array that is no summary."""
        sums = arrays["sums"].astype(float)
        if (
            sums.ndim != 2
            or sums.shape[1] <= 2 * numeric
            or not np.isfinite(sums).all()
            or sums[:, 0].min() < 1
        ):
            raise ValueError("The cluster summaries are out of range.")
        return cls(sums, numeric, categorical)

    @property
    def counts(self) -> Array:
        return self.sums[:, 0]

    @property
    def means(self) -> Array:
        return self.sums[:, 1 : 1 + self.numeric] / self.sums[:, :1]

    @property
    def variances(self) -> Array:
        squares = self.sums[:, 1 + self.numeric : 1 + 2 * self.numeric] / self.sums[:, :1]
        return np.maximum(squares - self.means**2, 0)

    @property
    def level_counts(self) -> Array:
        return self.sums[:, 1 + 2 * self.numeric :]

    @property
    def costs(self) -> Array:
        """-xi of each cluster."""
        entropy = self.categorical * _x_log_x(self.counts) - _x_log_x(self.level_counts).sum(axis=1)
        return 0.5 * self.counts * np.log1p(self.variances).sum(axis=1) + entropy

    def nearest(self, z: Array, levels: Array | None = None) -> tuple[Array, Array]:
        """Each row's closest cluster and its distance, the row counting as a cluster of one."""
        counts, means, variances = self.counts[:, None], self.means, self.variances
        # Joining leaves a column's 1 + variance at base * (1 + slope * offset ** 2).
        base = 1 + variances * counts / (counts + 1)
        slope = (counts / (counts + 1) ** 2 / base)[:, :, None]
        constant = 0.5 * ((counts + 1) * np.log(base) - counts * np.log1p(variances)).sum(axis=1)[:, None]
        by_level = _x_log_x(counts + 1) - _x_log_x(counts)
        by_level = by_level - _x_log_x(self.level_counts + 1) + _x_log_x(self.level_counts)
        closest, least = np.empty(len(z), int), np.empty(len(z))
        step = max(CELLS_AT_ONCE // max(means.size + len(counts) * self.categorical, 1), 16)
        for start in range(0, len(z), step):
            rows = slice(start, start + step)
            offsets = np.clip(z[rows].T, -1e100, 1e100, order="C") - means[:, :, None]
            distances = constant + 0.5 * (counts + 1) * np.log1p(slope * offsets * offsets).sum(axis=1)
            if levels is not None and self.categorical:
                distances += by_level[:, levels[rows].T].sum(axis=1)
            closest[rows], least[rows] = distances.argmin(axis=0), distances.min(axis=0)
        return closest, least
