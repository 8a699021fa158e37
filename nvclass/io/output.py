"""Writing results: whole files or none, and CSV that a spreadsheet cannot run."""

import os
import re
import stat
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson

from nvclass.data import Array, Coded, Column
from nvclass.errors import InputError, RunError
from nvclass.io.text import FilePath

ROWS_AT_ONCE = 2**16
_PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell after one.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])')
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^#')
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")  # These would command a terminal.
_NEEDS_CARE = re.compile(r'[",;\x00-\x1f\x7f-\x9f#=+\-@＝＋－＠]')

_unfinished: set[Path] = set()
_creating = threading.Lock()


def write_atomic(path: FilePath, chunks: Iterable[bytes]) -> None:
    """Replace `path` only once all of the new content is on disk."""
    if "\0" in os.fspath(path):
        raise InputError(f"The file name {os.fspath(path)!r} holds a null character.", "Correct the name.")
    try:
        if (descriptor := _open_descriptor(path)) is not None:
            with open(os.dup(descriptor), "wb") as stream:  # Opening it anew would undo the shell's >>.
                stream.writelines(chunks)
        elif os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as stream:  # A pipe or /dev/null must not be replaced by a file.
                stream.writelines(chunks)
        else:
            _replace(Path(os.path.realpath(path)), chunks)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        cause = f"The file cannot be written: {error.strerror}."
        raise InputError(cause, "Name a file in a folder that you can write to.", path) from None
    except OSError as error:
        cause = f"The file cannot be written: {error.strerror or error}."
        kept = os.path.isfile(path) and _open_descriptor(path) is None
        raise RunError(
            f"{os.fspath(path)}: {cause}{' The earlier file is unchanged.' if kept else ''}"
        ) from None


def _open_descriptor(path: FilePath) -> int | None:
    """The stream of this process that a name such as /dev/stdout or /dev/fd/3 stands for."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,6})", os.path.abspath(path))
    for descriptor in [int(numbered[1])] if numbered else [1, 2]:
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def _replace(target: Path, chunks: Iterable[bytes]) -> None:
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")
    try:
        with _creating:
            _unfinished.add(temporary)
            stream = open(temporary, "xb")  # noqa: SIM115
        with stream:
            with suppress(OSError):  # There may be no earlier file, or no modes on this file system.
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    finally:
        _discard(temporary)


def _discard(temporary: Path) -> None:
    with suppress(OSError):
        temporary.unlink()
    _unfinished.discard(temporary)


def stop_writing() -> None:
    """Remove half-written files and let no new one begin, before the process exits without unwinding."""
    _creating.acquire()
    for temporary in list(_unfinished):
        _discard(temporary)


def csv_cell(text: str | None) -> str:
    """Text as a CSV cell. An apostrophe goes before anything that would start a formula, and
    control characters are spelled out."""
    if not text or _PLAIN_NUMBER.fullmatch(text):
        return text or ""
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], _FORMULA_START.sub(r"\1'", text))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_chunks(columns: Mapping[str, Column]) -> Iterator[bytes]:
    """UTF-8 CSV with a header. Numbers keep every digit; NaN and None become empty cells."""
    yield (",".join(map(csv_cell, columns)) + "\n").encode(errors="replace")
    rows = max((len(c.codes if isinstance(c, Coded) else c) for c in columns.values()), default=0)
    for start in range(0, rows, ROWS_AT_ONCE):
        cells = [_cells(column, slice(start, start + ROWS_AT_ONCE)) for column in columns.values()]
        yield ("\n".join(map(",".join, zip(*cells, strict=True))) + "\n").encode(errors="replace")


def _cells(column: Column, rows: slice) -> list[str]:
    if isinstance(column, Coded):
        return np.array([*map(csv_cell, column.names), ""], dtype=object)[column.codes[rows]].tolist()
    part = column[rows]
    if isinstance(part, np.ndarray) and part.dtype.kind in "fiub":
        return _number_cells(part)
    texts = ["" if cell is None else str(cell) for cell in part]
    return list(map(csv_cell, texts)) if _NEEDS_CARE.search("".join(texts)) else texts


def _number_cells(values: Array) -> list[str]:
    if values.dtype.kind == "b":
        return np.where(values, "yes", "no").tolist()
    values = values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False)
    # The same shortest exact digits as repr(), ten times as fast. It writes null for NaN and infinity.
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    cells = text[1:-1].split(",")
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        cells[row] = "" if np.isnan(values[row]) else str(values[row])
    return cells
