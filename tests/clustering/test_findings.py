"""Whether clusters are called real, how they are described, and what becomes of wide tables and odd rows."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from nvclass.clustering.analysis import analyse
from nvclass.clustering.inputs import fit_inputs
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.separation import dithered, separate_groups
from nvclass.clustering.stability import stability
from nvclass.execution.executor import Executor
from nvclass.io.frames import from_arrays
from tests.support import PATTERNS, ROOT, blobs

CLOUDS = {
    "lognormal": lambda rng: rng.lognormal(size=(200, 3)),
    "uniform": lambda rng: rng.random((200, 2)),
    "long-tailed": lambda rng: rng.standard_t(3, (150, 4)),
    "counts": lambda rng: rng.poisson(2, (400, 2)).astype(float),
    "many columns": lambda rng: rng.normal(size=(50, 25)),
}


@pytest.mark.parametrize("cloud", CLOUDS)
def test_slices_of_one_cloud_are_seldom_called_separate(cloud):
    options = ClusterOptions(method="twostep", clusters=range(3, 4))
    tables = (from_arrays(CLOUDS[cloud](np.random.default_rng(seed))) for seed in range(20))
    assert sum(analyse(data, options, 0, Executor()).separate for data in tables) <= 2


@pytest.mark.parametrize("method", ["mixture", "twostep"])
@pytest.mark.parametrize("name", ["iris", "wine"])
def test_real_groups_are_called_separate(run, method, name):
    result = run(TYPE="cluster", Method=method, Clusters="1..3", PatternFile=PATTERNS / f"{name}.csv")
    assert result.json["cluster"]["separate"] is True
    assert "separate groups" in result.report


def test_slices_of_one_group_stay_together():
    x, _ = blobs([200, 200], 2, gap=8)
    labels = np.concatenate(
        [KMeans(2, random_state=0).fit_predict(x[k * 200 :][:200]) + 2 * k for k in (0, 1)]
    )
    groups = separate_groups(x, np.empty((400, 0), int), labels, 4, np.random.default_rng(0))
    assert groups.tolist() == [0, 0, 1, 1]


def test_dithering_closes_the_gaps_of_rounding_and_no_others():
    x = np.repeat([1.0, 2, 3, 20, 21], 200)[:, None]
    gaps = np.diff(np.sort(dithered(x, np.isnan(x), np.random.default_rng(0))[:, 0]))
    assert gaps.max() > 14 and np.sort(gaps)[-2] < 0.1


@pytest.mark.parametrize("related", [False, True])
def test_categories_make_groups_only_where_they_go_together(run, table, related):
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=(300, 1 if related else 4)) ^ (rng.random((300, 4)) < 0.04)
    columns = {f"c{j}": np.array(["no", "yes"])[kind[:, j]] for j in range(4)}
    found = run(
        TYPE="cluster", Method="twostep", PatternFile=table(rng.normal(size=(300, 1)), **columns)
    ).json
    assert found["cluster"]["clusters"] > 1
    assert found["cluster"]["separate"] is related


@pytest.mark.parametrize(("rates", "separate"), [([0.2, 0.8], True), (np.linspace(0.2, 0.8, 50), False)])
def test_success_rates_are_separate_only_with_a_gap(run, table, rates, separate):
    rng = np.random.default_rng(0)
    counts = rng.binomial(30, rng.choice(rates, (300, 1)))
    found = run(TYPE="cluster", Method="binomial", Trials=30, Clusters="1..3", PatternFile=table(counts)).json
    assert (found["cluster"]["clusters"] > 1, found["cluster"]["separate"]) == (True, separate)


def test_stability_is_the_jaccard_overlap_with_the_best_match():
    labels, again = np.array([0, 0, 0, 0, 1, 1]), np.array([1, 1, 1, 0, 0, 0])
    found = stability(labels, 2, lambda draw, rng: again, np.random.default_rng(0))
    assert found == pytest.approx([3 / 4, 2 / 3])


@pytest.mark.parametrize("method", ["mixture", "twostep"])
def test_a_real_cluster_is_stable_and_described_and_a_slice_is_not_stable(run, table, method):
    x = np.random.default_rng(0).normal(size=(300, 4))
    x[:60] += [9, 0, -9, 0]
    keys = {"Covariance": "EII", "Scaling": "No"} if method == "mixture" else {}
    result = run(TYPE="cluster", Method=method, Clusters=4, PatternFile=table(x), **keys)
    found = result.json["cluster"]
    real = found["labels"][0] - 1
    assert found["stability"][real] > 0.9 > 0.7 > min(found["stability"])
    assert sorted(found["descriptions"][real].split("; ")) == ["high in f1", "low in f3"]
    assert found["profiles"]["f3"]["mean"][real] == pytest.approx(x[:60, 2].mean())
    assert "at least 2 separate groups" in result.report


@pytest.mark.parametrize("rows", [30, 90])
def test_components_are_the_principal_ones(rows):
    data = from_arrays(blobs([rows], 60)[0] * np.linspace(1, 5, 60))
    found = fit_inputs(data.x, data.features, False, ClusterOptions(components=3)).apply(data.x)
    expected = PCA(3, svd_solver="full").fit_transform(data.x)
    np.testing.assert_allclose(np.abs(found), np.abs(expected) / expected.std(), atol=1e-8)


@pytest.mark.parametrize("method", ["mixture", "twostep"])
def test_a_wide_table_is_clustered_on_its_components_and_summarised(run, cli, table, tmp_path, method):
    x, y = blobs([25, 25], 800)
    x[:25, :200] += 1
    keys = {"Method": method, "Clusters": "1..3", "ResNetFName": "m"}
    result = run(TYPE="cluster", PatternFile=table(x, y), **keys)
    found = result.json["cluster"]
    assert (found["components"], found["separate"], adjusted_rand_score(y, found["labels"])) == (6, True, 1)
    assert "first 6 principal components" in result.report
    assert len((tmp_path / "job.report.txt").read_text().split("\n")) < 300
    assert "first 6 principal components" in " ".join(cli("check", "job.inp").stdout.split())
    applied = run(TYPE="1_1", NetworkFile="m", TestVector="table.csv").json
    assert [row["cluster"] for row in applied["predictions"]] == found["labels"]


@pytest.mark.parametrize("keys", [{}, {"Method": "twostep"}, {"Transform": "log"}])
def test_an_empty_or_absurd_row_gets_no_cluster_and_a_reason(run, table, keys):
    x = blobs([30, 30], gap=7)[0] + 10
    assert run(TYPE="cluster", Clusters=2, PatternFile=table(x), ResNetFName="m", **keys).status == 0
    new = np.array([x[0], [np.nan] * 3, 1000 * x[0], [np.nan, *x[0, 1:]]])
    rows = run(TYPE="1_1", NetworkFile="m", TestVector=table(new, name="new.csv")).json["predictions"]
    assert [row["cluster"] > 0 for row in rows] == [True, False, False, True]
    assert [(row["reason"] or "")[-15:] for row in rows] == ["", "no usable value", "check the units", ""]


@pytest.mark.parametrize("name", ["gaussians", "twostep", "binomial"])
def test_a_released_model_refuses_such_rows_too(run, tmp_path, name):
    (tmp_path / "new.csv").write_text("a,b,site,heads\n12,9,n,1\n,,,\n12e6,9e6,n,1\n")
    model = ROOT / f"tests/released/format1/{name}.npz"
    rows = run(TYPE="1_1", NetworkFile=model, TestVector="new.csv").json["predictions"]
    assert [row["cluster"] > 0 for row in rows] == [True, False, name == "binomial"]


def test_a_long_run_is_announced(run, table, monkeypatch):
    monkeypatch.setattr("nvclass.progress.LONG_SECONDS", 0)
    assert "should take" in run(TYPE="cluster", Clusters=2, PatternFile=table(blobs([40])[0])).stderr


@pytest.mark.filterwarnings("error")
def test_identical_rows_of_a_class_raise_no_warning(run, table):
    x, y = np.repeat([[1.0, 2], [3, 5]], 25, axis=0), np.repeat(["a", "b"], 25)
    found = run(TYPE="1_2", Method="mixture", PatternFile=table(x, y), TestVector="table.csv").json
    assert [row["predicted"] for row in found["predictions"]] == y.tolist()
