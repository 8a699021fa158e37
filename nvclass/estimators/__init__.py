"""scikit-learn estimators. Importing this loads scikit-learn; `import nvclass` does not."""

from nvclass.estimators.clusterers import MixtureClusterer, TwoStepClusterer
from nvclass.estimators.network import VotingNetworkClassifier
from nvclass.estimators.supervised import Classifier, Regressor

__all__ = ["Classifier", "MixtureClusterer", "Regressor", "TwoStepClusterer", "VotingNetworkClassifier"]
