"""A classifier into its model file, and back out onto new vectors."""

import numpy as np

from nvclass.data import Dataset
from nvclass.engine.classifier import Classifier
from nvclass.engine.training import Trained
from nvclass.io.model import SavedModel
from nvclass.jobs.outcome import Outcome
from nvclass.keys import show
from nvclass.methods import load_method
from nvclass.report.classification.answers import Answers
from nvclass.report.classification.model import distances
from nvclass.report.classification.vectors import VectorsView
from nvclass.report.document import Facts, Section
from nvclass.report.records import described
from nvclass.seismic.columns import provenance


def as_model(trained: Trained, data: Dataset, min_confidence: float) -> SavedModel:
    recipe = trained.recipe
    used = {key.name: value for key, value in recipe.used()}
    header = {
        "method": recipe.method,
        "min_confidence": min_confidence,
        "settings": {name: show(value) for name, value in used.items() if value is not None},
        "training_rows": len(trained.rows),
        "training_sha256": data.source.sha256,
    } | provenance(data)
    return SavedModel("classifier", data.layout, header, trained.classifier.arrays())


def answer(
    classifier: Classifier,
    classes: tuple[str, ...],
    data: Dataset,
    min_confidence: float,
    row: int | None = None,
) -> Answers:
    rows = np.arange(len(data.x)) if row is None else np.array([row])
    scores = classifier.classify(data.x if row is None else data.x[rows])
    if scores.probability.shape != (len(rows), len(classes)):
        raise ValueError("the scores do not match the classes")
    calibrated = classifier.calibration is not None
    return Answers(data, rows, classes, scores, calibrated, min_confidence, distances(classifier, scores))


def apply(saved: SavedModel, data: Dataset) -> Outcome:
    header, classes = saved.header, saved.layout.classes
    classifier = Classifier.from_arrays(header["method"], len(classes), saved.arrays)
    answers = answer(classifier, classes, data, float(header["min_confidence"]))
    view = VectorsView(answers)
    made = [("Training rows", header["training_rows"]), ("Training SHA-256", header["training_sha256"])]
    facts = Facts([(str(name), str(value)) for name, value in [*made, *header["settings"].items()]])
    return Outcome(
        f"Classification of {data.source.name}",
        view.conclusion(),
        lambda: [
            *view.sections(),
            Section("The model", [f"The model is {load_method(classifier.method).title}.", facts]),
        ],
        lambda: {"data": described(data, classes)} | view.json(),
        answers.columns(),
        notes=view.notes(),
        effective={"MinConfidence": answers.min_confidence},
    )
