"""What the report says of a fitted method: a module named after the method, with `describe(view)`."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from nvclass.data import Arrays, Dataset
from nvclass.engine.model import ONLY_CLASS
from nvclass.engine.training import Trained
from nvclass.methods.contract import Fitted
from nvclass.methods.recipe import Recipe
from nvclass.report.document import Section


@dataclass(frozen=True)
class MethodView:
    recipe: Recipe
    classes: Sequence[str]  # Empty for a response.
    inputs: Sequence[str]  # Of `model`.
    model: Fitted | None  # Fitted on all rows; None when only folds were trained.
    traces: Sequence[Arrays]  # From each fold, or the model's own when there are no folds.


def method_sections(
    recipe: Recipe, data: Dataset, trained: Trained | None, fold_traces: Sequence[Arrays]
) -> list[Section]:
    module, traces, classes = (
        f"{__name__}.{recipe.method}",
        list(filter(None, fold_traces)),
        data.layout.classes,
    )
    if trained and ONLY_CLASS not in (fitted := trained.model.fitted).arrays:
        inputs = trained.model.preparation.names(data.features)
        view = MethodView(recipe, classes, inputs, fitted, traces or [fitted.trace])
    else:
        view = MethodView(recipe, classes, (), None, traces)
    return import_module(module).describe(view) if view.traces and find_spec(module) else []
