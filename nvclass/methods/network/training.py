"""Sort a batch of problems into groups that can train together, and turn the results into models."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nvclass import progress
from nvclass.data import Array
from nvclass.methods.contract import Fitted, Problem
from nvclass.methods.network.defaults import settled
from nvclass.methods.network.kernel import processor
from nvclass.methods.network.plan import Plan
from nvclass.methods.network.pool import CHECKPOINTS, Trained, train_networks
from nvclass.methods.network.stops import Stop
from nvclass.methods.network.structure import layer_sizes, weight_count
from nvclass.methods.network.voting import class_logits, output_sums, score
from nvclass.prepare.scaling import mean_and_deviation

NOTHING_LEARNED = (
    "Nothing was learned: the networks give one answer for every training row. "
    "Try Scaling=Yes, Shuffle=Yes, another Eta or more cycles. "
    "If that does not help, the features may not tell the classes apart."
)
NO_BETTER_THAN_MEAN = (
    "Nothing was learned: the networks fit the training rows no better than their mean does. "
    "Try Scaling=Yes or a lower Eta. If that does not help, the features may say nothing of the response."
)
DIVERGED = "Some networks diverged to infinite weights and had no say. Lower Eta, and use Scaling=Yes."
PROBES = 12

_plan = functools.cache(Plan)


def fit_batch(problems: Sequence[Problem]) -> list[Fitted]:
    problems, groups = settled(problems), defaultdict(list)
    for index, problem in enumerate(problems):
        # Tables of about one width train together, padded to the widest.
        width = problem.x.shape[1].bit_length()
        groups[choose_plan(problem), problem.seed, problem.options.shuffle, width].append(index)
    fitted: dict[int, Fitted] = {}
    for (plan, *_), members in groups.items():
        group = [problems[index] for index in members]
        report = functools.partial(_report, len(fitted) / len(problems), len(group) / len(problems))
        fitted.update(
            zip(
                members,
                _models(plan, group, train_networks(plan, list(map(_standardised, group)), report)),
                strict=True,
            )
        )
    return [fitted[index] for index in range(len(problems))]


def _report(before: float, share: float, done: float) -> None:
    progress.pulse(before + share * done)


def _response_scale(problem: Problem) -> Array:
    return np.concatenate(mean_and_deviation(problem.y[problem.train, None].astype(float)))


def _standardised(problem: Problem) -> Problem:
    if problem.classes:
        return problem
    mean, deviation = _response_scale(problem)
    return replace(problem, y=(np.where(problem.train, problem.y, mean) - mean) / (deviation or 1))


def choose_plan(problem: Problem) -> Plan:
    """The two uses of the vectors round differently, so the choice may look at nothing but this problem."""
    recipe, (rows, inputs) = problem.recipe, problem.x.shape
    sizes = layer_sizes(recipe.options, inputs, problem.classes)
    # The share of rows held out tells how many folds there are to fill the lanes with.
    held = rows - np.count_nonzero(problem.train)
    networks = recipe.options.loops * (rows / held if held else 1)
    weights, (width, registers) = weight_count(sizes), processor()
    # Measured: the larger a network, the fuller the lanes must be to pay, until a block outgrows the caches.
    across = networks / width < weights / (weights + 500) or weights > 5000 or rows * inputs > 250_000
    return _plan(
        sizes[1:],
        not problem.classes,
        bool(across),
        recipe.options.momentum > 0,
        recipe.options.decay > 0,
        width,
        registers,
    )


def _models(plan: Plan, problems: Sequence[Problem], trained: Trained) -> list[Fitted]:
    """Work on all problems of a width and a count of loops at once: a batch has hundreds."""
    kinds = defaultdict(list)
    for index, problem in enumerate(problems):
        kinds[problem.x.shape[1], problem.options.loops].append(index)
    firsts = np.cumsum([0] + [problem.options.loops for problem in problems])
    models = {}
    for (inputs, loops), members in kinds.items():
        networks = firsts[members, None] + np.arange(loops)
        columns, records = trained.columns[networks], trained.progress[networks]
        layers = [columns.take(slots, axis=2) for slots in plan.weight_slots(inputs)]
        sound = np.all([np.isfinite(layer).all(axis=(2, 3)) for layer in layers], axis=0)
        stops = np.where(records["error"] < records["tolerance"], Stop.TOLERANCE, Stop.CYCLES)
        reached = records["checkpoint"].max(axis=1).tolist()
        cycles, errors = records["cycles"].astype(np.int32), records["error"].astype(np.float32)
        stops = np.where(sound, stops, Stop.DIVERGED).astype(np.int8)
        whole = sound.all(axis=1)
        if not plan.linear:
            varied = (whole & _surely_varied([problems[index] for index in members], layers)).tolist()
        for row, index in enumerate(members):
            problem, voters = problems[index], sound[row]
            arrays = {f"layer{number}": layer[row][voters] for number, layer in enumerate(layers)}
            arrays |= {"voters": voters}
            trace = {"cycles": cycles[row], "error": errors[row], "stop": stops[row]}
            trace["checkpoints"] = CHECKPOINTS[: reached[row]]
            trace["curve"] = records["curve"][row, :, : reached[row]].copy()
            notes = [] if whole[row] else [DIVERGED]
            if plan.linear:
                arrays["response_scale"], trace["decay"] = (
                    _response_scale(problem),
                    np.array([problem.options.decay]),
                )
                if (errors[row][voters] > 0.98).all():  # The mean alone would leave 1.
                    notes.insert(0, NO_BETTER_THAN_MEAN)
            else:
                arrays["present"] = problem.counts > 0
                if not varied[row] and voters.any() and np.ptp(score(arrays, problem.training[0]).call) == 0:
                    notes.insert(0, NOTHING_LEARNED)
            models[index] = Fitted(arrays, trace, tuple(notes))
    return [models[index] for index in range(len(problems))]


def _surely_varied(problems: Sequence[Problem], layers: Sequence[Array]) -> Array:
    """Whether two classes each win a clear majority on a few training rows, which spares scoring them all."""
    labels = np.array([problem.y for problem in problems], np.int32)
    held = (labels < 0).sum(axis=1, keepdims=True)
    ranks = held + np.linspace(0, labels.shape[1] - 1 - held[:, 0], PROBES, axis=1).astype(int)
    ranks = np.minimum(ranks, labels.shape[1] - 1)
    probes = np.take_along_axis(labels.argsort(axis=1, kind="stable"), ranks, axis=1)
    x = np.array([problem.x[rows] for problem, rows in zip(problems, probes, strict=True)])
    with np.errstate(all="ignore"):  # The caller ignores problems with a failed network.
        calls = class_logits(output_sums(layers, x.swapaxes(1, 2)[:, None])).argmax(axis=2)
    winners = np.sort(calls, axis=1)[:, calls.shape[1] // 2]
    clear = 2 * (calls == winners[:, None]).sum(axis=1) > calls.shape[1]
    right = clear & (winners == np.take_along_axis(labels, probes, axis=1))
    return np.where(right, winners, -1).max(axis=1) > np.where(right, winners, np.inf).min(axis=1)
