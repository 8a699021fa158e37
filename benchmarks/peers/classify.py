"""A user's script for cross-validation: python classify.py PEER TABLE FOLDS

It imports only what its peer needs and scales inside each fold. The peers skip scikit-learn's pipeline
and checks, except for PLAIN, which is logistic regression as scikit-learn's manual writes it.
"""

import sys
import warnings
from importlib.util import find_spec

import numpy as np

PLAIN = "scikit-learn pipeline"


def warm_logistic(solver):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(solver=solver, warm_start=True)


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
    """LightGBM's forest mode, with 200 trees grown in full, or 200 a class for more than two."""

    def fit(self, x, y):
        import lightgbm

        classes = y.max() + 1
        target = (
            {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
        )
        shape = {"num_leaves": min(len(y), 4096), "min_data_in_leaf": 1, "min_data_in_bin": 1}
        draws = {"bagging_freq": 1, "bagging_fraction": 0.632, "feature_fraction_bynode": x.shape[1] ** -0.5}
        options = {"boosting": "rf", "num_threads": 1, "verbose": -1, "force_col_wise": True}
        self.model = lightgbm.train(options | target | shape | draws, lightgbm.Dataset(x, y), 200)
        return self

    def predict(self, x):
        shares = self.model.predict(x)
        return shares.argmax(axis=1) if shares.ndim == 2 else shares > 0.5


LOGISTIC = {
    "warm L-BFGS": lambda: warm_logistic("lbfgs"),
    "warm Newton": lambda: warm_logistic("newton-cholesky"),
}
LINEAR = {"scikit-learn linear SVC": lambda: svc("linear"), "scikit-learn LinearSVC": liblinear}
RBF = {"scikit-learn SVC": lambda: svc("rbf")}
FOREST = {"scikit-learn forest": forest} | ({"LightGBM forest": LightForest} if find_spec("lightgbm") else {})
PEERS = LOGISTIC | LINEAR | RBF | FOREST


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


def plain_errors(x, y, folds):
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import KFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), LogisticRegression())
    return cross_val_predict(model, x, y, cv=KFold(folds or len(y))) != y


if __name__ == "__main__":
    import pandas as pd

    warnings.simplefilter("ignore")
    table = pd.read_csv(sys.argv[2])
    labels = pd.factorize(table.pop("class"))[0]
    task = table.to_numpy(), labels, int(sys.argv[3])
    errors = plain_errors(*task) if sys.argv[1] == PLAIN else fold_errors(sys.argv[1], *task)
    print(sum(errors) / len(labels))
