"""TYPE=1_1: apply a saved model of any kind to new rows, or to a catalogue's events."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module

import numpy as np

from nvclass.data import Dataset
from nvclass.engine.options import ApplyOptions
from nvclass.errors import InputError, raise_all
from nvclass.io.model import SavedModel, damaged, load_model
from nvclass.io.options import ReadOptions
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import UNUSED, Outcome, Preview
from nvclass.seismic.columns import check_measured_alike
from nvclass.seismic.options import ArchiveOptions
from nvclass.wording import counted

MODULES = {"classifier": "saved_classifier", "cluster": "cluster", "regression": "saved_regression"}
UNUSED_KEYS = {"classifier": [], "cluster": ["MinConfidence", "Explain"], "regression": ["MinConfidence"]}


@contextmanager
def _trusting(saved: SavedModel) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (KeyError, ValueError, IndexError, TypeError, AttributeError, ArithmeticError) as error:
        # The archive was whole, but its arrays do not fit together.
        raise damaged(saved.source.name) from error


def apply_model(saved: SavedModel, data: Dataset) -> Outcome:
    with _trusting(saved):
        return import_module(f"nvclass.jobs.{MODULES[saved.kind]}").apply(saved, data)


def _model(context: Context) -> SavedModel:
    assert context.run.model_in
    saved, options = load_model(context.run.model_in), context.options(ApplyOptions)
    raise_all(context.miscounts(f"the model {context.run.model_in}", len(saved.layout.features)))
    given = {"min_confidence": options.min_confidence, "explain": options.explain}
    return replace(saved, header=saved.header | {name: v for name, v in given.items() if v is not None})


def _rows(context: Context, saved: SavedModel) -> Dataset:
    try:
        data = context.test_vectors(saved.layout)
    except InputError as error:
        if "waveforms" in saved.header:
            error.remedy += " If it is a catalogue, name its waveforms with Waveforms=."
        raise
    assert data
    with _trusting(saved):
        return replace(data, notes=(*data.notes, *check_measured_alike(saved.header, data)))


def run(context: Context) -> Outcome:
    saved = _model(context)
    if context.options(ArchiveOptions).waveforms:
        from nvclass.jobs import predict_events

        batch = predict_events.measure(context, saved)
        with _trusting(saved):
            outcome = predict_events.classify(batch, saved, context.options(ReadOptions))
        return replace(outcome, sources=[saved.source, *outcome.sources])
    data = _rows(context, saved)
    outcome = apply_model(saved, data)
    unused = ["Waveforms", "Inventory", *UNUSED_KEYS[saved.kind]]
    return replace(
        outcome,
        sources=list(dict.fromkeys([saved.source, data.source, *outcome.sources])),
        notes=[*outcome.notes, *data.notes],
        effective=dict.fromkeys(unused, UNUSED) | dict(outcome.effective),
    )


def preview(context: Context) -> Preview:
    saved = _model(context)
    if context.options(ArchiveOptions).waveforms:
        from nvclass.jobs import predict_events

        found = predict_events.preview(context, saved)
        return replace(found, sources=[saved.source, *found.sources])
    data = _rows(context, saved)
    work = f"The run applies a saved {saved.kind} model to {counted(len(data.x), 'row')}."
    return Preview(work, data.x.size * 2e-7, [saved.source, data.source], data.notes, pieces=1)
