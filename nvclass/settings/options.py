"""The keys that every job shares: what to do, on which files, and where."""

from dataclasses import dataclass
from pathlib import Path

from nvclass.keys import INPUT_FILE, OUTPUT_FILE, TEXT, Kind, choice, integer, key, list_of

TRAINING = ("1_2", "2_1", "2_2")
ON_PATTERNS = (*TRAINING, "screen", "cluster", "regress")
SAVING = ("1_2", "cluster", "regress")
TYPES = ("1_1", *ON_PATTERNS, "features")


# fmt: off
@dataclass(frozen=True)
class RunOptions:
    type: str = key(
        "TYPE", choice(*TYPES), None,
        "The job. 1_1: apply a saved model. 1_2: train on all rows. 2_1: hold one row out. "
        "2_2: cross-validate. screen: describe the features. cluster: find classes. "
        "regress: predict a number. features: measure waveforms.")
    pattern_file: Path | None = key(
        "PatternFile", INPUT_FILE, None, "The table to learn from.", type=ON_PATTERNS)
    features: int | None = key(
        "NDATA", integer(1), None, "Expected number of features; a mismatch is an error.",
        type=("1_1", *ON_PATTERNS))
    patterns: int | None = key(
        "NPATTERN", integer(1), None, "Expected number of rows; a mismatch is an error.",
        type=ON_PATTERNS)
    test_file: Path | None = key(
        "TestVector", INPUT_FILE, None, "New rows to answer for. If they carry labels, they are scored.",
        type=("1_1", *SAVING))
    held_out: int | None = key(
        "NumberVector", integer(1), None, "The row to hold out, counted from 1.", type=("2_1",))
    model_in: Path | None = key("NetworkFile", INPUT_FILE, None, "The model to read.", type=("1_1",))
    model_out: Path | None = key(
        "ResNetFName", OUTPUT_FILE, None,
        "The model to write. TYPE=2_2 saves the one that 1_2 would, with its error.", type=(*SAVING, "2_2"))
    reports: tuple[Path, ...] | None = key(
        "ReportFName", list_of(OUTPUT_FILE, "a file name, or a list of them"), None,
        "The report, by default <settings name>.report.txt beside the settings. .html gives a page.")
    title: str | None = key("Title", TEXT, None, "The report's title.")
    result_file: Path | None = key("ResultFile", OUTPUT_FILE, None, "A CSV file with a line for each row.")
    plot_folder: Path | None = key("PlotFolder", OUTPUT_FILE, None, "A folder to save each plot in.")
    plot_format: str = key("PlotFormat", choice("svg", "png", "pdf"), "svg", "The format of saved plots.")
    seed: int = key("Seed", integer(0, 2**63 - 1), 0, "Fixes every random choice.")
    workers: int | None = key(
        "Workers", integer(1, 1024), None,
        "Threads; by default the cores allowed. Results do not depend on it.")
    scheduler: str | None = key(
        "Scheduler", Kind("an address such as tcp://127.0.0.1:8786", str), None,
        "A Dask scheduler to send the work to. Nothing connects unless this is set.")
# fmt: on
