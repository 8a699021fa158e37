"""How well a response is predicted: the RMSE with its interval, beside that of guessing the mean."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.prepare.scaling import rms

# Held-out errors share their training rows, and the final model's error varies about their mean.
VARIANCE_INFLATION = 2
LEAST_GAIN = 0.01  # A model that nearly is the mean can beat it in every row, by next to nothing.


@dataclass(frozen=True)
class Score:
    rows: int
    rmse: float
    interval: tuple[float, float]  # 95%, for the RMSE on new rows.
    mae: float
    baseline_rmse: float  # Of always predicting the training rows' mean.
    better_than_guessing: bool

    @property
    def r2(self) -> float:
        """The share of the baseline's squared error that the model removes."""
        ratio = self.rmse / self.baseline_rmse if self.baseline_rmse else np.nan
        return 1 - ratio * ratio


def score(errors: Array, baseline_errors: Array, groups: Array | None = None) -> Score:
    """Both are (repeats, rows). Repeats add no evidence, and the rows of a group add less than others."""
    from scipy.special import stdtr

    rows, rmse, baseline = errors.shape[1], rms(errors), rms(baseline_errors)
    member = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    interval, better = (rmse, rmse), rmse < (1 - LEAST_GAIN) * baseline
    if 0 < rmse < np.inf:
        interval = _interval(errors / rmse, member, rmse)
        if better and not interval[1] < baseline:
            gains = np.mean((baseline_errors / baseline) ** 2 - (errors / baseline) ** 2, axis=0)
            error = np.sqrt(_variance_of_mean(gains, member))
            better = bool(error > 0 and stdtr(member.max(), -gains.mean() / error) < 0.05)
    return Score(rows, rmse, interval, float(np.abs(errors).mean()), baseline, better)


def effective_rows(errors: Array, member: Array) -> float:
    """How many independent errors would tell as much about their size, given how alike a group's are."""
    sizes = np.bincount(member)
    pairs = float(sizes @ (sizes - 1))
    if not pairs or not errors.any():
        return len(errors)
    sums = np.bincount(member, errors / rms(errors))
    correlation = np.clip((sums @ sums - len(errors)) / pairs, 0, 1)
    # Normal theory would square the correlation, but a few groups often hide part of it.
    return float(len(errors) / (1 + correlation * pairs / len(errors)))


def _interval(errors: Array, member: Array, rmse: float) -> tuple[float, float]:
    """Satterthwaite's chi-square for a mean square of 1, never narrower than normal errors would make it."""
    from scipy.special import chdtri

    observed = _variance_of_mean(np.mean(errors**2, axis=0), member)
    freedom = 2 / max(observed, 2 / effective_rows(errors[0], member)) / VARIANCE_INFLATION
    low, high = rmse * np.sqrt(freedom / chdtri(freedom, [0.025, 0.975]))
    return float(low), float(high)


def _variance_of_mean(values: Array, member: Array) -> float:
    sums = np.bincount(member, values - values.mean())
    return float(sums @ sums) / len(values) ** 2 * len(sums) / max(len(sums) - 1, 1)
