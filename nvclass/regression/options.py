"""Settings for TYPE=regress."""

from dataclasses import dataclass

from nvclass.keys import choice, integer, key, number

SHARE = number(0, 1, strict=True)


# fmt: off
@dataclass(frozen=True)
class RegressOptions:
    degree: int = key(
        "Degree", integer(1, 20), 1,
        "Highest power. The terms are all products of up to this many columns, in the file's own units.")
    stepwise: str = key(
        "Stepwise", choice("backward", "forward", "both", "none"), "backward",
        "backward: start with every term and remove the least significant. forward: start with the constant "
        "and add the most significant. both: as forward, but terms may leave again. none: keep every term.")
    p_enter: float = key(
        "PEnter", SHARE, 0.05, "A term enters if its p is below this.", stepwise=("forward", "both"))
    p_remove: float = key(
        "PRemove", SHARE, 0.05, "A term leaves unless its p is below this.", stepwise=("backward", "both"))
    coverage: float = key(
        "Coverage", SHARE, 0.95, "The probability that an interval around a prediction is meant to hold.")
    fixed: None = None
# fmt: on
