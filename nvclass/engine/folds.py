"""Which rows each fold holds out, and which it may train on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nvclass.data import Array
from nvclass.engine.options import FoldOptions
from nvclass.errors import SettingError
from nvclass.prepare.partition import class_counts, stratified_parts

CROSSED_PARTS = 5
LEAST_KEPT = 2 / 3


@dataclass(frozen=True)
class Folds:
    """Fold i tests rows `order[starts[i]:starts[i + 1]]`. Each repeat tests the same rows, each once."""

    rows: int
    order: Array
    starts: Array
    repeat: Array
    scheme: str
    description: str
    linked: tuple[Array, ...] = ()  # No training row shares a value of these with a tested row.
    excluded: Array | None = None  # (folds, k): units that are also kept out of training; -1 pads.
    units: Array | None = None  # Each row's unit, for `excluded`.
    times: Array | None = None  # If given, training rows are earlier than every tested row.

    def __len__(self) -> int:
        return len(self.repeat)

    def test(self, fold: int) -> Array:
        return self.order[self.starts[fold] : self.starts[fold + 1]]

    def train(self, fold: int) -> Array:
        test = self.test(fold)
        mask = unrelated(test, self.rows, self.linked)
        if self.excluded is not None and self.units is not None:
            dropped = np.zeros(self.rows + 1, bool)
            dropped[self.excluded[fold]] = True
            mask &= ~dropped[self.units]
        if self.times is not None:
            mask &= self.times < self.times[test].min()
        return mask

    @property
    def repeats(self) -> int:
        return int(self.repeat[-1]) + 1

    @cached_property
    def tested(self) -> Array:
        """The rows that get a prediction: all, but for the earliest in forward validation."""
        count = len(self.order) // self.repeats
        return np.arange(count) if count == self.rows else np.sort(self.order[:count])

    def places(self, fold: int) -> Array:
        """Where a fold's rows stand among the predictions, which run through `tested` for each repeat."""
        return self.repeat[fold] * len(self.tested) + self.tested.searchsorted(self.test(fold))

    def holding(self, row: int) -> int:
        """The first fold that tests this row."""
        return int(np.searchsorted(self.starts, np.argmax(self.order == row), side="right")) - 1


def unrelated(test: Array, rows: int, linked: Sequence[Array]) -> Array:
    """True for rows that are not tested, and share no value with one that is."""
    mask = np.ones(rows, bool)
    mask[test] = False
    for values in linked:
        shared = np.zeros(values.max() + 1, bool)
        shared[values[test]] = True
        mask &= ~shared[values]
    return mask


def crossed(part: Array, strata: Array, groupings: Sequence[Array], seed: int) -> Array:
    """Parts split further by the second grouping, if keeping its values whole would cost too many rows.

    When every event reaches every station, a held-out station shares all its events with the others.
    So a fold tests one station on a fifth of the events, and trains on the other stations and events.
    """
    if not entangled(part, groupings):
        return part
    second = stratified_parts(strata, groupings[1], CROSSED_PARTS, np.random.default_rng([seed, 5]))
    return np.unique(part * CROSSED_PARTS + second, return_inverse=True)[1]


def entangled(part: Array, groupings: Sequence[Array]) -> bool:
    if len(groupings) < 2:
        return False
    kept = (
        unrelated(test := np.flatnonzero(part == one), len(part), groupings).sum()
        / max(len(part) - len(test), 1)
        for one in np.unique(part).tolist()
    )
    return any(share < LEAST_KEPT for share in kept)


def make_folds(
    options: FoldOptions,
    labels: Array | None,
    groupings: Sequence[Array],
    rows: int,
    seed: int,
    times: Array | None = None,
) -> Folds:
    """Folds hold out whole values of the first grouping. `labels` is None for a response."""
    scheme, groups = options.scheme or "loo", groupings[0] if groupings else None
    if scheme == "rebalanced" and labels is None:
        raise SettingError("Validation", "Validation=rebalanced needs classes.", "Use loo or kfold.")
    member = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    units, unit = int(member.max()) + 1, "row" if groups is None else "group"
    if units < 2:
        cause = f"There is only one {unit}, so nothing is left to train on when it is held out."
        raise SettingError("GroupColumn", cause, f"Supply more {unit}s.")
    if scheme == "forward":
        return _forward(options.folds, member, groupings, times)
    if scheme == "kfold" and options.folds > units:
        cause = f"Folds is {options.folds}, but there are only {units} {unit}s."
        raise SettingError("Folds", cause, "Set fewer Folds, or Validation=loo.")
    repeats, strata = (
        1 if scheme == "loo" else options.repeats,
        np.zeros(rows, int) if labels is None else labels,
    )
    parts, partners = [], []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, 1, repeat]) if scheme != "loo" else None
        part = stratified_parts(strata, groups, options.folds, rng) if rng and scheme == "kfold" else member
        parts.append(crossed(part, strata, groupings, seed))
        if rng and scheme == "rebalanced":
            held = member[np.unique(parts[-1], return_index=True)[1]]
            partners.append(_partners(class_counts(member, strata), rng)[held])
    if scheme == "kfold":
        description = f"{'' if labels is None else 'stratified '}{options.folds}-fold cross-validation"
        description += "" if groups is None else " by whole groups"
    else:
        description = "leave-one-out" if groups is None else "leave-one-group-out"
        description = f"rebalanced {description}" if scheme == "rebalanced" else description
    description += f", repeated {repeats} times" if repeats > 1 else ""
    folds = _from_parts(parts, scheme, description, groupings if len(groupings) > 1 else ())
    return replace(folds, excluded=np.concatenate(partners), units=member) if partners else folds


def _from_parts(parts: Sequence[Array], scheme: str, description: str, linked: Sequence[Array]) -> Folds:
    """A part number for each row, in each repeat. -1 is never tested."""
    sizes = [np.bincount(part[part >= 0]) for part in parts]
    return Folds(
        len(parts[0]),
        np.concatenate([np.argsort(part, kind="stable")[np.count_nonzero(part < 0) :] for part in parts]),
        np.concatenate([[0], *sizes]).cumsum(),
        np.repeat(np.arange(len(parts)), [len(size) for size in sizes]),
        scheme,
        description,
        tuple(linked),
    )


def _forward(count: int, member: Array, groupings: Sequence[Array], times: Array | None) -> Folds:
    """The earliest third of the rows only trains, since a model of very few rows says little of the last."""
    if times is None:
        cause = "Validation=forward needs to know the order of the rows."
        raise SettingError("Validation", cause, "Name a column of dates or numbers with TimeColumn=.")
    first = np.full(member.max() + 1, np.inf)
    np.minimum.at(first, member, times)
    ordered = np.sort(first[member])
    edges = np.unique(ordered[np.linspace(len(times) / 3, len(times), count, endpoint=False).astype(int)])
    part = np.searchsorted(edges[edges > ordered[0]], first[member], side="right") - 1
    if part.max() < 0:
        cause = (
            "Nearly all rows or groups start at the same time, so none can be predicted from earlier ones."
        )
        raise SettingError("TimeColumn", cause, "Name another column, or set GroupColumn=none.")
    description = f"forward validation in {part.max() + 1} steps of time"
    return replace(_from_parts([part], "forward", description, groupings), times=times)


def _partners(counts: Array, rng: "np.random.Generator") -> Array:
    """(units, classes): for each class a unit lacks, a random unit of just that class, never its last."""
    has = counts > 0
    partners = np.full(counts.shape, -1)
    for label in range(counts.shape[1]):
        pure = np.flatnonzero(has[:, label] & (has.sum(axis=1) == 1))
        if len(pure) and has[:, label].sum() > 1:
            partners[:, label] = np.where(has[:, label], -1, rng.choice(pure, len(counts)))
    return partners
