"""TYPE=cluster: find groups without labels, and assign new rows to them."""

from importlib import import_module
from pathlib import Path
from typing import Any

from nvclass import progress
from nvclass.clustering.agreement import Agreement, Match
from nvclass.clustering.analysis import analyse
from nvclass.clustering.cost import Cost, estimate
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.results import Result
from nvclass.data import Dataset
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import Outcome, Preview
from nvclass.jobs.saved_clusters import apply, as_saved
from nvclass.report.cluster import findings, membership
from nvclass.report.cluster.account import Account, component_notes, methods_section
from nvclass.wording import counted, duration

__all__ = ["apply", "preview", "run"]


def run(context: Context) -> Outcome:
    options, data = context.options(ClusterOptions), context.patterns("named")
    new_rows = context.test_vectors(data.layout)
    cost = estimate(data, options)
    if (seconds := cost.seconds / min(context.workers, cost.pieces)) >= progress.LONG_SECONDS:
        work = _work(data, options, cost)
        progress.say(f"{work} It should take {duration(seconds)}. {cost.quicker} would be quicker.")
    analysis = analyse(data, options, context.seed, context.executor)
    describe = import_module(f"nvclass.report.cluster.{options.method}").describe
    account: Account = describe(data, options, analysis)
    found = analysis.found
    model, assignment = found.model, found.assignment
    agreement = Agreement.between(assignment.labels, model.clusters, data.labels)
    match = agreement.best_match() if agreement else []
    columns, saved = membership.columns(data, assignment, match), as_saved(model, data, match)
    outcome = Outcome(
        title=f"Clusters in {Path(data.source.name).name}",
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
            membership.fields(data, columns)
            | {"cluster": _cluster(found, agreement, match) | findings.fields(analysis) | account.fields()}
        ),
        columns=columns,
        model=saved,
        notes=[*data.notes, *account.notes],
        sources=[data.source],
        effective={"Clusters": found.counts if len(found.counts) > 1 else found.counts[0]},
        closing=[methods_section(account.methods, *([findings.METHODS] if model.clusters > 1 else []))],
    )
    return outcome.with_vectors(apply(saved, new_rows), new_rows) if new_rows else outcome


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
