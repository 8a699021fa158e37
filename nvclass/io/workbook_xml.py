"""What the workbook library does not tell in time, or at all: a sheet's size, and the merged cells of ods."""

import io
import re
import zipfile

from nvclass.errors import InputError
from nvclass.io import limits

# A cell that closes at once has a format but no value.
_XLSX_PLACE = re.compile(rb"""r=(?<=\sr=)["']([A-Za-z]{1,7})([0-9]{1,12})["'][^<>]*+(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)[\s/>][^<]*")
_ODS_REPEAT = re.compile(rb"""-repeated=["']([0-9]{1,18})""")

_ODS_SPAN = re.compile(rb"""number-(rows|columns)-spanned=["']([0-9]{1,9})""")

_PIECE = 2**20

Merged = list[tuple[tuple[int, int], tuple[int, int]]]  # The first and last (row, column) of each range.


def scan_archive(content: bytes, file: str) -> list[Merged]:
    """Check each sheet's size, and return the merged ranges of each if the workbook is ods.

    The library fills the whole rectangle around a sheet's cells, so one far cell could take all memory.
    """
    merged: list[Merged] = []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        limits.check(sum(entry.file_size for entry in entries), limits.WORKBOOK_BYTES, "unpacked bytes", file)
        for entry in entries:
            if entry.filename.lower() == "xl/workbook.bin":
                raise InputError("This is a binary xlsb workbook.", "Save it as xlsx.", file)
            if entry.filename.lower().endswith(".xml"):
                with archive.open(entry) as member:
                    xml = member.read(entry.file_size)
                cells = _ods_cells(xml, merged) if entry.filename == "content.xml" else _xlsx_cells(xml)
                limits.check(cells, limits.WORKBOOK_CELLS, "cells in a sheet", file)
    return merged


def _xlsx_cells(xml: bytes) -> int:
    last_row, letters = 0, {b"A"}
    for start in range(0, len(xml), _PIECE):  # With an overlap, for a tag on the boundary.
        if places := _XLSX_PLACE.findall(xml, start, start + _PIECE + 2**12):
            columns, rows = zip(*places, strict=True)
            letters.update(columns)
            last_row = max(last_row, *map(int, set(rows)))
    widths = (sum(26**i * (letter % 32) for i, letter in enumerate(reversed(name))) for name in letters)
    return last_row * max(widths)


def _ods_cells(xml: bytes, merged: list[Merged]) -> int:
    """Over all sheets, since the library reads them all at once. Adds each sheet's ranges to `merged`."""
    total = height = width = row = column = 0
    for tag in _ODS_TAG.finditer(xml):
        repeat = int(found[1]) if (found := _ODS_REPEAT.search(tag[0])) else 1
        if not tag[1]:
            total, height, width, row = total + height * width, 0, 0, 0
            merged.append([])
        elif tag[1] == b"-row":
            row, column = row + repeat, 0
        else:
            if merged and (span := {side: int(count) for side, count in _ODS_SPAN.findall(tag[0])}):
                last = row + span.get(b"rows", 1) - 2, column + span.get(b"columns", 1) - 1
                merged[-1].append(((row - 1, column), last))
            column += repeat
            if b"value" in tag[0]:
                height, width = row, max(width, column)
    return total + height * width
