"""A document as plain text."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from nvclass.report.cells import CELL, NAME, cell_text, shortened, text_width
from nvclass.report.document import Block, Document, Facts, Plot, Table, Verbatim
from nvclass.report.tables import column_widths, left_out, table_parts

WIDTH = 100


def render_text(document: Document, width: int = WIDTH, conclusion_last: bool = False) -> str:
    """`conclusion_last` is for a terminal, where the end is what stays in view."""
    sections = [
        f"\n{_heading(section.title, '-', width)}\n\n{body}"
        for section in document.sections
        if (body := _blocks(section.blocks, width))
    ]
    if conclusion_last:
        parts = [*sections, _notes(document, width), _blocks(document.conclusion, width)]
    else:
        parts = [render_summary(document, width=width), *sections]
    return "\n\n".join(filter(None, [_heading(document.title, "=", width), *parts])) + "\n"


def render_summary(document: Document, most_rows: int | None = None, width: int = WIDTH) -> str:
    """The conclusion and the notes. `most_rows` keeps tables short enough for a terminal."""
    blocks = [
        replace(b, limit=most_rows) if most_rows and isinstance(b, Table) else b for b in document.conclusion
    ]
    return "\n\n".join(filter(None, [_blocks(blocks, width), _notes(document, width)]))


def _notes(document: Document, width: int) -> str:
    return "\n".join(_wrap(f"Note: {shortened(note)}", width, indent="  ") for note in document.notes)


def _heading(title: str, rule: str, width: int) -> str:
    title = shortened(title, CELL)
    return f"{_wrap(title, width)}\n{rule * min(text_width(title), width)}"


def _wrap(text: str, width: int, first: str = "", indent: str = "") -> str:
    """A word longer than the line, such as a path, stays whole so that it can be copied."""
    wrapper = textwrap.TextWrapper(width, first, indent, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text) or first.rstrip()


def _blocks(blocks: Sequence[Block], width: int) -> str:
    shown = (block.as_text if isinstance(block, Plot) else block for block in blocks)
    return "\n\n".join("\n".join(_lines(block, width)) for block in shown if block is not None)


def _lines(block: str | Table | Facts | Verbatim, width: int) -> Iterator[str]:
    if isinstance(block, str):
        yield _wrap(shortened(block), width)
    elif isinstance(block, Verbatim):
        yield from (_wrap(shortened(line), width, "  ", "      ") for line in block.text.split("\n"))
    elif isinstance(block, Facts):
        yield from _facts(block, width)
    else:
        yield from _table(block, width)


def _facts(facts: Facts, width: int) -> Iterator[str]:
    pairs = [(shortened(name, 2 * NAME), cell_text(value)) for name, value in facts.pairs]
    margin = max((size for name, _ in pairs if (size := text_width(name)) <= width // 3), default=0)
    for name, value in pairs:
        longest = max(map(len, value.split()), default=0)
        if text_width(name) <= margin and margin + 4 + longest <= width:
            yield _wrap(value, width, f"  {_pad(name, margin, False)}  ", " " * (margin + 4))
        else:
            yield _wrap(name, width, "  ", "  ")
            yield _wrap(value, width, "    ", "    ")


def _table(table: Table, width: int) -> Iterator[str]:
    if table.caption:
        yield _wrap(shortened(table.caption), width)
    for number, part in enumerate(table_parts(table, width)):
        if number:
            yield ""
        widths, numeric = column_widths(part, width), [column.numeric for column in part]
        header = list(map(_cell_lines, [column.name for column in part], widths))
        depth = max(map(len, header))
        rows = [[[""] * (depth - len(lines)) + lines for lines in header]]
        rows += (list(map(_cell_lines, row, widths)) for row in zip(*(c.cells for c in part), strict=True))
        for row in rows:
            for line in zip_longest(*row, fillvalue=""):
                yield ("  " + "  ".join(map(_pad, line, widths, numeric))).rstrip()
    if more := left_out(table):
        yield f"  {more}"


def _cell_lines(text: str, width: int) -> list[str]:
    if (size := text_width(text)) <= width:
        return [text]
    return textwrap.wrap(text, max(1, width * len(text) // size), break_on_hyphens=False)


def _pad(text: str, width: int, right: bool) -> str:
    space = " " * (width - text_width(text))
    return space + text if right else text + space
