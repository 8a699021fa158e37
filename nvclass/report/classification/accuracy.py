"""How often the answers were right: the headline, the confusion matrix, each class, and the errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array
from nvclass.engine import statistics
from nvclass.engine.statistics import Share
from nvclass.report.classification.answers import Answers
from nvclass.report.document import Block, Cell, Facts, Grid, Line, Mark, Plot, Points, Section, Table
from nvclass.wording import counted, percent

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
MOST_CURVES = 8
MOST_NAMED = 15


def interval(share: Share) -> str:
    return "" if np.isnan(share.value) else f"{percent(share.low)} to {percent(share.high)}"


def rate(share: Share) -> str:
    return "" if np.isnan(share.value) else percent(share.value)


@dataclass(frozen=True)
class Accuracy:
    """Of the labelled answers. `calls`, `probability` and `lean` have a leading axis of repeats."""

    answers: Answers
    calls: Array
    probability: Array
    lean: Array | None = None
    groups: Array | None = None

    @classmethod
    def of(cls, answers: Answers) -> "Accuracy | None":
        if answers.truth is None or (answers.truth.codes < 0).all():
            return None
        known = answers.truth.codes >= 0
        return cls(answers, answers.scores.call[None, known], answers.scores.probability[None, known])

    @property
    def names(self) -> tuple[str, ...]:
        assert self.answers.truth
        return self.answers.truth.names

    @cached_property
    def places(self) -> Array:
        assert self.answers.truth
        return np.flatnonzero(self.answers.truth.codes >= 0)

    @cached_property
    def y(self) -> Array:
        assert self.answers.truth
        return self.answers.truth.codes[self.places].astype(int)

    @cached_property
    def summary(self) -> statistics.Summary:
        return statistics.summarise(self.y, self.calls, len(self.names), self.groups)

    @cached_property
    def auc(self) -> float:
        leans = [None] * len(self.calls) if self.lean is None else self.lean
        return float(
            np.mean([statistics.auc(self.y, *one) for one in zip(self.probability, leans, strict=True)])
        )

    @property
    def headline(self) -> str:
        summary = self.summary
        errors = f"{summary.errors:,}" if isinstance(summary.errors, int) else f"{summary.errors:.1f}"
        on_average = " on average" if len(self.calls) > 1 else ""
        return f"{errors} of {summary.rows:,} wrong{on_average}, {percent(summary.rate.value)}"

    def abstention(self) -> list[str]:
        if not self.answers.min_confidence:
            return []
        answered, errors = self._answered(self.answers.min_confidence)
        return [
            f"With MinConfidence={self.answers.min_confidence:g}, {answered:,} of {len(self.y):,} are "
            f"answered, and {errors:,} of those are wrong. The figures above count every row's leaning."
        ]

    def _answered(self, threshold: float) -> tuple[int, int]:
        answered = self.answers.confidence[self.places] >= threshold
        return int(answered.sum()), int((answered & self.answers.wrong[self.places]).sum())

    def json(self) -> dict[str, Any]:
        summary = self.summary
        fields = {
            "errors": summary.errors,
            "error_rate": summary.rate.value,
            "interval": [summary.rate.low, summary.rate.high],
            "balanced_error": summary.balanced_error,
            "baseline_error": summary.baseline,
            "auc": self.auc,
            "confusion": {"classes": self.names, "counts": summary.confusion},
            "per_class": {
                name: {"recall": vars(recall), "precision": vars(precision)}
                for name, recall, precision in zip(self.names, summary.recall, summary.precision, strict=True)
            },
        }
        if self.answers.min_confidence:
            answered, errors = self._answered(self.answers.min_confidence)
            fields["answered"] = {"rows": answered, "errors": errors}
        return fields

    def sections(self) -> list[Section]:
        summary, names, repeats = self.summary, self.names, len(self.calls)
        caption = "True classes down, calls across" + (
            f", summed over {repeats} repeats." if repeats > 1 else "."
        )
        matrix = Table(
            ["", *names],
            [[n, *row] for n, row in zip(names, summary.confusion.tolist(), strict=True)],
            caption,
        )
        grid = Plot(
            "confusion",
            caption,
            lambda: [Grid(summary.confusion, names, names)],
            "Called",
            "True",
            height=3.2,
        )
        wrong = np.flatnonzero(self.answers.wrong)
        wrong = (
            wrong[np.argsort(-self.answers.confidence[wrong], kind="stable")] if len(wrong) > 200 else wrong
        )
        first = " These are the first repeat's." if repeats > 1 else ""
        errors = self.answers.table(wrong, self.answers.rule + first) if len(wrong) else "None."
        return [
            Section("Confusion matrix", [matrix, grid]),
            Section("Misclassified patterns", [errors, self._score_plot()]),
            Section("Accuracy", self._figures()),
            Section("Error against the share answered", self._thresholds()),
        ]

    def _figures(self) -> list[Block]:
        summary = self.summary
        method = (
            "each class against the rest, averaged"
            if len(self.answers.classes) > 2
            else "area under the ROC curve"
        )
        if self.lean is not None:
            method += "; each fold's shift in class shares is removed from its scores before they are pooled"
        facts = [
            ("Error", f"{rate(summary.rate)} ({interval(summary.rate)})"),
            ("Baseline", f"{percent(summary.baseline)} (always guessing the commonest class)"),
            ("Balanced error", f"{percent(summary.balanced_error)} (the mean of the classes' error rates)"),
            ("AUC", "needs two classes" if np.isnan(self.auc) else f"{self.auc:.3f} ({method})"),
        ]
        counts = np.bincount(self.y, minlength=len(self.names)).tolist()
        rows = [
            (name, count, rate(recall), interval(recall), rate(precision), interval(precision))
            for name, count, recall, precision in zip(
                self.names, counts, summary.recall, summary.precision, strict=True
            )
        ]
        by_groups = ", widened for rows that share a group" if self.groups is not None else ""
        caption = f"Intervals are approximate (Wilson, 95%{by_groups})."
        table = Table(["Class", "Rows", "Recall", "Interval", "Precision", "Interval"], rows, caption)
        curve = Plot(
            "roc",
            "ROC curves of each class against the rest.",
            self._roc,
            "False positive rate",
            "True positive rate",
        )
        return [Facts(facts), table, *([] if np.isnan(self.auc) else [curve])]

    def _thresholds(self) -> list[Block]:
        if not (self.answers.min_confidence or self.answers.calibrated):
            return []
        rows: list[Sequence[Cell]] = []
        for threshold in sorted({0, *THRESHOLDS, self.answers.min_confidence}):
            answered, errors = self._answered(threshold)
            error = percent(errors / answered) if answered else ""
            rows.append((threshold, answered, percent(answered / len(self.y)), errors, error))
        return [Table(["MinConfidence", "Answered", "Share", "Wrong", "Error"], rows)]

    def _roc(self) -> list[Mark]:
        marks: list[Mark] = [Line([0, 1], [0, 1], series=None, dashed=True)]
        classes = self.answers.classes
        labels = [label for label in range(len(classes)) if 0 < (self.y == label).sum() < len(self.y)]
        for label in labels[-1:] if len(classes) == 2 else labels[:MOST_CURVES]:
            odds = statistics.log_odds(
                self.probability[0], label, None if self.lean is None else self.lean[0]
            )
            marks.append(Line(*statistics.roc(odds, self.y == label), classes[label], label))
        return marks

    def _score_plot(self) -> Plot:
        answers, classes = self.answers, self.answers.classes

        def marks() -> list[Mark]:
            column = np.full(len(self.y), 1) if len(classes) == 2 else np.minimum(self.y, len(classes) - 1)
            x = answers.probability[self.places, column] * ((self.y < len(classes)) | (len(classes) == 2))
            y = self.y + np.random.default_rng(0).uniform(-0.3, 0.3, len(x))
            wrong = np.flatnonzero(answers.wrong[self.places])
            names = [answers.data.row_name(row) for row in answers.rows[self.places[wrong[: MOST_NAMED + 1]]]]
            return [
                *(
                    Points(x[self.y == label], y[self.y == label], series=label)
                    for label in range(len(self.names))
                ),
                Points(x[wrong], y[wrong], names=names if len(wrong) <= MOST_NAMED else (), ring=True),
            ]

        x_label = f"Probability of {classes[1]}" if len(classes) == 2 else "Probability of the true class"
        caption = f"Scores by true class. Rings mark the {counted(int(answers.wrong.sum()), 'error')}."
        height = min(1.6 + 0.7 * len(self.names), 8)
        return Plot("scores", caption, marks, x_label, y_ticks=self.names, height=height)
