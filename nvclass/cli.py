"""The commands. Everything heavy is imported inside them, so that help and completion are instant."""

import atexit
import gc
import io
import os
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from nvclass import progress
from nvclass.errors import InputError, NvclassError
from nvclass.terminal import Terminal
from nvclass.version import __version__

INTERRUPTED = 130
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

    Exit status: 0 done, 2 bad settings or input, 1 the run failed, 130 interrupted.
    """


@commands.command()
@settings_file
@overrides
@click.option("--json", "json_file", type=FILE, help="Write the result as JSON; - for standard output.")
@quiet
def run(file: Path, overrides: tuple[str, ...], json_file: Path | None, quiet: bool) -> None:
    """Run a settings file (default nvclass.inp)."""
    piped = str(json_file) == "-"

    def work() -> None:
        from nvclass.jobs.runner import run_job
        from nvclass.report.text import render_summary

        finished = run_job(_settings(file, overrides), None if piped else json_file)
        if piped:
            _emit([finished.json_bytes()])
        elif not quiet:
            click.echo(render_summary(finished.document, SUMMARY_ROWS))
        progress.say(
            f"Wrote {', '.join(str(p) for paths in finished.context.outputs.values() for p in paths)}"
        )

    _attempt(work, quiet)


@commands.command()
@settings_file
@overrides
def check(file: Path, overrides: tuple[str, ...]) -> None:
    """Read the settings and data and estimate the time. Trains nothing."""

    def work() -> None:
        from nvclass.jobs.runner import check_job
        from nvclass.report.text import render_text

        click.echo(render_text(check_job(_settings(file, overrides))), nl=False)

    _attempt(work)


@commands.command()
@click.argument("table", type=FILE)
@click.option(
    "--output", "-o", type=FILE, default="nvclass.inp", show_default=True, help="The file to write."
)
@overrides
def init(table: Path, output: Path, overrides: tuple[str, ...]) -> None:
    """Write a short, commented settings file for a table."""

    def work() -> None:
        from nvclass.io.options import ReadOptions
        from nvclass.io.output import write_atomic
        from nvclass.jobs.init import starter_settings

        if os.path.lexists(output):
            raise InputError("The file exists already.", "Remove it, or name another with --output.", output)
        settings = _settings(None, overrides, TYPE="2_2", PatternFile=f'"{table}"')
        write_atomic(output, [starter_settings(table, output, settings.options(ReadOptions)).encode()])
        progress.say(f"Wrote {output}. Next: nvclass run {output}")

    _attempt(work)


@commands.command()
@click.argument("model", type=FILE)
@click.argument("table", type=FILE)
@overrides
@quiet
def predict(model: Path, table: Path, overrides: tuple[str, ...], quiet: bool) -> None:
    """Apply a saved model to a table (- for standard input), and print CSV."""

    def work() -> None:
        from nvclass.io.output import csv_chunks
        from nvclass.jobs.runner import run_job

        finished = run_job(
            _settings(None, overrides, TYPE="1_1", NetworkFile=f'"{model}"', TestVector=f'"{table}"')
        )
        _emit(csv_chunks(finished.outcome.columns or {}))
        for note in finished.notes:
            progress.say(f"Note: {note}")

    _attempt(work, quiet)


@commands.command()
@click.argument("key", required=False, shell_complete=_complete_key)
def keys(key: str | None) -> None:
    """Describe every settings key, or one."""
    from nvclass.settings.schema import reference

    _attempt(lambda: click.echo("\n".join(reference(key)), nl=False))


def _settings(file: Path | None, overrides: Iterable[str], **fixed: str) -> Any:
    from nvclass.settings.parse import Entry, Parsed, parse_overrides
    from nvclass.settings.resolve import load_settings

    arguments = Parsed([Entry(name, value, "") for name, value in fixed.items()])
    return load_settings(file, parse_overrides(overrides), arguments)


def _emit(chunks: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def _attempt(work: Callable[[], None], quiet: bool = False) -> None:
    """Work in a thread of its own, so that Ctrl-C is heard even in the middle of compiled code."""
    terminal = Terminal()
    failures: list[BaseException] = []

    def guarded() -> None:
        progress.watcher.set(progress.Watcher() if quiet else terminal)
        try:
            work()
        except BaseException as error:
            failures.append(error)

    thread = threading.Thread(target=guarded, daemon=True)
    try:
        thread.start()
        while thread.is_alive():
            thread.join(0.1)
    except KeyboardInterrupt:
        terminal.close()
        if output := sys.modules.get("nvclass.io.output"):
            output.discard_unfinished()
        terminal.say("Interrupted. Earlier files are unchanged.")
        os._exit(INTERRUPTED)
    terminal.close()
    for error in failures:
        if not isinstance(error, NvclassError):
            raise error
        from nvclass.report.text import printable

        click.echo("\n".join(f"Error: {printable(line)}" for line in str(error).split("\n")), err=True)
        sys.exit(error.exit_status)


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
    commands(prog_name="nvclass")
