"""Splitting lines into cells, and finding the separator to split them by."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from nvclass.data import Layout
from nvclass.errors import InputError
from nvclass.io.cells import COMMA, is_number
from nvclass.io.options import SEPARATORS
from nvclass.io.rows import Row, is_sentence, likely_rows, usual_width, without_preamble
from nvclass.wording import quoted

# A spreadsheet's errors, such as #N/A and #DIV/0!, are cells.
_HASH = r"#(?!N/A|[^\W\d_a-zа-я][^\sa-zа-я,;|]*[!?])"
_STARTS_WITH_HASH = re.compile(_HASH)
_REMARK = re.compile(rf'\s{_HASH}[^"]*$')


def split_rows(file: str, text: str, first_line: int, separator: str) -> Iterator[Row]:
    """Every line's cells. Whether one that starts with # is a comment depends on the table."""
    lines = enumerate(text.removesuffix("\n").split("\n") if text else (), first_line)
    indent = " " if separator == "\t" else " \t"
    for number, line in lines:
        hashed = "#" in line and bool(_STARTS_WITH_HASH.match(line.lstrip(indent)))
        prose = hashed and line.lstrip()[1:2] in indent
        if separator == " " and prose:
            line = '"" ' + line.lstrip("# \t")  # The mark is no cell here, so the line can never fit.
        elif separator == " " and "#" in line:
            line = line.lstrip()
            remark = _REMARK.search(line, max(0, len(line) - 500))
            line = line[: remark.start()] if remark else line
        if '"' not in line or (prose and line.count('"') % 2):
            yield Row(number, line.split(None if separator == " " else separator) or [""], hashed)
        else:
            yield Row(number, _quoted_cells(file, number, line, lines, separator) or [""], hashed)


def _quoted_cells(file: str, number: int, line: str, rest: Iterator[tuple[int, str]], mark: str) -> list[str]:
    """A quoted cell may go on over further lines, which are taken from `rest`."""
    if mark == " ":
        line = line.replace("\t", " ").strip()
    elif '" ' in line:
        line = re.sub(rf'" +(?=[{mark}]|$)', '"', line)
    taken = [line]
    reader = csv.reader(_lines(taken, rest), delimiter=mark, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
        if len(taken) == 1 or not _are_rows(taken, mark):
            return cells
    except csv.Error:
        pass
    if len(taken) == 1 and line.count('"') % 2 == 0:  # "Big" blast: the quotes are part of the text.
        return next(csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True))
    cause = "A quotation mark opens a cell and does not close it in this row."
    remedy = 'If it is a ditto mark, write the value out. Else close it; inside quotes, write it as "".'
    raise InputError(cause, remedy, file, number)


def _lines(taken: list[str], rest: Iterator[tuple[int, str]]) -> Iterator[str]:
    """The line in `taken`, then further ones, which are added to it."""
    yield taken[0] + "\n"
    for _, line in rest:
        taken.append(line)
        yield line + "\n"


def _are_rows(lines: list[str], mark: str) -> bool:
    """Two stray quotes, such as ditto marks, would make one cell of all the rows between them."""
    first, *others = (line.split(None if mark == " " else mark) for line in lines)
    alike = [cells for cells in others if len(cells) >= len(first) > 1]
    if len(first) != len(others[-1]) or 2 * len(alike) <= len(others):
        return False
    numbered = any(is_number(a) and is_number(b) for a, b in zip(first, others[-1], strict=True))
    return numbered or all('"' in map(str.strip, cells) for cells in (first, others[-1]))


@dataclass(frozen=True)
class _Trial:
    """The first rows under one separator. `even` are those of the commonest width."""

    mark: str
    rows: list[Row]
    even: list[list[str]]

    @property
    def score(self) -> tuple[int, int]:
        """The right separator leaves the most characters in whole numbers."""
        score = 0
        for cell in chain.from_iterable(self.even):
            if is_number(cell):
                score += len("".join(cell.split()))
            elif self.mark == " " and "," in cell:  # In `2,3 kg,A`, the space makes a number by chance.
                score -= len(cell)
        return score, len(self.even)

    def outranks_spaces(self, spaces: "_Trial") -> bool:
        """Spaces cut `sample 7` into a word and a number, and would win on numbers alone."""
        late = self.even[len(self.even) // 2 :]
        unsplit = sum(any(map(_has_several_values, cells)) for cells in late)
        # An even count of commas proves less, since they may be decimal marks.
        return 2 * unsplit < len(late) and len(self.even) >= len(spaces.even) + (self.mark == ",")


def _has_several_values(cell: str) -> bool:
    words = cell.split()
    return len(words) > 1 and not is_number(cell) and (is_number(words[0]) or sum(map(is_number, words)) > 1)


def find_separator(file: str, head: str, line: int, layout: Layout | None) -> str:
    head = "\n".join(head.split("\n", 3000)[:3000])
    trials = []
    for mark in SEPARATORS.values():
        rows: list[Row] = []
        if mark in head or (mark == " " and re.search(r"[^\S\n]", head)):
            with suppress(InputError):  # Quotes only pair up under the right separator.
                rows.extend(islice(likely_rows(split_rows(file, head, line, mark)), 120))
        rows = without_preamble(rows)
        width, late = usual_width(rows) if rows else 0, rows[len(rows) // 2 :]
        if width > 1 and 2 * sum(len(row.cells) > 1 for row in late) >= len(late):
            even = [row.cells[:40] for row in rows if len(row.cells) == width]
            trials.append(_Trial(mark, rows, even[1:] if even[1:] and is_sentence(even[0]) else even))
    if not trials:
        return ";"  # One column: a separator that its cells do not hold.
    if trials[-1].mark == " " and any(trial.outranks_spaces(trials[-1]) for trial in trials[:-1]):
        trials.pop()
    best = max(trials, key=lambda trial: trial.score) if len(trials) > 1 else trials[0]
    if best.mark == "," and all(COMMA.match(",".join(row.cells)) for row in best.rows[1:]):
        line, cells, _ = best.rows[0]
        if len(cells) == 1:
            return ";"  # One column with decimal commas, under its name.
        if layout and len(layout.features) == 1 and COMMA.match(",".join(cells)):
            cause = f"{quoted(','.join(cells))} could be one number or two cells."
            raise InputError(cause, "Add a header, or set Separator=comma or semicolon.", file, line)
    return best.mark
