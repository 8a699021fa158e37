"""Finding the table among a file's first rows: titles, the header, a row of units, then data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from nvclass.data import Layout
from nvclass.errors import InputError
from nvclass.io.body import LABEL_NAMES, TOP_ROWS, Body
from nvclass.io.cells import DATE, TRUTH, is_number, is_word, loose, tidy
from nvclass.io.options import ReadOptions, missing_codes
from nvclass.io.rows import PROSE, Row, Top, filled_width, is_sentence, likely_rows, ragged, without_preamble
from nvclass.wording import listed, quoted

__all__ = ["LABEL_NAMES", "column_names", "find_top"]

_UNIT_SIGNS = ("-", "–", "—", "%", "°", "‰", "[-]", "(-)", "[%]", "(%)")


def find_top(file: str, sample: list[Row], read: ReadOptions, layout: Layout | None) -> Top:
    """`layout` is that of the model, if the rows are new."""
    header, fixed = read.header, read.skip_lines is not None  # SkipLines has removed the titles.
    likely = without_preamble(list(likely_rows(sample)))
    body = Body(likely)
    top = Top(body.width, body.numeric, layout is not None)
    rows = [
        row for row in sample if row.line >= likely[0].line and not (row.is_empty or top.is_comment(row))
    ] or likely
    expected = [feature.name for feature in layout.features] if layout and layout.named else []
    first_data = next((i for i, row in enumerate(rows[:TOP_ROWS]) if body.is_data(row.cells)), TOP_ROWS)
    candidates = rows[:1] if fixed else rows[: min(first_data + 1, TOP_ROWS)]
    at = None if header is False else _header_position(candidates, body, expected, header is True)
    start = at + 1 if at is not None else 0 if fixed else _first_data(rows, body)
    if at is None and start and header is not False and _lacks_row_names(rows[start - 1], rows[start:], body):
        at = start - 1
        rows[at].cells.insert(0, "")
        top.notes.append("The header is one name short, as R writes it, so the first column names the rows.")
    if at is None and layout and 0 not in body.numeric:  # A name and empty cells is no title here.
        while start and top.fits(rows[start - 1].cells):
            start -= 1
    titles, comment = rows[: start if at is None else at], _last_comment(sample, rows[0].line)
    top.first_line = rows[start if at is None else at].line
    if at is not None:
        if header == "auto" and not expected and not body.is_heading(rows[at].cells):
            top.notes.append(f"Line {rows[at].line} is read as the header. If it is data, set Header=No.")
        titles = rows[: _take_header(top, rows, at, body, missing_codes(read, layout))]
    elif header is not False and comment and not titles and _is_commented_header(comment.cells, body):
        top.header, top.decisions["Header"] = comment.cells, f"the comment on line {comment.line}"
        top.first_line = comment.line + 1
    else:
        top.decisions["Header"] = "none; the columns are called x1, x2, ..."
        empty = {row.line for row in sample if row.is_empty}
        while layout and not titles and top.first_line - 1 in empty:
            top.first_line -= 1
    if titles:
        top.decisions["Skipped titles"] = f"line {listed([row.line for row in titles])}"
    if top.header:
        top.width = max(top.width, filled_width(top.header))
        top.header = top.header[: top.width]
    elif layout:  # The last cells of a few rows may be missing values, not trailing separators.
        top.width = body.span
    _refuse_lost_rows(file, titles, rows[start:], top)
    return top


def _take_header(top: Top, rows: list[Row], at: int, body: Body, codes: Sequence[str]) -> int:
    """Record the header, which may take two rows and have units below it, and return where it starts."""
    names, first, last = rows[at].cells, at, at
    # A cell merged downward repeats the name above it.
    below = [
        row._replace(
            cells=["" if cell == name else cell for cell, name in zip(row.cells, names, strict=False)]
        )
        for row in rows[at + 1 : min(len(rows) - 1, at + 3)]
    ]
    units = list(takewhile(lambda row: _is_units(row.cells, body, codes), below))
    upper = rows[at - 1].cells if at and rows[at - 1].line + 1 == rows[at].line else []
    if units and (joined := _joined(names, units[0].cells, names)):
        names, last, units = joined, at + 1, units[1:]
    elif upper and not any(map(is_number, upper)) and (joined := _joined(upper, names, names)):
        count, first = Counter(names), at - 1
        names = [own if own and count[own] == 1 else both for own, both in zip(names, joined, strict=True)]
    top.header = names
    top.decisions["Header"] = "line " + " and ".join(str(row.line) for row in rows[first : last + 1])
    top.skipped |= {row.line: f"units, {quoted(' '.join(row.cells).strip())}" for row in units}
    top.first_line = rows[last + len(units)].line + 1
    return first


def _joined(upper: list[str], lower: list[str], alone: list[str]) -> list[str] | None:
    """Names from two rows, such as `Length left` and `Length right`, if they tell more columns apart."""
    if len(upper) != len(lower) or len(set(filter(None, upper))) < 2:
        return None
    spread: list[str] = []  # A heading stands over the empty cells to its right.
    for above, below in zip(upper, lower, strict=True):
        spread.append(above or (spread[-1] if spread and below else ""))
    count = Counter(spread)
    names = [
        above if above and count[above] == 1 else f"{above} {below}".strip()
        for above, below in zip(spread, lower, strict=True)
    ]
    return names if len(set(filter(None, names))) > len(set(filter(None, alone))) else None


def _last_comment(sample: Sequence[Row], before: int) -> Row | None:
    """The last comment above the rows may be their header. A column may itself be called #."""
    for line, (first, *others), _ in reversed([row for row in sample if row.line < before]):
        if any(map(is_word, [first, *others])):
            return Row(line, [first.lstrip("# \t") or first, *others] if first else others)
    return None


def _header_position(rows: Sequence[Row], body: Body, expected: Sequence[str], sure: bool) -> int | None:
    known = set(map(loose, expected))
    for i, row in enumerate(rows if known else ()):
        found = [cell for cell in row.cells if loose(cell) in known]
        all_there = len(set(map(loose, found))) == len(known) and len(body.rows) > 1
        # A class may be spelled like a column, as A is like a. Its row has numbers as well.
        named = any(map(is_word, found)) and all(cell in found for cell in row.cells if is_number(cell))
        if len(row.cells) >= body.width and (
            named or (all_there and (len(known) > 1 or is_number(found[0])))
        ):
            return i
    headings = [i for i, row in enumerate(rows) if body.is_heading(row.cells)]
    if not body.numeric:  # Among words alone, only the first full row can be told from the data.
        full = [i for i, row in enumerate(rows) if filled_width(row.cells) >= body.width][:1]
        headings = [i for i in full if i in headings]
    # One word in a wide row is a title that a spreadsheet padded with separators.
    headings = [i for i in headings if 2 * sum(map(bool, rows[i].cells)) >= body.width]
    if headings:
        adjacent = [i for i in headings if rows[headings[-1]].line - rows[i].line <= headings[-1] - i]
        return max(adjacent, key=lambda i: _header_merit(rows[i].cells))
    start = _first_data(rows, body)
    return start if start < len(rows) and (sure or body.is_numbered_heading(rows[start].cells)) else None


def _header_merit(cells: list[str]) -> tuple[bool, int]:
    """Names are all different, unlike units or the headings of groups of columns. An index has none."""
    return any(cell.lower() in LABEL_NAMES for cell in cells), len({cells[0], *filter(None, cells)})


def _first_data(rows: Sequence[Row], body: Body) -> int:
    def is_data(cells: list[str]) -> bool:
        padded_title = body.width > 1 and not any(cells[1:]) and is_word(cells[0])
        return len(cells) >= body.width >= filled_width(cells) and not padded_title and not is_sentence(cells)

    return next((i for i, row in enumerate(rows) if is_data(row.cells)), 0)


def _lacks_row_names(above: Row, rows: Sequence[Row], body: Body) -> bool:
    """R's write.table gives the column of row names no header cell."""
    first = [row.cells[0] for row in rows]
    like_names = len(set(first)) == len(first) and all(c.isdigit() or not is_number(c) for c in first)
    short = len(above.cells) == body.width - 1 > 1
    return short and like_names and body.is_heading(["", *above.cells])


def _is_units(cells: list[str], body: Body, codes: Sequence[str]) -> bool:
    numeric = any(any(map(str.isdigit, cell)) and not is_word(cell) and cell != "1" for cell in cells)
    if len(cells) < body.width or numeric or body.recurs(cells):
        return False
    above = [cells[j] for j in body.numeric if cells[j].lower() not in TRUTH and cells[j] not in codes]
    units = sum(is_word(cell) or cell in _UNIT_SIGNS for cell in above)
    if set(above) <= {"-", ""} and any(map(is_word, cells)):  # A named row whose values are dashes.
        return False
    ruled = all(re.fullmatch(r":?[-=_]{2,}:?|", cell) for cell in cells)
    return ruled or units > above.count("1")


def _is_commented_header(cells: list[str], body: Body) -> bool:
    fits = filled_width(cells) == body.width > 1 and body.is_heading(cells)
    return fits and not any(PROSE.fullmatch(cell) and " " not in cell for cell in cells)


def _refuse_lost_rows(file: str, titles: Sequence[Row], data: Sequence[Row], top: Top) -> None:
    """With no header below it, a line of the wrong width may be a damaged row or header, not a title."""
    if top.header is not None:
        if lines := [
            row.line for row in titles if sum(map(is_number, row.cells)) > 1 and len(row.cells) >= top.width
        ]:
            top.notes.append(f"Line {listed(lines)} holds numbers, but is skipped as it is above the header.")
        return
    if not titles:
        return
    for row in titles:
        cells = [cell for cell in row.cells if cell]
        numbers = [is_number(cell) or bool(DATE.fullmatch(cell)) for cell in cells]
        if 2 * sum(numbers) + (not cells or numbers[0] or row.line + 1 == data[0].line) > len(cells):
            raise ragged(file, row, top.width)
    last = titles[-1]
    names = filled_width(last.cells)
    if names > 1 and last.line + 1 == data[0].line and not any(map(PROSE.fullmatch, last.cells)):
        cause = f"Expected {names} fields, as on line {last.line}, but found {top.width}."
        remedy = (
            "Quote names that hold the separator, and numbers that hold a decimal comma. "
            f"If line {last.line} is a title, set SkipLines={last.line}."
        )
        raise InputError(cause, remedy, file, data[0].line)


def column_names(header: Sequence[str], width: int) -> tuple[list[str], list[int], list[str]]:
    """Distinct names, the columns that had none, and the names that were repeated."""
    given = [" ".join(tidy(cell).split()) for cell in [*header, *[""] * width][:width]]
    names: dict[str, None] = {}
    taken = set(given)
    for j, name in enumerate(given):
        if not name or name in names:
            name = f"{name} (column {j + 1})" if name else f"column {j + 1}"
            while name in taken:
                name += "'"
        names[name] = None
    repeated = [name for name, count in Counter(given).items() if name and count > 1]
    return list(names), [j for j, name in enumerate(given) if not name], repeated
