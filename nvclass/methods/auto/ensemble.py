"""Members tuned and weighted on inner folds of the training rows, and then fitted to all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nvclass import progress
from nvclass.data import Array, Arrays, prefixed
from nvclass.methods.auto.inputs import Inputs, fit_scales
from nvclass.methods.auto.members import Member
from nvclass.methods.auto.model import ROWS_AT_ONCE
from nvclass.methods.auto.pooling import Calibrated, HeldOut
from nvclass.methods.auto.sample import Sample, learnable

ENOUGH_HELD_OUT = 2000  # A large table needs only some of its inner folds.
HELD_OUT_CELLS = 200_000  # And so does one with many classes.
IMPOSSIBLE = -1e4  # Log odds whose exponential is exactly 0.


@dataclass(frozen=True)
class Ensemble:
    view: Arrays
    sample: Sample
    members: Sequence[Member]
    rows: Array  # Those that were held out.
    held: HeldOut
    calibrated: Sequence[Calibrated]
    weights: Array

    @property
    def evidence(self) -> Array:
        """For the held-out rows."""
        return np.tensordot(self.weights, [each.evidence for each in self.calibrated], 1)

    def fit(self, rng: np.random.Generator) -> Arrays:
        """The model, but for its `offsets`."""
        arrays = dict(self.view)
        for member, calibrated, weight in zip(self.members, self.calibrated, self.weights, strict=True):
            progress.pulse(0.9)
            if weight:
                used = calibrated.multiples > 0
                model = member.fit(self.sample, member.settings(self.sample.classes)[used], rng, True)
                model["multiples"] = weight * calibrated.multiples[used]
                arrays |= prefixed(f"{member.name}.", model)
        # In the order of a model file, so that sums round alike before and after saving.
        return {name: np.asarray(array, order="C") for name, array in arrays.items()}


def weigh(
    members: Sequence[Member],
    view: Arrays,
    x: Array,
    y: Array,
    classify: bool,
    part: Array,
    rng: np.random.Generator,
) -> Ensemble:
    """`part` numbers each row's inner fold. A response must be standardised."""
    view = fit_scales(view, x)
    whole = Sample.of(Inputs.of(view, x), y, classify)
    members = [member for member in members if member.suits(whole)]
    settings = [member.settings(whole.classes) for member in members]
    folds = list(_inner_folds(whole, part, rng))
    rows = np.concatenate([np.zeros(0, int), *(test for _, test in folds)])
    base = np.full((len(whole.present), len(rows)), IMPOSSIBLE)
    evidence = [np.zeros((len(each), *base.shape)) for each in settings]
    end = 0
    for number, (train, test) in enumerate(folds):
        sample = Sample.of(whole.inputs.rows(train), whole.y[train], classify)
        start, end, known = end, end + len(test), sample.present
        base[known, start:end] = (whole.base[known] if classify else sample.base)[:, None]
        batches = [
            (at, whole.inputs.rows(rows[at : min(at + ROWS_AT_ONCE, end)]))
            for at in range(start, end, ROWS_AT_ONCE)
        ]
        for member, tried, answers in zip(members, settings, evidence, strict=True):
            progress.pulse(0.9 * number / len(folds))
            model = member.fit(sample, tried, rng, False)
            for at, inputs in batches:
                answers[:, known, at : at + len(inputs.plain)] = member.evidence(model, inputs).mT
    held = HeldOut(whole.targets[rows].T.copy(), base, whole.base if classify else None)
    calibrated = [
        held.calibrate(answers, member.penalties(whole.classes))
        for member, answers in zip(members, evidence, strict=True)
    ]
    weights = held.blend(calibrated) * learnable(whole.inputs.robust, whole.y)
    return Ensemble(view, whole, members, rows, held, calibrated, weights)


def _inner_folds(whole: Sample, part: Array, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    enough, held = min(ENOUGH_HELD_OUT, HELD_OUT_CELLS // len(whole.present)), 0
    for number in range(part.max() + 1):
        train = part != number
        test = ~train
        if whole.classes:  # A row whose class is missing from the other parts says nothing about any member.
            test &= np.bincount(whole.y[train], minlength=whole.classes)[whole.y] > 0
        if held >= enough:
            break
        if test.any() and train.any() and learnable(whole.inputs.robust[train], whole.y[train]):
            chosen = rng.permutation(np.flatnonzero(test))[: 2 * enough]
            held += len(chosen)
            yield train, chosen
