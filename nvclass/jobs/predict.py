"""TYPE=1_1: apply a saved model of any kind to new vectors."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from nvclass.data import Dataset
from nvclass.engine.options import ApplyOptions
from nvclass.errors import InputError, raise_all
from nvclass.io.model import SavedModel, damaged, load_model
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import UNUSED, Outcome, Preview
from nvclass.wording import counted

MODULES = {"classifier": "saved_classifier", "cluster": "cluster", "regression": "saved_regression"}


def apply_model(saved: SavedModel, data: Dataset) -> Outcome:
    try:
        with np.errstate(all="ignore"):
            return import_module(f"nvclass.jobs.{MODULES[saved.kind]}").apply(saved, data)
    except InputError:
        raise
    except (KeyError, ValueError, IndexError, TypeError, AttributeError, ArithmeticError) as error:
        # The archive was whole, but its arrays do not fit together.
        raise damaged(saved.source.name) from error


def _load(context: Context) -> tuple[SavedModel, Dataset]:
    assert context.run.model_in
    saved = load_model(context.run.model_in)
    raise_all(context.miscounts(f"the model {context.run.model_in}", len(saved.layout.features)))
    data = context.test_vectors(saved.layout)
    assert data
    if (least := context.options(ApplyOptions).min_confidence) is not None:
        saved = replace(saved, header=saved.header | {"min_confidence": least})
    return saved, data


def run(context: Context) -> Outcome:
    saved, data = _load(context)
    outcome = apply_model(saved, data)
    effective = {} if saved.kind == "classifier" else {"MinConfidence": UNUSED}
    return replace(
        outcome,
        sources=list(dict.fromkeys([saved.source, data.source, *outcome.sources])),
        notes=[*outcome.notes, *data.notes],
        effective=effective | dict(outcome.effective),
    )


def preview(context: Context) -> Preview:
    saved, data = _load(context)
    work = f"The run applies a saved {saved.kind} model to {counted(len(data.x), 'vector')}."
    return Preview(work, data.x.size * 2e-7, [saved.source, data.source], data.notes, pieces=1)
