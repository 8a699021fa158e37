"""TYPE=cluster: find groups without labels, and assign new rows to them."""

from importlib import import_module
from typing import Any

import numpy as np

from nvclass import progress
from nvclass.clustering.agreement import Agreement
from nvclass.clustering.analysis import analyse
from nvclass.clustering.cost import Cost, estimate
from nvclass.clustering.models import MODEL_TYPES, Assignment, ClusterModel
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.results import Result
from nvclass.data import Coded, Dataset
from nvclass.io.model import SavedModel
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import Outcome, Preview
from nvclass.report.cluster import findings, membership
from nvclass.report.cluster.account import Account, component_notes, methods_section
from nvclass.report.records import described, predictions, records
from nvclass.wording import counted, duration

LONG_SECONDS = 15

Match = list[str | None]  # Each cluster's class; empty when the training table had none.


def run(context: Context) -> Outcome:
    options, data = context.options(ClusterOptions), context.patterns("named")
    new_rows = context.test_vectors(data.layout)
    cost = estimate(data, options)
    if (seconds := cost.seconds / min(context.workers, cost.pieces)) >= LONG_SECONDS:
        work = _work(data, options, cost)
        progress.say(f"{work} It should take {duration(seconds)}. {cost.quicker} would be quicker.")
    analysis = analyse(data, options, context.seed, context.executor)
    describe = import_module(f"nvclass.report.cluster.{options.method}").describe
    account: Account = describe(data, options, analysis)
    found = analysis.found
    model, assignment = found.model, found.assignment
    agreement = _agreement(data, assignment, model)
    match = agreement.best_match() if agreement else []
    columns = _columns(data, assignment, model, match)
    outcome = Outcome(
        title=f"Clusters in {data.source.name}",
        conclusion=[
            *findings.conclusion(analysis),
            account.summary,
            *membership.agreement_summary(agreement, match, options),
            *account.picture,
        ],
        sections=lambda: [
            findings.profile_section(analysis),
            *membership.agreement_sections(agreement, match),
            *account.sections(),
            membership.rows_section("Membership", data, assignment, match),
        ],
        fields=lambda: (
            _row_fields(data, columns)
            | {"cluster": _cluster(found, agreement, match) | findings.fields(analysis) | account.fields()}
        ),
        columns=columns,
        model=SavedModel("cluster", data.layout, {"method": model.method, "match": match}, model.arrays()),
        notes=[*data.notes, *account.notes],
        sources=[data.source],
        effective={"Clusters": found.counts if len(found.counts) > 1 else found.counts[0]},
        closing=[methods_section(account.methods, *([findings.METHODS] if model.clusters > 1 else []))],
    )
    return outcome.with_vectors(_assign(model, match, new_rows), new_rows) if new_rows else outcome


def apply(saved: SavedModel, data: Dataset) -> Outcome:
    model = MODEL_TYPES[saved.header["method"]].from_arrays(saved.arrays)
    match = saved.header["match"]
    if len(match) not in (0, model.clusters) or not {*match} <= {None, *saved.layout.classes}:
        raise ValueError("The classes do not match the clusters.")
    return _assign(model, match, data)


def preview(context: Context) -> Preview:
    options, data = context.options(ClusterOptions), context.patterns("named")
    tables = [data, *filter(None, [context.test_vectors(data.layout)])]
    cost = estimate(data, options)
    notes = [note for table in tables for note in table.notes] + component_notes(
        cost.columns, cost.components
    )
    sources = [table.source for table in tables]
    return Preview(_work(data, options, cost), cost.seconds, sources, notes, pieces=cost.pieces)


def _work(data: Dataset, options: ClusterOptions, cost: Cost) -> str:
    counts = cost.counts
    span = f"{counts[0]} to {counts[-1]} clusters" if len(counts) > 1 else counted(counts[0], "cluster")
    return f"The run looks for {span} in {counted(len(data.x), 'row')}, with Method={options.method}."


def _agreement(data: Dataset, assignment: Assignment, model: ClusterModel) -> Agreement | None:
    if data.labels is None or data.labels.codes.max() < 0:
        return None
    return Agreement.between(assignment.labels, model.clusters, data.labels)


def _assign(model: ClusterModel, match: Match, data: Dataset) -> Outcome:
    assignment = model.assign(data)
    agreement = _agreement(data, assignment, model)
    columns = _columns(data, assignment, model, match)
    scores: dict[str, Any] = {"test_ari": agreement.ari} if agreement else {}
    if agreement and match:
        errors = agreement.rows - agreement.correct(match)
        scores |= {"errors": errors, "error_rate": errors / agreement.rows}
    return Outcome(
        title=f"Clusters of {counted(len(data.x), 'new row')}",
        conclusion=membership.assigned_summary(assignment, model.clusters, agreement, match),
        sections=[
            membership.rows_section("New vectors", data, assignment, match),
            *membership.agreement_sections(agreement, match, new=True),
        ],
        fields=lambda: _row_fields(data, columns) | scores,
        columns=columns,
    )


def _columns(data: Dataset, assignment: Assignment, model: ClusterModel, match: Match) -> dict[str, Any]:
    classes = tuple(filter(None, match))
    codes = np.array([*(classes.index(name) if name else -1 for name in match), -1])
    columns = {
        "row": data.row_numbers,
        "id": data.ids,
        "true": data.labels,
        "cluster": assignment.labels + 1,
        "predicted": Coded(classes, codes[assignment.labels]) if match else None,
        "uncertainty": assignment.uncertainty,
        "distance": assignment.distance,
    }
    if assignment.probability is not None:
        columns |= {f"p_{k + 1}": assignment.probability[:, k] for k in range(model.clusters)}
    return {name: column for name, column in columns.items() if column is not None}


def _row_fields(data: Dataset, columns: dict[str, Any]) -> dict[str, Any]:
    def rows() -> list[dict[str, Any]]:
        cells = dict(columns)
        shares = {name.removeprefix("p_"): cells.pop(name) for name in columns if name.startswith("p_")}
        if "predicted" not in cells:
            cells["predicted"] = cells["cluster"].astype(str)
        return predictions(cells | ({"probability": records(shares)} if shares else {}))

    return {"data": described(data), "predictions": rows}


def _cluster(found: Result, agreement: Agreement | None, match: Match) -> dict[str, Any]:
    def figures(candidate: Any) -> dict[str, Any]:
        own = {name: getattr(candidate, name) for name in ("model", "clusters", "loglik", "parameters")}
        return own | {name: candidate.criterion(name) for name in ("bic", "aic")}

    return figures(found.chosen) | {
        "labels": found.assignment.labels + 1,
        "sizes": found.assignment.sizes(found.chosen.clusters),
        "ari": agreement and agreement.ari,
        "accuracy": agreement and agreement.correct(match) / agreement.rows,
        "match": match or None,
        "cross_table": agreement and agreement.table[1:],
        "candidates": [figures(candidate) for candidate in found.candidates],
    }
