"""Pictures of a classifier's scores."""

import numpy as np

from nvclass.engine import statistics
from nvclass.engine.accuracy import Accuracy
from nvclass.engine.calls import Calls
from nvclass.explain.suspects import suspects
from nvclass.report.document import Bars, Line, Mark, Plot, Points

MOST_CURVES = 8
MOST_NAMED = 8
MOST_STRIPS = 12
LEAST_FOR_CALIBRATION = 30
NEAREST_END = 1e-4  # A probability nearer to 0 or 1 is drawn here.


def score_plot(accuracy: Accuracy) -> Plot:
    """The picture of the first screen."""
    calls, y, names = accuracy.calls, accuracy.y, accuracy.names
    if len(names) > MOST_STRIPS:
        missed = np.nan_to_num([100 * (1 - recall.value) for recall in accuracy.recall])
        worst = np.argsort(-missed, kind="stable")[:MOST_STRIPS]
        bars = Bars([names[label] for label in worst], missed[worst])
        return Plot("scores", "The classes that are missed most.", lambda: [bars], "Wrong, %", height=3.4)
    two, shown = len(calls.classes) == 2, _positive(accuracy)

    def marks() -> list[Mark]:
        column = np.full(len(y), shown) if two else np.minimum(y, len(calls.classes) - 1)
        across = calls.probability[accuracy.places, column]
        # A label that the model never saw has no probability.
        across = np.where(two | (y < len(calls.classes)), across, 0).clip(NEAREST_END, 1 - NEAREST_END)
        up = y + np.random.default_rng(0).uniform(-0.3, 0.3, len(y))
        found: list[Mark] = [
            Points(across[y == label], up[y == label], series=label) for label in range(len(names))
        ]
        if len(worst := suspects(calls)):
            wrong, data, rows = (
                accuracy.places.searchsorted(worst),
                calls.data,
                calls.rows[worst[:MOST_NAMED]],
            )
            labels = [data.ids[row] if data.ids else f"row {data.row_numbers[row]}" for row in rows]
            found.append(Points(across[wrong], up[wrong], "Called wrongly", names=labels, ring=True))
        return found

    x_label = f"Probability of {calls.classes[shown]}" if two else "Probability of its own class"
    caption = f"Each {calls.noun}'s {'held-out ' if calls.held_out else ''}probability, by its label."
    caption += " The scale stretches both ends."
    height = min(1.9 + 0.5 * len(names), 3.8)
    return Plot("scores", caption, marks, x_label, logit_x=True, y_ticks=names, height=height)


def calls_plot(calls: Calls) -> Plot:
    """The picture of the first screen, for rows without labels."""
    rows = np.flatnonzero(calls.usable)
    called, counts = (
        calls.scores.call[rows],
        np.bincount(calls.scores.call[rows], minlength=len(calls.classes)),
    )
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_STRIPS])

    def marks() -> list[Mark]:
        across = calls.confidence[rows].clip(NEAREST_END, 1 - NEAREST_END)
        up = np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
        return [
            Points(across[called == c], place + up[called == c], series=c) for place, c in enumerate(shown)
        ]

    caption, names = f"How sure the call for each {calls.noun} is.", [calls.classes[c] for c in shown]
    height = min(1.6 + 0.5 * len(names), 3.8)
    return Plot(
        "calls", caption, marks, "Probability of the call", logit_x=True, y_ticks=names, height=height
    )


def _positive(accuracy: Accuracy) -> int:
    """The one of two classes that the pictures are about."""
    return 1 if accuracy.calls.rule.positive is None else accuracy.calls.rule.positive


def roc_plot(accuracy: Accuracy, stem: str) -> list[Plot]:
    def marks() -> list[Mark]:
        found: list[Mark] = [Line([0, 1], [0, 1], "Guessing", None, dashed=True)]
        odds, alone = accuracy.log_odds(), len(accuracy.areas) == 1
        for label, area in list(accuracy.areas.items())[:MOST_CURVES]:
            shown = _positive(accuracy) if len(accuracy.names) == 2 else label
            curve = statistics.roc(odds[label] if shown == label else -odds[label], accuracy.y == shown)
            found.append(Line(*curve, f"{accuracy.names[shown][:40]}: AUC {area:.3f}", 0 if alone else label))
        return found

    caption = "ROC curves, each class against the rest." if len(accuracy.areas) > 1 else "The ROC curve."
    plot = Plot(f"{stem}roc", caption, marks, "False positive rate", "True positive rate", height=3.6)
    return [plot] if accuracy.areas else []


def calibration_plot(accuracy: Accuracy, stem: str) -> list[Plot]:
    def marks() -> list[Mark]:
        stated, right = accuracy.reliability()
        least = min(stated.min(), right.min(), 0.5)
        guide = Line([least, 1], [least, 1], "True probabilities", None, dashed=True)
        return [guide, Line(stated, right, f"These calls: Brier score {accuracy.brier:.3f}", markers=True)]

    caption = "Calibration. Points below the dashed line are calls that were too confident."
    plot = Plot(
        f"{stem}calibration", caption, marks, "Stated probability of the call", "Share right", height=3.4
    )
    return [plot] if len(accuracy.y) >= LEAST_FOR_CALIBRATION else []
