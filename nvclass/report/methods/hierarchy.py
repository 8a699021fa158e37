"""What the report says of a hierarchy of clusterings: its tree, and each level's features and accuracy."""

import textwrap
from dataclasses import dataclass

import numpy as np

from nvclass.data import Arrays
from nvclass.methods.hierarchy import levels
from nvclass.report.document import Block, Label, Line, Mark, Plot, Section, Table, Verbatim
from nvclass.report.methods import MethodView
from nvclass.wording import counted, listed, percent


@dataclass(frozen=True)
class Node:
    target: str
    features: list[str]  # Each with its correlation, the strongest first.
    threshold: float
    clusters: int
    own_clusters: int
    rows: int
    right: int


def describe(view: MethodView) -> list[Section]:
    if view.model is None:
        return []
    nodes = [_node(level, view) for level in levels(view.model.arrays)]
    rest = view.classes[int(view.model.arrays["rest"].argmax())]
    if not nodes:
        return [
            Section("The hierarchy", [f"No clustering parts the classes, so every row is called {rest}."])
        ]
    rows = [
        (number, node.target, node.rows, f"{node.threshold:.2f}", len(node.features), node.clusters,
         percent(node.right / node.rows))
        for number, node in enumerate(nodes, 1)
    ]  # fmt: skip
    blocks: list[Block] = [
        "At each level the rows are clustered on the features that correlate with one class. A row whose "
        "closest cluster is mostly of that class takes its name, and any other row goes on to the next "
        "level. Its probabilities are the class shares of the cluster where it stops.",
        Plot(
            "hierarchy",
            "The hierarchy.",
            lambda: _marks(nodes, rest),
            axes=False,
            height=1 + 0.95 * len(nodes),
            as_text=Verbatim(_tree(nodes, rest)),
        ),
        Table(("Level", "Splits off", "Rows", "Least |r|", "Features", "Clusters", "Accuracy"), rows),
        "A level's accuracy is for its class against those that remain, on the rows that built it, so it is "
        "optimistic. Least |r| is MinCorrelation, lowered in steps of 0.1 where no feature reached it.",
    ]
    if len(view.traces) > 1:
        same = np.mean([np.array_equal(trace["order"], view.model.trace["order"]) for trace in view.traces])
        blocks.append(
            f"Every fold built its own hierarchy; {percent(float(same))} split the classes off in this order."
        )
    return [Section("The hierarchy", blocks)]


def _node(level: Arrays, view: MethodView) -> Node:
    target, counts = int(level["target"]), level["counts"]
    strongest = np.argsort(-np.abs(level["correlations"]), kind="stable")
    own = level["taken"] & (level["shares"].argmax(axis=1) == target)
    right = counts[own, target].sum() + counts[~own].sum() - counts[~own, target].sum()
    features = [f"{view.inputs[level['columns'][j]]} (r {level['correlations'][j]:+.2f})" for j in strongest]
    return Node(
        view.classes[target], features, float(level["threshold"]),
        len(counts), int(own.sum()), int(counts.sum()), int(right),
    )  # fmt: skip


def _tree(nodes: list[Node], rest: str) -> str:
    lines = []
    for number, node in enumerate(nodes, 1):
        heading = f"Level {number}: {counted(node.clusters, 'cluster')} on {listed(node.features)}"
        lines += textwrap.wrap(heading, 76, subsequent_indent="|    ")
        accuracy = f"{node.right:,} of {node.rows:,} rows on the right side"
        lines += [f"+-- {counted(node.own_clusters, 'cluster')}: {node.target} ({accuracy})", "|"]
    return "\n".join([*lines[:-1], f"+-- otherwise: {rest}"])


def _marks(nodes: list[Node], rest: str) -> list[Mark]:
    """The levels run down the left, each with its class to the right."""
    marks: list[Mark] = [Line([0, 0], [0, -len(nodes)], series=None)]
    for depth, node in enumerate(nodes):
        features = listed(node.features, 3).replace("), ", "),\n")
        marks += [
            Line([0, 1], [-depth, -depth], series=None),
            Label(0, -depth, f"Level {depth + 1}: {counted(node.clusters, 'cluster')} on\n{features}"),
            Label(1, -depth, f"{node.target}\n{percent(node.right / node.rows)} in training"),
        ]
    return [*marks, Label(0, -len(nodes), rest)]
