"""How long computations speak to whoever is watching, without knowing of a terminal."""

from collections.abc import Callable
from contextvars import ContextVar

LONG_SECONDS = 15  # A longer run is announced.


class Watcher:
    """Ignores everything. The command line installs one that draws a bar."""

    def say(self, message: str) -> None:
        """A one-line message, such as the estimated time."""

    def advance(self, title: str, done: float, total: float) -> None:
        """`done` of `total` blocks of the stage `title` have finished."""


watcher: ContextVar[Watcher] = ContextVar("watcher", default=Watcher())  # noqa: B039
block_listener: ContextVar[Callable[[float], None] | None] = ContextVar("block_listener", default=None)


def say(message: str) -> None:
    watcher.get().say(message)


def pulse(fraction: float) -> None:
    """Report the finished share of the current block. Raises if the run has been cancelled."""
    if listener := block_listener.get():
        listener(fraction)
