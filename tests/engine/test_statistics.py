import numpy as np
import pytest
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from benchmarks.honesty import Source, covered
from nvclass.engine.comparison import sign_test
from nvclass.engine.statistics import Dependence, share
from tests.support import blobs, probabilities


def test_the_figures_follow_from_the_predictions(run, table):
    x, y = blobs([30, 22, 15])
    result = run(TYPE="2_2", PatternFile=table(x, y), Method="lda", Priors="equal").json
    calls = [row["predicted"] for row in result["predictions"]]
    assert result["errors"] == (y != calls).sum()
    assert result["interval"] == pytest.approx(
        proportion_confint(result["errors"] / 2, 33.5, method="wilson")
    )
    assert result["balanced_error"] == pytest.approx(1 - metrics.balanced_accuracy_score(y, calls))
    assert result["baseline_error"] == pytest.approx(37 / 67)
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(y, probabilities(result), multi_class="ovr"))
    assert result["brier"] == pytest.approx(
        ((probabilities(result) - (y[:, None] == ["a", "b", "c"])) ** 2).sum() / 67
    )
    assert result["confusion"]["counts"] == metrics.confusion_matrix(y, calls).tolist()
    for name, score in (("recall", metrics.recall_score), ("precision", metrics.precision_score)):
        found = [one[name]["value"] for one in result["per_class"].values()]
        assert found == pytest.approx(score(y, calls, average=None))
    for name in ("balanced", "auc"):
        low, high = result[f"{name}_interval"]
        assert low < result["auc" if name == "auc" else "balanced_error"] < high


def test_priors_lead_with_the_figures_at_their_shares(run, table):
    x, y = blobs([190, 10], gap=1)
    found = run(TYPE="2_2", PatternFile=table(x, y), Method="lda", Priors="[0.3, 0.7]")
    result, weights = found.json, np.where(y == "a", 0.3 / 190, 0.7 / 10)
    calls = [row["predicted"] for row in result["predictions"]]
    assert result["weighted_error"] == pytest.approx(
        1 - metrics.accuracy_score(y, calls, sample_weight=weights)
    )
    assert result["weighted_baseline"] == pytest.approx(0.3)
    precision = metrics.precision_score(y, calls, average=None, sample_weight=weights)
    assert [one["weighted_precision"] for one in result["per_class"].values()] == pytest.approx(precision)
    assert found.report.split("%")[0].endswith(f"{100 * result['weighted_error']:.1f}")


@pytest.mark.parametrize("errors", [0, 4])
def test_rows_that_copy_each_other_count_as_one(errors):
    groups = np.repeat(np.arange(20), 5)
    found = share(groups[None] < errors, np.ones(100, bool), [Dependence.shown_by(groups, groups)])
    assert [found.low, found.high] == pytest.approx(proportion_confint(errors, 20, method="wilson"), abs=1e-9)


@pytest.mark.parametrize("source", [Source((25, 25), 1, 0), Source((0, 0), 5, 1, (10,) * 6)])
def test_the_interval_holds_the_true_error_where_wilsons_does_not(source):
    assert covered(source, tables=60)[0] >= 0.9


def test_the_paired_test_is_mcnemars():
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [3, 9, 2, 30], axis=1)
    assert sign_test(first - second, None) == pytest.approx(mcnemar([[3, 9], [2, 30]]).pvalue)


def test_repeats_average_the_error_without_narrowing_the_interval(run, table):
    result = run(
        TYPE="2_2", PatternFile=table(*blobs([30, 30], gap=1)), Method="lda", Folds=3, Repeats=7
    ).json
    assert (result["validation"]["folds"], len(result["predictions"])) == (21, 60)
    assert result["interval"] == pytest.approx(proportion_confint(result["errors"] / 2, 30, method="wilson"))
