"""Test rows that were also trained on. A model remembers fingerprints of its rows, not their values."""

import hashlib

import numpy as np

from nvclass.data import Array, Arrays, Dataset

SELDOM = 0.05  # Equal rows are rarer than this unless the columns have few values.
AGREEING = 0.8


def fingerprints(data: Dataset, rows: Array) -> Arrays:
    return {"rows": np.sort(_of_rows(_values(data))[rows])} | {
        name: np.unique(found[rows]) for name, found in _of_samples(data).items()
    }


def shared_rows(seen: Arrays, data: Dataset) -> Array:
    """Copies of training rows, unless chance explains them, and further rows of a training sample."""
    if "rows" not in seen:
        return np.zeros(len(data.x), bool)
    trained = seen["rows"]
    shared = _among(_of_rows(_values(data)), trained)
    twins = trained[1:] == trained[:-1]
    by_chance = float(np.mean(np.append(twins, False) | np.append(False, twins)))
    noise = np.sqrt(by_chance * (1 - by_chance) * (2 / len(trained) + 1 / len(shared)))
    if by_chance > SELDOM and shared.mean() <= by_chance + 3 * noise:
        shared[:] = False
    samples = _of_samples(data)
    if samples and "samples" in seen:
        known, agreeing = (_among(samples[name], seen[name]) for name in ("samples", "labelled"))
        # Two files may each number their samples from 1, but then the labels disagree.
        if agreeing.sum() >= AGREEING * known.sum():
            shared |= known
    return shared


def _values(data: Dataset) -> Array:
    """A new measurement at the same design point has another response."""
    return data.x if data.response is None else np.column_stack([data.x, data.response])


def _among(found: Array, ordered: Array) -> Array:
    return ordered[ordered.searchsorted(found).clip(max=len(ordered) - 1)] == found


def _of_rows(x: Array) -> Array:
    mixed = np.zeros(len(x), np.uint64)
    for column in x.T:
        mixed ^= np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed >> np.uint64(16)  # Every step above could be undone.


def _of_samples(data: Dataset) -> Arrays:
    if not (grouping := data.samples):
        return {}
    samples = _of_texts(grouping.values.names)[grouping.values.codes]
    if data.labels:
        labels = _of_texts((*data.labels.names, ""))[data.labels.codes]
    else:
        labels = _of_rows(np.zeros((len(samples), 0)) if data.response is None else data.response[:, None])
    return {"samples": samples, "labelled": samples * np.uint64(3) + labels}


def _of_texts(texts: tuple[str, ...]) -> Array:
    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")
