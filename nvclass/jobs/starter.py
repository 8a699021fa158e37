"""A settings file in the making: the user's keys, and commented ones that `init` adds."""

import os
import textwrap
from dataclasses import replace
from pathlib import Path

from nvclass.errors import InputError
from nvclass.keys import show, split_outside, unquote
from nvclass.settings.parse import Entry, Parsed
from nvclass.settings.resolve import Settings, load_settings
from nvclass.settings.schema import proper_name

WIDTH = 100


class Starter:
    def __init__(self, table: Path, file: Path, given: Parsed) -> None:
        self.table, self.file, self.heading = table, file, ""
        self._given = given
        self._texts = {proper_name(entry.key, entry.file): entry.text for entry in given.entries}
        self.job = unquote(self._texts.get("TYPE", "2_2")).lower()
        records = "Catalog" if self.has("Waveforms") else "WaveformIndex"
        self._table_key = {"1_1": "TestVector", "features": records}.get(self.job, "PatternFile")
        if self.has(self._table_key):
            raise InputError(f"{self._table_key} is the table that init is given.", "Leave it out.", "--set")
        self._job_comments: tuple[str, ...] = ()
        self._added: dict[str, str] = {}
        self._lines: list[str] = []
        self.settings()

    def has(self, key: str) -> bool:
        """Whether the user set it."""
        return key in self._texts

    def set_job(self, job: str, comment: str) -> None:
        if not self.has("TYPE"):
            self.job, self._job_comments = job, (comment,)

    def set(self, key: str, text: str, *comments: str) -> None:
        """Add a key that the user has not set."""
        if not self.has(key):
            self._added[key] = text
            self._lines += ["", *_comments(*comments), f"{key}={text}"]

    def suggest(self, key: str, text: str, remark: str = "") -> None:
        self._lines.append(f"# {key}={text}   # {remark}" if remark else f"# {key}={text}")

    def comment(self, *comments: str) -> None:
        self._lines += ["", *_comments(*comments)] if comments else []

    def settings(self, **trial: str) -> Settings:
        added = [Entry(key, text, "", folder=self.file.parent) for key, text in (self._added | trial).items()]
        fixed = [Entry("TYPE", self.job, ""), Entry(self._table_key, spelled(str(self.table)), "")]
        return replace(load_settings(None, Parsed([*fixed, *added]), self._given), file=self.file)

    def unused(self, **trial: str) -> list[str]:
        """The user's keys that a run would not read, with these further ones."""
        effective = self.settings(**trial).effective()
        return [key for key in self._texts if key not in effective]

    def text(self) -> str:
        settings = self.settings()
        given = [f"{key}={self._respelled(settings, key)}" for key in self._texts if key != "TYPE"]
        lines = [
            *_comments(self.heading, "`nvclass keys` explains every key."),
            "",
            *_comments(*self._job_comments),
            f"TYPE={self.job}",
            f"{self._table_key}={spelled(self._relative(self.table))}",
            *given,
            *self._lines,
        ]
        return "\n".join(lines) + "\n"

    def _respelled(self, settings: Settings, key: str) -> str:
        """As it was typed, unless it would mean something else in the file: a path, or a # for a comment."""
        text, value = self._texts[key], settings.value(key)
        if not text.isprintable():
            raise InputError(f"{key} holds a line break or a control character.", "Remove it.", "--set")
        if isinstance(value, Path):
            return spelled(self._relative(value))
        if isinstance(value, tuple) and isinstance(value[0], Path):
            return spelled(tuple(map(self._relative, value)))
        return spelled(value) if value is not None and len(split_outside(text, "#")) > 1 else text

    def _relative(self, path: Path) -> str:
        if path.parts[:2] == ("/", "dev"):
            return str(path)
        whole = path.parent.resolve() / path.name
        try:
            return Path(os.path.relpath(whole, self.file.parent.resolve())).as_posix()
        except ValueError:  # On another Windows drive.
            return whole.as_posix()


def spelled(value: object) -> str:
    """A value as a settings file must spell it."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(spelled, value))}]"
    text = show(value)
    plain = all(c.isalnum() or c in "._-/+" for c in text)
    return text if plain else f"'{text}'" if '"' in text else f'"{text}"'


def _comments(*texts: str) -> list[str]:
    shown = ("".join(c if c.isprintable() else " " for c in text) for text in texts)
    return [f"# {line}" for text in shown for line in textwrap.wrap(text, WIDTH, break_on_hyphens=False)]
