"""The network's keys."""

from dataclasses import dataclass

from nvclass.keys import FLAG, POSITIVE, Kind, choice, either, integer, key, list_of, number


def _parse_odd(text: str) -> int:
    loops = integer(1, 9999).parse(text)
    if loops % 2 == 0:
        raise ValueError
    return loops


ODD = Kind("an odd number from 1 to 9999, so that a vote cannot tie", _parse_odd)
LAYERS = list_of(either(integer(1, 100_000), choice("auto")), "a list of layer sizes, such as [18,9,1]")


# fmt: off
@dataclass(frozen=True)
class Options:
    structure: tuple[int | str, ...] | None = key(
        "NetStructure", LAYERS, None,
        "Inputs, hidden units of each layer, outputs. One output serves two classes, else one a class. "
        "auto may stand for the first or last number. By default one hidden layer of 12 units, or "
        "two for each class if that is more.")
    init: str = key(
        "InitWeigthFunc", choice("Gauss", "Random"), "Gauss",
        "Starting weights. Gauss: mean Alfa, deviation Sigma. Random: uniform within ±Constant.",
        aliases=("InitWeightFunc",))
    alfa: float = key("Alfa", number(), 0.0, "Mean of the starting weights.", init=("Gauss",))
    sigma: float = key(
        "Sigma", number(0), 0.3, "Deviation of the starting weights.", init=("Gauss",))
    constant: float = key(
        "Constant", number(0), 0.5, "Bound of the starting weights.", init=("Random",))
    widrow: bool = key("WidrowInit", FLAG, False, "Nguyen-Widrow initialisation.")
    shuffle: bool = key(
        "Shuffle", FLAG, True, "A new pattern order each cycle. No keeps file order.")
    eta: float = key(
        "Eta", POSITIVE, 0.05, "Learning rate: the step against the gradient, for each pattern.")
    momentum: float = key(
        "Momentum", number(0, 0.999), 0.0, "Share of the last update added to the next.")
    decay: float = key(
        "Decay", number(0, 1), 0.0,
        "Weight decay: each update also takes Eta x Decay of every weight away, biases aside. Try 0.001.")
    loss: str = key(
        "Loss", choice("squared", "entropy"), "squared",
        "The error that training lowers. entropy (cross-entropy) takes steps at least four times as long.")
    max_cycles: int = key("MaxLearnCycles", integer(1), 200, "Most passes over the patterns.")
    tolerance: float = key(
        "LearnTolerance", number(0), 0.001,
        "A network stops once its mean squared training error falls below this. 0: never.")
    loops: int = key("Loop", ODD, 1, "Networks that are trained apart and then vote.")
# fmt: on
