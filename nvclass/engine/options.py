"""Settings for estimating the error and for turning scores into decisions."""

from dataclasses import dataclass

from nvclass.keys import COLUMN, FLAG, TEXT, choice, integer, key, number


# fmt: off
@dataclass(frozen=True)
class FoldOptions:
    scheme: str | None = key(
        "Validation", choice("loo", "rebalanced", "kfold", "forward"), None,
        "loo (the default) holds out each row or group in turn. rebalanced (the default with class weights "
        "or Calibrate) also drops a row of every other class. kfold (the default if Folds is set) makes "
        "stratified folds. forward (the default if TimeColumn is set) trains on earlier rows only.")
    folds: int = key("Folds", integer(2), 10, "The number of folds.", scheme=("kfold", "forward"))
    repeats: int = key(
        "Repeats", integer(1, 1000), 1, "Times to redraw the folds, for kfold and rebalanced.")


@dataclass(frozen=True)
class CheckOptions:
    permutations: int = key(
        "Permutations", integer(0, 10**6), 0, "Reruns on shuffled labels, which give a p-value.")
    importance: bool = key(
        "Importance", FLAG, False, "Refit without each feature, and give the rise in the held-out error.")
    learning_curve: bool = key(
        "LearningCurve", FLAG, False, "Refit on fewer rows, to show whether more would help.")


@dataclass(frozen=True)
class TrainingOptions:
    inner_folds: int = key(
        "InnerFolds", integer(2, 1000), 5,
        "Folds inside the training rows, for alternatives, Calibrate and Sensitivity.")
    explain: bool = key(
        "Explain", FLAG, False,
        "Give each row's leading features and most similar training rows. A saved model then holds the "
        "training rows.")


@dataclass(frozen=True)
class DecisionOptions:
    calibrate: bool | None = key(
        "Calibrate", FLAG, None,
        "Fit probabilities on inner held-out scores. By default only if MinConfidence is set.")
    min_confidence: float = key(
        "MinConfidence", number(0, 1), 0.0, "Answer indeterminate when the call's probability is below this.")
    novelty: bool = key("Novelty", FLAG, False, "Mark rows that are unlike every training class.")
    positive: str | None = key(
        "Positive", TEXT, None, "The class to catch. The report gives its sensitivity and specificity.")
    sensitivity: float | None = key(
        "Sensitivity", number(0, 1, strict=True), None,
        "The share of the Positive class to catch. The threshold is chosen inside the training rows.")
    # fmt: on

    @property
    def calibrated(self) -> bool:
        """A bound on the probability means nothing unless the probability is true."""
        return self.min_confidence > 0 if self.calibrate is None else self.calibrate


# fmt: off
@dataclass(frozen=True)
class IntervalOptions:
    coverage: float = key(
        "Coverage", number(0, 1, strict=True), 0.95,
        "The probability that an interval around a prediction is meant to hold.")


@dataclass(frozen=True)
class ApplyOptions:
    id: str | None = key("IdColumn", COLUMN, None, "Names the rows in the results.")
    min_confidence: float | None = key(
        "MinConfidence", number(0, 1), None, "Replaces the value that was saved with the model.")
    explain: bool | None = key(
        "Explain", FLAG, None, "Give each row's reasons. By default, if the model was saved with Explain.")
# fmt: on
