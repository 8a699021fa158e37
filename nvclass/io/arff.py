"""Weka's ARFF, with dense or sparse rows."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice

import numpy as np

from nvclass.errors import InputError
from nvclass.io import limits
from nvclass.io.columns import Block, Table
from nvclass.io.header import column_names
from nvclass.io.rows import EMPTY, Row, ragged
from nvclass.io.text import TextFile
from nvclass.wording import named, quoted

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{},]|[^\s,{}%]+""")
_SPECIAL = re.compile(r"""['"{%\s]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    levels: tuple[str, ...] | None

    @property
    def numeric(self) -> bool:
        return self.kind in ("numeric", "real", "integer")

    @property
    def zero(self) -> str:
        """What a sparse row leaves out."""
        return self.levels[0] if self.levels else "0" if self.numeric else ""


def is_arff(head: str) -> bool:
    lines = (line.strip() for line in head.split("\n", 2000)[:2000])
    return next((line for line in lines if line and line[0] != "%"), "").lower().startswith("@relation")


def read_arff(text: TextFile) -> Table:
    file = text.file.name
    attributes, data_line = _declarations(text)
    weighted = "The ARFF rows carry weights, which are not used."

    def blocks(_: Collection[int]) -> Iterator[Block]:
        lines = dropwhile(lambda line: line[0] <= data_line, text.lines())
        others: dict[int, str] = {}
        while batch := list(islice(lines, 1 + 200_000 // len(attributes))):
            rows = [Row(n, _cells(line, attributes, file, n)) for n, line in batch if _has_content(line)]
            others.update((n, "a comment" if s.strip() else EMPTY) for n, s in batch if not _has_content(s))
            if rows:  # What follows the last row is not in the table.
                table.skipped |= {n: others.pop(n) for n in list(others) if n < rows[-1].line}
            for row in rows:
                if len(row.cells) != len(attributes):
                    raise ragged(file, row, len(attributes))
            if weighted not in table.notes and any(re.search(r",\s*\{[\d.]+\}\s*$", s) for _, s in batch):
                table.notes.append(weighted)
            columns = dict(enumerate(zip(*(row.cells for row in rows), strict=True)))
            _check_levels(file, rows, attributes)
            yield Block(np.array([row.line for row in rows], np.int64), columns)

    names = column_names([attribute.name for attribute in attributes], len(attributes))[0]
    table = Table(file, names, blocks, decimal=".")
    table.categorical = {j for j, attribute in enumerate(attributes) if attribute.levels}
    table.dates = {j for j, attribute in enumerate(attributes) if attribute.kind == "date"}
    table.strings = {j for j, attribute in enumerate(attributes) if attribute.kind == "string"}
    table.as_text = {j for j, attribute in enumerate(attributes) if not attribute.numeric}
    table.decisions = {"Format": "Weka ARFF", "Encoding": text.encoding}
    return table


def _has_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "%")


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _plain(token: str) -> str:
    if token[1:-1] == "?" and token[0] == token[-1]:  # Only a bare ? is missing.
        return "'?'"
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return token


def _values(tokens: list[str]) -> list[str]:
    return [_plain(token) for token in tokens if token not in ("{", "}", ",")]


def _declarations(text: TextFile) -> tuple[list[_Attribute], int]:
    file = text.file.name
    attributes: list[_Attribute] = []
    for number, line in text.lines():
        keyword, *rest = _tokens(line) or ["@relation"]
        if keyword.lower() == "@data" and attributes:
            return attributes, number
        if keyword.lower() == "@relation":
            continue
        kind = rest[1].lower() if keyword.lower() == "@attribute" and len(rest) > 1 else ""
        if kind not in ("numeric", "real", "integer", "string", "date", "{"):
            remedy = "Write @attribute, a name, and numeric, string, date or {values}."
            raise InputError(
                f"{quoted(line.strip())} is no attribute that can be read.", remedy, file, number
            )
        levels = tuple(_values(rest[1:])) if kind == "{" else None
        attributes.append(_Attribute(_plain(rest[0]), kind, levels))
        limits.check(len(attributes), limits.COLUMNS, "columns", file)
    raise InputError("The ARFF file has no @data line.", "Copy it again if it was cut short.", file)


def _cells(line: str, attributes: list[_Attribute], file: str, number: int) -> list[str]:
    if not _SPECIAL.search(line):
        return line.split(",")
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3] == "{":  # The row's weight.
        del tokens[-3:]
    values = _values(tokens)
    if tokens[0] != "{":
        return values
    cells = [attribute.zero for attribute in attributes]
    for index, value in zip(values[::2], [*values[1::2], None], strict=False):
        if value is None or not re.fullmatch(r"[0-9]{1,9}", index) or int(index) >= len(cells):
            remedy = f"Write pairs of an index from 0 to {len(cells) - 1} and a value."
            raise InputError(f"{quoted(index)} does not start a sparse value.", remedy, file, number)
        cells[int(index)] = value
    return cells


def _check_levels(file: str, rows: list[Row], attributes: list[_Attribute]) -> None:
    for j, attribute in enumerate(attributes):
        if attribute.levels:
            allowed = {*attribute.levels, "?"}
            if row := next((row for row in rows if row.cells[j] not in allowed), None):
                cause = f"{quoted(row.cells[j])} is not a declared value of {quoted(attribute.name)}."
                raise InputError(cause, f"Use {named(attribute.levels)}, or declare it.", file, row.line)
