"""Error and CPU time of Method=auto and its peers on the same folds.

    pip install pandas catboost
    python -m benchmarks.accuracy FOLDER [--seeds 3] [--only auto|peers] [--keep results.json]

Each FOLDER/*.csv has a header and a `fold` column, and either all have a `class` column or all a `response`.
nvclass runs as a command with `GroupColumn=fold`, so its time includes start-up and the report; the peers'
time is their fitting and predicting alone.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

# A forest gives some true classes probability 0. A high floor keeps those rows from deciding its log loss.
LEAST_PROBABILITY = 1e-3


def log_loss(true_class_probabilities):
    return float(-np.log(np.maximum(true_class_probabilities, LEAST_PROBABILITY)).mean())


def score_peers(path):
    from benchmarks.accuracy_peers import classifiers, preparation, regressors

    table = pd.read_csv(path)
    folds, numeric = PredefinedSplit(table.pop("fold")), "response" in table
    y = table.pop("response") if numeric else pd.factorize(table.pop("class"), sort=True)[0]
    width, results = preparation().fit_transform(table).shape[1], {}
    for name, model in (regressors if numeric else classifiers)(width).items():
        method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
        start = time.process_time()
        answer = cross_val_predict(make_pipeline(preparation(), model), table, y, cv=folds, method=method)
        result = results[name] = {"cpu_s": time.process_time() - start}
        if numeric:
            result["rmse"] = root_mean_squared_error(y, answer)
        elif method == "predict":
            result["error"] = float(np.mean(answer != y))
        else:
            result["error"] = float(np.mean(answer.argmax(axis=1) != y))
            result["log_loss"] = log_loss(answer[np.arange(len(y)), y])
    return results


def run_auto(path, seed):
    numeric = "response" in pd.read_csv(path, nrows=0)
    job, label = ("regress", "response") if numeric else ("2_2", "class")
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "auto.inp")
        settings.write_text(
            f"TYPE={job}\nPatternFile={path.resolve()}\nLabelColumn={label}\nGroupColumn=fold\n"
            f"Method=auto\nSeed={seed}\nWorkers=1\n",
            encoding="utf-8",
        )
        command = [sys.executable, "-m", "nvclass", "run", settings, "--json", "-", "--quiet"]
        before = os.times()
        result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    if numeric:
        return {"rmse": result["regression"]["cv_rmse"], "cpu_s": seconds}
    given = [row["probability"][row["true"]] for row in result["predictions"]]
    return {"error": result["error_rate"], "log_loss": log_loss(given), "cpu_s": seconds}


def score_auto(path, seeds):
    return {"auto": pd.DataFrame([run_auto(path, seed) for seed in range(seeds)]).mean().to_dict()}


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def show(results):
    for measure, title, scale, digits, summary in (
        ("error", "Error, %", 100, 2, pd.Series.mean),
        ("log_loss", "Log loss", 1, 3, pd.Series.mean),
        ("rmse", "RMSE", 1, 3, geometric_mean),
        ("cpu_s", "CPU seconds", 1, 1, pd.Series.sum),
    ):
        cells = {table: {name: row[name].get(measure) for name in row} for table, row in results.items()}
        frame = scale * pd.DataFrame(cells, dtype=float).T.dropna(axis=1, how="all")
        if frame.empty:
            continue
        if measure in ("error", "rmse") and "auto" in frame and frame.shape[1] > 1:
            auto, best = frame["auto"], frame.drop(columns="auto").min(axis=1)
            frame = (
                frame.assign(behind=auto - best) if measure == "error" else frame.assign(ratio=auto / best)
            )
        frame.loc[summary.__name__] = frame.apply(summary)
        print(f"\n{title}\n{frame.round(digits).to_string()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="runs of nvclass to average")
    parser.add_argument("--only", choices=["auto", "peers"])
    parser.add_argument("--keep", type=Path, help="a JSON file of results to update")
    arguments = parser.parse_args()
    tables = sorted(arguments.folder.glob("*.csv"))
    if not tables:
        parser.error(f"{arguments.folder} holds no .csv file")
    kept = json.loads(arguments.keep.read_text()) if arguments.keep and arguments.keep.exists() else {}
    warnings.simplefilter("ignore")
    for path in tables:
        print(path.name, file=sys.stderr)
        row = kept.setdefault(path.stem, {})
        if arguments.only != "peers":
            row |= score_auto(path, arguments.seeds)
        if arguments.only != "auto":
            with threadpool_limits(1):
                row |= score_peers(path)
        if arguments.keep:
            arguments.keep.write_text(json.dumps(kept, indent=1))
    show({path.stem: kept[path.stem] for path in tables})


if __name__ == "__main__":
    main()
