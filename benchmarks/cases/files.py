"""Reading a table beside pandas, and predicting beside pandas with scikit-learn's networks."""

from functools import partial

import pandas as pd
from sklearn.neural_network import MLPClassifier

import nvclass
from benchmarks.harness import Case, cpu_seconds
from benchmarks.tables import read_classes, write_classes
from nvclass.io.column_options import ColumnOptions
from nvclass.io.dataset import load_patterns
from nvclass.io.options import ReadOptions

LOOPS = 5


def reading(rows):
    return Case(
        f"read, {rows:,} x 20",
        lambda folder: {"TYPE": "screen"} | write_classes(folder, rows, 20, 3),
        {"pandas": lambda folder: cpu_seconds(lambda: pd.read_csv(folder / "table.csv"))},
        api=lambda _: load_patterns("table.csv", ReadOptions(), ColumnOptions()),
        command=("check", "case.inp"),
    )


def write_model(rows, folder):
    training = write_classes(folder, 86, 18, 2)
    nvclass.run(training, TYPE="1_2", NetStructure=[18, 9, 1], Loop=LOOPS, ResNetFName="model.npz")
    write_classes(folder, rows, 18, 2, name="new.csv")
    pd.read_csv(folder / "new.csv").drop(columns="class").to_csv(folder / "new.csv", index=False)
    return {"Loaded": nvclass.load_model("model.npz")}


def predict_with_scikit_learn(folder):
    x, y = read_classes(folder)
    networks = [MLPClassifier([9], "logistic", max_iter=5).fit(x, y) for _ in range(LOOPS)]

    def predict():
        new = (pd.read_csv(folder / "new.csv").to_numpy() - x.mean(axis=0)) / x.std(axis=0)
        return sum(network.predict_proba(new) > 0.5 for network in networks).argmax(axis=1)

    return cpu_seconds(predict)


def predicting(rows):
    return Case(
        f"predict, {rows:,} x 18",
        partial(write_model, rows),
        {"pandas, scikit-learn": predict_with_scikit_learn},
        api=lambda keys: keys["Loaded"].predict("new.csv"),
        command=("predict", "model.npz", "new.csv", "--quiet"),
    )


CASES = [reading(200_000), reading(2_000_000), predicting(1), predicting(10**6)]
