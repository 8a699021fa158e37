"""A classifier's calls: as a table, as CSV columns and as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nvclass.data import Array, Coded
from nvclass.engine.calls import DECIMALS, INDETERMINATE, Calls
from nvclass.explain.rows import Examples
from nvclass.report.document import Cell, Table
from nvclass.report.explanations import explanation_columns, explanation_fields
from nvclass.report.records import predictions, records

CLASSES_SPELLED_OUT = 4


def decision_rule(calls: Calls) -> str:
    """How each call follows from the printed figures."""
    rule, extras = calls.rule, calls.scores.extras
    if rule.positive is not None and "threshold" in extras:
        chosen = "the threshold of its fold" if calls.held_out else f"{extras['threshold'][0]:.3g}"
        text = (
            f"The call is {calls.classes[rule.positive]} if its "
            f"{'' if calls.members is None else 'mean '}probability reaches {chosen}."
        )
    elif calls.members is not None:
        text = "The call is the class with the highest mean probability over the rows."
    elif rule.calibrated:
        text = "The call is the class with the highest calibrated probability"
        text += ", even where the vote differs." if calls.voting else "."
    elif calls.voting and len(calls.classes) == 2:
        text = "The vote decides; the probability is the networks' median output, not calibrated."
    elif calls.voting:
        text = "The vote decides, and a tie goes to the higher probability (mean output, not calibrated)."
    elif "margin_value" in extras:
        text = "The call is the class with the highest probability, here only a score from the margin."
    else:
        text = "The call is the class with the highest probability (not calibrated)."
    if rule.min_confidence:
        text += f" A call whose probability is below {rule.min_confidence:g} is {INDETERMINATE}."
    return text


def _details(calls: Calls) -> dict[str, Any]:
    extras, details = calls.scores.extras, dict[str, Any]()
    if calls.rule.min_confidence:
        details["leaning"] = Coded(calls.classes, np.where(calls.usable, calls.scores.call, -1))
    if "distance" in extras:
        details["distance"] = extras["distance"].round(DECIMALS)
    if "margin_value" in extras:
        details["inside_margin"] = extras["margin_value"] < 1 - 1e-6
    if "strangeness" in extras:
        details["novel"] = extras["strangeness"] > 1
        details["strangeness"] = extras["strangeness"].clip(0, 1e12).round(4)
    if groups := calls.by_group:
        member = calls.membership[1]
        details["group"] = Coded(tuple(groups.data.ids or ()), member)
        details["group_predicted"] = Coded(groups.predicted.names, groups.predicted.codes[member])
    return details if calls.answered.all() else details | {"reason": calls.reasons}


def _identities(calls: Calls) -> dict[str, Any]:
    ids, rows = calls.data.ids, calls.rows
    ids = ids if ids is None or len(rows) == len(ids) else [ids[row] for row in rows.tolist()]
    columns = {
        "row": calls.data.row_numbers[rows],
        "id": ids,
        "true": calls.truth,
        "predicted": calls.predicted,
    }
    return {name: column for name, column in columns.items() if column is not None}


def _by_class(calls: Calls, values: Array, prefix: str = "") -> dict[str, Array]:
    return {prefix + name: column for name, column in zip(calls.classes, values.T, strict=True)}


def _votes(calls: Calls) -> Array:
    return calls.votes if calls.usable.all() else calls.votes * calls.usable[:, None]


def call_columns(calls: Calls, examples: Examples | None = None) -> dict[str, Any]:
    columns = _identities(calls) | _by_class(calls, calls.probability, "probability_")
    if calls.voting:
        columns |= _by_class(calls, _votes(calls), "votes_")
    return columns | _details(calls) | explanation_columns(calls.scores.extras, calls.data, examples)


def call_records(calls: Calls, examples: Examples | None = None) -> list[dict[str, Any]]:
    by_vote = (calls.votes.sum(axis=1) > 1) & (not calls.rule.calibrated and not calls.rule.sensitivity)
    figures: dict[str, Any] = {
        "votes": _vote_records(calls),
        "probability": records(_by_class(calls, calls.probability)),
        "decided_by": Coded(("probability", "vote"), by_vote.astype(int)),
    }
    explained = explanation_fields(calls.scores.extras, calls.data, examples, calls.classes)
    return predictions(_identities(calls) | figures | _details(calls) | explained)


def _vote_records(calls: Calls) -> list[dict[str, int]]:
    """Copying is several times as fast as building, and a lone voter has only one vote for each class."""
    if calls.voting or not calls.usable.all():
        return records(_by_class(calls, _votes(calls)))
    built = records(_by_class(calls, np.eye(len(calls.classes), dtype=int)))
    return [built[call].copy() for call in calls.votes.argmax(axis=1).tolist()]


def group_records(groups: Calls) -> list[dict[str, Any]]:
    """A record for each event, sample or other group."""
    probability: Any = records(_by_class(groups, groups.probability))
    columns: dict[str, Any] = {
        "event_id": groups.data.ids,
        "rows": groups.members,
        "true": groups.truth or [None] * len(groups.rows),
    }
    return records(columns | {"predicted": groups.predicted, "probability": probability})


def call_table(calls: Calls, places: Array, caption: str = "", limit: int = 200) -> Table:
    """These calls, for a report. Only the rows that will be shown are built."""
    shown, data = places[:limit], calls.data

    def text(column: Coded) -> list[str | None]:
        return Coded(column.names, column.codes[shown]).text()

    def probabilities(column: Array) -> list[Cell]:
        return [None if np.isnan(p) else f"{p:.3f}" for p in column[shown]]

    columns: dict[str, Sequence[Cell]] = {"Row": [data.row_name(row) for row in calls.rows[shown]]}
    if calls.members is not None and data.ids:
        columns = {calls.noun.title(): [data.ids[p] for p in shown], "Rows": calls.members[shown].tolist()}
    details = _details(calls)
    if "group" in details and text(details["group"]) != [
        data.ids and data.ids[row] for row in calls.rows[shown]
    ]:
        columns["Group"] = text(details["group"])
    if calls.truth:
        columns["Label"] = text(calls.truth)
    columns["Called"] = text(calls.predicted)
    if calls.voting:
        columns["Votes"] = [_vote_text(calls, votes) for votes in _votes(calls)[shown]]
    if len(calls.classes) <= CLASSES_SPELLED_OUT:
        columns |= {f"P({name})": probabilities(p) for name, p in _by_class(calls, calls.probability).items()}
    else:
        columns["P(called)"] = probabilities(calls.confidence)
    if "leaning" in details:
        columns["Likeliest"] = text(details["leaning"])
    if "distance" in details:
        columns["Distance"] = [f"{distance:.3g}" for distance in details["distance"][shown]]
    marks = {"inside_margin": "inside the margin", "novel": "unlike every training class"}
    remarks = [
        "; ".join(remark for name, remark in marks.items() if name in details and details[name][place])
        if calls.usable[place]
        else calls.reasons.names[calls.reasons.codes[place]]
        for place in shown
    ]
    if any(remarks):
        columns["Remark"] = remarks
    rows: list[Sequence[Cell]] = list(zip(*columns.values(), strict=True))
    return Table(list(columns), rows + [()] * (len(places) - len(shown)), caption, limit)


def _vote_text(calls: Calls, votes: Array) -> str:
    order = np.argsort(-votes.astype(int), kind="stable")
    return ", ".join(f"{calls.classes[label]} {votes[label]}" for label in order if votes[label])
