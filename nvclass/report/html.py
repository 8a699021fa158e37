"""A document as one self-contained page, or as a fragment for a notebook."""

import base64
from functools import cache
from importlib.resources import files

from jinja2 import Environment, Template

from nvclass.report.cells import CELL, cell_text, text_width
from nvclass.report.document import Document, Plot, Table
from nvclass.report.tables import LONGEST_WORD, left_out, table_parts

TABLE_WIDTH = 94  # Characters that fit in a window of 800 pixels.


def render_html(document: Document, fragment: bool = False) -> str:
    """A fragment has no head and no links, and its styles apply to itself alone."""
    return _template().render(
        document=document,
        fragment=fragment,
        sections=[section for section in document.sections if section.blocks],
        kind=lambda block: type(block).__name__,
        text=cell_text,
        title=lambda text: cell_text(text, CELL),
        parts=lambda table: table_parts(table, TABLE_WIDTH, _page_width),
        left_out=left_out,
        longest_word=LONGEST_WORD,
        shade=_shade,
        picture=_picture,
    )


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(files("nvclass.report").joinpath("page.html").read_text("utf-8"))


def _page_width(text: str) -> int:
    """In a proportional font, a capital is wider than a digit."""
    return text_width(text) + sum(map(str.isupper, text)) // 3


def _shade(table: Table, row: int, column: int) -> str:
    """A cell's background, light enough for black text."""
    if table.shade is None or not column or not abs(value := table.shade[row, column - 1]) > 0:
        return ""
    return f"rgba({'0,114,178' if value > 0 else '213,94,0'},{0.06 + 0.54 * min(abs(value), 1):.2f})"


def _picture(plot: Plot) -> str:
    """As an image, an SVG keeps its ids and styles to itself and can run nothing."""
    from nvclass.report.plots import draw

    return "data:image/svg+xml;base64," + base64.b64encode(draw(plot, "svg")).decode()
