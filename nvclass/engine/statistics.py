"""Shares and the AUC, with 95% intervals that allow for groups and for refitting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.prepare.partition import class_counts

Z = 1.959963984540054
# Held-out errors share their training rows, and the error of the model that is kept varies about their
# mean. In simulations (benchmarks/honesty.py), half as many independent rows would tell as much.
REFITTED = 0.5


@dataclass(frozen=True)
class Share:
    value: float
    low: float
    high: float


def wilson(share: float, size: float) -> Share:
    if not size > 0:
        return Share(np.nan, np.nan, np.nan)
    middle, scale = share + Z**2 / (2 * size), 1 + Z**2 / size
    half = Z * np.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2))
    low, high = (middle - half) / scale, (middle + half) / scale
    return Share(share, float(low) if share > 0 else 0.0, float(high) if share < 1 else 1.0)


@dataclass(frozen=True)
class Dependence:
    """Each row's group, and how alike the rows of a group are at the least."""

    groups: Array
    correlation: float = 0.0

    @classmethod
    def shown_by(cls, groups: Array, scores: Array) -> "Dependence":
        """By the intraclass correlation of the scores' ranks, which shows even without errors."""
        ordered, sizes = np.sort(scores), np.bincount(groups)
        ranks = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right") - len(scores)
        pairs, squares = float(sizes @ (sizes - 1)), float(ranks @ ranks.astype(float))
        if not (pairs and squares):
            return cls(groups, 1.0)
        sums = np.bincount(groups, ranks)
        return cls(groups, float(np.clip((sums @ sums - squares) / pairs / (squares / len(scores)), 0, 1)))


def effective_size(hits: Array, among: Array, dependences: Sequence[Dependence], refitted: bool) -> float:
    """How many independent rows would tell as much of the share of `hits`, both given as a weight a row.

    Rows of one group tell less the more they agree (the design effect). Few groups show that badly, so
    the estimate is discounted by Student's t (Korn and Graubard 1998).
    """
    total = size = float(among.sum())
    share = float(hits.sum()) / total if total else 0
    for one in dependences if total else ():
        found, sizes = np.bincount(one.groups, hits), np.bincount(one.groups, among)
        count, least = (
            int(np.count_nonzero(sizes)),
            float(total**2 / (sizes @ sizes)),
        )  # If a group's rows all agree.
        estimate = total / (1 + one.correlation * (total / least - 1)) if count > 1 else least
        if count > 1 and 0 < share < 1:
            variance = max(
                float(np.sum((found - share * sizes) ** 2)) / total**2 * count / (count - 1), 1e-300
            )
            estimate = min(estimate, share * (1 - share) / variance * (Z / _student(max(least - 1, 1))) ** 2)
        size = min(size, max(estimate, least))
    return size * REFITTED if refitted else size


def _student(freedom: float) -> float:
    """The 97.5% point, by Fisher's expansion."""
    return Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)


def share(hits: Array, among: Array, dependences: Sequence[Dependence] = (), refitted: bool = False) -> Share:
    """The share of hits among some predictions, both (repeats, rows). Repeats add no evidence."""
    if not dependences:
        total, factor = int(np.count_nonzero(np.broadcast_to(among, hits.shape))), REFITTED if refitted else 1
        return wilson(int(np.count_nonzero(hits & among)) / max(total, 1), total / len(hits) * factor)
    hits, among = (hits & among).mean(axis=0), np.broadcast_to(among, hits.shape).mean(axis=0)
    value = min(float(hits.sum() / (among.sum() or 1)), 1.0)
    return wilson(value, effective_size(hits, among, dependences, refitted))


def weighted_mean(shares: Sequence[Share], weights: Array) -> Share:
    """Of independent shares, with the interval recovered from theirs (Zou and Donner 2008)."""
    value, low, high = np.array([[one.value, one.low, one.high] for one in shares]).T
    known = ~np.isnan(value)
    weights = weights[known] / weights[known].sum()
    mean = float(weights @ value[known])
    below, above = (float(np.linalg.norm(weights * (end - value)[known])) for end in (low, high))
    return Share(mean, max(mean - below, 0.0), min(mean + above, 1.0))


def allowing_for_artefact(error: Share, baseline: float) -> Share:
    """Holding out can make a model look worse than guessing, so such an error's lower end starts there."""
    if error.value <= baseline:
        return error
    return Share(error.value, max(baseline - (error.value - error.low), 0.0), error.high)


def log_odds(probability: Array, shares: Array | None = None) -> Array:
    """(classes, rows): of each class against the rest, without the class shares that each model expects.

    Holding a row out makes its class rarer in training, which lowers its score and so the pooled AUC.
    """
    if shares is not None:
        probability = probability * (shares.mean(axis=0) / np.maximum(shares, 1e-12))
    rest = (1 - np.eye(probability.shape[1])) @ probability.T  # 1 - p would lose the smallest odds.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        odds = np.log(np.divide(probability.T, rest, out=rest), out=rest)
    return odds.clip(-1e3, 1e3, out=odds).round(6, out=odds)


def roc(scores: Array, positive: Array) -> tuple[Array, Array]:
    """False and true positive rates as the threshold falls."""
    counts = class_counts(np.unique(-scores, return_inverse=True)[1], positive.astype(int), 2)
    rates = np.vstack([[0, 0], counts.cumsum(axis=0) / counts.sum(axis=0)])
    return rates[:, 0], rates[:, 1]


def area(scores: Array, positive: Array) -> float:
    """Under the ROC curve: the share of pairs that are in the right order, with ties as a half."""
    negatives, positives = np.sort(scores[~positive]), np.sort(scores[positive])
    beaten = (
        negatives.searchsorted(positives, "left").sum() + negatives.searchsorted(positives, "right").sum()
    )
    return float(beaten / (2 * len(negatives) * len(positives)))


def area_interval(areas: Array, positives: Array, negatives: Array) -> tuple[Array, Array]:
    """Newcombe's (2006) score interval with Hanley and McNeil's variance, for these effective sizes."""
    grid = np.linspace(0, 1, 1001)[:, None]
    mean = np.maximum((positives + negatives) / 2 - 1, 0)
    variance = grid * (1 - grid) * (1 + mean * ((1 - grid) / (2 - grid) + grid / (1 + grid)))
    inside = np.abs(grid - areas) <= Z * np.sqrt(variance / (positives * negatives)) + 1e-3
    return grid[inside.argmax(axis=0), 0], grid[-1 - inside[::-1].argmax(axis=0), 0]
