"""Turn trained networks into models, with their traces and cautions."""

from collections.abc import Sequence

import numpy as np

from nvclass.data import Array
from nvclass.methods.contract import Fitted, Problem
from nvclass.methods.network.pool import CHECKPOINTS
from nvclass.methods.network.stops import Stop
from nvclass.methods.network.voting import CHUNK_WEIGHTS, class_logits, output_sums, score
from nvclass.prepare.scaling import mean_and_deviation

ONE_ANSWER = (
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


def response_scale(problem: Problem) -> Array:
    return np.concatenate(mean_and_deviation(problem.y[problem.train, None].astype(float)))


def as_models(problems: Sequence[Problem], layers: Sequence[Array], records: Array) -> list[Fitted]:
    """The arrays lead with axes of problems and loops. A batch has hundreds, so all are worked on at once."""
    sound = np.all([np.isfinite(layer).all(axis=(2, 3)) for layer in layers], axis=0)
    stops = np.where(records["error"] < records["tolerance"], Stop.TOLERANCE, Stop.CYCLES)
    stops = np.where(sound, stops, Stop.DIVERGED).astype(np.int8)
    reached, whole = records["checkpoint"].max(axis=1).tolist(), sound.all(axis=1)
    cycles, errors = records["cycles"].astype(np.int32), records["error"].astype(np.float32)
    varied = np.zeros(len(problems), bool)
    if problems[0].classes and sum(layer.size for layer in layers) < CHUNK_WEIGHTS:
        varied = whole & _surely_varied(problems, layers)
    models = []
    for row, problem in enumerate(problems):
        voters = sound[row]
        arrays = {
            f"layer{n}": layer[row] if whole[row] else layer[row, voters] for n, layer in enumerate(layers)
        }
        arrays["voters"] = voters
        trace = {"cycles": cycles[row], "error": errors[row], "stop": stops[row]}
        trace["checkpoints"] = CHECKPOINTS[: reached[row]]
        trace["curve"] = records["curve"][row, :, : reached[row]].copy()
        alarms: tuple[str, ...] = ()
        if problem.classes:
            arrays["present"] = problem.counts > 0
            if not varied[row] and voters.any() and np.ptp(score(arrays, problem.training[0]).call) == 0:
                alarms = (ONE_ANSWER,)
        else:
            arrays["response_scale"], trace["decay"] = (
                response_scale(problem),
                np.array([problem.options.decay]),
            )
            if voters.any() and errors[row, voters].min() > 0.98:  # The mean alone would leave 1.
                alarms = (NO_BETTER_THAN_MEAN,)
        models.append(Fitted(arrays, trace, () if whole[row] else (DIVERGED,), alarms))
    return models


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
