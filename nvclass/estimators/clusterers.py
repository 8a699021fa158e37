"""Gaussian mixtures and two-step clustering as scikit-learn clusterers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from nvclass.clustering.analysis import load_method
from nvclass.clustering.models import Assignment
from nvclass.clustering.options import ClusterOptions
from nvclass.data import Array, Dataset, Layout
from nvclass.estimators.common import NUMBERS, ImputingEstimator, as_seed, has_text
from nvclass.execution.executor import Executor
from nvclass.io.frames import from_arrays
from nvclass.settings.resolve import from_values


class _Clusterer(ClusterMixin, ImputingEstimator):
    _method: str

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` is ignored."""
        data, values = self._read(X, None), self.get_params()
        seed = as_seed(values.pop("random_state", 0))
        values |= {"method": self._method, "clusters": values.pop("n_clusters")}
        found = load_method(self._method).fit(data, from_values(ClusterOptions, values), seed, Executor())
        self.layout_, self.model_, self.labels_ = data.layout, found.model, found.assignment.labels
        self.n_clusters_, self.bic_ = found.chosen.clusters, found.chosen.criterion("bic")
        self._describe(found)
        return self

    def predict(self, X: Any) -> Array:
        return self._assign(X).labels

    def _describe(self, found: Any) -> None:
        """Set the method's own fitted attributes."""

    def _assign(self, X: Any) -> Assignment:
        check_is_fitted(self)
        return self.model_.assign(self._read(X, self.layout_))

    def _read(self, X: Any, layout: Layout | None) -> Dataset:
        if has_text(X):
            validate_data(self, X, reset=not layout, skip_check_array=True)
            return from_arrays(X, layout)
        fewest = 1 if layout else 2
        return from_arrays(
            validate_data(self, X, reset=not layout, ensure_min_samples=fewest, **NUMBERS), layout
        )


class MixtureClusterer(_Clusterer):
    """The Gaussian mixture with the best BIC, as `TYPE=cluster` finds it. Clusters count from 0.

    `n_clusters` is a count, a `range` or "auto". The others are the keys Covariance, Components,
    Criterion, Regularize, Scaling and Seed. Fitting sets `labels_`, `n_clusters_`, `covariance_model_`,
    `bic_` (larger is better), `weights_`, and `means_` and `covariances_` in the columns' own units.
    Where components stand in for the columns, the covariances are theirs.
    """

    _method = "mixture"

    def __init__(
        self,
        n_clusters: int | range | str = "auto",
        *,
        covariance: str | Sequence[str] = ClusterOptions.covariance,
        components: int | str = ClusterOptions.components,
        criterion: str = ClusterOptions.criterion,
        regularize: bool = ClusterOptions.regularize,
        scaling: bool | str = ClusterOptions.scaling,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance = covariance
        self.components = components
        self.criterion = criterion
        self.regularize = regularize
        self.scaling = scaling
        self.random_state = random_state

    def _describe(self, found: Any) -> None:
        self.covariance_model_, self.weights_ = found.chosen.model, found.model.mixture.weights
        self.means_, self.covariances_ = found.model.means, found.model.covariances

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self._assign(X).probability)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log density, which lets GridSearchCV compare mixtures on held-out rows."""
        return float(np.mean(np.asarray(self._assign(X).log_density)))


class TwoStepClusterer(_Clusterer):
    """Two-step clustering. A data frame's text and categorical columns are categories.

    `n_clusters` is a count, a `range` or "auto"; the others are the keys Components, Criterion and Outliers.
    Fitting sets `labels_` (from 0, and -1 for an outlier), `n_clusters_` and `bic_` (smaller is better).
    """

    _method = "twostep"

    def __init__(
        self,
        n_clusters: int | range | str = "auto",
        *,
        components: int | str = ClusterOptions.components,
        criterion: str = ClusterOptions.criterion,
        outliers: bool = ClusterOptions.outliers,
    ) -> None:
        self.n_clusters = n_clusters
        self.components = components
        self.criterion = criterion
        self.outliers = outliers
