"""Which rows went where, and how that compares with their classes."""

from typing import Any

import numpy as np

from nvclass.clustering.agreement import Agreement, Match
from nvclass.clustering.models import Assignment
from nvclass.clustering.options import ClusterOptions
from nvclass.data import Coded, Dataset
from nvclass.report.cluster.account import cluster_names
from nvclass.report.document import Block, Cell, Section, Table
from nvclass.report.records import described, predictions, records
from nvclass.wording import counted, listed, percent

ROWS_SHOWN = 200
MOST_REASONS = 5
MOST_CLASSES_SHOWN = 30


def _share(agreement: Agreement, match: Match) -> str:
    correct = agreement.correct(match)
    return f"{correct:,} of {agreement.rows:,} ({percent(correct / agreement.rows)})"


def agreement_summary(agreement: Agreement | None, match: Match, options: ClusterOptions) -> list[Block]:
    if agreement is None:
        return []
    role = "which were not used"
    if options.starts_from_labels:
        role = "which gave EM its start, so this flatters the method"
    return [
        f"Against the table's classes, {role}, the adjusted Rand index is {agreement.ari:.3f} (1 is full "
        f"agreement, 0 is chance). With clusters matched to classes, {_share(agreement, match)} rows agree."
    ]


def assigned_summary(
    assignment: Assignment, clusters: int, agreement: Agreement | None, match: Match
) -> list[Block]:
    names = [f"cluster {k + 1}" + (f" ({match[k]})" if match and match[k] else "") for k in range(clusters)]
    parts = [
        f"{size:,} to {name}" for size, name in zip(assignment.sizes(clusters), names, strict=True) if size
    ]
    if outliers := int((assignment.labels < 0).sum()):
        parts.append(f"{outliers:,} to none")
    text = f"Assigned {counted(len(assignment.labels), 'new row')}: {listed(parts, 16)}."
    if agreement and match:
        text += f" By the match made in training, {_share(agreement, match)} are in their own class."
    return [text]


def agreement_sections(agreement: Agreement | None, match: Match, new: bool = False) -> list[Section]:
    if agreement is None or len(agreement.classes) > MOST_CLASSES_SHOWN:
        return []
    first = 0 if agreement.table[0].any() else 1
    names = ["No cluster", *cluster_names(len(agreement.table) - 1)][first:]
    counts, matched = agreement.table[first:], [None, *(match or [None] * len(agreement.table))][first:]
    rows = [(name, *row, to) for name, row, to in zip(names, counts.tolist(), matched, strict=False)]
    shade = np.column_stack([counts / counts.sum(axis=0).clip(1), np.zeros(len(counts))])
    header, caption = ("", *agreement.classes, "Matched to"), "Rows of each class in each cluster."
    blocks: list[Block] = [
        Table(header, rows, caption, shade=shade, name="new_cross_table" if new else "cross_table")
    ]
    if not new:
        blocks.append(
            "Each class is matched to at most one cluster, so that the most rows agree. Rows of an unmatched "
            "cluster count as wrong. The match is made on these same rows; TestVector scores it on others."
        )
    return [Section("New rows against their classes" if new else "Clusters against classes", blocks)]


def rows_section(title: str, data: Dataset, assignment: Assignment, match: Match) -> Section:
    uncertainty = assignment.uncertainty
    doubt = assignment.distance if uncertainty is None else uncertainty
    assert doubt is not None
    doubt = np.where(np.isnan(doubt), np.inf, doubt)
    shown, caption = np.arange(len(doubt)), ""
    if len(doubt) > ROWS_SHOWN:
        shown = np.argpartition(-doubt, ROWS_SHOWN)[:ROWS_SHOWN]
        shown = shown[np.lexsort([shown, -doubt[shown]])]
        which = "farthest from their clusters" if uncertainty is None else "least certain"
        caption = f"The {ROWS_SHOWN} rows that are {which}, of {len(doubt):,}. ResultFile gives them all."
    labels = assignment.labels[shown].tolist()
    cells: dict[str, list[Cell]] = {
        "Row": [data.row_name(row) for row in shown],
        "Cluster": [label + 1 for label in labels],
    }
    if match:
        cells["Matched class"] = [match[label] if label >= 0 else None for label in labels]
    if data.labels:
        names = (*data.labels.names, None)
        cells["True class"] = [names[code] for code in data.labels.codes[shown]]
    cells["Distance" if uncertainty is None else "Uncertainty"] = [
        f"{value:.3f}" if value < np.inf else None for value in doubt[shown].clip(0)
    ]
    meaning = (
        "Distance is the log-likelihood that the nearest cluster loses by taking the row in."
        if uncertainty is None
        else "Uncertainty is the probability that the row belongs to another cluster, if the model is right."
    )
    if min(labels) < 0:
        meaning += " Cluster 0 means no cluster."
    return Section(title, [meaning, Table(list(cells), list(zip(*cells.values(), strict=True)), caption)])


def unassigned_notes(data: Dataset, reasons: Coded) -> list[str]:
    notes = []
    for code, reason in enumerate(reasons.names[:MOST_REASONS]):
        rows = np.flatnonzero(reasons.codes == code)
        names = listed([*map(data.row_name, rows[:8]), *rows[8:]])
        notes.append(f"No cluster for {counted(len(rows), 'row')} ({reason}): {names}.")
    return notes


def columns(
    data: Dataset, assignment: Assignment, match: Match, reasons: Coded | None = None
) -> dict[str, Any]:
    """For ResultFile."""
    classes = tuple(filter(None, match))
    codes = np.array([*(classes.index(name) if name else -1 for name in match), -1])
    found = {
        "row": data.row_numbers,
        "id": data.ids,
        "true": data.labels,
        "cluster": assignment.labels + 1,
        "predicted": Coded(classes, codes[assignment.labels]) if match else None,
        "uncertainty": assignment.uncertainty,
        "distance": assignment.distance,
    }
    if assignment.probability is not None:
        found |= {f"p_{k}": column for k, column in enumerate(assignment.probability.T, 1)}
    found["reason"] = reasons if reasons and reasons.names else None
    return {name: column for name, column in found.items() if column is not None}


def fields(data: Dataset, results: dict[str, Any]) -> dict[str, Any]:
    """For the JSON, from `columns`."""

    def rows() -> list[dict[str, Any]]:
        cells = dict(results)
        shares = {name.removeprefix("p_"): cells.pop(name) for name in results if name.startswith("p_")}
        if "predicted" not in cells:
            cells["predicted"] = cells["cluster"].astype(str)
        return predictions(cells | ({"probability": records(shares)} if shares else {}))

    return {"data": described(data), "predictions": rows}
