"""What the estimators share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class ImputingEstimator(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def as_seed(random_state: Any) -> int:
    """A number is the key Seed, so that an estimator and a settings file agree."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def has_text(X: Any) -> bool:
    """Whether X is a data frame with text or categories."""
    return hasattr(X, "columns") and any(
        getattr(kind, "kind", "O") == "O" for kind in getattr(X, "dtypes", ())
    )
