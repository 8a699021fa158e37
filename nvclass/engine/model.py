"""A trained model for classes or a response: preparation, method and decisions, as a file holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from nvclass.data import Array, Arrays, part_of, prefixed
from nvclass.engine import ranges as training_ranges
from nvclass.engine.calibration import calibrated
from nvclass.engine.novelty import strangeness
from nvclass.engine.threshold import calls_at
from nvclass.errors import require
from nvclass.methods import METHODS, load_method
from nvclass.methods.contract import Estimates, Fitted, Problem, Scores
from nvclass.prepare.preparation import Preparation
from nvclass.prepare.selection import class_means

Output = TypeVar("Output", Scores, Estimates)
ONLY_CLASS = "only_class"  # In place of a method's arrays, when the training rows had just one class.
CELLS_AT_ONCE = 2**19
_OPTIONAL = ("ranges", "calibration", "threshold", "centres")


@dataclass(frozen=True)
class Model:
    method: str
    classes: int  # 0 for a response.
    preparation: Preparation
    fitted: Fitted
    rows: int = 0  # That it was trained on.
    ranges: Array | None = None  # (2, features), in the file's units.
    calibration: Array | None = None
    threshold: Array | None = None  # The Positive class, and the probability from which it is called.
    novelty: Arrays | None = None
    centres: Array | None = None  # (classes or 1, inputs): mean prepared inputs, which reasons start from.

    def answer(self, x: Array) -> Any:
        """Scores or Estimates, for rows as the table holds them, with the extra `unusable`."""
        step = max(256, CELLS_AT_ONCE // max(x.shape[1], self.classes))
        parts = (x[start : start + step] for start in range(0, len(x), step))
        return joined(
            [self.screened(self.answer_prepared(self.preparation.apply(one)), one) for one in parts]
        )

    def answer_prepared(self, inputs: Array) -> Any:
        method = load_method(self.method)
        with np.errstate(over="ignore", invalid="ignore"):
            if not self.classes:
                assert method.predict
                return method.predict(self.fitted.arrays, inputs)
            if ONLY_CLASS in self.fitted.arrays:
                only = np.full(len(inputs), self.fitted.arrays[ONLY_CLASS])
                return self._decided(Scores.most_probable(self._marks(only).astype(float)), inputs)
            assert method.score
            return self._decided(method.score(self.fitted.arrays, inputs), inputs)

    def _decided(self, scores: Scores, inputs: Array) -> Scores:
        """The votes are always the method's own: one vote, for a method that is a single model."""
        probability, call, extras = scores.probability, scores.call, scores.extras
        if not np.isfinite(probability).all():  # Only for values so large that the row is unusable.
            probability = np.where(
                np.isfinite(probability).all(axis=1, keepdims=True), probability, 1 / self.classes
            )
        votes = self._marks(call).astype(np.int16) if scores.votes is None else scores.votes
        if self.novelty:
            extras = extras | {"strangeness": strangeness(self.novelty, inputs)}
        if self.calibration is not None:
            probability = calibrated(self.calibration, probability)
            call = probability.argmax(axis=1)
        if self.threshold is not None:
            extras = extras | {"threshold": np.full(len(call), self.threshold[1])}
            call = calls_at(probability, int(self.threshold[0]), self.threshold[1])
        return Scores(probability, call, votes, extras)

    def _marks(self, calls: Array) -> Array:
        return calls[:, None] == np.arange(self.classes)

    def screened(self, output: Output, x: Array) -> Output:
        """With the reason why each row that must not get an answer gets none."""
        preparation, width = self.preparation, x.shape[1]
        ranges = np.full((2, width), np.nan) if self.ranges is None else self.ranges
        found = np.zeros((len(x), 2), np.int32)
        if not ((x >= ranges[0]) & (x <= ranges[1])).all():
            found = training_ranges.unusable(x, ranges, self.rows, *preparation.roles(width))
        return replace(output, extras=output.extras | {"unusable": found})

    def arrays(self) -> Arrays:
        arrays = prefixed("prepare.", self.preparation.arrays()) | prefixed("method.", self.fitted.arrays)
        arrays |= prefixed("novelty.", self.novelty or {})
        return arrays | {name: array for name in _OPTIONAL if (array := getattr(self, name)) is not None}

    @classmethod
    def from_arrays(cls, method: str, classes: int, rows: int, arrays: Arrays) -> "Model":
        require(method in METHODS)
        require(load_method(method).score if classes else load_method(method).predict)
        preparation, fitted = Preparation.from_arrays(part_of(arrays, "prepare.")), part_of(arrays, "method.")
        optional = {name: arrays.get(name) for name in _OPTIONAL}
        return cls(
            method,
            classes,
            preparation,
            Fitted(fitted),
            rows,
            novelty=part_of(arrays, "novelty."),
            **optional,
        )


def joined(parts: Sequence[Output]) -> Output:
    """One after another. An extra is kept only if every part has it in the same shape."""
    if len(parts) == 1:
        return parts[0]
    extras = {
        name: np.concatenate([part.extras[name] for part in parts])
        for name, first in parts[0].extras.items()
        if all(name in part.extras and part.extras[name].shape[1:] == first.shape[1:] for part in parts)
    }
    own = {
        name: np.concatenate([vars(part)[name] for part in parts])
        for name in vars(parts[0])
        if name != "extras"
    }
    return type(parts[0])(**own, extras=extras)


def taken(output: Output, rows: Array | slice) -> Output:
    own = {name: array[rows] for name, array in vars(output).items() if name != "extras"}
    return type(output)(**own, extras={name: extra[rows] for name, extra in output.extras.items()})


def input_centres(problem: Problem) -> Array:
    """The mean inputs of each class, or of all rows for a response."""
    x, y = (problem.x, problem.y) if problem.train.all() else problem.training
    if (gaps := np.isnan(x)).any():
        x = np.where(gaps, np.nansum(x, axis=0) / np.maximum((~gaps).sum(axis=0), 1), x)
    with np.errstate(over="ignore", invalid="ignore"):
        return class_means(x, y, problem.classes) if problem.classes else x.mean(axis=0, keepdims=True)
