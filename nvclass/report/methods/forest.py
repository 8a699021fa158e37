"""What the report says of a random forest."""

import numpy as np

from nvclass.report.document import Block, Section, Table
from nvclass.report.methods import MethodView
from nvclass.wording import counted, percent


def describe(view: MethodView) -> list[Section]:
    leaves = np.mean([trace["leaves"] for trace in view.traces])
    if view.classes:
        tried, impurity = "the square root of the number of inputs", "Gini impurity"
        answer = "A class's probability is its mean share in the leaves that a row reaches."
    else:
        tried, impurity = "every input", "squared error"
        answer = (
            "A prediction is the mean response of the leaves that a row reaches, "
            "so it never lies outside the range of the training rows' responses."
        )
    blocks: list[Block] = [
        f"The forest has {counted(view.recipe.options.trees, 'tree')}, with {leaves:,.1f} leaves on "
        f"average. Each is grown on rows drawn with replacement, trying {tried} at each split. {answer}"
    ]
    if view.model and view.model.trace["importance"].any():
        shares = view.model.trace["importance"]
        rows = [(view.inputs[i], percent(shares[i])) for i in np.argsort(-shares, kind="stable")]
        blocks += [
            Table(("Input", "Share"), rows, f"Fall in {impurity} from the splits on each input", limit=20),
            "These shares come from the training rows and favour inputs with many distinct values. "
            "Importance=Yes measures each feature's worth on held-out rows.",
        ]
    return [Section("The forest", blocks)]
