"""A picture of any classifier that has two numeric inputs."""

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.engine.training import Trained
from nvclass.report.document import Contour, Mark, Plot, Points

GRID = 150


def boundary_map(trained: Trained, data: Dataset, vectors: Array | None) -> list[Plot]:
    preparation = trained.classifier.preparation
    pair = preparation.source[preparation.chosen].tolist()
    if len(pair) != 2 or (preparation.level[preparation.chosen] >= 0).any() or not preparation.reach.all():
        return []
    dashes = ", with the margin dashed" if trained.recipe.method == "margin" else ""
    caption = f"The training rows and the boundary{dashes}."
    across, up = (data.features[column].name for column in pair)
    return [Plot("boundary", caption, lambda: _marks(trained, data, pair, vectors), across, up, height=4.6)]


def _marks(trained: Trained, data: Dataset, pair: list[int], vectors: Array | None) -> list[Mark]:
    assert data.labels
    points, unknown = data.x[:, pair], np.empty((0, 2)) if vectors is None else vectors[:, pair]
    both = np.vstack([points[trained.rows], unknown])
    low, high = np.nanmin(both, axis=0), np.nanmax(both, axis=0)
    across, up = np.linspace(low - (high - low) / 20, high + (high - low) / 20, GRID).T
    grid = np.full((GRID**2, data.x.shape[1]), np.nan)
    grid[:, pair] = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    scores = trained.classifier.classify(grid)
    strength = np.log(scores.probability.clip(1e-300))

    def scatter(xy: Array, label: str, series: int | None, ring: bool = False) -> Points:
        return Points(xy[:, 0], xy[:, 1], label, series, ring=ring)

    marks: list[Mark] = []
    for label, name in enumerate(data.labels.names):
        marks.append(scatter(points[trained.rows[data.labels.codes[trained.rows] == label]], name, label))
        if label:  # The first class has whatever the others leave.
            lead = strength[:, label] - np.delete(strength, label, axis=1).max(axis=1)
            marks.append(Contour(across, up, lead.reshape(GRID, GRID), [0]))
    if "margin_value" in scores.extras:
        marks.append(Contour(across, up, scores.extras["margin_value"].reshape(GRID, GRID), [1], dashed=True))
        marks.append(scatter(points[trained.classifier.fitted.arrays["support"]], "Support vectors", 0, True))
    return [*marks, scatter(unknown, "To classify", None)] if len(unknown) else marks
