"""How many components partial least squares kept, and why."""

import numpy as np

from nvclass.data import Array
from nvclass.report.document import Block, Line, Plot, Section, Table
from nvclass.report.methods import MethodView
from nvclass.wording import counted


def describe(view: MethodView) -> list[Section]:
    if not view.traces:
        return []
    counts = np.concatenate([trace["components"] for trace in view.traces])
    kept = int(view.model.trace["components"][0] if view.model else np.median(counts))
    text = f"The model {'has' if view.model else 'of the median fold has'} {counted(kept, 'component')}."
    if view.recipe.options.components == "auto":
        text += " That count predicted best on folds of the training rows."
        if counts.min() < counts.max():
            text += f" Each fold chose its own, from {counts.min()} to {counts.max()}."
    if view.classes:
        text += " Each class is predicted as a 0/1 column, and a linear discriminant gives the probabilities."
    blocks: list[Block] = [text]
    if view.model and "inner_rmse" in view.model.trace:
        blocks += _errors(view.model.trace["inner_rmse"], kept)
    return [Section("The components", blocks)]


def _errors(errors: Array, kept: int) -> list[Block]:
    errors = errors[: kept + 6]
    title = "Error by number of components, on folds of the training rows"
    rows = [
        (count, float(f"{error:.4g}"), "kept" if count == kept else "") for count, error in enumerate(errors)
    ]
    return [
        Table(("Components", "RMSE", ""), rows, title),
        Plot(
            "components",
            title,
            lambda: [Line(np.arange(len(errors)), errors, markers=True)],
            "components",
            "RMSE",
        ),
        "The lowest of these errors chose the count, so it is optimistic. Quote the cross-validated error.",
    ]
