"""How training went: cycles, final error, why each network stopped, and the error cycle by cycle."""

from collections.abc import Sequence

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.network.stops import Stop
from nvclass.report.document import Block, Cell, Line, Mark, Plot, Section, Table
from nvclass.report.methods import MethodView
from nvclass.wording import counted

REASONS = {Stop.CYCLES: "MaxLearnCycles", Stop.TOLERANCE: "LearnTolerance", Stop.DIVERGED: "diverged"}
FOR_CLASSES = (
    "The error below is the mean squared difference between outputs and targets on the training rows, "
    "during a cycle. It shows whether training settled, not how well new rows are classified."
)
FOR_RESPONSE = (
    "The error below is the mean squared error on the training rows during a cycle, as a share of the "
    "response's variance. It shows whether training settled, not how well new rows are predicted."
)


def describe(view: MethodView) -> list[Section]:
    if not view.traces:
        return []
    cycles, errors, stops = (
        np.concatenate([trace[name] for trace in view.traces]) for name in ("cycles", "error", "stop")
    )
    loops = np.concatenate([np.arange(len(trace["stop"])) for trace in view.traces])
    by_loop = np.split(loops.argsort(), np.bincount(loops).cumsum()[:-1])
    rows = [[loop + 1, *_summary(cycles[own], errors[own], stops[own])] for loop, own in enumerate(by_loop)]
    blocks: list[Block] = [
        f"{_outcome(stops, len(view.traces))} {FOR_CLASSES if view.classes else FOR_RESPONSE}",
        *_decay(view),
        Table(
            ["Loop", "Cycles", "Final error", "Stopped by"],
            rows,
            "Each loop's medians over the folds" if len(view.traces) > 1 else "Each loop's network",
            limit=25,
        ),
    ]
    sound = stops != Stop.DIVERGED
    if sound.any():
        blocks += _training_curve(view.traces, cycles, errors, sound)
    return [Section("How training went", blocks)]


def _decay(view: MethodView) -> list[str]:
    if view.classes or view.recipe.options.decay != "auto":
        return []
    decay = np.median([trace["decay"] for trace in view.traces])
    folds = " in the median fold" if len(view.traces) > 1 else ""
    return [f"Decay was {decay:.2g}{folds}, set from how many and how noisy the training rows are."]


def _outcome(stops: Array, fits: int) -> str:
    endings = {
        Stop.TOLERANCE: "fell below LearnTolerance",
        Stop.CYCLES: "ran to MaxLearnCycles",
        Stop.DIVERGED: "diverged and had no say",
    }
    counts = np.bincount(stops, minlength=len(Stop))
    if counts.max() == len(stops):
        outcome = f"{'It' if len(stops) == 1 else 'All'} {endings[Stop(stops[0])]}"
    else:
        outcome = "Of them, " + ", ".join(
            f"{counts[stop]:,} {endings[stop]}" for stop in endings if counts[stop]
        )
    return f"Trained {counted(len(stops), 'network')}{f' in {fits:,} folds' if fits > 1 else ''}. {outcome}."


def _summary(cycles: Array, errors: Array, stops: Array) -> list[Cell]:
    counts = np.bincount(stops, minlength=len(Stop))
    reasons = [
        f"{REASONS[stop]} ({counts[stop]:,})" if len(stops) > 1 else REASONS[stop]
        for stop in Stop
        if counts[stop]
    ]
    sound = errors[stops != Stop.DIVERGED]
    return [round(np.median(cycles)), _short(np.median(sound)) if len(sound) else None, ", ".join(reasons)]


def _training_curve(traces: Sequence[Arrays], cycles: Array, errors: Array, sound: Array) -> list[Block]:
    last = cycles[sound].max()
    passed = max((trace["checkpoints"] for trace in traces), key=len)
    at = np.append(passed[passed < last], last)
    curves, start = np.full((len(cycles), len(at)), np.nan), 0
    for trace in traces:
        curve = trace["curve"][:, : len(at) - 1]
        curves[start : start + len(curve), : curve.shape[1]] = curve
        start += len(curve)
    # A network that has stopped keeps its final error, or the curve would rise as the best ones leave.
    curves = np.where(np.isnan(curves), errors[:, None], curves)[sound]
    low, middle, high = np.percentile(curves, [0, 50, 100], axis=0)
    training = (cycles[sound, None] >= at).sum(axis=0)
    if len(curves) == 1:
        header, columns = ["Cycle", "Error"], [at.tolist(), map(_short, middle)]
    else:
        header = ["Cycle", "Median error", "Lowest", "Highest", "Networks still training"]
        columns = [at.tolist(), *(map(_short, values) for values in (middle, low, high)), training.tolist()]

    def marks() -> list[Mark]:
        if len(curves) == 1:
            return [Line(at, middle, markers=True)]
        bounds = [
            Line(at, high, "highest and lowest", None, dashed=True),
            Line(at, low, "", None, dashed=True),
        ]
        return [Line(at, middle, "median", markers=True), *bounds]

    return [
        Table(header, list(zip(*columns, strict=True)), "Training error at checkpoints"),
        Plot(
            "learning_curve", "Training error, cycle by cycle", marks, "cycle", "mean squared error",
            log_x=True, log_y=bool(low.min() > 0),
        ),
    ]  # fmt: skip


def _short(error: float) -> float:
    return float(f"{error:.3g}")
