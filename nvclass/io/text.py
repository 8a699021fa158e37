"""Opening an input file, and turning its bytes into text."""

import hashlib
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

from nvclass.errors import InputError
from nvclass.io import limits

FilePath = str | os.PathLike[str]

# Without a short list, a Cyrillic table can pass for Korean.
ENCODINGS = ["utf_8", "cp1252", "cp1251", "utf_16", "utf_16_le", "utf_16_be"]
PIECE = 2**20
SAMPLE = 2**14
_NOT_TEXT = "Save it as UTF-8 text, or name its encoding with Encoding=."


class InputFile:
    """A file that can be read more than once. A pipe, or standard input (`-`), is kept in memory."""

    def __init__(self, path: FilePath) -> None:
        self.path = os.fspath(path)
        self.name = "standard input" if self.path == "-" else self.path
        self._piped: bytes | None = None
        if "\0" in self.path:
            raise InputError(f"The file name {self.path!r} holds a null character.", "Correct the name.")
        if self.path == "-":
            self._piped = sys.stdin.buffer.read(limits.WHOLE_FILE_BYTES + 1) if sys.stdin else b""
        else:
            with self.open() as stream:
                status = os.fstat(stream.fileno())
                if not stat.S_ISREG(status.st_mode):
                    self._piped = stream.read(limits.WHOLE_FILE_BYTES + 1)
        self.size = status.st_size if self._piped is None else len(self._piped)
        limit = limits.FILE_BYTES if self._piped is None else limits.WHOLE_FILE_BYTES
        limits.check(self.size, limit, "bytes", self.name)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            with open(self.path, "rb") if self._piped is None else io.BytesIO(self._piped) as stream:
                yield stream
        except FileNotFoundError:
            raise InputError("There is no such file.", "Check its name and folder.", self.name) from None
        except IsADirectoryError:
            raise InputError("This is a folder.", "Name a file in it.", self.name) from None
        except OSError as error:
            cause = f"The file cannot be read: {error.strerror or error}."
            raise InputError(cause, "Check its name and permissions.", self.name) from None

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    @cached_property
    def sha256(self) -> str:
        with self.open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


class TextFile:
    """Text in pieces of whole lines, so that a large file is never in memory at once."""

    def __init__(self, file: InputFile, encoding: str = "auto") -> None:
        self.file = file
        self.encoding = _encoding_of(file) if encoding == "auto" else encoding

    def pieces(self) -> Iterator[tuple[int, str]]:
        """Each piece's first line number and its text, in which every line ends with a plain newline."""
        line, size, name = 1, PIECE, self.file.name
        with self.file.open() as stream:
            reader = io.TextIOWrapper(stream, self.encoding)
            try:
                while piece := reader.read(size):
                    piece += reader.readline(limits.LINE_CHARACTERS + 1)
                    piece += _rest_of_quoted_cell(piece, reader)
                    limits.check(len(piece) - size, limits.LINE_CHARACTERS, "characters in a line", name)
                    if "\0" in piece:
                        line += piece.count("\n", 0, piece.index("\0"))
                        raise InputError("This is not text: it holds a null byte.", _NOT_TEXT, name, line)
                    # Joined files carry byte-order marks inside, and DOS ends a file with Ctrl-Z.
                    yield line, piece.replace("\ufeff", "").removesuffix("\x1a")
                    lines = piece.count("\n")
                    # Small pieces stay in the processor's cache; a wide table needs enough rows in each.
                    line, size = line + lines, min(max(2**18, 400 * len(piece) // (lines + 1)), 4 * PIECE)
            except UnicodeError:
                raise InputError(f"This is not {self.encoding} text.", _NOT_TEXT, name) from None

    def lines(self) -> Iterator[tuple[int, str]]:
        for first, piece in self.pieces():
            yield from enumerate(piece.removesuffix("\n").split("\n"), first)


def _rest_of_quoted_cell(piece: str, reader: io.TextIOWrapper) -> str:
    """A cell may span lines, and a piece must not end inside it. A stray quote is not followed far."""
    rest, quotes = "", piece.count('"') if '"' in piece else 0
    while quotes % 2 and len(rest) < SAMPLE and (line := reader.readline(limits.LINE_CHARACTERS + 1)):
        rest += line
        quotes += line.count('"')
    return rest


@dataclass(frozen=True)
class Text:
    text: str
    encoding: str
    sha256: str


def read_text(path: FilePath, encoding: str = "auto") -> Text:
    """A whole file, with plain newlines and no byte-order mark."""
    file = InputFile(path)
    limits.check(file.size, limits.WHOLE_FILE_BYTES, "bytes", file.name)
    text = TextFile(file, encoding)
    return Text("".join(piece for _, piece in text.pieces()), text.encoding, file.sha256)


def _encoding_of(file: InputFile) -> str:
    content = _telling_piece(file)
    if not content:
        return "utf-8"
    from charset_normalizer import from_bytes

    matches = from_bytes(
        content,
        steps=1,
        chunk_size=len(content),
        threshold=10,
        cp_isolation=ENCODINGS,
        preemptive_behaviour=False,
    )
    # Valid UTF-8 is no accident. The library's own order weighs languages, which a table's few words mislead.
    utf8 = (one for one in matches if "utf_8" in one.could_be_from_charset and b"\0" not in content)
    match = next(utf8, min(matches, key=lambda one: (one.chaos, ENCODINGS.index(one.encoding)), default=None))
    if match is None:
        raise InputError("This is not text in a known encoding.", _NOT_TEXT, file.name)
    return match.encoding.replace("_", "-")


def _telling_piece(file: InputFile) -> bytes:
    """The first piece of the file that is not plain ASCII, since a large file is never in memory at once."""
    with file.open() as stream:
        if b"\0" in (piece := stream.read(SAMPLE)):  # UTF-16, in which a newline is two bytes.
            return piece
        while piece and piece.isascii():
            piece = stream.read(SAMPLE)
        return piece + stream.readline(PIECE)
