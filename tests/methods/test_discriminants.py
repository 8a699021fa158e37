import json

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from nvclass.engine import crossval, leave_one_out
from tests.support import PATTERNS, blobs, probabilities, wrong_rows


@pytest.mark.parametrize(
    ("name", "method", "rows"),
    [
        ("iris", "lda", [71, 84, 134]),
        ("iris", "qda", [69, 71, 84, 134]),
        ("wine", "lda", [97, 122]),
        ("wine", "qda", [82]),
    ],
)
def test_leave_one_out_errors_are_those_of_mass(run, name, method, rows):
    assert wrong_rows(run(TYPE="2_2", PatternFile=PATTERNS / f"{name}.csv", Method=method).json) == rows


def test_the_published_istanbul_discriminant(run, shared):
    file = shared / "data/seismic/istanbul.csv"
    result = run(
        TYPE="1_2", PatternFile=file, Method="lda", Priors="equal", Features="[complexity, sp_ratio]"
    )
    boundary = result.json["boundary"]
    assert [boundary["intercept"], *boundary["weights"]] == pytest.approx([16.82, -0.56, -8.77], abs=0.006)


def textbook(x, y, method, shrinkage, vector):
    classes = np.unique(y)
    groups = [x[y == label] for label in classes]
    covariances = [np.cov(group.T) for group in groups]
    if method == "lda":
        pooled = sum(c * (len(g) - 1) for c, g in zip(covariances, groups, strict=True)) / (
            len(x) - len(groups)
        )
        covariances = [pooled] * len(groups)
    shrunk = [(1 - shrinkage) * c + shrinkage * np.diag(np.diag(c)) for c in covariances]
    logs = [
        multivariate_normal(g.mean(0), c).logpdf(vector) + np.log(len(g))
        for g, c in zip(groups, shrunk, strict=True)
    ]
    return softmax(logs)


@pytest.mark.parametrize("method", ["lda", "qda"])
@pytest.mark.parametrize(("width", "shrinkage"), [(4, 0), (4, 0.3), (40, 0.3)])
def test_posteriors_match_a_textbook_refit(run, table, method, width, shrinkage):
    x, y = blobs([9, 12, 10], width)
    result = run(TYPE="2_2", PatternFile=table(x, y), Method=method, Shrinkage=shrinkage).json
    expected = [textbook(np.delete(x, i, 0), np.delete(y, i), method, shrinkage, x[i]) for i in range(len(x))]
    np.testing.assert_allclose(probabilities(result), expected, atol=1e-8)


@pytest.mark.parametrize("method", ["lda", "qda"])
@pytest.mark.parametrize("shrinkage", [0, 0.2, "auto"])
@pytest.mark.parametrize("sizes", [[20, 25, 15], [20, 25, 1], [20, 4, 2]])
def test_update_formulas_equal_refitting(run, table, monkeypatch, method, shrinkage, sizes):
    x, y = blobs(sizes, 4)
    x = np.column_stack([x, x[:, 0] - x[:, 1]])
    if sizes[2] == 1:
        x[:, 3] = np.arange(len(x)) == 5  # Constant once that row is held out.
    keys = {"TYPE": "2_2", "PatternFile": table(x, y), "Method": method, "Shrinkage": shrinkage}
    updated = run(**keys).json
    monkeypatch.setattr(leave_one_out, "has_formula", lambda *_: False)
    refitted = run(**keys).json
    np.testing.assert_allclose(probabilities(updated), probabilities(refitted), atol=1e-7)
    assert updated["auc"] == pytest.approx(refitted["auc"], abs=1e-3)


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_leave_one_out_refits_no_ordinary_row(run, table, monkeypatch, method):
    monkeypatch.setattr(crossval, "_Tester", None)
    assert run(TYPE="2_2", PatternFile=table(*blobs([300, 300], gap=9)), Method=method).json["errors"] == 0


def test_a_dependency_is_named_and_costs_nothing(run, table):
    x, y = blobs([20, 20], 2)
    plain = run(TYPE="2_2", PatternFile=table(x, y), Method="qda").json
    dependent = run(
        TYPE="2_2", PatternFile=table(np.column_stack([x, x[:, 0] - x[:, 1]]), y), Method="qda"
    ).json
    assert any("f3 is a linear combination of f1, f2" in n and "regularised" in n for n in dependent["notes"])
    np.testing.assert_allclose(probabilities(dependent), probabilities(plain), atol=1e-8)


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_more_columns_than_rows_work_and_are_explained(run, table, method):
    x, y = blobs([10, 10], 60, gap=0)
    x[10:] += 1.5
    result = run(TYPE="2_2", PatternFile=table(x, y), Method=method).json
    assert result["errors"] == 0
    assert "too few rows for so many columns" in json.dumps(result["notes"])
