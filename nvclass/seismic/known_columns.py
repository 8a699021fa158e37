"""A table whose columns are known by their names: a catalogue or a waveform index."""

import math
import re
from collections.abc import Collection, Mapping

from nvclass.io.assemble import skip_notes
from nvclass.io.cells import BLANK
from nvclass.io.table import Table
from nvclass.io.timestamps import readings
from nvclass.wording import listed, named, quoted

# Spellings are compared once case, spaces and punctuation are gone. The earlier is preferred.
EVENT_SPELLINGS = {
    "event_id": ("event", "evid"),
    "class": ("label", "target", "type", "eventtype", "etype", "sourcetype"),
}


class KnownColumns:
    def __init__(
        self, table: Table, spellings: Mapping[str, tuple[str, ...]], numeric: Collection[str]
    ) -> None:
        self.table = table
        self.at: dict[str, int] = {}
        # The reader tells a repeated name apart by adding its column number.
        bare = [re.sub(r"[\W_]|column \d+\W*$", "", name.casefold()) for name in table.names]
        for name, others in spellings.items():
            spelling = next((text for text in (name.replace("_", ""), *others) if text in bare), None)
            found = [column for column, text in enumerate(bare) if text == spelling]
            if len(found) > 1:
                cause = f"Columns {named([table.names[column] for column in found])} both stand for {name}."
                raise table.error(cause, "Remove or rename one.")
            if found:
                self.at[name] = found[0]
        table.as_text.update(set(range(len(bare))) - {self.at.get(name) for name in numeric})
        table.sentinels = False

    def text(self, name: str) -> list[str]:
        return self._cells(self.at[name]) if name in self.at else [""] * self.table.rows

    def numbers(self, name: str, remedy: str = "") -> list[float]:
        if name not in self.at:
            return [math.nan] * self.table.rows
        return self.table.numbers(self.at[name], remedy).tolist()

    def times(self, name: str, remedy: str = "", cells: list[str] | None = None) -> list[tuple[float, ...]]:
        """What each cell may mean: nothing if it is empty, and two times for a date such as 01/02/2024."""
        found = []
        for row, cell in enumerate(cells or self.text(name)):
            found.append(readings(cell))
            if not found[-1] and not self.table.style.is_missing(cell):
                cause = f"Column {name} holds {quoted(cell)}, which is not a date with a time to the second."
                raise self.table.error(cause, f"Write it like 2020-08-04T16:57:16.61, in UTC{remedy}.", row)
        return found

    def others(self, also: Collection[str] = ()) -> dict[str, list[str]]:
        """The columns that mean nothing here, and those of `also`, to be carried to the output."""
        table, used = self.table, {column for name, column in self.at.items() if name not in also}
        blank = [table.names[j] for j in table.unnamed]
        table.decisions["Columns"] = listed([table.names[j] for j in self.at.values()], len(self.at))
        found = {name: self._cells(j) for j, name in enumerate(table.names) if j not in used}
        found = {name: cells for name, cells in found.items() if any(cells) or name not in blank}
        if found:
            table.decisions["Carried to the output"] = listed(list(found))
        return found

    @property
    def notes(self) -> list[str]:
        return [*self.table.notes, *skip_notes(self.table)]

    def _cells(self, column: int) -> list[str]:
        missing = (*BLANK, *self.table.style.missing_codes)
        return ["" if cell in missing else cell for cell in self.table.text(column)]
