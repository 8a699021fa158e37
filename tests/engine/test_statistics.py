import numpy as np
import pytest
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from nvclass.engine.statistics import paired_p, share
from tests.support import blobs, probabilities


def test_the_figures_follow_from_the_predictions(run, table):
    x, y = blobs([30, 22, 15])
    result = run(TYPE="2_2", PatternFile=table(x, y), Method="lda", Priors="equal").json
    calls = [row["predicted"] for row in result["predictions"]]
    assert result["errors"] == (y != calls).sum()
    assert result["interval"] == pytest.approx(proportion_confint(result["errors"], 67, method="wilson"))
    assert result["balanced_error"] == pytest.approx(1 - metrics.balanced_accuracy_score(y, calls))
    assert result["baseline_error"] == pytest.approx(37 / 67)
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(y, probabilities(result), multi_class="ovr"))
    assert result["confusion"]["counts"] == metrics.confusion_matrix(y, calls).tolist()
    for name, score in (("recall", metrics.recall_score), ("precision", metrics.precision_score)):
        assert [one[name]["value"] for one in result["per_class"].values()] == pytest.approx(
            score(y, calls, average=None)
        )


@pytest.mark.parametrize("errors", [0, 4])
def test_rows_that_copy_each_other_count_as_one(errors):
    groups = np.repeat(np.arange(20), 5)
    found = share(groups[None] < errors, np.ones(100, bool), groups)
    assert [found.low, found.high] == pytest.approx(proportion_confint(errors, 20, method="wilson"), abs=1e-9)


def test_the_paired_test_is_mcnemars():
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [3, 9, 2, 30], axis=1).astype(bool)
    assert paired_p(first[None], second[None], None) == pytest.approx(mcnemar([[3, 9], [2, 30]]).pvalue)


def test_repeats_average_the_error_without_narrowing_the_interval(run, table):
    result = run(
        TYPE="2_2", PatternFile=table(*blobs([30, 30], gap=1)), Method="lda", Folds=3, Repeats=7
    ).json
    assert (result["validation"]["folds"], len(result["predictions"])) == (21, 60)
    assert result["interval"] == pytest.approx(proportion_confint(result["errors"], 60, method="wilson"))
