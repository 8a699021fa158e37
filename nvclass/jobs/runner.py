"""Running one job: choose the executor, compute, and write what the settings ask for."""

import gc
import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from nvclass.data import Source
from nvclass.errors import InputError, RunError
from nvclass.execution.executor import Executor, Threads
from nvclass.io.model import model_bytes
from nvclass.io.output import csv_chunks, write_atomic
from nvclass.jobs.context import Context
from nvclass.jobs.outcome import UNUSED, Outcome, Preview
from nvclass.keys import show
from nvclass.report.document import Block, Document, Facts, Section
from nvclass.report.text import render_text
from nvclass.settings.resolve import Settings
from nvclass.version import __version__
from nvclass.wording import duration, listed

JSON_FORMAT = 1
MODULES = {"1_1": "predict", "1_2": "classify", "2_1": "classify", "2_2": "classify"}


@dataclass(frozen=True)
class Finished:
    context: Context
    outcome: Outcome
    seconds: float

    @cached_property
    def effective(self) -> dict[str, Any]:
        return _effective(self.context, self.outcome)

    @cached_property
    def notes(self) -> list[str]:
        return _notes(self.context, self.outcome)

    @cached_property
    def summary(self) -> Document:
        """The report without its sections."""
        conclusion = self.outcome.whole_conclusion()
        notes = [note for note in self.notes if note not in conclusion]
        return Document(self.context.run.title or self.outcome.title, conclusion, notes, ())

    @cached_property
    def document(self) -> Document:
        outcome = self.outcome
        sections = [*outcome.all_sections(), *_record(self.context, outcome), *outcome.closing_sections()]
        return replace(self.summary, sections=sections)

    @cached_property
    def json(self) -> dict[str, Any]:
        head = {"format": JSON_FORMAT, "version": __version__, "type": self.context.run.type}
        tail = {"notes": self.notes, "timing": {"seconds": round(self.seconds, 4)}}
        with _no_collection():
            return head | plain({"settings": self.effective} | self.outcome.fields()) | tail

    def json_bytes(self) -> bytes:
        """A top-level field a line."""
        lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in self.json.items())
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


@contextmanager
def _no_collection() -> Iterator[None]:
    """The garbage collector would walk the rows' dictionaries again and again, at twice their cost."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def plain(value: Any) -> Any:
    """Only what JSON can spell. A callable's result is taken to be plain already."""
    if isinstance(value, dict):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, np.ndarray) and value.ndim and (value.dtype.kind != "f" or np.isfinite(value).all()):
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if callable(value):
        return value()
    return show(value) if isinstance(value, Path | range) else value


def run_job(
    settings: Settings, json_file: Path | None = None, frames: Mapping[str, Any] | None = None
) -> Finished:
    started = time.perf_counter()
    with _located(settings):
        context = Context(settings, json_file, frames)
        with _executor(context) as context.executor:
            outcome = _job(settings).run(context)
            finished = Finished(context, outcome, time.perf_counter() - started)
            _write(finished)
    return finished


def check_job(settings: Settings) -> Document:
    with _located(settings):
        context = Context(settings)
        preview = _job(settings).preview(context)
    conclusion = [f"The settings and data are in order. {preview.work}"]
    conclusion.append(f"The run should take {duration(preview.seconds / _parallel(context, preview))}.")
    return Document("nvclass check", conclusion, _notes(context, preview), _record(context, preview))


def _parallel(context: Context, preview: Preview) -> int:
    return max(1, min(context.workers, preview.pieces))


def _job(settings: Settings) -> Any:
    return import_module(f"nvclass.jobs.{MODULES.get(settings.job, settings.job)}")


@contextmanager
def _located(settings: Settings) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise settings.locate(error) from None
    except MemoryError:
        raise RunError("The run needs more memory than there is. Use fewer Workers or rows.") from None


@contextmanager
def _executor(context: Context) -> Iterator[Executor]:
    executor: Executor = Threads(context.workers)
    if context.run.scheduler:
        from nvclass.execution.cluster import Cluster

        executor = Cluster(context.run.scheduler)
    try:
        if not (file := context.settings.file):
            yield executor
            return
        from nvclass.execution.checkpoint import Checkpointed

        # Tables reach the blocks as numbers, but waveforms are read inside them.
        files = context.inputs if context.run.type in ("features", "1_1") else []
        checkpointed = Checkpointed(executor, file.with_name(f"{file.stem}.checkpoint"), files)
        yield checkpointed
        checkpointed.discard()
    finally:
        executor.close()


def _effective(context: Context, result: Outcome | Preview) -> dict[str, Any]:
    effective = context.settings.effective() | dict(result.effective)
    effective["ReportFName"] = context.outputs.get("ReportFName")
    effective |= dict.fromkeys(context.frames, "a data frame")
    effective["Workers"] = context.run.workers or "auto"
    if not context.run.plot_folder:
        del effective["PlotFormat"]
    return {name: value for name, value in effective.items() if value is not UNUSED}


def _notes(context: Context, result: Outcome | Preview) -> list[str]:
    effective = _effective(context, result)
    idle = [name for name in context.settings.entries if name not in effective]
    notes = [f"This run does not use {listed(idle, 30)}."] if idle else []
    return list(dict.fromkeys([*result.notes, *notes]))


def _record(context: Context, result: Outcome | Preview) -> list[Section]:
    """What it takes to repeat the run."""
    settings = context.settings
    reading: list[Block] = []
    for source in result.sources:
        reading += [source.name, Facts(source.decisions)]
    used = [
        (name, show(value)) for name, value in _effective(context, result).items() if value not in (None, ())
    ]
    files: Sequence[Source] = [
        *([Source(str(settings.file), settings.sha256)] if settings.file else []),
        *result.sources,
    ]
    hashes = [(source.name, source.sha256) for source in files if source.sha256]
    return [
        Section("How the data was read", reading),
        Section("Settings", [Facts(used)]),
        Section("Version and inputs", [f"nvclass {__version__}. SHA-256 of each input:", Facts(hashes)]),
    ]


def _write(finished: Finished) -> None:
    """The costliest results first, so that a failure further on cannot lose them."""
    outcome, outputs = finished.outcome, finished.context.outputs
    contents: dict[str, Callable[[Path], Iterable[bytes] | None]] = {
        "ResNetFName": lambda _: [model_bytes(outcome.model)] if outcome.model else None,
        "ResultFile": lambda _: None if outcome.columns is None else csv_chunks(outcome.columns),
        "--json": lambda _: [finished.json_bytes()],
        "ReportFName": lambda path: [_render(finished.document, path).encode(errors="replace")],
    }
    for name, content in contents.items():
        for path in outputs.get(name, ()):
            if (chunks := content(path)) is not None:
                _save(path, chunks)
    for folder in outputs.get("PlotFolder", ()):
        from nvclass.report.plots import plot_files

        for name, picture in plot_files(finished.document, finished.context.run.plot_format):
            finished.context.refuse_overwrite(folder / name)
            _save(folder / name, [picture])


def _render(document: Document, path: Path) -> str:
    if path.suffix.lower() not in (".html", ".htm"):
        return render_text(document)
    from nvclass.report.html import render_html

    return render_html(document)


def _save(path: Path, chunks: Iterable[bytes]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder cannot be made: {error.strerror}.", "Choose another.", path) from None
    write_atomic(path, chunks)
