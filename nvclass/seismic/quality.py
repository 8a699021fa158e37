"""Whether a window's samples can be trusted."""

import numpy as np

from nvclass.data import Array
from nvclass.seismic.record import Record, UnusableError

FEWEST_SAMPLES = 8
LARGEST = 1e100
FLAT_SECONDS, FLAT_SAMPLES = 0.5, 10  # A gap that some program has filled with a constant.


def sound_samples(record: Record, window: range) -> Array:
    """The window's samples. The error's words follow the window's name."""
    if window.stop > record.length:
        raise UnusableError("runs off the end of the trace")
    if len(window) < FEWEST_SAMPLES:
        raise UnusableError(f"has fewer than {FEWEST_SAMPLES} samples")
    if len(window) > sum(len(segment.samples) for segment in record.segments):
        raise UnusableError("has a gap")
    samples = record.cut(window)
    least, greatest = samples.min(), samples.max()
    if not -LARGEST < least <= greatest < LARGEST:
        raise UnusableError("has impossibly large samples" if np.isfinite(samples).all() else "has a gap")
    if least == greatest or _flat(samples, record.rate) is not None:
        raise UnusableError("has a flat stretch, such as a filled gap")
    if _is_clipped(samples, greatest, least) or _is_clipped(-samples, -least, -greatest):
        raise UnusableError("is clipped")
    return samples


def without_flat_stretches(samples: Array, rate: float) -> Array:
    """NaN in their place, since they are gaps too."""
    flat = _flat(samples, rate)
    return samples if flat is None else np.where(flat, np.nan, samples)


def _flat(samples: Array, rate: float) -> Array | None:
    """True in each long run of one value; None if there is none."""
    changed, longest = samples[1:] != samples[:-1], max(FLAT_SAMPLES, FLAT_SECONDS * rate)
    if len(samples) - np.count_nonzero(changed) < longest:
        return None
    runs = np.diff(np.concatenate(([-1], np.flatnonzero(changed), [len(samples) - 1])))
    return np.repeat(runs >= longest, runs) if runs.max() >= longest else None


def _is_clipped(samples: Array, top: float, bottom: float) -> bool:
    """Clipping piles samples on the extreme value. Periodic or coarse signals repeat the next one too."""
    piled, spread = np.count_nonzero(samples == top), top - bottom
    if piled < 3:
        return False
    lower = samples[samples < top - 1e-6 * spread]
    if piled < 3 * np.count_nonzero(lower >= lower.max() - 1e-6 * spread):
        return False
    # In a record of few counts, a few ties at the top are chance.
    return bool(piled >= 6 or spread >= 1000 * np.diff(np.unique(samples)).min())
