"""The voting network as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from nvclass.data import Array
from nvclass.estimators.supervised import Classifier
from nvclass.methods.network.options import Options
from nvclass.methods.recipe import Recipe


class VotingNetworkClassifier(Classifier):
    """An odd number of backpropagation networks that vote, with imputation and scaling built in.

    `hidden` lists the hidden layers' sizes (None: from the data). The other parameters are the keys
    Loop, Eta, Momentum, Decay, Loss, MaxLearnCycles, LearnTolerance, InitWeigthFunc, WidrowInit,
    Shuffle, Scaling, Priors and Seed, and give the same networks as a settings file does.

    With three or more classes the vote, which `predict` follows, may differ from the highest probability.
    """

    _renamed: ClassVar = {"NetStructure": "hidden"}

    def __init__(
        self,
        hidden: Sequence[int] | int | None = None,
        *,
        loops: int = Options.loops,
        eta: float = 0.05,
        momentum: float = Options.momentum,
        decay: float = 0.0,
        loss: str = Options.loss,
        max_cycles: int = 200,
        tolerance: float = 0.001,
        init: str = Options.init,
        widrow: bool = Options.widrow,
        shuffle: bool = Options.shuffle,
        scaling: bool | str = Recipe.scaling,
        priors: str | Sequence[float] = Recipe.priors,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.loops = loops
        self.eta = eta
        self.momentum = momentum
        self.decay = decay
        self.loss = loss
        self.max_cycles = max_cycles
        self.tolerance = tolerance
        self.init = init
        self.widrow = widrow
        self.shuffle = shuffle
        self.scaling = scaling
        self.priors = priors
        self.random_state = random_state

    def votes(self, X: Any) -> Array:
        """(rows, classes): how many networks chose each class."""
        return self._answer(X).votes[:, self._places]

    def _settings(self) -> dict[str, Any]:
        values = super()._settings()
        hidden = values.pop("hidden")
        return values | {
            "structure": None if hidden is None else ["auto", *np.atleast_1d(hidden).tolist(), "auto"]
        }
