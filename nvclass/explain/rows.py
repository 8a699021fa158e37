"""Explain=Yes: the reasons for each answer and the rows most like it, as extras of a model's output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nvclass.data import Array, Arrays, Dataset
from nvclass.engine.model import Model, input_centres
from nvclass.explain.nearest import nearest
from nvclass.explain.reasons import effects
from nvclass.methods import load_method
from nvclass.methods.recipe import Recipe

if TYPE_CHECKING:  # Applying a model need not load what trains one.
    from nvclass.engine.split import Split


@dataclass(frozen=True)
class Examples:
    """What names the rows that the extra `nearest` counts."""

    rows: Sequence[int]
    ids: Sequence[str] | None
    true: Sequence[str | float | None]

    @classmethod
    def of(cls, data: Dataset, rows: Array | None = None) -> Examples:
        places = range(len(data.x)) if rows is None else rows.tolist()
        true = data.labels.text() if data.labels else np.asarray(data.response).tolist()
        ids = data.ids and [data.ids[place] for place in places]
        return cls(data.row_numbers[places].tolist(), ids, [true[place] for place in places])


def explain_rows(model: Model, x: Array, output: Any, linear: bool, training: Array | None) -> Arrays:
    """`x` and `training` are as the table holds them."""
    inputs = model.preparation.apply(x)
    with np.errstate(all="ignore"):
        found = effects(model, inputs, output, x.shape[1], linear)
        return found if training is None else found | nearest(model.preparation.apply(training), inputs)


def explain_fold(model: Model, split: Split, recipe: Recipe, output: Any) -> Arrays:
    """An Explainer: each held-out row is explained by the model that did not see it."""
    model, train = (
        replace(model, centres=input_centres(split.prepared(recipe)[2])),
        np.flatnonzero(split.train),
    )
    linear = load_method(recipe.method).is_linear(recipe)
    found = explain_rows(model, split.x[split.test], output, linear, split.x[train])
    return found | {"nearest": train[found["nearest"]]}
