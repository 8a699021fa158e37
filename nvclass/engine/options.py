"""Settings for estimating the error and for turning scores into decisions."""

from dataclasses import dataclass

from nvclass.keys import COLUMN, FLAG, choice, integer, key, number


# fmt: off
@dataclass(frozen=True)
class FoldOptions:
    scheme: str | None = key(
        "Validation", choice("loo", "rebalanced", "kfold"), None,
        "loo (the default) holds out each row or group in turn. rebalanced (the default with class weights) "
        "also drops a row of every other class. kfold (the default if Folds is set) makes stratified folds.")
    folds: int = key("Folds", integer(2), 10, "Folds for kfold.", scheme=("kfold",))
    repeats: int = key(
        "Repeats", integer(1, 1000), 1, "Times to redraw the folds, for kfold and rebalanced.")


@dataclass(frozen=True)
class CheckOptions:
    permutations: int = key(
        "Permutations", integer(0, 10**6), 0, "Reruns on shuffled labels, which give a p-value.")
    importance: bool = key(
        "Importance", FLAG, False, "Measure how the held-out error rises when a feature is swapped.")


@dataclass(frozen=True)
class DecisionOptions:
    inner_folds: int = key(
        "InnerFolds", integer(2, 1000), 5,
        "Folds inside the training rows, for choosing among alternatives and for Calibrate.")
    calibrate: bool = key("Calibrate", FLAG, False, "Fit probabilities on inner held-out scores.")
    min_confidence: float = key(
        "MinConfidence", number(0, 1), 0.0, "Answer indeterminate when the call's probability is below this.")
    novelty: bool = key("Novelty", FLAG, False, "Mark vectors that are unlike every training class.")


@dataclass(frozen=True)
class ApplyOptions:
    id: str | None = key("IdColumn", COLUMN, None, "Names the rows in the results.")
    min_confidence: float | None = key(
        "MinConfidence", number(0, 1), None, "Replaces the value that was saved with the model.")
# fmt: on
