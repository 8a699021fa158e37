"""What is said of new rows that a trained classifier has called."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from nvclass.engine.accuracy import Accuracy
from nvclass.engine.calls import Calls
from nvclass.explain.rows import Examples
from nvclass.methods import load_method
from nvclass.report.classification import accuracy as figures
from nvclass.report.classification import cautions
from nvclass.report.classification.calls import call_records, call_table, decision_rule
from nvclass.report.classification.plots import calls_plot, score_plot
from nvclass.report.document import Block, Facts, Section
from nvclass.report.explanations import explanation_section
from nvclass.report.procedure import unusable_notes
from nvclass.wording import counted, listed, percent, quoted

if TYPE_CHECKING:  # Applying a model need not load what trains one.
    from nvclass.engine.folds import Folds

IN_CONCLUSION = 15
NO_SCORE = ("errors", "error_rate", "interval", "balanced_error", "baseline_error", "auc")


@dataclass(frozen=True)
class NewRowsView:
    calls: Calls
    examples: Examples | None

    @cached_property
    def accuracy(self) -> Accuracy | None:
        return Accuracy.of(self.calls)

    @property
    def leading(self) -> Calls:
        return self.calls.by_group or self.calls

    def conclusion(self, record: Mapping[str, Any] | None = None) -> list[Block]:
        """`record` is the model's `track_record`."""
        calls, leading = self.calls, self.leading
        counts = np.bincount(leading.predicted.codes, minlength=len(leading.predicted.names))
        found = listed(
            [f"{n:,} as {name}" for name, n in zip(leading.predicted.names, counts, strict=True) if n]
        )
        within = "" if leading is calls else f" from {counted(len(calls.rows), 'row')}"
        text = f"Classified {counted(len(leading.rows), leading.noun)}{within}: {found}."
        if "strangeness" in calls.scores.extras:
            text += (
                f" Rows unlike every training class: {int((calls.scores.extras['strangeness'] > 1).sum()):,}."
            )
        few = len(leading.rows) <= IN_CONCLUSION
        blocks: list[Block] = [text, *(_listing(leading) if few else [])]
        if record:
            blocks.append(
                f"When it was trained, the model got {percent(record['error_rate'])} of {record['count']:,} "
                f"held-out {record['unit']}s wrong (95% interval about "
                f"{' to '.join(map(percent, record['interval']))})."
            )
        if accuracy := self.accuracy:
            by_group = Accuracy.of(calls.by_group)
            blocks += [
                f"Against their own labels: {figures.headline(one)}" for one in (by_group, accuracy) if one
            ]
            blocks += [*figures.context_lines(accuracy), *cautions.mostly_missed(accuracy)]
            blocks += [] if few else [score_plot(accuracy)]
        elif not few and leading.usable.any():
            blocks.append(calls_plot(leading))
        return [*blocks, *self._shared()]

    def _shared(self) -> list[str]:
        if self.calls.unscored is None or not (count := int(self.calls.unscored.sum())):
            return []
        text = (
            f"Left out of the score: {count:,} of {counted(len(self.calls.rows), 'row')}, which the model "
            "was trained on"
        )
        if not (grouping := self.calls.grouping):
            return [f"{text}."]
        return [
            f"{text} or whose {quoted(str(grouping.name))} it was. If these are new samples under old "
            "names, rename them."
        ]

    def notes(self) -> list[str]:
        calls, notes = (
            self.calls,
            [
                *self._shared(),
                *unusable_notes(self.calls.scores.extras["unusable"], self.calls.data, self.calls.rows),
            ],
        )
        if calls.truth and (unknown := calls.truth.names[len(calls.classes) :]):
            outcome = "are not scored" if calls.rule.chosen_classes else "count as wrong"
            notes.append(f"The model knows no class {listed(unknown)}, so rows with that label {outcome}.")
        if calls.rule.min_confidence and not calls.rule.calibrated:
            notes.append(
                "The model's probabilities are not calibrated, so MinConfidence does not bound the error."
            )
        if "effects" in calls.scores.extras and not self.examples:
            notes.append(
                "The model holds no training rows to compare with. Train it with Explain=Yes for those."
            )
        return notes

    def sections(self) -> list[Section]:
        calls, found = self.calls, list(figures.accuracy_sections(self.accuracy)) if self.accuracy else []
        for one in filter(None, [calls.by_group, calls]):
            if one is not self.leading or len(one.rows) > IN_CONCLUSION:
                found.append(Section(f"Each {one.noun}'s call", _listing(one)))
        return [
            *found,
            explanation_section(calls.scores.extras, calls.data, calls.rows, self.examples, calls.classes),
        ]

    def json(self) -> dict[str, Any]:
        calls, fields = self.calls, dict[str, Any]()
        if self.accuracy:
            fields = figures.accuracy_fields(self.accuracy)
        elif self._shared():
            fields = dict.fromkeys(NO_SCORE) | {"scored": 0}
        if calls.unscored is not None:
            fields["shared_rows"] = calls.data.row_numbers[calls.rows[calls.unscored]]
        return (
            fields | figures.group_fields(calls) | {"predictions": lambda: call_records(calls, self.examples)}
        )


def _listing(calls: Calls) -> list[Block]:
    return [call_table(calls, np.arange(len(calls.rows)), decision_rule(calls), limit=1000)]


def track_record(accuracy: Accuracy, folds: Folds) -> dict[str, Any]:
    """The headline of a cross-validation, for the model to remember."""
    error = accuracy.at_priors.error if accuracy.at_priors else accuracy.error
    return {
        "error_rate": error.value,
        "interval": [error.low, error.high],
        "count": len(accuracy.y),
        "unit": accuracy.calls.noun,
        "scheme": folds.description,
    }


def model_section(header: Mapping[str, Any]) -> Section:
    made = [("Training rows", header["training_rows"]), ("Training SHA-256", header["training_sha256"])]
    facts = Facts([(str(name), str(value)) for name, value in [*made, *header["settings"].items()]])
    return Section("The model", [f"The model is {load_method(header['method']).title}.", facts])
