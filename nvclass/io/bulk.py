"""The fast way through a large text table. Whatever is at all unusual is left to the careful way.

With its words blanked out, a piece of a table is a JSON array of numbers. simdjson reads those without making
a Python object for each, and rounds exactly as float() does. So a row gives the same numbers either way.
"""

import re
import threading
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import simdjson

from nvclass.data import Array
from nvclass.io.cells import NumberStyle
from nvclass.io.columns import Block

_NEWLINE, _SPACE = b"\n "
_STARTS_OTHERWISE = ~np.isin(np.arange(256), list(b"-0123456789"))


class _Scratch(threading.local):
    """A parser keeps its buffers from piece to piece, and serves one thread."""

    def __init__(self) -> None:
        self.parser = simdjson.Parser()


_scratch = _Scratch()


def plain_block(
    piece: str, first_line: int, separator: str, style: NumberStyle, width: int, as_text: Collection[int]
) -> Block | None:
    """The piece's rows, if all have the same width and no cell needs its quotes."""
    worded = np.zeros(width, bool)
    worded[list(as_text)] = True
    if worded.all() or (
        "#" in piece and re.search(r"(?:^|\s)#" if separator == " " else r"(?m)^\s*#", piece)
    ):
        return None
    letters, between = _tightened(piece, separator, width), "," if style.decimal == "." else ";"
    try:
        starts, ends = _cell_bounds(letters, separator, width)
        odd = _STARTS_OTHERWISE.take(letters.take(starts))
        odd[:, worded] = False
        letters[ends[:, -1] if separator == between else ends] = ord(between)
        text = _cut_out(letters, starts[:, worded].T.ravel(), ends[:, worded].T.ravel())
        others = _cut_out(letters, starts[odd], ends[odd]) if odd.any() else []
        numbers, rows = _numbers(letters, style.decimal), len(starts)
    except (ValueError, RuntimeError):
        return None
    if len(numbers) + len(others) + len(text) != starts.size:
        return None
    if others:
        odd, plain = odd[:, ~worded], numbers
        numbers = np.empty(odd.shape)
        numbers[~odd], numbers[odd] = plain, style.parse(others)
        if not np.isfinite(numbers).any(axis=1).all():  # The row may be blank, or a repeated header.
            return None
    columns = {j: text[i * rows : (i + 1) * rows] for i, j in enumerate(np.flatnonzero(worded).tolist())}
    return Block(first_line + np.arange(rows), columns, numbers.reshape(rows, -1))


def _tightened(piece: str, separator: str, width: int) -> Array:
    """The bytes, without spaces before cells or the separator with which some programs end every row."""
    piece = piece.replace("\t", " ") if separator == " " else piece
    letters = np.frombuffer(bytearray(piece if piece.endswith("\n") else piece + "\n", "utf-8"), np.uint8)
    if " " in piece:
        before = np.roll(letters, 1)
        letters = _without(letters, (letters == _SPACE) & ((before == ord(separator)) | (before == _NEWLINE)))
    if separator == " " or piece.count(separator, 0, piece.find("\n")) == width:
        letters = _without(letters, (letters == ord(separator)) & (np.roll(letters, -1) == _NEWLINE))
    return letters


def _without(letters: Array, unwanted: Array) -> Array:
    return letters[~unwanted] if unwanted.any() else letters


def _cell_bounds(letters: Array, separator: str, width: int) -> tuple[Array, Array]:
    """Where each cell starts, and where its separator or newline stands, as (rows, width)."""
    newlines = letters == _NEWLINE
    ends = np.flatnonzero(newlines | (letters == ord(separator))).reshape(np.count_nonzero(newlines), width)
    if not newlines[ends[:, -1]].all():
        raise ValueError
    starts = np.zeros_like(ends)
    np.add(ends.ravel()[:-1], 1, out=starts.ravel()[1:])
    return starts, ends


def _cut_out(letters: Array, starts: Array, ends: Array) -> Sequence[str]:
    """These cells' text. They are blanked in `letters`, and so are their separators."""
    lengths = ends + 1 - starts
    stops = lengths.cumsum()
    places = np.arange(lengths.sum()) + np.repeat(ends + 1 - stops, lengths)
    taken = letters[places]
    letters[places], taken[stops - 1] = _SPACE, _NEWLINE
    text = taken.tobytes().decode()
    if '"' in text:
        text = re.sub(r'(?m)^"([^"\n]*)"$', r"\1", text)
        if '"' in text:
            raise ValueError
    return text.split("\n")[:-1]


def _numbers(letters: Array, decimal: str) -> Array:
    content = b"".join([b"[", letters.data, b"0]"])
    if decimal == ",":
        content = content.translate(bytes.maketrans(b";,.", b",.?"))  # A point must fail, and ? is no JSON.
    parsed: Any = _scratch.parser.parse(content)
    return np.frombuffer(parsed.as_buffer(of_type="d"))[:-1]
