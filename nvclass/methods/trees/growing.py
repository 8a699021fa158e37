"""Growing a forest: best cuts (Breiman 2001) or random ones (Geurts, Ernst and Wehenkel 2006)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Arrays

ROWS_AT_ONCE = 100_000  # Summed over the trees of one compiled call, which cannot be interrupted.


@dataclass(frozen=True)
class Forest:
    arrays: Arrays  # As `predict.py` describes.
    importance: Array  # The fall in Gini impurity or squared error from the cuts in each column, as shares.

    @property
    def mean_leaf_count(self) -> float:
        return (len(self.arrays["right"]) / len(self.arrays["roots"]) + 1) / 2


def bootstrap(rng: np.random.Generator, trees: int, weights: Array) -> Array:
    """(trees, rows): how often each tree draws each row, with chances in proportion to `weights`."""
    rows, parts = len(weights), []
    step = max(1, ROWS_AT_ONCE // rows)
    chances = None if (weights == weights[0]).all() else weights / weights.sum()
    for done in range(0, trees, step):
        picks = rng.choice(rows, (min(step, trees - done), rows), p=chances)
        picks += rows * np.arange(len(picks))[:, None]
        counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
        parts.append(counts.astype(np.min_scalar_type(counts.max())))
    return np.concatenate(parts)


def grow(
    x: Array,
    y: Array,
    classes: int,
    draws: Array,
    rng: np.random.Generator,
    *,
    tries: int,
    random_cuts: bool = False,
    smallest_split: int = 2,
    pulse: Callable[[float], None] | None = None,
) -> Forest:
    """A tree for each row of `draws` (trees, rows), which says how often that tree counts each row of `x`.

    `classes` is 0 for a response. Each split tries `tries` columns, and a node with fewer than
    `smallest_split` distinct rows becomes a leaf. `pulse` hears the share of the trees that is done.
    """
    from nvclass.methods.trees.builder import Trees, build
    from nvclass.methods.trees.splitter import Columns

    if draws.shape[1:] != y.shape or len(x) != len(y) or not draws.any(axis=1).all():
        raise ValueError("Every tree needs a count for each row, and at least one row.")
    columns = Columns.of(x, ranked=not random_cuts)
    # A power of two rounds nothing, and keeps the squares of any response within range.
    unit = 1.0 if classes else 2.0 ** (int(np.frexp(np.abs(y).max())[1]) - 1)
    target, outputs = np.ascontiguousarray(y / unit, float), max(classes, 1)
    state, importance = rng.integers(2**63, size=1, dtype=np.uint64), np.zeros(x.shape[1])
    parts, step = [Trees.pure_leaves(outputs)], max(1, ROWS_AT_ONCE // len(x))
    before = np.array([0, outputs, outputs])
    for done in range(0, len(draws), step):
        if pulse:
            pulse(done / len(draws))
        weights = np.ascontiguousarray(draws[done : done + step], float)
        room = Trees.with_room(len(weights), int(np.count_nonzero(weights)))
        used = build(
            columns, target, classes, weights, tries, smallest_split, state, before, room, importance
        )
        parts.append(room.trimmed(*used))
        before += used
    pieces = dict(zip(Trees._fields, zip(*parts, strict=True), strict=True))
    parts.clear()  # Each array's pieces are then freed as soon as it is joined.
    arrays = {name: np.concatenate(pieces.pop(name)) for name in Trees._fields}
    arrays["values"][outputs:] *= unit
    return Forest(arrays | {"outputs": np.array(outputs)}, importance / (importance.sum() or 1))
