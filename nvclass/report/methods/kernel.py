"""What the report says of Method=kernel: the settings that the inner folds chose."""

from collections import Counter

from nvclass.methods.auto.members import GAUSSIAN
from nvclass.report.document import Block, Section, Table
from nvclass.report.methods import MethodView
from nvclass.report.methods.auto import setting_text


def describe(view: MethodView) -> list[Section]:
    classes = len(view.classes)
    blocks: list[Block] = [
        "A row's answer is a weighted sum of its similarities to the training rows. A greater narrowness "
        "follows finer detail, and a greater ridge smooths more. Inner folds choose them."
    ]
    if view.model and view.model.trace["weights"].any():
        blocks.append(
            f"The model's best setting is {setting_text(GAUSSIAN, classes, view.model.trace['choices'][0])}."
        )
    elif view.model:
        blocks.append("No setting predicted the rows held out, so every row gets the same answer.")
    if len(view.traces) > 1:
        counts = Counter(int(trace["choices"][0]) for trace in view.traces if trace["weights"].any())
        rows = [(setting_text(GAUSSIAN, classes, choice), count) for choice, count in counts.most_common()]
        blocks += [Table(("Best setting", "Folds"), rows, "What the folds chose")] if rows else []
    return [Section("The kernel", blocks)]
