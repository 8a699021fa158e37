"""What a method is given and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from nvclass import progress
from nvclass.data import Array, Arrays, rows_of
from nvclass.errors import InputError
from nvclass.methods.recipe import Recipe

NEVER = -1e300  # The logit of a class that had no training rows.


@dataclass(frozen=True)
class Problem:
    """One fit. It keeps every row of the table in place, so that fits can share a pattern order.

    Rows outside `train` are blank (`x` 0; `y` -1 for classes, 0 for a response), so a method cannot leak
    them. A class may have no training row; it must then never be predicted.
    """

    x: Array  # (rows, inputs) float64, prepared for this fold. Finite, unless the method `keeps_gaps`.
    y: Array  # (rows,) class numbers, or the response in the file's units.
    train: Array  # (rows,) True for a training row.
    classes: int  # 0 for a response.
    recipe: Recipe
    seed: int = 0
    names: tuple[str, ...] = ()  # Of the inputs, for notes.
    groups: Array | None = None  # A method's own inner folds must keep these whole.
    numeric: Array | None = None  # (inputs,) False for a category's 0/1 column. None: all are numbers.
    source: Array | None = None  # (inputs,) the table's column that each comes from. None: one each.

    @property
    def options(self) -> Any:
        return self.recipe.options

    @property
    def training(self) -> tuple[Array, Array]:
        """A copy of the training rows' inputs, and their classes or responses."""
        train = self.train
        return rows_of(self.x, train), self.y[train]

    @property
    def counts(self) -> Array:
        return np.bincount(self.y + 1, minlength=self.classes + 1)[1:]

    @property
    def priors(self) -> Array:
        return class_priors(self.recipe.priors, self.counts)

    @property
    def weights(self) -> Array:
        """A weight a row that gives each class its prior: mean 1 over training rows, 0 when held out."""
        if self.recipe.priors == "data" or not self.classes:
            return self.train.astype(float)
        counts = self.counts
        return np.append(self.priors * counts.sum() / np.maximum(counts, 1), 0.0)[self.y]


def class_priors(priors: str | tuple[float, ...], counts: Array) -> Array:
    """Shares along the last axis of `counts`; a class without rows gets none."""
    shares = counts if priors == "data" else (counts > 0) * (1.0 if priors == "equal" else np.array(priors))
    return shares / shares.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Fitted:
    arrays: Arrays  # All that `score` or `predict` needs; saved in the model file. Numbers only.
    trace: Arrays = field(default_factory=dict)  # Small facts about training, kept from every fold.
    notes: tuple[str, ...] = ()  # Cautions for the user; equal ones from different folds are merged.
    alarms: tuple[str, ...] = ()  # Cautions so grave that they stand in the conclusion.
    analysis: Any = None  # Textbook statistics of a fit to all rows, for the report. Never saved.


@dataclass(frozen=True)
class Scores:
    """A method's answers. Every array has a leading axis of rows."""

    probability: Array  # (rows, classes), each row summing to 1.
    call: Array  # The class that the method's own rule picks.
    votes: Array | None = None  # (rows, classes) counts, for methods that vote.
    extras: Arrays = field(default_factory=dict)  # Such as `loop_calls` or `distance`.

    @classmethod
    def most_probable(cls, probability: Array, **extras: Array) -> "Scores":
        return cls(probability, probability.argmax(axis=1), None, extras)

    @classmethod
    def from_logits(cls, logits: Array, **extras: Array) -> "Scores":
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return cls.most_probable(odds / odds.sum(axis=1, keepdims=True), **extras)


@dataclass(frozen=True)
class Estimates:
    """A method's answers for a response. Every array has a leading axis of rows.

    The extra `spread`, if given, is proportional to each row's expected error, and shapes its interval.
    """

    value: Array
    extras: Arrays = field(default_factory=dict)


@dataclass(frozen=True)
class Shape:
    rows: int
    inputs: int
    classes: int  # 0 for a response.


@dataclass(frozen=True)
class Outline:
    """What is known of a run before anything is fitted."""

    shape: Shape  # `inputs` is the most that selection can leave.
    features: int
    encoded: int  # Columns, with categories as 0/1 columns.
    table: str  # Its name, for messages.
    fits: int = 1
    permutations: int = 0
    levels: tuple[int, ...] = ()  # How many each categorical feature has.


class Updater(Protocol):
    def without(self, rows: Array) -> Fitted | None:
        """The fit that the other rows would give, or None if it must be made afresh."""


@dataclass(frozen=True)
class NoOptions:
    pass


@dataclass(frozen=True)
class Method:
    """A module's `METHOD`. Importing the module, `score` and `predict` load neither numba nor scikit-learn.

    A method classifies if it has `score`, and predicts a response if it has `predict`.
    """

    title: str  # Completes "classified with ...".
    # Problems share their row count and method, and may differ in all else. Each result depends on its
    # own problem only, never on what else is in the batch.
    fit: Callable[[Sequence[Problem]], list[Fitted]]
    seconds: Callable[[Recipe, Shape], float]  # One fit on one core, to size blocks and warn of long runs.
    score: Callable[[Arrays, Array], Scores] | None = None  # For prepared rows, each on its own.
    predict: Callable[[Arrays, Array], Estimates] | None = None

    options: type = NoOptions  # A frozen dataclass of the method's own keys.
    check: Callable[[Recipe, Outline], Iterable[InputError]] = lambda recipe, outline: ()
    effective: Callable[[Recipe, Outline], dict[str, Any]] = lambda recipe, outline: {}  # Set by the data.
    describe: Callable[[Recipe, Shape], str] | None = None  # A fuller title.

    weights_rows: bool = True  # False: Priors enter Bayes' rule, and training is unchanged.
    drops_level: bool = False  # Leave out the 0/1 column that a category's other columns imply.
    scaled: bool = True  # False: Scaling does not apply, and inputs keep the file's units.
    keeps_gaps: bool = False  # True: missing cells reach the method as NaN.
    batch: int = 1  # Fits that train faster together than apart.
    model_bytes: Callable[[Recipe, Shape], float] = lambda recipe, shape: 0  # If one can be very large.
    shows_model: bool = False  # True: cross-validation also reports the model fitted on all rows.
    is_linear: Callable[[Recipe], bool] = lambda recipe: False  # Its arrays are those of `linear`.

    # Fast paths, given all rows, for methods that scaling does not affect. `leave_one_out` gives each row's
    # log-likelihood under each class fitted without that row, or NaN where it must be refitted.
    leave_one_out: Callable[[Problem], Array] | None = None
    updater: Callable[[Problem], Updater] | None = None


def one_at_a_time(fit_one: Callable[[Problem], Fitted]) -> Callable[[Sequence[Problem]], list[Fitted]]:
    """The batch `fit` of a method that gains nothing from batches."""

    def fit(problems: Sequence[Problem]) -> list[Fitted]:
        fitted: list[Fitted] = []
        for problem in problems:
            progress.pulse(len(fitted) / len(problems))
            fitted.append(fit_one(problem))
        return fitted

    return fit
