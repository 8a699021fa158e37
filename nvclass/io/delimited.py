"""Text tables: CSV and its relatives, and pattern files separated by spaces."""

import re
from collections.abc import Collection, Iterator

from nvclass.data import Layout
from nvclass.io import grid
from nvclass.io.cells import is_number, is_word
from nvclass.io.columns import Block, Table
from nvclass.io.options import SEPARATORS, ReadOptions
from nvclass.io.rows import Row, likely_rows, usual_width
from nvclass.io.separator import find_separator, split_rows
from nvclass.io.text import TextFile

SMALL = 2**15  # Up to this size, all cells are kept as text.
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t ]*', re.IGNORECASE)
_SEPARATOR_NAMES = {mark: name for name, mark in SEPARATORS.items()} | {" ": "runs of spaces"}


def read_delimited(text: TextFile, read: ReadOptions, layout: Layout | None) -> Table:
    file = text.file.name
    line, head = next(_pieces_from(text, (read.skip_lines or 0) + 1), (1, ""))
    separator = SEPARATORS.get(read.separator)
    if declared := _DECLARED.fullmatch(head.partition("\n")[0]):  # Excel's own first line.
        separator = separator or (declared[1] if declared[1] in _SEPARATOR_NAMES else None)
        line, head = line + 1, head.partition("\n")[2]
    separator = separator or find_separator(file, head, line, layout)
    sample = grid.sample_of(split_rows(file, head, line, separator))
    if separator == " ":
        _split_spaced_header(list(likely_rows(sample)), head, line)
    top = grid.locate(file, sample, read, layout)

    def blocks(as_text: Collection[int]) -> Iterator[Block]:
        for first, piece, last in _parts(text, top.first_line):
            if not last and (block := _bulk(piece, first, separator, table, as_text)):
                yield block
                continue
            yield grid.block_of(file, list(split_rows(file, piece, first, separator)), top, last)

    table = grid.table_of(file, top, blocks)
    data = [row for row in sample if row.line >= top.first_line and not top.is_comment(row)]
    table.style, table.decimal = grid.number_style(file, data, read, layout, separator)
    if text.file.size <= SMALL:
        table.as_text = set(range(top.width))
    table.decisions = {"Format": "text table", "Encoding": text.encoding}
    if top.width > 1:
        table.decisions["Separator"] = _SEPARATOR_NAMES[separator]
    table.decisions |= {"Decimal mark": "point" if table.style.decimal == "." else "comma", **top.decisions}
    return table


def _pieces_from(text: TextFile, start: int) -> Iterator[tuple[int, str]]:
    for first, piece in text.pieces():
        if first >= start:
            yield first, piece
        elif rest := "".join(piece.split("\n", start - first)[start - first :]):
            yield start, rest


def _parts(text: TextFile, start: int) -> Iterator[tuple[int, str, bool]]:
    """The pieces, and whether each is the last. That one, which may hold a footer, is cut short."""
    pieces = _pieces_from(text, start)
    first, piece = next(pieces, (start, ""))
    for line, following in pieces:
        if len(following) < SMALL:  # The end of the file: a footer may have begun in the piece before.
            piece += following
        else:
            yield first, piece, False
            first, piece = line, following
    cut = len(piece.rstrip().rsplit("\n", 2 * grid.FOOTER_ROWS)[0]) + 1
    if cut > SMALL and piece.count('"', 0, cut) % 2 == 0:
        yield first, piece[:cut], False
        first, piece = first + piece.count("\n", 0, cut), piece[cut:]
    yield first, piece, True


def _bulk(
    piece: str, first_line: int, separator: str, table: Table, as_text: Collection[int]
) -> Block | None:
    from nvclass.io.bulk import plain_block

    return plain_block(piece, first_line, separator, table.style, len(table.names), as_text)


def _split_spaced_header(sample: list[Row], head: str, first_line: int) -> None:
    """In aligned columns, names may hold single spaces: `sepal length   class`."""
    width = usual_width(sample) if sample else 0
    lines = head.split("\n", 20)
    for number, cells, _ in sample:
        if number - first_line < min(20, len(lines)) and len(cells) > width and is_word(cells[0]):
            names = re.split(r"\s{2,}|\t", lines[number - first_line].strip())
            if len(names) == width and not any(map(is_number, names)):
                cells[:] = names
