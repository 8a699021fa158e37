"""The voting network as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nvclass.data import Array, Feature
from nvclass.engine.study import Study
from nvclass.engine.target import Classes
from nvclass.engine.training import fit
from nvclass.estimators.common import NUMBERS, ImputingEstimator, as_seed
from nvclass.execution.executor import Executor
from nvclass.methods.contract import Scores
from nvclass.methods.network.options import Options
from nvclass.methods.recipe import Recipe
from nvclass.settings.resolve import from_values


class VotingNetworkClassifier(ClassifierMixin, ImputingEstimator):
    """An odd number of backpropagation networks that vote, with imputation and scaling built in.

    `hidden` lists the hidden layers' sizes (None: from the data). The other parameters are the keys
    Loop, Eta, Momentum, Decay, Loss, MaxLearnCycles, LearnTolerance, InitWeigthFunc, WidrowInit,
    Shuffle, Scaling, Priors and Seed, and give the same networks as a settings file does.

    With three or more classes the vote, which `predict` follows, may differ from the highest probability.
    """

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

    def fit(self, X: Any, y: Any) -> Self:
        x, y = validate_data(self, X, y, **NUMBERS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        values = self.get_params()
        hidden, seed = values.pop("hidden"), values.pop("random_state")
        structure = None if hidden is None else ["auto", *np.atleast_1d(hidden).tolist(), "auto"]
        general = {name: values.pop(name) for name in ("scaling", "priors")}
        options = from_values(Options, values | {"structure": structure})
        recipe = replace(from_values(Recipe, general), options=options)
        if isinstance(recipe.priors, tuple) and len(recipe.priors) != len(self.classes_):
            raise ValueError(f"priors needs a share for each of the {len(self.classes_)} classes.")
        features = tuple(Feature(f"x{column}") for column in range(x.shape[1]))
        study = Study(x, features, Classes(codes, len(self.classes_)), [recipe], seed=as_seed(seed))
        self.classifier_ = fit(study, Executor()).model
        return self

    def predict(self, X: Any) -> Array:
        calls = self._scores(X).call
        return self.classes_[calls]

    def predict_proba(self, X: Any) -> Array:
        return self._scores(X).probability

    def votes(self, X: Any) -> Array:
        """(rows, classes): how many networks chose each class."""
        return np.asarray(self._scores(X).votes)

    def _scores(self, X: Any) -> Scores:
        check_is_fitted(self)
        return self.classifier_.answer(validate_data(self, X, reset=False, **NUMBERS))
