"""The script that a user would write: python classify.py PEER TABLE FOLDS

It imports only what its peer needs, scales inside each fold, and skips scikit-learn's pipeline and checks.
"""

import sys
import warnings

import numpy as np


def logistic(**options):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(**options)


def svc(kernel):
    from sklearn.svm import SVC

    return SVC(kernel=kernel)


def liblinear():
    """Squared hinge loss and one class against the rest, so a near relative of the linear margin."""
    from sklearn.svm import LinearSVC

    return LinearSVC()


def forest():
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(200)


class LightForest:
    """LightGBM's forest mode, with 200 trees grown in full. It grows that many for each of several classes."""

    def fit(self, x, y):
        import lightgbm

        classes = y.max() + 1
        target = {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
        shape = {"num_leaves": min(len(y), 4096), "min_data_in_leaf": 1, "min_data_in_bin": 1}
        draws = {"bagging_freq": 1, "bagging_fraction": 0.632, "feature_fraction_bynode": x.shape[1] ** -0.5}
        options = {"boosting": "rf", "num_threads": 1, "verbose": -1, "force_col_wise": True}
        self.model = lightgbm.train(options | target | shape | draws, lightgbm.Dataset(x, y), 200)
        return self

    def predict(self, x):
        shares = self.model.predict(x)
        return shares.argmax(axis=1) if shares.ndim == 2 else shares > 0.5


PEERS = {
    "scikit-learn logistic": logistic,
    "warm L-BFGS": lambda: logistic(warm_start=True),
    "warm Newton": lambda: logistic(warm_start=True, solver="newton-cholesky"),
    "scikit-learn linear SVC": lambda: svc("linear"),
    "scikit-learn LinearSVC": liblinear,
    "scikit-learn SVC": lambda: svc("rbf"),
    "scikit-learn forest": forest,
    "LightGBM forest": LightForest,
}


def fold_errors(peer, x, y, folds):
    """Yields each fold's errors. `folds` 0 is leave-one-out."""
    from sklearn import config_context

    model, fold = PEERS[peer](), np.arange(len(y)) % (folds or len(y))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for number in range(fold.max() + 1):
            held, train = fold == number, x[fold != number]
            mean, deviation = train.mean(axis=0), train.std(axis=0)
            model.fit((train - mean) / deviation, y[~held])
            yield np.count_nonzero(model.predict((x[held] - mean) / deviation) != y[held])


if __name__ == "__main__":
    import pandas as pd

    warnings.simplefilter("ignore")
    table = pd.read_csv(sys.argv[2])
    labels = pd.factorize(table.pop("class"))[0]
    print(sum(fold_errors(sys.argv[1], table.to_numpy(), labels, int(sys.argv[3]))) / len(labels))
