"""Settings for the steps between the table and a classifier."""

from dataclasses import dataclass

from nvclass.keys import FLAG, Kind, choice, either, integer, key, number

SCALING: Kind = either(FLAG, choice("range", "robust"))
TRANSFORM = choice("none", "log", "power")


@dataclass(frozen=True)
class PrepareOptions:
    scaling: bool | str = key(
        "Scaling", SCALING, True,
        "Yes: mean 0, deviation 1. range: -1 to 1. robust: median 0, interquartile range 1. "
        "Fitted on training rows only.",
    )  # fmt: skip
    transform: str = key(
        "Transform", TRANSFORM, "none",
        "log: logarithm of each positive column. power: Box-Cox fitted to each column, "
        "or Yeo-Johnson where values are not all positive.",
    )  # fmt: skip
    spectral: str = key(
        "Spectral", choice("none", "snv", "derivative", "both"), "none",
        "For spectra, with the numeric features in order. snv: give each row mean 0 and deviation 1. "
        "derivative: each row's Savitzky-Golay first derivative. both: one after the other.",
    )  # fmt: skip
    select: str = key(
        "Select", choice("none", "forward", "correlation"), "none",
        "Choose features inside each fold. forward: by Mahalanobis distance (Wilks' lambda). "
        "correlation: by Pearson's r with each class.",
    )  # fmt: skip
    max_features: int | None = key(
        "MaxFeatures", integer(1), None,
        "Most features to select. Without it, forward selection stops when the next one has p above 0.05.",
        select=("forward", "correlation"),
    )  # fmt: skip
    min_correlation: float | None = key(
        "MinCorrelation", number(0, 1), None,
        "Least |r| with a class for Select=correlation (0.5, or 0 with MaxFeatures) "
        "and for Method=hierarchy (0.7). Relaxed when no feature reaches it.",
    )  # fmt: skip
