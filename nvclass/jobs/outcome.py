"""What a job hands back. The runner turns it into the report, the JSON and the files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nvclass.data import Column, Dataset, Source
from nvclass.io.model import SavedModel
from nvclass.report.document import Block, Section

Columns = Mapping[str, Column]
UNUSED: Any = object()  # In `effective`: a key that this run turned out not to use.


@dataclass(frozen=True)
class Outcome:
    title: str
    conclusion: Sequence[Block] | Callable[[], Sequence[Block]]  # Also the summary on the terminal.
    sections: Sequence[Section] | Callable[[], Sequence[Section]] = ()  # A callable waits for a report.
    fields: Callable[[], dict[str, Any]] = dict  # For the JSON; NumPy values and NaN are converted.
    columns: Columns | None = None  # For ResultFile. NaN and None become empty cells.
    model: SavedModel | None = None  # For ResNetFName.
    notes: Sequence[str] = ()
    sources: Sequence[Source] = ()  # The runner reports how each was read, and its hash.
    effective: Mapping[str, Any] = field(default_factory=dict)  # Keys whose value came from the data.
    closing: Sequence[Section] | Callable[[], Sequence[Section]] = ()  # Last: the methods paragraph.

    def whole_conclusion(self) -> Sequence[Block]:
        return self.conclusion() if callable(self.conclusion) else self.conclusion

    def closing_sections(self) -> Sequence[Section]:
        return self.closing() if callable(self.closing) else self.closing

    def all_sections(self) -> Sequence[Section]:
        return self.sections() if callable(self.sections) else self.sections

    def with_vectors(self, new: "Outcome", vectors: Dataset) -> "Outcome":
        """A fit together with its answers for TestVector, whose rows replace the training rows."""

        def fields() -> dict[str, Any]:
            own = self.fields()
            return own | new.fields() | {"data": own["data"]}

        return replace(
            self,
            conclusion=lambda: [*self.whole_conclusion(), *new.whole_conclusion()],
            sections=lambda: [*new.all_sections(), *self.all_sections()],
            fields=fields,
            columns=new.columns,
            notes=[*self.notes, *vectors.notes, *new.notes],
            sources=[*self.sources, vectors.source],
        )


@dataclass(frozen=True)
class Preview:
    """What `nvclass check` shows: the inputs as read, and the work that a run would do."""

    work: str
    seconds: float
    sources: Sequence[Source] = ()
    notes: Sequence[str] = ()
    effective: Mapping[str, Any] = field(default_factory=dict)
    pieces: int = 1000  # The most workers that could share `seconds`, which is one core's time.
