"""A cross-validation of a classifier, as the report and the JSON tell it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.engine.accuracy import Accuracy
from nvclass.engine.calls import Calls
from nvclass.engine.evaluation import Evaluation
from nvclass.engine.training import Trained
from nvclass.explain.overview import Overview
from nvclass.explain.rows import Examples
from nvclass.explain.suspects import suspects
from nvclass.keys import show
from nvclass.prepare.partition import class_counts
from nvclass.report import candidates, procedure, refits
from nvclass.report.classification import accuracy as figures
from nvclass.report.classification import cautions
from nvclass.report.classification.calls import call_table, decision_rule
from nvclass.report.classification.overview import overview_fields, overview_section
from nvclass.report.classification.plots import score_plot
from nvclass.report.document import Block, Section, Table
from nvclass.report.explanations import explanation_section
from nvclass.version import __version__
from nvclass.wording import counted, listed, percent, quoted


@dataclass(frozen=True)
class ValidationView:
    evaluation: Evaluation
    calls: Calls
    trained: Trained | None  # The model from all rows.
    examples: Examples | None

    @cached_property
    def by_row(self) -> Accuracy:
        return Accuracy(self.calls)

    @cached_property
    def by_group(self) -> Accuracy | None:
        return Accuracy.of(self.calls.by_group)

    @property
    def leading(self) -> Accuracy:
        """A seismologist's question is about events, not records."""
        return self.by_group if self.by_group and self.by_group.calls.noun == "event" else self.by_row

    @property
    def shares_reveal(self) -> bool:
        return self.evaluation.held_out.folds.scheme == "loo" and self.evaluation.study.follows_shares

    @property
    def better_than_guessing(self) -> bool:
        if self.shares_reveal:  # The AUC is free of the class shares.
            return self.leading.auc.low > 0.5
        tested = self.evaluation.permutation and self.evaluation.permutation.significant
        return self.leading.better_than_guessing if tested is None else bool(tested)

    @cached_property
    def cautions(self) -> list[str]:
        leading, rule = self.leading, self.calls.rule
        found = list(procedure.fold_notes(self.evaluation.held_out, "alarms"))
        if self.shares_reveal:
            found.append(f"{cautions.SHARES_REVEAL} Use Validation=rebalanced.")
        if not self.better_than_guessing:
            found.append(cautions.no_better(leading))
        elif (
            not leading.at_priors
            and not rule.sensitivity
            and leading.error.high >= leading.baseline
            and leading.unequal
        ):
            found.append(cautions.NOT_BELOW_BASELINE)
        if self.better_than_guessing or leading.unequal:
            found += cautions.mostly_missed(leading)
        found += cautions.few_positives(self.by_row.counts, rule.positive, rule.sensitivity)
        return [*found, *cautions.giveaways(self.calls.data)]

    def conclusion(self) -> list[Block]:
        evaluation, data, study = self.evaluation, self.calls.data, self.evaluation.study
        how = f", by {'nested ' if evaluation.comparison else ''}{evaluation.held_out.folds.description}"
        task = (
            f"The label {quoted(str(data.label_name))} ({study.classes:,} classes) is predicted from "
            f"{counted(len(data.features), 'feature')} by {procedure.method_name(study)}. "
        )
        lines = [figures.headline(self.leading, how), (task + procedure.held_together(data)).rstrip()]
        lines += figures.context_lines(self.leading)
        if self.by_group and self.leading is self.by_group:
            lines.append(f"Record by record: {figures.headline(self.by_row)}")
        elif self.by_group:
            lines.append(f"With their rows combined: {figures.headline(self.by_group)}")
        if evaluation.comparison and self.trained:
            lines += candidates.nesting_lines(evaluation.comparison, self.trained.winner)
        return [*lines, *refits.refit_lines(evaluation), *self.cautions, score_plot(self.leading)]

    def notes(self) -> Iterator[str]:
        study, held_out = self.evaluation.study, self.evaluation.held_out
        yield from procedure.fold_notes(held_out)
        yield from procedure.unusable_notes(
            self.calls.scores.extras["unusable"], self.calls.data, self.calls.rows
        )
        if study.groups is not None:  # The reader already notes a class of one row.
            groups = (class_counts(study.groups, study.y) > 0).sum(axis=0)
            if lone := [self.calls.classes[label] for label in np.flatnonzero(groups == 1)]:
                yield (
                    "A class with only one group has nothing to learn from when that group is held out, so "
                    f"cross-validation cannot get it right: {listed(lone)}."
                )
        yield from procedure.constant_notes(held_out)
        if held_out.folds.scheme == "loo" and self.by_row.balanced_error.value > 1.2 - 1 / study.classes:
            yield (
                "The error is worse than chance. When features carry little, leave-one-out is pessimistic, "
                "because holding a row out makes its class rarer. The interval allows for that, and "
                "Validation=rebalanced lessens it."
            )
        if self.evaluation.comparison:
            yield from candidates.failures(self.evaluation.comparison)

    def json(self) -> dict[str, Any]:
        fields = figures.accuracy_fields(self.by_row) | {"better_than_guessing": self.better_than_guessing}
        fields |= refits.refit_fields(self.evaluation) | figures.group_fields(self.calls)
        if (compared := self.evaluation.comparison) and self.trained:
            fields["candidates"] = candidates.candidate_records(compared, self.trained.winner)
            fields["always_wrong"] = self.calls.data.row_numbers[compared.rows[compared.always_wrong()]]
        return fields | {"overview": overview_fields(Overview.of(self.calls.data))}

    def sections(self) -> Iterator[Section]:
        calls, extras = self.calls, self.calls.scores.extras
        if self.by_group and self.leading is self.by_group:
            yield from figures.accuracy_sections(self.by_group, named=True)
        yield from figures.accuracy_sections(self.by_row, named=self.leading is self.by_group)
        if self.by_group and self.leading is self.by_row and len(wrong := suspects(self.by_group.calls)):
            caption = decision_rule(self.by_group.calls)
            yield Section(
                f"{self.by_group.calls.noun.title()}s called wrongly",
                [call_table(self.by_group.calls, wrong, caption)],
            )
        order = np.concatenate([suspects(calls), np.flatnonzero(~calls.wrong)])
        yield explanation_section(extras, calls.data, calls.rows, self.examples, calls.classes, order)
        yield from refits.refit_sections(self.evaluation)
        if compared := self.evaluation.comparison:
            names = [calls.data.row_name(row) for row in compared.rows[compared.always_wrong()]]
            always = [f"Every candidate gets these rows wrong: {listed(names, 30)}."] if names else []
            yield candidates.candidates_section(compared, *always)
        yield overview_section(Overview.of(calls.data), calls)
        if "strangeness" in extras:
            places = np.flatnonzero(extras["strangeness"] > 1)
            count = f"{counted(len(places), 'held-out row')} lay outside every training class."
            yield Section("Novelty", [call_table(calls, places, count) if len(places) else count])
        if "loop_calls" in extras:
            yield self._loops()

    def _loops(self) -> Section:
        y = self.by_row.y
        wrong = np.mean(
            [(scores.extras["loop_calls"] != y[:, None]).sum(axis=0) for scores in self.calls.repeats], axis=0
        )
        rows = [
            (loop, round(count, 1), percent(count / len(y))) for loop, count in enumerate(wrong.tolist(), 1)
        ]
        table = Table(["Loop", "Wrong", "Error"], rows, "Each network alone, before the vote.", 25)
        return Section("Each loop's errors", [table])

    def methods(self, measurement: str) -> Section:
        """`measurement` says how the features were measured, where that is known."""
        study, data, leading, rule = self.evaluation.study, self.calls.data, self.leading, self.calls.rule
        sentences = [
            measurement,
            f"We classified {counted(len(study.y), 'row')} ({counted(len(study.features), 'feature')}, "
            f"{study.classes} classes of {quoted(str(data.label_name))}) with "
            f"{procedure.method_name(study)}, using nvclass {__version__} (seed {study.seed}).",
            procedure.procedure(study, data, self.evaluation.held_out.folds),
        ]
        if rule.calibrated:
            sentences.append(
                f"Probabilities were calibrated by Platt scaling on {study.training.inner_folds} inner folds."
            )
        if rule.sensitivity and leading.detection:
            found = leading.detection
            sentences.append(
                f"A threshold for a sensitivity of {rule.sensitivity:.0%} was chosen on inner folds, and "
                f"gave a sensitivity of {figures.rate(found.sensitivity)} and a specificity of "
                f"{figures.rate(found.specificity)}."
            )
        if leading is not self.by_row:
            sentences.append(
                f"Each of {len(leading.y):,} events was called by the mean probability over its records."
            )
        weighted = leading.at_priors
        error, baseline = (
            (weighted.error, weighted.baseline) if weighted else (leading.error, leading.baseline)
        )
        sentences.append(
            f"The error{f' at the class priors ({show(rule.priors)})' if weighted else ''} was "
            f"{figures.rate(error)} (approximate 95% interval {figures.interval(error)}), against "
            f"{percent(baseline)} for always guessing the commonest class; the balanced error was "
            f"{figures.rate(leading.balanced_error)}"
            + (f" and the AUC {leading.auc.value:.3f}." if leading.areas else ".")
        )
        if test := self.evaluation.permutation:
            sentences.append(f"A test with {len(test.shuffled):,} label permutations gave p = {test.p:.3g}.")
        return Section("Methods paragraph", [" ".join(filter(None, [*sentences, *self._paper_cautions()]))])

    def _paper_cautions(self) -> Iterator[str]:
        """The conclusion's cautions, without their remedies."""
        leading = self.leading
        if self.shares_reveal:
            yield cautions.SHARES_REVEAL
        if not self.better_than_guessing:
            yield "The data do not show the result to be better than guessing."
        if missed := [
            f"{leading.names[c]} ({figures.rate(leading.recall[c])})" for c in leading.mostly_missed
        ]:
            yield f"The recall was below a half for {listed(missed)}."
        if names := [" with ".join(names) for names in self.calls.data.giveaways]:
            yield f"The label follows almost wholly from {listed(names)}, which may be a leak."
        if unusable := int((~self.calls.usable).sum()):
            yield f"The error counts {counted(unusable, 'row')} that would get no answer in use."
