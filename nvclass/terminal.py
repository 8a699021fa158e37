"""Results on standard output. Messages and the progress bar on standard error."""

import os
import shutil
import sys
import textwrap
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TextIO

from nvclass.errors import RunError
from nvclass.progress import Watcher

BAR_DELAY = 0.4  # Seconds. A shorter run would only flicker, and need not import rich.
WIDTH = 100


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def width(stream: TextIO | None) -> int:
    """Files and pipes get the same lines everywhere."""
    return min(WIDTH, max(40, shutil.get_terminal_size().columns)) if is_terminal(stream) else WIDTH


def lost_output(error: OSError) -> RunError:
    """Also drops what is still buffered, which Python would try to write again as it exits."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return RunError(f"Standard output cannot be written: {error.strerror}. The output is incomplete.")


class Terminal(Watcher):
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._lock = threading.RLock()
        self._bar: Any = None
        self._stage: tuple[str, float] | None = None

    def emit(self, chunks: Iterable[bytes]) -> None:
        """Write all of it to standard output, or fail."""
        self.clear()
        if sys.stdout is None:
            raise RunError("Standard output is closed. Send it to a file, or to /dev/null.")
        try:
            for chunk in chunks:
                rest = memoryview(chunk)
                while rest:  # An unbuffered stream takes what fits, and says nothing of the rest.
                    rest = rest[sys.stdout.buffer.write(rest) or 0 :]
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise  # As after `| head`. click ends quietly.
        except OSError as error:
            raise lost_output(error) from None

    def show(self, text: str) -> None:
        encoding = "utf-8" if sys.stdout is None else sys.stdout.encoding
        self.emit([text.encode(encoding, "backslashreplace")])

    def say(self, message: str) -> None:
        from nvclass.report.cells import shortened

        message = shortened(message)
        if is_terminal(sys.stderr):
            wrapper = textwrap.TextWrapper(
                width(sys.stderr), "", "  ", break_long_words=False, break_on_hyphens=False
            )
            message = wrapper.fill(message)
        self.clear()
        if sys.stderr is not None:
            with suppress(OSError):  # A message that cannot be shown must not cost the result.
                print(message, file=sys.stderr, flush=True)

    def advance(self, title: str, done: float, total: float) -> None:
        if not is_terminal(sys.stderr) or time.monotonic() - self._started < BAR_DELAY:
            return
        with self._lock:
            if done >= total:  # Whatever is written next, to /dev/stdout too, finds a clear line.
                self.clear()
                return
            if self._bar is None:
                self._start_bar()
            if self._stage != (title, total):
                self._stage = (title, total)
                self._bar.reset(self._task, description=title, total=total, completed=done)
            self._bar.update(self._task, completed=done)

    def clear(self) -> None:
        with self._lock, suppress(OSError):
            bar, self._bar, self._stage = self._bar, None, None
            if bar:
                bar.stop()

    def _start_bar(self) -> None:
        from rich import console, progress

        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("")
        self._bar.start()
