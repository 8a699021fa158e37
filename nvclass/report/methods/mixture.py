"""What the report says of a Gaussian mixture for each class."""

from collections import Counter

from nvclass.clustering.gaussians import describe_model
from nvclass.data import Arrays
from nvclass.methods.mixture import MODEL_NAMES
from nvclass.report.document import Block, Cell, Section, Table
from nvclass.report.methods import MethodView
from nvclass.wording import percent


def describe(view: MethodView) -> list[Section]:
    trace = view.model.trace if view.model else view.traces[0]
    folds = view.traces if len(view.traces) > 1 else ()
    rows: list[list[Cell]] = []
    for label, name in enumerate(view.classes):
        components, model = choice = _choice(trace, label)
        if components:
            prior = ", regularised" if trace["regularized"][label] else ""
            rows.append([name, components, f"{model} ({describe_model(model)}){prior}"])
            if folds:
                rows[-1].append(percent(Counter(_choice(fold, label) for fold in folds)[choice] / len(folds)))
    text = (
        "Each class is a mixture of Gaussians, whose number and covariance model BIC chose from the class's "
        "training rows. A row's probabilities are the classes' priors times their densities, scaled to sum "
        "to 1."
    )
    if folds:
        text += " Every fold made its own choice; the last column says how many made this one."
    header = ["Class", "Components", "Covariance model", *(["Folds"] if folds else [])]
    blocks: list[Block] = [text, Table(header, rows)]
    return [Section("The mixtures", blocks)]


def _choice(trace: Arrays, label: int) -> tuple[int, str]:
    return int(trace["components"][label]), MODEL_NAMES[trace["model"][label]]
