"""How an options dataclass declares its settings keys: name, kind of value, default and help."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nvclass.errors import require


@dataclass(frozen=True)
class Kind:
    """A kind of value. `parse` raises ValueError for text that is not `expects`."""

    expects: str
    parse: Callable[[str], Any]
    file: Literal["input", "output"] | None = None
    is_list: bool = False


@dataclass(frozen=True)
class Key:
    name: str
    kind: Kind
    default: Any
    help: str
    aliases: tuple[str, ...]
    when: Mapping[str, tuple[Any, ...]]

    def applies_to(self, options: Any) -> bool:
        return all(getattr(options, field) in values for field, values in self.when.items())


def key(
    name: str, kind: Kind, default: Any, help: str, *, aliases: tuple[str, ...] = (), **when: tuple[Any, ...]
) -> Any:
    """A dataclass field set by a key. `method=("lda",)` means: used only when that field has such a value."""
    return dataclasses.field(default=default, metadata={"key": Key(name, kind, default, help, aliases, when)})


def keys_of(group: Any) -> Iterator[tuple[str, Key]]:
    """Field names and keys of an options dataclass or of one of its instances."""
    return ((f.name, f.metadata["key"]) for f in dataclasses.fields(group) if "key" in f.metadata)


def show(value: Any) -> str:
    """A value as a settings file spells it."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, range):
        return f"{value[0]}..{value[-1]}"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "not set" if value is None else str(value)


def as_alternatives(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Each name's value or, if it has several, all of them as a settings file spells them."""
    found: dict[str, dict[Any, None]] = {}
    for name, value in pairs:
        found.setdefault(name, {})[value] = None
    return {
        name: next(iter(all_)) if len(all_) == 1 else "|".join(map(show, all_))
        for name, all_ in found.items()
    }


def unquote(text: str) -> str:
    text = text.strip()
    quoted = len(text) > 1 and text[0] + text[-1] in ('""', "''", "“”", "‘’", "«»")
    return text[1:-1] if quoted else text


def split_outside(text: str, separators: str) -> list[str]:
    """Split at separators that stand outside quotes and brackets."""
    parts, start, depth = [], 0, 0
    for token in re.finditer(r""""[^"]*"|(?<!\w)'[^']*'|.""", text, re.DOTALL):
        depth += (token[0] == "[") - (token[0] == "]")
        if depth == 0 and len(token[0]) == 1 and token[0] in separators:
            parts.append(text[start : token.start()])
            start = token.end()
    return [part.strip() for part in (*parts, text[start:])]


def number(low: float = -math.inf, high: float = math.inf, *, strict: bool = False) -> Kind:
    """A finite number within the bounds, which `strict` excludes. A decimal comma is fine."""

    def parse(text: str) -> float:
        # 1,000 could be one or a thousand, and float() would take 1_0 for ten.
        require("_" not in text and not re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text))
        value = float(text.lower().replace(",", ".").replace("d", "e").replace("−", "-"))
        require(math.isfinite(value) and (low < value < high if strict else low <= value <= high))
        return value

    if math.isfinite(high):
        bounds = f" between {low:g} and {high:g}" if strict else f" from {low:g} to {high:g}"
    else:
        bounds = "" if math.isinf(low) else f" above {low:g}" if strict else f" of {low:g} or more"
    return Kind(f"a number{bounds}", parse)


def integer(low: int, high: int = 10**9) -> Kind:
    def parse(text: str) -> int:
        require(re.fullmatch(r"\+?\d{1,20}", text) and low <= int(text) <= high)
        return int(text)

    bounds = f"of {low} or more" if high == 10**9 else f"from {low} to {high}"
    return Kind(f"a whole number {bounds}", parse)


def _lookup(expects: str, values: Mapping[str, Any]) -> Kind:
    def parse(text: str) -> Any:
        require(text.lower() in values)
        return values[text.lower()]

    return Kind(expects, parse)


def choice(*words: str) -> Kind:
    """One of these words in any case; the value is the word as spelled here."""
    expects = words[0] if len(words) == 1 else f"{', '.join(words[:-1])} or {words[-1]}"
    return _lookup(expects, {word.lower(): word for word in words})


def either(*kinds: Kind) -> Kind:
    def parse(text: str) -> Any:
        for kind in kinds[:-1]:
            try:
                return kind.parse(text)
            except ValueError:
                continue
        return kinds[-1].parse(text)

    return Kind(", or ".join(kind.expects for kind in kinds), parse)


def list_of(item: Kind, expects: str) -> Kind:
    """`[a, b]` as a tuple. Brackets are optional; semicolons separate items that hold decimal commas."""

    def parse(text: str) -> tuple[Any, ...]:
        inner = text[1:-1] if text[:1] + text[-1:] == "[]" else text
        parts = split_outside(inner, ";")
        if len(parts) == 1:
            parts = split_outside(inner, ",")
        values = tuple(item.parse(unquote(part)) for part in parts if part)
        require(values)
        return values

    return Kind(expects, parse, item.file, is_list=True)


def _parse_span(text: str) -> range:
    low, _, high = text.partition("..")
    first, last = (integer(1, 200).parse(end.strip()) for end in (low, high or low))
    require(first <= last)
    return range(first, last + 1)


def _parse_path(text: str) -> Path:
    require(text and text.isprintable())
    # Settings typed on Windows use backslashes, and must also run on the cluster.
    path = Path(text.replace("\\", "/"))
    return path.expanduser() if path.parts[:1] == ("~",) else path


FLAG = _lookup("Yes or No", {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False})
POSITIVE = number(0, strict=True)
TEXT = Kind("text", str)
SPAN = Kind("a count from 1 to 200, or a range such as 1..9", _parse_span)
INPUT_FILE = Kind("a file name", _parse_path, "input")
OUTPUT_FILE = Kind("a file name", _parse_path, "output")
COLUMN = Kind("a column's name, or its number from 1", str)
COLUMNS = list_of(COLUMN, "a list of column names or numbers, such as [depth, 3]")
