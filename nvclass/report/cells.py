"""Values and users' text as a report shows them: visible, and of a length that can be read."""

import math
import re
import unicodedata

from nvclass.report.document import Cell

# The most characters shown.
PARAGRAPH = 2000
CELL = 240
NAME = 60
# These move a terminal's cursor, break a row, reverse the text around them, or cannot be encoded.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def shortened(text: str, most: int = PARAGRAPH) -> str:
    """Printable text. A cut falls in the middle, since names often differ only at their ends."""
    if len(text) > most:
        tail = most // 3
        text = f"{text[: most - tail - 3]}...{text[-tail:]}"
    return printable(text)


def cell_text(cell: Cell, most: int = PARAGRAPH) -> str:
    if cell is None or isinstance(cell, str):
        return shortened(cell or "", most)
    if float(cell).is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return "" if math.isnan(cell) else f"{cell:.6g}"


def text_width(text: str) -> int:
    """In a terminal's columns."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
