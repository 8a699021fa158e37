"""Error rates with their intervals, the AUC, and the paired test."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.prepare.partition import class_counts

Z = 1.959963984540054


@dataclass(frozen=True)
class Share:
    value: float
    low: float
    high: float


def share(hits: Array, among: Array, groups: Array | None) -> Share:
    """The share of hits among some predictions, both (repeats, rows), with Wilson's 95% interval.

    Repeats add no evidence, and rows of one group add less the more they agree (the design effect).
    """
    hits, among = (hits & among).mean(axis=0), np.broadcast_to(among, hits.shape).mean(axis=0)
    size = float(among.sum())
    if not size:
        return Share(np.nan, np.nan, np.nan)
    p = min(float(hits.sum()) / size, 1.0)
    if groups is not None:
        found, sizes = np.bincount(groups, hits), np.bincount(groups, among)
        count = np.count_nonzero(sizes)
        least = size**2 / (sizes @ sizes)  # If every group's rows stand or fall together.
        variance = np.sum((found - p * sizes) ** 2) / size**2 * count / max(count - 1, 1)
        effective = float(np.clip(p * (1 - p) / max(variance, 1e-300), least, size))
        size = float(least) if p in (0, 1) or count < 2 else effective
    middle, scale = p + Z**2 / (2 * size), 1 + Z**2 / size
    half = Z * np.sqrt(p * (1 - p) / size + Z**2 / (4 * size**2))
    low, high = (middle - half) / scale, (middle + half) / scale
    return Share(p, float(low) if p > 0 else 0.0, float(high) if p < 1 else 1.0)


@dataclass(frozen=True)
class Summary:
    rows: int
    errors: float  # The mean over repeats.
    rate: Share
    confusion: Array  # (true, called), summed over repeats.
    recall: list[Share]
    precision: list[Share]
    baseline: float
    balanced_error: float


def summarise(y: Array, calls: Array, classes: int, groups: Array | None = None) -> Summary:
    """`calls` is (repeats, rows)."""
    right = calls == y
    confusion = np.bincount((y * classes + calls).ravel(), minlength=classes**2).reshape(classes, classes)
    recall = [share(right, y == label, groups) for label in range(classes)]
    errors = float((~right).sum() / len(calls))
    return Summary(
        len(y),
        int(errors) if errors.is_integer() else errors,
        share(~right, np.ones(len(y), bool), groups),
        confusion,
        recall,
        [share(right, calls == label, groups) for label in range(classes)],
        1 - np.bincount(y).max() / len(y),
        1 - float(np.nanmean([one.value for one in recall])),
    )


def log_odds(probability: Array, label: int, lean: Array | None = None) -> Array:
    """Of one class against the rest, after dividing out the class shares that each model leans to.

    Holding a row out makes its class rarer in training, which lowers its score and so the pooled AUC.
    """
    if lean is not None:
        probability = probability * (lean.mean(axis=0) / np.maximum(lean, 1e-12))
    rest = probability @ (np.arange(probability.shape[1]) != label)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num((np.log(probability[:, label]) - np.log(rest)).round(6), posinf=1e3, neginf=-1e3)


def roc(scores: Array, positive: Array) -> tuple[Array, Array]:
    """False and true positive rates as the threshold falls."""
    counts = class_counts(np.unique(-scores, return_inverse=True)[1], positive.astype(int), 2)
    rates = np.vstack([[0, 0], counts.cumsum(axis=0) / counts.sum(axis=0)])
    return rates[:, 0], rates[:, 1]


def auc(y: Array, probability: Array, lean: Array | None = None) -> float:
    """The mean over classes of the area under each one's ROC curve against the rest."""
    labels = [label for label in np.unique(y).tolist() if label < probability.shape[1] and (y != label).any()]
    curves = [roc(log_odds(probability, label, lean), y == label) for label in labels]
    return float(np.mean([np.trapezoid(true, false) for false, true in curves])) if curves else np.nan


def paired_p(wrong: Array, best_wrong: Array, groups: Array | None) -> float:
    """The exact two-sided sign test (McNemar's) on the rows or groups where two candidates differ."""
    from scipy.special import bdtr

    difference = wrong.sum(axis=0) - best_wrong.sum(axis=0)
    if groups is not None:
        difference = np.bincount(groups, difference)
    worse, better = int((difference > 0).sum()), int((difference < 0).sum())
    return min(1.0, 2 * float(bdtr(min(worse, better), worse + better, 0.5))) if worse + better else 1.0


@dataclass(frozen=True)
class GroupCalls:
    """One call for each group that has a single label: the class with the highest mean probability."""

    groups: Array
    sizes: Array
    true: Array
    probability: Array

    @property
    def call(self) -> Array:
        return self.probability.argmax(axis=1)

    @property
    def errors(self) -> int:
        return int((self.call != self.true).sum())


def group_calls(y: Array, probability: Array, groups: Array) -> GroupCalls:
    counts = class_counts(groups, y, probability.shape[1])
    pure = np.flatnonzero((counts > 0).sum(axis=1) == 1)
    sums = np.column_stack([np.bincount(groups, column) for column in probability.T])
    sizes = counts[pure].sum(axis=1)
    return GroupCalls(pure, sizes, counts[pure].argmax(axis=1), sums[pure] / sizes[:, None])
