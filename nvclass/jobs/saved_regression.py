"""A regression's intervals into its model file, and its predictions for new rows."""

from dataclasses import replace

import numpy as np

from nvclass.data import Dataset, part_of, prefixed
from nvclass.engine.prediction_intervals import Intervals
from nvclass.engine.predictor import Predictor, TrackRecord
from nvclass.engine.regression import Regression
from nvclass.io.model import SavedModel
from nvclass.jobs import saved_model
from nvclass.jobs.outcome import Outcome
from nvclass.report.regression.predictions import PredictionsView, interval_notes, track_record


def as_model(result: Regression) -> SavedModel:
    predictor = result.predictor
    header = {"intervals": vars(predictor.intervals), "validation": vars(predictor.record)}
    saved = saved_model.as_saved(result.trained, result.data, result.study.training.explain, **header)
    return replace(saved, arrays=saved.arrays | {"limits": predictor.limits})


def predictions_for(saved: SavedModel, data: Dataset) -> PredictionsView:
    header, model = saved.header, saved_model.restore(saved)
    intervals, record = Intervals(**header["intervals"]), TrackRecord(**header["validation"])
    predictor = Predictor(model, intervals, saved.arrays["limits"], record)
    found = predictor.predict(data, saved_model.answer(saved, model, data.x))
    shared = np.zeros(len(data.x), bool) if data.response is None else saved_model.shared_rows(saved, data)
    named = replace(data, label_name=saved.layout.label_name)
    return PredictionsView(named, predictor, found, shared, saved_model.examples(saved))


def apply(saved: SavedModel, data: Dataset) -> Outcome:
    view = predictions_for(_upgraded(saved) if saved.format == 1 else saved, data)
    record = view.predictor.record
    return Outcome(
        f"Predictions of {view.data.label_name}",
        lambda: [*view.conclusion(), *track_record(record)],
        view.sections,
        lambda: view.fields() | {"model_validation": vars(record)},
        view.columns(),
        notes=[*view.notes(), *interval_notes(view.predictor.intervals)],
        effective={"Explain": bool(saved.header.get("explain"))},
    )


def _upgraded(saved: SavedModel) -> SavedModel:
    """Format 1 holds a polynomial but no full model, so its own terms give the mean's interval."""
    old, ranges, preparation = (
        saved.header["accuracy"],
        saved.arrays["ranges"],
        part_of(saved.arrays, "prepare_"),
    )
    equation = {
        name: array for name, array in saved.arrays.items() if not name.startswith(("prepare_", "ranges"))
    }
    method = equation | prefixed("full_", equation) | {"most_leverage": saved.header["most_leverage"]}
    terms = equation["terms"]
    used = np.isin(np.arange(ranges.shape[1]), preparation["source"][terms[terms >= 0]])
    arrays = prefixed("prepare.", preparation) | prefixed("method.", method)
    header = {
        "method": "polynomial",
        "training_rows": old["rows"],
        "intervals": vars(Intervals(old["coverage"], old["widening"], True, old["rows"], old["cv_coverage"])),
        "validation": vars(TrackRecord(old["cv_rmse"], old["level_rmse"])),
        "explain": saved.header.get("explain"),
    }
    limits = np.where(used, ranges, np.nan)
    return replace(saved, header=header, arrays=arrays | {"ranges": limits, "limits": limits})
