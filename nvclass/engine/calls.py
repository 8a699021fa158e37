"""A classifier's calls for some rows of a table, and one verdict for each group of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nvclass.data import Array, Arrays, Coded, Dataset, Grouping
from nvclass.engine.ranges import EMPTY, reasons
from nvclass.engine.threshold import calls_at
from nvclass.methods.contract import Scores
from nvclass.prepare.partition import class_counts

INDETERMINATE = "indeterminate"
DECIMALS = 10  # Matrix products round a lone row and a batch differently, well below this.


@dataclass(frozen=True)
class Rule:
    """How probabilities become answers."""

    calibrated: bool = False
    min_confidence: float = 0.0
    positive: int | None = None
    sensitivity: float | None = None
    priors: str | tuple[float, ...] = "data"
    chosen_classes: bool = False  # Classes was set, so rows of other classes are not scored.


@dataclass(frozen=True)
class Calls:
    data: Dataset
    rows: Array  # Indices into `data`, one for each score.
    classes: tuple[str, ...]
    repeats: Sequence[Scores]  # Rows are listed with the first.
    rule: Rule = Rule()
    held_out: bool = False  # Each call comes from a model that was refitted without its row.
    unscored: Array | None = None  # Rows that were also trained on.
    noun: str = "row"
    members: Array | None = None  # For groups: how many rows took part in each verdict.

    @property
    def scores(self) -> Scores:
        return self.repeats[0]

    @cached_property
    def truth(self) -> Coded | None:
        """Codes follow the model's classes; labels that it never saw come after them."""
        if not (labels := self.data.labels):
            return None
        names = tuple(dict.fromkeys(self.classes + labels.names))
        place = {name: code for code, name in enumerate(names)}
        return Coded(names, np.array([*map(place.get, labels.names), -1])[labels.codes[self.rows]])

    @cached_property
    def scored(self) -> Array:
        if self.truth is None:
            return np.zeros(len(self.rows), bool)
        known = len(self.classes if self.rule.chosen_classes else self.truth.names)
        return (
            (self.truth.codes >= 0)
            & (self.truth.codes < known)
            & (True if self.unscored is None else ~self.unscored)
        )

    @cached_property
    def wrong(self) -> Array:
        """An indeterminate row is judged by the class that it leans to."""
        return self.scored if self.truth is None else self.scored & (self.truth.codes != self.scores.call)

    @cached_property
    def usable(self) -> Array:
        return self.scores.extras["unusable"][:, 0] == 0

    @cached_property
    def reasons(self) -> Coded:
        """Why a row got no answer."""
        found = reasons(self.scores.extras["unusable"], self.data.features)
        codes = np.where(self.usable & ~self.answered, len(found.names), found.codes)
        return Coded((*found.names, "probability below MinConfidence"), codes)

    @cached_property
    def probability(self) -> Array:
        """As it is shown: NaN for a row that cannot be judged."""
        probability = self.scores.probability.round(DECIMALS)
        probability[~self.usable] = np.nan
        return probability

    @cached_property
    def confidence(self) -> Array:
        return self.probability[np.arange(len(self.rows)), self.scores.call]

    @cached_property
    def answered(self) -> Array:
        return self.confidence >= self.rule.min_confidence

    @cached_property
    def predicted(self) -> Coded:
        codes = np.where(self.answered, self.scores.call, len(self.classes))
        return Coded((*self.classes, INDETERMINATE), codes)

    @property
    def votes(self) -> Array:
        assert self.scores.votes is not None
        return self.scores.votes

    @cached_property
    def voting(self) -> bool:
        return bool((self.votes.sum(axis=1) > 1).any())

    @cached_property
    def grouping(self) -> Grouping | None:
        """Of the things that have one label, such as events. A station or a fold has no verdict."""
        if self.data.samples:
            return self.data.samples
        named = [grouping for grouping in self.data.groupings if grouping.name is not None]
        if self.truth is None or not (known := self.truth.codes >= 0).any():
            return None
        counts = (class_counts(one.values.codes[self.rows][known], self.truth.codes[known]) for one in named)
        return next(
            (one for one, n in zip(named, counts, strict=True) if (n > 0).sum(axis=1).max() == 1), None
        )

    @cached_property
    def membership(self) -> tuple[Array, Array]:
        """Each group's first place, in the table's order, and each place's group."""
        assert self.grouping
        codes = self.grouping.values.codes[self.rows]
        _, first, member = np.unique(codes, return_index=True, return_inverse=True)
        order = np.argsort(first)
        return first[order], np.argsort(order)[member]

    @cached_property
    def by_group(self) -> "Calls | None":
        """A group's probabilities are the means over its usable rows, and its label is their commonest."""
        if not self.grouping:
            return None
        (first, member), values, labels = self.membership, self.grouping.values, None
        if self.truth:
            counts = class_counts(member, self.truth.codes + 1, len(self.truth.names) + 1)[:, 1:]
            labels = Coded(self.truth.names, np.where(counts.any(axis=1), counts.argmax(axis=1), -1))
        outer = [
            (one, one.values.codes[self.rows]) for one in self.data.groupings if one is not self.grouping
        ]
        data = Dataset(
            np.empty((len(first), 0)),
            self.data.features,
            np.arange(1, len(first) + 1),
            labels,
            ids=[values.names[code] for code in values.codes[self.rows[first]].tolist()],
            groupings=tuple(
                Grouping(None, Coded(one.values.names, codes[first]))
                for one, codes in outer
                if (codes == codes[first][member]).all()
            ),
        )
        return replace(
            self,
            data=data,
            rows=np.arange(len(first)),
            repeats=[_combined(scores, first, member, self.rule.positive) for scores in self.repeats],
            unscored=None if self.unscored is None else np.bincount(member, self.unscored) > 0,
            noun=self.grouping.unit or "group",
            members=np.bincount(member, self.usable).astype(int),
        )


def _combined(scores: Scores, first: Array, member: Array, positive: int | None) -> Scores:
    usable = scores.extras["unusable"][:, 0] == 0
    judged = np.bincount(member, usable) > 0
    weights = usable | ~judged[member]  # A group without a usable row still leans somewhere.

    def mean(values: Array) -> Array:
        sums = [np.bincount(member, column * weights) for column in values.reshape(len(member), -1).T]
        return (np.array(sums) / np.bincount(member, weights)).T.reshape(-1, *values.shape[1:])

    probability = mean(scores.probability)
    extras: Arrays = {
        name: mean(scores.extras[name])
        for name in ("shares", "threshold", "thresholds")
        if name in scores.extras
    }
    extras["unusable"] = np.where(
        judged[:, None], 0, np.maximum(scores.extras["unusable"][first], [EMPTY, 0])
    )
    call = probability.argmax(axis=1)
    if positive is not None and "threshold" in extras:
        call = calls_at(probability, positive, extras["threshold"])
    return Scores(probability, call, np.eye(probability.shape[1], dtype=np.int16)[call], extras)
