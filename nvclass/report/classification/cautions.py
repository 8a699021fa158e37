"""What a reader must know before trusting the headline."""

from collections.abc import Iterator

import numpy as np

from nvclass.data import Dataset
from nvclass.engine.accuracy import Accuracy
from nvclass.engine.threshold import positives_needed
from nvclass.wording import counted, listed, named, percent, quoted

SHARES_REVEAL = (
    "Class weights or calibration make plain leave-one-out unreliable: the class shares reveal the "
    "held-out label."
)
NOT_BELOW_BASELINE = (
    "The features tell the classes apart better than chance, but the error is not clearly below that of "
    "always guessing the commonest class."
)


def giveaways(data: Dataset) -> list[str]:
    alone = [names[0] for names in data.giveaways if len(names) == 1]
    found = [
        f"{' and '.join(map(quoted, names))} together give" for names in data.giveaways if len(names) > 1
    ]
    if alone:
        found.insert(0, f"{named(alone)} {'alone gives' if len(alone) == 1 else 'each give'}")
    if not found:
        return []
    return [
        f"{'; '.join(found)} the label away. If that is known only once the label is, the error is too low: "
        "leave it out with Ignore."
    ]


def no_better(accuracy: Accuracy) -> str:
    if accuracy.balanced_error.value < 0.5 * (1 - 1 / max(int(np.count_nonzero(accuracy.counts)), 2)):
        return (
            "There are too few independent samples to show that this is better than guessing. Measure more."
        )
    return (
        "The result is no better than guessing, as far as these data can show. Measure other features or "
        "more samples; Method=auto tries the most ways to use these."
    )


def mostly_missed(accuracy: Accuracy) -> Iterator[str]:
    calls, missed = accuracy.calls, accuracy.mostly_missed
    if not missed or calls.rule.sensitivity:
        return
    names = [f"{quoted(accuracy.names[c])} ({percent(accuracy.recall[c].value)} found)" for c in missed]
    rare = accuracy.counts[missed].min() * 1.5 <= accuracy.counts.max()
    if rare and calls.rule.priors == "data":
        remedy = (
            "Priors=equal gives every class the same weight, or Positive and Sensitivity set the share to "
            "catch."
        )
    else:
        remedy = (
            "Positive and Sensitivity set the share to catch; more samples or other features may also help."
        )
    yield (
        f"{'This class is' if len(missed) == 1 else 'These classes are'} mostly missed: {listed(names)}. "
        f"{remedy}"
    )


def few_positives(counts: np.ndarray, positive: int | None, sensitivity: float | None) -> Iterator[str]:
    if positive is not None and sensitivity and counts[positive] < (needed := positives_needed(sensitivity)):
        yield (
            f"Sensitivity={sensitivity:g} takes at least {needed:,} rows of the Positive class. With "
            f"{counted(int(counts[positive]), 'row')}, expect to catch about "
            f"{counts[positive] / (counts[positive] + 1):.0%}."
        )
