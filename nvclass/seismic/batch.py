"""Reading and measuring the records of an index, one file in memory at a time."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from nvclass.data import Array
from nvclass.execution.executor import Executor
from nvclass.progress import pulse
from nvclass.seismic.features import column_names, measure
from nvclass.seismic.index import Entry, Index
from nvclass.seismic.options import FeatureOptions
from nvclass.seismic.record import Record, UnusableError
from nvclass.seismic.waveforms import WaveformFile, open_waveforms

RECORDS_A_BLOCK = 50


@dataclass(frozen=True)
class Result:
    """A skipped record has no values, and its one remark is the reason."""

    values: Array | None
    remarks: tuple[str, ...]
    sha256: str = ""
    station: str = ""
    rate: float = math.nan


@dataclass(frozen=True)
class Batch:
    index: Index
    options: FeatureOptions
    missing_codes: tuple[str, ...]
    results: list[Result]  # For each row of the index.

    @cached_property
    def kept(self) -> list[int]:
        return [row for row, result in enumerate(self.results) if result.values is not None]

    @cached_property
    def skipped(self) -> list[int]:
        return [row for row, result in enumerate(self.results) if result.values is None]

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.options)

    @cached_property
    def values(self) -> Array:
        """(kept records, names)."""
        return np.array([self.results[row].values for row in self.kept])

    @cached_property
    def classes(self) -> list[str]:
        """Of the kept records; empty where unknown."""
        return [self.index.text["class"][row] if "class" in self.index.text else "" for row in self.kept]

    def record(self, row: int) -> Record:
        """Read again, since no samples are kept."""
        entry = self.index.entries[row]
        return open_waveforms(entry.path, self.missing_codes).reading(entry).record


def measure_all(
    index: Index, options: FeatureOptions, missing_codes: tuple[str, ...], executor: Executor
) -> Batch:
    entries = index.entries
    order = sorted(range(len(entries)), key=lambda row: entries[row].path)
    blocks: list[list[Entry]] = [[]]
    for _, rows in groupby(order, lambda row: entries[row].path):  # A file stays in one block.
        if len(blocks[-1]) >= RECORDS_A_BLOCK:
            blocks.append([])
        blocks[-1] += [entries[row] for row in rows]
    done = executor.map(measure_block, (options, missing_codes), blocks, "Measuring records")
    results = dict(zip(order, (result for block in done for result in block), strict=True))
    return Batch(index, options, missing_codes, [results[row] for row in range(len(entries))])


def measure_block(shared: tuple[FeatureOptions, tuple[str, ...]], entries: list[Entry]) -> list[Result]:
    options, missing_codes = shared
    results: list[Result] = []
    for path, group in groupby(entries, lambda entry: entry.path):
        same_file = list(group)
        try:
            file = open_waveforms(path, missing_codes)
        except UnusableError as reason:
            results += [Result(None, (str(reason),))] * len(same_file)
        else:
            results += [_measure_entry(file, entry, options) for entry in same_file]
        pulse(len(results) / len(entries))
    return results


def _measure_entry(file: WaveformFile, entry: Entry, options: FeatureOptions) -> Result:
    try:
        reading = file.reading(entry)
        measured = measure(reading.record, options)
    except UnusableError as reason:
        return Result(None, (str(reason),), file.sha256)
    remarks = reading.remarks + measured.remarks
    return Result(measured.values, remarks, file.sha256, reading.station, reading.record.rate)
