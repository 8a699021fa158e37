"""Which rows each fold holds out."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.engine.options import FoldOptions
from nvclass.errors import SettingError
from nvclass.prepare.partition import class_counts, stratified_parts


@dataclass(frozen=True)
class Folds:
    """Fold i tests rows `order[starts[i]:starts[i + 1]]`. Each repeat tests every row once."""

    rows: int
    order: Array
    starts: Array
    repeat: Array
    scheme: str
    description: str
    # Rebalanced folds also leave out the rows that these other folds test; -1 pads.
    also_without: Array | None = None

    def __len__(self) -> int:
        return len(self.repeat)

    def test(self, fold: int) -> Array:
        return self.order[self.starts[fold] : self.starts[fold + 1]]

    def train(self, fold: int) -> Array:
        mask = np.ones(self.rows, bool)
        others = [] if self.also_without is None else self.also_without[fold].tolist()
        for other in (fold, *others):
            if other >= 0:
                mask[self.test(other)] = False
        return mask

    @property
    def repeats(self) -> int:
        return len(self.order) // self.rows

    def holding(self, row: int) -> int:
        """The first fold that tests this row."""
        return int(np.searchsorted(self.starts, np.argmax(self.order == row), side="right")) - 1


def make_folds(
    options: FoldOptions, labels: Array | None, groups: Array | None, rows: int, seed: int
) -> Folds:
    scheme = options.scheme or "loo"
    if scheme == "rebalanced" and labels is None:
        raise SettingError("Validation", "Validation=rebalanced needs classes.", "Use loo or kfold.")
    member = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    units, unit = int(member.max()) + 1, "row" if groups is None else "group"
    if units < 2:
        cause = f"There is only one {unit}, so nothing is left to train on when it is held out."
        raise SettingError("GroupColumn", cause, f"Supply more {unit}s.")
    if scheme == "kfold" and options.folds > units:
        cause = f"Folds is {options.folds}, but there are only {units} {unit}s."
        raise SettingError("Folds", cause, "Set fewer Folds, or Validation=loo.")
    repeats = 1 if scheme == "loo" else options.repeats
    parts, partners = [], []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, 1, repeat])
        if scheme == "kfold":
            strata = np.zeros(rows, int) if labels is None else labels
            parts.append(stratified_parts(strata, groups, options.folds, rng))
            continue
        parts.append(member)
        if scheme == "rebalanced" and labels is not None:
            others = _partners(class_counts(member, labels), rng)
            partners.append(np.where(others < 0, -1, others + repeat * units))
    sizes = [np.bincount(part) for part in parts]
    if scheme == "kfold":
        kind = "" if labels is None else "stratified "
        description = f"{kind}{options.folds}-fold cross-validation" + (
            " by whole groups" * (groups is not None)
        )
    else:
        kind = "rebalanced " if scheme == "rebalanced" else ""
        description = kind + ("leave-one-out" if groups is None else "leave-one-group-out")
    return Folds(
        rows,
        np.concatenate([np.argsort(part, kind="stable") for part in parts]),
        np.concatenate([[0], *sizes]).cumsum(),
        np.repeat(np.arange(repeats), [len(size) for size in sizes]),
        scheme,
        description + (f", repeated {repeats} times" if repeats > 1 else ""),
        np.concatenate(partners) if partners else None,
    )


def _partners(counts: Array, rng: "np.random.Generator") -> Array:
    """(units, classes): for each class a unit lacks, a random unit of just that class, never its last."""
    has = counts > 0
    partners = np.full(counts.shape, -1)
    for label in range(counts.shape[1]):
        pure = np.flatnonzero(has[:, label] & (has.sum(axis=1) == 1))
        if len(pure) and has[:, label].sum() > 1:
            partners[:, label] = np.where(has[:, label], -1, rng.choice(pure, len(counts)))
    return partners
