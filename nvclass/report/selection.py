"""What the preparation did, above all the features that it chose. For either target."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.engine.training import Trained
from nvclass.methods.recipe import Recipe
from nvclass.prepare.selection import P_ENTER, least_correlation
from nvclass.report.document import Bars, Block, Cell, Line, Plot, Section, Table
from nvclass.wording import listed

STATISTICS = ("Wilks' lambda", "Mahalanobis D²", "F to enter", "p")
MOST_DRAWN = 30


def preparation_notes(trained: Trained, data: Dataset) -> list[str]:
    preparation, recipe, notes = trained.model.preparation, trained.recipe, []
    if recipe.transform == "log" and preparation.transform:
        kept = np.setdiff1d(np.flatnonzero(preparation.level < 0), preparation.transform.columns)
        if len(kept):
            names = listed([data.features[column].name for column in preparation.source[kept]])
            notes.append(f"Transform=log leaves alone what is constant or not all positive: {names}.")
    if recipe.select == "correlation" and preparation.path[0, 0] < least_correlation(recipe):
        notes.append(f"No feature reaches |r| = {least_correlation(recipe):g}, so the strongest was kept.")
    return notes


def selection_section(
    trained: Trained, data: Dataset, in_folds: Counter[str] | None = None, folds: int = 0
) -> Section:
    recipe, preparation, blocks = trained.recipe, trained.model.preparation, list[Block]()
    if describe := {"forward": _forward, "correlation": _correlation}.get(recipe.select):
        blocks += describe(recipe, preparation.names(data.features), preparation.path)
    if in_folds:
        caption = f"The selection was redone in each of the {folds:,} folds."
        blocks.append(Table(["Feature", "Chosen in folds"], in_folds.most_common(), caption))
    return Section("Feature selection", blocks)


def _forward(recipe: Recipe, names: Sequence[str], path: Array) -> list[Block]:
    stop = f"when the next has p above {P_ENTER}"
    if recipe.max_features:
        stop = f"at MaxFeatures={recipe.max_features}, or when no feature adds anything"
    defined = np.flatnonzero(~np.isnan(path[0]))
    rows: list[Sequence[Cell]] = [
        (step + 1, name, *(f"{v:.4g}" for v in path[step, defined])) for step, name in enumerate(names)
    ]
    header = ["Step", "Feature", *(STATISTICS[column] for column in defined)]
    drawn = names[:MOST_DRAWN]
    line = Line(range(len(drawn)), path[:MOST_DRAWN, 0], markers=True)
    return [
        Table(header, rows, f"Forward selection on all training rows. It stops {stop}."),
        Plot(
            "selection", "The selection path.", lambda: [line], "Feature added", STATISTICS[0], x_ticks=drawn
        ),
    ]


def _correlation(recipe: Recipe, names: Sequence[str], path: Array) -> list[Block]:
    caption = (
        f"On all training rows, by the largest |r| with the label (at least {least_correlation(recipe):g})."
    )
    rows = [(rank + 1, name, f"{path[rank, 0]:.3f}") for rank, name in enumerate(names)]
    bars = Bars(names[:MOST_DRAWN], path[:MOST_DRAWN, 0])
    return [
        Table(["Rank", "Feature", "|r|"], rows, caption),
        Plot("selection", "The chosen features.", lambda: [bars], "|r|"),
    ]
