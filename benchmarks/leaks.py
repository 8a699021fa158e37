"""Replicated noise must score as noise with no key set, and independent rows must not be grouped.

    python benchmarks/leaks.py [FOLDER ...] [--tables 40] [--methods network lda forest]

Each table has 20 subjects with three replicates and random labels, so the true error is 50%. Tables in the
folders given are read, and any groups found and columns left out are listed.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import nvclass
from nvclass.data import Array, Dataset
from nvclass.io.column_options import ColumnOptions
from nvclass.io.dataset import load_patterns
from nvclass.io.options import ReadOptions

SUBJECTS, REPLICATES, FEATURES = 20, 3, 5
# The column's name, and the cell of a subject. Copies have no such column.
IDENTIFIERS: dict[str, tuple[str, Callable[[int], object]] | None] = {
    "text, known name": ("subject_id", "P{}".format),
    "text, unknown name": ("who", lambda i: f"{chr(97 + i)}{chr(122 - i)}"),
    "number, known name": ("Patient", lambda i: i + 1),
    "number, unknown name": ("k", lambda i: i + 1),
    "scattered number": ("k", lambda i: 7919 * (i + 13) ** 2 % 100_003),
    "Finnish, text": ("koehenkilö", "K-{}".format),
    "Greek, number": ("δείγμα", lambda i: 101 + i),
    "copies": None,
}


def write_table(path: Path, names: list[str], columns: list[Array]) -> Path:
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([",".join(names), *rows]) + "\n", encoding="utf-8")
    return path


def replicated_noise(path: Path, kind: str, seed: int) -> Path:
    """Every second table is sorted by class, which hides the labels' evidence for a numeric identifier."""
    rng, identifier = np.random.default_rng(seed), IDENTIFIERS[kind]
    labels = np.repeat(["A", "B"], SUBJECTS // 2)
    subject = np.repeat(np.arange(SUBJECTS), REPLICATES)
    x = rng.normal(size=(SUBJECTS, FEATURES))[subject]
    names = [*(f"x{j}" for j in range(FEATURES)), "class"]
    labels = (labels if seed % 2 else rng.permutation(labels))[subject]
    if identifier is None:
        return write_table(path, names, [*x.round(2).T, labels])
    x += 0.2 * rng.normal(size=x.shape)
    cells = np.array([identifier[1](i) for i in subject.tolist()])
    return write_table(path, [identifier[0], *names], [cells, *x.round(2).T, labels])


def independent_rows(path: Path, seed: int) -> Iterator[tuple[str, Path]]:
    """Tables whose values repeat by chance, with columns that tell the class well."""
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([30, 60, 150, 400, 3000]))
    y = np.sort(rng.integers(2, size=rows))
    signal = rng.normal(size=(rows, 1)) + 4 * y[:, None]
    for kind, x in {
        "yes/no columns": (rng.normal(size=(rows, 5)) + y[:, None] > 0.5).astype(int),
        "correlated counts": np.rint(5 * (signal + 0.3 * rng.normal(size=(rows, 4)))).astype(int),
        "two rounded columns": (signal + rng.normal(size=(rows, 2))).round(1),
        "one rounded column": signal.round(1),
        "three significant digits": np.vectorize(lambda value: float(f"{value:.3g}"))(np.exp(signal)),
        "scores from 1 to 5": np.clip(np.rint(signal / 2 + 2 + 0.5 * rng.normal(size=(rows, 6))), 1, 5),
    }.items():
        order = np.argsort(x[:, 0], kind="stable") if seed % 2 else np.arange(rows)  # Or sorted by class.
        yield (
            kind,
            write_table(path, [*(f"x{j}" for j in range(x.shape[1])), "class"], [*x[order].T, y[order]]),
        )


def read(path: Path, kind: str = "class") -> Dataset:
    return load_patterns(path, ReadOptions(), ColumnOptions(), kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--tables", type=int, default=40)
    parser.add_argument("--methods", nargs="*", default=["network", "lda", "forest"])
    arguments = parser.parse_args()
    seeds = range(arguments.tables)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        print(f"| Identifier | Found | {' | '.join(arguments.methods)} |")
        for kind in IDENTIFIERS:
            found, errors = 0, []
            for seed in seeds:
                groups = read(replicated_noise(path, kind, seed)).groups
                found += groups is not None and len(groups.names) == SUBJECTS
                keys = {"TYPE": "2_2", "PatternFile": path, "Workers": 1}
                errors.append([nvclass.run(**keys, Method=m)["error_rate"] for m in arguments.methods])
            means = "".join(f" {error:.1%} |" for error in np.mean(errors, axis=0))
            print(f"| {kind} | {found} of {len(seeds)} |{means}", flush=True)
        wrong: dict[str, list[tuple[bool, bool]]] = {}
        for seed in range(10 * len(seeds)):
            for kind, table in independent_rows(path, seed):
                data = read(table)
                lost = len(data.features) < len(data.origin.columns) - 1
                wrong.setdefault(kind, []).append((bool(data.groupings), lost))
        print("\n| Independent rows | Tables | Grouped | Feature lost |")
        for kind, cases in wrong.items():
            grouped, lost = np.sum(cases, axis=0)
            print(f"| {kind} | {len(cases)} | {grouped} | {lost} |")
    for table in (path for folder in arguments.folders for path in sorted(folder.glob("*.csv"))):
        header = table.read_text().partition("\n")[0].split(",")
        data = read(table, "class" if "class" in header else "response")
        left_out = [name for name in header if name not in (*data.feature_names, data.label_name)]
        print(f"{table.name}: groups {[one.name or 'copies' for one in data.groupings]}, left out {left_out}")


if __name__ == "__main__":
    main()
