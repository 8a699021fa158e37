"""How well flipped labels are found, beside cleanlab: python -m benchmarks.suspects TABLE ...

Each table has its labels in a column `class`. A twentieth of them are flipped, and as many top suspects
are checked. cleanlab ranks the ten-fold probabilities of a standardised logistic regression.
"""

import sys

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nvclass

METHODS = ("network", "lda", "logistic", "auto")
SEEDS = 3


def main(files):
    hits, flips = dict.fromkeys([*METHODS, "cleanlab"], 0), 0
    for file in files:
        table = pd.read_csv(file).drop(columns="fold", errors="ignore")
        x, labels = table.drop(columns="class"), pd.factorize(table["class"])[0]
        for seed in range(SEEDS):
            rng, y, classes = np.random.default_rng(seed), labels.copy(), labels.max() + 1
            flipped = rng.choice(len(y), round(len(y) / 20), replace=False)
            y[flipped] = (y[flipped] + rng.integers(1, classes, len(flipped))) % classes
            flips += len(flipped)
            for method in METHODS:
                found = nvclass.run(TYPE="2_2", PatternFile=x.assign(label=y), Method=method, Folds=10)[
                    "suspects"
                ]
                hits[method] += np.isin([one["row"] - 1 for one in found[: len(flipped)]], flipped).sum()
            model, folds = (
                make_pipeline(StandardScaler(), LogisticRegression()),
                StratifiedKFold(10, shuffle=True, random_state=0),
            )
            quality = get_label_quality_scores(
                y, cross_val_predict(model, x, y, cv=folds, method="predict_proba")
            )
            hits["cleanlab"] += np.isin(np.argsort(quality)[: len(flipped)], flipped).sum()
    for name, count in hits.items():
        print(f"{name}: {count} of {flips} top suspects were flipped, {count / flips:.0%}")


if __name__ == "__main__":
    main(sys.argv[1:])
