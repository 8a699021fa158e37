"""Which groups of keys each job reads, and the reference generated from them."""

import difflib
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from nvclass.clustering.options import ClusterOptions
from nvclass.engine.options import (
    ApplyOptions,
    CheckOptions,
    DecisionOptions,
    FoldOptions,
    IntervalOptions,
    TrainingOptions,
)
from nvclass.errors import InputError
from nvclass.io.column_options import ColumnOptions
from nvclass.io.options import ReadOptions
from nvclass.keys import Key, keys_of, show
from nvclass.methods import METHODS, load_method
from nvclass.methods.recipe import Recipe
from nvclass.seismic.options import ArchiveOptions, FeatureOptions
from nvclass.settings.options import RunOptions

_TABLE = (RunOptions, ReadOptions, ColumnOptions)
GROUPS: dict[str, tuple[type, ...]] = {
    "1_1": (RunOptions, ReadOptions, ApplyOptions, ArchiveOptions),
    "1_2": (*_TABLE, Recipe, TrainingOptions, DecisionOptions),
    "2_1": (*_TABLE, Recipe, TrainingOptions, DecisionOptions, FoldOptions),
    "2_2": (*_TABLE, Recipe, TrainingOptions, DecisionOptions, FoldOptions, CheckOptions),
    "screen": _TABLE,
    "cluster": (*_TABLE, ClusterOptions),
    "regress": (*_TABLE, Recipe, TrainingOptions, IntervalOptions, FoldOptions, CheckOptions),
    "features": (RunOptions, ReadOptions, FeatureOptions, ArchiveOptions),
}
NEEDS = {
    "1_1": ("NetworkFile", "TestVector"),
    "2_1": ("PatternFile", "NumberVector"),
    "features": (),
}
TOPICS: dict[type, str] = {
    RunOptions: "The run and its files",
    ReadOptions: "Reading tables",
    ColumnOptions: "Column roles",
    Recipe: "Preparation and method (these and the methods' keys take alternatives: Eta=0.1|0.7)",
    FoldOptions: "Folds",
    CheckOptions: "Further checks, for TYPE=2_2 and regress",
    TrainingOptions: "Training",
    DecisionOptions: "Decisions",
    ApplyOptions: "Applying a saved model",
    ClusterOptions: "Clustering",
    IntervalOptions: "Predicting a number",
    FeatureOptions: "Waveform features",
    ArchiveOptions: "Waveform archives",
}


def default_method(job: str | None) -> str:
    return "polynomial" if job == "regress" else Recipe.method


def _topics(first: Sequence[str] = ()) -> Iterator[tuple[type, str]]:
    """The methods' keys come last, from `first` on, so that a method is imported only when it is needed."""
    yield from TOPICS.items()
    for name in dict.fromkeys([*first, *METHODS]):
        yield load_method(name).options, f"Method={name}"


def spellings(first: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    for group, _ in _topics(first):
        for _, key in keys_of(group):
            yield from ((spelling.lower(), key.name) for spelling in (key.name, *key.aliases))


def proper_name(
    typed: str, file: str | None = None, line: int | None = None, first: Sequence[str] = ()
) -> str:
    if name := next((name for spelling, name in spellings(first) if spelling == typed.lower()), None):
        return name
    names = dict(spellings())
    near = difflib.get_close_matches(typed.lower()[:60], names, 1, 0.6)
    remedy = f"Did you mean {names[near[0]]}?" if near else "`nvclass keys` lists the keys."
    raise InputError(f"{typed[:60]!r} is not a key.", remedy, file, line)


def declarations(name: str, job: str | None, methods: Sequence[str]) -> list[tuple[type, Key]]:
    """Where a job finds this key: among its own groups, or else its methods', or else any method's."""

    def within(groups: Iterable[type]) -> list[tuple[type, Key]]:
        return [(group, key) for group in groups for _, key in keys_of(group) if key.name == name]

    if job is None:
        return within(dict(_topics()))
    found = within(GROUPS[job])
    if not found and Recipe in GROUPS[job]:
        found = within(load_method(method).options for method in methods)
        found = found or within(load_method(method).options for method in METHODS)
    return found


def describe_key(key: Key, group: type) -> str:
    names = {field: other.name for field, other in keys_of(group)}
    parts = [key.help, f"Takes {key.kind.expects}."]
    if key.default not in (None, ()):
        parts.append(f"Default: {show(key.default)}.")
    parts += [f"For {names[field]}={', '.join(map(show, values))}." for field, values in key.when.items()]
    parts += [f"Also spelled {alias}." for alias in key.aliases]
    return " ".join(parts)


def reference(name: str | None = None) -> Iterator[str]:
    """Lines of the settings reference, for one key or all. They are also valid Markdown."""
    wanted = name and proper_name(name)
    topics: dict[type, list[str]] = {}
    for group, topic in _topics():
        topics.setdefault(group, []).append(topic)
    for group, titles in topics.items():
        keys = [key for _, key in keys_of(group) if wanted in (None, key.name)]
        if keys:
            yield f"## {' and '.join(titles)}\n"
            for key in keys:
                text = f"- `{key.name}`: {describe_key(key, group)}"
                yield textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False)
            yield ""
