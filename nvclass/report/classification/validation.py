"""A cross-validation, as the report and the JSON tell it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Dataset
from nvclass.engine.classifier import taken
from nvclass.engine.crossval import DONORS, HeldOut
from nvclass.engine.permutation import PermutationTest
from nvclass.engine.statistics import GroupCalls, group_calls
from nvclass.engine.study import Study
from nvclass.prepare.partition import class_counts
from nvclass.report.classification.accuracy import Accuracy, interval
from nvclass.report.classification.answers import Answers
from nvclass.report.classification.candidates import Comparison
from nvclass.report.classification.wording import method_name, methods_paragraph
from nvclass.report.document import Bars, Block, Plot, Section, Table
from nvclass.wording import counted, listed, percent


@dataclass(frozen=True)
class ValidationView:
    study: Study
    data: Dataset
    held_out: HeldOut
    permutation: PermutationTest | None

    @cached_property
    def answers(self) -> Answers:
        rows, decisions = np.arange(len(self.study.y)), self.study.decisions
        scores = taken(self.held_out.scores, slice(len(rows)))
        return Answers(
            self.data, rows, self.data.layout.classes, scores, decisions.calibrate, decisions.min_confidence
        )

    @cached_property
    def accuracy(self) -> Accuracy:
        held_out, shape = self.held_out, (-1, len(self.study.y), self.study.classes)
        probability, lean = held_out.scores.probability.reshape(shape), held_out.lean.reshape(shape)
        return Accuracy(self.answers, held_out.calls, probability, lean, self.study.groups)

    @cached_property
    def comparison(self) -> Comparison | None:
        held_out, rows = self.held_out, self.answers.rows
        chosen = np.array([fold.candidate for fold in held_out.kept])
        calls = held_out.candidate_calls.reshape(len(self.study.recipes), -1, len(rows))
        return Comparison(self.study, rows, calls, held_out.failures, chosen) if len(calls) > 1 else None

    @cached_property
    def by_group(self) -> GroupCalls | None:
        if self.study.groups is None:
            return None
        calls = group_calls(self.study.y, self.answers.probability, self.study.groups)
        return calls if len(calls.groups) else None

    @cached_property
    def importance(self) -> dict[str, float]:
        """The rise in the error rate, largest first."""
        swapped = [fold.swapped_errors for fold in self.held_out.kept if fold.swapped_errors is not None]
        if not swapped:
            return {}
        rises = np.sum(swapped, axis=0) / self.held_out.calls.size - self.accuracy.summary.rate.value
        return dict(
            sorted(zip(self.data.feature_names, rises.round(12).tolist(), strict=True), key=lambda i: -i[1])
        )

    def conclusion(self) -> list[Block]:
        summary, nested = self.accuracy.summary, "nested " * bool(self.comparison)
        lines = [
            f"{self.accuracy.headline} (95% interval about {interval(summary.rate)}), "
            f"by {nested}{self.held_out.folds.description}.",
            f"Classified with {method_name(self.study.recipes)}. Always guessing the commonest class would "
            f"be {percent(summary.baseline)} wrong.",
        ]
        if compared := self.comparison:
            lines.append(
                "The choice was redone inside each fold, so the figure above is the one to quote. The best "
                f"candidate in hindsight, {compared.best_name}, has an optimistic "
                f"{percent(compared.errors[compared.best] / summary.rows)}."
            )
        if groups := self.by_group:
            lines.append(
                f"With their rows combined, {groups.errors:,} of {len(groups.groups):,} groups are wrong."
            )
        if test := self.permutation:
            lines.append(
                f"Permutation test: p = {test.p:.3g}. Of {len(test.shuffled):,} runs on shuffled labels, "
                f"{test.as_good:,} did as well; their mean error was {percent(test.shuffled.mean())}."
            )
        return [*lines, *self.accuracy.abstention()]

    def notes(self) -> Iterator[str]:
        study, folds, summary = self.study, self.held_out.folds, self.accuracy.summary
        for note, count in self.held_out.tally("notes").items():
            yield note if count == len(folds) else f"{note} (In {count:,} of {len(folds):,} folds.)"
        if study.groups is not None:  # The reader already notes a class of one row.
            groups = (class_counts(study.groups, study.y) > 0).sum(axis=0)
            if lone := [self.answers.classes[label] for label in np.flatnonzero(groups == 1)]:
                yield (
                    "A class with only one group has nothing to learn from when that group is held out, so "
                    f"cross-validation cannot get it right: {listed(lone)}."
                )
        if sometimes := [
            name for name, count in self.held_out.tally("constant").items() if count < len(folds)
        ]:
            yield f"Constant in some folds' training rows, and so without effect there: {listed(sometimes)}."
        if folds.scheme == "loo" and study.weighted:
            yield (
                "Class weights make plain leave-one-out unreliable: the weights reveal the held-out class. "
                "Use Validation=rebalanced."
            )
        elif folds.scheme == "loo" and summary.balanced_error > 1.2 - 1 / study.classes:
            yield (
                "The error is worse than chance. When features carry little, leave-one-out is pessimistic, "
                "because holding a row out makes its class rarer. Validation=rebalanced removes that."
            )
        if self.comparison:
            yield from self.comparison.notes()

    def json(self) -> dict[str, Any]:
        folds = self.held_out.folds
        fields = self.accuracy.json() | {"permutation_p": self.permutation and self.permutation.p}
        fields["validation"] = {"scheme": folds.scheme, "folds": len(folds), "nested": self.study.nested}
        if self.comparison:
            fields["candidates"] = self.comparison.json()
            fields["always_wrong"] = self.data.row_numbers[self.comparison.always_wrong()]
        if groups := self.by_group:
            calls = [
                dict(zip(("group", "rows", "true", "predicted"), row, strict=True))
                for row in self._group_rows()
            ]
            fields["groups"] = {"count": len(calls), "errors": groups.errors, "calls": calls}
        return fields | ({"importance": self.importance} if self.importance else {})

    def _group_rows(self) -> list[tuple[str, int, str, str]]:
        assert self.by_group and self.data.groups
        names, classes, groups = self.data.groups.names, self.answers.classes, self.by_group
        rows = zip(groups.groups, groups.sizes.tolist(), groups.true, groups.call, strict=True)
        return [(names[group], size, classes[true], classes[call]) for group, size, true, call in rows]

    def sections(self) -> Iterator[Section]:
        yield from self.accuracy.sections()
        if compared := self.comparison:
            blocks = compared.blocks("folds")
            if len(rows := compared.always_wrong()):
                caption = "Every candidate gets these rows wrong. Check whether they need relabelling."
                blocks.append(self.answers.table(rows, caption))
            yield Section("Candidates", blocks)
        if self.by_group and (wrong := [row for row in self._group_rows() if row[2] != row[3]]):
            caption = "A group's call is the class with the highest mean probability over its rows."
            yield Section(
                "Misclassified groups", [Table(["Group", "Rows", "True", "Called"], wrong, caption)]
            )
        if (novel := self.answers.scores.extras.get("strangeness")) is not None:
            places = np.flatnonzero(novel > 1)
            count = f"{counted(len(places), 'held-out row')} lay outside every training class."
            yield Section("Novelty", [self.answers.table(places, count) if len(places) else count])
        if self.importance:
            yield Section("Feature importance", self._importance())
        if (loops := self.held_out.scores.extras.get("loop_calls")) is not None:
            repeats = self.held_out.folds.repeats
            wrong_calls = (loops != np.tile(self.study.y, repeats)[:, None]).sum(axis=0) / repeats
            table = [
                (n, round(e, 1), percent(e / len(self.study.y)))
                for n, e in enumerate(wrong_calls.tolist(), 1)
            ]
            yield Section(
                "Each loop's errors",
                [Table(["Loop", "Wrong", "Error"], table, "Each network alone, before the vote.")],
            )

    def _importance(self) -> list[Block]:
        names, rises = list(self.importance), [100 * rise for rise in self.importance.values()]
        caption = (
            f"The rise in the held-out error when a feature takes another row's value ({DONORS} draws). "
            "Features that carry the same information hide each other's importance."
        )
        table = Table(
            ["Feature", "Rise, points"],
            [(n, f"{r:+.1f}") for n, r in zip(names, rises, strict=True)],
            caption,
        )
        bars = Bars(names[:25], rises[:25])
        return [table, Plot("importance", "Feature importance.", lambda: [bars], "Rise in error, points")]

    def methods(self) -> Section:
        return Section(
            "Methods paragraph",
            [methods_paragraph(self.study, self.held_out.folds, self.accuracy, self.permutation)],
        )
