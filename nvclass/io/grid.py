"""Rows of text become a table: the steps that delimited files and workbooks share."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import takewhile

import numpy as np

from nvclass.data import Layout
from nvclass.errors import InputError
from nvclass.io import limits
from nvclass.io.cells import COMMA, POINT, NumberStyle, is_number, is_word, tidied, tidy
from nvclass.io.columns import Block, Table, numbered
from nvclass.io.header import column_names, find_top
from nvclass.io.options import DECIMALS, ReadOptions, missing_codes
from nvclass.io.rows import EMPTY, Row, Top, filled_width, is_remark, likely_rows, ragged
from nvclass.wording import named, quoted

FOOTER_ROWS = 20
CLEAR_ENOUGH = 500  # Cells that show the decimal mark.
_HASHED_ROWS = (
    "A line that starts with # is read as a row where it fits the table. Delete it to leave it out."
)
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|mean|average|median|sd|итого|всего|среднее):?")


def sample_of(rows: Iterable[Row]) -> list[Row]:
    """Enough of the first rows to judge the table by."""
    sample, count, cells = [], 0, 0
    for row in rows:
        if len(row.cells) > 1 or not row.is_empty:
            sample.append(Row(row.line, tidied(row.cells), row.hashed))
        if not (row.is_empty or is_remark(row)):
            count, cells = count + 1, cells + len(row.cells)
        if cells > (2_000 if count >= 150 else 100_000) and count >= 8:
            break
    return sample


def locate(file: str, sample: list[Row], read: ReadOptions, layout: Layout | None) -> Top:
    if not any(likely_rows(sample)):
        raise InputError("The file holds no table.", "Check that it is the right file.", file)
    limits.check(max(len(row.cells) for row in sample), limits.COLUMNS, "columns", file)
    return find_top(file, sample, read, layout)


def table_of(file: str, top: Top, blocks: Callable[[Collection[int]], Iterable[Block]]) -> Table:
    table = Table(file, numbered(top.width), blocks, named=top.header is not None, notes=top.notes)
    table.skipped = top.skipped
    table.as_text = set(range(top.width)).difference(top.numeric)
    if top.header is not None:
        table.names, table.unnamed, repeated = column_names(top.header, top.width)
        if repeated:
            top.notes.append(f"The header repeats {named(repeated)}; later ones get their column number.")
    return table


def block_of(file: str, rows: list[Row], top: Top, last: bool) -> Block:
    """Turn lines into columns, and give the reason for each that is no row. Only the last can be a footer."""
    while last and rows and len(rows[-1].cells) == 1 and rows[-1].is_empty:  # Below the table.
        rows.pop()
    endings = ("", top.header[-1] if top.header else "")  # Those of an empty row, and of a repeated header.
    doubtful = (row for row in rows if row.hashed or row.cells[-1].strip() in endings)
    if reasons := {row.line: reason for row in doubtful if (reason := _why_skipped(row, top))}:
        top.skipped |= reasons
        rows = [row for row in rows if row.line not in reasons]
    if any(row.hashed for row in rows) and _HASHED_ROWS not in top.notes:  # A large file may be read twice.
        top.notes.append(_HASHED_ROWS)
    if last:
        _drop_footer(rows, top)
    width = top.width
    for row in rows:
        if len(row.cells) != width:
            if row.is_empty:
                row.cells.extend([""] * width)
            elif len(row.cells) < width or filled_width(row.cells) > width:
                raise ragged(file, row, width)
            del row.cells[width:]
    columns = dict(enumerate(zip(*(row.cells for row in rows), strict=True)))
    return Block(np.array([row.line for row in rows], np.int64), columns)


def _why_skipped(row: Row, top: Top) -> str | None:
    if row.is_empty:  # A new row still gets its line in the output.
        return None if top.new_rows and (len(row.cells) > 1 or top.width == 1) else EMPTY
    if top.is_comment(row):
        return "a comment"
    header = top.header or []
    if tidied(row.cells[: len(header)]) == header and any(map(is_word, header)):
        return "the header again"  # As in files joined end to end.
    return None


def _drop_footer(rows: list[Row], top: Top) -> None:
    filled = [row for row in rows if row.cells[-1].strip() or not row.is_empty]
    end = len(filled)
    while end > max(1, len(filled) - FOOTER_ROWS) and _is_footer(filled[end - 1], filled[: end - 1], top):
        end -= 1
    while end < len(filled) and rows[-1].line > filled[end - 1].line:
        row = rows.pop()
        top.skipped[row.line] = EMPTY if row.is_empty else f"a footer, {quoted(' '.join(row.cells).strip())}"


def _is_footer(row: Row, above: Sequence[Row], top: Top) -> bool:
    first, *others = map(tidy, row.cells)
    if top.width == 1 or not is_word(first):
        return top.width > 1 and not others and not any(map(str.isalnum, first))  # A rule, such as -----.
    if _SUMMARY.fullmatch(first):
        return all(other.cells[0].strip() != first for other in above) and not _is_sample(row, above, top)
    if len(row.cells) == top.width:  # A spreadsheet pads a remark. A new row may be a name and empty cells.
        remark = ":" in first if top.new_rows else " " in first
        return not any(others) and (remark or 0 in top.numeric)
    apart = row.line > above[-1].line + 1
    return not any(others) or (bool(top.numeric) and (apart or not any(map(is_number, others))))


def _is_sample(row: Row, above: Sequence[Row], top: Top) -> bool:
    """Whether a row called SD or Total is data all the same: it fits the table, and has a label."""
    cells = tidied(row.cells)
    if not top.fits(cells):
        return False
    if any(map(is_word, cells[1:])):
        return True
    last = top.width - 1
    labelled = cells[last] and sum(other.cells[last : last + 1] == [row.cells[last]] for other in above) > 1
    # A standard deviation seldom comes without a mean.
    return bool(labelled or cells[0].lower() == "sd") and not _SUMMARY.fullmatch(above[-1].cells[0].strip())


def number_style(
    file: str, rows: Sequence[Row], read: ReadOptions, layout: Layout | None, separator: str
) -> tuple[NumberStyle, str | None]:
    """How numbers are written, and the decimal mark if anything shows it. 1,234 alone shows nothing."""
    codes = missing_codes(read, layout)
    if read.decimal != "auto":
        return NumberStyle(DECIMALS[read.decimal], True, codes), DECIMALS[read.decimal]
    clear: dict[str, list[str]] = {".": [], ",": []}
    unclear: dict[str, tuple[int, int, str]] = {}
    for row in takewhile(lambda _: len(clear["."]) + len(clear[","]) < CLEAR_ENOUGH, rows):
        for j, cell in enumerate(row.cells):
            if ("." in cell or "," in cell) and cell not in codes:
                number = cell.lstrip("<>=≤≥")
                point, comma = POINT.match(number), COMMA.match(number)
                if point and comma:
                    unclear.setdefault("." if "." in cell else ",", (row.line, j, cell))
                elif point or comma:
                    clear["." if point else ","].append(cell)
    if clear["."] or clear[","]:
        mark = max(clear, key=lambda mark: len(clear[mark]))
        both_marks = any("." in cell and "," in cell for cell in clear[mark])
        # A single 1.2.3 or 1.234.567 among whole numbers is no proof of a decimal comma.
        if mark == "." or any("," in cell for cell in clear[mark]):
            return NumberStyle(mark, both_marks or (mark, separator) == (".", ","), codes), mark
    trained = layout.origin.decimal if layout else None
    if list(unclear) == [","] and trained == ",":
        return NumberStyle(",", False, codes), ","
    if "," in unclear or ("." in unclear and _may_be_thousands(rows, unclear["."][1], separator, trained)):
        line, _, cell = unclear.get(",") or unclear["."]
        cause = f"{quoted(cell)} could have a decimal mark or a thousands separator, and no cell tells which."
        raise InputError(cause, "Set Decimal=comma or Decimal=point.", file, line)
    return NumberStyle(".", False, codes), "." if unclear else None


def _may_be_thousands(rows: Sequence[Row], column: int, separator: str, trained: str | None) -> bool:
    """1.234 is taken as written, unless it comes from where commas are the decimal mark."""
    if separator == "," or trained == ".":
        return False
    beside_hundreds = any(re.fullmatch(r"-?\d{3}", "".join(row.cells[column : column + 1])) for row in rows)
    return trained == "," or (separator in (";", "\t") and beside_hundreds)
