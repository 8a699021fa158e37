"""Whether a regression's intervals and tests hold, by simulation against a known truth.

python -m benchmarks.regression_intervals selection
python -m benchmarks.regression_intervals error [--methods pls]
python -m benchmarks.regression_intervals noise --methods polynomial pls network kernel forest auto
python -m benchmarks.regression_intervals tables --folder FOLDER --methods ...

FOLDER holds CSV files with the columns `fold` and `response`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import nvclass
from nvclass.data import Coded, Dataset, Feature, Grouping
from nvclass.engine.evaluation import evaluate
from nvclass.engine.options import CheckOptions, FoldOptions
from nvclass.engine.regression import regress
from nvclass.engine.study import Study
from nvclass.execution.executor import Executor
from nvclass.methods.recipe import Recipe

NEW_ROWS = 2000
UNEQUAL = [1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8, 10, 12, 20, 30]


def dataset(x, y, groups=None):
    features = tuple(Feature(f"x{j}") for j in range(x.shape[1]))
    coded = None if groups is None else Coded(tuple(map(str, np.unique(groups))), groups)
    groupings = (Grouping("group", coded),) if coded else ()
    return Dataset(x, features, np.arange(1, len(y) + 1), response=y, label_name="y", groupings=groupings)


def regression(data, method="polynomial", scheme=None, **options):
    study = Study.of(data, [Recipe.of(method, **options)])
    folding = study.fold_options(FoldOptions(scheme, 5 if scheme else 10))
    evaluation = evaluate(study, folding, study.folds(folding), CheckOptions(), Executor())
    return regress(data, evaluation, Executor(), 0.95)


def draw(rng, sizes, slopes, shared=0.0, tails=None):
    """A table, and its true means. A group's rows share that much of the variance of features and errors."""
    groups = np.repeat(np.arange(len(sizes)), sizes)

    def mixed(random, *shape):
        own, common = random((len(groups), *shape)), random((len(sizes), *shape))
        return np.sqrt(1 - shared) * own + np.sqrt(shared) * common[groups]

    x = mixed(rng.standard_normal, len(slopes))
    errors = mixed(lambda shape: rng.standard_t(tails, shape)) if tails else mixed(rng.standard_normal)
    return dataset(x, x @ slopes + errors, groups if max(sizes) > 1 else None), x @ slopes


def inside(found, kind, values):
    return np.mean((found.bounds[f"{kind}lower"] <= values) & (values <= found.bounds[f"{kind}upper"]))


def row(*cells):
    print(
        "|", " | ".join(f"{100 * c:.1f}%" if isinstance(c, float) else str(c) for c in cells), "|", flush=True
    )


def selection(arguments):
    row("Rows", "Terms", "Stepwise", "Mean covered", "Textbook F", "Overall test", "Most terms kept")
    for rows, columns, degree, stepwise in [
        (25, 5, 1, "backward"), (50, 10, 1, "backward"), (50, 10, 1, "forward"), (25, 5, 2, "backward"),
        (200, 5, 2, "both"), (21, 100, 1, "forward"), (30, 10, 2, "backward"),
    ]:  # fmt: skip
        rng, covered, significant, kept = np.random.default_rng(0), [], [], []
        slopes = np.zeros(columns)
        slopes[:5] = 1.5 / np.sqrt(rows)  # Effects that selection finds only now and then.
        for _ in range(arguments.tables):
            keys = {"degree": degree, "stepwise": stepwise, "scheme": "kfold"}
            new, means = draw(rng, [1] * 200, slopes)
            result = regression(draw(rng, [1] * rows, slopes)[0], **keys)
            covered.append(inside(result.predictor.predict(new), "mean_", means))
            noise = regression(draw(rng, [1] * rows, 0 * slopes)[0], **keys).analysis
            significant.append([noise.diagnostics.f_p < 0.05, noise.overall.p < 0.05])
            kept.append(len(noise.names) - 1)
        terms = len(noise.factor.basis.terms) - 1
        row(rows, terms, stepwise, np.mean(covered), *np.mean(significant, axis=0), max(kept))


def error(arguments):
    row("Method", "Table", "RMSE covered", "New rows covered")
    cells = {f"{rows} rows": ([1] * rows, 5, 0, None) for rows in (20, 50, 200)} | {
        "30 rows, 15 columns": ([1] * 30, 15, 0, None),
        "50 rows, t errors with 3 degrees of freedom": ([1] * 50, 5, 0, 3),
        "6 groups of 10": ([10] * 6, 2, 0.5, None),
        "20 groups of 1 to 30": (UNEQUAL, 2, 0.5, None),
        "20 samples in close triplicate": ([3] * 20, 2, 0.9, None),
        "6 groups of 10 close rows": ([10] * 6, 2, 0.9, None),
    }
    for method in arguments.methods:
        for name, (sizes, columns, shared, tails) in cells.items():
            rng, slopes, found = np.random.default_rng(1), np.eye(columns)[0], []
            for _ in range(arguments.tables):
                result = regression(draw(rng, sizes, slopes, shared, tails)[0], method)
                new, means = draw(rng, [1] * NEW_ROWS, slopes, shared, tails)
                predicted, (low, high) = result.predictor.predict(new), result.score.interval
                true = np.sqrt(
                    np.nanmean((predicted.values - means) ** 2) + (tails / (tails - 2) if tails else 1)
                )
                found.append([low <= true <= high, inside(predicted, "cv_", new.response)])
            row(method, name, *np.mean(found, axis=0))


def noise(arguments):
    row("Method", "Called better than the mean", "RMSE over the mean's")
    for method in arguments.methods:
        rng = np.random.default_rng(2)
        tables = (draw(rng, [1] * 60, np.zeros(10))[0] for _ in range(arguments.tables))
        scores = [regression(data, method, "kfold").score for data in tables]
        ratio = np.mean([score.rmse / score.baseline_rmse for score in scores])
        row(method, np.mean([score.better_than_guessing for score in scores]), f"{ratio:.3f}")


def tables(arguments):
    """Each of a table's first folds in turn is the new data, and the model never sees it."""
    import pandas as pd

    row("Method", "New rows", "lower to upper", "cv_lower to cv_upper", "Lowest table")
    for method in arguments.methods:
        found = []
        for file in sorted(arguments.folder.glob("*.csv")):
            frame = pd.read_csv(file)
            for fold in np.unique(frame["fold"])[: arguments.folds]:
                with tempfile.TemporaryDirectory() as folder:
                    old, new = Path(folder, "old.csv"), Path(folder, "new.csv")
                    frame[frame["fold"] != fold].to_csv(old, index=False)
                    frame[frame["fold"] == fold].to_csv(new, index=False)
                    keys = {"LabelColumn": "response", "GroupColumn": "fold", "Method": method, "Workers": 1}
                    result = nvclass.run(TYPE="regress", PatternFile=old, TestVector=new, **keys)
                    found.append(pd.DataFrame(result["predictions"]).assign(table=file.stem))
        rows = pd.concat(found)
        plain, held_out = (rows["true"].between(rows[f"{k}lower"], rows[f"{k}upper"]) for k in ("", "cv_"))
        row(
            method,
            len(rows),
            plain.mean(),
            held_out.mean(),
            held_out.groupby(rows["table"].values).mean().min(),
        )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (selection, error, noise, tables)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--methods", nargs="+", default=["polynomial"])
    parser.add_argument("--tables", type=int, default=300, help="simulated tables a cell")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--folds", type=int, default=5, help="folds of each table to use as new data")
    given = parser.parse_args()
    studies[given.study](given)
