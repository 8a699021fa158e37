"""A clustering as a model file holds it, and its answers for new rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from nvclass.clustering.agreement import Agreement, Match
from nvclass.clustering.models import MODEL_TYPES, ClusterModel
from nvclass.data import Array, Dataset
from nvclass.engine.ranges import FEW_ROWS, assumed_ranges, column_ranges, reasons, unusable
from nvclass.io.model import SavedModel
from nvclass.jobs.outcome import Outcome
from nvclass.report.cluster import membership
from nvclass.wording import counted


def as_saved(model: ClusterModel, data: Dataset, match: Match) -> SavedModel:
    header = {"method": model.method, "match": match, "training_rows": len(data.x)}
    return SavedModel("cluster", data.layout, header, model.arrays() | {"ranges": column_ranges(data.x)})


def apply(saved: SavedModel, data: Dataset) -> Outcome:
    model, match = MODEL_TYPES[saved.header["method"]].from_arrays(saved.arrays), saved.header["match"]
    if len(match) not in (0, model.clusters) or not {*match} <= {None, *saved.layout.classes}:
        raise ValueError("The classes do not match the clusters.")
    why = reasons(_unusable(saved, model, data.x), data.features)
    if (refused := why.codes >= 0).any():
        # Zeros are values that every method takes, and their answer is then withheld.
        assignment = model.assign(replace(data, x=np.where(refused[:, None], 0, data.x))).without(refused)
    else:
        assignment = model.assign(data)
    agreement = Agreement.between(assignment.labels, model.clusters, data.labels)
    columns = membership.columns(data, assignment, match, why)
    scores: dict[str, Any] = {"test_ari": agreement.ari} if agreement else {}
    if agreement and match:
        errors = agreement.rows - agreement.correct(match)
        scores |= {"errors": errors, "error_rate": errors / agreement.rows}
    return Outcome(
        title=f"Clusters of {counted(len(data.x), 'new row')}",
        conclusion=membership.assigned_summary(assignment, model.clusters, agreement, match),
        sections=lambda: [
            membership.rows_section("New rows", data, assignment, match),
            *membership.agreement_sections(agreement, match, new=True),
        ],
        fields=lambda: membership.fields(data, columns) | scores,
        columns=columns,
        notes=membership.unassigned_notes(data, why),
    )


def _unusable(saved: SavedModel, model: ClusterModel, x: Array) -> Array:
    used, numeric, logged = np.zeros((3, x.shape[1]), bool)
    used[model.columns] = True
    assumed = np.full((2, x.shape[1]), np.nan)
    if inputs := model.inputs:
        columns, preparation = inputs.columns, inputs.preparation
        _, numeric[columns], logged[columns] = preparation.roles(len(columns))
        assumed[:, columns] = assumed_ranges(preparation, len(columns))
    ranges, rows = saved.arrays.get("ranges", assumed), saved.header.get("training_rows", FEW_ROWS)
    return unusable(x, ranges, rows, used, numeric, logged)
