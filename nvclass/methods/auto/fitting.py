"""One fit: the spectral step, the response's scale, and then the ensemble."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.curves import find_curve
from nvclass.methods.auto.ensemble import Ensemble, weigh
from nvclass.methods.auto.inputs import completed, fit_gaps
from nvclass.methods.auto.members import GAUSSIAN, LINEAR, Member
from nvclass.methods.auto.model import in_response_units
from nvclass.methods.contract import Fitted, Problem
from nvclass.prepare.partition import stratified_parts
from nvclass.prepare.spectra import STEPS
from nvclass.wording import quoted

PARTS = 5
PILOTS = (LINEAR, GAUSSIAN)  # Quick members, which choose for all.
STEP_GAIN = 3.0  # The fall in loss, in nats, that a spectral step must bring.
LOGARITHM_RANGE = 3  # Over a smaller ratio the logarithm is nearly a line.
TELLING_GAPS = 15.0  # Rows times the share of variance explained: chi-squared, with p about 0.0001.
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
        view, y = self.view, self.y
        if not self.classify:
            size = np.abs(y).max() or 1  # Keeps squares within range.
            mean, unit = (y / size).mean() * size, (y / size).std() * size or 1.0
            view, y = (
                view | {"response_mean": np.array(mean), "response_unit": np.array(unit)},
                (y - mean) / unit,
            )
        return weigh(
            members, view, self.x, y, self.classify, self.part, np.random.default_rng([self.seed, 1])
        )


def fit_ensemble(problem: Problem, members: Sequence[Member], explore: bool) -> Fitted:
    """With `explore`, spectral steps and the response's logarithm are tried too."""
    rng = np.random.default_rng(problem.seed)
    x, y = problem.training
    numeric = np.ones(x.shape[1], bool) if problem.numeric is None else problem.numeric
    groups = None if problem.groups is None else problem.groups[problem.train]
    strata = y if problem.classes else np.zeros(len(y), int)
    part = stratified_parts(strata, groups, PARTS, rng)
    task = Task(fit_gaps(x, numeric), x, y, problem.classes > 0, part, problem.seed)
    if explore and problem.recipe.spectral == "none":
        task = _with_best_step(task, numeric)
    ensemble = task.weigh(members)
    if explore and not problem.classes and ensemble.held.rows and _is_skewed(y):
        rivals = ensemble, _for_logarithm(task, members)
        ensemble = min(
            rivals, key=lambda rival: np.linalg.norm((_estimates(rival) - y[rival.rows]) / y.max())
        )

    arrays, sample = ensemble.fit(rng), ensemble.sample
    if problem.classes:
        share_power = ensemble.weights @ [each.share_power for each in ensemble.calibrated]
        offsets = np.log(problem.priors[sample.present]) + share_power * sample.base
        arrays |= {"offsets": offsets, "classes": sample.present, "count": np.array(problem.classes)}
    else:
        arrays["offsets"] = sample.base
    notes = list(_gap_notes(problem, task, ensemble))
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
    losses = np.array([min(each.loss for each in rival.weigh(PILOTS).calibrated) for rival in rivals])
    losses[1:] += STEP_GAIN
    return rivals[int(losses.argmin())]


def _is_skewed(y: Array) -> bool:
    """Whether the response is positive, varies severalfold, and has a longer upper tail than lower."""
    return bool(0 < y.min() < y.max() / LOGARITHM_RANGE and np.power((y - y.mean()) / y.max(), 3).sum() > 0)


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


def _gap_notes(problem: Problem, task: Task, ensemble: Ensemble) -> Iterator[str]:
    """A cell may be empty because of the outcome, which a new row does not have yet."""
    sample, gappy = ensemble.sample, task.view["gappy"]
    target = "class" if problem.classes else "response"
    gaps = np.isnan(task.x[:, gappy])
    squares = np.square(sample.centred).sum(axis=0) + 1e-12
    explained = (np.square(sample.centred.T @ gaps) / squares[:, None]).max(axis=0) / (
        gaps.var(axis=0) + 1e-12
    )
    for column in gappy[explained > TELLING_GAPS + 2 * np.log(len(squares))].tolist():
        name = problem.names[column] if problem.names else f"column {column + 1}"
        name = name if problem.numeric is None or problem.numeric[column] else name.partition("=")[0]
        yield (
            f"Whether {quoted(name)} is empty tells the {target}, and the model uses that. If its cells were "
            "filled in or left empty after the outcome was known, this is a leak: add the column to Ignore."
        )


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
