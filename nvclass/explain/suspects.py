"""Which labels are wrong?"""

import numpy as np

from nvclass.data import Array
from nvclass.engine.calls import Calls


def suspects(calls: Calls) -> Array:
    """The places of the wrong calls, the most confident first: by the odds of the call against the label."""
    wrong = np.flatnonzero(calls.wrong)
    if calls.truth is None or not len(wrong):
        return wrong
    probability = np.mean([scores.probability[wrong] for scores in calls.repeats], axis=0)
    probability = np.column_stack([probability, np.zeros(len(wrong))]).clip(1e-300)
    own = np.minimum(calls.truth.codes[wrong], len(calls.classes))
    odds = np.log(probability[np.arange(len(wrong)), [calls.scores.call[wrong], own]])
    # A model that never saw a class has no evidence against that label.
    shares = calls.scores.extras.get("shares")
    unseen = own == len(calls.classes) if shares is None else shares[wrong, own] < 1e-12
    return wrong[np.lexsort(((odds[1] - odds[0]).round(9), unseen | ~calls.usable[wrong]))]
