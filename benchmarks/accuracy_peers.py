"""What a user would pick instead of Method=auto. Scaling, imputation and tuning stay inside each fold."""

import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR


class ClassScores(PLSRegression):
    """Partial least squares on a 0/1 column for each class, as a step before a discriminant."""

    def fit_transform(self, x, y):
        return self.fit(x, np.equal.outer(y, np.unique(y)).astype(float)).transform(x)


def preparation():
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=words)


def components(width):
    return [count for count in (1, 2, 3, 5, 8, 12, 16, 20) if count <= width]


def kernel_grid(width):
    return {"C": [0.3, 3, 30, 300], "gamma": [g / width for g in (0.03, 0.2, 1, 4)]}


def catboost(kind, width):
    """Its defaults, but for 32 borders and about 16 columns a split, which make it much faster."""
    return kind(border_count=32, rsm=min(1, 16 / width), thread_count=1, verbose=0, allow_writing_files=False)


def classifiers(width):
    def tuned(model, grid):
        return GridSearchCV(model, grid, cv=StratifiedKFold(3, shuffle=True, random_state=0))

    pls = make_pipeline(ClassScores(scale=False), LinearDiscriminantAnalysis())
    return {
        "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        "logistic": tuned(LogisticRegression(max_iter=300), {"C": [0.01, 0.1, 1, 10, 100]}),
        "SVM": tuned(SVC(), kernel_grid(width)),
        "PLS-DA": tuned(pls, {"classscores__n_components": components(width)}),
        "forest": RandomForestClassifier(200, random_state=0),
        "boosting": HistGradientBoostingClassifier(random_state=0),
        "CatBoost": catboost(CatBoostClassifier, width),
        "MLP": MLPClassifier(random_state=0),
    }


def regressors(width):
    def tuned(model, grid):
        folds = KFold(3, shuffle=True, random_state=0)
        return GridSearchCV(model, grid, cv=folds, scoring="neg_mean_squared_error")

    svr = tuned(SVR(epsilon=0.05, max_iter=200_000), kernel_grid(width))
    return {
        "ridge": RidgeCV(np.logspace(-5, 4, 19)),
        "PLS": tuned(PLSRegression(scale=False), {"n_components": components(width)}),
        "SVR": TransformedTargetRegressor(svr, transformer=StandardScaler()),
        "forest": RandomForestRegressor(200, max_features=1 / 3, random_state=0),
        "CatBoost": catboost(CatBoostRegressor, width),
    }
