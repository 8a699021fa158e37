"""The pattern files of SNNS, FANN and LIBSVM."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from nvclass.data import Array
from nvclass.errors import InputError
from nvclass.io import limits
from nvclass.io.cells import NumberStyle, is_number
from nvclass.io.columns import Block, Table, number_text, numbered
from nvclass.io.text import TextFile
from nvclass.wording import quoted

_FANN_HEADER = re.compile(r"\s*([0-9]{1,12})[ \t]+([0-9]{1,9})[ \t]+([0-9]{1,9})[ \t]*\n")
_LIBSVM_PAIR = re.compile(r"([0-9]{1,9}):(\S+)")
_LIBSVM_ROW = re.compile(r"([-+.,\w]+\s+)?(qid:\d+\s+)?[0-9]+:[-+.\w]+(\s+[0-9]+:[-+.\w]+)*")
_SNNS_KEY = re.compile(r"(?i)\s*([a-z][a-z.\s]{0,60}):\s*(.*)")

Lines = Iterable[tuple[int, str]]


def _uncommented(text: TextFile) -> Iterator[tuple[int, str]]:
    return ((number, kept) for number, line in text.lines() if (kept := line.partition("#")[0].strip()))


def is_snns(head: str) -> bool:
    return bool(re.search(r"(?im)^\s*SNNS\s+pattern\s+definition", head[:1000]))


def read_snns(text: TextFile) -> Table:
    file, header = text.file.name, {}
    lines = list(_uncommented(text))
    start = next((i for i, (_, line) in enumerate(lines) if is_number(line.split()[0])), len(lines))
    for _, line in lines[:start]:
        if found := _SNNS_KEY.fullmatch(line):
            header[" ".join(found[1].lower().split())] = found[2]

    def count(name: str, default: str = "") -> int:
        value = header.get(f"no. of {name}", default)
        if not re.fullmatch(r"[0-9]{1,12}", value):
            raise InputError(f"The SNNS header gives no 'No. of {name}'.", "Add it as a whole number.", file)
        return int(value)

    if count("variable input dimensions", "0") or count("variable output dimensions", "0"):
        raise InputError("The SNNS patterns vary in size.", "Export patterns of one fixed size.", file)
    shape = count("patterns"), count("input units"), count("output units", "0")
    return _patterns(text, "SNNS", lines[start:], *shape, class_names=count("classes", "0") > 0)


def is_fann(head: str) -> bool:
    """Three counts that fit the lines below, which are not just more rows of a table with three columns."""
    header = _FANN_HEADER.match(head)
    if not header:
        return False
    rows, inputs, outputs = map(int, header.groups())
    lines = [line.split() for line in head[header.end() :].split("\n", 40)[:40] if line.strip()]
    if not rows or not inputs or not lines or not all(map(is_number, lines[0])):
        return False
    widths = [len(line) for line in lines]
    complete = len(head.split()) == 3 + rows * (inputs + outputs)
    if set(widths) == {3}:
        targets = [len(set(line)) for line in lines[1::2]]
        return (inputs, outputs) == (3, 3) and (complete or (len(targets) > 9 and set(targets) == {2}))
    return complete or widths[:2] == [inputs, outputs] or widths[0] == inputs + outputs != 3


def read_fann(text: TextFile) -> Table:
    lines = _uncommented(text)
    rows, inputs, outputs = map(int, next(lines)[1].split())
    return _patterns(text, "FANN", lines, rows, inputs, outputs)


def _patterns(
    text: TextFile, kind: str, lines: Lines, rows: int, inputs: int, outputs: int, class_names: bool = False
) -> Table:
    """Both formats are a stream of numbers, each pattern's inputs and then its outputs, on any lines."""
    file, width = text.file.name, inputs + outputs + class_names
    limits.check(width, limits.COLUMNS, "columns", file)
    limits.check(rows * width, limits.CELLS, "cells", file)
    parts = [np.empty(0)]
    counts: list[int] = []  # Of the words on each line, and the lines' numbers.
    numbers: list[int] = []
    names: list[str] = []
    seen, lines = 0, iter(lines)
    while batch := list(islice(lines, 5000)):
        split = [line.split() for _, line in batch]
        words = [word for line in split for word in line]
        if class_names:
            at = slice((width - 1 - seen) % width, None, width)
            names += words[at]
            words[at] = ["0"] * len(words[at])
        parts.append(NumberStyle().parse(words))
        counts += map(len, split)
        numbers += [number for number, _ in batch]
        if np.isinf(parts[-1]).any():
            bad = int(np.isinf(parts[-1]).argmax())
            line = int(np.repeat(numbers, counts)[seen + bad])
            raise InputError(f"{quoted(words[bad])} is not a finite number.", "Correct it.", file, line)
        seen += len(words)
    if seen != rows * width or not seen:
        cause = (
            f"The {kind} header promises {rows:,} patterns of {width:,} values, but {seen:,} values follow."
        )
        raise InputError(cause, "Correct the counts, or copy the file again if it was cut short.", file)
    starts = np.repeat(numbers, counts)[::width].copy()
    values = np.concatenate(parts).reshape(rows, width)
    labels = names or (_classes(file, values[:, inputs:], starts) if outputs else None)
    table = _table(file, numbered(inputs), values[:, :inputs], labels, starts)
    table.decisions = {"Format": f"{kind} patterns", "Encoding": text.encoding}
    if outputs > 1 and not names:
        table.decisions["Classes"] = f"1 to {outputs}, the output that is on"
    return table


def _classes(file: str, targets: Array, lines: Array) -> list[str]:
    if targets.shape[1] == 1:
        return list(map(number_text, targets[:, 0].tolist()))
    on = targets == targets.max()
    one_hot = (on.sum(axis=1) == 1) & (on | (targets == targets.min())).all(axis=1)
    if (targets == targets.flat[0]).all():  # Placeholders, in a file of vectors to classify.
        return [""] * len(targets)
    if not one_hot.all():
        cause = "This row does not have exactly one output on, so it has no class."
        remedy = "Give each row one high output and the rest low, or a single output."
        raise InputError(cause, remedy, file, int(lines[one_hot.argmin()]))
    return list(map(str, (on.argmax(axis=1) + 1).tolist()))


def _table(file: str, names: list[str], x: Array, labels: Sequence[str] | None, lines: Array) -> Table:
    text = {} if labels is None else {len(names): labels}
    table = Table(file, names + ["class"] * len(text), lambda _: [Block(lines, text, x)], named=False)
    table.label, table.as_text, table.decimal = next(iter(text), None), set(text), "."
    return table


def is_libsvm(head: str) -> bool:
    """Most lines are a label and index:value pairs, and not just times such as 12:30."""
    lines = [kept for line in head.split("\n", 20)[:20] if (kept := line.partition("#")[0].strip())]
    rows = [line for line in lines if len(line.split()) > 1 or ":" in line]
    matching = [line for line in rows if _LIBSVM_ROW.fullmatch(line)]
    times = all(re.fullmatch(r"([^:\s]+\s+)?(\d\d:\d\d\s*)+", line) for line in matching)
    return (
        2 * len(matching) > len(rows) and not times and not any("," in line.split()[-1] for line in matching)
    )


def read_libsvm(text: TextFile) -> Table:
    file = text.file.name
    labels, lines, counts = [], [], []
    indices: list[int] = []
    values: list[float] = []
    for number, line in _uncommented(text):
        words = [word for word in line.split() if not word.startswith("qid:")]
        label = words.pop(0) if words and ":" not in words[0] else ""
        if "," in label:
            raise InputError("This row has several labels.", "Give each row one class.", file, number)
        row = dict(_pair(word, file, number) for word in words)
        if len(row) < len(words):
            raise InputError("An index is given twice.", "Give each feature once.", file, number)
        labels.append(label)
        lines.append(number)
        counts.append(len(row))
        indices += row.keys()
        values += row.values()
    first, last = min(1, min(indices, default=1)), max(indices, default=1)
    limits.check(last, limits.COLUMNS, "columns", file)
    limits.check(last * len(lines), limits.CELLS, "cells", file)
    x = np.zeros((len(lines), last + 1 - first))
    x[np.repeat(np.arange(len(lines)), counts), np.array(indices, np.intp) - first] = values
    names = [f"x{index}" for index in range(first, last + 1)]
    table = _table(file, names, x, labels if any(labels) else None, np.array(lines))
    between = set(range(lines[0], lines[-1])).difference(lines)
    table.skipped = dict.fromkeys(between, "a comment, or empty")
    table.sparse, table.decisions = True, {"Format": "LIBSVM; absent values are 0", "Encoding": text.encoding}
    return table


def _pair(word: str, file: str, line: int) -> tuple[int, float]:
    found = _LIBSVM_PAIR.fullmatch(word)
    try:
        if found and "_" not in word and not math.isinf(value := float(found[2])):
            return int(found[1]), value
    except ValueError:
        pass
    raise InputError(f"{quoted(word)} is not index:value.", "Write it like 3:0.25.", file, line)
