"""The Python API."""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from nvclass.data import Array
from nvclass.errors import InputError
from nvclass.io import model as model_files
from nvclass.io.options import ReadOptions
from nvclass.jobs.predict import apply_model
from nvclass.jobs.runner import run_job
from nvclass.result import Result, as_array
from nvclass.seismic.columns import CONVENTIONS
from nvclass.settings.parse import parse_mapping
from nvclass.settings.resolve import load_settings
from nvclass.settings.schema import proper_name

_LOCK = threading.Lock()
_running: list[Any] = []


def run(settings: str | os.PathLike[str] | Mapping[str, Any] | None = None, **keys: Any) -> Result:
    """Run a job, and return what `nvclass run --json` shows.

    `settings` is a settings file or a mapping of keys to values; keyword arguments override it.
    PatternFile and TestVector may be data frames.
    Without a file, no report is written unless ReportFName is set. Nothing is printed.
    Raises InputError for bad settings or data, and RunError if the computation fails.
    """
    file = None if settings is None or isinstance(settings, Mapping) else Path(settings)
    sources, frames = [], dict[str, Any]()
    for values in (settings if isinstance(settings, Mapping) else {}, keys):
        given = {name: value for name, value in values.items() if hasattr(value, "columns")}
        frames = {name: frame for name, frame in frames.items() if name.lower() not in map(str.lower, values)}
        frames |= {_table_key(name): frame for name, frame in given.items()}
        sources.append(parse_mapping({**values, **dict.fromkeys(given, "-")}))
    loaded = load_settings(file, *sources)
    with _one_blas_thread():
        return Result(run_job(loaded, frames=frames))


def _table_key(name: str) -> str:
    if (key := proper_name(name)) not in ("PatternFile", "TestVector"):
        raise InputError(f"{key} cannot be a data frame.", "Only PatternFile and TestVector can.")
    return key


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS's threads would compete with the workers. The last of several concurrent runs lifts the limit."""
    import scipy.linalg  # noqa: F401  # SciPy brings a BLAS of its own, which must be there to be limited.

    with _LOCK:
        _running.append(_running[0] if _running else _thread_pools(len(sys.modules)).limit(limits=1))
    try:
        yield
    finally:
        with _LOCK:
            limit = _running.pop()
            if not _running:
                limit.restore_original_limits()


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them is slow, so it is redone only when something was imported since."""
    return ThreadpoolController()


@dataclass(frozen=True)
class Model:
    """A saved classifier, clustering or regression."""

    saved: model_files.SavedModel

    @property
    def kind(self) -> str:
        """One of "classifier", "cluster" and "regression"."""
        return self.saved.kind

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.saved.layout.features]

    @property
    def classes(self) -> list[str]:
        return list(self.saved.layout.classes)

    @property
    def validation(self) -> dict[str, Any] | None:
        """The held-out error that was measured when the model was saved, if it was."""
        return self.saved.header.get("validation")

    def apply(self, vectors: Any) -> dict[str, Array]:
        """The columns that `nvclass predict` prints, for a table's path, a data frame or an array.

        Names match columns where there are names; an array's columns are in the order of `features`.
        """
        from nvclass.io.frames import from_arrays
        from nvclass.io.vectors import load_vectors

        if isinstance(vectors, str | os.PathLike):
            data = load_vectors(vectors, ReadOptions(), self.saved.layout, carried=CONVENTIONS.carried)
        else:
            data = from_arrays(vectors, layout=self.saved.layout)
        columns = apply_model(self.saved, data).columns or {}
        return {name: as_array(column) for name, column in columns.items()}

    def predict(self, vectors: Any) -> Array:
        """Each row's class, cluster or predicted response."""
        return self.apply(vectors)["cluster" if self.kind == "cluster" else "predicted"]

    def predict_proba(self, vectors: Any) -> Array:
        """(rows, classes) for a classifier, in the order of `classes`."""
        if self.kind != "classifier":
            raise TypeError(f"A {self.kind} model gives no class probabilities. Use apply().")
        columns = self.apply(vectors)
        return np.column_stack([columns[f"probability_{name}"] for name in self.classes])


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a file that a run saved with ResNetFName. Loading runs no code."""
    return Model(model_files.load_model(path))
