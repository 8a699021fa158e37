"""Cross-validation of each method, beside the same work in scikit-learn."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import Case, cpu_seconds
from benchmarks.peers import classify
from benchmarks.tables import read_classes, write_classes

PEER_SECONDS = 0.7  # A peer is timed on as many folds as fit in this, and scaled up.
LDA = LinearDiscriminantAnalysis(solver="lsqr")


class MixturePerClass(ClassifierMixin, BaseEstimator):
    """Four covariance models, where nvclass tries fourteen."""

    def fit(self, x, y):
        kinds = [(k, kind) for k in (1, 2, 3) for kind in ("full", "tied", "diag", "spherical")]
        self.mixtures_ = [
            min(
                (GaussianMixture(k, covariance_type=kind).fit(rows) for k, kind in kinds),
                key=lambda m: m.bic(rows),
            )
            for rows in (x[y == label] for label in np.unique(y))
        ]
        return self

    def predict(self, x):
        return np.argmax([mixture.score_samples(x) for mixture in self.mixtures_], axis=0)


def cross_validate(steps, folds, runs, folder):
    """Reading the table with pandas, and what cross_val_predict does."""
    x, y = read_classes(folder)
    model, times = make_pipeline(StandardScaler(), *steps), []
    for train, test in KFold(folds or len(y)).split(x):
        times.append(cpu_seconds(lambda a=train, b=test: clone(model).fit(x[a], y[a]).predict(x[b])))
        if sum(times) > PEER_SECONDS:
            break
    return cpu_seconds(lambda: read_classes(folder)) + np.mean(times) * (folds or len(y)) * runs


def scripted(peer, folds, folder):
    """As `cross_validate`, for a peer of `classify`. A warm start pays for its first fold only once."""
    x, y = read_classes(folder)
    errors, times = classify.fold_errors(peer, x, y, folds), []
    while len(times) < (folds or len(y)) and (len(times) < 2 or sum(times) < PEER_SECONDS):
        times.append(cpu_seconds(lambda: next(errors)))
    errors.close()
    return cpu_seconds(lambda: read_classes(folder)) + times[0] + np.mean(times[1:]) * ((folds or len(y)) - 1)


def case(name, shape, folds, keys, *steps, peers=()):
    """`folds` None is leave-one-out. The peers are a pipeline of `steps`, and those of `classify` by name."""

    def write(folder):
        return {"TYPE": "2_2"} | write_classes(folder, *shape) | keys | ({"Folds": folds} if folds else {})

    peer = partial(cross_validate, steps, folds, 1 + keys.get("Permutations", 0))
    size = f"{shape[0]:,} x {shape[1]}, {shape[2]} classes, {f'{folds} folds' if folds else 'leave-one-out'}"
    named = {other: partial(scripted, other, folds) for other in peers}
    return Case(f"{name}, {size}", write, named | ({"scikit-learn": peer} if steps else {}))


def screen_with_scipy(folder):
    from scipy.stats import pearsonr
    from statsmodels.stats.diagnostic import lilliefors

    def screen():
        x, y = read_classes(folder)
        members = [y == label for label in np.unique(y)]
        return [
            (lilliefors(c), [(pearsonr(c, m), lilliefors(c[m]), c[m].std()) for m in members]) for c in x.T
        ]

    return cpu_seconds(screen)


def screen(*shape):
    def write(folder):
        return {"TYPE": "screen"} | write_classes(folder, *shape)

    return Case(f"screen, {shape[0]:,} x {shape[1]}", write, {"SciPy, statsmodels": screen_with_scipy})


SMALL, LETTERS, LONG = (150, 13, 3), (20_000, 16, 26), (100_000, 18, 2)
RBF, FORWARD = {"Method": "margin", "Kernel": "rbf"}, {"Method": "lda", "Select": "forward", "MaxFeatures": 5}
ONE_SPLIT = [(np.arange(SMALL[0] - 1),) * 2]  # The cheapest score that a selector can be given.
CASES = [
    case("lda", SMALL, None, {"Method": "lda"}, LDA),
    case("lda", LETTERS, None, {"Method": "lda"}, LDA),
    case("lda", LONG, 10, {"Method": "lda"}, LDA),
    case(
        "lda with Shrinkage",
        (120, 300, 2),
        None,
        {"Method": "lda", "Shrinkage": 0.3},
        LinearDiscriminantAnalysis("lsqr", 0.3),
    ),
    case("qda", SMALL, None, {"Method": "qda"}, QuadraticDiscriminantAnalysis()),
    case("qda", LONG, 10, {"Method": "qda"}, QuadraticDiscriminantAnalysis()),
    case("logistic", SMALL, None, {"Method": "logistic"}, peers=classify.LOGISTIC),
    case("logistic", (120, 300, 2), None, {"Method": "logistic"}, peers=["warm L-BFGS"]),
    case("logistic", (5000, 500, 2), 5, {"Method": "logistic"}, peers=classify.LOGISTIC),
    case("logistic", LETTERS, 5, {"Method": "logistic"}, peers=classify.LOGISTIC),
    case("logistic", LONG, 10, {"Method": "logistic"}, peers=classify.LOGISTIC),
    case("margin", SMALL, None, {"Method": "margin"}, peers=classify.LINEAR),
    case("margin", (5000, 18, 2), 5, {"Method": "margin"}, peers=classify.LINEAR),
    case("margin, rbf", SMALL, None, RBF, peers=classify.RBF),
    case("margin, rbf", (1000, 18, 2), None, RBF, peers=classify.RBF),
    case("margin, rbf", (8000, 18, 2), 5, RBF, peers=classify.RBF),
    case("forest", SMALL, None, {"Method": "forest"}, peers=classify.FOREST),
    case("forest", (5000, 18, 2), 2, {"Method": "forest"}, peers=classify.FOREST),
    case("forest", (5000, 16, 26), 3, {"Method": "forest"}, RandomForestClassifier(200)),
    case("mixture", SMALL, None, {"Method": "mixture"}, MixturePerClass()),
    case("mixture", (20_000, 8, 2), 5, {"Method": "mixture"}, MixturePerClass()),
    case("hierarchy", SMALL, None, {"Method": "hierarchy"}),
    case("hierarchy", (20_000, 8, 4), 5, {"Method": "hierarchy"}),
    case("auto", SMALL, 10, {"Method": "auto"}),
    case("auto", (5000, 18, 2), 2, {"Method": "auto"}),
    case(
        "Select=forward",
        SMALL,
        None,
        FORWARD,
        SequentialFeatureSelector(LDA, n_features_to_select=5, cv=ONE_SPLIT),
        LDA,
    ),
    case(
        "Select=correlation", (40, 2000, 2), None, FORWARD | {"Select": "correlation"}, SelectKBest(k=5), LDA
    ),
    case("Transform=power", SMALL, None, {"Method": "lda", "Transform": "power"}, PowerTransformer(), LDA),
    case(
        "nested margin, 3 costs",
        SMALL,
        None,
        RBF | {"Cost": "0.1|1|10"},
        GridSearchCV(SVC(), {"C": [0.1, 1, 10]}),
    ),
    case("lda, 999 permutations", SMALL, None, {"Method": "lda", "Permutations": 999}, LDA),
    screen(*SMALL),
    screen(100_000, 18, 3),
]
