"""One fit: the spectral step, the response's scale, and then the ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.curves import find_curve
from nvclass.methods.auto.ensemble import Ensemble, weigh
from nvclass.methods.auto.gaps import fit_gaps, gap_notes
from nvclass.methods.auto.inputs import completed
from nvclass.methods.auto.members import ADDITIVE, GAUSSIAN, LINEAR, Member
from nvclass.methods.auto.model import in_response_units
from nvclass.methods.contract import Fitted, Problem
from nvclass.prepare.partition import stratified_parts
from nvclass.prepare.spectra import STEPS

PARTS = 5
SMALL_CELLS = 1500  # Such a table gets one part fewer, to keep its leave-one-out quick.
STEP_PILOTS = (LINEAR, GAUSSIAN)  # Quick members, which choose for all.
LOGARITHM_PILOTS = (LINEAR, ADDITIVE)  # They gain most from it, so if they do not, the others are spared.
STEP_GAIN = 3.0  # The fall in loss, in nats, that a spectral step must bring.
LOGARITHM_RANGE = 3  # Over a smaller ratio the logarithm is nearly a line.
UNTUNED = (
    "Method={} could hold no training rows out, because there are too few rows or groups. "
    "It uses cautious settings that were not tested on this table."
)


@dataclass(frozen=True)
class Task:
    view: Arrays
    x: Array
    y: Array
    classify: bool
    part: Array
    seed: int

    def weigh(self, members: Sequence[Member]) -> Ensemble:
        view, y, rng = dict(self.view), self.y, np.random.default_rng([self.seed, 1])
        if not self.classify:
            size = np.abs(y).max() or 1  # Keeps squares within range.
            view["response_mean"] = np.array((y / size).mean() * size)
            view["response_unit"] = np.array((y / size).std() * size or 1.0)
            y = (y - view["response_mean"]) / view["response_unit"]
        return weigh(members, view, self.x, y, self.classify, self.part, rng)

    def squared_error(self, ensemble: Ensemble) -> float:
        return np.square((_estimates(ensemble) - self.y[ensemble.rows]) / self.y.max()).sum()


def fit_ensemble(problem: Problem, members: Sequence[Member], explore: bool) -> Fitted:
    """With `explore`, spectral steps and the response's logarithm are tried too."""
    rng = np.random.default_rng(problem.seed)
    x, y = problem.training
    numeric = np.ones(x.shape[1], bool) if problem.numeric is None else problem.numeric
    groups = None if problem.groups is None else problem.groups[problem.train]
    strata = y if problem.classes else np.zeros(len(y), int)
    part = stratified_parts(strata, groups, PARTS - 1 if x.size < SMALL_CELLS else PARTS, rng)
    task = Task(fit_gaps(x, numeric), x, y, problem.classes > 0, part, problem.seed)
    if explore and problem.recipe.spectral == "none":
        task = _with_best_step(task, numeric)
    ensemble = task.weigh(members)
    if explore and not problem.classes and ensemble.held.rows and _is_skewed(y) and _logarithm_may_help(task):
        ensemble = min(ensemble, _for_logarithm(task, members), key=task.squared_error)

    arrays, sample = ensemble.fit(rng), ensemble.sample
    if problem.classes:
        share_power = ensemble.weights @ [each.share_power for each in ensemble.calibrated]
        offsets = np.log(problem.priors[sample.present]) + share_power * sample.base
        arrays |= {"offsets": offsets, "classes": sample.present, "count": np.array(problem.classes)}
    else:
        arrays["offsets"] = sample.base
    notes = list(gap_notes(problem, np.isnan(x), task.view["gappy"], sample))
    if ensemble.weights.any() and not ensemble.held.rows:
        notes.append(UNTUNED.format(problem.recipe.method))
    return Fitted(arrays, _trace(ensemble, members), tuple(notes))


def _with_best_step(task: Task, numeric: Array) -> Task:
    curve = find_curve(completed(task.view, task.x), numeric)
    if curve is None:
        return task
    rivals = [
        replace(task, view=task.view | {"curve": curve, "step": np.array(step)}) for step in range(len(STEPS))
    ]
    losses = np.array([min(each.loss for each in rival.weigh(STEP_PILOTS).calibrated) for rival in rivals])
    losses[1:] += STEP_GAIN
    return rivals[int(losses.argmin())]


def _is_skewed(y: Array) -> bool:
    """Whether the response is positive, varies severalfold, and has a longer upper tail than lower."""
    return bool(0 < y.min() < y.max() / LOGARITHM_RANGE and np.power((y - y.mean()) / y.max(), 3).sum() > 0)


def _logarithm_may_help(task: Task) -> bool:
    plain, logarithm = task.weigh(LOGARITHM_PILOTS), _for_logarithm(task, LOGARITHM_PILOTS)
    return task.squared_error(logarithm) < task.squared_error(plain)


def _for_logarithm(task: Task, members: Sequence[Member]) -> Ensemble:
    """The exponential of a mean logarithm is too low, so a factor makes the held-out total right."""
    logarithm = np.log(task.y)
    view = task.view | {"smearing": np.array(1.0), "highest": logarithm.max()}
    ensemble = replace(task, view=view, y=logarithm).weigh(members)
    smearing = task.y[ensemble.rows].sum() / _estimates(ensemble).sum()
    return replace(ensemble, view=ensemble.view | {"smearing": smearing})


def _estimates(ensemble: Ensemble) -> Array:
    """Of the held-out responses."""
    return in_response_units(ensemble.view, (ensemble.held.base + ensemble.evidence)[0])


def _trace(ensemble: Ensemble, members: Sequence[Member]) -> Arrays:
    """Arrays with a value for each of `members`. One that was not tried has the choice -1."""
    tried = [members.index(member) for member in ensemble.members]
    weights, errors, choices = np.zeros(len(members)), np.zeros(len(members)), np.full(len(members), -1)
    weights[tried] = ensemble.weights
    errors[tried] = [ensemble.held.error(each.evidence) for each in ensemble.calibrated]
    choices[tried] = [each.multiples.argmax() for each in ensemble.calibrated]
    return {
        "weights": weights,
        "errors": errors * ensemble.view.get("response_unit", 1),
        "choices": choices,
        "held_out": np.array(ensemble.held.rows),
        "step": ensemble.view.get("step", np.array(-1)),
        "logarithm": np.array("smearing" in ensemble.view),
    }
