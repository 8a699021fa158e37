import numpy as np
import pytest
from scipy.stats import binom, multivariate_normal
from sklearn.metrics import adjusted_rand_score

from nvclass.clustering.fitting import TiledRows
from nvclass.clustering.options import MODELS
from tests.support import PATTERNS, blobs

# From R's mclust 6.1.3, started from the species. For VVE it stops at -215.24; this is the true maximum.
IRIS = {
    "EII": (15, -401.802176), "VII": (17, -384.314095), "EEI": (18, -361.425522), "VEI": (20, -339.468727),
    "EVI": (24, -340.085581), "VVI": (26, -306.860461), "EEE": (24, -256.354043), "VEE": (26, -237.560163),
    "EVE": (30, -234.140235), "VVE": (32, -214.053208), "EEV": (36, -214.850379), "VEV": (38, -186.073283),
    "EVV": (42, -205.535881), "VVV": (44, -180.185477),
}  # fmt: skip
MCLUST_BIC = {
    "iris": -561.728, "faithful": -2314.316, "diabetes": -4751.316, "banknote": -1607.574,
    "thyroid": -4777.907, "wine": -6849.387, "synthetic10k": -276985.579,
}  # fmt: skip


def test_every_model_reaches_the_known_maximum_on_iris(run):
    keys = {"Start": "labels", "Scaling": "No", "LearnTolerance": 1e-13, "MaxLearnCycles": 100_000}
    found = run(TYPE="cluster", PatternFile=PATTERNS / "iris.csv", **keys).json["cluster"]["candidates"]
    assert {c["model"]: (c["parameters"], pytest.approx(c["loglik"], abs=1e-4)) for c in found} == IRIS


@pytest.mark.parametrize("model", MODELS)
def test_the_likelihood_never_falls(model):
    rng = np.random.default_rng(1)
    table = TiledRows(blobs([60, 60, 60], 4, gap=2)[0] @ rng.normal(size=(4, 4)), np.zeros(4))
    history = np.full((60, 7), np.nan)
    fit = table.start(model, table.partition(rng.integers(3, size=180), 3), 59, -1, history)
    assert fit.valid
    assert np.diff(history[1:, 0]).min() > -1e-9


@pytest.mark.parametrize("name", MCLUST_BIC)
def test_the_best_bic_is_no_worse_than_mclusts(run, request, name):
    folder = PATTERNS if name in ("iris", "wine") else request.getfixturevalue("shared") / "data/tables"
    clusters = "4..6" if name == "synthetic10k" else "auto"
    found = run(TYPE="cluster", PatternFile=folder / f"{name}.csv", Scaling="No", Clusters=clusters).json
    assert found["cluster"]["bic"] >= MCLUST_BIC[name] - 0.5
    assert min(found["cluster"]["sizes"]) > len(found["data"]["features"]) + 3


@pytest.mark.parametrize("width", [1, 3])
def test_the_figures_follow_from_the_printed_parameters(run, table, width):
    x, y = blobs([70, 50], width, gap=4)
    x[:70] -= 4
    x *= [100, 1, 0.01][:width]
    result = run(TYPE="cluster", PatternFile=table(x, y)).json
    found = result["cluster"]
    parts = zip(found["weights"], found["means"], found["covariances"], strict=True)
    joint = np.column_stack([weight * multivariate_normal(mean, cov).pdf(x) for weight, mean, cov in parts])
    assert found["clusters"] == 2
    assert found["loglik"] == pytest.approx(np.log(joint.sum(axis=1)).sum())
    assert found["bic"] == pytest.approx(2 * found["loglik"] - found["parameters"] * np.log(120))
    assert found["labels"] == (joint.argmax(axis=1) + 1).tolist()
    assert found["ari"] == pytest.approx(adjusted_rand_score(y, found["labels"]))


@pytest.mark.parametrize("regularize", ["No", "Yes"])
def test_no_cluster_collapses_onto_copies_of_one_row(run, table, regularize):
    x = np.vstack([blobs([60], 2)[0].round(2), np.full((6, 2), 0.5)])
    found = run(TYPE="cluster", PatternFile=table(x), Regularize=regularize).json["cluster"]
    assert np.linalg.eigvalsh(found["covariances"]).min() > 1e-3


def test_categories_are_refused_and_the_last_column_is_no_label(run, table):
    x, y = blobs([20, 20])
    result = run(TYPE="cluster", PatternFile=table(x, site=y))
    assert (result.status, "Method=twostep" in result.stderr) == (2, True)
    assert run(TYPE="cluster", PatternFile=table(x)).json["data"]["features"] == ["f1", "f2", "f3"]


def test_two_coins(run, table):
    heads = np.array([5, 9, 8, 4, 7])
    keys = {"Method": "binomial", "Trials": 10, "Start": "[0.6,0.5]", "MixingWeights": "equal"}
    result = run(TYPE="cluster", PatternFile=table(heads[:, None]), **keys)
    found = result.json["cluster"]
    assert found["rates"] == pytest.approx([0.796789, 0.519583], abs=1e-6)
    assert found["loglik"] == pytest.approx(
        np.log(binom.pmf(heads[:, None], 10, found["rates"]).mean(1)).sum()
    )
    assert "1 0.713012 0.581339" in result.report
