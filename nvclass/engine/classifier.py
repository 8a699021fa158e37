"""A trained classifier: preparation, method and decisions together, as a model file holds them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Arrays, part_of, prefixed
from nvclass.engine.calibration import calibrated
from nvclass.engine.novelty import strangeness
from nvclass.errors import RunError, require
from nvclass.methods import METHODS, load_method
from nvclass.methods.contract import Fitted, Scores
from nvclass.prepare.preparation import Preparation

ONLY_CLASS = "only_class"  # In place of a method's arrays, when the training rows had just one class.
CELLS_AT_ONCE = 2**19


@dataclass(frozen=True)
class Classifier:
    method: str
    classes: int
    preparation: Preparation
    fitted: Fitted
    calibration: Array | None = None
    novelty: Arrays | None = None

    def classify(self, x: Array) -> Scores:
        """For rows as the table holds them."""
        step = max(256, CELLS_AT_ONCE // x.shape[1])
        parts = (self.preparation.apply(x[start : start + step]) for start in range(0, len(x), step))
        return joined([self.classify_prepared(part) for part in parts])

    def classify_prepared(self, inputs: Array) -> Scores:
        """The votes are always the method's own: one vote, for a method that is a single model."""
        with np.errstate(over="ignore", invalid="ignore"):
            if ONLY_CLASS in self.fitted.arrays:
                only = np.full(len(inputs), self.fitted.arrays[ONLY_CLASS])
                scores = Scores.most_probable(self._marks(only).astype(float))
            else:
                scores = load_method(self.method).score(self.fitted.arrays, inputs)  # type: ignore[misc]
            novelty = {"strangeness": strangeness(self.novelty, inputs)} if self.novelty else {}
        if not np.isfinite(scores.probability).all():
            raise RunError("A vector is too large to classify. Check its values, or train with Scaling=Yes.")
        votes = self._marks(scores.call).astype(np.int16) if scores.votes is None else scores.votes
        if self.calibration is None:
            return Scores(scores.probability, scores.call, votes, scores.extras | novelty)
        probability = calibrated(self.calibration, scores.probability)
        return Scores(probability, probability.argmax(axis=1), votes, scores.extras | novelty)

    def _marks(self, calls: Array) -> Array:
        return calls[:, None] == np.arange(self.classes)

    def arrays(self) -> Arrays:
        arrays = prefixed("prepare.", self.preparation.arrays()) | prefixed("method.", self.fitted.arrays)
        arrays |= prefixed("novelty.", self.novelty or {})
        return arrays if self.calibration is None else arrays | {"calibration": self.calibration}

    @classmethod
    def from_arrays(cls, method: str, classes: int, arrays: Arrays) -> "Classifier":
        require(method in METHODS)
        preparation, fitted = Preparation.from_arrays(part_of(arrays, "prepare.")), part_of(arrays, "method.")
        novelty = part_of(arrays, "novelty.")
        return cls(method, classes, preparation, Fitted(fitted), arrays.get("calibration"), novelty)


def joined(parts: Sequence[Scores]) -> Scores:
    """One after another. An extra is kept only if every part has it in the same shape."""
    if len(parts) == 1:
        return parts[0]
    extras = {
        name: np.concatenate([part.extras[name] for part in parts])
        for name, first in parts[0].extras.items()
        if all(name in part.extras and part.extras[name].shape[1:] == first.shape[1:] for part in parts)
    }
    probability, call, votes = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("probability", "call", "votes")
    )
    return Scores(probability, call, votes, extras)


def taken(scores: Scores, rows: Array | slice) -> Scores:
    assert scores.votes is not None
    extras = {name: extra[rows] for name, extra in scores.extras.items()}
    return Scores(scores.probability[rows], scores.call[rows], scores.votes[rows], extras)
