"""How often a classifier's calls were right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nvclass.data import Array
from nvclass.engine import statistics
from nvclass.engine.calls import Calls
from nvclass.engine.statistics import Dependence, Share, allowing_for_artefact, weighted_mean
from nvclass.engine.target import squared_misses
from nvclass.engine.threshold import SENSITIVITIES
from nvclass.methods.contract import class_priors

UNEQUAL = 1.5  # The largest class over the smallest.
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class AtPriors:
    """The figures at the class shares that Priors gives."""

    error: Share
    baseline: float
    precision: Array


@dataclass(frozen=True)
class Detection:
    """The Positive class against the rest."""

    wanted: float | None  # The sensitivity that the threshold was chosen for.
    threshold: float  # The median over folds.
    sensitivity: Share
    specificity: Share


@dataclass(frozen=True)
class Accuracy:
    calls: Calls

    @classmethod
    def of(cls, calls: Calls | None) -> "Accuracy | None":
        return cls(calls) if calls and calls.scored.any() else None

    @property
    def names(self) -> tuple[str, ...]:
        assert self.calls.truth
        return self.calls.truth.names

    @cached_property
    def places(self) -> Array:
        return np.flatnonzero(self.calls.scored)

    @cached_property
    def y(self) -> Array:
        assert self.calls.truth
        return self.calls.truth.codes[self.places].astype(int)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.y, minlength=len(self.names))

    @cached_property
    def called(self) -> Array:
        """(repeats, scored rows)."""
        return np.array([scores.call[self.places] for scores in self.calls.repeats])

    @cached_property
    def right(self) -> Array:
        return self.called == self.y

    @cached_property
    def dependences(self) -> list[Dependence]:
        probability, rows = self.calls.scores.probability, self.calls.rows[self.places]
        # The other classes' probability, which does not round to a tie as that of the own class does.
        doubt = (probability[self.places] * (np.arange(probability.shape[1]) != self.y[:, None])).sum(axis=1)
        found = []
        for groups in (one.values.codes[rows] for one in self.calls.data.groupings):
            found.append(Dependence.shown_by(groups, doubt))
            # A station may favour one class, which cancels out over its rows but not over each class's.
            kinds, cells = np.unique(groups * len(self.names) + self.y, return_inverse=True)
            if len(kinds) > np.count_nonzero(np.bincount(groups)):
                medians = [np.sort(doubt[self.y == c])[n // 2] if n else 0 for c, n in enumerate(self.counts)]
                found.append(Dependence.shown_by(cells, doubt - np.array(medians)[self.y]))
        return found

    def _share(self, hits: Array, among: Array) -> Share:
        return statistics.share(hits, among, self.dependences, self.calls.held_out)

    def _error(self, error: Share, baseline: float) -> Share:
        return allowing_for_artefact(error, baseline) if self.calls.held_out else error

    @property
    def errors(self) -> float:
        """The mean over repeats."""
        errors = float((~self.right).sum() / len(self.right))
        return int(errors) if errors.is_integer() else errors

    @cached_property
    def error(self) -> Share:
        return self._error(self._share(~self.right, np.ones(len(self.y), bool)), self.baseline)

    @property
    def baseline(self) -> float:
        return float(1 - self.counts.max() / len(self.y))

    @cached_property
    def confusion(self) -> Array:
        """(true, called), summed over repeats."""
        size = len(self.names)
        return np.bincount((self.y * size + self.called).ravel(), minlength=size**2).reshape(size, size)

    @cached_property
    def recall(self) -> list[Share]:
        return [self._share(self.right, self.y == label) for label in range(len(self.names))]

    @cached_property
    def precision(self) -> list[Share]:
        return [self._share(self.right, self.called == label) for label in range(len(self.names))]

    def _error_at(self, shares: Array) -> Share:
        missed = [Share(1 - one.value, 1 - one.high, 1 - one.low) for one in self.recall]
        return self._error(weighted_mean(missed, shares), float(1 - shares.max()))

    @cached_property
    def balanced_error(self) -> Share:
        return self._error_at(class_priors("equal", self.counts))

    @property
    def unequal(self) -> bool:
        return bool(self.counts.max() >= UNEQUAL * self.counts[self.counts > 0].min())

    @cached_property
    def at_priors(self) -> AtPriors | None:
        priors, known = self.calls.rule.priors, len(self.calls.classes)
        if priors == "data" or not self.counts[:known].any():
            return None
        shares = np.zeros(len(self.names))
        shares[:known] = class_priors(priors, self.counts[:known])
        joint = self.confusion * (shares / np.maximum(self.confusion.sum(axis=1), 1))[:, None]
        called = joint.sum(axis=0)
        precision = np.diag(joint) / np.where(called > 0, called, np.nan)
        return AtPriors(self._error_at(shares), float(1 - shares.max()), precision)

    @cached_property
    def better_than_guessing(self) -> bool:
        """By the interval of the error, or else by that of the balanced error.

        Groups can fake skill only as far as their rows share a label, so for the second the labels'
        design effect counts. Ten folds without an error are then strong evidence, as they should be.
        """
        present = np.flatnonzero(self.counts).tolist()
        if self.error.high < self.baseline or len(present) < 2:
            return bool(self.error.high < self.baseline)
        recalls, by_label = [], [Dependence(one.groups) for one in self.dependences]
        for label in present:
            own = (self.y == label).astype(float)
            kept = statistics.effective_size(own, np.ones(len(own)), by_label, self.calls.held_out)
            recalls.append(statistics.wilson(self.recall[label].value, kept * own.mean()))
        return weighted_mean(recalls, np.ones(len(present))).low > 1 / len(present)

    @property
    def mostly_missed(self) -> list[int]:
        return [
            label for label, recall in enumerate(self.recall[: len(self.calls.classes)]) if recall.value < 0.5
        ]

    def log_odds(self, repeat: int = 0) -> Array:
        scores = self.calls.repeats[repeat]
        places = slice(None) if len(self.places) == len(scores.call) else self.places
        shares = scores.extras["shares"][places] if "shares" in scores.extras else None
        return statistics.log_odds(scores.probability[places], shares)

    @cached_property
    def areas(self) -> dict[int, float]:
        """Under each class's ROC curve against the rest. Two classes have one curve."""
        labels = [label for label in range(len(self.calls.classes)) if 0 < self.counts[label] < len(self.y)]
        labels = labels[-1:] if len(self.names) == 2 else labels
        repeats = map(self.log_odds, range(len(self.called)))
        areas = [[statistics.area(odds[label], self.y == label) for label in labels] for odds in repeats]
        return dict(zip(labels, np.mean(areas, axis=0).tolist(), strict=True))

    @cached_property
    def auc(self) -> Share:
        if not self.areas:
            return Share(np.nan, np.nan, np.nan)
        areas, wrong = np.array(list(self.areas.values())), (~self.right).mean(axis=0)

        def size(among: Array) -> float:
            return statistics.effective_size(
                wrong * among, among * 1.0, self.dependences, self.calls.held_out
            )

        sizes = np.array([[size(self.y == label), size(self.y != label)] for label in self.areas]).T
        low, high = statistics.area_interval(areas, *sizes)
        if self.calls.held_out:  # As for the error, less than a half may be an artefact of holding out.
            high = np.minimum(high + (0.5 - areas).clip(0), 1)
        return Share(float(areas.mean()), float(low.mean()), float(high.mean()))

    @cached_property
    def brier(self) -> float:
        """For two classes the usual form, from 0 to 1; for more, the sum over the classes."""
        misses = [squared_misses(scores.probability[self.places], self.y) for scores in self.calls.repeats]
        return float(np.mean(misses)) / (2 if len(self.names) == 2 else 1)

    def reliability(self) -> tuple[Array, Array]:
        """The mean stated probability of the calls and the share of them that was right, in bins."""
        stated = self.calls.scores.probability[self.places, self.called[0]]
        bins = np.array_split(np.argsort(stated), int(np.clip(len(stated) // 15, 1, CALIBRATION_BINS)))
        return np.array([stated[b].mean() for b in bins]), np.array([self.right[0, b].mean() for b in bins])

    def answered(self, confidence: float) -> tuple[int, int]:
        """How many calls reach this probability, and how many of those are wrong."""
        answered = self.calls.confidence[self.places] >= confidence
        return int(answered.sum()), int((answered & ~self.right[0]).sum())

    def _detection(self, wanted: float | None, thresholds: Array, caught: Array) -> Detection:
        positive = self.y == self.calls.rule.positive
        return Detection(
            wanted,
            float(np.median(thresholds)),
            self._share(caught, positive),
            self._share(~caught, ~positive),
        )

    @cached_property
    def detection(self) -> Detection | None:
        if (positive := self.calls.rule.positive) is None:
            return None
        thresholds = self.calls.scores.extras.get("threshold", np.array([np.nan]))
        return self._detection(self.calls.rule.sensitivity, thresholds, self.called == positive)

    @cached_property
    def other_thresholds(self) -> list[Detection]:
        """Each was chosen inside the folds, like the one in use."""
        if "thresholds" not in self.calls.scores.extras:
            return []
        repeats, positive = self.calls.repeats, self.calls.rule.positive
        thresholds = np.array([scores.extras["thresholds"][self.places] for scores in repeats])
        probability = np.array([scores.probability[self.places, positive] for scores in repeats])
        return [
            self._detection(wanted, thresholds[..., place], probability >= thresholds[..., place])
            for place, wanted in enumerate(SENSITIVITIES)
        ]
