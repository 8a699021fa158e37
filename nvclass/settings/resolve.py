"""From parsed text to checked options, with every mistake reported at once."""

import glob
import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from nvclass.errors import InputError, InputErrors, SettingError, raise_all
from nvclass.keys import Key, as_alternatives, keys_of, split_outside, unquote
from nvclass.methods import METHODS, load_method
from nvclass.methods.recipe import Recipe
from nvclass.settings.options import TYPES
from nvclass.settings.parse import Entry, Parsed, parse_file, parse_mapping
from nvclass.settings.schema import GROUPS, NEEDS, TOPICS, declarations, default_method, proper_name

Group = TypeVar("Group")
CANDIDATES = 10_000
MISTAKES_SHOWN = 30


@dataclass(frozen=True)
class Settings:
    file: Path | None
    sha256: str
    entries: dict[str, Entry]
    values: dict[tuple[type, str], tuple[Any, ...]]  # Each given key's alternatives.

    @property
    def job(self) -> str:
        return self.value("TYPE")

    def options(self, group: type[Group]) -> Group:
        return self._combinations(group)[0]

    @cached_property
    def recipes(self) -> list[Recipe]:
        """Each combination of the alternatives."""
        return [
            replace(recipe, options=options)
            for recipe in self._combinations(Recipe)
            for options in self._combinations(load_method(recipe.method).options)
        ]

    def _combinations(self, group: Any) -> list[Any]:
        """Keys that do not apply keep their defaults."""
        keys = dict(keys_of(group))
        given = {
            field: values for field, key in keys.items() if (values := self.values.get((group, key.name)))
        }
        if group is Recipe:
            given.setdefault("method", (default_method(self.job),))
        if "scheme" in keys and "TimeColumn" in self.entries:
            given.setdefault("scheme", ("forward",))
        if "folds" in given and "scheme" in keys:
            given.setdefault("scheme", ("kfold",))
        found = []
        for values in itertools.product(*given.values()):
            options = group(**dict(zip(given, values, strict=True)))
            idle = {field: keys[field].default for field in given if not keys[field].applies_to(options)}
            found.append(replace(options, **idle))
        return list(dict.fromkeys(found))

    def value(self, name: str) -> Any:
        """What a key was given, even if this run does not use it."""
        return next((values[0] for (_, given), values in self.values.items() if given == name), None)

    def effective(self) -> dict[str, Any]:
        """Every key that this run uses, given or not. Alternatives are spelled as in a settings file."""
        used: list[tuple[Key, Any]] = []
        for group in GROUPS[self.job]:
            if group is Recipe:
                used += [pair for recipe in self.recipes for pair in recipe.used()]
            else:
                options: Any = self.options(group)
                used += [(key, getattr(options, f)) for f, key in keys_of(group) if key.applies_to(options)]
        return as_alternatives((key.name, value) for key, value in used)

    def locate(self, error: InputError) -> InputError:
        """Give a complaint about a key the place where that key was set."""
        if isinstance(error, InputErrors):
            return InputErrors([self.locate(one) for one in error.errors])
        if not isinstance(error, SettingError):
            return error
        if entry := self.entries.get(error.key):
            return entry.error(error.cause, error.remedy)
        return InputError(error.cause, error.remedy, self.file)


def load_settings(file: Path | None, *overrides: Parsed) -> Settings:
    """Later sources override earlier ones."""
    sources = [parse_file(file) if file else Parsed(), *overrides]
    errors = [error for source in sources for error in source.errors]
    entries: dict[str, Entry] = {}
    typed = {entry.key.lower(): entry.text.lower() for source in sources for entry in source.entries}
    likely = [name for name in METHODS if name in typed.get("method", default_method(typed.get("type")))]
    for source in sources:
        entries |= _by_name(source.entries, errors, likely)
    job = next(
        (name for name in TYPES if "TYPE" in entries and unquote(entries["TYPE"].text).lower() == name), None
    )
    values: dict[tuple[type, str], tuple[Any, ...]] = {}
    counts = []
    for name, entry in sorted(entries.items(), key=lambda item: item[0] != "Method"):
        # A key that this job ignores is not checked, but without a job all are, to save the user a round.
        declared = declarations(name, job, values.get((Recipe, "Method"), [default_method(job)]))
        try:
            for group, key in declared if job or len(declared) == 1 else ():
                values[group, name] = _parse(key, entry, group is Recipe or group not in TOPICS)
        except InputError as error:
            errors.append(error)
        counts.append(max((len(values.get((group, name), "1")) for group, _ in declared), default=1))
    for name in NEEDS.get(job, ("PatternFile",)) if job else ("TYPE",):
        if name not in entries:
            cause = f"TYPE={job} needs {name}." if job else "TYPE is not set."
            remedy = f"Add a line {name}=..." if job else "Add a line such as TYPE=2_2."
            errors.append(InputError(cause, remedy, file))
    if (count := math.prod(counts)) > CANDIDATES:
        cause = f"The alternatives make {count:,} combinations, and the limit is {CANDIDATES:,}."
        errors.append(InputError(cause, "List fewer.", file))
    settings = Settings(file, sources[0].sha256, entries, values)
    if job:
        errors += _missing_inputs(settings) if count <= CANDIDATES else []
    raise_all(sorted(errors, key=lambda error: error.line or math.inf)[:MISTAKES_SHOWN])
    return settings


def from_values(group: type[Group], values: Mapping[str, Any]) -> Group:
    """Options from Python values by field name, checked as a settings file's are. None is the default."""
    keys = dict(keys_of(group))
    entries = parse_mapping(values).entries
    return group(**{entry.key: _parse(keys[entry.key], entry, False)[0] for entry in entries})


def _by_name(entries: Iterable[Entry], errors: list[InputError], methods: Sequence[str]) -> dict[str, Entry]:
    named: dict[str, Entry] = {}
    for entry in entries:
        if len(errors) > MISTAKES_SHOWN:
            break
        try:
            name = proper_name(entry.key, entry.file, entry.line, methods)
        except InputError as error:
            errors.append(error)
            continue
        if first := named.get(name):
            where = f", first on line {first.line}" if first.line else ""
            errors.append(entry.error(f"{name} is set twice{where}.", "Keep one."))
        named.setdefault(name, entry)
    return named


def _parse(key: Key, entry: Entry, alternatives: bool) -> tuple[Any, ...]:
    if not entry.text:
        raise entry.error(f"{key.name} has no value.", f"Give {key.kind.expects}, or remove the line.")
    values = []
    # A list reads its own quotes, which may protect a comma.
    for text in split_outside(entry.text, "|") if alternatives else [entry.text]:
        try:
            value = key.kind.parse(text if key.kind.is_list else unquote(text))
        except ValueError:
            remedy = f"Give {key.kind.expects}."
            if "|" in text and not alternatives:
                remedy += " Only the keys of the method and its preparation take alternatives."
            elif alternatives and text.startswith("[") and not key.kind.is_list:
                remedy += " Separate alternatives with |."
            raise entry.error(f"{key.name} cannot be {text[:60]!r}.", remedy) from None
        if key.kind.file and key.kind.is_list:
            value = tuple(_joined(entry.folder, path) for path in value)
        elif key.kind.file:
            value = _joined(entry.folder, value)
        values.append(value)
    return tuple(values)


def _joined(folder: Path, path: Path) -> Path:
    """Without `folder/..`, unless a link makes that lead elsewhere."""
    short = Path(os.path.normpath(folder / path))
    return short if os.path.realpath(short) == os.path.realpath(folder / path) else folder / path


def named_files(options: Sequence[Any], role: str) -> dict[str, list[Path]]:
    """The "input" or "output" files that these options name, by key."""
    return {
        key.name: list(value) if isinstance(value, tuple) else [value]
        for group in options
        for field, key in keys_of(group)
        if key.kind.file == role and (value := getattr(group, field))
    }


def _missing_inputs(settings: Settings) -> list[InputError]:
    groups: list[Any] = [settings.options(group) for group in GROUPS[settings.job] if group is not Recipe]
    remedy = "Check its name. Paths in a settings file start from that file's folder."
    return [
        settings.entries[name].error(f"{name} names {path}, and there is no such file.", remedy)
        for name, paths in named_files(groups, "input").items()
        for path in paths
        if str(path) != "-"
        and not os.path.exists(path)
        and not next(glob.iglob(str(path), recursive=True), None)
    ]
