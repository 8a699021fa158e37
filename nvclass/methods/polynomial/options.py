"""The polynomial's keys."""

from dataclasses import dataclass

from nvclass.keys import choice, integer, key, number

P_VALUE = number(0, 1, strict=True)


# fmt: off
@dataclass(frozen=True)
class Options:
    degree: int = key(
        "Degree", integer(1, 20), 1,
        "Highest power. The terms are all products of up to this many columns, in the file's own units.")
    stepwise: str = key(
        "Stepwise", choice("backward", "forward", "both", "none"), "backward",
        "backward: start with every term and remove the least significant; with more terms than rows it "
        "becomes forward. forward: start with the constant and add the most significant. both: as forward, "
        "but terms may leave again. none: keep every term.")
    p_enter: float = key(
        "PEnter", P_VALUE, 0.05, "A term enters if its p is below this.", stepwise=("forward", "both"))
    p_remove: float = key(
        "PRemove", P_VALUE, 0.05, "A term leaves unless its p is below this.", stepwise=("backward", "both"))
    fixed: tuple[int, ...] | None = None  # Places among the terms, to be fitted without any selection.
# fmt: on
