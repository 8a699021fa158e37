"""Which files of an archive may hold a stretch of time."""

import glob
import os
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from nvclass.seismic.channels import is_seismic
from nvclass.seismic.files import named_by
from nvclass.seismic.miniseed import SMALL_BYTES, first_and_last
from nvclass.seismic.record import UnusableError
from nvclass.seismic.waveforms import format_of, read_headers, readable

DAY = 86400
CUT_SECONDS = 1200  # A small file that is no longer than this was cut for an event.
SPILL_SECONDS = 600  # A day file's last record runs past midnight, and may be filed under either day.


@dataclass(frozen=True)
class Span:
    path: str
    start: float
    end: float
    rough: bool = False  # Its records' headers would tell better.


def _days(start: float, end: float) -> range:
    return range(int(start // DAY), int(end // DAY) + 1)


class Archive:
    """Files of any name and layout. Their first and last headers place them in time."""

    def __init__(self, path: Path) -> None:
        self.unread: dict[str, str] = {}  # The reason for each file.
        self.paths: list[str] = []
        self._by_day: dict[int, list[Span]] = defaultdict(list)
        self._exact: dict[str, list[Span]] = {}
        for name in named_by(path):
            try:
                spans = self._spans(name)
            except UnusableError as reason:
                self.unread[name] = str(reason)
                continue
            self.paths.append(name)
            for span in spans:
                for day in _days(span.start, min(span.end, span.start + 36_500 * DAY)):
                    self._by_day[day].append(span)

    def files(self, start: float, end: float) -> list[str]:
        spans = [span for day in _days(start, end) for span in self._by_day.get(day, ())]
        spans = [exact for span in spans for exact in (self._scan(span.path) if span.rough else [span])]
        return sorted({span.path for span in spans if span.start < end and start < span.end})

    def _spans(self, path: str) -> list[Span]:
        kind = format_of(path)
        if kind is None:
            raise UnusableError("it is not miniSEED or SAC")
        with readable(), open(path, "rb", buffering=0) as file:
            ends = first_and_last(file) if kind == "miniSEED" else None
        if not ends or not 0 <= ends[1].start - ends[0].start <= 2 * DAY:
            return self._scan(path, kind)
        first, last = ends
        if (
            first.id == last.id
            and last.end - first.start < CUT_SECONDS
            and os.path.getsize(path) <= SMALL_BYTES
        ):
            return [Span(path, first.start, last.end)]
        # Data that arrived late is added at the end of a day file, so its last record need not be the latest.
        start, end = first.start // DAY * DAY, max(last.end, (last.start // DAY + 1) * DAY)
        day_file = first.id == last.id and last.start - first.start > DAY / 4
        return [Span(path, start, end, rough=not day_file)]

    def _scan(self, path: str, kind: str = "miniSEED") -> list[Span]:
        if path not in self._exact:
            try:
                self._exact[path] = [Span(path, trace.start, trace.end) for trace in read_headers(path, kind)]
            except UnusableError as reason:
                self._exact[path], self.unread[path] = [], str(reason)
        return self._exact[path]


class SdsArchive:
    """The SeisComP Data Structure, YEAR/NET/STA/CHAN.D/NET.STA.LOC.CHAN.D.YEAR.DAY. No file is opened."""

    def __init__(self, root: Path) -> None:
        self.unread: dict[str, str] = {}
        self.paths: list[str] = []
        self._root = glob.escape(str(root))
        self._years: set[int] = set()
        self._by_day: dict[str, list[str]] = defaultdict(list)

    def files(self, start: float, end: float) -> list[str]:
        days = [date(1970, 1, 1) + timedelta(n) for n in _days(start - SPILL_SECONDS, end + SPILL_SECONDS)]
        for year in {day.year for day in days} - self._years:
            self._years.add(year)
            for folder in glob.glob(os.path.join(self._root, str(year), "*", "*", "*.D", "")):
                if is_seismic(Path(folder).stem):
                    self._list(folder)
        found = sorted(path for day in days for path in self._by_day.get(f"{day:%Y.%j}", ()))
        self.paths += found
        return found

    def _list(self, folder: str) -> None:
        try:
            with readable():
                for name in os.listdir(folder):
                    self._by_day[name[-len("YYYY.DDD") :]].append(folder + name)
        except UnusableError as reason:
            self.unread[folder] = str(reason)


def open_archive(path: Path) -> Archive | SdsArchive:
    year = "[0-9]" * 4
    pattern = os.path.join(glob.escape(str(path)), year, "*", "*", "*.D", f"*.D.{year}.[0-9][0-9][0-9]")
    return SdsArchive(path) if next(glob.iglob(pattern), None) else Archive(path)
