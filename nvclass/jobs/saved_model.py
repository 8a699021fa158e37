"""A supervised model into its file, and back out onto new rows."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from nvclass.data import Array, Dataset, part_of, prefixed
from nvclass.engine import overlap
from nvclass.engine.model import Model
from nvclass.engine.ranges import assumed_ranges
from nvclass.errors import require
from nvclass.explain.rows import Examples, explain_rows
from nvclass.io.model import SavedModel
from nvclass.keys import show
from nvclass.methods import load_method
from nvclass.seismic.columns import provenance

if TYPE_CHECKING:  # Applying a model need not load what trains one.
    from nvclass.engine.training import Trained


def as_saved(trained: Trained, data: Dataset, explain: bool, **header: Any) -> SavedModel:
    """The training rows go in only with `explain`."""
    recipe, model = trained.recipe, trained.model
    header |= provenance(data) | {
        "method": recipe.method,
        "linear": load_method(recipe.method).is_linear(recipe),
        "settings": {key.name: show(value) for key, value in recipe.used() if value is not None},
        "training_rows": model.rows,
        "training_sha256": data.source.sha256,
        "explain": explain,
    }
    arrays = model.arrays() | prefixed("seen.", overlap.fingerprints(data, trained.rows))
    if explain:
        header["examples"], arrays["examples"] = vars(Examples.of(data, trained.rows)), data.x[trained.rows]
    return SavedModel("classifier" if model.classes else "regression", data.layout, header, arrays)


def restore(saved: SavedModel) -> Model:
    header = saved.header
    model = Model.from_arrays(
        header["method"], len(saved.layout.classes), header["training_rows"], saved.arrays
    )
    if model.ranges is None and header["settings"].get("Scaling") == "Yes":
        return replace(model, ranges=assumed_ranges(model.preparation, len(saved.layout.features)))
    return model


def answer(saved: SavedModel, model: Model, x: Array) -> Any:
    """Scores or Estimates, with their explanations if the header asks for them."""
    output = model.answer(x)
    require(not model.classes or output.probability.shape == (len(x), model.classes))
    if saved.header.get("explain"):
        linear, training = bool(saved.header.get("linear")), saved.arrays.get("examples")
        output.extras.update(explain_rows(model, x, output, linear, training))
    return output


def examples(saved: SavedModel) -> Examples | None:
    return Examples(**saved.header["examples"]) if "examples" in saved.header else None


def shared_rows(saved: SavedModel, data: Dataset) -> Array:
    """Rows that the model was trained on, or that come from a sample that it was trained on."""
    return overlap.shared_rows(part_of(saved.arrays, "seen."), data)
