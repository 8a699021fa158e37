"""All the records of a run: planning the work, and sharing it out."""

import hashlib
import math
import os
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nvclass.data import Array, Source
from nvclass.execution.executor import Executor
from nvclass.io.columns import number_text
from nvclass.io.options import ReadOptions
from nvclass.seismic.archive import open_archive
from nvclass.seismic.catalog import Catalog
from nvclass.seismic.event import SAME_EVENT_SECONDS, iso
from nvclass.seismic.event_records import Request, event_window, measure_events
from nvclass.seismic.features import column_names
from nvclass.seismic.index import read_index
from nvclass.seismic.index_records import measure_entries
from nvclass.seismic.options import FeatureOptions
from nvclass.seismic.record import Record
from nvclass.seismic.station import RecordResult, Setup
from nvclass.wording import counted, listed

FILES_A_BLOCK = 50
SECONDS_A_FILE = 0.002


@dataclass(frozen=True)
class Survey:
    """The rows of an index or the events of a catalogue, ready to be measured."""

    tasks: Sequence[Any]
    measure: Callable[[Setup, list[Any]], list[list[RecordResult]]]  # The records of each task.
    files: list[list[str]]  # That each task reads.
    names: list[str]
    event_ids: list[str]
    labels: list[str]
    carried: dict[str, list[str]]
    source: Source
    notes: list[str]
    inputs: list[str]  # No output may replace these.
    lines: list[int] | None = None  # Of an index.

    @property
    def seconds(self) -> float:
        return 0.5 + SECONDS_A_FILE * sum(map(len, self.files))

    @cached_property
    def blocks(self) -> list[list[int]]:
        """Rows that read the same files stay together."""
        blocks: list[list[int]] = []
        load, previous = FILES_A_BLOCK, None
        for row in sorted(range(len(self.tasks)), key=self.files.__getitem__):
            if not blocks or (load >= FILES_A_BLOCK and (self.lines is None or self.files[row] != previous)):
                blocks.append([])
                load = 0
            blocks[-1].append(row)
            load, previous = load + len(self.files[row]), self.files[row]
        return blocks


def index_survey(path: Path, read: ReadOptions) -> Survey:
    index = read_index(path, read)
    paths = [entry.path for entry in index.entries]
    return Survey(
        tasks=index.entries,
        measure=measure_entries,
        files=[[path] for path in paths],
        names=index.names,
        event_ids=index.event_ids,
        labels=index.labels,
        carried=index.carried,
        source=index.source,
        notes=index.notes,
        inputs=sorted(filter(os.path.isfile, set(paths))),
        lines=index.lines,
    )


def catalog_survey(catalog: Catalog, waveforms: Path, options: FeatureOptions) -> Survey:
    archive, events = open_archive(waveforms), catalog.events
    origins = [*sorted(event.time for event in events if event.is_timed), math.inf]
    requests = [
        Request(event, [])
        if not event.is_timed
        else Request(
            event,
            archive.files(*event_window(event, options)),
            origins[bisect(origins, event.time + SAME_EVENT_SECONDS)],
        )
        for event in events
    ]
    carried = {"origin_time": [iso(event.time) for event in events]}
    for name in ("latitude", "longitude", "depth_km"):
        carried[name] = [number_text(round(getattr(event, name), 9)) for event in events]
    for name in {name: None for event in events for name in event.carried}:
        carried.setdefault(name, [event.carried.get(name, "") for event in events])
    notes = list(catalog.notes)
    if archive.unread:
        reasons = [f"{path} ({reason})" for path, reason in archive.unread.items()]
        notes.append(f"Passed over {counted(len(reasons), 'file')} in Waveforms: {listed(reasons, 3)}.")
    ids = [event.id for event in events]
    return Survey(
        tasks=requests,
        measure=measure_events,
        files=[request.files for request in requests],
        names=ids,
        event_ids=ids,
        labels=[event.label for event in events],
        carried=carried,
        source=catalog.source,
        notes=notes,
        inputs=[*catalog.files, *dict.fromkeys(archive.paths)],
    )


@dataclass(frozen=True)
class RecordBatch:
    survey: Survey
    setup: Setup
    results: list[tuple[int, RecordResult]]  # Each with its row of the survey.

    @cached_property
    def kept(self) -> list[tuple[int, RecordResult]]:
        return [(row, result) for row, result in self.results if result.values is not None]

    @cached_property
    def skipped(self) -> list[tuple[int, RecordResult]]:
        return [(row, result) for row, result in self.results if result.values is None]

    @cached_property
    def values(self) -> dict[str, Array]:
        """Each measured column, for the kept records."""
        names = column_names(self.setup.options)
        matrix = np.array([result.values for _, result in self.kept]).reshape(-1, len(names))
        return dict(zip(names, matrix.T, strict=True))

    def of_kept(self, cells: Sequence[str]) -> list[str]:
        """A column of the survey, for the kept records."""
        return [cells[row] for row, _ in self.kept]

    @cached_property
    def unmeasured(self) -> list[int]:
        """The rows that gave no record."""
        return sorted(set(range(len(self.survey.tasks))) - {row for row, _ in self.kept})

    @cached_property
    def sources(self) -> list[Source]:
        results = [result for _, result in self.kept]
        files, rates = {path for result in results for path in result.files}, {r.rate for r in results}
        decisions = (
            ("Sampling rates", f"{listed([f'{rate:g}' for rate in sorted(rates)])} Hz"),
            ("Hash", "of the samples that were read for each record, in the order of the table"),
        )
        digest = hashlib.sha256("".join(result.sha256 for result in results).encode()).hexdigest()
        waveforms = [Source(counted(len(files), "waveform file"), digest, decisions)] if results else []
        return [self.survey.source, *filter(None, [self.setup.inventory.source]), *waveforms]

    def name(self, row: int, result: RecordResult) -> str:
        if self.survey.lines is not None:
            return self.survey.names[row]
        return " ".join([self.survey.names[row], *([result.station] if result.station else result.files)])

    def record(self, row: int, result: RecordResult) -> Record | None:
        """Read again, since no samples are kept. None if the file has changed."""
        (again,) = self.survey.measure(replace(self.setup, keep_samples=True), [self.survey.tasks[row]])
        return next((other.record for other in again if other.channels == result.channels), None)


def measure_all(survey: Survey, setup: Setup, executor: Executor) -> RecordBatch:
    blocks = [[survey.tasks[row] for row in block] for block in survey.blocks]
    done = executor.map(survey.measure, setup, blocks, "Measuring records")
    by_row = {
        row: results
        for block, finished in zip(survey.blocks, done, strict=True)
        for row, results in zip(block, finished, strict=True)
    }
    return RecordBatch(survey, setup, [(row, result) for row in sorted(by_row) for result in by_row[row]])
