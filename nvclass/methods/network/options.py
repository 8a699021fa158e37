"""The network's keys."""

from dataclasses import dataclass

from nvclass.keys import FLAG, POSITIVE, Kind, choice, either, integer, key, list_of, number


def _parse_odd(text: str) -> int:
    loops = integer(1, 9999).parse(text)
    if loops % 2 == 0:
        raise ValueError
    return loops


ODD = Kind("an odd number from 1 to 9999, so that a vote cannot tie", _parse_odd)
AUTO = choice("auto")
LAYERS = list_of(either(integer(1, 100_000), AUTO), "a list of layer sizes, such as [18,9,1]")


# fmt: off
@dataclass(frozen=True)
class Options:
    structure: tuple[int | str, ...] | None = key(
        "NetStructure", LAYERS, None,
        "Inputs, hidden units of each layer, outputs. One output serves two classes or a response, else one "
        "a class. "
        "auto may stand for the first or last number. By default one hidden layer of 12 units, or "
        "two for each class if that is more.")
    init: str = key(
        "InitWeigthFunc", choice("Gauss", "Random"), "Gauss",
        "Starting weights. Gauss: mean Alfa, deviation Sigma. Random: uniform within ±Constant.",
        aliases=("InitWeightFunc",))
    alfa: float = key("Alfa", number(), 0.0, "Mean of the starting weights.", init=("Gauss",))
    sigma: float | str = key(
        "Sigma", either(number(0), AUTO), "auto",
        "Deviation of the starting weights. auto: 0.3, or less for a response with many inputs.",
        init=("Gauss",))
    constant: float = key(
        "Constant", number(0), 0.5, "Bound of the starting weights.", init=("Random",))
    widrow: bool = key("WidrowInit", FLAG, False, "Nguyen-Widrow initialisation.")
    shuffle: bool = key(
        "Shuffle", FLAG, True, "A new order of the rows each cycle. No keeps file order.")
    eta: float | str = key(
        "Eta", either(POSITIVE, AUTO), "auto",
        "Learning rate: the step against the gradient, for each row. auto: 0.05 for classes; for a response "
        "0.01, or less with wide layers or Momentum.")
    momentum: float = key(
        "Momentum", number(0, 0.999), 0.0, "Share of the last update added to the next.")
    decay: float | str = key(
        "Decay", either(number(0, 1), AUTO), "auto",
        "Weight decay: each update also takes Eta x Decay of every weight away, biases aside. Try 0.001. "
        "auto: 0 for classes; for a response, more where the training rows are few or noisy.")
    loss: str = key(
        "Loss", choice("squared", "entropy"), "squared",
        "The error that training lowers. entropy (cross-entropy) is for classes, and takes steps at least "
        "four times as long.")
    max_cycles: int | str = key(
        "MaxLearnCycles", either(integer(1), AUTO), "auto",
        "Most passes over the rows. auto: 200, or up to 2,000 for a response with few rows.")
    tolerance: float | str = key(
        "LearnTolerance", either(number(0), AUTO), "auto",
        "A network stops once its mean squared training error falls below this; a response counts in "
        "standard deviations. 0: never. auto: 0.001 for classes, 0 for a response.")
    loops: int = key("Loop", ODD, 1, "Networks that are trained apart and then vote, or give their median.")
# fmt: on
