"""The one way to read a table, whatever its format."""

import os
from dataclasses import replace

from nvclass.data import Layout, Origin
from nvclass.errors import InputError
from nvclass.io import arff, peers
from nvclass.io.columns import Table
from nvclass.io.delimited import read_delimited
from nvclass.io.frame_table import Frame, read_frame
from nvclass.io.options import ReadOptions, missing_codes
from nvclass.io.text import FilePath, InputFile, TextFile

__all__ = ["Table", "TableSource", "open_table", "read_table", "sheet_names"]

TableSource = FilePath | InputFile | Frame

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_KINDS = {
    b"\x1f\x8b": "a gzip archive",
    b"%PDF": "a PDF document",
    b"PAR1": "a Parquet file",
    b"\x93NUMPY": "a NumPy array",
    b"{\\rtf": "an RTF document",
    b"<?xml": "an XML document",
    b"<!DOCTYPE": "a web page",
    b"<html": "a web page",
}


def read_table(path: FilePath, read: ReadOptions) -> Table:
    table = open_table(path, read)
    table.load()
    return table


def open_table(source: TableSource, read: ReadOptions, layout: Layout | None = None) -> Table:
    """A file or a data frame. A model's `layout` settles what a short table leaves open."""
    source = InputFile(source) if isinstance(source, str | os.PathLike) else source
    table = (
        _read_file(source, read, layout)
        if isinstance(source, InputFile)
        else read_frame(source, read, layout)
    )
    return with_cell_rules(table, read, layout)


def with_cell_rules(table: Table, read: ReadOptions, layout: Layout | None) -> Table:
    """What special cells mean, by the keys or else by the model's training table."""
    trained = layout.origin if layout else Origin()
    table.style = replace(table.style, missing_codes=missing_codes(read, layout))
    table.below_limit = read.below_limit or trained.below_limit
    table.sentinels = trained.sentinels if read.sentinels is None else read.sentinels
    return table


def sheet_names(path: FilePath) -> list[str]:
    """A workbook's visible sheets. Other files have none."""
    file = InputFile(path)
    if not file.head(4).startswith(_WORKBOOK_MARKS):
        return []
    from nvclass.io import workbook

    return workbook.sheet_names(file)


def _read_file(file: InputFile, read: ReadOptions, layout: Layout | None) -> Table:
    """The content decides the format."""
    start = file.head(64)
    if b"nvclass.json" in start and start.startswith(b"PK"):
        raise InputError("This is a model file, not a table.", "Check the order of the files.", file.name)
    for mark, kind in _OTHER_KINDS.items():
        if start.startswith(mark):
            raise InputError(f"This is {kind}, not a table.", "Save the table as CSV or xlsx.", file.name)
    if start.startswith(_WORKBOOK_MARKS):
        from nvclass.io.workbook import read_workbook

        table = read_workbook(file, read, layout)
    else:
        table = _read_text(TextFile(file, read.encoding), read, layout)
    table.sha256 = lambda: file.sha256
    return table


def _read_text(text: TextFile, read: ReadOptions, layout: Layout | None) -> Table:
    _, head = next(text.pieces(), (1, ""))
    if arff.is_arff(head):
        return arff.read_arff(text)
    if peers.is_snns(head):
        return peers.read_snns(text)
    # These two have no signature, so a key that describes a plain table overrules the guess.
    if read.separator == read.header == "auto" and read.skip_lines is None:
        if peers.is_fann(head):
            return peers.read_fann(text)
        if peers.is_libsvm(head):
            return peers.read_libsvm(text)
    return read_delimited(text, read, layout)
