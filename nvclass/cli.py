"""The commands. Everything heavy is imported inside them, so that help and completion are instant."""

import atexit
import errno
import gc
import io
import os
import shlex
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn

import click

from nvclass import progress
from nvclass.errors import InputError, NvclassError
from nvclass.terminal import Terminal, is_terminal, lost_output, width
from nvclass.version import __version__

SUMMARY_ROWS = 20
FILE = click.Path(path_type=Path, readable=False)


def _complete_key(_context: Any, _parameter: Any, typed: str) -> list[str]:
    from nvclass.settings.schema import spellings

    return sorted({name for name in dict(spellings()).values() if name.lower().startswith(typed.lower())})


settings_file = click.argument("file", type=FILE, default="nvclass.inp")
overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="Key=Value",
    shell_complete=lambda *arguments: [f"{name}=" for name in _complete_key(*arguments)],
    help="Set or override a key. May be repeated.",
)
quiet = click.option("--quiet", "-q", is_flag=True, help="Print nothing but errors and requested data.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="nvclass")
def commands() -> None:
    """Classify small tables of measurements, with an error rate you can defend.

    To start: `nvclass init TABLE`, then `nvclass run`.

    Exit status: 0 done, 2 bad settings or input, 1 the run failed, 130 interrupted, 143 terminated.
    """


@commands.command()
@settings_file
@overrides
@click.option("--json", "json_file", type=FILE, help="Write the result as JSON; - for standard output.")
@quiet
def run(file: Path, overrides: tuple[str, ...], json_file: Path | None, quiet: bool) -> None:
    """Run a settings file (default nvclass.inp)."""
    piped = str(json_file) == "-"

    def work(terminal: Terminal) -> None:
        from nvclass.jobs.runner import run_job
        from nvclass.report.text import render_summary

        finished = run_job(_settings(file, overrides), None if piped else json_file)
        if piped:
            terminal.emit([finished.json_bytes()])
        elif not quiet:
            terminal.show(render_summary(finished.document, SUMMARY_ROWS, width(sys.stdout)) + "\n")
        progress.say(
            f"Wrote {', '.join(str(p) for paths in finished.context.outputs.values() for p in paths)}"
        )

    _attempt(work, quiet)


@commands.command()
@settings_file
@overrides
def check(file: Path, overrides: tuple[str, ...]) -> None:
    """Read the settings and data and estimate the time. Trains nothing."""

    def work(terminal: Terminal) -> None:
        from nvclass.jobs.runner import check_job
        from nvclass.report.text import render_text

        document = check_job(_settings(file, overrides))
        terminal.show(render_text(document, width(sys.stdout), conclusion_last=is_terminal(sys.stdout)))

    _attempt(work)


@commands.command()
@click.argument("table", type=FILE)
@click.option(
    "--output", "-o", type=FILE, default="nvclass.inp", show_default=True, help="The file to write."
)
@overrides
def init(table: Path, output: Path, overrides: tuple[str, ...]) -> None:
    """Write a short, commented settings file for a table."""

    def work(terminal: Terminal) -> None:
        from nvclass.io.output import write_atomic
        from nvclass.jobs.init import starter_settings
        from nvclass.settings.parse import parse_overrides

        if os.path.lexists(output):
            raise InputError("The file exists already.", "Remove it, or name another with --output.", output)
        draft = starter_settings(table, output, parse_overrides(overrides))
        write_atomic(output, [draft.text.encode()])
        for remark in draft.remarks:
            progress.say(remark)
        progress.say(f"Wrote {output}. Next: nvclass run {shlex.quote(str(output))}")

    _attempt(work)


@commands.command()
@click.argument("model", type=FILE)
@click.argument("table", type=FILE)
@overrides
@quiet
def predict(model: Path, table: Path, overrides: tuple[str, ...], quiet: bool) -> None:
    """Apply a saved model to a table (- for standard input), and print CSV."""

    def work(terminal: Terminal) -> None:
        from nvclass.io.output import csv_chunks
        from nvclass.jobs.runner import run_job

        finished = run_job(
            _settings(None, overrides, TYPE="1_1", NetworkFile=f'"{model}"', TestVector=f'"{table}"')
        )
        terminal.emit(csv_chunks(finished.outcome.columns or {}))
        for note in finished.notes:
            progress.say(f"Note: {note}")

    _attempt(work, quiet)


@commands.command()
@click.argument("key", required=False, shell_complete=_complete_key)
def keys(key: str | None) -> None:
    """Describe every settings key, or one."""
    from nvclass.settings.schema import reference

    _attempt(lambda terminal: terminal.show("\n".join(reference(key))))


def _settings(file: Path | None, overrides: Iterable[str], **fixed: str) -> Any:
    from nvclass.settings.parse import Entry, Parsed, parse_overrides
    from nvclass.settings.resolve import load_settings

    arguments = Parsed([Entry(name, value, "") for name, value in fixed.items()])
    return load_settings(file, parse_overrides(overrides), arguments)


def _attempt(work: Callable[[Terminal], None], quiet: bool = False) -> None:
    """Work in a thread of its own, so that Ctrl-C acts even in the middle of compiled code."""
    terminal = Terminal()
    failures: list[BaseException] = []

    def guarded() -> None:
        progress.watcher.set(progress.Watcher() if quiet else terminal)
        try:
            work(terminal)
        except BaseException as error:
            failures.append(error)

    thread = threading.Thread(target=guarded, daemon=True)
    try:
        thread.start()
        while thread.is_alive():
            thread.join(0.1)
    except KeyboardInterrupt as interruption:
        if stop_writing := getattr(sys.modules.get("nvclass.io.output"), "stop_writing", None):
            stop_writing()
        terminal.say("Interrupted. No file was left half written.")
        os._exit(128 + (interruption.args[0] if interruption.args else signal.SIGINT))
    terminal.clear()
    for error in failures:
        if not isinstance(error, NvclassError):
            raise error
        _fail(terminal, error)


def _fail(terminal: Terminal, error: NvclassError) -> NoReturn:
    for line in str(error).split("\n"):
        terminal.say(f"Error: {line}")
    sys.exit(error.exit_status)


def _interrupt(number: int, _frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)


def main() -> None:
    # Workers are our own threads. BLAS's would compete with them, and make results depend on the machine.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Collecting garbage while modules load, and again on the way out, is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A batch system ends a job with SIGTERM, and a closed terminal with SIGHUP, unless nohup ignores it.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _interrupt)
    try:
        commands(prog_name="nvclass")
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        _fail(Terminal(), lost_output(error))  # click prints help and the version itself.
