"""Sheets of xlsx, xls and ods workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from nvclass.data import Layout
from nvclass.errors import InputError, SettingError
from nvclass.io import grid, limits
from nvclass.io.cells import is_number
from nvclass.io.columns import Table
from nvclass.io.options import ReadOptions
from nvclass.io.rows import Row
from nvclass.io.text import InputFile
from nvclass.io.workbook_xml import Merged, scan_archive
from nvclass.wording import named, quoted

Sheet = list[tuple[int, list[Any]]]  # Rows, with their numbers.


class _Book:
    def __init__(self, file: InputFile) -> None:
        limits.check(file.size, limits.WHOLE_FILE_BYTES, "bytes", file.name)
        content = file.head(file.size)
        self.file = file.name
        # The library gives no merged ranges for ods.
        self.ods_merged = scan_archive(content, file.name) if content.startswith(b"PK") else []
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.visible = [
            about.name
            for about in self.book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]

    def choose(self, wanted: str | None) -> tuple[str, Sheet]:
        names = self.book.sheet_names
        if wanted is not None:
            by_number = {str(i): name for i, name in enumerate(names, 1)}
            name = (by_number | {name.lower(): name for name in names}).get(wanted.lower())
            if name is None:
                cause = f"{self.file} has no sheet {quoted(wanted)}."
                raise SettingError("Sheet", cause, f"It has {named(names)}.")
            return name, self.rows(name)
        found = []
        for name in self.visible:
            sheet = self.rows(name)
            head = [cells for _, cells in sheet[:200] if _filled(cells)]
            # A cover sheet has numbers in few of its rows, if any.
            if sum(any(is_number(str(cell)) for cell in cells) for cells in head) > max(3, len(head) / 2):
                return name, sheet
            found.append((name, sheet))
        return max(found, key=lambda one: sum(_filled(cells) for _, cells in one[1]), default=("", []))

    def rows(self, name: str) -> Sheet:
        sheet = self.book.get_sheet_by_name(name, load_merged_cells=not self.ods_merged)
        limits.check(sheet.height * sheet.width, limits.WORKBOOK_CELLS, "cells in a sheet", self.file)
        rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
        merged = (
            self.ods_merged[self.book.sheet_names.index(name)]
            if self.ods_merged
            else sheet.merged_cell_ranges
        )
        _fill_merged(rows, [((r - top, c - left), (r2 - top, c2 - left)) for (r, c), (r2, c2) in merged])
        return list(enumerate(rows, top + 1))


def sheet_names(file: InputFile) -> list[str]:
    with _damage_reported(file.name):
        return _Book(file).visible


def read_workbook(file: InputFile, read: ReadOptions, layout: Layout | None) -> Table:
    with _damage_reported(file.name):
        book = _Book(file)
        name, sheet = book.choose(read.sheet)
    sheet = [(line, cells) for line, cells in sheet if line > (read.skip_lines or 0)]
    # Only numbers that were stored as text have a decimal mark to find.
    typed = grid.sample_of(Row(n, [c if isinstance(c, str) else "" for c in cells]) for n, cells in sheet)
    style, decimal = grid.number_style(file.name, typed, read, layout, "")
    rows = [Row(line, [_text(cell, style.decimal) for cell in cells]) for line, cells in sheet]
    rows = [row._replace(hashed=True) if row.cells[0].startswith("# ") else row for row in rows]
    top = grid.locate(file.name, grid.sample_of(rows), read, layout)
    # A column may be filled only further down, and a sheet has no ragged rows.
    top = replace(top, width=len(rows[0].cells))
    block = grid.block_of(file.name, [row for row in rows if row.line >= top.first_line], top, last=True)
    table = grid.table_of(file.name, top, lambda _: [block])
    table.style, table.decimal = style, decimal
    others = [other for other in book.book.sheet_names if other != name]
    which = quoted(name) + (f", not {named(others)}" if others else "")
    table.decisions = {"Format": "workbook", "Sheet": which, **top.decisions}
    return table


@contextmanager
def _damage_reported(file: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except BaseException as error:
        # A panic in the library's Rust code is no Exception, and its class cannot be imported.
        known = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)
        if not isinstance(error, (*known, OverflowError)) and type(error).__name__ != "PanicException":
            raise
        cause = "This is no xlsx, xls or ods workbook, or it is damaged or has a password."
        raise InputError(cause, "Unpack it if it is an archive, or save the table again.", file) from None


def _filled(cells: list[Any]) -> int:
    return len(cells) - cells.count("")


def _fill_merged(rows: list[list[Any]], merged: Merged) -> None:
    """A merged cell's value fills its range. Alone in its row it is a title or remark, and stays one cell."""
    for (top, left), (bottom, right) in sorted(merged):
        if 0 <= top < len(rows) and 0 <= left < len(rows[top]):
            value, alone = rows[top][left], _filled(rows[top]) == 1
            for cells in rows[top : bottom + 1]:
                if _filled(cells) and not alone:
                    cells[left : right + 1] = [value] * len(cells[left : right + 1])


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
