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
UNSEEN_CORRELATION = 0.5  # Over the number of groups: what few groups could hide, so it is always assumed.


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


def effective_size(hits: Array, among: Array, groupings: Sequence[Array], refitted: bool) -> float:
    """How many independent rows would tell as much of the share of `hits`, both given as a weight a row.

    Rows of one group tell less the more they agree (the design effect). Few groups show that badly, so
    the estimate is discounted by Student's t (Korn and Graubard 1998).
    """
    total = size = float(among.sum())
    share = float(hits.sum()) / total if total else 0
    for groups in groupings if total else ():
        found, sizes = np.bincount(groups, hits), np.bincount(groups, among)
        count, least = np.count_nonzero(sizes), total**2 / (sizes @ sizes)  # If a group's rows all agree.
        estimate = 0.0
        if count > 1 and 0 < share < 1:
            variance = np.sum((found - share * sizes) ** 2) / total**2 * count / (count - 1)
            estimate = share * (1 - share) / max(variance, 1e-300) * (Z / _student(max(least - 1, 1))) ** 2
        cautious = total / (1 + UNSEEN_CORRELATION / count * (total / least - 1))
        size = min(size, max(min(estimate, cautious), least))
    return size * REFITTED if refitted else size


def _student(freedom: float) -> float:
    """The 97.5% point, by Fisher's expansion."""
    return Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)


def share(hits: Array, among: Array, groupings: Sequence[Array] = (), refitted: bool = False) -> Share:
    """The share of hits among some predictions, both (repeats, rows). Repeats add no evidence."""
    hits, among = (hits & among).mean(axis=0), np.broadcast_to(among, hits.shape).mean(axis=0)
    value = min(float(hits.sum() / (among.sum() or 1)), 1.0)
    return wilson(value, effective_size(hits, among, groupings, refitted))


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


def log_odds(probability: Array, label: int, shares: Array | None = None) -> Array:
    """Of one class against the rest, after dividing out the class shares that each row's model expects.

    Holding a row out makes its class rarer in training, which lowers its score and so the pooled AUC.
    """
    if shares is not None:
        probability = probability * (shares.mean(axis=0) / np.maximum(shares, 1e-12))
    rest = probability @ (np.arange(probability.shape[1]) != label)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num((np.log(probability[:, label]) - np.log(rest)).round(6), posinf=1e3, neginf=-1e3)


def roc(scores: Array, positive: Array) -> tuple[Array, Array]:
    """False and true positive rates as the threshold falls."""
    counts = class_counts(np.unique(-scores, return_inverse=True)[1], positive.astype(int), 2)
    rates = np.vstack([[0, 0], counts.cumsum(axis=0) / counts.sum(axis=0)])
    return rates[:, 0], rates[:, 1]


def area(scores: Array, positive: Array) -> float:
    false, true = roc(scores, positive)
    return float(np.trapezoid(true, false))


def area_interval(areas: Array, positives: Array, negatives: Array) -> tuple[Array, Array]:
    """Newcombe's (2006) score interval with Hanley and McNeil's variance, for these effective sizes."""
    grid = np.linspace(0, 1, 1001)[:, None]
    mean = np.maximum((positives + negatives) / 2 - 1, 0)
    variance = grid * (1 - grid) * (1 + mean * ((1 - grid) / (2 - grid) + grid / (1 + grid)))
    inside = np.abs(grid - areas) <= Z * np.sqrt(variance / (positives * negatives)) + 1e-3
    return grid[inside.argmax(axis=0), 0], grid[-1 - inside[::-1].argmax(axis=0), 0]
