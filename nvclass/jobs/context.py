"""What a job may ask for: its options, its tables and its executor."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from nvclass.data import Dataset, Layout
from nvclass.errors import InputError, SettingError, raise_all
from nvclass.execution.executor import Executor, allowed_cores
from nvclass.io.column_options import ColumnOptions
from nvclass.io.options import ReadOptions
from nvclass.seismic.columns import CONVENTIONS, check_measured_alike, provenance
from nvclass.settings.options import RunOptions
from nvclass.settings.resolve import Settings, named_files
from nvclass.settings.schema import GROUPS

Group = TypeVar("Group")


class Context:
    def __init__(
        self, settings: Settings, json_file: Path | None = None, frames: Mapping[str, Any] | None = None
    ) -> None:
        self.settings, self.frames = (
            settings,
            frames or {},
        )  # Data frames stand in for the files of their keys.
        self.run = settings.options(RunOptions)
        self.seed = self.run.seed
        self.workers = self.run.workers or allowed_cores()
        self.executor = Executor()
        self.inputs: list[Path] = []
        groups: list[Any] = [settings.options(group) for group in GROUPS[settings.job]]
        self.outputs = named_files(groups, "output")
        if settings.file:
            self.outputs.setdefault(
                "ReportFName", [settings.file.with_name(f"{settings.file.stem}.report.txt")]
            )
        if json_file:
            self.outputs["--json"] = [json_file]
        self._written = self._check_outputs()
        # A table that only another TYPE would read is still the user's data.
        idle = filter(None, map(settings.value, ("PatternFile", "TestVector")))
        used = [path for paths in named_files(groups, "input").values() for path in paths]
        self.protect([*used, *idle, *filter(None, [settings.file])])

    def options(self, group: type[Group]) -> Group:
        return self.settings.options(group)

    def given(self, name: str) -> bool:
        return name in self.settings.entries

    def protect(self, paths: Iterable[str | Path]) -> None:
        """Refuse to go on if an output would replace one of these inputs."""
        for path in paths:
            self.inputs.append(Path(path))
            if name := self._written.get(_identity(path)):
                raise SettingError(name, f"{name} would overwrite the input {path}.", "Choose another name.")

    def refuse_overwrite(self, plot: Path) -> None:
        """For plots, whose names are known only after the run."""
        if _identity(plot) in map(_identity, self.inputs):
            raise SettingError(
                "PlotFolder", f"A plot would overwrite the input {plot}.", "Choose another folder."
            )

    def patterns(self, label: Literal["class", "named", "response"] = "class", check: bool = True) -> Dataset:
        """Without `check`, the caller reports `miscounts` along with its own findings."""
        from nvclass.io.dataset import load_patterns

        assert self.run.pattern_file
        read, columns = self.options(ReadOptions), self.options(ColumnOptions)
        data = load_patterns(
            self.frames.get("PatternFile", self.run.pattern_file), read, columns, label, CONVENTIONS
        )
        provenance(data)  # Refuses a table that mixes two ways of measuring.
        raise_all(self.miscounts(data.source.name, len(data.features), len(data.x)) if check else [])
        return data

    def miscounts(self, name: str, features: int, rows: int | None = None) -> list[InputError]:
        counts = {
            "NDATA": (self.run.features, features, "features"),
            "NPATTERN": (self.run.patterns, rows, "rows"),
        }
        return [
            SettingError(
                key, f"{key} is {given}, but {name} has {found} {noun}.", "Correct it, or remove it."
            )
            for key, (given, found, noun) in counts.items()
            if given not in (None, found)
        ]

    @property
    def reports(self) -> bool:
        """Whether anything but the JSON will show the result."""
        return bool(self.outputs.keys() & {"ReportFName", "PlotFolder"})

    def test_vectors(self, training: Dataset | Layout) -> Dataset | None:
        from nvclass.io.vectors import load_vectors

        if self.run.test_file is None:
            return None
        layout = training if isinstance(training, Layout) else training.layout
        # With a pattern file, IdColumn is in the layout already, and the vectors need not have it.
        id_column = self.settings.value("IdColumn") if self.run.type == "1_1" else None
        source = self.frames.get("TestVector", self.run.test_file)
        vectors = load_vectors(source, self.options(ReadOptions), layout, id_column, CONVENTIONS.carried)
        if isinstance(training, Layout):  # The caller has the model, which says how it was measured.
            return vectors
        return replace(vectors, notes=(*vectors.notes, *check_measured_alike(provenance(training), vectors)))

    def _check_outputs(self) -> dict[object, str]:
        """Fail now, not after the work, if an output cannot be written."""
        written: dict[object, str] = {}
        errors: list[InputError] = []
        for name, paths in self.outputs.items():
            for path in paths:
                if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
                    continue  # Such as /dev/null.
                if problem := _obstacle(path, folder=name == "PlotFolder"):
                    remedy = f"Set {name} to a place that you can write to."
                    errors.append(SettingError(name, f"{path} cannot be written: {problem}.", remedy))
                elif other := written.get(_identity(path)):
                    errors.append(SettingError(name, f"{name} and {other} both name {path}.", "Change one."))
                written[_identity(path)] = name
        raise_all(errors)
        return written


def _identity(path: str | Path) -> object:
    """Equal for two names of one file, through links too."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.normcase(os.path.realpath(str(path).replace("\0", "")))
    return status.st_dev, status.st_ino


def _obstacle(path: Path, folder: bool) -> str | None:
    if os.path.exists(path) and os.path.isdir(path) != folder:
        return "it is a file" if folder else "it is a folder"
    if any(len(os.fsencode(part)) > 255 for part in path.parts):
        return "the name is too long"
    target = Path(os.path.realpath(path))
    parent = next(place for place in (target / "file" if folder else target).parents if os.path.exists(place))
    if not parent.is_dir():
        return f"{parent} is not a folder"
    return None if os.access(parent, os.W_OK | os.X_OK) else f"the folder {parent} is read-only"
