"""Settings for reading a table."""

import codecs
from dataclasses import dataclass

from nvclass.data import Layout
from nvclass.keys import FLAG, TEXT, Kind, choice, either, integer, key, list_of

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
BELOW_LIMIT = ("half", "missing", "error")


def _mark(marks: dict[str, str], **spellings: str) -> Kind:
    """A mark given by its name or as itself; the value is the name."""
    words = choice("auto", *marks)
    names = {mark: name for name, mark in marks.items()} | {"\\t": "tab"} | spellings
    return Kind(words.expects, lambda text: words.parse(names.get(text.lower(), text)))


def _parse_encoding(text: str) -> str:
    if text.lower() == "auto":
        return "auto"
    try:
        "a".encode(text)  # Refuses codecs that are not for text, such as zlib.
    except LookupError:
        raise ValueError from None
    name = codecs.lookup(text).name
    if name in ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7"):
        raise ValueError
    return name


# fmt: off
@dataclass(frozen=True)
class ReadOptions:
    missing: str = key(
        "Missing", choice("impute", "drop", "error"), "impute",
        "Rows with empty cells: fill them from the training rows, leave them out, or stop.")
    missing_codes: tuple[str, ...] = key(
        "MissingCodes", list_of(TEXT, "a list such as [-999, .]"), (),
        "More spellings of a missing value, besides an empty cell, ?, NA, N/A, NaN, null and None.")
    sentinels: bool | None = key(
        "Sentinels", FLAG, None,
        "Whether a code such as -999 or 9999, far from its column's other values, is missing. "
        "By default Yes, or what the model was trained with.")
    below_limit: str | None = key(
        "BelowLimit", choice(*BELOW_LIMIT), None,
        "What <0.05, <LOD and n.d. become: half the limit, a missing value, or an error. "
        "By default half, or what the model was trained with.")
    separator: str = key(
        "Separator", _mark(SEPARATORS, spaces="space", whitespace="space", tabs="tab", pipe="bar"), "auto",
        "What separates cells. space means any run of spaces and tabs.")
    decimal: str = key(
        "Decimal", _mark(DECIMALS, dot="point", period="point"), "auto",
        "The decimal mark. Once it is set, the other mark may separate thousands.")
    encoding: str = key(
        "Encoding", Kind("auto, or an encoding such as utf-8, cp1251 or cp1252", _parse_encoding), "auto",
        "The text encoding. auto tells UTF-8, UTF-16, Windows Cyrillic and Windows Western apart.")
    header: bool | str = key(
        "Header", either(choice("auto"), FLAG), "auto", "Whether the table's first row names the columns.")
    skip_lines: int | None = key(
        "SkipLines", integer(0), None, "Lines above the table. By default titles are recognised and skipped.")
    sheet: str | None = key(
        "Sheet", Kind("a sheet's name, or its number from 1", str), None,
        "A workbook's sheet. By default the first that holds a table.")
# fmt: on


def missing_codes(read: ReadOptions, layout: Layout | None) -> tuple[str, ...]:
    """A model remembers the codes of its training file, or one would be taken for a measurement."""
    return tuple(dict.fromkeys((*read.missing_codes, *(layout.origin.missing_codes if layout else ()))))
