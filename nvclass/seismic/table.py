"""The table of features, with a row for each record that was measured."""

import math
from typing import Any

import numpy as np

from nvclass.seismic import measured_with
from nvclass.seismic.batch import RecordBatch
from nvclass.seismic.columns import CORRECTED, MEASURED_WITH, RECORD_COLUMNS, is_default_feature
from nvclass.seismic.event import iso


def feature_table(batch: RecordBatch) -> dict[str, Any]:
    """Each column is an array of numbers or a list of text."""
    survey, results = batch.survey, [result for _, result in batch.kept]
    columns: dict[str, Any] = {
        "event_id": batch.of_kept(survey.event_ids),
        "station": [result.station for result in results],
        "distance_km": np.round([result.timing.distance_km for result in results], 3),
        **_files_and_picks(batch),
        "p_pick": [result.timing.p_source for result in results],
        "s_pick": [result.timing.s_source for result in results],
        "channel": [" ".join(result.channels) if result.channels[0].strip(".") else "" for result in results],
        "components": [str(len(result.channels)) for result in results],
        "response": [CORRECTED if result.corrected else "not corrected" for result in results],
    }
    if survey.lines:  # A catalogue's tables all have one header, so that they can be joined.
        columns = {name: cells for name, cells in columns.items() if not _is_empty(cells)}
    for name, cells in survey.carried.items():
        taken = name in (
            *RECORD_COLUMNS,
            *batch.values,
            "event_id",
            "class",
            "row",
            "remarks",
        ) or is_default_feature(name)
        columns[f"given_{name}" if taken else name] = batch.of_kept(cells)
    columns |= {name: _rounded(values) for name, values in batch.values.items()}
    if batch.setup.inventory.path:
        columns["inventory"] = [batch.setup.inventory.path] * len(results)
    columns[MEASURED_WITH] = [measured_with.written(batch.setup.options)] * len(results)
    return columns | {"class": batch.of_kept(survey.labels)}


def _files_and_picks(batch: RecordBatch) -> dict[str, Any]:
    results = [result for _, result in batch.kept]
    picks = {"p": [result.timing.p for result in results], "s": [result.timing.s for result in results]}
    if batch.survey.lines is None:
        times = {f"{phase}_time": list(map(iso, found)) for phase, found in picks.items()}
        return {"file": [" ".join(result.files) for result in results], **times}
    starts = [result.start for result in results]
    seconds = {f"{phase}_s": np.subtract(found, starts).round(4) for phase, found in picks.items()}
    return {"file": batch.of_kept(batch.survey.names), **seconds}


def _is_empty(cells: Any) -> bool:
    return all(map(math.isnan, cells)) if isinstance(cells, np.ndarray) else not any(cells)


def _rounded(values: Any) -> Any:
    """Further digits are rounding error, which would differ between machines."""
    return np.array([float(f"{value:.7g}") for value in values.tolist()])
