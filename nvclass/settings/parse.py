"""A settings file as keys and values, still text, each with its line."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nvclass.errors import InputError
from nvclass.io import limits
from nvclass.io.text import read_text
from nvclass.keys import show, split_outside

SETTINGS_CHARACTERS = 2**18
YAML_ALIASES = 100
YAML_NULLS = ("", "~", "null", "Null", "NULL")  # Unless quoted, these leave a key unset.


@dataclass(frozen=True)
class Entry:
    key: str
    text: str
    file: str
    line: int | None = None
    folder: Path = Path()  # Relative paths start here.

    def error(self, cause: str, remedy: str = "") -> InputError:
        return InputError(cause, remedy, self.file, self.line)


@dataclass
class Parsed:
    entries: list[Entry] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    sha256: str = ""


def parse_file(path: Path) -> Parsed:
    content = read_text(path)
    limits.check(len(content.text), SETTINGS_CHARACTERS, "characters of settings", str(path))
    parsed = Parsed(sha256=content.sha256)
    if path.suffix.lower() in (".yaml", ".yml"):
        _parse_yaml(content.text, path, parsed)
        return parsed
    for number, line in enumerate(content.text.split("\n"), 1):
        if line := split_outside(line, "#")[0]:
            _add_line(parsed, line, str(path), number, path.parent)
    return parsed


def parse_overrides(lines: Iterable[str]) -> Parsed:
    parsed = Parsed()
    for line in lines:
        _add_line(parsed, line, "--set", None, Path())
    return parsed


def parse_mapping(values: Mapping[str, Any]) -> Parsed:
    def spell(value: Any) -> str:
        value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's arrays and numbers.
        if isinstance(value, list | tuple):
            return _as_list(map(spell, value))
        return repr(value) if isinstance(value, float) else show(value)

    return Parsed([Entry(str(k), spell(v), "settings") for k, v in values.items() if v is not None])


def _add_line(parsed: Parsed, line: str, file: str, number: int | None, folder: Path) -> None:
    key, equals, value = line.partition("=")
    if equals and key.strip():
        parsed.entries.append(Entry(key.strip(), value.strip(), file, number, folder))
        return
    remedy = "Write Key=Value, or start a comment with #."
    if re.match(r"\w+\s*:", line):
        remedy = "Write Key=Value. For `Key: Value`, the file's name must end in .yaml."
    parsed.errors.append(InputError(f"{line[:60]!r} is not a setting.", remedy, file, number))


def _as_list(items: Iterable[str]) -> str:
    def quoted(item: str) -> str:
        return f'"{item}"' if re.search(r"[,;|\[\]]", item) else item

    return f"[{', '.join(map(quoted, items))}]"


def _parse_yaml(text: str, path: Path, parsed: Parsed) -> None:
    """Nodes, not values: YAML would make 2_2 the number 22, and would let a repeated key pass."""
    import yaml

    name, remedy = str(path), "Write one `Key: Value` a line."
    try:
        depth = aliases = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            limits.check(depth, 10, "levels of nesting", name)
            limits.check(aliases, YAML_ALIASES, "YAML aliases", name)
        root = yaml.compose(text, yaml.BaseLoader)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"This is not valid YAML: {getattr(error, 'problem', None) or 'a character is not allowed'}."
        raise InputError(cause, remedy, name, mark and mark.line + 1) from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError("The file holds no YAML keys.", remedy, name)
    for key, value in root.value:
        items, line = (
            value.value if isinstance(value, yaml.SequenceNode) else [value],
            key.start_mark.line + 1,
        )
        if isinstance(value, yaml.ScalarNode) and not value.style and value.value in YAML_NULLS:
            continue
        if all(isinstance(node, yaml.ScalarNode) for node in (key, *items)):
            spelled = value.value if isinstance(value, yaml.ScalarNode) else _as_list(n.value for n in items)
            parsed.entries.append(Entry(key.value, spelled.strip(), name, line, path.parent))
        else:
            parsed.errors.append(InputError("Settings cannot be nested.", remedy, name, line))
