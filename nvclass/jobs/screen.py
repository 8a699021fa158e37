"""TYPE=screen: describe each feature in each class."""

from pathlib import Path
from typing import Any

import numpy as np

from nvclass.data import Coded
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import Outcome, Preview
from nvclass.prepare.preparation import encoded_columns
from nvclass.prepare.screening import screen
from nvclass.report import screening
from nvclass.report.records import described, records
from nvclass.wording import counted


def preview(context: Context) -> Preview:
    data = context.patterns()
    rows, features = len(data.x), len(encoded_columns(data.features)[0])
    work = f"The run screens {counted(len(data.features), 'feature')} on {counted(rows, 'row')}."
    seconds = 0.4 + data.x.size * 1e-7 + features * (rows * 1e-7 + len(data.layout.classes) * 1e-5 + 5e-5)
    return Preview(work, seconds, [data.source], data.notes, pieces=1)


def run(context: Context) -> Outcome:
    data = context.patterns()
    found = screen(data)
    feature, label = np.indices(found.r.shape).reshape(2, -1)
    columns: dict[str, Any] = {
        "feature": Coded(tuple(found.names), feature),
        "class": Coded(data.layout.classes, label),
        "r": found.r.ravel(),
        "strength": Coded(("moderate", "specific"), found.strength.ravel() - 1),
        **{name: values[:, :-1].ravel() for name, values in found.figures.items()},
    }
    overall: dict[str, Any] = {name: values[:, -1] for name, values in found.figures.items()}
    return Outcome(
        title=f"Feature screening of {Path(data.source.name).name}",
        conclusion=screening.conclusion(data, found),
        sections=lambda: screening.sections(data, found),
        fields=lambda: {
            "data": described(data),
            "screen": lambda: records(columns),
            "normality": lambda: records({"feature": found.names} | overall),
        },
        columns=columns,
        notes=data.notes,
        sources=[data.source],
    )
