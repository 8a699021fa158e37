"""A picture of any classifier that has two numeric inputs."""

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.engine.training import Trained
from nvclass.explain.boundary import GRID, score_grid, two_features
from nvclass.report.document import Contour, Mark, Plot, Points


def boundary_map(trained: Trained, data: Dataset, vectors: Array | None) -> list[Plot]:
    if not (pair := two_features(trained.model)):
        return []
    dashes = ", with the margin dashed" if "support" in trained.model.fitted.arrays else ""
    caption = f"The training rows and the boundary{dashes}."
    across, up = (data.features[column].name for column in pair)
    return [Plot("boundary", caption, lambda: _marks(trained, data, pair, vectors), across, up, height=4.6)]


def _marks(trained: Trained, data: Dataset, pair: list[int], vectors: Array | None) -> list[Mark]:
    assert data.labels
    points, unknown = data.x[:, pair], np.empty((0, 2)) if vectors is None else vectors[:, pair]
    across, up, scores = score_grid(
        trained.model, np.vstack([points[trained.rows], unknown]), data.x.shape[1]
    )
    strength = np.log(scores.probability.clip(1e-300))

    def scatter(xy: Array, label: str, series: int | None, ring: bool = False) -> Points:
        return Points(xy[:, 0], xy[:, 1], label, series, ring=ring)

    marks: list[Mark] = []
    for label, name in enumerate(data.labels.names):
        marks.append(scatter(points[trained.rows[data.labels.codes[trained.rows] == label]], name, label))
        if label:  # The first class has whatever the others leave.
            lead = strength[:, label] - np.delete(strength, label, axis=1).max(axis=1)
            if (threshold := trained.model.threshold) is not None and len(data.labels.names) == 2:
                lead = scores.probability[:, int(threshold[0])] - threshold[1]
            marks.append(Contour(across, up, lead.reshape(GRID, GRID), [0]))
    if "margin_value" in scores.extras:
        marks.append(Contour(across, up, scores.extras["margin_value"].reshape(GRID, GRID), [1], dashed=True))
        marks.append(scatter(points[trained.model.fitted.arrays["support"]], "Support vectors", 0, True))
    return [*marks, scatter(unknown, "To classify", None)] if len(unknown) else marks
