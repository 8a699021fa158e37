"""Things about a table that could make its error rate mislead. None of them changes the data."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from nvclass.data import Array, Dataset
from nvclass.io.cells import loose
from nvclass.io.copies import first_occurrences
from nvclass.io.groups import held_together
from nvclass.wording import counted, listed, named, quoted


def cautions(data: Dataset, supervised: bool) -> Iterator[str]:
    """Some matter only where rows are held out and their labels predicted."""
    if data.labels:
        yield from _spellings("Labels", data.labels.names, "classes")
    if data.labels and supervised:
        yield from _rare_classes(data.labels.names, data.labels.codes)
    for feature in data.features:
        if feature.levels:
            yield from _spellings(f"In {quoted(feature.name)}, values", feature.levels, "categories")
    if len(data.x) > 1:
        yield from _constant(data)
        yield from _duplicates(data, supervised)


def _spellings(subject: str, names: Sequence[str], kind: str) -> Iterator[str]:
    alike = defaultdict(list)
    for name in names:
        alike[loose(name)].append(name)
    for group in [group for group in alike.values() if len(group) > 1][:5]:
        yield (
            f"{subject} {named(group)} differ only in case, spacing or spelling, "
            f"and are kept as separate {kind}."
        )
    for name in names:
        if name.lower() in ("na", "n/a", "#n/a", "nan", "null"):
            remedy = f"If it means a missing value, set MissingCodes=[{name}]."
            yield f"{subject} include {quoted(name)}, read as one of the {kind}. {remedy}"


def _rare_classes(names: Sequence[str], codes: Array) -> Iterator[str]:
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    if lone := [name for name, count in zip(names, counts, strict=True) if count == 1]:
        yield f"A class with only one row is kept, but cross-validation cannot get it right: {named(lone)}."


def _constant(data: Dataset) -> Iterator[str]:
    # The first rows clear nearly every column, so that a large table is not scanned.
    head, names = data.x[:50], data.feature_names
    flat = np.flatnonzero(~(np.fmin.reduce(head) < np.fmax.reduce(head)))
    if constant := [
        names[j] for j in flat if not np.fmin.reduce(data.x[:, j]) < np.fmax.reduce(data.x[:, j])
    ]:
        yield f"A constant column is kept, and tells nothing: {named(constant)}."


def _duplicates(data: Dataset, supervised: bool) -> Iterator[str]:
    original = first_occurrences(data)
    if original is None:
        return
    copies = np.flatnonzero(original != np.arange(len(original)))
    pairs = listed([f"{data.row_numbers[i]} = {data.row_numbers[original[i]]}" for i in copies[:4]])
    note = f"Duplicated rows: {counted(len(copies), 'row')} with the features of an earlier one"
    note += f" ({pairs}{', ...' if len(copies) > 4 else ''})"
    if data.labels and (other := np.sum(data.labels.codes[copies] != data.labels.codes[original[copies]])):
        note += f", {other:,} of them with another label"
    together = held_together(original, data.groupings)
    yield f"{note}. They count as independent rows." if supervised and not together else f"{note}."
