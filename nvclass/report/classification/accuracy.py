"""How often the calls were right: the headline, the JSON, and the sections on errors and classes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nvclass.engine.accuracy import Accuracy, Detection
from nvclass.engine.calls import Calls
from nvclass.engine.statistics import Share
from nvclass.explain.suspects import suspects
from nvclass.keys import show
from nvclass.report.classification import plots
from nvclass.report.classification.calls import call_table, decision_rule, group_records
from nvclass.report.document import Block, Cell, Facts, Section, Table
from nvclass.report.records import records
from nvclass.wording import percent

CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
MOST_SUSPECTS = 1000
MOST_LISTED = 50
MOST_IN_MATRIX = 30


def interval(share: Share) -> str:
    return "" if np.isnan(share.value) else f"{percent(share.low)} to {percent(share.high)}"


def rate(share: Share) -> str:
    return "" if np.isnan(share.value) else percent(share.value)


def with_interval(share: Share) -> str:
    return "unknown" if np.isnan(share.value) else f"{rate(share)} (95% interval about {interval(share)})"


def count_wrong(accuracy: Accuracy, noun: str = "") -> str:
    errors = f"{accuracy.errors:,}" if isinstance(accuracy.errors, int) else f"{accuracy.errors:.1f}"
    on_average = " on average" if len(accuracy.called) > 1 else ""
    return f"{errors} of {len(accuracy.y):,} {noun + 's ' if noun else ''}wrong{on_average}"


def headline(accuracy: Accuracy, how: str = "") -> str:
    """With Priors, the error at those shares leads."""
    noun = "" if accuracy.calls.members is None else accuracy.calls.noun
    if not (weighted := accuracy.at_priors):
        return f"{count_wrong(accuracy, noun)}, {with_interval(accuracy.error)}{how}."
    return (
        f"{with_interval(weighted.error)} wrong at the class shares of "
        f"Priors={show(accuracy.calls.rule.priors)}{how}. At this table's own shares: "
        f"{count_wrong(accuracy, noun)}, {rate(accuracy.error)}."
    )


def context_lines(accuracy: Accuracy) -> Iterator[str]:
    """What the headline must be read against."""
    weighted, calls = accuracy.at_priors, accuracy.calls
    baseline = percent(weighted.baseline if weighted else accuracy.baseline)
    text = (
        f"Always guessing the commonest class would be {baseline} "
        f"wrong{' at the Priors' if weighted else ''}."
    )
    if accuracy.unequal and calls.rule.priors != "equal":
        text += (
            " The classes differ in size; with each counted equally, the balanced error is "
            f"{rate(accuracy.balanced_error)}."
        )
    yield text
    if (found := accuracy.detection) and calls.rule.positive is not None:
        aim = f"With a threshold chosen to catch {found.wanted:.0%}, the" if found.wanted else "The"
        yield (
            f"{aim} sensitivity for {calls.classes[calls.rule.positive]} is "
            f"{with_interval(found.sensitivity)}, and the specificity {with_interval(found.specificity)}."
        )
    if least := calls.rule.min_confidence:
        answered, errors = accuracy.answered(least)
        yield (
            f"With MinConfidence={least:g}, {answered:,} of {len(accuracy.y):,} are answered, and "
            f"{errors:,} of those are wrong. The figures above judge the others by their likeliest class."
        )


def accuracy_fields(accuracy: Accuracy) -> dict[str, Any]:
    def ends(share: Share) -> list[float] | None:
        return None if np.isnan(share.value) else [share.low, share.high]

    classes = zip(accuracy.names, accuracy.recall, accuracy.precision, strict=True)
    per_class = {
        name: {"recall": vars(recall), "precision": vars(precision)} for name, recall, precision in classes
    }
    fields: dict[str, Any] = {
        "errors": accuracy.errors,
        "scored": len(accuracy.y),
        "error_rate": accuracy.error.value,
        "interval": ends(accuracy.error),
        "balanced_error": accuracy.balanced_error.value,
        "balanced_interval": ends(accuracy.balanced_error),
        "baseline_error": accuracy.baseline,
        "better_than_guessing": accuracy.better_than_guessing,
        "auc": accuracy.auc.value,
        "auc_interval": ends(accuracy.auc),
        "brier": accuracy.brier,
        "confusion": {"classes": accuracy.names, "counts": accuracy.confusion},
        "per_class": per_class,
        "suspects": lambda: _suspect_records(accuracy.calls),
    }
    if weighted := accuracy.at_priors:
        fields |= {"weighted_error": weighted.error.value, "weighted_interval": ends(weighted.error)}
        fields["weighted_baseline"] = weighted.baseline
        for one, precision in zip(per_class.values(), weighted.precision, strict=True):
            one["weighted_precision"] = precision
    if least := accuracy.calls.rule.min_confidence:
        fields["answered"] = dict(zip(("rows", "errors"), accuracy.answered(least), strict=True))
    if found := accuracy.detection:
        fields["detection"] = _detection(found) | {"others": list(map(_detection, accuracy.other_thresholds))}
    return fields


def _detection(found: Detection) -> dict[str, Any]:
    figures = {"wanted": found.wanted, "threshold": found.threshold}
    for name, share in (("sensitivity", found.sensitivity), ("specificity", found.specificity)):
        figures |= {name: share.value, f"{name}_interval": [share.low, share.high]}  # type: ignore[dict-item]
    return figures


def _suspect_records(calls: Calls) -> list[dict[str, Any]]:
    assert calls.truth
    places = suspects(calls)
    places = places[calls.usable[places]][:MOST_SUSPECTS]
    rows, data, groups = calls.rows[places].tolist(), calls.data, calls.grouping and calls.grouping.values
    columns: dict[str, Any] = {
        "row": data.row_numbers[rows],
        "id": [data.ids[row] if data.ids else None for row in rows],
        "group": [groups.names[groups.codes[row]] if groups else None for row in rows],
        "true": [calls.truth.names[code] for code in calls.truth.codes[places].tolist()],
        "suggested": [calls.classes[call] for call in calls.scores.call[places].tolist()],
        "probability": calls.confidence[places],
    }
    if calls.members is not None:
        columns = {"event_id": columns["id"]} | {
            name: columns[name] for name in ("true", "suggested", "probability")
        }
    return records(columns)


def group_fields(calls: Calls) -> dict[str, Any]:
    if not (groups := calls.by_group):
        return {}
    found, accuracy = group_records(groups), Accuracy.of(groups)
    verdicts = [
        {"group": one["event_id"]} | {name: one[name] for name in ("rows", "true", "predicted")}
        for one in found
    ]
    return {
        "events": (accuracy_fields(accuracy) if accuracy else {})
        | {"count": len(found), "predictions": found},
        "groups": {"count": len(found), "errors": accuracy and int(groups.wrong.sum()), "calls": verdicts},
    }


def accuracy_sections(accuracy: Accuracy, named: bool = False) -> Iterator[Section]:
    """`named` says in each title whether it is about rows or groups, where a report has both."""
    calls, repeats = accuracy.calls, len(accuracy.called)
    by, stem = (
        (f", by {calls.noun}", f"{calls.noun}-" if calls.members is not None else "") if named else ("", "")
    )
    if len(accuracy.names) <= MOST_IN_MATRIX:
        counts = accuracy.confusion
        caption = "Labels down, calls across" + (f", summed over {repeats} repeats." if repeats > 1 else ".")
        rows = [[name, *row] for name, row in zip(accuracy.names, counts.tolist(), strict=True)]
        shade = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) * (2 * np.eye(len(counts)) - 1)
        matrix = Table(
            ["", *accuracy.names],
            rows,
            caption,
            shade=shade,
            name=f"{stem}confusion",
            shade_key="Blue is right, orange wrong.",
        )
    else:
        matrix = _commonest_confusions(accuracy)
    yield Section(f"Confusion matrix{by}", [matrix])
    if len(wrong := suspects(calls)):
        caption = f"The most confident first, so these labels are the first to check. {decision_rule(calls)}"
        caption += " These are the first repeat's." if repeats > 1 else ""
        yield Section(
            f"{calls.noun.title()}s called wrongly", [call_table(calls, wrong, caption, MOST_LISTED)]
        )
    yield Section(f"Accuracy{by}", _figures(accuracy, stem))
    if accuracy.other_thresholds:
        yield Section(f"Other thresholds{by}", [_other_thresholds(accuracy)])
    if calls.rule.min_confidence or calls.rule.calibrated:
        yield Section(f"Error against the share answered{by}", [_confidences(accuracy)])


def _commonest_confusions(accuracy: Accuracy) -> Table:
    counts, names = accuracy.confusion * ~np.eye(len(accuracy.names), dtype=bool), accuracy.names
    cells = zip(
        *np.unravel_index(np.argsort(-counts, axis=None, kind="stable")[:MOST_IN_MATRIX], counts.shape),
        strict=True,
    )
    rows = [(names[true], names[call], int(counts[true, call])) for true, call in cells if counts[true, call]]
    return Table(
        ["Label", "Called", "Count"], rows, "The commonest confusions. The JSON has the whole matrix."
    )


def _figures(accuracy: Accuracy, stem: str) -> list[Block]:
    auc, weighted = accuracy.auc, accuracy.at_priors
    area = (
        "the area under the ROC curve"
        if len(accuracy.names) == 2
        else "each class against the rest, averaged"
    )
    facts = [
        (
            "Balanced error",
            f"{rate(accuracy.balanced_error)} ({interval(accuracy.balanced_error)}): the mean of the "
            "classes' error rates",
        ),
        (
            "AUC",
            f"{auc.value:.3f} ({auc.low:.3f} to {auc.high:.3f}): {area}"
            if accuracy.areas
            else "needs two classes",
        ),
        ("Brier score", f"{accuracy.brier:.3f}: the mean squared error of the probabilities"),
    ]
    header = ["Class", f"{accuracy.calls.noun.title()}s", "Recall", "Interval", "Precision", "Interval"]
    rows: list[list[Cell]] = [
        [name, count, rate(recall), interval(recall), rate(precision), interval(precision)]
        for name, count, recall, precision in zip(
            accuracy.names, accuracy.counts.tolist(), accuracy.recall, accuracy.precision, strict=True
        )
    ]
    caption = (
        "Recall is the share of a class that is found, and precision the share of its calls that is right"
    )
    if weighted:
        header[4:], caption = (
            ["Precision at the Priors"],
            f"{caption} if classes come at the shares of Priors",
        )
        for row, precision in zip(rows, weighted.precision, strict=True):
            row[4:] = [None if np.isnan(precision) else percent(precision)]
    table = Table(header, rows, f"{caption}. Intervals are approximate, at 95%.", MOST_LISTED)
    return [Facts(facts), table, *plots.roc_plot(accuracy, stem), *plots.calibration_plot(accuracy, stem)]


def _other_thresholds(accuracy: Accuracy) -> Table:
    rows = [
        (f"{one.wanted:.0%}", _probability(one.threshold), rate(one.sensitivity), rate(one.specificity))
        for one in accuracy.other_thresholds
    ]
    caption = "Each threshold was chosen inside the training rows, and the median over the folds is shown."
    return Table(["Sensitivity asked for", "Threshold", "Held-out sensitivity", "Specificity"], rows, caption)


def _probability(value: float) -> str:
    return f"1 - {1 - value:.1g}" if 0.999 < value < 1 else f"{value:.3g}"


def _confidences(accuracy: Accuracy) -> Table:
    rows: list[Sequence[Cell]] = []
    for least in sorted({0, *CONFIDENCES, accuracy.calls.rule.min_confidence}):
        answered, errors = accuracy.answered(least)
        error = percent(errors / answered) if answered else ""
        rows.append((least, answered, percent(answered / len(accuracy.y)), errors, error))
    return Table(["MinConfidence", "Answered", "Share", "Wrong", "Error"], rows)
