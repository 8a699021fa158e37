"""What a cell's text means: a number, a missing value, or a word."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from nvclass.data import Array, Coded

SHEET_ERRORS = ("#N/A", "#NULL!", "#DIV/0!", "#REF!", "#VALUE!", "#NUM!", "#NAME?", "#SPILL!", "#CALC!")
# Missing in any column. The further words are missing only among numbers: NA may be a class.
BLANK = ("", "?", *SHEET_ERRORS)
MISSING_WORDS = frozenset((*map(str.lower, BLANK), "na", "n/a", "<na>", "nan", "-nan", "null", "none"))
TRUTH: dict[str | float, float] = {"true": 1, "yes": 1, "false": 0, "no": 0}
# A laboratory's result beyond a limit. Nd is an element.
CENSORED = re.compile(
    r"(?i)(?:<=?|≤|below|b\.?) ?(?:l?l\.?o\.?[dq]|lor|[mi]?d\.?l|lld|lq|pql|[rq]l)\.?"
    r"|n\. ?d\.?|n/d|(?-i:nd|ND)|not detected"
    r"|(?P<side>[<>]=?|[≤≥])\s*(?P<limit>[-+−]?[.,]?\d[\d.,' ]*(?:e[-+]?\d+| ?%)?)"
)
DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[-/. ]+[^\W\d]{3,9}[-/., ]+\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d\d?, \d{4}|\d\d?:\d\d)([T ,:.].*)?"
)
_SIGNS = str.maketrans(
    "−–‐‑－＋．０１２３４５６７８９\xa0\u202f\u2009’", "-----+.0123456789   '", "\u200b\u200e\u200f"
)
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")  # Most cells, which need no further thought.
_NOT_PLAIN = str.maketrans("", "", "0123456789+-eE ")


def _grammar(decimal: str, groups: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?P<group>[{groups}])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*"
    fraction = r"\.[0-9]*" if decimal == "." else ",[0-9]+"  # The comma of `1, 2` is no decimal mark.
    digits = rf"(?:{whole})(?:{fraction})?|[{decimal}][0-9]+"
    return re.compile(rf"(?P<digits>[+-]?(?:{digits}))(?:[eEdD](?P<power>[+-]?[0-9]+)|(?P<percent> ?%))?")


@dataclass(frozen=True)
class NumberStyle:
    decimal: str = "."
    grouped: bool = False  # The other mark separates thousands. Spaces and apostrophes always may.
    missing_codes: tuple[str, ...] = ()

    @cached_property
    def _number(self) -> re.Pattern[str]:
        other = ".,".replace(self.decimal, "") if self.grouped else ""
        return _grammar(self.decimal, f" '{other}")

    @cached_property
    def _coded_numbers(self) -> list[float]:
        """-999 also stands for -999.0."""
        values = (self.number(code.replace(".", self.decimal)) for code in self.missing_codes)
        return [value for value in values if value is not None]

    def match(self, cell: str) -> re.Match[str] | None:
        if cell[:1].isalpha():
            return None
        return self._number.fullmatch((cell if cell.isascii() else cell.translate(_SIGNS)).strip())

    def number(self, cell: str) -> float | None:
        match = self.match(cell)
        if not match:
            return None
        digits = match["digits"].replace(match["group"] or " ", "").replace(",", ".")
        return float(f"{digits}e{-2 if match['percent'] else match['power'] or 0}")

    def censored(self, cell: str) -> tuple[int, float] | None:
        """-1 below a limit or 1 above one, and the cell's value, which is NaN if it states no limit."""
        found = CENSORED.fullmatch(tidy(cell))
        if not found:
            return None
        if not found["limit"]:
            return -1, math.nan
        limit = self.number(found["limit"])
        if limit is None or math.isinf(limit):
            return None
        # Half of a negative limit would lie above it.
        return (1, limit) if found["side"][0] in ">≥" else (-1, min(limit, limit / 2))

    def is_missing(self, cell: str) -> bool:
        return cell.strip().lower() in MISSING_WORDS or cell.strip() in self.missing_codes

    def parse(self, cells: Sequence[str]) -> Array:
        """NaN for a missing cell, and infinity for one that is no finite number."""
        if not "".join(cells).translate(_NOT_PLAIN).replace(self.decimal, ""):
            plain = cells if self.decimal == "." else [cell.replace(",", ".") for cell in cells]
            with suppress(ValueError):
                return self.without_codes(np.fromiter(map(float, plain), float, len(plain)))
        known = {cell: self._value(cell) for cell in set(cells)}
        return self.without_codes(np.fromiter(map(known.__getitem__, cells), float, len(cells)))

    def _value(self, cell: str) -> float:
        if self.is_missing(cell):
            return math.nan
        value = float(cell) if self.decimal == "." and _PLAIN.fullmatch(cell) else self.number(cell)
        return math.inf if value is None else value

    def without_codes(self, values: Array) -> Array:
        codes = self._coded_numbers
        return np.where(np.isin(values, codes), np.nan, values) if codes else values


POINT, COMMA = NumberStyle(".", grouped=True), NumberStyle(",", grouped=True)


def any_number(cell: str) -> float | None:
    """The cell's value with either decimal mark, for use before the mark is known."""
    value = POINT.number(cell)
    return COMMA.number(cell) if value is None else value


def is_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell) or POINT.match(cell) or COMMA.match(cell))


def is_gap(cell: str) -> bool:
    """Missing or beyond a limit, so it does not show whether its column holds numbers or words."""
    return not cell[:1].isdigit() and (cell.lower() in MISSING_WORDS or bool(CENSORED.fullmatch(cell)))


def is_word(cell: str) -> bool:
    """Text that could name a column, unlike a number, a missing value or a slip such as 1.2.3."""
    if is_number(cell) or is_gap(cell):
        return False
    return any(map(str.isalpha, cell)) and cell.lower().lstrip("+-") not in ("inf", "infinity")


def has_fractions(values: Array) -> bool:
    """Measurements do; identifiers and classes seldom."""
    return bool((values[np.isfinite(values)] % 1).any())


def tidy(cell: str) -> str:
    """Without the differences that nobody can see: outer spaces, and how an accent is stored."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").replace("\u200b", "").strip()


def tidied(cells: Sequence[str]) -> list[str]:
    return list(map(str.strip if "".join(cells).isascii() else tidy, cells))


def loose(text: str) -> str | float:
    """Equal for spellings that differ only in case, spacing or the way a number is written."""
    value = any_number(text)
    return (
        "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
        if value is None
        else value
    )


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Sorted, and as numbers if they all are."""
    ordered = sorted(names)
    if all(map(is_number, ordered)):
        ordered.sort(key=lambda name: any_number(name) or 0.0)
    return tuple(ordered)


def encode(cells: Sequence[str], missing: Iterable[str] = BLANK) -> Coded:
    order: defaultdict[str, int] = defaultdict(count().__next__)  # Hashes each cell only once.
    first_seen = np.fromiter(map(order.__getitem__, cells), np.intp, len(cells))
    spelled = tidied(list(order))
    names = in_order(set(spelled).difference(missing))
    position = {name: code for code, name in enumerate(names)}
    return Coded(names, np.array([position.get(name, -1) for name in spelled], np.intp)[first_seen])
